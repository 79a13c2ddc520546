/* SPDX-License-Identifier: MIT */
#include "input/input.h"
#include "fuzz.h"

static void visit(void *context, const char *name, size_t length, bool kernel)
{
	const struct nj_input *input = context;

	(void)kernel;
	require(nj_within((uintptr_t)name - (uintptr_t)input->data, length, input->size));
}

static void repair(const struct nj_input *input, unsigned release)
{
	unsigned char *copy = padded(input->data, input->ptx.length, 2);
	size_t size = nj_ptx_repair(input, nj_quirks(release), copy);

	require(size == strlen((const char *)copy) + 1);
	free(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct nj_code *code;
	struct nj_input input;

	nj_input_read(&input, data, size);
	nj_input_functions(&input, visit, &input);
	code = nj_input_pick(&input, (struct nj_target){ .number = size % 2 ? 100 : 80 }, true);
	if (code)
		require(nj_code_release(&input, code) && *nj_code_target(code).text);
	if (code && code->packed.data) {
		unsigned char *cubin = malloc(code->packed.full_size);

		require(cubin);
		nj_code_unpack(code, cubin);
		free(cubin);
	}
	if (input.kind == NVJL_INPUT_PTX) {
		repair(&input, NJ_RELEASE(12, 0));
		repair(&input, NJ_RELEASE(13, 0));
	}
	return 0;
}
