/* SPDX-License-Identifier: MIT */
/* The functions of glibc that portable code uses, and Windows' C library lacks. */
#include "loader/base/basics.h"

void *memmem(const void *data, size_t size, const void *needle, size_t length)
{
	const char *end = (const char *)data + size;

	if (!length)
		return (void *)data;
	for (const char *at = data; (size_t)(end - at) >= length; at++) {
		at = memchr(at, *(const char *)needle, (size_t)(end - at) - length + 1);
		if (!at || memcmp(at, needle, length) == 0)
			return (void *)at;
	}
	return NULL;
}

void *memrchr(const void *data, int byte, size_t size)
{
	const unsigned char *bytes = data;

	while (size--) {
		if (bytes[size] == (unsigned char)byte)
			return (void *)(bytes + size);
	}
	return NULL;
}

char *strndup(const char *string, size_t limit)
{
	size_t length = strnlen(string, limit);
	char *copy = calloc(1, length + 1);

	return copy ? memcpy(copy, string, length) : NULL;
}
