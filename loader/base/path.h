/* SPDX-License-Identifier: MIT */
/* File names. Every buffer here has PATH_MAX bytes; what does not fit is refused, never cut. */
#pragma once

#include <limits.h>

#include "loader/base/basics.h"

bool nj_path_format(char *out, const char *format, ...) NJ_PRINTF(2, 3);

/* Whether @dir/@name exists. */
bool nj_path_has(const char *dir, const char *name);

const char *nj_path_base(const char *path);

/* Drops the last part of an absolute path. False, with no change, if that would leave "/". */
bool nj_path_up(char *path);

/* Removes "//", "." and ".." from an absolute path as text, without following links. */
void nj_path_tidy(char *path);

/* Makes @path absolute. Links stay as they are, unless a ".." leads out of one. */
bool nj_path_absolute(char *out, const char *path);

/* Takes the next entry of a colon-separated list. One that is too long comes back empty. */
bool nj_path_next(const char **list, char *entry);

/* Cuts @path after the site-packages or dist-packages directory that holds it, if one does. */
bool nj_path_site(char *path);

/* Cuts the path of an installed file to its prefix: P/bin/x and P/lib/y/z both become P. */
bool nj_path_prefix(char *path);

static inline bool nj_path_is_venv(const char *prefix)
{
	return nj_path_has(prefix, "pyvenv.cfg");
}

/* The prefix of "pip install --user", which may be written to @buffer. NULL if Python has none. */
const char *nj_path_user_base(char *buffer);

/* Whether the path lies among the distribution's libraries. */
bool nj_path_in_distribution(const char *path);

typedef void nj_path_fn(void *context, const char *path);

/* Calls @fn with each entry of @dir whose name starts with @start, in sorted order. */
void nj_path_each(const char *dir, const char *start, nj_path_fn *fn, void *context);

/* Calls @fn with each site-packages and dist-packages directory of a prefix. */
void nj_path_each_site(const char *prefix, nj_path_fn *fn, void *context);
