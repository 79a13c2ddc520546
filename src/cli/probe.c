/* SPDX-License-Identifier: MIT */
#include "cli/cli.h"
#include "cli/json.h"
#include "loader/loader.h"
#include "releases/releases.h"

/* Beside the candidates: the choice must not see patch levels that the loader would not. */
struct probe {
	struct nj_search search;
	struct nj_version *exact;
};

static bool is_usable(const struct nj_candidate *candidate)
{
	return candidate->identity.verdict == NJ_USABLE;
}

static bool lacks(const struct nj_candidate *candidate, int function)
{
	return candidate->identity.functions &&
	       !(candidate->identity.functions & NJ_FUNCTION_BIT(function));
}

static const char *tier_name(enum nj_tier tier)
{
	static const char *const names[] = { "named", "own", "activated", "system" };

	return names[tier];
}

static void read_exact_versions(struct probe *probe)
{
	probe->exact = must(calloc(probe->search.count + 1, sizeof(*probe->exact)));
	for (size_t i = 0; i < probe->search.count; i++) {
		const struct nj_candidate *candidate = &probe->search.candidates[i];
		const struct nj_identity *identity = &candidate->identity;

		probe->exact[i] = identity->version;
		if (is_usable(candidate) || identity->verdict == NJ_UNWANTED)
			probe->exact[i] = nj_exact_version(candidate->path, identity->version);

		for (size_t j = 0; identity->verdict == NJ_DUPLICATE && j < i; j++) {
			const struct nj_identity *other = &probe->search.candidates[j].identity;

			if (other->device == identity->device && other->inode == identity->inode)
				probe->exact[i] = probe->exact[j];
		}
	}
}

static void print_json_abilities(struct json *json, const struct nj_candidate *candidate)
{
	unsigned release = is_usable(candidate) ? candidate->identity.version.release : 0;
	unsigned isa = nj_release_format(release, NJ_FORMAT_PTX);
	struct nj_target target;

	json_begin_array(json, "missing");
	for (int i = 0; i < NJ_FUNCTION_COUNT; i++) {
		if (lacks(candidate, i))
			json_string(json, NULL, nj_functions[i].name);
	}
	json_end_array(json);
	json_begin_array(json, "targets");
	for (size_t i = 0; nj_release_target(release, i, &target); i++)
		json_string(json, NULL, nj_target_format(target).text);
	json_end_array(json);
	json_string(json, "ptx_isa", isa ? nj_dotted(isa).text : NULL);
	json_bool(json, "ltoir_output",
		  release && nj_release_supports(release, candidate->identity.functions,
						 nj_functions[NJ_FN_GetLinkedLTOIR].name));
}

static void print_json(const struct probe *probe)
{
	struct json *json = &(struct json){ 0 };

	json_begin_object(json, NULL);
	json_begin_array(json, "libraries");
	for (size_t i = 0; i < probe->search.count; i++) {
		const struct nj_candidate *candidate = &probe->search.candidates[i];

		json_begin_object(json, NULL);
		json_string(json, "path", candidate->path);
		json_string(json, "version",
			    probe->exact[i].release ? nj_version_format(probe->exact[i]).text
						    : NULL);
		json_string(json, "origin", candidate->origin);
		json_string(json, "tier", tier_name(candidate->tier));
		json_bool(json, "usable", is_usable(candidate));
		json_string(json, "reason",
			    is_usable(candidate) ? NULL : candidate->identity.reason);
		json_bool(json, "selected", nj_selected(&probe->search, candidate));
		print_json_abilities(json, candidate);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static void add_missing(struct strings *cells, const struct nj_candidate *candidate)
{
	struct nj_text list = { 0 };

	for (int i = 0; i < NJ_FUNCTION_COUNT; i++) {
		const char *name = nj_functions[i].name + strlen("nvJitLink");

		/* Each Size function comes before its partner, and goes without saying. */
		if (lacks(candidate, i) && !(strstr(name, "Size") && lacks(candidate, i + 1)))
			nj_text_printf(&list, "%s%s", list.length ? "," : "", name);
	}
	strings_add(cells, "%s", list.length ? list.data : "-");
	nj_text_free(&list);
}

static void add_row(struct strings *cells, const struct probe *probe, size_t index)
{
	const struct nj_candidate *candidate = &probe->search.candidates[index];
	unsigned release = candidate->identity.version.release;
	unsigned isa = nj_release_format(release, NJ_FORMAT_PTX);
	struct nj_target first = { 0 };
	struct nj_target last = { 0 };

	strings_add(cells, "%c %s", nj_selected(&probe->search, candidate) ? '*' : ' ',
		    nj_version_format(probe->exact[index]).text);
	nj_release_target(release, 0, &first);
	for (size_t i = 0; nj_release_target(release, i, &last); i++)
		continue;
	if (isa) {
		strings_add(cells, "%u.%u", NJ_DOTTED(isa));
		strings_add(cells, "sm_%u-%u", first.number, last.number);
	} else {
		strings_add(cells, "?");
		strings_add(cells, "?");
	}
	add_missing(cells, candidate);
	strings_add(cells, "%s", candidate->origin);
	strings_add(cells, "%s", candidate->path);
}

static void print_choice(const struct probe *probe, size_t index)
{
	const struct nj_candidate *chosen = &probe->search.candidates[index];
	unsigned major = NJ_MAJOR(chosen->identity.version.release);
	size_t rivals = 0;

	for (size_t i = 0; i < probe->search.count; i++) {
		const struct nj_candidate *other = &probe->search.candidates[i];

		rivals += i != index && is_usable(other) &&
			  NJ_MAJOR(other->identity.version.release) == major;
	}
	printf("* CUDA %u gets %s: ", major, nj_version_format(probe->exact[index]).text);
	if (!rivals)
		puts("it is the only usable one.");
	else if (chosen->tier == NJ_TIER_NAMED)
		puts("it is the newest of those named.");
	else
		printf("it is the newest in the first tier that has one (%s).\n",
		       tier_name(chosen->tier));
}

static void print_for_people(const struct probe *probe)
{
	static const char *const heads[] = { "  VERSION", "PTX",    "TARGETS",
					     "MISSING",	  "ORIGIN", "PATH" };
	const struct nj_search *search = &probe->search;
	struct strings cells = { 0 };

	for (size_t i = 0; i < NJ_COUNT(heads); i++)
		strings_add(&cells, "%s", heads[i]);
	for (size_t i = 0; i < search->count; i++) {
		if (is_usable(&search->candidates[i]))
			add_row(&cells, probe, i);
	}
	print_table(&cells, NJ_COUNT(heads));
	strings_free(&cells);

	putchar('\n');
	for (size_t i = 0; i < search->count; i++) {
		if (nj_selected(search, &search->candidates[i]))
			print_choice(probe, i);
	}
	for (size_t i = 0; i < search->count; i++) {
		const struct nj_candidate *candidate = &search->candidates[i];

		if (!is_usable(candidate) && candidate->identity.verdict != NJ_DUPLICATE)
			print_line("  Set aside %s (%s): %s.", candidate->path, candidate->origin,
				   candidate->identity.reason);
	}
}

static int run(char **argv)
{
	struct args args = { &command_probe, .next = argv };
	struct nj_text report = { 0 };
	struct probe probe;
	bool json = false;
	bool found;

	nj_search_init(&probe.search, &(struct nj_request){ .program = asking_python() });
	while (args_next(&args)) {
		char path[PATH_MAX];

		if (args_flag(&args, "--json")) {
			json = true;
			continue;
		}
		probe.search.origin = "argument";
		probe.search.exhausted = true;
		nj_search_named(&probe.search,
				nj_path_absolute(path, args_operand(&args)) ? path : args.current);
	}
	nj_find_all(&probe.search);
	read_exact_versions(&probe);

	found = nj_choose(&probe.search, 0) && !probe.search.out_of_memory;
	if (json)
		print_json(&probe);
	else if (found)
		print_for_people(&probe);
	if (!found) {
		nj_report_search(&probe.search, &report);
		print_text(json ? stderr : stdout, nj_text_string(&report));
	}

	nj_text_free(&report);
	free(probe.exact);
	nj_search_free(&probe.search);
	return found ? EXIT_FINE : EXIT_FAILED;
}

const struct command command_probe = {
	"probe",
	"list the libraries on this machine, and the one chosen",
	"Usage: nvjl probe [--json] [PATH...]\n\n"
	"Lists every nvJitLink that the search finds, or those in the given files and directories,\n"
	"without running them. '*' marks the choice for each CUDA major.\n\n"
	"  --json  print JSON\n\n"
	"The exit status is 1 if none is usable.\n",
	run,
};
