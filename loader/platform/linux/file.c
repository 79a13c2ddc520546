/* SPDX-License-Identifier: MIT */
/* Whole files on Linux. */
#include "loader/platform/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "loader/base/basics.h"
#include "loader/platform/fill.h"

struct source {
	int fd;
	bool awaits_writer; /* a FIFO reads as ended until one has opened it */
};

/* Whether a writer sends something, or comes and goes, in time. */
static bool writer_comes(struct pollfd *fifo)
{
	struct timespec now;
	time_t end = 0;

	/* Signals cut a wait short, so the clock counts. */
	while (clock_gettime(CLOCK_MONOTONIC, &now) == 0 && (!end || now.tv_sec <= end)) {
		end = end ? end : now.tv_sec + NJ_FIFO_SECONDS;
		if (poll(fifo, 1, 1000) > 0)
			return true;
	}
	return false;
}

static int read_some(void *context, void *buffer, size_t *size)
{
	struct source *source = context;
	struct pollfd wanted = { source->fd, POLLIN, 0 };
	bool late = source->awaits_writer && !writer_comes(&wanted);
	ssize_t got;

	source->awaits_writer = false;
	while ((got = read(source->fd, buffer, *size)) < 0) {
		if (errno != EINTR && errno != EAGAIN)
			return errno;
		/* There is a writer, and it may take as long as it likes. */
		late = false;
		poll(&wanted, 1, -1);
	}
	*size = (size_t)got;
	return late && !got ? ETIMEDOUT : 0;
}

/* A socket cannot be opened by name, but /dev/stdin and /dev/fd/N name one that is open. */
static int descriptor_named(const char *path, const struct stat *named)
{
	const char *last = strrchr(path, '/');
	int fd = last ? (int)strtol(last + 1, NULL, 10) : STDIN_FILENO;
	struct stat status;

	if (fstat(fd, &status) == 0 && status.st_dev == named->st_dev &&
	    status.st_ino == named->st_ino)
		return fcntl(fd, F_DUPFD_CLOEXEC, 0);
	errno = ENODEV;
	return -1;
}

int nj_file_read(struct nj_file *file, const char *path, size_t limit, size_t pipe_limit)
{
	struct source source;
	struct stat status;
	int error;

	*file = (struct nj_file){ 0 };
	if (stat(path, &status) < 0)
		return errno;
	if (S_ISDIR(status.st_mode))
		return EISDIR;
	if ((S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) && pipe_limit)
		limit = pipe_limit;
	else if (!S_ISREG(status.st_mode))
		return ENODEV;

	/* Without O_NONBLOCK, opening a FIFO waits for a writer that may never come. */
	source.fd = S_ISSOCK(status.st_mode)
			    ? descriptor_named(path, &status)
			    : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (source.fd < 0)
		return errno;
	source.awaits_writer = S_ISFIFO(status.st_mode);
	error = nj_file_fill(file, read_some, &source, (size_t)status.st_size, limit);
	close(source.fd);
	return error;
}

int nj_file_read_head(const char *path, void *buffer, size_t *size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	ssize_t got = fd < 0 ? -1 : pread(fd, buffer, *size, 0);
	int error = got < 0 ? errno : 0;

	if (fd >= 0)
		close(fd);
	*size = error ? 0 : (size_t)got;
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

void nj_stderr_write(const char *text, size_t size)
{
	while (write(STDERR_FILENO, text, size) < 0 && errno == EINTR)
		continue;
}

int nj_file_save(const char *path, enum nj_save how, const void *data, size_t size)
{
	int mode = how == NJ_SAVE_NEW ? O_EXCL : how == NJ_SAVE_APPEND ? O_APPEND : O_TRUNC;
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | mode, 0600);
	int error;

	if (fd < 0)
		return errno;
	error = nj_file_write(fd, data, size);
	return close(fd) < 0 && !error ? errno : error;
}

int nj_file_remove(const char *path)
{
	return unlink(path) < 0 ? errno : 0;
}

int nj_file_rename(const char *from, const char *to)
{
	return rename(from, to) < 0 ? errno : 0;
}

enum nj_file_kind nj_file_kind(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return NJ_FILE_NONE;
	if (S_ISREG(status.st_mode))
		return NJ_FILE_REGULAR;
	return S_ISDIR(status.st_mode) ? NJ_FILE_FOLDER : NJ_FILE_OTHER;
}

bool nj_file_find(const char *path, struct nj_file_id *id)
{
	struct stat status;

	*id = (struct nj_file_id){ 0 };
	if (lstat(path, &status) < 0)
		return false;
	if ((!S_ISLNK(status.st_mode) || stat(path, &status) == 0) && S_ISREG(status.st_mode))
		*id = (struct nj_file_id){ status.st_dev, status.st_ino };
	return true;
}

bool nj_file_is_link(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

bool nj_file_same(const char *a, const char *b)
{
	struct stat first;
	struct stat second;

	return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

const char *nj_error_text(int error, char *buffer, size_t size)
{
	return strerror_r(error, buffer, size);
}
