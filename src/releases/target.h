/* SPDX-License-Identifier: MIT */
/* GPU targets: sm_90, sm_90a, compute_100f. */
#pragma once

#include "loader/base/basics.h"

struct nj_target {
	unsigned short number; /* 0 for none */
	char variant;	       /* 'a' for one GPU, 'f' for its family, else 0 */
	bool is_virtual;       /* compute_ or lto_, not sm_ */
};

struct nj_target_string {
	char text[16];
};

/* Reads a target from the start of @text, and returns its length: 0 if there is none. */
size_t nj_target_parse(const char *text, size_t size, struct nj_target *target);

struct nj_target_string nj_target_format(struct nj_target target);

/* Whether code for @code can serve @wanted. Machine code serves only its own generation. */
bool nj_target_serves(struct nj_target code, bool machine_code, struct nj_target wanted);
