/* SPDX-License-Identifier: MIT */
#include "worker/locate.h"

#include "loader/platform/env.h"
#include "loader/platform/file.h"
#include "loader/search.h"
#include "worker/system.h"

static bool found_in(char *path, const char *dir, const char *name)
{
	return nj_path_join(path, dir, name) && nj_file_kind(path) == NJ_FILE_REGULAR;
}

bool nj_worker_locate(char *path, struct nj_text *problem)
{
	const char *named = nj_getenv("NVJL_WORKER");
	char below[PATH_MAX];
	char dir[PATH_MAX];

	if (named && nj_path_absolute(path, named))
		return true;

	if (!nj_own_file(dir) || !nj_path_up(dir)) {
		nj_text_puts(
			problem,
			"the place of nvjl-worker is not known; name it in the job's settings");
		return false;
	}
	if (found_in(path, dir, nj_worker_name) ||
	    (nj_path_join(below, dir, "nvjl") && found_in(path, below, nj_worker_name)))
		return true;

	/* A drop-in lies in LIBDIR/nvjl/MAJOR. Any other folder above may be a stranger's. */
	if (nj_is_digit(*nj_path_base(dir)) && nj_path_format(below, "%s", dir) &&
	    nj_path_up(below) && !nj_folder_is_shared(below) &&
	    found_in(path, below, nj_worker_name))
		return true;

	nj_text_printf(problem, "there is no %s in %s; put it there, or name it in NVJL_WORKER",
		       nj_worker_name, dir);
	return false;
}
