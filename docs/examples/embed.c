/* Links one file as a careful library would: in a worker, with a time limit and its own log. */
#include <nvjl.h>
#include <stdio.h>

static void on_line(void *stream, int level, const char *line)
{
	if (level <= NVJL_LOG_INFO)
		fprintf(stream, "[linker] %s\n", line);
}

static void say_who_linked(nvjl_link *link)
{
	nvjl_library *library;
	unsigned major;
	unsigned minor;

	if (nvjl_link_get_library(link, &library) != NVJL_SUCCESS)
		return;
	nvjl_library_version(library, &major, &minor);
	printf("linked by %u.%u.%d\n", major, minor, nvjl_library_patch(library));
	nvjl_library_close(library);
}

static void say_what_is_needed(const char *path)
{
	nvjl_input *input;
	unsigned oldest;

	nvjl_input_read_file(&input, path);
	oldest = nvjl_input_oldest_library(input);
	if (oldest)
		printf("install %s %u.%u or later\n", nvjl_package_name(NVJL_NUMBER_MAJOR(oldest)),
		       NVJL_NUMBER_MAJOR(oldest), NVJL_NUMBER_MINOR(oldest));
	nvjl_input_destroy(input);
}

int main(int argc, char **argv)
{
	const char *options[] = { "-arch=sm_80" };
	nvjl_settings *settings;
	nvjl_result result;
	nvjl_link *link;

	if (argc != 2 || nvjl_settings_create(&settings) != NVJL_SUCCESS)
		return 2;
	nvjl_settings_set_versions(settings, ">=12.4");
	nvjl_settings_set_log(settings, on_line, stderr);
	nvjl_settings_set_isolated(settings, 1);
	nvjl_settings_set_timeout(settings, 60);
	nvjl_link_create_with(&link, NULL, settings, options, 1);
	nvjl_settings_destroy(settings);

	nvjl_link_add_file(link, NVJL_INPUT_ANY, argv[1]);
	result = nvjl_link_complete(link);
	if (result == NVJL_SUCCESS)
		say_who_linked(link);
	else if (result == NVJL_ERROR_NO_LIBRARY)
		puts("there is no nvJitLink 12.4 or later");
	else if (result == NVJL_ERROR_OUTDATED_LIBRARY)
		say_what_is_needed(argv[1]);
	else
		printf("%s\n%s", nvjl_result_name(result), nvjl_link_error_log(link, NULL));
	nvjl_link_destroy(&link);
	return result != NVJL_SUCCESS;
}
