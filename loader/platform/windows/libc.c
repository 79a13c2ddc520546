/* SPDX-License-Identifier: MIT */
/* What portable code uses of glibc, and Windows' C library lacks. */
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
