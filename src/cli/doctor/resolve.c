/* SPDX-License-Identifier: MIT */
/* Finds the target's clients, and the file that each will get. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "cli/doctor/doctor.h"
#include "cli/preload/pth.h"
#include "environment/trace.h"
#include "loader/functions.h"
#include "loader/platform/env.h"
#include "loader/platform/linux/elf_file.h"
#include "loader/wheels.h"

static void set_file(struct binding *binding, const char *path, const char *rule)
{
	if (!path)
		return;
	binding->path = format("%s", path);
	binding->rule = format("%s", rule);
}

static void add_enabled(const struct doctor *doctor, struct strings *preload)
{
	for (size_t i = 0; i < doctor->enabled.count; i++)
		strings_add(preload, "%s", doctor->enabled.items[i]);
}

/* What @program finds for @name, with @extra (may be NULL) loaded into it. */
static void ask(const struct doctor *doctor, struct trace *trace, const char *program,
		const char *extra, const char *name)
{
	struct strings preload = { 0 };

	add_enabled(doctor, &preload);
	if (extra)
		strings_add(&preload, "%s", extra);
	if (!trace_run(trace, program, &preload, name) && extra && !nj_equal(extra, name))
		trace_run(trace, extra, &doctor->enabled, name);
	strings_free(&preload);

	if (trace->library && strings_has(&doctor->enabled, trace->library)) {
		free(trace->rule);
		trace->rule = format("nvjl enable");
	}
}

/* cuSOLVER calls nothing itself, and fails through the cuSPARSE that it loads. */
static void find_cause(const struct doctor *doctor, struct binding *binding,
		       const struct trace *trace)
{
	for (size_t i = 0; i < doctor->clients.count; i++) {
		const struct client *other = &doctor->clients.items[i];

		if (other->major == binding->major && other->needs > binding->cause->needs &&
		    has_same_file(&trace->objects, other->path))
			binding->cause = other;
	}
}

static void resolve_needed(const struct doctor *doctor, struct binding *binding, const char *name)
{
	const char *path = binding->client->path;
	struct trace trace;

	if (!doctor->is_environment)
		ask(doctor, &trace, doctor->program, NULL, name);
	else if (*doctor->program && is_named_as_library(path))
		ask(doctor, &trace, doctor->program, path, name);
	else
		trace_run(&trace, path, NULL, name);

	set_file(binding, trace.library, trace.rule);
	if (doctor->is_environment)
		find_cause(doctor, binding, &trace);
	trace_free(&trace);
}

/* A preloaded bare name is searched for as a dlopen() from the traced file would be. */
static void resolve_opened(const struct doctor *doctor, struct binding *binding, const char *name)
{
	const struct client *client = binding->client;
	struct trace own;
	struct trace host = { 0 };

	ask(doctor, &own, client->path, name, name);
	if (*doctor->program && !client->has_runpath && !(own.rule && nj_equal(own.rule, "RPATH")))
		ask(doctor, &host, doctor->program, name, name);

	if (host.rule && nj_equal(host.rule, "RPATH"))
		set_file(binding, host.library, host.rule);
	else
		set_file(binding, own.library, own.rule);
	trace_free(&own);
	trace_free(&host);
}

static void try_file(struct binding *binding, const char *root, const char *below, const char *name,
		     const char *rule)
{
	char *path = root && !binding->path ? format("%s/%s/%s", root, below, name) : NULL;

	if (path && access(path, F_OK) == 0)
		set_file(binding, path, rule);
	free(path);
}

/* cuda-pathfinder's order is its own code, not the loader's, so here we have to imitate. */
static void resolve_bindings(const struct doctor *doctor, struct binding *binding, const char *name)
{
	const struct strings *sites = &doctor->env.sites;
	struct trace trace;

	ask(doctor, &trace, *doctor->program ? doctor->program : binding->client->path, name, name);
	if (trace.rule &&
	    (nj_equal(trace.rule, "LD_PRELOAD") || nj_equal(trace.rule, "nvjl enable")))
		set_file(binding, trace.library, trace.rule);

	for (size_t i = 0; i < sites->count; i++)
		try_file(binding, sites->items[i], nj_wheel_dir(binding->major), name,
			 "site-packages");
	try_file(binding, nj_getenv("CONDA_PREFIX"), "lib", name, "CONDA_PREFIX");
	if (!binding->path)
		set_file(binding, trace.library, trace.rule);
	try_file(binding, nj_getenv("CUDA_HOME"), "lib64", name, "CUDA_HOME");
	try_file(binding, nj_getenv("CUDA_PATH"), "lib64", name, "CUDA_PATH");
	trace_free(&trace);
}

static void identify(struct nj_identity *identity, const char *path)
{
	nj_identify(identity, path);
	if (identity->verdict == NJ_USABLE)
		identity->version = nj_exact_version(path, identity->version);
}

static void find_best(const struct doctor *doctor, struct binding *binding)
{
	const struct nj_candidate *best;
	struct nj_search search;

	client_search(&search, binding->cause, doctor->program, binding->major);
	/* A directory without a program has libraries of its own too. */
	if (!*doctor->program && search.reached == NJ_TIER_SYSTEM) {
		search.origin = "the target";
		search.reached = NJ_TIER_OWN;
		nj_search_prefix(&search, doctor->env.prefix);
		nj_search_site(&search, doctor->env.prefix);
		nj_search_dir(&search, doctor->env.prefix);
		search.reached = NJ_TIER_SYSTEM;
	}
	best = nj_choose(&search, binding->major);
	if (best) {
		binding->best = format("%s", best->path);
		identify(&binding->best_identity, best->path);
	}
	if (best && !binding->client) {
		binding->major = NJ_MAJOR(best->identity.version.release);
		set_file(binding, best->path, best->origin);
	}
	nj_search_free(&search);
}

static void resolve(const struct doctor *doctor, struct binding *binding)
{
	const struct client *client = binding->client;
	char name[32] = NJ_LIBRARY_NAME;

	if (client && client->way != CLIENT_OPENS_BARE)
		snprintf(name, sizeof(name), NJ_LIBRARY_NAME ".%u", client->major);

	if (client && client->way == CLIENT_NEEDS)
		resolve_needed(doctor, binding, name);
	else if (client && client->way == CLIENT_BINDINGS)
		resolve_bindings(doctor, binding, name);
	else if (client)
		resolve_opened(doctor, binding, name);
	find_best(doctor, binding);
	if (!binding->path)
		return;

	identify(&binding->identity, binding->path);
	if (strstr(binding->path, "/alias/" NJ_LIBRARY_NAME))
		binding->identity.verdict = NJ_NVJL;

	if (binding->identity.verdict == NJ_FOREIGN) {
		/* The loader passes over these, so it found nothing. */
		free(binding->path);
		binding->path = NULL;
	} else if (binding->identity.verdict == NJ_USABLE) {
		binding->real = format("%s", binding->path);
		binding->real_identity = binding->identity;
	} else if (binding->identity.verdict == NJ_NVJL && binding->best) {
		binding->real = format("%s", binding->best);
		binding->real_identity = binding->best_identity;
	}
}

static bool open_elf_target(struct doctor *doctor)
{
	char real[PATH_MAX];
	struct trace trace;
	struct nj_elf elf;
	enum nj_elf_status status = nj_elf_open(&elf, doctor->program);
	bool is_static;

	if (status == NJ_ELF_NOT_DYNAMIC)
		return true;
	if (status != NJ_ELF_OK) {
		fail("%s is not a whole executable or library for this machine, a Python or a prefix.",
		     doctor->program);
		return false;
	}
	is_static = !nj_elf_entry(&elf, DT_NEEDED);
	nj_elf_close(&elf);

	if (!is_named_as_library(doctor->program) && realpath(doctor->program, real))
		clients_add_file(&doctor->clients, real);
	else
		clients_add_file(&doctor->clients, doctor->program);

	if (!trace_run(&trace, doctor->program, NULL, "") && !is_static) {
		fail("%s names an auditing library, which would be run; it is not examined.",
		     doctor->program);
		return false;
	}
	for (size_t i = 0; i < trace.objects.count; i++)
		clients_add_file(&doctor->clients, trace.objects.items[i]);
	trace_free(&trace);
	return true;
}

static bool open_target(struct doctor *doctor)
{
	const char *target = doctor->target;
	struct stat status;

	doctor->is_environment = true;
	if (!target) {
		if (!environment_current(&doctor->env))
			environment_of_prefix(&doctor->env, "/usr");
	} else if (stat(target, &status) == 0 && S_ISDIR(status.st_mode)) {
		environment_of_prefix(&doctor->env, target);
	} else if (stat(target, &status) == 0 ? !nj_path_absolute(doctor->program, target)
					      : !program_find(target, doctor->program)) {
		fail("cannot examine %s: %s.", target, strerror(errno));
		return false;
	} else {
		if (!strchr(target, '/'))
			program_behind_shim(doctor->program);
		program_interpreter(doctor->program);
		doctor->is_environment = is_python(doctor->program);
		if (!doctor->is_environment)
			return open_elf_target(doctor);
		environment_of_python(&doctor->env, doctor->program);
	}

	nj_path_format(doctor->program, "%s", doctor->env.python);
	pth_read(&doctor->env, &doctor->enabled);
	clients_add_environment(&doctor->clients, &doctor->env);
	return true;
}

bool doctor_resolve(struct doctor *doctor)
{
	if (!open_target(doctor))
		return false;

	doctor->binding_count = doctor->clients.count;
	if (!doctor->clients.count && doctor->is_environment)
		doctor->binding_count = 1;
	doctor->bindings = must(calloc(doctor->binding_count + 1, sizeof(*doctor->bindings)));

	for (size_t i = 0; i < doctor->binding_count; i++) {
		struct binding *binding = &doctor->bindings[i];

		if (doctor->clients.count) {
			binding->client = &doctor->clients.items[i];
			binding->cause = binding->client;
			binding->major = binding->client->major;
		}
		resolve(doctor, binding);
	}
	return true;
}
