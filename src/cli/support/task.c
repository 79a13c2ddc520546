/* SPDX-License-Identifier: MIT */
#include "task.h"

#include <time.h>

#include "loader.h"

/* The child sends this, and then the output. */
struct receipt {
	int result;
	double seconds;
};

void task_add(struct task *task, int type, struct nj_file file, const char *name)
{
	task->inputs = must(nj_grow(task->inputs, task->input_count, sizeof(*task->inputs)));
	task->inputs[task->input_count++] = (struct task_input){ format("%s", name), type, file };
}

bool task_add_file(struct task *task, int type, const char *path, const char *name)
{
	struct nj_file file;
	char buffer[128];
	const char *problem = nj_input_load(&file, path, buffer, sizeof(buffer));

	if (problem)
		fail("cannot read %s: %s.", path, problem);
	else
		task_add(task, type, file, name);
	return !problem;
}

struct nj_options task_options(const struct task *task)
{
	struct nj_options options = { 0 };

	for (size_t i = 0; i < task->options.count; i++)
		nj_options_read(&options, task->options.items[i]);
	return options;
}

static const struct nj_library *load_within(const struct task *task, struct nj_span span)
{
	struct nj_request request = { task->major, .program = asking_python(), .first = span.first,
				      .last = span.last };
	struct nj_text unread = { 0 };
	const struct nj_library *library = span.first ? nj_load(&request, &unread) : NULL;

	nj_text_free(&unread);
	return library;
}

/* If no library has the target, any will do: the job's log then says which one would. */
const struct nj_library *task_library(const struct task *task, struct nj_text *report)
{
	const struct nj_library *library;
	struct nj_span span;

	if (task->library)
		return nj_load_path(task->library, report);

	library = load_within(task, (struct nj_span){ task->release, task->release });
	if (!library && nj_target_span(task_options(task).target, &span))
		library = load_within(task, span);
	if (!library)
		library = nj_load(&(struct nj_request){ task->major, .program = asking_python() },
				  report);

	if (library && task->release && library->release != task->release)
		fail("the job was captured on %u.%u, and is replayed on %u.%u.",
		     NJ_DOTTED(task->release), NJ_DOTTED(library->release));
	return library;
}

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
	struct nj_job *job = must(nj_job_new(0));
	const struct nj_library *library = task_library(task, &job->notes[NJ_ERROR_LOG]);
	struct receipt receipt = { .seconds = now() };
	enum nj_output output;
	void *handle;

	nj_job_create(job, library, (const char *const *)task->options.items, task->options.count,
		      &handle);
	must(handle);
	for (size_t i = 0; i < task->input_count; i++) {
		struct task_input *input = &task->inputs[i];

		nj_job_add_loaded(job, input->type, &input->file, input->name);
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
	}
	nj_job_destroy(0, &handle);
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
	const char *vanished;
	bool lived;

	*outcome = (struct outcome){ 0 };
	lived = child_run(child, link_in_child, task, seconds) &&
		child->data.length >= sizeof(receipt);
	copy_without_marks(&messages, nj_text_string(&child->output));

	if (lived) {
		memcpy(&receipt, child->data.data, sizeof(receipt));
	} else {
		char *fate = child_fate(child);

		nj_text_printf(
			&messages,
			"nvjl: the linker %s; an input may be damaged, as LTO-IR that was cut short. 'nvjl link --each' tries the other libraries.\n",
			fate);
		free(fate);
	}

	if (!receipt.result && hidden_failure(nj_text_string(&messages))) {
		nj_text_printf(&messages, "nvjl: %s.\n", hidden_failure(messages.data));
		receipt.result = NVJL_ERROR_INVALID_INPUT;
	}
	vanished = receipt.result ? NULL : task_vanished_input(task, seconds);
	if (vanished) {
		nj_text_printf(
			&messages,
			"nvjl: the code of %s was left out, so it is not relocatable; compile it with -rdc=true.\n",
			vanished);
		receipt.result = NVJL_ERROR_INVALID_INPUT;
	}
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
	const char *line = strstr(outcome->messages, "nvjl: ");
	char *cause;
	char *end;

	line = line ? line + strlen("nvjl: ") : outcome->messages;
	cause = format("%.*s", (int)strcspn(line, "\n"), line);
	end = strstr(cause, ", but the linker is ");
	if (!end)
		end = strstr(cause, "; the linker is ");
	if (end)
		memcpy(end, ".", sizeof("."));
	return cause;
}

void outcome_free(struct outcome *outcome)
{
	free(outcome->messages);
	child_free(&outcome->child);
}

void task_free(struct task *task)
{
	for (size_t i = 0; i < task->input_count; i++) {
		free(task->inputs[i].name);
		free(task->inputs[i].file.data);
	}
	free(task->inputs);
	strings_free(&task->options);
}
