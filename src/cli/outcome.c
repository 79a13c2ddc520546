/* SPDX-License-Identifier: MIT */
/* Runs a task in a child process. */
#include <time.h>

#include "cli/task.h"

/* The child sends this, then the cause of a failure or else the output. */
struct receipt {
	int result;
	double seconds;
};

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void print_log(struct nj_job *job, enum nj_log log)
{
	const struct nj_text *text = nj_job_log(job, log);

	if (text && text->length)
		fprintf(stderr, "%s%s", text->data,
			text->data[text->length - 1] == '\n' ? "" : "\n");
}

static void link_in_child(const void *context, int fd)
{
	const struct task *task = context;
	struct nj_text report = { 0 };
	struct nj_settings settings = { .library = task_library(task, &report) };
	struct receipt receipt = { .seconds = now() };
	enum nj_output output;
	struct nj_job *job;
	void *handle;

	settings.no_library = settings.library ? NULL : nj_text_string(&report);
	nj_job_create(&settings, (const char *const *)task->options.items, task->options.count,
		      &handle);
	nj_job_find(settings.results, must(handle), &job);
	nj_text_free(&report);
	for (size_t i = 0; i < task->input_count; i++) {
		const struct task_input *input = &task->inputs[i];

		nj_job_add_data(job, input->type, input->file.data, input->file.size, input->name);
	}
	nj_job_complete(job);
	output = task->wants_ltoir ? NJ_LTOIR : job->options.ptx ? NJ_PTX : NJ_CUBIN;
	receipt.result = nj_job_keep_output(job, output);
	receipt.seconds = now() - receipt.seconds;

	print_log(job, NJ_INFO_LOG);
	print_log(job, NJ_ERROR_LOG);
	nj_file_write(fd, &receipt, sizeof(receipt));
	if (!receipt.result) {
		const struct nj_file *file = &job->outputs[output];

		/* A PTX file is text, without the NUL. */
		nj_file_write(fd, file->data,
			      output == NJ_PTX ? strlen((const char *)file->data) : file->size);
	} else {
		nj_file_write(fd, job->cause.data, job->cause.length);
	}
	nj_job_destroy(settings.results, &handle);
}

/* The library starts its lines on stderr with marks such as "@E@". */
static void copy_without_marks(struct nj_text *out, const char *text)
{
	while (*text) {
		size_t length;

		while (text[0] == '@' && text[1] && text[1] != '\n' && text[2] == '@')
			text += 3;
		length = strcspn(text, "\n");
		nj_text_printf(out, "%.*s\n", (int)length, text);
		text += length + (text[length] != '\0');
	}
}

/* From 12.6 the library prints some errors and still reports success. */
static const char *hidden_failure(const char *messages)
{
	if (strstr(messages, "Multiple definition of"))
		return "a symbol is defined twice, and one definition was left out; remove one";
	if (strstr(messages, "error   : ") || strstr(messages, "fatal   : "))
		return "the linker reported success after an error, so its output cannot be trusted";
	return NULL;
}

bool task_run(const struct task *task, struct outcome *outcome, unsigned seconds)
{
	struct receipt receipt = { NVJL_ERROR_INTERNAL, 0 };
	struct child *child = &outcome->child;
	struct nj_text messages = { 0 };
	const char *dropped;
	bool lived;

	*outcome = (struct outcome){ 0 };
	lived = child_run(child, link_in_child, task, seconds) &&
		child->data.length >= sizeof(receipt);
	copy_without_marks(&messages, nj_text_string(&child->output));

	if (lived) {
		memcpy(&receipt, child->data.data, sizeof(receipt));
	} else {
		char *fate = child_fate(child);

		outcome->cause = format(
			"the linker %s; an input may be damaged, as LTO-IR that was cut short. 'nvjl link --each' tries the other libraries.",
			fate);
		free(fate);
	}

	if (!receipt.result && hidden_failure(nj_text_string(&messages))) {
		outcome->cause = format("%s.", hidden_failure(messages.data));
		receipt.result = NVJL_ERROR_INVALID_INPUT;
	}
	dropped = receipt.result ? NULL : task_dropped_input(task, seconds);
	if (dropped) {
		outcome->cause = format(
			"the code of %s was left out, so it is not relocatable; compile it with -rdc=true.",
			dropped);
		receipt.result = NVJL_ERROR_INVALID_INPUT;
	}
	if (outcome->cause)
		nj_text_printf(&messages, "nvjl: %s\n", outcome->cause);
	else if (receipt.result)
		outcome->cause = format("%s", child->data.length > sizeof(receipt)
						      ? child->data.data + sizeof(receipt)
						      : "the library cannot be used.");
	if (!receipt.result) {
		outcome->data = child->data.data + sizeof(receipt);
		outcome->size = child->data.length - sizeof(receipt);
	}
	outcome->result = receipt.result;
	outcome->seconds = receipt.seconds;
	outcome->messages = text_take(&messages);
	return !outcome->result;
}

char *outcome_cause(const struct outcome *outcome)
{
	return format("%s", outcome->cause);
}

void outcome_free(struct outcome *outcome)
{
	free(outcome->messages);
	free(outcome->cause);
	child_free(&outcome->child);
}
