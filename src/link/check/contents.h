/* SPDX-License-Identifier: MIT */
/* What the checks remember of a job's inputs. */
#pragma once

#include "loader/base/set.h"

struct nj_contents {
	unsigned input_count;
	bool has_lto_input;
	bool has_other_input;
	bool has_cubin_input;
	struct nj_text definitions; /* see definitions.c for these three */
	size_t entered;
	struct nj_set functions;
	unsigned char **kept; /* copies that the library uses until it is destroyed */
	size_t kept_count;
};

static inline void nj_contents_free(struct nj_contents *contents)
{
	while (contents->kept_count)
		free(contents->kept[--contents->kept_count]);
	nj_free(contents->kept);
	nj_set_free(&contents->functions);
	nj_text_free(&contents->definitions);
}
