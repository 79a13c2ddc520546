/* SPDX-License-Identifier: MIT */
/* Converts strings, paths and errors between nvjl's forms and Windows'. */
#include "loader/platform/windows/wide.h"

#include <errno.h>
#include <stdio.h>

#define LONG_PREFIX L"\\\\?\\"
#define LONG_SHARE_PREFIX L"\\\\?\\UNC\\"
#define LENGTH(literal) (NJ_COUNT(literal) - 1)

/* A folder's path must leave room for a name of twelve characters. */
#define MAX_SHORT_PATH (MAX_PATH - 13)

wchar_t *nj_widen(const char *text)
{
	int count = MultiByteToWideChar(CP_UTF8, 0, text, -1, NULL, 0);
	wchar_t *wide = count ? calloc((size_t)count, sizeof(*wide)) : NULL;

	if (wide)
		MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, count);
	return wide;
}

char *nj_narrow(const wchar_t *text)
{
	int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
	char *narrow = size ? malloc((size_t)size) : NULL;

	if (narrow)
		WideCharToMultiByte(CP_UTF8, 0, text, -1, narrow, size, NULL, NULL);
	return narrow;
}

static bool has_prefix(const wchar_t *text, const wchar_t *prefix)
{
	return wcsncmp(text, prefix, wcslen(prefix)) == 0;
}

/* Replaces the first @old characters of @path. */
static void set_prefix(wchar_t *path, size_t old, const wchar_t *prefix)
{
	wmemmove(path + wcslen(prefix), path + old, wcslen(path + old) + 1);
	wmemcpy(path, prefix, wcslen(prefix));
}

bool nj_wide_path(wchar_t *out, const char *path)
{
	wchar_t given[PATH_MAX];
	DWORD length;

	if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, given, PATH_MAX))
		return false;
	/* The prefix turns off Windows' own treatment of "/" and "..", so that comes first. */
	length = GetFullPathNameW(given, PATH_MAX, out, NULL);
	if (length >= PATH_MAX)
		SetLastError(ERROR_FILENAME_EXCED_RANGE);
	if (!length || length >= PATH_MAX)
		return false;

	if (length <= MAX_SHORT_PATH || has_prefix(out, LONG_PREFIX) || has_prefix(out, L"\\\\.\\"))
		return true;
	if (has_prefix(out, L"\\\\"))
		set_prefix(out, 2, LONG_SHARE_PREFIX);
	else
		set_prefix(out, 0, LONG_PREFIX);
	return true;
}

bool nj_narrow_path(char *out, const wchar_t *path)
{
	int start = 0;

	if (has_prefix(path, LONG_SHARE_PREFIX)) {
		out[start++] = '\\';
		path += LENGTH(LONG_SHARE_PREFIX) - 1;
	} else if (has_prefix(path, LONG_PREFIX) && path[4] && path[5] == L':') {
		path += LENGTH(LONG_PREFIX);
	}
	if (WideCharToMultiByte(CP_UTF8, 0, path, -1, out + start, PATH_MAX - start, NULL, NULL))
		return true;
	*out = '\0';
	return false;
}

HANDLE nj_handle_open(const char *path, DWORD access, DWORD disposition, DWORD flags)
{
	wchar_t wide[NJ_WIDE_PATH_MAX];

	if (!nj_wide_path(wide, path))
		return INVALID_HANDLE_VALUE;
	return CreateFileW(wide, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
			   NULL, disposition, flags | FILE_FLAG_BACKUP_SEMANTICS, NULL);
}

int nj_last_errno(void)
{
	switch (GetLastError()) {
	case ERROR_FILE_NOT_FOUND:
	case ERROR_PATH_NOT_FOUND:
	case ERROR_INVALID_DRIVE:
	case ERROR_INVALID_NAME:
	case ERROR_BAD_NETPATH:
	case ERROR_BAD_NET_NAME:
		return ENOENT;
	case ERROR_DIRECTORY:
		return ENOTDIR;
	case ERROR_ACCESS_DENIED:
	case ERROR_SHARING_VIOLATION:
	case ERROR_LOCK_VIOLATION:
	case ERROR_WRITE_PROTECT:
		return EACCES;
	case ERROR_FILE_EXISTS:
	case ERROR_ALREADY_EXISTS:
		return EEXIST;
	case ERROR_DIR_NOT_EMPTY:
		return ENOTEMPTY;
	case ERROR_NOT_ENOUGH_MEMORY:
	case ERROR_OUTOFMEMORY:
		return ENOMEM;
	case ERROR_DISK_FULL:
	case ERROR_HANDLE_DISK_FULL:
		return ENOSPC;
	case ERROR_BROKEN_PIPE:
	case ERROR_NO_DATA:
		return EPIPE;
	case ERROR_FILENAME_EXCED_RANGE:
	case ERROR_INSUFFICIENT_BUFFER:
		return ENAMETOOLONG;
	case ERROR_NO_UNICODE_TRANSLATION:
		return EILSEQ;
	case ERROR_INVALID_HANDLE:
		return EBADF;
	default:
		return EIO;
	}
}

void nj_describe_error(DWORD error, char *out, size_t size)
{
	const DWORD flags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
			    FORMAT_MESSAGE_MAX_WIDTH_MASK;
	wchar_t wide[256];
	DWORD length = FormatMessageW(flags, NULL, error, 0, wide, NJ_COUNT(wide), NULL);
	char *words;

	while (length && wcschr(L" .", wide[length - 1]))
		length--;
	wide[length] = L'\0';
	words = nj_narrow(wide);
	snprintf(out, size, "%s%s(Windows error %lu)", words ? words : "", length ? " " : "",
		 error);
	free(words);
}
