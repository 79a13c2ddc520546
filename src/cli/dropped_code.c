/* SPDX-License-Identifier: MIT */
/*
 * Compression can hide that a fatbin's cubin is not relocatable, and the library drops such code
 * without a word. Only linking that input by itself shows it.
 */
#include "cli/task.h"

static const struct nj_file *link_alone(const struct nj_library *library, const char *arch,
					const struct task_input *input)
{
	struct nj_settings settings = { .library = library, .lenient = true };
	struct nj_job *job;
	void *handle;

	nj_job_create(&settings, &arch, 1, &handle);
	nj_job_find(settings.results, must(handle), &job);
	if (input)
		nj_job_add_data(job, input->type, input->file.data, input->file.size, NULL);
	return nj_job_complete(job) || nj_job_keep_output(job, NJ_CUBIN) ? NULL
									 : &job->outputs[NJ_CUBIN];
}

struct suspect {
	const struct task *task;
	const struct task_input *input;
};

/* Writes a byte if the input, linked by itself, gives the same output as no input at all. */
static void test_in_child(const void *context, int fd)
{
	const struct suspect *suspect = context;
	char *arch = format("-arch=%s", nj_target_format(task_options(suspect->task).target).text);
	struct nj_text unread = { 0 };
	const struct nj_library *library = task_library(suspect->task, &unread);
	const struct nj_file *with;
	const struct nj_file *without;

	/* These links are not the user's jobs. */
	unsetenv("NVJL_CAPTURE");
	with = library ? link_alone(library, arch, suspect->input) : NULL;
	without = with ? link_alone(library, arch, NULL) : NULL;
	if (without && with->size == without->size &&
	    !memcmp(with->data, without->data, with->size))
		nj_file_write(fd, "", 1);
	free(arch);
}

const char *task_dropped_input(const struct task *task, unsigned seconds)
{
	struct nj_options options = task_options(task);
	bool dropped = false;

	for (size_t i = 0; !options.prunes && i < task->input_count; i++) {
		struct suspect suspect = { task, &task->inputs[i] };
		const struct nj_code *code;
		struct nj_input input;
		struct child child;

		nj_input_read(&input, suspect.input->file.data, suspect.input->file.size);
		code = nj_input_pick(&input, options.target, options.lto);
		if (code && nj_code_hides_relocation(&input, code)) {
			dropped = child_run(&child, test_in_child, &suspect, seconds) &&
				  child.data.length;
			child_free(&child);
		}
		if (dropped)
			return suspect.input->name;
	}
	return NULL;
}
