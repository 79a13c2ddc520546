/* SPDX-License-Identifier: MIT */
/*
 * File names, as text. Every buffer here has PATH_MAX bytes; what does not fit is refused, never
 * cut. The nj_path functions that depend on the system come with this header.
 */
#pragma once

#include "loader/base/basics.h"
#include "loader/platform/folder.h"
#include "loader/platform/path.h"
#include "loader/platform/prefix.h"

bool nj_path_format(char *out, const char *format, ...) NJ_PRINTF(2, 3);

/* @out is neither of the others. */
bool nj_path_join(char *out, const char *dir, const char *name);

/* Calls @fn with @dir/@name, if that fits. */
void nj_path_visit(const char *dir, const char *name, nj_path_fn *fn, void *context);

const char *nj_path_base(const char *path);

/* Takes the next entry of a list such as PATH. One that is too long comes back empty. */
bool nj_path_next(const char **list, char *entry);

/* The same, for a list whose entries end at any of @separators. */
bool nj_path_split(const char **list, const char *separators, char *entry);

/* Cuts @path after the last of its final @depth parts that has one of @names. */
bool nj_path_cut_after(char *path, const char (*names)[16], size_t count, unsigned depth);

/* Cuts @path after the site-packages or dist-packages directory that holds it, if one does. */
bool nj_path_site(char *path);
