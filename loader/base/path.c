/* SPDX-License-Identifier: MIT */
/* File names, as text. Nothing here touches a disk. */
#include "loader/base/path.h"

#include <stdarg.h>
#include <stdio.h>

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

/* The search joins hundreds of paths, for which vsnprintf() is slow. */
bool nj_path_join(char *out, const char *dir, const char *name)
{
	size_t length = strlen(dir);
	size_t size = strlen(name) + 1;

	*out = '\0';
	if (length + 1 + size > PATH_MAX)
		return false;
	memcpy(out, dir, length + 1);
	out[length] = *NJ_SEPARATOR;
	memcpy(out + length + 1, name, size);
	return true;
}

void nj_path_visit(const char *dir, const char *name, nj_path_fn *fn, void *context)
{
	char path[PATH_MAX];

	if (nj_path_join(path, dir, name))
		fn(context, path);
}

/* The start of the part of @path that ends at @end. */
static const char *part_before(const char *path, const char *end)
{
	while (end > path && end[-1] != '/' && end[-1] != *NJ_SEPARATOR)
		end--;
	return end;
}

const char *nj_path_base(const char *path)
{
	return part_before(path, path + strlen(path));
}

bool nj_path_split(const char **list, const char *separators, char *entry)
{
	size_t length;

	if (!*list)
		return false;
	length = strcspn(*list, separators);
	nj_path_format(entry, "%.*s", (int)(length < PATH_MAX ? length : PATH_MAX), *list);
	*list = (*list)[length] ? *list + length + 1 : NULL;
	return true;
}

bool nj_path_next(const char **list, char *entry)
{
	return nj_path_split(list, NJ_LIST_SEPARATOR, entry);
}

bool nj_path_cut_after(char *path, const char (*names)[16], size_t count, unsigned depth)
{
	for (char *end = path + strlen(path); depth--;) {
		const char *part = part_before(path, end);
		size_t length = (size_t)(end - part);

		if (part == path)
			return false;
		for (size_t i = 0; i < count; i++) {
			if (strlen(names[i]) == length &&
			    !NJ_NAME_COMPARE(part, names[i], length)) {
				*end = '\0';
				return true;
			}
		}
		end -= length + 1;
	}
	return false;
}

bool nj_path_site(char *path)
{
	static const char names[][16] = { "site-packages", "dist-packages" };

	return nj_path_cut_after(path, names, NJ_COUNT(names), UINT_MAX);
}
