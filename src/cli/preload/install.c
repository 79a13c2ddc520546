/* SPDX-License-Identifier: MIT */
#include "cli/preload/install.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "loader/functions.h"
#include "loader/platform/env.h"

#define PRELOAD_SEPARATORS " :"

struct search {
	unsigned major;
	char dir[PATH_MAX];
};

static void try_dir(struct search *search, const char *root, const char *below)
{
	char path[PATH_MAX];
	char name[32];

	if (*search->dir || !nj_path_format(path, "%s/%s/%u", root, below, search->major))
		return;
	snprintf(name, sizeof(name), NJ_LIBRARY_NAME ".%u", search->major);
	if (!nj_path_has(path, name) || !realpath(path, search->dir))
		*search->dir = '\0';
}

static void try_site(void *search, const char *site)
{
	try_dir(search, site, "nvjl/lib/nvjl");
}

/* A wheel's command lies in the environment's bin, apart from its package. */
static bool find_dropin_dir(struct search *search)
{
	char dir[PATH_MAX];

	nj_path_format(dir, "%s", own_command());
	nj_path_up(dir);
	try_dir(search, dir, NJ_BIN_TO_LIB "/nvjl");
	nj_path_up(dir);
	try_site(search, dir);
	nj_path_each_site(dir, try_site, search);
	return *search->dir;
}

static void list_files(const char *dir, unsigned major, struct strings *files)
{
	strings_add(files, "%s/" NJ_LIBRARY_NAME ".%u", dir, major);
	if (nj_path_has(dir, "alias/" NJ_LIBRARY_NAME))
		strings_add(files, "%s/alias/" NJ_LIBRARY_NAME, dir);
}

bool install_dropin(unsigned major, struct strings *files)
{
	struct search search = { .major = major };

	if (!find_dropin_dir(&search)) {
		fail("the drop-in for CUDA %u is missing from the installation of %s; reinstall nvjl.",
		     major, own_command());
		return false;
	}
	list_files(search.dir, major, files);
	return true;
}

/* Whoever can write here could have code loaded into the user's programs. */
static bool make_private_dir(char *dir)
{
	const char *roots[] = { nj_getenv("XDG_RUNTIME_DIR"), nj_getenv("TMPDIR"), "/tmp" };
	struct stat status;

	for (size_t i = 0; i < NJ_COUNT(roots); i++) {
		if (!roots[i] || *roots[i] != '/' || strpbrk(roots[i], PRELOAD_SEPARATORS) ||
		    !nj_path_format(dir, "%s/nvjl-%u", roots[i], (unsigned)geteuid()))
			continue;
		mkdir(dir, 0700);
		if (lstat(dir, &status) == 0 && S_ISDIR(status.st_mode) &&
		    status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH)))
			return true;
	}
	return false;
}

static bool link_to(const char *target, char *link)
{
	char dir[PATH_MAX];
	char old[PATH_MAX];
	struct stat status;

	if (stat(target, &status) < 0 || !make_private_dir(dir) ||
	    !nj_path_format(link, "%s/%llx-%llx", dir, (unsigned long long)status.st_dev,
			    (unsigned long long)status.st_ino))
		return false;
	if (realpath(link, old) && nj_equal(old, target))
		return true;
	unlink(link);
	return symlink(target, link) == 0 || errno == EEXIST;
}

char *install_preload(unsigned major)
{
	struct strings files = { 0 };
	struct nj_text value = { 0 };
	char link[PATH_MAX];
	char dir[PATH_MAX];

	if (!install_dropin(major, &files))
		return NULL;

	if (strpbrk(files.items[0], PRELOAD_SEPARATORS)) {
		nj_path_format(dir, "%s", files.items[0]);
		nj_path_up(dir);
		strings_free(&files);
		if (!link_to(dir, link)) {
			fail("LD_PRELOAD cannot hold the path %s, and no link to it could be made; set TMPDIR to a writable directory.",
			     dir);
			return NULL;
		}
		list_files(link, major, &files);
	}

	for (size_t i = 0; i < files.count; i++)
		nj_text_printf(&value, "%s%s", i ? ":" : "", files.items[i]);
	strings_free(&files);
	return text_take(&value);
}
