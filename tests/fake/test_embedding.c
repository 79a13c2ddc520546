/* SPDX-License-Identifier: MIT */
/* What nvjl.h gives a library that embeds it: settings, exact results, and facts as data. */
#include <math.h>

#include "scenario.h"

static nvjl_settings *settings;

static nvjl_link *start(nvjl_result expected)
{
	nvjl_link *link;

	assert_int_equal(nvjl_link_create_with(&link, NULL, settings, arch, 1), expected);
	return link;
}

static nvjl_result add_ptx(nvjl_link *link, const char *ptx)
{
	return nvjl_link_add_data(link, NVJL_INPUT_PTX, ptx, strlen(ptx), NULL);
}

static unsigned minor_chosen(void)
{
	nvjl_link *link = start(NVJL_SUCCESS);
	nvjl_library *library;
	unsigned minor;

	assert_int_equal(nvjl_link_get_library(link, &library), 0);
	nvjl_link_destroy(&link);
	assert_int_equal(nvjl_library_version(library, NULL, &minor), 0);
	nvjl_library_close(library);
	return minor;
}

static void version_macros_and_names(void)
{
	char text[32];

	snprintf(text, sizeof(text), "%d.%d.%d", NVJL_VERSION_MAJOR, NVJL_VERSION_MINOR,
		 NVJL_VERSION_PATCH);
	assert_string_equal(nvjl_version(), text);
	assert_true(NVJL_VERSION_AT_LEAST(0, 2) && !NVJL_VERSION_AT_LEAST(99, 0));
	assert_int_equal(NVJL_NUMBER(12, 9), 12090);
	assert_string_equal(nvjl_result_name(NVJL_ERROR_TIMEOUT), "NVJL_ERROR_TIMEOUT");
	assert_string_equal(nvjl_result_name(999), "NVJL_ERROR_UNKNOWN");
	assert_string_equal(nvjl_package_name(12), "nvidia-nvjitlink-cu12");
}

static void bad_settings_are_refused(void)
{
	assert_int_equal(nvjl_settings_create(NULL), NVJL_ERROR_NULL_INPUT);
	assert_int_equal(nvjl_settings_set_versions(NULL, "12"), NVJL_ERROR_NULL_INPUT);
	assert_int_equal(nvjl_settings_set_lenient(NULL, 1), NVJL_ERROR_NULL_INPUT);
	assert_int_equal(nvjl_settings_set_log(NULL, NULL, NULL), NVJL_ERROR_NULL_INPUT);
	assert_int_equal(nvjl_settings_set_isolated(NULL, 1), NVJL_ERROR_NULL_INPUT);
	assert_int_equal(nvjl_settings_set_timeout(NULL, 1), NVJL_ERROR_NULL_INPUT);
	assert_int_equal(nvjl_settings_set_worker(NULL, "/w"), NVJL_ERROR_NULL_INPUT);
	nvjl_settings_destroy(NULL);

	nvjl_settings_create(&settings);
	assert_int_equal(nvjl_settings_set_timeout(settings, -1), NVJL_ERROR_INVALID_INPUT);
	assert_int_equal(nvjl_settings_set_timeout(settings, NAN), NVJL_ERROR_INVALID_INPUT);
	nvjl_settings_destroy(settings);
}

static void versions_bind_only_their_jobs(void)
{
	char range[] = "<12.8";

	place("12.4", SO_12 ".4");
	place("12.8", SO_12 ".8");
	nvjl_settings_create(&settings);
	assert_int_equal(minor_chosen(), 8);
	assert_int_equal(nvjl_settings_set_versions(settings, range), 0);
	*range = '>';
	assert_int_equal(nvjl_settings_set_versions(settings, "12.x"), NVJL_ERROR_INVALID_INPUT);
	assert_int_equal(minor_chosen(), 4);
	assert_int_equal(nvjl_settings_set_versions(settings, NULL), 0);
	assert_int_equal(minor_chosen(), 8);
	nvjl_settings_destroy(settings);
}

static void versions_bind_a_named_library(void)
{
	nvjl_library *library;
	nvjl_link *link;

	nvjl_library_open_path(&library, fake("12.4"));
	nvjl_settings_create(&settings);
	nvjl_settings_set_versions(settings, "13");
	assert_int_equal(nvjl_link_create_with(&link, library, settings, arch, 1),
			 NVJL_ERROR_NO_LIBRARY);
	assert_says(nvjl_link_error_log(link, NULL), "'13'");
	nvjl_link_destroy(&link);
	nvjl_library_close(library);
	nvjl_settings_destroy(settings);
}

static void none_is_told_from_too_old(void)
{
	nvjl_link *link = start(NVJL_ERROR_NO_LIBRARY);
	nvjl_library *library;

	assert_int_equal(nvjl_link_complete(link), NVJL_ERROR_NO_LIBRARY);
	assert_int_equal(nvjl_link_get_library(link, &library), NVJL_ERROR_NO_LIBRARY);
	assert_int_equal(nvjl_link_get_library(link, NULL), NVJL_ERROR_NULL_INPUT);
	nvjl_link_destroy(&link);
	assert_int_equal(nvjl_link_get_library(link, &library), NVJL_ERROR_NULL_INPUT);
	assert_null(library);

	place("12.4", SO_12);
	link = start(NVJL_SUCCESS);
	add_ptx(link, PTX);
	nvjl_link_complete(link);
	assert_int_equal(nvjl_link_get_ltoir(link, &(const void *){ 0 }, NULL),
			 NVJL_ERROR_OUTDATED_LIBRARY);
	nvjl_link_destroy(&link);
}

static void lenient_job_goes_on(void)
{
	place("12.4", SO_12);
	nvjl_settings_create(&settings);
	for (int lenient = 0; lenient < 2; lenient++) {
		nvjl_link *link;

		nvjl_settings_set_lenient(settings, lenient);
		link = start(NVJL_SUCCESS);
		assert_int_not_equal(nvjl_link_add_file(link, NVJL_INPUT_PTX, "absent"), 0);
		add_ptx(link, PTX);
		assert_int_equal(nvjl_link_complete(link) == NVJL_SUCCESS, lenient);
		nvjl_link_destroy(&link);
	}
	nvjl_settings_destroy(settings);
}

static void keep_line(void *lines, int level, const char *line)
{
	fprintf(lines, "[%d %s]", level, line);
}

static void callback_takes_the_place_of_stderr(void)
{
	char lines[4096] = "";
	FILE *stream = fmemopen(lines, sizeof(lines), "w");
	nvjl_link *link;

	place("12.4", SO_12);
	setenv("NVJL_LOG", "info", 1);
	nvjl_settings_create(&settings);
	nvjl_settings_set_log(settings, keep_line, stream);
	link = start(NVJL_SUCCESS);
	nvjl_settings_destroy(settings);
	nvjl_link_add_file(link, NVJL_INPUT_PTX, "absent");
	nvjl_link_destroy(&link);
	fclose(stream);

	assert_says(lines, "[2 using nvJitLink 12.4");
	assert_says(lines, "[3 looking in");
	assert_says(lines, "absent");
	assert_null(strchr(lines, '\n'));
	assert_string_equal(printed(), "");
}

static void null_is_the_default_library(void)
{
	char target[NVJL_TARGET_SIZE];

	assert_int_equal(nvjl_library_supports(NULL, "sm_80"), 0);
	assert_int_equal(nvjl_library_patch(NULL), -1);
	assert_int_equal(nvjl_library_ptx_isa(NULL), 0);
	assert_int_equal(nvjl_library_target(NULL, 0, target), 0);
	assert_null(nvjl_library_missing(NULL, 0));

	place("12.4", SO_12 ".4.127");
	assert_int_equal(nvjl_library_supports(NULL, "sm_80"), 1);
	assert_int_equal(nvjl_library_supports(NULL, "sm_120"), 0);
	assert_int_equal(nvjl_library_patch(NULL), 127);
	assert_int_equal(nvjl_library_ptx_isa(NULL), NVJL_NUMBER(8, 4));
	assert_int_equal(nvjl_library_target(NULL, 0, target), 1);
	assert_string_equal(target, "sm_50");
	assert_string_equal(nvjl_library_missing(NULL, 1), "nvJitLinkGetLinkedLTOIR");
	assert_null(nvjl_library_missing(NULL, 2));
}

static void listed_file_is_loaded_only_by_a_job(void)
{
	const char *paths[] = { "a", "absent", "b", NULL };
	nvjl_list *list;
	nvjl_link *link;

	place("12.4", "a");
	place("stub", "b");
	setenv("FAKE_MARK", here("mark"), 1);
	assert_int_equal(nvjl_list_create_in(&list, paths, 4), NVJL_ERROR_NULL_INPUT);
	assert_int_equal(nvjl_list_create_in(NULL, paths, 3), NVJL_ERROR_NULL_INPUT);
	assert_int_equal(nvjl_list_create_in(&list, paths, 3), 0);
	assert_string_equal(nvjl_list_error(list), "");
	assert_string_equal(nvjl_library_path(nvjl_list_library(list, 0)), here("a"));
	assert_int_equal(nvjl_library_supports(nvjl_list_library(list, 0), "sm_90a"), 1);
	assert_says(nvjl_library_error(nvjl_list_library(list, 1)), "no such file");
	assert_null(nvjl_list_library(list, 3));
	assert_int_not_equal(access("mark", F_OK), 0);

	assert_api_links(nvjl_list_library(list, 0), "12.4");
	assert_int_equal(access("mark", F_OK), 0);
	assert_int_not_equal(nvjl_link_create(&link, nvjl_list_library(list, 2), arch, 1), 0);
	assert_says(nvjl_link_error_log(link, NULL), "stub");
	nvjl_link_destroy(&link);
	nvjl_list_destroy(list);
}

static void input_outlives_its_bytes(void)
{
	char *ptx = strdup(".version 8.7\n.target sm_120a\n");
	nvjl_input *input;

	assert_int_equal(nvjl_input_read(&input, ptx, strlen(ptx)), 0);
	free(ptx);
	assert_int_equal(nvjl_input_kind(input), NVJL_INPUT_PTX);
	assert_int_equal(nvjl_input_ptx_isa(input), NVJL_NUMBER(8, 7));
	assert_int_equal(nvjl_input_oldest_library(input), NVJL_NUMBER(12, 8));
	assert_string_equal(nvjl_input_target(input, 0), "compute_120a");
	assert_null(nvjl_input_target(input, 1));
	assert_null(nvjl_input_problem(input));
	nvjl_input_destroy(input);

	assert_int_equal(nvjl_input_read(NULL, "", 0), NVJL_ERROR_NULL_INPUT);
	assert_int_equal(nvjl_input_read(&input, NULL, 1), NVJL_ERROR_NULL_INPUT);
	assert_int_equal(nvjl_input_read_file(&input, NULL), NVJL_ERROR_NULL_INPUT);
	assert_null(input);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(version_macros_and_names),
		SCENARIO(bad_settings_are_refused),
		SCENARIO(versions_bind_only_their_jobs),
		SCENARIO(versions_bind_a_named_library),
		SCENARIO(none_is_told_from_too_old),
		SCENARIO(lenient_job_goes_on),
		SCENARIO(callback_takes_the_place_of_stderr),
		SCENARIO(null_is_the_default_library),
		SCENARIO(listed_file_is_loaded_only_by_a_job),
		SCENARIO(input_outlives_its_bytes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
