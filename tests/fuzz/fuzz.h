/* SPDX-License-Identifier: MIT */
#pragma once

#include "loader/base/basics.h"
#include "loader/platform/file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool condition)
{
	if (!condition)
		abort();
}

/* A copy with zero bytes after it, as nj_file_read() gives. The caller frees it. */
static inline void *padded(const uint8_t *data, size_t size, size_t padding)
{
	void *copy = calloc(1, size + padding);

	require(copy);
	return memcpy(copy, data, size);
}
