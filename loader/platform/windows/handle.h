/* SPDX-License-Identifier: MIT */
/* file.c: what the other files for Windows do with an open file. */
#pragma once

#include "loader/platform/file.h"
#include "loader/platform/windows/wide.h"

/* @size and @id may be NULL. They are set for regular files and folders. */
enum nj_file_kind nj_handle_kind(HANDLE handle, uint64_t *size, struct nj_file_id *id);

/* Writes all of @data to what nj_handle_open() gave, and closes it. Returns 0 or an errno value. */
int nj_handle_fill(HANDLE handle, const void *data, size_t size);
