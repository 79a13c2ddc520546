/* SPDX-License-Identifier: MIT */
/* The doctor's lists, and its line of progress. */
#include <time.h>
#include <unistd.h>

#include "cli/doctor/doctor.h"

#define PATIENCE_MS 1000
#define REDRAW_MS 100

struct problem *doctor_add_problem(struct doctor *doctor, const char *code, char *summary,
				   char *fix)
{
	doctor->problems =
		must(nj_grow(doctor->problems, doctor->problem_count, sizeof(struct problem)));
	doctor->problems[doctor->problem_count] = (struct problem){ code, summary, fix, { 0 } };
	return &doctor->problems[doctor->problem_count++];
}

void add_once(struct strings *list, char *line)
{
	if (!strings_has(list, line))
		strings_add(list, "%s", line);
	free(line);
}

char *list_in_words(const struct strings *list)
{
	struct nj_text text = { 0 };

	for (size_t i = 0; i < list->count; i++)
		nj_text_printf(&text, "%s%s",
			       !i		     ? ""
			       : i + 1 < list->count ? ", "
						     : " and ",
			       list->items[i]);
	return text_take(&text);
}

void doctor_progress(const char *step, const char *path)
{
	static int64_t due;
	static bool is_shown;
	struct timespec time;
	int64_t now;

	if (!step) {
		fputs(is_shown ? "\r\033[K" : "", stderr);
		is_shown = false;
		due = 0;
		return;
	}
	clock_gettime(CLOCK_MONOTONIC, &time);
	now = time.tv_sec * 1000 + time.tv_nsec / 1000000;
	if (!due)
		due = now + PATIENCE_MS;
	if (now >= due && isatty(STDERR_FILENO)) {
		char *line = format("%s %.50s", step, nj_path_base(path));

		fputs("\r\033[K", stderr);
		print_text(stderr, line);
		free(line);
		is_shown = true;
		due = now + REDRAW_MS;
	}
}

void doctor_free(struct doctor *doctor)
{
	for (size_t i = 0; i < doctor->binding_count; i++) {
		strings_free(&doctor->bindings[i].wants);
		free(doctor->bindings[i].cause);
	}
	for (size_t i = 0; i < doctor->problem_count; i++) {
		free(doctor->problems[i].summary);
		free(doctor->problems[i].fix);
		strings_free(&doctor->problems[i].shadowed);
	}
	free(doctor->bindings);
	free(doctor->problems);
	free(doctor->survey.files.items);
	strings_free(&doctor->survey.after_torch);
	watch_free(&doctor->watch);
	binaries_free(&doctor->binaries);
	enabled_free(&doctor->enabled);
	environment_free(&doctor->env);
	strings_free(&doctor->doubts);
	strings_free(&doctor->notes);
	strings_free(&doctor->trials);
	free(doctor->to_watch);
	free(doctor->subject);
}
