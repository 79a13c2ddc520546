/* SPDX-License-Identifier: MIT */
/* A job's life: create, complete, destroy. */
#include "job.h"

#include "capture.h"
#include "explain.h"
#include "handles.h"
#include "log.h"

static atomic_bool unseen_inputs;

void nj_job_expect_unseen_inputs(void)
{
	atomic_store(&unseen_inputs, true);
}

int nj_face_result(unsigned dropin, nvjl_result result)
{
	bool is_new = result >= NVJL_ERROR_NULL_INPUT && result != NVJL_ERROR_OUTDATED_LIBRARY;

	if (is_new && dropin && (nj_quirks(NJ_RELEASE(dropin, 0)) & NJ_FEW_RESULTS))
		return NVJL_ERROR_INVALID_INPUT;
	return (int)result;
}

struct nj_job *nj_job_new(unsigned dropin)
{
	/* Unlike calloc(), malloc() has a per-thread cache. */
	struct nj_job *job = malloc(sizeof(*job));

	if (job)
		*job = (struct nj_job){ .dropin = dropin };
	return job;
}

static int free_job(struct nj_job *job)
{
	int result = 0;

	if (job->capture)
		nj_capture_end(job);
	if (job->real)
		result = job->library->call.Destroy(&job->real);

	while (job->kept_count)
		free(job->kept[--job->kept_count]);
	nj_free(job->kept);
	for (size_t i = 0; i < NJ_LOG_COUNT; i++) {
		nj_text_free(&job->notes[i]);
		nj_text_free(&job->logs[i]);
	}
	for (size_t i = 0; i < NJ_OUTPUT_COUNT; i++)
		nj_free(job->outputs[i].data);
	nj_set_free(&job->functions);
	nj_text_free(&job->definitions);
	free(job);
	return result;
}

int nj_job_step(struct nj_job *job, int result)
{
	if (result && !job->failure)
		job->failure = result;
	if (job->capture)
		nj_capture_step(job);
	return result;
}

/* @arch is no target. */
static bool would_exit(const struct nj_job *job, const char *arch)
{
	return (job->quirks & NJ_EXITS_ON_ARCH_WORD) ||
	       (nj_job_strict(job) && nj_release_known(job->library->release)) ||
	       ((job->quirks & NJ_EXITS_ON_ARCH_DIGIT) && strpbrk(arch, "0123456789"));
}

static int check_options(struct nj_job *job, const char *const *options, size_t count)
{
	if (!options && (count || !nj_job_strict(job)))
		return nj_refuse(job, NVJL_ERROR_NULL_INPUT, "the array of options is NULL.");
	if (count > UINT32_MAX)
		return nj_refuse(job, NVJL_ERROR_INVALID_INPUT, "%zu options are too many.", count);

	for (size_t i = 0; i < count; i++) {
		const char *arch;

		if (!options[i])
			return nj_refuse(job, NVJL_ERROR_NULL_INPUT, "options[%zu] is NULL.", i);
		nj_options_read(&job->options, options[i]);
		arch = job->options.target.number ? NULL : nj_option_arch(options[i]);
		if (arch && would_exit(job, arch))
			return nj_explain_arch_spelling(job, arch);
	}

	if ((job->quirks & NJ_SPOILED_BY_HIGH_TARGET) &&
	    job->options.target.number > NJ_HIGHEST_SAFE_TARGET)
		return nj_explain_create(job, options, count, NVJL_ERROR_INTERNAL);
	if (job->options.lto && job->options.prunes && (job->quirks & NJ_CRASHES_PRUNING_LTO)) {
		nj_explain_outdated(job, nj_quirk_mended(NJ_CRASHES_PRUNING_LTO),
				    "-lto with -kernels-used or -variables-used needs");
		return nj_job_strict(job) ? NVJL_ERROR_OUTDATED_LIBRARY
					  : NVJL_ERROR_UNRECOGNIZED_OPTION;
	}
	return 0;
}

static int create_real(struct nj_job *job, const char *const *options, size_t count)
{
	const char *none = NULL;
	int result;

	result = job->library->call.Create(&job->real, (uint32_t)count,
					   count ? (const char **)options : &none);
	if (!result)
		return job->real
			       ? 0
			       : nj_refuse(job, NVJL_ERROR_INTERNAL, "the linker gave no handle.");

	/* Such a handle crashes whatever links with it: keep its logs, and let it go. */
	if (job->real) {
		for (enum nj_log log = 0; log < NJ_LOG_COUNT; log++)
			nj_job_library_log(job, log, &job->notes[log]);
		if (!job->options.lto || !(job->quirks & NJ_CRASHES_DESTROYING_LTO))
			job->library->call.Destroy(&job->real);
		job->real = NULL;
	}
	return nj_explain_create(job, options, count, result);
}

/* Nearly every process uses one release, so remember the last answer. */
static unsigned quirks_of(unsigned release)
{
	static _Atomic uint64_t last;
	uint64_t pair = atomic_load_explicit(&last, memory_order_relaxed);

	if (pair >> 32 != release) {
		pair = (uint64_t)release << 32 | nj_quirks(release);
		atomic_store_explicit(&last, pair, memory_order_relaxed);
	}
	return (unsigned)pair;
}

int nj_job_create(struct nj_job *job, const struct nj_library *library, const char *const *options,
		  size_t count, void **handle)
{
	int result = NVJL_ERROR_OUTDATED_LIBRARY;

	if (library) {
		job->library = library;
		job->quirks = quirks_of(library->release);
		result = check_options(job, options, count);
		if (!result)
			result = create_real(job, options, count);
		nj_capture_begin(job, options, count);
	}

	/* A drop-in hands out the library's own handle, because NJ_PRIVATE_API takes no other. */
	job->handle = job->dropin && job->real ? job->real : nj_handle_new(job);
	if (!nj_handle_add(job->handle, job)) {
		free_job(job);
		*handle = NULL;
		return NVJL_ERROR_INTERNAL;
	}
	*handle = job->handle;
	return nj_job_step(job, result);
}

int nj_job_find(unsigned dropin, const void *handle, struct nj_job **job)
{
	*job = nj_handle_find(handle);
	if (*job)
		return 0;
	return nj_face_result(dropin, handle ? NVJL_ERROR_INVALID_INPUT : NVJL_ERROR_NULL_INPUT);
}

int nj_job_destroy(unsigned dropin, void **handle)
{
	struct nj_job *job;

	if (!handle || !*handle)
		return nj_face_result(dropin, NVJL_ERROR_NULL_INPUT);

	/* The library gives this address to the next job at once, so the entry goes first. */
	job = nj_handle_remove(*handle);
	if (!job)
		return NVJL_ERROR_INVALID_INPUT;
	*handle = NULL;
	return free_job(job);
}

static int complete(struct nj_job *job)
{
	bool empty = !job->input_count && !atomic_load(&unseen_inputs);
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
	result = job->library->call.Complete(job->real);
	if (!result && nj_job_strict(job) && nj_job_drops_inputs(job))
		result = NVJL_ERROR_OUTDATED_LIBRARY;
	if (result)
		return nj_explain_complete(job, result);
	job->linked = true;
	if (job->library->logs_jobs)
		nj_log(NJ_LOG_DEBUG, "linked a job of %u input(s)", job->input_count);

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

int nj_job_complete(struct nj_job *job)
{
	int blocked = nj_job_blocked(job);

	return blocked ? blocked : nj_job_step(job, complete(job));
}
