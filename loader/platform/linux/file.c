/* SPDX-License-Identifier: MIT */
#include "loader/platform/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "loader/base/basics.h"

static int read_all(struct nj_file *file, int fd, size_t expected, size_t limit)
{
	size_t capacity = 0;

	for (;;) {
		ssize_t got;

		if (file->size == capacity) {
			unsigned char *data;

			if (capacity > limit)
				return EFBIG;
			/* One spare byte lets the read that finds the end need no more room. */
			capacity = capacity ? 2 * capacity : expected + 1;
			if (capacity > limit)
				capacity = limit + 1;
			data = realloc(file->data, capacity + NJ_FILE_PADDING);
			if (!data)
				return ENOMEM;
			file->data = data;
		}

		got = read(fd, file->data + file->size, capacity - file->size);
		if (got > 0) {
			file->size += (size_t)got;
		} else if (got == 0) {
			memset(file->data + file->size, 0, NJ_FILE_PADDING);
			return 0;
		} else if (errno != EINTR) {
			return errno;
		}
	}
}

int nj_file_read(struct nj_file *file, const char *path, size_t limit, size_t pipe_limit)
{
	struct stat status;
	int error;
	int fd;

	*file = (struct nj_file){ 0 };
	if (stat(path, &status) < 0)
		return errno;
	if (S_ISDIR(status.st_mode))
		return EISDIR;
	if (S_ISFIFO(status.st_mode) && pipe_limit)
		limit = pipe_limit;
	else if (!S_ISREG(status.st_mode))
		return ENODEV;
	if ((size_t)status.st_size > limit)
		return EFBIG;

	/* Without O_NONBLOCK, opening a FIFO waits for a writer that may never come. */
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return errno;
	fcntl(fd, F_SETFL, 0);
	error = read_all(file, fd, status.st_size ? (size_t)status.st_size : 65535, limit);
	close(fd);

	if (error) {
		free(file->data);
		*file = (struct nj_file){ 0 };
	}
	return error;
}

int nj_file_write(int fd, const void *data, size_t size)
{
	struct rlimit limit;
	struct stat status;

	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
	    fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
	    !nj_within((uint64_t)status.st_size, size, limit.rlim_cur))
		return EFBIG;

	for (size_t done = 0; done < size;) {
		ssize_t put = write(fd, (const char *)data + done, size - done);

		if (put >= 0)
			done += (size_t)put;
		else if (errno != EINTR)
			return errno;
	}
	return 0;
}
