/* SPDX-License-Identifier: MIT */
/* nvjl's own failures, in the terms that a caller knows. */
#pragma once

#include "link/settings.h"
#include "nvjl.h"

static inline int nj_result_in(enum nj_results known, int result)
{
	bool only_nvidias = known == NJ_RESULTS_CUDA_12 || known == NJ_RESULTS_CUDA_13;

	switch (result) {
	case NVJL_ERROR_NO_LIBRARY:
		return known == NJ_RESULTS_EXACT ? result : NVJL_ERROR_OUTDATED_LIBRARY;
	case NVJL_ERROR_OUT_OF_MEMORY:
		return known == NJ_RESULTS_EXACT ? result : NVJL_ERROR_INTERNAL;
	case NVJL_ERROR_WORKER_DIED:
	case NVJL_ERROR_TIMEOUT:
	case NVJL_ERROR_NO_WORKER:
		return only_nvidias ? NVJL_ERROR_INTERNAL : result;
	case NVJL_ERROR_OUTDATED_LIBRARY: /* CUDA 12 lacks it too, but nothing else says as much */
		return result;
	default:
		if (known == NJ_RESULTS_CUDA_12 && result >= NVJL_ERROR_NULL_INPUT)
			return NVJL_ERROR_INVALID_INPUT;
		return result;
	}
}
