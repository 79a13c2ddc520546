/* SPDX-License-Identifier: MIT */
/* What the files that implement nvjl.h share. */
#pragma once

#include "loader/base/text.h"
#include "loader/open.h"
#include "nvjl.h"

/* In libnvjl.a the API stays hidden, so that two copies in one process never call each other. */
#ifdef NJ_SHARED
#define NJ_EXPORT __attribute__((visibility("default")))
#else
#define NJ_EXPORT
#endif

struct nvjl_library {
	const struct nj_library *real; /* NULL after a failed open */
	struct nj_text error;
};

/* The library behind a handle, or the default one for NULL. If there is none, @error says why. */
const struct nj_library *nj_api_library(const nvjl_library *library, const void *caller,
					struct nj_text *error);
