/* SPDX-License-Identifier: MIT */
#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "loader/platform/file.h"

static int write_and_close(int fd, const void *data, size_t size)
{
	int error = nj_file_write(fd, data, size);

	return close(fd) < 0 && !error ? errno : error;
}

static mode_t default_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

int replace_file(const char *path, const void *data, size_t size)
{
	char temporary[PATH_MAX];
	char real[PATH_MAX];
	struct stat old;
	bool exists = stat(path, &old) == 0;
	int error;
	int fd;

	/* A device or a pipe cannot be replaced, and a link must stay one. */
	if (exists && !S_ISREG(old.st_mode)) {
		fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
		return fd < 0 ? errno : write_and_close(fd, data, size);
	}
	if (realpath(path, real))
		path = real;

	if (!nj_path_format(temporary, "%.*s.nvjl-XXXXXX", (int)(nj_path_base(path) - path), path))
		return ENAMETOOLONG;
	fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		return errno;
	fchmod(fd, exists ? old.st_mode & 0777 : default_mode());

	error = write_and_close(fd, data, size);
	if (!error && rename(temporary, path) < 0)
		error = errno;
	if (error)
		unlink(temporary);
	return error;
}

bool same_file(const char *a, const char *b)
{
	struct stat first;
	struct stat second;

	return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool has_same_file(const struct strings *paths, const char *path)
{
	for (size_t i = 0; i < paths->count; i++) {
		if (same_file(paths->items[i], path))
			return true;
	}
	return false;
}
