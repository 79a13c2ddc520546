/* SPDX-License-Identifier: MIT */
/* Opens a real library and resolves it into a dispatch table. */
#pragma once

#include <stdatomic.h>

#include "loader/functions.h"
#include "loader/identify.h"

/* It lives until the process ends, and nothing but the cached patch level ever changes. */
struct nj_library {
	struct nj_dispatch call;   /* no slot is NULL: a missing function returns NJ_OUTDATED */
	void *(*private_api)(int); /* or NULL */
	uint32_t functions;	   /* NJ_FUNCTION_BIT()s */
	unsigned release;
	bool logs_jobs; /* NVJL_LOG was "debug" when it was opened */
	atomic_int patch;
	void *handle;
	struct nj_library *next;
	char path[];
};

/* Opens a usable file by its absolute path. On failure, @identity gets the reason. */
const struct nj_library *nj_open(const char *path, struct nj_identity *identity);

/* The version with its patch level. The first call may have to scan the file. */
struct nj_version nj_library_version(const struct nj_library *library);

static inline bool nj_library_has(const struct nj_library *library, enum nj_function function)
{
	return library->functions & NJ_FUNCTION_BIT(function);
}

/* The newest CUDA release that the driver runs, or 0 without one. It loads the driver. */
unsigned nj_driver_release(void);
