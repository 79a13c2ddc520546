/* SPDX-License-Identifier: MIT */
/* Hands an input to the library, in a form that this release takes well. */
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

/* Returns the library's result. It may set or take add->copy. */
int nj_submit(struct nj_addition *add);
