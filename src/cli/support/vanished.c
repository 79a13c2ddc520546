/* SPDX-License-Identifier: MIT */
/*
 * Compression can hide that a fatbin's cubin is not relocatable, and the library drops such code
 * without a word. Only linking that input by itself shows it.
 */
#include "task.h"

static const struct nj_file *link_alone(const struct nj_library *library, const char *arch,
					const struct task_input *input)
{
	struct nj_job *job = must(nj_job_new(NJ_MAJOR(library->release)));
	void *handle;

	nj_job_create(job, library, &arch, 1, &handle);
	must(handle);
	if (input)
		nj_job_add_data(job, input->type, input->file.data, input->file.size, NULL);
	return nj_job_complete(job) || nj_job_keep_output(job, NJ_CUBIN) ? NULL
									 : &job->outputs[NJ_CUBIN];
}

struct doubt {
	const struct task *task;
	const struct task_input *input;
};

/* Writes a byte if the input, linked by itself, gives the same output as no input at all. */
static void test_in_child(const void *context, int fd)
{
	const struct doubt *doubt = context;
	char *arch = format("-arch=%s", nj_target_format(task_options(doubt->task).target).text);
	struct nj_text unread = { 0 };
	const struct nj_library *library = task_library(doubt->task, &unread);
	const struct nj_file *with;
	const struct nj_file *without;

	/* These links are not the user's jobs. */
	unsetenv("NVJL_CAPTURE");
	with = library ? link_alone(library, arch, doubt->input) : NULL;
	without = with ? link_alone(library, arch, NULL) : NULL;
	if (without && with->size == without->size &&
	    !memcmp(with->data, without->data, with->size))
		nj_file_write(fd, "", 1);
	free(arch);
}

const char *task_vanished_input(const struct task *task, unsigned seconds)
{
	struct nj_options options = task_options(task);
	bool vanished = false;

	for (size_t i = 0; !options.prunes && i < task->input_count; i++) {
		struct doubt doubt = { task, &task->inputs[i] };
		const struct nj_code *code;
		struct nj_input input;
		struct child child;

		nj_input_read(&input, doubt.input->file.data, doubt.input->file.size);
		code = nj_input_pick(&input, options.target, options.lto);
		if (code && nj_code_may_be_fixed(&input, code)) {
			vanished = child_run(&child, test_in_child, &doubt, seconds) &&
				   child.data.length;
			child_free(&child);
		}
		if (vanished)
			return doubt.input->name;
	}
	return NULL;
}
