/* SPDX-License-Identifier: MIT */
/*
 * The functions of the stand-in nvJitLink.h. They have an archive of their own: in libnvjl.a they
 * would capture the calls of a program that also links NVIDIA's library.
 */
#include "nvjl-compat/nvJitLink.h"

#include "link/nvidia_calls.h"

#define RESULTS NJ_RESULTS_CUDA_13

nvJitLinkResult nvJitLinkCreate(nvJitLinkHandle *job, uint32_t count, const char **options)
{
	struct nj_settings settings = {
		.request.caller = __builtin_return_address(0),
		.lenient = true,
		.results = RESULTS,
	};
	void *handle;
	int result;

	if (!job)
		return NVJITLINK_ERROR_NULL_INPUT;
	result = nj_job_create(&settings, options, count, &handle);
	*job = handle;
	return (nvJitLinkResult)result;
}

nvJitLinkResult nvJitLinkDestroy(nvJitLinkHandle *job)
{
	void *handle = job ? *job : NULL;
	int result = nj_job_destroy(RESULTS, &handle);

	if (job)
		*job = handle;
	return (nvJitLinkResult)result;
}

nvJitLinkResult nvJitLinkAddData(nvJitLinkHandle job, nvJitLinkInputType type, const void *data,
				 size_t size, const char *name)
{
	return (nvJitLinkResult)nj_nvidia_add_data(RESULTS, job, (int)type, data, size, name);
}

nvJitLinkResult nvJitLinkAddFile(nvJitLinkHandle job, nvJitLinkInputType type, const char *path)
{
	return (nvJitLinkResult)nj_nvidia_add_file(RESULTS, job, (int)type, path);
}

nvJitLinkResult nvJitLinkComplete(nvJitLinkHandle job)
{
	return (nvJitLinkResult)nj_nvidia_complete(RESULTS, job);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of a declaration */
#define SIZE_AND_COPY(what, type, reader, which)                                    \
	nvJitLinkResult nvJitLinkGet##what##Size(nvJitLinkHandle job, size_t *size) \
	{                                                                           \
		return (nvJitLinkResult)reader(RESULTS, job, which, size, NULL);    \
	}                                                                           \
	nvJitLinkResult nvJitLinkGet##what(nvJitLinkHandle job, type *buffer)       \
	{                                                                           \
		return (nvJitLinkResult)reader(RESULTS, job, which, NULL, buffer);  \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

SIZE_AND_COPY(LinkedCubin, void, nj_nvidia_read_output, NJ_CUBIN)
SIZE_AND_COPY(LinkedPtx, char, nj_nvidia_read_output, NJ_PTX)
SIZE_AND_COPY(LinkedLTOIR, void, nj_nvidia_read_output, NJ_LTOIR)
SIZE_AND_COPY(ErrorLog, char, nj_nvidia_read_log, NJ_ERROR_LOG)
SIZE_AND_COPY(InfoLog, char, nj_nvidia_read_log, NJ_INFO_LOG)

nvJitLinkResult nvJitLinkVersion(unsigned int *major, unsigned int *minor)
{
	struct nj_settings settings = { .request.caller = __builtin_return_address(0),
					.results = RESULTS };

	return (nvJitLinkResult)nj_nvidia_version(&settings, major, minor);
}

/*
 * NVIDIA's header often comes first on the include path, since it lies beside cuda.h. It calls each
 * function by a name such as __nvJitLinkCreate_12_4, so those names lead here too.
 */
/* clang-format off */
#define ALIAS(name, major, minor) \
	extern __typeof__(nvJitLink##name) __nvJitLink##name##_##major##_##minor \
		__attribute__((alias("nvJitLink" #name)));
#define DECADE(name, major, tens) \
	ALIAS(name, major, tens##0) ALIAS(name, major, tens##1) ALIAS(name, major, tens##2) \
	ALIAS(name, major, tens##3) ALIAS(name, major, tens##4) ALIAS(name, major, tens##5) \
	ALIAS(name, major, tens##6) ALIAS(name, major, tens##7) ALIAS(name, major, tens##8) \
	ALIAS(name, major, tens##9)
#define SUFFIXED(name) DECADE(name, 12, ) DECADE(name, 13, ) DECADE(name, 13, 1)
#define DATED SUFFIXED
#define PLAIN(name)
#define X(name, spelling, ...) spelling(name)
NJ_FUNCTIONS(X)
/* clang-format on */
