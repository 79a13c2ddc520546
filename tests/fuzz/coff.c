/* SPDX-License-Identifier: MIT */
/* An input as an object for Windows. */
#include "fuzz.h"
#include "input/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct nj_object_code found = { data, .object_size = size };
	struct nj_input input;

	nj_input_clear(&input, data, size);
	if (nj_coff_read(&input, &found) && found.fatbin)
		require(nj_within((uint64_t)(found.fatbin - data), found.fatbin_size, size));
	nj_input_read(&input, data, size);
	return 0;
}
