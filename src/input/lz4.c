/* SPDX-License-Identifier: MIT */
/* An LZ4 block: runs of literal bytes, each followed by a repeat of earlier output. */
#include "input/formats.h"

static size_t read_length(size_t length, const unsigned char **in, const unsigned char *end)
{
	for (bool more = length == 15; more && *in < end; (*in)++) {
		length += **in;
		more = **in == 255;
	}
	return length;
}

size_t nj_lz4_unpack(const unsigned char *in, size_t size, unsigned char *out, size_t room)
{
	const unsigned char *end = in + size;
	size_t got = 0;

	while (in < end && got < room) {
		unsigned token = *in++;
		size_t length = read_length(token >> 4, &in, end);
		size_t distance;

		for (; length && in < end && got < room; length--)
			out[got++] = *in++;
		if (length || end - in < 2)
			break;

		distance = nj_u16(in);
		in += 2;
		if (!distance || distance > got)
			break;
		length = read_length(token & 15, &in, end) + 4;
		got = nj_repeat(out, got, room, distance, length);
	}
	return got;
}
