/* SPDX-License-Identifier: MIT */
#include "loader/base/path.h"

#include <dirent.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "loader/platform/env.h"

static const char site_names[][16] = { "site-packages", "dist-packages" };

bool nj_path_format(char *out, const char *format, ...)
{
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(out, PATH_MAX, format, args);
	va_end(args);
	if (length >= 0 && length < PATH_MAX)
		return true;
	*out = '\0';
	return false;
}

bool nj_path_has(const char *dir, const char *name)
{
	char path[PATH_MAX];

	return nj_path_format(path, "%s/%s", dir, name) && access(path, F_OK) == 0;
}

const char *nj_path_base(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

bool nj_path_up(char *path)
{
	char *slash = strrchr(path, '/');

	if (!slash || slash == path)
		return false;
	*slash = '\0';
	return true;
}

void nj_path_tidy(char *path)
{
	const char *in = path;
	char *out = path;

	while (*(in += strspn(in, "/"))) {
		size_t length = strcspn(in, "/");

		if (length == 2 && in[0] == '.' && in[1] == '.') {
			while (out > path && *--out != '/')
				continue;
		} else if (length != 1 || in[0] != '.') {
			*out++ = '/';
			memmove(out, in, length);
			out += length;
		}
		in += length;
	}
	if (out == path)
		*out++ = '/';
	*out = '\0';
}

bool nj_path_absolute(char *out, const char *path)
{
	char joined[PATH_MAX];
	char real[PATH_MAX] = "";
	char *rest = NULL;

	if (*path != '/' && !getcwd(real, sizeof(real)))
		return false;
	if (!nj_path_format(joined, "%s/%s/", real, path))
		return false;

	/* The kernel takes ".." from where a link points, so resolve up to the last one. */
	for (char *at = joined; (at = strstr(at, "/../")); at += 3)
		rest = at + 3;
	if (rest) {
		*rest = '\0';
		if (!nj_path_format(out, "%s/%s", realpath(joined, real) ? real : joined, rest + 1))
			return false;
	} else {
		memcpy(out, joined, strlen(joined) + 1);
	}
	nj_path_tidy(out);
	return true;
}

bool nj_path_next(const char **list, char *entry)
{
	size_t length;

	if (!*list)
		return false;
	length = strcspn(*list, ":");
	nj_path_format(entry, "%.*s", (int)(length < PATH_MAX ? length : PATH_MAX), *list);
	*list = (*list)[length] ? *list + length + 1 : NULL;
	return true;
}

/* Cuts @path after the last of its final @depth parts that has one of @names. */
static bool cut_after(char *path, const char (*names)[16], size_t count, unsigned depth)
{
	char *end = path + strlen(path);

	while (depth--) {
		char *slash = memrchr(path, '/', (size_t)(end - path));
		size_t length;

		if (!slash)
			return false;
		length = (size_t)(end - slash - 1);
		for (size_t i = 0; i < count; i++) {
			if (strlen(names[i]) == length && !memcmp(slash + 1, names[i], length)) {
				*end = '\0';
				return true;
			}
		}
		end = slash;
	}
	return false;
}

bool nj_path_site(char *path)
{
	return cut_after(path, site_names, NJ_COUNT(site_names), UINT_MAX);
}

bool nj_path_prefix(char *path)
{
	static const char names[][16] = { "bin", "sbin", "lib", "lib64" };

	nj_path_site(path);
	/* The deepest of our own files is P/lib/<triplet>/nvjl/12/libnvJitLink.so.12. */
	return cut_after(path, names, NJ_COUNT(names), 5) && nj_path_up(path);
}

bool nj_path_in_distribution(const char *path)
{
	if (nj_starts_with(path, "/usr/"))
		path += strlen("/usr");
	return nj_starts_with(path, "/lib/") || nj_starts_with(path, "/lib64/");
}

static int by_name(const void *a, const void *b)
{
	return strverscmp((*(struct dirent *const *)a)->d_name,
			  (*(struct dirent *const *)b)->d_name);
}

void nj_path_each(const char *dir, const char *start, nj_path_fn *fn, void *context)
{
	struct dirent **entries;
	int count = scandir(dir, &entries, NULL, NULL);
	size_t kept = 0;

	if (count < 0)
		return;

	/* Sorting only the matches keeps a directory of thousands of libraries cheap. */
	for (int i = 0; i < count; i++) {
		if (nj_starts_with(entries[i]->d_name, start))
			entries[kept++] = entries[i];
		else
			free(entries[i]);
	}
	/* NOLINTNEXTLINE(bugprone-sizeof-expression): the elements are pointers */
	qsort(entries, kept, sizeof(*entries), by_name);

	for (size_t i = 0; i < kept; i++) {
		char path[PATH_MAX];

		if (nj_path_format(path, "%s/%s", dir, entries[i]->d_name))
			fn(context, path);
		free(entries[i]);
	}
	free(entries);
}

struct site_walk {
	nj_path_fn *fn;
	void *context;
};

static void visit_python(void *context, const char *dir)
{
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
