/* SPDX-License-Identifier: MIT */
#include "link/lock.h"

#include "link/logs.h"

void nj_job_suspect_lock(struct nj_job *job)
{
	nj_job_trace(job, NJ_LOG_INFO, "after this failure, %s keeps its lock", job->library->path);
}
