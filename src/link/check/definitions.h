/* SPDX-License-Identifier: MIT */
/* The functions that a job's inputs define: none may come twice, and no kernel may be lost. */
#pragma once

#include "link/state.h"

/* Records an input's functions. A duplicate is put into words in @clash. */
bool nj_job_note_functions(struct nj_job *job, const struct nj_input *input, const char *name,
			   struct nj_text *clash);

/* Refuses a linked cubin that lacks one of the inputs' kernels. */
int nj_job_check_kernels(struct nj_job *job);
