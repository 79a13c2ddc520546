/* SPDX-License-Identifier: MIT */
/* How prefixes and Python's packages are laid out on Linux. */
#include "loader/platform/prefix.h"

#include <unistd.h>

#include "loader/base/path.h"
#include "loader/platform/env.h"

bool nj_path_prefix(char *path)
{
	static const char names[][16] = { "bin", "sbin", "lib", "lib64" };

	nj_path_site(path);
	/* The deepest of our own files is P/lib/<triplet>/nvjl/12/libnvJitLink.so.12. */
	return nj_path_cut_after(path, names, NJ_COUNT(names), 5) && nj_path_up(path);
}

bool nj_path_in_distribution(const char *path)
{
	if (nj_starts_with(path, "/usr/"))
		path += strlen("/usr");
	return nj_starts_with(path, "/lib/") || nj_starts_with(path, "/lib64/");
}

struct site_walk {
	nj_path_fn *fn;
	void *context;
};

static void visit_python(void *context, const char *dir)
{
	static const char site_names[][16] = { "site-packages", "dist-packages" };
	const struct site_walk *walk = context;
	char site[PATH_MAX];

	for (size_t i = 0; i < NJ_COUNT(site_names); i++) {
		if (nj_path_format(site, "%s/%s", dir, site_names[i]) && access(site, F_OK) == 0)
			walk->fn(walk->context, site);
	}
}

void nj_path_each_site(const char *prefix, nj_path_fn *fn, void *context)
{
	static const char libs[][8] = { "lib", "lib64" };
	struct site_walk walk = { fn, context };
	char dir[PATH_MAX];

	for (size_t i = 0; i < NJ_COUNT(libs); i++) {
		if (nj_path_format(dir, "%s/%s", prefix, libs[i]))
			nj_path_each(dir, "python3", visit_python, &walk);
	}
}

const char *nj_path_user_base(char *buffer)
{
	const char *base = nj_getenv("PYTHONUSERBASE");
	const char *home = nj_getenv("HOME");

	if (nj_getenv("PYTHONNOUSERSITE"))
		return NULL;
	return !base && home && nj_path_format(buffer, "%s/.local", home) ? buffer : base;
}
