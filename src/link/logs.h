/* SPDX-License-Identifier: MIT */
/* A job's two logs. Each holds the library's text, and then nvjl's lines, which start "nvjl: ". */
#pragma once

#include "link/state.h"

/* Adds a line. The first in the error log is kept as the job's cause, unless that is set. */
NJ_COLD void nj_job_note(struct nj_job *job, enum nj_log log, const char *format, ...)
	NJ_PRINTF(3, 4);
#define nj_warn(job, ...) nj_job_note(job, NJ_INFO_LOG, __VA_ARGS__)

/* Fails a call without asking the library. Returns @result in the terms of the job's caller. */
#define nj_refuse(job, result, ...) \
	(nj_job_note(job, NJ_ERROR_LOG, __VA_ARGS__), nj_job_result(job, result))
#define nj_refuse_no_memory(job) nj_refuse(job, NVJL_ERROR_OUT_OF_MEMORY, "out of memory.")

/* A line about the job for nvjl's own log, which NVJL_LOG shows. */
#define nj_job_trace(job, ...) nj_log(&(job)->settings.request.logger, __VA_ARGS__)

/* Appends the library's part of a log. */
void nj_job_library_log(const struct nj_job *job, enum nj_log log, struct nj_text *out);

/* Appends a whole log. */
void nj_job_write_log(const struct nj_job *job, enum nj_log log, struct nj_text *out);

/* A whole log, in memory that the job owns. NULL if memory ran out. */
const struct nj_text *nj_job_log(struct nj_job *job, enum nj_log log);
