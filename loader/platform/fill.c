/* SPDX-License-Identifier: MIT */
/* Reads a stream of unknown length into memory, within a limit. */
#include "loader/platform/fill.h"

#include <errno.h>

#include "loader/base/basics.h"

#define FIRST_GUESS 65535

static int grow(struct nj_file *file, size_t *capacity, size_t expected, size_t limit)
{
	unsigned char *data;

	if (*capacity > limit || expected > limit)
		return EFBIG;
	/* One spare byte lets the read that finds the end need no more room. */
	*capacity = *capacity ? 2 * *capacity : (expected ? expected : FIRST_GUESS) + 1;
	if (*capacity > limit)
		*capacity = limit + 1;
	data = realloc(file->data, *capacity + NJ_FILE_PADDING);
	if (!data)
		return ENOMEM;
	file->data = data;
	return 0;
}

int nj_file_fill(struct nj_file *file, nj_read_fn *read_some, void *source, size_t expected,
		 size_t limit)
{
	size_t capacity = 0;
	size_t got = 0;
	int error;

	do {
		file->size += got;
		error = file->size == capacity ? grow(file, &capacity, expected, limit) : 0;
		got = capacity - file->size;
		if (!error)
			error = read_some(source, file->data + file->size, &got);
	} while (!error && got);

	if (error) {
		free(file->data);
		*file = (struct nj_file){ 0 };
	} else {
		memset(file->data + file->size, 0, NJ_FILE_PADDING);
	}
	return error;
}
