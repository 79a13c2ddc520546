/* SPDX-License-Identifier: MIT */
/* Reads a ZIP archive, such as a wheel, that is in memory. Nothing in it is trusted. */
#pragma once

#include "loader/base/basics.h"

struct zip_member {
	const char *name; /* without a NUL */
	size_t name_length;
	size_t size; /* once unpacked */
	/* Why it cannot be unpacked, in words that follow its name; or NULL. */
	const char *problem;

	const unsigned char *packed;
	size_t packed_size;
	bool deflated;
	uint32_t checksum;
};

bool zip_is_archive(const unsigned char *data, size_t size);

typedef void zip_member_fn(void *context, const struct zip_member *member);

/* Calls @fn with each member. False if the archive's directory is cut short or damaged. */
bool zip_each(const unsigned char *data, size_t size, zip_member_fn *fn, void *context);

/* Unpacks the first @size bytes of a member that has no problem. False if it is damaged. */
bool zip_unpack(const struct zip_member *member, unsigned char *out, size_t size);
