/* SPDX-License-Identifier: MIT */
#include "loader/loader.h"

#include "loader/base/log.h"
#include "loader/base/path.h"

/* Indexed by major, with 0 for "any". A higher major is searched for on each call. */
static _Atomic(const struct nj_library *) chosen[32];

/* The major of the nvJitLink or drop-in that the process has loaded, if there is just one. */
static unsigned loaded_major(const struct nj_process *process)
{
	unsigned found = 0;

	for (size_t i = 0; i < process->count; i++) {
		unsigned major = nj_soname_major(process->objects[i].soname);

		if (major && found && major != found)
			return 0;
		if (major)
			found = major;
	}
	return found;
}

/* Searches no further than it must, and falls back to the next best when a file does not load. */
static const struct nj_library *open_best(struct nj_search *search, unsigned major)
{
	for (;;) {
		struct nj_candidate *best = nj_choose(search, major);
		const struct nj_library *library;

		if ((!best || best->identity.version.release < search->request.built_for) &&
		    nj_find_next(search))
			continue;
		/* An incomplete search could pick the wrong library, and that choice would last. */
		if (!best || search->out_of_memory)
			return NULL;

		library = nj_open(best->path, &best->identity);
		if (library) {
			nj_log(&search->request.logger, NJ_LOG_INFO,
			       "using nvJitLink %u.%u: %s (%s)", NJ_DOTTED(library->release),
			       best->path, best->origin);
			return library;
		}
		nj_log(&search->request.logger, NJ_LOG_INFO, "set aside %s: %s", best->path,
		       best->identity.reason);
		search->out_of_memory = best->identity.verdict == NJ_NO_MEMORY;
	}
}

static const struct nj_library *search_and_open(const struct nj_request *request,
						struct nj_text *report)
{
	const struct nj_library *library = NULL;
	struct nj_search search;
	unsigned preferred;

	nj_search_init(&search, request);
	preferred = request->major ? 0 : loaded_major(&search.process);
	if (preferred)
		library = open_best(&search, preferred);
	if (!library)
		library = open_best(&search, request->major);
	if (!library) {
		nj_log(&request->logger, NJ_LOG_INFO, "found no usable library in %zu places",
		       search.place_count);
		nj_report_search(&search, report);
	}
	nj_search_free(&search);
	return library;
}

const struct nj_library *nj_load(const struct nj_request *request, struct nj_text *report)
{
	const struct nj_library *first = NULL;
	const struct nj_library *library;

	if (request->major >= NJ_COUNT(chosen))
		return search_and_open(request, report);

	library = atomic_load(&chosen[request->major]);
	if (library)
		return library;

	library = search_and_open(request, report);
	if (library && !atomic_compare_exchange_strong(&chosen[request->major], &first, library))
		return first;
	return library;
}

const struct nj_library *nj_load_path(const char *path, struct nj_text *report)
{
	const struct nj_library *library = NULL;
	struct nj_identity identity;
	char absolute[PATH_MAX];

	if (nj_path_absolute(absolute, path))
		nj_identify(&identity, absolute);
	else
		nj_reject(&identity, NJ_ABSENT, "the path is too long");

	if (identity.verdict == NJ_USABLE)
		library = nj_open(absolute, &identity);
	if (!library)
		nj_text_printf(report, "nvjl: cannot use %s: %s.\n", path, identity.reason);
	return library;
}
