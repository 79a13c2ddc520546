/* SPDX-License-Identifier: MIT */
/* When -kernels-used matches no kernel, the library reports success with an output that has none.
 */
#pragma once

#include "link/state.h"

/* Whether the job is to be refused then, with a list of the kernels that it could have named. */
static inline bool nj_checks_picked(const struct nj_job *job)
{
	return job->contents.picked.length && nj_job_strict(job);
}

/* Keeps a copy of a part that holds LTO-IR, for that list. False if memory ran out. */
bool nj_keep_ltoir(struct nj_job *job, const struct nj_input *part);

/* Refuses or warns if @output, a cubin or PTX, has no kernel. */
int nj_check_picked(struct nj_job *job, const struct nj_input *output);
