/* SPDX-License-Identifier: MIT */
/* NVIDIA's functions on top of src/link. Built once for each major, given as NJ_DROPIN. */
#include "env.h"
#include "explain.h"
#include "loader.h"
#include "log.h"

static int null_argument(void)
{
	return nj_face_result(NJ_DROPIN, NVJL_ERROR_NULL_INPUT);
}

/* Python's bindings never show the log of a failed Create, so this goes to stderr too, once. */
static void complain(unsigned built_for)
{
	static atomic_flag said = ATOMIC_FLAG_INIT;
	struct nj_text install = { 0 };

	if (atomic_flag_test_and_set(&said))
		return;
	nj_report_install(&install, built_for ? built_for : NJ_RELEASE(NJ_DROPIN, 0), NULL);
	nj_log(NJ_LOG_NOTICE,
	       "found no usable nvJitLink for CUDA %d; 'nvjl probe' says why. To install one: %s",
	       NJ_DROPIN, nj_text_string(&install));
	nj_text_free(&install);
}

/* @report may be NULL. */
static const struct nj_library *load(unsigned built_for, const void *caller, struct nj_text *report)
{
	struct nj_request request = { NJ_DROPIN, built_for, caller, .dropin = true };
	struct nj_text unread = { 0 };
	const struct nj_library *library = nj_load(&request, report ? report : &unread);

	nj_text_free(&unread);
	if (!library)
		complain(built_for);
	return library;
}

static bool insists_on_suffix(void)
{
	const char *strict = nj_getenv("NVJL_STRICT");

	return strict && !nj_equal(strict, "0");
}

/* Each suffix has a tiny entry that calls this, so keep it out of line. */
__attribute__((noinline)) static int dropin_Create(void **handle, uint32_t count,
						   const char **options, unsigned built_for,
						   const void *caller)
{
	const struct nj_library *library;
	struct nj_job *job;

	if (!handle)
		return null_argument();
	job = nj_job_new(NJ_DROPIN);
	if (!job) {
		*handle = NULL;
		return NVJL_ERROR_INTERNAL;
	}

	library = load(built_for, caller, &job->notes[NJ_ERROR_LOG]);
	if (library && library->release < built_for && insists_on_suffix()) {
		job->library = library;
		nj_explain_outdated(job, built_for,
				    "NVJL_STRICT is set and the caller was built for");
		library = NULL;
	}
	return nj_job_create(job, library, options, count, handle);
}

static int dropin_Destroy(void **handle)
{
	return nj_job_destroy(NJ_DROPIN, handle);
}

static int dropin_AddData(void *handle, int type, const void *data, size_t size, const char *name)
{
	struct nj_job *job;
	int result = nj_job_find(NJ_DROPIN, handle, &job);

	return result ? result : nj_job_add_data(job, type, data, size, name);
}

static int dropin_AddFile(void *handle, int type, const char *path)
{
	struct nj_job *job;
	int result = nj_job_find(NJ_DROPIN, handle, &job);

	return result ? result : nj_job_add_file(job, type, path);
}

static int dropin_Complete(void *handle)
{
	struct nj_job *job;
	int result = nj_job_find(NJ_DROPIN, handle, &job);

	return result ? result : nj_job_complete(job);
}

static int read_output(void *handle, enum nj_output output, size_t *size, void *buffer)
{
	struct nj_job *job;
	int result = nj_job_find(NJ_DROPIN, handle, &job);

	if (result)
		return result;
	return size || buffer ? nj_job_read_output(job, output, size, buffer) : null_argument();
}

/* A log can grow between the two calls, so the copy is cut to the size that was reported. */
static int read_log(void *handle, enum nj_log log, size_t *size, char *buffer)
{
	const struct nj_text *text;
	struct nj_job *job;
	size_t room;
	int result = nj_job_find(NJ_DROPIN, handle, &job);

	if (result)
		return result;
	if (!size && !buffer)
		return null_argument();
	text = nj_job_log(job, log);
	if (!text)
		return NVJL_ERROR_INTERNAL;

	room = text->length ? text->length + 1 : 0;
	if (size) {
		*size = room;
		job->log_limits[log] = room + 1;
		return 0;
	}
	if (job->log_limits[log] && room >= job->log_limits[log])
		room = job->log_limits[log] - 1;
	if (room && buffer) {
		memcpy(buffer, text->data, room - 1);
		buffer[room - 1] = '\0';
	}
	return 0;
}

#define SIZE_AND_COPY(what, reader, which)                            \
	static int dropin_Get##what##Size(void *handle, size_t *size) \
	{                                                             \
		return reader(handle, which, size, NULL);             \
	}                                                             \
	static int dropin_Get##what(void *handle, void *buffer)       \
	{                                                             \
		return reader(handle, which, NULL, buffer);           \
	}

SIZE_AND_COPY(LinkedCubin, read_output, NJ_CUBIN)
SIZE_AND_COPY(LinkedPtx, read_output, NJ_PTX)
SIZE_AND_COPY(LinkedLTOIR, read_output, NJ_LTOIR)
SIZE_AND_COPY(ErrorLog, read_log, NJ_ERROR_LOG)
SIZE_AND_COPY(InfoLog, read_log, NJ_INFO_LOG)

static int dropin_Version(unsigned *major, unsigned *minor)
{
	const struct nj_library *library;

	if (!major || !minor)
		return null_argument();
	library = load(0, __builtin_return_address(0), NULL);
	*major = library ? NJ_MAJOR(library->release) : 0;
	*minor = library ? NJ_MINOR(library->release) : 0;
	return library ? 0 : NVJL_ERROR_OUTDATED_LIBRARY;
}

static void *dropin_private_api(int id)
{
	const struct nj_library *library = load(0, __builtin_return_address(0), NULL);

	if (!library || !library->private_api)
		return NULL;
	nj_job_expect_unseen_inputs();
	return library->private_api(id);
}

#include "exports.h"
