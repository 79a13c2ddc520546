/* SPDX-License-Identifier: MIT */
/* A problem is something that will fail. Anything else worth knowing is a note. */
#include "base/files.h"
#include "cli/doctor/doctor.h"
#include "cli/task.h"

#define TRIAL_SECONDS 30

static const char trial_ptx[] = ".version 8.0\n.target sm_75\n.address_size 64\n"
				".visible .entry nvjl_trial() { ret; }\n";

/* Takes the memory of both. Clients that fail alike share the first one's problem. */
static void add_problem(struct doctor *doctor, char *summary, char *fix)
{
	if (!strings_has(&doctor->fixes, fix)) {
		strings_add(&doctor->problems, "%s", summary);
		strings_add(&doctor->fixes, "%s", fix);
	}
	free(summary);
	free(fix);
}

/* Takes its memory. */
static void add_once(struct strings *list, char *line)
{
	if (!strings_has(list, line))
		strings_add(list, "%s", line);
	free(line);
}

static struct nj_version_string version_of(const struct nj_identity *identity)
{
	return nj_version_format(identity->version);
}

static void note_other(struct nj_text *others, const struct nj_candidate *candidate, size_t *count)
{
	if ((*count)++ < 3)
		nj_text_printf(others, "%s%s (%s)", others->length ? ", " : "",
			       version_of(&candidate->identity).text, candidate->path);
}

/* The libraries on the machine that no client gets, as a phrase; or NULL. */
static char *unused_libraries(const struct doctor *doctor)
{
	struct nj_text others = { 0 };
	struct nj_search search;
	size_t count = 0;

	client_search(&search, doctor->bindings[0].cause, doctor->program, 0);
	for (size_t i = 0; i < search.count; i++) {
		const struct nj_identity *identity = &search.candidates[i].identity;
		bool used = identity->verdict != NJ_USABLE;

		for (size_t j = 0; j < doctor->binding_count; j++) {
			const struct binding *binding = &doctor->bindings[j];

			used |= binding->real &&
				binding->real_identity.device == identity->device &&
				binding->real_identity.inode == identity->inode;
		}
		if (!used)
			note_other(&others, &search.candidates[i], &count);
	}
	if (count > 3)
		nj_text_printf(&others, " and %zu more, which 'nvjl probe' lists", count - 3);
	nj_search_free(&search);
	return count ? text_take(&others) : NULL;
}

static bool is_in_place(const char *dropin)
{
	return strstr(dropin, "/nvjl/") || strstr(dropin, "/nvjl-");
}

/* These return the rest of a sentence about the client, or NULL. */

static char *find_absence(const struct doctor *doctor, const struct binding *binding)
{
	char *others;
	char *text;

	if (binding->best)
		return format("needs nvJitLink %u, but the dynamic loader finds none",
			      binding->major);
	others = unused_libraries(doctor);
	text = others ? format("needs nvJitLink %u, but there is only another major: %s",
			       binding->major, others)
		      : format("needs nvJitLink %u, but there is no such library", binding->major);
	free(others);
	return text;
}

static char *find_breakage(const struct binding *binding)
{
	const struct nj_identity *identity = &binding->identity;

	if (identity->verdict == NJ_NVJL && !binding->real)
		return format(
			"gets nvjl's drop-in (%s, by %s), which %shas no real library behind it",
			binding->path, binding->rule,
			is_in_place(binding->path) ? "" : "has overwritten NVIDIA's file and ");
	if (identity->verdict != NJ_NVJL && identity->verdict != NJ_USABLE)
		return format("gets %s by %s, and that is %s", binding->path, binding->rule,
			      identity->reason);
	if (identity->verdict == NJ_USABLE && NJ_MAJOR(identity->version.release) != binding->major)
		return format("needs nvJitLink %u, but gets the wrong major, %s (%s), by %s",
			      binding->major, version_of(identity).text, binding->path,
			      binding->rule);
	return NULL;
}

static unsigned release_needed(const struct binding *binding)
{
	const struct client *client = binding->cause;
	unsigned needs = client->needs ? client->needs : NJ_RELEASE(client->major, 0);

	if (client->plain_names && (nj_quirks(needs) & NJ_NO_PLAIN_NAMES))
		needs = nj_quirk_mended(NJ_NO_PLAIN_NAMES);
	for (int i = 0; i < NJ_FUNCTION_COUNT; i++) {
		if ((client->functions & NJ_FUNCTION_BIT(i)) && nj_functions[i].since > needs)
			needs = nj_functions[i].since;
	}
	return needs;
}

static char *find_missing_symbols(const struct binding *binding, unsigned needs)
{
	const struct nj_identity *identity = &binding->identity;

	if (identity->verdict != NJ_USABLE || (identity->version.release >= needs &&
					       !(binding->cause->functions & ~identity->functions)))
		return NULL;
	return format("needs nvJitLink %u.%u, but gets %s (%s) by %s, and will fail with \"%s\"",
		      NJ_DOTTED(needs), version_of(identity).text, binding->path, binding->rule,
		      binding->client->way == CLIENT_BINDINGS ? "function not found"
							      : "undefined symbol");
}

static void note_dropin(struct doctor *doctor, const struct binding *binding, unsigned needs)
{
	if (!binding->path || binding->identity.verdict != NJ_NVJL)
		return;
	if (!is_in_place(binding->path))
		add_once(
			&doctor->notes,
			format("nvjl's drop-in has overwritten NVIDIA's file %s; it uses %s instead.",
			       binding->path, binding->real));
	if (binding->cause->needs > binding->real_identity.version.release)
		add_once(
			&doctor->notes,
			format("%s was built for %u.%u and has %s behind the drop-in: it loads, but a link of its own code may be refused.",
			       client_name(binding->cause), NJ_DOTTED(needs),
			       version_of(&binding->real_identity).text));
}

/* Returns whether the client loads a working library. */
static bool check_client(struct doctor *doctor, const struct binding *binding)
{
	const struct client *client = binding->client;
	unsigned needs = release_needed(binding);
	enum ailment ailment = AILMENT_BROKEN;
	struct nj_text summary = { 0 };
	char *finding = binding->path ? find_breakage(binding) : find_absence(doctor, binding);

	if (!finding) {
		ailment = AILMENT_SYMBOLS;
		finding = find_missing_symbols(binding, needs);
	}
	if (!finding) {
		note_dropin(doctor, binding, needs);
		return true;
	}

	nj_text_printf(&summary, "%s %s.", client->path, finding);
	free(finding);
	if (client->way == CLIENT_OPENS || client->way == CLIENT_OPENS_BARE) {
		nj_text_puts(&summary, " Only its run-time linking features use it.");
		add_once(&doctor->notes, text_take(&summary));
		return false;
	}
	if (binding->best && binding->best_identity.version.release >= needs)
		nj_text_printf(&summary, " %s (%s) would do.",
			       version_of(&binding->best_identity).text, binding->best);
	add_problem(doctor, text_take(&summary), doctor_fix(doctor, binding, ailment, needs));
	return false;
}

static void check_library(struct doctor *doctor, const struct binding *binding)
{
	struct nj_version version = binding->real_identity.version;
	struct nj_version_string name = nj_version_format(version);
	unsigned nvrtc =
		binding->major <= NJ_LAST_MAJOR ? doctor->clients.nvrtc[binding->major] : 0;
	const char *defect;

	if (nvrtc > version.release)
		add_problem(
			doctor,
			format("NVRTC %u.%u is newer than the linker, %s (%s), which will refuse the code that it compiles.",
			       NJ_DOTTED(nvrtc), name.text, binding->real),
			doctor_fix(doctor, binding, AILMENT_TOO_OLD, nvrtc));

	if (doctor->driver && NJ_MAJOR(doctor->driver) < binding->major)
		add_problem(
			doctor,
			format("the driver runs code up to CUDA %u.%u, and cannot load the output of the linker %s (%s).",
			       NJ_DOTTED(doctor->driver), name.text, binding->real),
			doctor_fix_driver(doctor, binding));

	for (size_t i = 0; (defect = nj_defect(version, i)); i++)
		add_once(&doctor->notes,
			 format("%s has a known defect: it %s.", name.text, defect));
}

static void try_link(struct doctor *doctor, const struct binding *binding)
{
	unsigned release = binding->real_identity.version.release;
	struct nj_file ptx = { must(calloc(1, sizeof(trial_ptx) + NJ_FILE_PADDING)),
			       sizeof(trial_ptx) };
	struct task task = { .library = binding->real };
	struct outcome outcome;

	memcpy(ptx.data, trial_ptx, sizeof(trial_ptx));
	task_add(&task, NVJL_INPUT_PTX, ptx, "the trial kernel");
	strings_add(&task.options, "-arch=sm_90");
	/* This spares the time that it takes to start the driver. */
	if (release >= nj_option_release("-no-cache"))
		strings_add(&task.options, "-no-cache");

	task_run(&task, &outcome, TRIAL_SECONDS);
	add_once(&doctor->trials, format("%s %s", version_of(&binding->real_identity).text,
					 outcome.result ? "failed" : "ok"));
	if (outcome.result) {
		char *cause = outcome_cause(&outcome);

		add_problem(doctor, format("a trial link with %s failed: %s", binding->real, cause),
			    doctor_fix(doctor, binding, AILMENT_BROKEN, release + 1));
		free(cause);
	}
	outcome_free(&outcome);
	task_free(&task);
}

static void ask_driver(const void *context, int fd)
{
	unsigned release = nj_driver_release();

	(void)context;
	nj_file_write(fd, &release, sizeof(release));
}

static unsigned driver_release(void)
{
	unsigned release = 0;
	struct child child;

	if (child_run(&child, ask_driver, NULL, TRIAL_SECONDS) &&
	    child.data.length == sizeof(release))
		memcpy(&release, child.data.data, sizeof(release));
	child_free(&child);
	return release;
}

void doctor_check(struct doctor *doctor)
{
	struct strings checked = { 0 };
	char *others;

	if (!doctor->binding_count) {
		add_once(&doctor->notes,
			 format("nothing that it loads at its start uses nvJitLink."));
		return;
	}
	doctor->driver = driver_release();

	for (size_t i = 0; i < doctor->binding_count; i++) {
		const struct binding *binding = &doctor->bindings[i];
		bool loads =
			binding->client ? check_client(doctor, binding) : binding->real != NULL;

		if (!binding->client && !loads)
			add_problem(
				doctor,
				format("there is no usable nvJitLink; 'nvjl probe' says where it looked."),
				doctor_fix(doctor, binding, AILMENT_TOO_OLD,
					   NJ_RELEASE(doctor->driver ? NJ_MAJOR(doctor->driver)
								     : NJ_FIRST_MAJOR,
						      0)));
		if (!loads || has_same_file(&checked, binding->real))
			continue;
		strings_add(&checked, "%s", binding->real);
		check_library(doctor, binding);
		try_link(doctor, binding);
	}

	others = unused_libraries(doctor);
	if (others)
		add_once(&doctor->notes, format("also on this machine: %s.", others));
	free(others);
	strings_free(&checked);
}
