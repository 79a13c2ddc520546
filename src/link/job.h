/* SPDX-License-Identifier: MIT */
/*
 * One link job, behind both faces. The C API's jobs are strict: a failure is sticky, a mistake has
 * one code on every release, and what would lose code is refused. A drop-in's jobs give the
 * library's own codes, and only warn of lost code.
 */
#pragma once

#include "input/input.h"
#include "open.h"
#include "options.h"
#include "set.h"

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

struct nj_job {
	unsigned dropin; /* the drop-in's major; 0 for the C API */
	const struct nj_library *library;
	unsigned quirks;
	struct nj_options options;

	void *handle; /* what the caller holds */
	void *real;   /* the library's handle; NULL after a failed Create */
	int failure;  /* of the first step that failed */
	bool completed;
	bool linked;

	unsigned input_count;
	bool has_lto_input;
	bool has_other_input;
	bool has_cubin_input;
	struct nj_text definitions; /* see functions.c for these three */
	size_t entered;
	struct nj_set functions;
	unsigned char **kept; /* copies that the library uses until it is destroyed */
	size_t kept_count;

	struct nj_text notes[NJ_LOG_COUNT]; /* nvjl's part of each log */
	struct nj_text logs[NJ_LOG_COUNT];  /* each log as it was last read */
	size_t log_limits[NJ_LOG_COUNT];    /* drop-in: the size last reported, plus one */
	struct nj_file outputs[NJ_OUTPUT_COUNT];
	struct nj_capture *capture;
};

/* NULL if memory ran out. */
struct nj_job *nj_job_new(unsigned dropin);

/*
 * Creates the library's job, and gives @job a handle. If @library is NULL, the caller has put the
 * reason in the error log. If no handle can be had, @job is freed and *@handle is NULL.
 */
int nj_job_create(struct nj_job *job, const struct nj_library *library, const char *const *options,
		  size_t count, void **handle);

/* These take the caller's handle, which may be anything. */
int nj_job_find(unsigned dropin, const void *handle, struct nj_job **job);
int nj_job_destroy(unsigned dropin, void **handle);

/* add.c */
int nj_job_add_data(struct nj_job *job, int type, const void *data, size_t size, const char *name);
int nj_job_add_file(struct nj_job *job, int type, const char *path);

/* add.c: as nj_job_add_file(), for a file that was read. It takes the memory. */
int nj_job_add_loaded(struct nj_job *job, int type, struct nj_file *file, const char *name);

int nj_job_complete(struct nj_job *job);

/* From now on, jobs may have inputs that were added through NJ_PRIVATE_API. */
void nj_job_expect_unseen_inputs(void);

/* output.c: the library's two calls for an output. Exactly one of @size and @buffer is given. */
int nj_job_read_output(struct nj_job *job, enum nj_output output, size_t *size, void *buffer);

/* output.c: makes job->outputs[@output] hold the output. */
int nj_job_keep_output(struct nj_job *job, enum nj_output output);

/* output.c: appends a log, which is the library's text and then nvjl's. */
void nj_job_write_log(const struct nj_job *job, enum nj_log log, struct nj_text *out);

/* output.c: the same, in memory that the job owns. NULL if memory ran out. */
const struct nj_text *nj_job_log(struct nj_job *job, enum nj_log log);

/* The rest is for the files that make up a job. */

static inline bool nj_job_strict(const struct nj_job *job)
{
	return !job->dropin;
}

static inline bool nj_job_drops_inputs(const struct nj_job *job)
{
	return (job->quirks & NJ_LTO_DROPS_OTHERS) && job->has_lto_input && job->has_other_input;
}

/* A result of nvjl's own, in the terms of a face. */
int nj_face_result(unsigned dropin, nvjl_result result);

/* Why the job cannot take another step, or 0. */
static inline int nj_job_blocked(const struct nj_job *job)
{
	return !job->real || nj_job_strict(job) ? job->failure : 0;
}

/* Ends a step, and returns @result. */
int nj_job_step(struct nj_job *job, int result);

/* Appends the text of one of the library's logs. */
void nj_job_library_log(const struct nj_job *job, enum nj_log log, struct nj_text *out);

/* functions.c: records an input's functions. A duplicate is put into words in @clash. */
bool nj_job_note_functions(struct nj_job *job, const struct nj_input *input, const char *name,
			   struct nj_text *clash);

/* functions.c: refuses a linked cubin that lacks one of the inputs' kernels. */
int nj_job_check_kernels(struct nj_job *job);
