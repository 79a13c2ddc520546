/* SPDX-License-Identifier: MIT */
/*
 * Uses all of nvJitLink.h in the ways that are hardest to stand in for: it takes each function's
 * address with its exact type, and switches over every value. It builds as C and as C++.
 */
#include <nvJitLink.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif
typedef void any_function(void);
any_function *function_named(const char *name);
int is_known(nvJitLinkResult result, nvJitLinkInputType type);
#ifdef __cplusplus
}
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of a declaration */
#define TRY(function, ...)                                                    \
	if (strcmp(name, #function) == 0) {                                   \
		nvJitLinkResult (*typed)(__VA_ARGS__) = &nvJitLink##function; \
                                                                              \
		return (any_function *)typed;                                 \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

any_function *function_named(const char *name)
{
	TRY(Create, struct nvJitLink **, uint32_t, const char **)
	TRY(Destroy, nvJitLinkHandle *)
	TRY(AddData, nvJitLinkHandle, nvJitLinkInputType, const void *, size_t, const char *)
	TRY(AddFile, nvJitLinkHandle, nvJitLinkInputType, const char *)
	TRY(Complete, nvJitLinkHandle)
	TRY(GetLinkedCubinSize, nvJitLinkHandle, size_t *)
	TRY(GetLinkedCubin, nvJitLinkHandle, void *)
	TRY(GetLinkedPtxSize, nvJitLinkHandle, size_t *)
	TRY(GetLinkedPtx, nvJitLinkHandle, char *)
#ifdef WITH_LTOIR_OUTPUT
	TRY(GetLinkedLTOIRSize, nvJitLinkHandle, size_t *)
	TRY(GetLinkedLTOIR, nvJitLinkHandle, void *)
#endif
	TRY(GetErrorLogSize, nvJitLinkHandle, size_t *)
	TRY(GetErrorLog, nvJitLinkHandle, char *)
	TRY(GetInfoLogSize, nvJitLinkHandle, size_t *)
	TRY(GetInfoLog, nvJitLinkHandle, char *)
	TRY(Version, unsigned *, unsigned *)
	return NULL;
}

/* With -Wswitch, a value that the header has and this lacks is an error too. */
static int is_input_type(nvJitLinkInputType type)
{
	switch (type) {
	case NVJITLINK_INPUT_NONE:
	case NVJITLINK_INPUT_CUBIN:
	case NVJITLINK_INPUT_PTX:
	case NVJITLINK_INPUT_LTOIR:
	case NVJITLINK_INPUT_FATBIN:
	case NVJITLINK_INPUT_OBJECT:
	case NVJITLINK_INPUT_LIBRARY:
	case NVJITLINK_INPUT_INDEX:
	case NVJITLINK_INPUT_ANY:
		return 1;
	}
	return 0;
}

int is_known(nvJitLinkResult result, nvJitLinkInputType type)
{
	switch (result) {
	case NVJITLINK_SUCCESS:
	case NVJITLINK_ERROR_UNRECOGNIZED_OPTION:
	case NVJITLINK_ERROR_MISSING_ARCH:
	case NVJITLINK_ERROR_INVALID_INPUT:
	case NVJITLINK_ERROR_PTX_COMPILE:
	case NVJITLINK_ERROR_NVVM_COMPILE:
	case NVJITLINK_ERROR_INTERNAL:
	case NVJITLINK_ERROR_THREADPOOL:
	case NVJITLINK_ERROR_UNRECOGNIZED_INPUT:
	case NVJITLINK_ERROR_FINALIZE:
	case NVJITLINK_ERROR_NULL_INPUT:
	case NVJITLINK_ERROR_INCOMPATIBLE_OPTIONS:
	case NVJITLINK_ERROR_INCORRECT_INPUT_TYPE:
	case NVJITLINK_ERROR_ARCH_MISMATCH:
	case NVJITLINK_ERROR_OUTDATED_LIBRARY:
	case NVJITLINK_ERROR_MISSING_FATBIN:
	case NVJITLINK_ERROR_UNRECOGNIZED_ARCH:
	case NVJITLINK_ERROR_UNSUPPORTED_ARCH:
	case NVJITLINK_ERROR_LTO_NOT_ENABLED:
		return is_input_type(type);
	}
	return 0;
}
