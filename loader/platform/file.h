/* SPDX-License-Identifier: MIT */
/* Reads a whole file into memory, within a limit. */
#pragma once

#include <stddef.h>

/* Zero bytes after the content: a terminator for text, and room for a repair. */
#define NJ_FILE_PADDING 64

struct nj_file {
	unsigned char *data; /* the caller frees it */
	size_t size;
};

/*
 * Reads a regular file of up to @limit bytes, or a pipe of up to @pipe_limit (0 refuses pipes).
 * Returns 0 or an errno value: EFBIG past the limit, ENODEV for any other kind of file. A FIFO that
 * nobody writes to reads as empty.
 */
int nj_file_read(struct nj_file *file, const char *path, size_t limit, size_t pipe_limit);

/* Writes all of @data. Returns 0 or an errno value, and never raises SIGXFSZ. */
int nj_file_write(int fd, const void *data, size_t size);
