/* SPDX-License-Identifier: MIT */
/* A job's outputs. */
#pragma once

#include "link/state.h"

/* The library's two calls for an output. Exactly one of @size and @buffer is given. */
int nj_job_read_output(struct nj_job *job, enum nj_output output, size_t *size, void *buffer);

/* Makes job->outputs[@output] hold the output. */
int nj_job_keep_output(struct nj_job *job, enum nj_output output);
