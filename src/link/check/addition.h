/* SPDX-License-Identifier: MIT */
/* One input on its way to the library. */
#pragma once

#include "link/state.h"

struct nj_addition {
	struct nj_job *job;
	const char *name;  /* the caller's, or NULL */
	const char *label; /* for messages */
	int type;
	unsigned char *copy;	    /* ours, with NJ_FILE_PADDING zero bytes after it; or NULL */
	const struct nj_code *code; /* the one that the library will take, or NULL */
	struct nj_input input;
};

static inline bool nj_is_mismatch(const struct nj_addition *add)
{
	return add->input.kind && add->type != NVJL_INPUT_ANY && add->type != (int)add->input.kind;
}
