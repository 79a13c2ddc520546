/* SPDX-License-Identifier: MIT */
#include "cli/preload/major.h"

#include "environment/trace.h"
#include "loader/loader.h"
#include "loader/platform/env.h"
#include "loader/platform/linux/ldcache.h"

/* Evidence is a set of majors, one bit each. */

static unsigned bit_of(const struct nj_identity *identity)
{
	unsigned major = NJ_MAJOR(identity->version.release);

	return identity->verdict == NJ_USABLE && major <= NJ_LAST_MAJOR ? 1U << major : 0;
}

static unsigned found_up_to(const struct nj_search *search, enum nj_tier tier)
{
	unsigned majors = 0;

	for (size_t i = 0; i < search->count; i++) {
		const struct nj_candidate *candidate = &search->candidates[i];

		/* What came with nvjl says nothing of what another program wants. */
		if (candidate->tier <= tier &&
		    (tier == NJ_TIER_SYSTEM || !nj_equal(candidate->origin, NJ_ORIGIN_NVJL)))
			majors |= bit_of(&candidate->identity);
	}
	return majors;
}

static void note_file(void *majors, const char *path)
{
	struct nj_identity identity;

	if (!nj_soname_major(nj_path_base(path)))
		return;
	nj_identify(&identity, path);
	*(unsigned *)majors |= bit_of(&identity);
}

static unsigned found_first_by_loader(void)
{
	const char *list = nj_getenv("LD_LIBRARY_PATH");
	char dir[PATH_MAX];
	unsigned majors = 0;

	while (!majors && nj_path_next(&list, dir))
		nj_path_each(*dir ? dir : ".", NJ_LIBRARY_NAME, note_file, &majors);
	if (!majors)
		nj_ldcache_each(NJ_LIBRARY_NAME, note_file, &majors);
	return majors;
}

static unsigned weigh(const struct clients *clients, const char *program)
{
	unsigned majors = clients_majors(clients);
	struct nj_search search;
	unsigned named;

	client_search(&search, NULL, program, 0);
	named = found_up_to(&search, NJ_TIER_NAMED);
	if (majors & named)
		majors &= named;
	for (enum nj_tier tier = NJ_TIER_NAMED; !majors && tier < NJ_TIER_SYSTEM; tier++)
		majors = found_up_to(&search, tier);
	if (!majors)
		majors = found_first_by_loader();
	if (!majors)
		majors = found_up_to(&search, NJ_TIER_SYSTEM);
	nj_search_free(&search);
	return majors;
}

static void add_program(struct clients *clients, const char *program)
{
	char real[PATH_MAX];
	struct trace trace;

	if (realpath(program, real))
		clients_add_file(clients, real);
	trace_run(&trace, program, NULL, "");
	for (size_t i = 0; i < trace.objects.count; i++)
		clients_add_file(clients, trace.objects.items[i]);
	trace_free(&trace);
}

static bool choose_library(struct preload_choice *choice, const struct client *client,
			   const char *program, bool explain)
{
	struct nj_text report = { 0 };
	const struct nj_candidate *best;
	struct nj_search search;

	client_search(&search, client, program, choice->major);
	best = choice->major ? nj_choose(&search, choice->major) : NULL;
	if (best) {
		choice->library = format("%s", best->path);
		choice->version = best->identity.version;
	} else if (explain) {
		nj_report_search(&search, &report);
		if (search.reached != NJ_TIER_NAMED)
			nj_text_puts(
				&report,
				"nvjl: or name one that the program brings: export NVJL_LIBRARY=FILE\n");
		print_text(stderr, nj_text_string(&report));
	}
	nj_text_free(&report);
	nj_search_free(&search);
	return best != NULL;
}

static bool choose(struct preload_choice *choice, const struct clients *clients,
		   const char *program, const char *command)
{
	unsigned majors = choice->major ? 1U << choice->major : weigh(clients, program);

	if (majors & (majors - 1)) {
		fail("both CUDA %u and CUDA %u are in use here; choose one with 'nvjl %s --cuda %u' or 'nvjl %s --cuda %u'.",
		     NJ_FIRST_MAJOR, NJ_LAST_MAJOR, command, NJ_FIRST_MAJOR, command,
		     NJ_LAST_MAJOR);
		return false;
	}
	choice->major = majors ? (unsigned)__builtin_ctz(majors) : 0;

	for (size_t i = 0; i < clients->count; i++) {
		if (clients->items[i].major == choice->major &&
		    choose_library(choice, &clients->items[i], program, false))
			return true;
	}
	return choose_library(choice, NULL, program, true);
}

bool preload_choose(struct preload_choice *choice, const char *program,
		    const struct environment *env, const char *command)
{
	struct clients clients = { 0 };
	bool chosen;

	if (program)
		add_program(&clients, program);
	if (env && !clients.count)
		clients_add_environment(&clients, env);
	chosen = choose(choice, &clients, program, command);
	clients_free(&clients);
	return chosen;
}
