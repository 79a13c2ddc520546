/* SPDX-License-Identifier: MIT */
#include "loader/platform/linux/ldcache.h"
#include "fuzz.h"

static void visit(void *context, const char *path)
{
	(void)context;
	require(*path == '/' && strlen(path) < PATH_MAX);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	nj_ldcache_parse(data, size, "libnvJitLink.so", visit, NULL);
	return 0;
}
