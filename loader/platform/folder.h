/* SPDX-License-Identifier: MIT */
/* Folders. A function that returns an int gives 0 or an errno value. */
#pragma once

#include <stdbool.h>

typedef void nj_path_fn(void *context, const char *path);

/* Calls @fn with each entry of @dir whose name starts with @start, with numbers in rising order. */
int nj_path_each(const char *dir, const char *start, nj_path_fn *fn, void *context);

/* Whether @dir/@name exists. */
bool nj_path_has(const char *dir, const char *name);

/* Whether the folder is one like /tmp, where anyone can plant a file; or is not there. */
bool nj_folder_is_shared(const char *dir);

/* The new folder is private to the user. */
int nj_folder_make(const char *dir);

/* The same, for a name that ends in XXXXXX. Those letters are replaced to make it unique. */
int nj_folder_make_unique(char *dir);

/* The folder must be empty. */
int nj_folder_remove(const char *dir);
