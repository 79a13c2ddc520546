/* SPDX-License-Identifier: MIT */
/* How installed software and Python's packages are laid out. Buffers have PATH_MAX bytes. */
#pragma once

#include "loader/platform/folder.h"

/* Cuts the path of an installed file to its prefix: P/bin/x and P/lib/y/z both become P. */
bool nj_path_prefix(char *path);

static inline bool nj_path_is_venv(const char *prefix)
{
	return nj_path_has(prefix, "pyvenv.cfg");
}

/* Calls @fn with each site-packages and dist-packages directory of a prefix. */
void nj_path_each_site(const char *prefix, nj_path_fn *fn, void *context);

/* The prefix of "pip install --user", which may be written to @buffer. NULL if Python has none. */
const char *nj_path_user_base(char *buffer);

/* Whether the path lies among the operating system's own libraries. */
bool nj_path_in_distribution(const char *path);
