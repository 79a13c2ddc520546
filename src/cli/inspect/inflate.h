/* SPDX-License-Identifier: MIT */
/* Unpacks DEFLATE (RFC 1951), the compression of wheels. */
#pragma once

#include <stddef.h>

/* No stream unpacks to more than this many times its size. */
#define INFLATE_MAX_RATIO 1032

/* Stops at the stream's end, at damage, or after @room bytes. Returns how many bytes it wrote. */
size_t inflate_into(const unsigned char *in, size_t size, unsigned char *out, size_t room);
