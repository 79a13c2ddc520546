/* SPDX-License-Identifier: MIT */
#include "cli/task.h"

#include "loader/loader.h"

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

void task_free(struct task *task)
{
	for (size_t i = 0; i < task->input_count; i++) {
		free(task->inputs[i].name);
		free(task->inputs[i].file.data);
	}
	free(task->inputs);
	strings_free(&task->options);
}
