/* SPDX-License-Identifier: MIT */
/* NVIDIA's functions on top of src/link. Built once for each major, given as NJ_DROPIN. */
#include "link/notice.h"
#include "link/nvidia_calls.h"
#include "loader/loader.h"
#include "preload/parts.h"

#define RESULTS (NJ_DROPIN == 12 ? NJ_RESULTS_CUDA_12 : NJ_RESULTS_CUDA_13)

static char displaced[PATH_MAX]; /* exported as NJ_DISPLACED */

static struct nj_request request_for(const void *caller, unsigned built_for)
{
	return (struct nj_request){
		.major = NJ_DROPIN,
		.built_for = built_for,
		.caller = caller,
		.dropin = true,
		.displaced = *displaced ? displaced : NULL,
	};
}

static int null_argument(void)
{
	return nj_result_in(RESULTS, NVJL_ERROR_NULL_INPUT);
}

static const struct nj_library *load(const void *caller)
{
	struct nj_request request = request_for(caller, 0);
	struct nj_text unread = { 0 };
	const struct nj_library *library = nj_load(&request, &unread);

	nj_text_free(&unread);
	if (!library)
		nj_notice_no_library(&request);
	return library;
}

/* Each suffix has a tiny entry that calls this, so keep it out of line. */
__attribute__((noinline)) static int dropin_Create(void **handle, uint32_t count,
						   const char **options, unsigned built_for,
						   const void *caller)
{
	struct nj_settings settings = {
		.request = request_for(caller, built_for),
		.lenient = true,
		.results = RESULTS,
	};
	struct nj_job *job;
	int result;

	if (!handle)
		return null_argument();
	result = nj_job_create(&settings, options, count, handle);
	if (result && !nj_job_find(RESULTS, *handle, &job))
		nj_notice_failure(job);
	return result;
}

static int dropin_Destroy(void **handle)
{
	return nj_job_destroy(RESULTS, handle);
}

static int dropin_AddData(void *handle, int type, const void *data, size_t size, const char *name)
{
	return nj_nvidia_add_data(RESULTS, handle, type, data, size, name);
}

static int dropin_AddFile(void *handle, int type, const char *path)
{
	return nj_nvidia_add_file(RESULTS, handle, type, path);
}

static int dropin_Complete(void *handle)
{
	return nj_nvidia_complete(RESULTS, handle);
}

#define SIZE_AND_COPY(what, reader, which)                            \
	static int dropin_Get##what##Size(void *handle, size_t *size) \
	{                                                             \
		return reader(RESULTS, handle, which, size, NULL);    \
	}                                                             \
	static int dropin_Get##what(void *handle, void *buffer)       \
	{                                                             \
		return reader(RESULTS, handle, which, NULL, buffer);  \
	}

SIZE_AND_COPY(LinkedCubin, nj_nvidia_read_output, NJ_CUBIN)
SIZE_AND_COPY(LinkedPtx, nj_nvidia_read_output, NJ_PTX)
SIZE_AND_COPY(LinkedLTOIR, nj_nvidia_read_output, NJ_LTOIR)
SIZE_AND_COPY(ErrorLog, nj_nvidia_read_log, NJ_ERROR_LOG)
SIZE_AND_COPY(InfoLog, nj_nvidia_read_log, NJ_INFO_LOG)

static int dropin_Version(unsigned *major, unsigned *minor)
{
	const struct nj_library *library;

	if (!major || !minor)
		return null_argument();
	library = load(__builtin_return_address(0));
	*major = library ? NJ_MAJOR(library->release) : 0;
	*minor = library ? NJ_MINOR(library->release) : 0;
	return library ? 0 : NVJL_ERROR_OUTDATED_LIBRARY;
}

static void *dropin_private_api(int id)
{
	const struct nj_library *library = load(__builtin_return_address(0));

	if (!library || !library->private_api)
		return NULL;
	nj_job_expect_unseen_inputs();
	return library->private_api(id);
}

#include "exports.h"
