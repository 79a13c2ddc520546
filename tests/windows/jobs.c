/* SPDX-License-Identifier: MIT */
/*
 * Runs the link jobs of a script, so that many share one process: under Wine, that is what takes
 * the time. Usage: jobs direct|api|isolated SCRIPT. NVJL_LIBRARY names the DLL.
 *
 * A job is a line of words, escaped as nj_text_escape() does it and with a space after each:
 * options, and inputs written TYPE:FILE. Its result is the line "RESULT OUTPUT LOG", escaped
 * likewise.
 */
#include <stdio.h>

#include "loader/base/text.h"
#include "loader/open.h"
#include "loader/platform/env.h"
#include "loader/platform/file.h"
#include "nvjl.h"

#define MAX_WORDS 16

struct job {
	const char *options[MAX_WORDS];
	unsigned option_count;
	const char *files[MAX_WORDS];
	nvjl_input_type types[MAX_WORDS];
	unsigned file_count;
};

static void require(bool condition)
{
	if (!condition)
		exit(2);
}

static void print_result(int result, const unsigned char *output, size_t size, const char *log)
{
	struct nj_text line = { 0 };

	nj_text_printf(&line, "%d ", result);
	for (size_t i = 0; !result && i < size; i++)
		nj_text_printf(&line, "%%%02X", output[i]);
	nj_text_puts(&line, " ");
	nj_text_escape(&line, log);
	puts(line.data);
	fflush(stdout);
	nj_text_free(&line);
}

static void run_by_api(const struct job *job, const nvjl_settings *settings)
{
	const void *cubin = NULL;
	size_t size = 0;
	nvjl_link *link;
	int result;

	nvjl_link_create_with(&link, NULL, settings, job->options, job->option_count);
	for (unsigned i = 0; i < job->file_count; i++)
		nvjl_link_add_file(link, job->types[i], job->files[i]);
	nvjl_link_complete(link);
	result = (int)nvjl_link_get_cubin(link, &cubin, &size);
	print_result(result, cubin, size, nvjl_link_error_log(link, NULL));
	nvjl_link_destroy(&link);
}

/* Of nvjl, this uses only the table of the DLL's functions. It frees nothing that the DLL may keep.
 */
static void run_directly(const struct job *job, const struct nj_dispatch *call)
{
	static unsigned char cubin[4 << 20];
	static char log[1 << 20];
	void *handle = NULL;
	size_t size = 0;
	int result = call->Create(&handle, job->option_count, (const char **)job->options);
	bool created = !result;

	for (unsigned i = 0; !result && i < job->file_count; i++) {
		struct nj_file file;

		require(nj_file_read(&file, job->files[i], 1 << 30, 0) == 0);
		/* Releases before 12.4 take an archive only by its name. */
		result = job->types[i] == NVJL_INPUT_LIBRARY
				 ? call->AddFile(handle, (int)job->types[i], job->files[i])
				 : call->AddData(handle, (int)job->types[i], file.data, file.size,
						 job->files[i]);
	}
	if (!result)
		result = call->Complete(handle);
	if (!result) {
		require(!call->GetLinkedCubinSize(handle, &size) && size <= sizeof(cubin));
		result = call->GetLinkedCubin(handle, cubin);
	}
	memset(log, 0, sizeof(log));
	if (created && result)
		call->GetErrorLog(handle, log);
	print_result(result, cubin, size, log);
	if (created)
		call->Destroy(&handle);
}

/* Returns the next line. */
static char *parse(struct job *job, char *word)
{
	*job = (struct job){ 0 };
	while (*word != '\n') {
		char *end = strchr(word, ' ');

		require(end && job->option_count < MAX_WORDS && job->file_count < MAX_WORDS);
		*end = '\0';
		require(nj_unescape(word));
		if (nj_is_digit(*word)) {
			job->types[job->file_count] = (nvjl_input_type)strtol(word, &word, 10);
			job->files[job->file_count++] = word + 1;
		} else {
			job->options[job->option_count++] = word;
		}
		word = end + 1;
	}
	return word + 1;
}

int main(int argc, char **argv)
{
	const struct nj_library *library = NULL;
	struct nj_identity identity;
	nvjl_settings *settings;
	struct nj_file script;
	struct job job;

	require(argc == 3 && !nj_file_read(&script, argv[2], 1 << 30, 0) &&
		!nvjl_settings_create(&settings));
	if (nj_equal(argv[1], "isolated"))
		nvjl_settings_set_isolated(settings, 1);
	if (nj_equal(argv[1], "direct")) {
		nj_identify(&identity, nj_getenv("NVJL_LIBRARY"));
		library = nj_open(nj_getenv("NVJL_LIBRARY"), &identity);
		require(library);
	}

	for (char *line = (char *)script.data; *line;) {
		line = parse(&job, line);
		if (library)
			run_directly(&job, &library->call);
		else
			run_by_api(&job, settings);
	}
	nvjl_settings_destroy(settings);
	return 0;
}
