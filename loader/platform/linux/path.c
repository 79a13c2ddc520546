/* SPDX-License-Identifier: MIT */
/* Absolute paths on Linux. */
#include "loader/base/path.h"

#include <unistd.h>

bool nj_path_is_absolute(const char *path)
{
	return *path == '/';
}

bool nj_path_real(char *out, const char *path)
{
	return realpath(path, out) != NULL;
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
