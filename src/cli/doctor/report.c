/* SPDX-License-Identifier: MIT */
#include <unistd.h>

#include "cli/doctor/doctor.h"
#include "cli/json.h"
#include "loader/platform/env.h"
#include "loader/platform/linux/elf_file.h"

/* Rows and notes past these are left to --json, so that the report fits a screen. */
#define MAX_ROWS 10
#define MAX_NOTES 6

#define RED "31"
#define GREEN "32"

static const char *subject(const struct doctor *doctor)
{
	return doctor->is_environment ? doctor->env.prefix : doctor->program;
}

static void print_label(const char *colour, const char *label)
{
	const char *terminal = nj_getenv("TERM");

	if (isatty(STDOUT_FILENO) && !nj_getenv("NO_COLOR") &&
	    !(terminal && nj_equal(terminal, "dumb")))
		printf("\033[1;%sm%s\033[0m", colour, label);
	else
		fputs(label, stdout);
}

static char *needs_of(const struct binding *binding)
{
	if (!binding->client)
		return format("any");
	if (binding->cause->needs)
		return format("%u.%u", NJ_DOTTED(binding->cause->needs));
	return format("%u.x", binding->major);
}

static void add_row(struct strings *cells, const struct binding *binding)
{
	bool has_dropin = binding->path && binding->identity.verdict == NJ_NVJL;
	char *needs = needs_of(binding);

	strings_add(cells, "%s", binding->client ? client_name(binding->client) : "(no client)");
	strings_add(cells, "%s", needs);
	if (binding->real)
		strings_add(cells, "%s%s", nj_version_format(binding->real_identity.version).text,
			    has_dropin ? " via drop-in" : "");
	else
		strings_add(cells, "%s", binding->path ? "unusable" : "nothing");
	strings_add(cells, "%s", binding->path ? binding->rule : "-");
	strings_add(cells, "%s",
		    binding->real   ? binding->real
		    : binding->path ? binding->path
				    : "-");
	free(needs);
}

static void print_bindings(const struct doctor *doctor)
{
	static const char *const heads[] = { "CLIENT", "NEEDS", "GETS", "RULE", "FILE" };
	struct strings cells = { 0 };

	for (size_t i = 0; i < NJ_COUNT(heads); i++)
		strings_add(&cells, "%s", heads[i]);
	for (size_t i = 0; i < doctor->binding_count && i < MAX_ROWS; i++)
		add_row(&cells, &doctor->bindings[i]);
	putchar('\n');
	print_table(&cells, NJ_COUNT(heads));
	if (doctor->binding_count > MAX_ROWS)
		printf("and %zu more, which --json lists\n", doctor->binding_count - MAX_ROWS);
	strings_free(&cells);
}

void doctor_print(const struct doctor *doctor)
{
	print_line("nvjl " NJ_VERSION " on " NJ_MACHINE_NAME ": %s", subject(doctor));
	if (doctor->driver)
		printf("The driver runs CUDA %u.%u.\n", NJ_DOTTED(doctor->driver));
	if (doctor->binding_count)
		print_bindings(doctor);

	putchar('\n');
	for (size_t i = 0; i < doctor->notes.count && i < MAX_NOTES; i++)
		print_line("note: %s", doctor->notes.items[i]);
	if (doctor->notes.count > MAX_NOTES)
		printf("note: --json has %zu more.\n", doctor->notes.count - MAX_NOTES);
	for (size_t i = 0; i < doctor->trials.count; i++)
		print_line("trial link: %s", doctor->trials.items[i]);

	for (size_t i = 0; i < doctor->problems.count; i++) {
		print_label(RED, "problem: ");
		print_line("%s", doctor->problems.items[i]);
		print_line("    fix: %s", doctor->fixes.items[i]);
	}
	if (!doctor->problems.count) {
		print_label(GREEN, "No problems found.");
		putchar('\n');
	}
}

static void print_json_binding(struct json *json, const struct binding *binding)
{
	char *needs = needs_of(binding);

	json_begin_object(json, NULL);
	json_string(json, "path", binding->client ? binding->client->path : NULL);
	json_string(json, "needs", needs);
	json_string(json, "gets", binding->path);
	json_string(json, "rule", binding->path ? binding->rule : NULL);
	json_string(json, "library", binding->real);
	json_string(json, "version",
		    binding->real ? nj_version_format(binding->real_identity.version).text : NULL);
	json_end_object(json);
	free(needs);
}

void doctor_print_json(const struct doctor *doctor)
{
	struct json *json = &(struct json){ 0 };

	json_begin_object(json, NULL);
	json_string(json, "target", subject(doctor));
	json_string(json, "driver", doctor->driver ? nj_dotted(doctor->driver).text : NULL);

	json_begin_array(json, "clients");
	for (size_t i = 0; i < doctor->binding_count; i++)
		print_json_binding(json, &doctor->bindings[i]);
	json_end_array(json);

	json_begin_array(json, "problems");
	for (size_t i = 0; i < doctor->problems.count; i++) {
		json_begin_object(json, NULL);
		json_string(json, "summary", doctor->problems.items[i]);
		json_string(json, "fix", doctor->fixes.items[i]);
		json_end_object(json);
	}
	json_end_array(json);

	json_strings(json, "notes", &doctor->notes);
	json_strings(json, "trial_links", &doctor->trials);
	json_end_object(json);
}
