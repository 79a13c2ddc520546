/* SPDX-License-Identifier: MIT */
/*
 * Where a job runs: on which library, and in this process or in a worker. A job that has to change
 * its place starts again there, from its journal. Each function returns the result for its caller.
 */
#pragma once

#include "link/state.h"

/* Gives a new job its place, and creates it there. */
int nj_job_place(struct nj_job *job, const char *const *options, size_t count);

/* Before a step: moves a job whose worker has gone, or that would block on the library's lock. */
int nj_job_keep_going(struct nj_job *job);

/* Before an input is added: moves the job if another library suits it better, and keeps a copy. */
int nj_job_meet_input(struct nj_job *job, int type, const void *data, size_t size, const char *name,
		      bool is_file);

/*
 * Moves a job to a library of @release or later, if it may still choose and there is one. Returns
 * whether it moved; then job->lost is the result. It has to be completed again.
 */
bool nj_job_move_up(struct nj_job *job, unsigned release);

/* Brings a job into this process for good, where job->real is the library's own handle. */
int nj_job_bring_here(struct nj_job *job);

/* Destroys what the job has in the library or the worker. Returns the library's result. */
int nj_job_leave(struct nj_job *job);
