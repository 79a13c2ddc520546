/* SPDX-License-Identifier: MIT */
/* Folders on Windows. */
#include "loader/platform/folder.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>

#include "loader/base/path.h"
#include "loader/platform/env.h"
#include "loader/platform/file.h"
#include "loader/platform/windows/wide.h"

#define UNIQUE_LETTERS 6

struct names {
	wchar_t (*items)[MAX_PATH];
	size_t count;
};

static int list(struct names *names, const char *dir, const char *start)
{
	wchar_t pattern[NJ_WIDE_PATH_MAX];
	char path[PATH_MAX];
	WIN32_FIND_DATAW entry;
	HANDLE listing;
	int error = 0;

	if (!nj_path_format(path, "%s\\%s*", dir, start))
		return ENAMETOOLONG;
	if (!nj_wide_path(pattern, path))
		return nj_last_errno();
	listing =
		FindFirstFileExW(pattern, FindExInfoBasic, &entry, FindExSearchNameMatch, NULL, 0);
	if (listing == INVALID_HANDLE_VALUE)
		return GetLastError() == ERROR_FILE_NOT_FOUND ? 0 : nj_last_errno();

	do {
		void *items = nj_grow(names->items, names->count, sizeof(*names->items));

		if (items) {
			names->items = items;
			wmemcpy(names->items[names->count++], entry.cFileName, MAX_PATH);
		} else {
			error = ENOMEM;
		}
	} while (!error && FindNextFileW(listing, &entry));
	FindClose(listing);
	return error;
}

static int by_name(const void *a, const void *b)
{
	return CompareStringEx(LOCALE_NAME_INVARIANT, SORT_DIGITSASNUMBERS | SORT_STRINGSORT, a, -1,
			       b, -1, NULL, NULL, 0) -
	       CSTR_EQUAL;
}

int nj_path_each(const char *dir, const char *start, nj_path_fn *fn, void *context)
{
	struct names names = { 0 };
	int error = list(&names, dir, start);

	if (names.count)
		qsort(names.items, names.count, sizeof(*names.items), by_name);
	for (size_t i = 0; !error && i < names.count; i++) {
		char name[PATH_MAX];
		char path[PATH_MAX];

		/* The pattern also matches a file by its short name, such as NVJITL~1.DLL. */
		if (nj_narrow_path(name, names.items[i]) &&
		    NJ_NAME_COMPARE(name, start, strlen(start)) == 0 &&
		    nj_path_join(path, dir, name))
			fn(context, path);
	}
	free(names.items);
	return error;
}

bool nj_path_has(const char *dir, const char *name)
{
	char path[PATH_MAX];

	return nj_path_join(path, dir, name) && nj_file_kind(path) != NJ_FILE_NONE;
}

static bool is_known_as(const char *dir, const char *variable, const char *below)
{
	const char *root = nj_getenv(variable);
	char path[PATH_MAX];

	return root && nj_path_format(path, "%s%s", root, below) &&
	       NJ_NAME_COMPARE(path, dir, PATH_MAX) == 0;
}

/* These are the folders that Windows sets up for every user to create files in. */
bool nj_folder_is_shared(const char *dir)
{
	return nj_file_kind(dir) != NJ_FILE_FOLDER || is_known_as(dir, "ProgramData", "") ||
	       is_known_as(dir, "PUBLIC", "") || is_known_as(dir, "SystemRoot", "\\Temp");
}

int nj_folder_make(const char *dir)
{
	wchar_t wide[NJ_WIDE_PATH_MAX];

	return nj_wide_path(wide, dir) && CreateDirectoryW(wide, NULL) ? 0 : nj_last_errno();
}

int nj_folder_make_unique(char *dir)
{
	static atomic_uint count;
	char *letters = dir + strlen(dir) - UNIQUE_LETTERS;
	int error = EEXIST;

	for (int tries = 0; error == EEXIST && tries < 1000; tries++) {
		unsigned number = 7919 * GetCurrentProcessId() + GetTickCount() + count++;

		snprintf(letters, UNIQUE_LETTERS + 1, "%06x", number & 0xffffff);
		error = nj_folder_make(dir);
	}
	return error;
}

int nj_folder_remove(const char *dir)
{
	wchar_t wide[NJ_WIDE_PATH_MAX];

	return nj_wide_path(wide, dir) && RemoveDirectoryW(wide) ? 0 : nj_last_errno();
}
