/* SPDX-License-Identifier: MIT */
#include "link/output.h"
#include "link/isolation.h"

#include "link/check/explain.h"

struct getter {
	enum nj_function size_function;
	enum nj_function copy_function;
	int (*size)(void *, size_t *);
	int (*copy)(void *, void *);
};

#define GETTER(call, what)                                                                \
	((struct getter){ NJ_FN_Get##what##Size, NJ_FN_Get##what, (call).Get##what##Size, \
			  (call).Get##what })

static struct getter getter_of(const struct nj_dispatch *call, enum nj_output output)
{
	if (output == NJ_CUBIN)
		return GETTER(*call, LinkedCubin);
	if (output == NJ_PTX)
		return GETTER(*call, LinkedPtx);
	return GETTER(*call, LinkedLTOIR);
}

int nj_job_read_output(struct nj_job *job, enum nj_output output, size_t *size, void *buffer)
{
	int result = nj_job_blocked(job);
	enum nj_function function;
	struct getter getter;

	if (result)
		return result;

	getter = getter_of(job->call, output);
	function = size ? getter.size_function : getter.copy_function;
	if (!nj_library_has(job->library, function))
		return nj_explain_missing(job, function);
	if (!size && !buffer)
		return nj_refuse(job, NVJL_ERROR_NULL_INPUT, "the pointer for the output is NULL.");

	result = size ? getter.size(job->real, size) : getter.copy(job->real, buffer);
	if (result && job->remote && job->remote->failure)
		return nj_job_lose_worker(job, "giving its output", "");
	return result ? nj_explain_output(job, output, result) : 0;
}

int nj_job_keep_output(struct nj_job *job, enum nj_output output)
{
	struct nj_file kept = { 0 };
	int result = nj_job_blocked(job);

	if (result || job->outputs[output].data)
		return result;

	result = nj_job_read_output(job, output, &kept.size, NULL);
	if (result)
		return result;
	kept.data = kept.size < SIZE_MAX ? malloc(kept.size + 1) : NULL;
	if (!kept.data)
		return nj_refuse_no_memory(job);
	kept.data[kept.size] = '\0';

	result = nj_job_read_output(job, output, NULL, kept.data);
	if (result)
		free(kept.data);
	else
		job->outputs[output] = kept;
	return result;
}
