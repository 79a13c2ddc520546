/* SPDX-License-Identifier: MIT */
/* Absolute paths, whose form is the system's. Every buffer here has PATH_MAX bytes. */
#pragma once

#include <stdbool.h>

/* Whether the path means the same in every working directory. */
bool nj_path_is_absolute(const char *path);

/* Makes @path absolute. Links stay as they are, unless a ".." leads out of one. */
bool nj_path_absolute(char *out, const char *path);

/* The absolute path without links. False if there is no such file. */
bool nj_path_real(char *out, const char *path);

/* Removes "//", "." and ".." from an absolute path as text, without following links. */
void nj_path_tidy(char *path);

/* Drops the last part of an absolute path. False, with no change, if that would leave the root. */
bool nj_path_up(char *path);
