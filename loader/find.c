/* SPDX-License-Identifier: MIT */
/* The order of the search. */
#include "loader/base/log.h"
#include "loader/functions.h"
#include "loader/platform/env.h"
#include "loader/platform/linux/elf_file.h"
#include "loader/platform/linux/ldcache.h"
#include "loader/search.h"

/* False if NVJL_LIBRARY does not apply, and the search goes on. */
static bool find_pinned(struct nj_search *search)
{
	const char *path = search->request.unpinned ? NULL : nj_getenv("NVJL_LIBRARY");
	struct nj_identity identity;

	if (!path)
		return false;

	/* One variable serves a tree of processes, and they need not share a major. */
	if (search->request.dropin && *path == '/') {
		nj_identify(&identity, path);
		if (identity.verdict == NJ_USABLE &&
		    NJ_MAJOR(identity.version.release) != search->request.major) {
			nj_log(&search->request.logger, NJ_LOG_INFO,
			       "ignoring NVJL_LIBRARY: %s is not for CUDA %u", path,
			       search->request.major);
			return false;
		}
	}

	search->origin = "NVJL_LIBRARY";
	nj_search_file(search, path);
	if (*path != '/' && search->count)
		nj_reject(&search->candidates[0].identity, NJ_DAMAGED,
			  "NVJL_LIBRARY must be an absolute path");
	return true;
}

static bool find_named(struct nj_search *search)
{
	if (find_pinned(search))
		return true;
	nj_search_list(search, "NVJL_PATH", nj_search_named);
	return nj_getenv("NVJL_PATH") != NULL;
}

static void find_in_prefix(struct nj_search *search, const char *variable)
{
	const char *prefix = nj_getenv(variable);

	search->origin = variable;
	if (prefix && *prefix == '/')
		nj_search_prefix(search, prefix);
}

static void find_activated(struct nj_search *search)
{
	find_in_prefix(search, "VIRTUAL_ENV");
	find_in_prefix(search, "CONDA_PREFIX");
	nj_search_list(search, "PYTHONPATH", nj_search_site);
	nj_find_user_site(search);
}

static void visit_prefix(void *search, const char *path)
{
	nj_search_prefix(search, path);
}

static void find_mapped(struct nj_search *search)
{
	search->origin = "already loaded";
	for (size_t i = 0; i < search->process.count; i++) {
		const struct nj_object *object = &search->process.objects[i];
		char path[PATH_MAX];

		if (nj_soname_major(object->soname) && !object->is_nvjl &&
		    nj_path_absolute(path, object->path))
			nj_search_file(search, path);
	}
}

static void find_system(struct nj_search *search)
{
	find_mapped(search);
	nj_search_list(search, "LD_LIBRARY_PATH", nj_search_dir);
	nj_find_program_run_path(search);
	find_in_prefix(search, "CUDA_HOME");
	find_in_prefix(search, "CUDA_PATH");

	search->origin = "ld.so cache";
	nj_ldcache_each(NJ_LIBRARY_NAME, nj_visit_file, search);

	search->origin = "toolkit";
	nj_path_each("/usr/local", "cuda", visit_prefix, search);
	nj_search_prefix(search, "/opt/cuda");

	/* The dynamic loader looks here even when its cache is stale. */
	search->origin = "system directory";
	nj_search_dir(search, "/usr/lib/" NJ_MACHINE_NAME "-linux-gnu");
	nj_search_dir(search, "/usr/lib64");
	nj_search_dir(search, "/usr/lib");
}

bool nj_find_next(struct nj_search *search)
{
	if (search->exhausted || search->out_of_memory)
		return false;

	if (!search->started) {
		search->started = true;
		search->exhausted = find_named(search);
		return true;
	}

	search->reached++;
	if (search->reached == NJ_TIER_OWN) {
		nj_find_own(search);
	} else if (search->reached == NJ_TIER_ACTIVATED) {
		find_activated(search);
	} else {
		find_system(search);
		search->exhausted = true;
	}
	return true;
}

void nj_find_all(struct nj_search *search)
{
	while (nj_find_next(search))
		continue;
}
