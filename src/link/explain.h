/* SPDX-License-Identifier: MIT */
/* nvjl's part of a job's logs. Every line starts with "nvjl: ". */
#pragma once

#include "job.h"

/* say.c: the building blocks. */

void nj_end_line(struct nj_text *text);
NJ_COLD void nj_say(struct nj_job *job, enum nj_log log, const char *format, ...) NJ_PRINTF(3, 4);
#define nj_warn(job, ...) nj_say(job, NJ_INFO_LOG, __VA_ARGS__)

/* Fails a call without asking the library. Returns @result in the terms of the job's face. */
#define nj_refuse(job, result, ...) \
	(nj_say(job, NJ_ERROR_LOG, __VA_ARGS__), nj_face_result((job)->dropin, result))
#define nj_refuse_no_memory(job) nj_refuse(job, NVJL_ERROR_INTERNAL, "out of memory.")

/* Says "<text>the linker is 12.4.127 (/its/path)." */
NJ_COLD void nj_say_with_linker(struct nj_job *job, const char *format, ...) NJ_PRINTF(2, 3);

/* Says how to get a library from @span: one that is on the machine, else what to install. */
NJ_COLD void nj_advise(struct nj_job *job, struct nj_span span);

/* Says "<text> CUDA <needed>, but the linker is ...", and advises. */
NJ_COLD void nj_explain_outdated(struct nj_job *job, unsigned needed, const char *format, ...)
	NJ_PRINTF(3, 4);

/*
 * explain.c: why the library gave @result. Each returns the code for the caller: @result in a
 * drop-in, and for the C API the one that this mistake has on every release.
 */

NJ_COLD int nj_explain_create(struct nj_job *job, const char *const *options, size_t count,
			      int result);
NJ_COLD int nj_explain_add(struct nj_job *job, const struct nj_input *input, int type,
			   const char *name, int result);
NJ_COLD int nj_explain_complete(struct nj_job *job, int result);
NJ_COLD int nj_explain_output(struct nj_job *job, enum nj_output output, int result);

/* Names the input and the linker, when no more is known. */
NJ_COLD int nj_explain_refusal(struct nj_job *job, const char *name, int result);

/* These need no result from the library. */
NJ_COLD int nj_explain_missing(struct nj_job *job, enum nj_function function);
NJ_COLD int nj_explain_arch_spelling(struct nj_job *job, const char *arch); /* @arch may be NULL */
NJ_COLD nvjl_result nj_explain_type(struct nj_job *job, const struct nj_input *input, int type,
				    const char *name);
