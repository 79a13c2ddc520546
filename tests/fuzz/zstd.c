/* SPDX-License-Identifier: MIT */
#include "fuzz.h"
#include "input/formats.h"

/* A short read gives the start of what a long one gives. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static unsigned char whole[1 << 16];
	unsigned char head[NJ_HEAD_SIZE];
	size_t whole_size = nj_zstd_unpack(data, size, whole, sizeof(whole));
	size_t head_size = nj_zstd_unpack(data, size, head, sizeof(head));

	require(head_size == (whole_size < sizeof(head) ? whole_size : sizeof(head)));
	require(memcmp(head, whole, head_size) == 0);
	return 0;
}
