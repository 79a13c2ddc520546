/* SPDX-License-Identifier: MIT */
/* nvjl_input_read(), with programs and libraries of both systems as its seeds. */
#include "fuzz.h"
#include "nvjl.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	nvjl_input *input;

	require(nvjl_input_read(&input, data, size) == NVJL_SUCCESS);
	require(nvjl_input_whole(input) == 1 || nvjl_input_problem(input));
	require(!nvjl_input_may_load(input) || !nvjl_input_oldest_library(input));
	nvjl_input_destroy(input);
	return 0;
}
