/* SPDX-License-Identifier: MIT */
/* Whole files. A function that returns an int gives 0 or an errno value. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Zero bytes after the content: a terminator for text, and room for a repair. */
#define NJ_FILE_PADDING 64

/* nj_file_read() takes this for the standard input, on every system. */
#define NJ_STDIN_PATH "/dev/stdin"

#define NJ_FIFO_SECONDS 10

struct nj_file {
	unsigned char *data; /* the caller frees it */
	size_t size;
};

/* A copy of @data, padded as a file's content is. NULL if memory ran out. */
static inline unsigned char *nj_padded_copy(const void *data, size_t size)
{
	unsigned char *copy = size < SIZE_MAX / 2 ? malloc(size + NJ_FILE_PADDING) : NULL;

	if (copy) {
		memcpy(copy, data, size);
		memset(copy + size, 0, NJ_FILE_PADDING);
	}
	return copy;
}

/*
 * Reads a regular file of up to @limit bytes; or a pipe, or a socket that the process has open, of
 * up to @pipe_limit (0 refuses those). Gives EFBIG past the limit, ENODEV for any other kind of
 * file, and ETIMEDOUT for a FIFO that no writer opens within NJ_FIFO_SECONDS.
 */
int nj_file_read(struct nj_file *file, const char *path, size_t limit, size_t pipe_limit);

/* Reads up to *size bytes from the start of a regular file, and sets *size to what it got. */
int nj_file_read_head(const char *path, void *buffer, size_t *size);

/* Writes all of @data. It never raises SIGXFSZ. */
int nj_file_write(int fd, const void *data, size_t size);

/* Writes to stderr in one piece, which keeps racing threads' lines whole, and takes no lock. */
void nj_stderr_write(const char *text, size_t size);

enum nj_save {
	NJ_SAVE_NEW, /* fail if the file is there */
	NJ_SAVE_REPLACE,
	NJ_SAVE_APPEND,
};

/* A file that this creates is private to the user. It does not write through a link. */
int nj_file_save(const char *path, enum nj_save how, const void *data, size_t size);

int nj_file_remove(const char *path);

/* Moves a file or a folder. A file at @to is replaced. */
int nj_file_rename(const char *from, const char *to);

enum nj_file_kind {
	NJ_FILE_NONE, /* or out of reach */
	NJ_FILE_REGULAR,
	NJ_FILE_FOLDER,
	NJ_FILE_OTHER,
};

/* What @path leads to, after links. */
enum nj_file_kind nj_file_kind(const char *path);

bool nj_file_is_link(const char *path);

/* Tells a file from all others, whichever path leads to it. */
struct nj_file_id {
	uint64_t device;
	uint64_t inode;
};

/*
 * Whether a folder has an entry by that name, be it a dangling link. *id is all zero unless it
 * leads to a regular file.
 */
bool nj_file_find(const char *path, struct nj_file_id *id);

/* Whether both paths lead to one regular file. */
bool nj_file_same(const char *a, const char *b);

/* The words for an errno value, which may be written to @buffer. */
const char *nj_error_text(int error, char *buffer, size_t size);
