/* SPDX-License-Identifier: MIT */
/* Comparing and replacing users' files. */
#pragma once

#include "base/print.h"

/* Gives @path new content all at once, or leaves it as it was. Returns 0 or an errno value. */
int replace_file(const char *path, const void *data, size_t size);

/* Whether two paths lead to one regular file. */
bool same_file(const char *a, const char *b);
bool has_same_file(const struct strings *paths, const char *path);
