/* SPDX-License-Identifier: MIT */
/* The directories of a run path and of LD_LIBRARY_PATH. */
#include "loader/base/path.h"
#include "loader/platform/env.h"
#include "loader/platform/places.h"

const char nj_library_path_variable[] = "LD_LIBRARY_PATH";

static const char *after_origin(const char *entry)
{
	if (nj_starts_with(entry, "${ORIGIN}"))
		return entry + strlen("${ORIGIN}");
	return nj_starts_with(entry, "$ORIGIN") ? entry + strlen("$ORIGIN") : NULL;
}

void nj_places_on_run_path(const char *run_path, const char *file, nj_path_fn *fn, void *context)
{
	int origin_length = (int)(nj_path_base(file) - file);
	char entry[PATH_MAX];
	char dir[PATH_MAX];

	while (nj_path_next(&run_path, entry)) {
		const char *rest = after_origin(entry);

		if (*entry == '/')
			fn(context, entry);
		if (!rest || !*file || !nj_path_format(dir, "%.*s%s", origin_length, file, rest))
			continue;
		fn(context, dir);
		/* In a tree of linked directories, ".." is meant as it is written. */
		nj_path_tidy(dir);
		fn(context, dir);
	}
}

void nj_places_on_library_path(const char *file, nj_path_fn *fn, void *context)
{
	const char *list = nj_getenv(nj_library_path_variable);
	char entry[PATH_MAX];

	(void)file;
	while (nj_path_next(&list, entry))
		fn(context, entry);
}
