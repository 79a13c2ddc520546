/* SPDX-License-Identifier: MIT */
/* Completing a job, and checking that its output holds all the code. */
#include "link/check/check.h"
#include "link/check/definitions.h"
#include "link/check/explain.h"

int nj_checked_complete(struct nj_job *job, bool unseen_inputs)
{
	bool empty = !job->contents.input_count && !unseen_inputs;
	int result;

	if (job->completed)
		return nj_refuse(job, NVJL_ERROR_INTERNAL,
				 "the job was already completed; create a new one to link again.");
	if (empty && nj_job_strict(job))
		return nj_refuse(job, NVJL_ERROR_INVALID_INPUT,
				 "the job has no input; add one first.");
	if (!nj_library_has(job->library, NJ_FN_Complete))
		return nj_explain_missing(job, NJ_FN_Complete);

	job->completed = true;
	result = job->call->Complete(job->real);
	if (!result && nj_job_strict(job) && nj_job_drops_inputs(job))
		result = NVJL_ERROR_OUTDATED_LIBRARY;
	if (result)
		return nj_explain_complete(job, result);
	job->linked = true;
	if (job->library->logs_jobs)
		nj_job_trace(job, NJ_LOG_DEBUG, "linked a job of %u input(s)",
			     job->contents.input_count);

	if (nj_job_drops_inputs(job))
		nj_warn(job,
			"inputs that are not LTO-IR were left out; with -lto they need CUDA %u.%u.",
			NJ_DOTTED(nj_quirk_mended(NJ_LTO_DROPS_OTHERS)));

	if (job->failure)
		nj_warn(job, "an input was refused earlier, and the output lacks its code.");
	else if (empty)
		nj_warn(job, "the job has no input, and the output has no code.");
	return nj_job_strict(job) ? nj_job_check_kernels(job) : 0;
}
