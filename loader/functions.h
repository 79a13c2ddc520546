/* SPDX-License-Identifier: MIT */
/*
 * Every public function of nvJitLink. The dispatch table, the resolver, the drop-in's exports and
 * the probe's report are all made from this list.
 *
 * X(name, spelling, major, minor, parameters)
 *
 * major.minor is the first release that exports it. The spelling says which symbols stand for it:
 *   SUFFIXED  nvJitLink<name> and __nvJitLink<name>_<major>_<minor>
 *   DATED     the same, and the suffix tells the drop-in what its caller was built for
 *   PLAIN     nvJitLink<name> alone
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "loader/platform/system.h"

/* clang-format off */
#define NJ_FUNCTIONS(X) \
	X(Create,             DATED,    12, 0, (void **handle, uint32_t count, const char **options)) \
	X(Destroy,            SUFFIXED, 12, 0, (void **handle)) \
	X(AddData,            SUFFIXED, 12, 0, (void *handle, int type, const void *data, size_t size, const char *name)) \
	X(AddFile,            SUFFIXED, 12, 0, (void *handle, int type, const char *path)) \
	X(Complete,           SUFFIXED, 12, 0, (void *handle)) \
	X(GetLinkedCubinSize, SUFFIXED, 12, 0, (void *handle, size_t *size)) \
	X(GetLinkedCubin,     SUFFIXED, 12, 0, (void *handle, void *buffer)) \
	X(GetLinkedPtxSize,   SUFFIXED, 12, 0, (void *handle, size_t *size)) \
	X(GetLinkedPtx,       SUFFIXED, 12, 0, (void *handle, void *buffer)) \
	X(GetLinkedLTOIRSize, SUFFIXED, 13, 2, (void *handle, size_t *size)) \
	X(GetLinkedLTOIR,     SUFFIXED, 13, 2, (void *handle, void *buffer)) \
	X(GetErrorLogSize,    SUFFIXED, 12, 0, (void *handle, size_t *size)) \
	X(GetErrorLog,        SUFFIXED, 12, 0, (void *handle, void *buffer)) \
	X(GetInfoLogSize,     SUFFIXED, 12, 0, (void *handle, size_t *size)) \
	X(GetInfoLog,         SUFFIXED, 12, 0, (void *handle, void *buffer)) \
	X(Version,            PLAIN,    12, 3, (unsigned *major, unsigned *minor))

enum nj_function {
#define X(name, ...) NJ_FN_##name,
	NJ_FUNCTIONS(X)
#undef X
	NJ_FUNCTION_COUNT
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of a declaration */
#define X(name, spelling, major, minor, parameters) typedef int nj_##name##_fn parameters;
NJ_FUNCTIONS(X)
#undef X

struct nj_dispatch {
#define X(name, ...) nj_##name##_fn *name;
	NJ_FUNCTIONS(X)
#undef X
};
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

/* Hands out undocumented functions that take the library's own handles. */
#define NJ_PRIVATE_API "__nvJitLinkAPI"

/* The symbol by which nvjl knows a drop-in, so that it never loads itself. */
#define NJ_MARKER "nvjl_dropin"

/* What the slot of a missing function returns: NVJL_ERROR_OUTDATED_LIBRARY. */
#define NJ_OUTDATED 14

#define NJ_FUNCTION_BIT(function) (UINT32_C(1) << (function))

struct nj_function_info {
	char name[32];	/* the plain name */
	unsigned since; /* a release */
};

extern const struct nj_function_info nj_functions[NJ_FUNCTION_COUNT];

/*
 * The function that a symbol stands for, or -1. *suffix becomes the release in the symbol's suffix,
 * or 0 for a plain name.
 */
int nj_function_parse(const char *symbol, unsigned *suffix);
