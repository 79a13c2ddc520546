/* SPDX-License-Identifier: MIT */
/* Absolute paths on Windows: "C:\folder" and "\\server\share\folder", with either kind of slash. */
#include "loader/base/path.h"
#include "loader/platform/windows/wide.h"

static bool is_separator(char c)
{
	return c == '\\' || c == '/';
}

/* The length of "C:" or of "\\server\share"; 0 for "\folder" and "C:folder", which are relative. */
static size_t root_length(const char *path)
{
	size_t length;

	if (path[0] && path[1] == ':' && is_separator(path[2]))
		return 2;
	if (!is_separator(path[0]) || !is_separator(path[1]))
		return 0;
	length = 2 + strcspn(path + 2, "\\/");
	return path[length] ? length + 1 + strcspn(path + length + 1, "\\/") : 0;
}

bool nj_path_is_absolute(const char *path)
{
	return root_length(path) > 0;
}

/* Windows takes ".." as text, before it follows any link. */
bool nj_path_absolute(char *out, const char *path)
{
	wchar_t wide[NJ_WIDE_PATH_MAX];
	size_t length;

	if (!nj_wide_path(wide, *path ? path : ".") || !nj_narrow_path(out, wide))
		return false;
	length = strlen(out);
	if (length > strlen("C:\\") && is_separator(out[length - 1]))
		out[length - 1] = '\0';
	return true;
}

bool nj_path_real(char *out, const char *path)
{
	HANDLE file = nj_handle_open(path, 0, OPEN_EXISTING, 0);
	wchar_t wide[NJ_WIDE_PATH_MAX];
	DWORD length;

	if (file == INVALID_HANDLE_VALUE)
		return false;
	length = GetFinalPathNameByHandleW(file, wide, NJ_WIDE_PATH_MAX, 0);
	CloseHandle(file);
	/* Some drivers, of RAM disks for one, cannot name their files. */
	if (!length)
		return nj_path_absolute(out, path);
	return length < NJ_WIDE_PATH_MAX && nj_narrow_path(out, wide);
}

void nj_path_tidy(char *path)
{
	nj_path_absolute(path, path);
}

bool nj_path_up(char *path)
{
	size_t base = (size_t)(nj_path_base(path) - path);

	if (base <= root_length(path) + 1)
		return false;
	path[base - 1] = '\0';
	return true;
}
