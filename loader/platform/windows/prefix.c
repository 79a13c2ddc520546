/* SPDX-License-Identifier: MIT */
/* How prefixes and Python's packages are laid out on Windows. */
#include "loader/platform/prefix.h"

#include "loader/base/path.h"
#include "loader/platform/env.h"

#define SITE "Lib\\site-packages"

bool nj_path_prefix(char *path)
{
	static const char folders[][16] = { "bin", "Lib", "Scripts" };
	static const char conda[][16] = { "Library" };

	/* The deepest that counts is a toolkit's P\bin\x64\x. Python itself is P\python.exe. */
	nj_path_site(path);
	if (!nj_path_cut_after(path, folders, NJ_COUNT(folders), 3))
		return nj_path_up(path) && nj_path_has(path, SITE);
	if (!nj_path_up(path))
		return false;
	/* conda keeps all that is not Python in P\Library. */
	if (nj_path_cut_after(path, conda, NJ_COUNT(conda), 1))
		nj_path_up(path);
	return true;
}

struct site_walk {
	nj_path_fn *fn;
	void *context;
};

static void visit_site(const struct site_walk *walk, const char *dir, const char *name)
{
	char site[PATH_MAX];

	if (nj_path_has(dir, name) && nj_path_join(site, dir, name))
		walk->fn(walk->context, site);
}

static void visit_python(void *walk, const char *dir)
{
	visit_site(walk, dir, "site-packages");
}

void nj_path_each_site(const char *prefix, nj_path_fn *fn, void *context)
{
	struct site_walk walk = { fn, context };

	visit_site(&walk, prefix, SITE);
	/* The prefix of "pip install --user" has one for each Python: Python311\site-packages. */
	nj_path_each(prefix, "Python3", visit_python, &walk);
}

const char *nj_path_user_base(char *buffer)
{
	const char *base = nj_getenv("PYTHONUSERBASE");
	const char *roaming = nj_getenv("APPDATA");

	if (nj_getenv("PYTHONNOUSERSITE"))
		return NULL;
	return !base && roaming && nj_path_join(buffer, roaming, "Python") ? buffer : base;
}

/* Windows does not come with CUDA. */
bool nj_path_in_distribution(const char *path)
{
	(void)path;
	return false;
}
