/* SPDX-License-Identifier: MIT */
/* A file as a candidate DLL. The reader is no part of the build for Linux, so it is included. */
#include "fuzz.h"
#include "loader/platform/windows/pe_file.c" /* NOLINT(bugprone-suspicious-include) */

static bool copy_out(void *source, uint64_t offset, void *buffer, size_t size)
{
	memcpy(buffer, (const char *)source + offset, size);
	return true;
}

static void visit(void *pe, const char *name)
{
	require(strlen(name) <= ((struct nj_pe *)pe)->size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct nj_pe pe = { copy_out, (void *)data, .size = size };
	char text[64];

	if (nj_pe_open(&pe) != NJ_BINARY_OK)
		return 0;
	nj_pe_exports(&pe, visit, &pe);
	nj_pe_constants(&pe);
	if (nj_pe_name(&pe, text, sizeof(text)))
		require(strlen(text) < sizeof(text));
	if (nj_pe_description(&pe, text, sizeof(text)))
		require(strlen(text) < sizeof(text));
	return 0;
}
