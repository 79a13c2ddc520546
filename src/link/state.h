/* SPDX-License-Identifier: MIT */
/* A job's state, which every file of src/link works on. job.h has the steps. */
#pragma once

#include "input/input.h"
#include "link/check/contents.h"
#include "link/journal.h"
#include "link/results.h"
#include "releases/options.h"

enum nj_output {
	NJ_CUBIN,
	NJ_PTX,
	NJ_LTOIR,
	NJ_OUTPUT_COUNT
};

enum nj_log {
	NJ_ERROR_LOG,
	NJ_INFO_LOG,
	NJ_LOG_COUNT
};

/* What a job asks of a library. */
struct nj_needs {
	struct nj_span span;
	unsigned ltoir_major; /* that made its first input, if that is LTO-IR; else 0 */
};

struct nj_job {
	struct nj_settings settings;
	const struct nj_library *library; /* NULL if there is none */
	const struct nj_dispatch *call;	  /* every call of the library goes through this */
	struct nj_remote *remote; /* its place in a worker; NULL if it runs in this process */
	unsigned quirks;
	struct nj_options options;
	struct nj_contents contents;
	struct nj_journal journal;
	struct nj_needs needs;
	bool may_choose; /* another library may yet suit it better */
	bool isolated;	 /* by request, as opposed to running in a worker to avoid the lock */

	void *handle; /* what the caller holds */
	void *real;   /* what @call takes; NULL after a failed Create */
	void *parked; /* an earlier real handle, whose address the caller still holds */
	int failure;  /* of the first step that failed */
	int lost;     /* the result of every step, once the job has no place to run */
	bool completed;
	bool linked;
	bool outdated; /* a step failed because the library is too old for it */

	size_t stale_errors; /* bytes at the start of the library's error log that no longer hold */
	struct nj_text cause; /* the first failure in a sentence, without the linker's name */
	struct nj_text notes[NJ_LOG_COUNT]; /* nvjl's part of each log */
	struct nj_text logs[NJ_LOG_COUNT];  /* each log as it was last read */
	size_t log_limits[NJ_LOG_COUNT];    /* see nvidia_calls.c */
	struct nj_file outputs[NJ_OUTPUT_COUNT];
	struct nj_capture *capture;
};

static inline bool nj_job_strict(const struct nj_job *job)
{
	return !job->settings.lenient;
}

/* A failure that nvjl found by itself, in the terms of the job's caller. */
static inline int nj_job_result(const struct nj_job *job, int result)
{
	return nj_result_in(job->settings.results, result);
}

/* The library's Create, for job->real or for one more handle beside it. */
static inline int nj_job_new_handle(const struct nj_job *job, void **handle, uint32_t count,
				    const char **options)
{
	*handle = job->remote; /* see nj_remote_calls */
	return job->call->Create(handle, count, options);
}

/* Why the job cannot take another step, or 0. */
static inline int nj_job_blocked(const struct nj_job *job)
{
	if (job->failure && (!job->real || nj_job_strict(job)))
		return job->failure;
	return job->lost;
}
