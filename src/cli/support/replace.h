/* SPDX-License-Identifier: MIT */
#pragma once

#include <stddef.h>

/* Writes a file so that it has either its old content or all of the new. Returns 0 or an errno. */
int replace_file(const char *path, const void *data, size_t size);
