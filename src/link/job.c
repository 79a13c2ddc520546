/* SPDX-License-Identifier: MIT */
#include "link/job.h"

#include "link/advice.h"
#include "link/capture.h"
#include "link/check/check.h"
#include "link/handles.h"
#include "loader/loader.h"
#include "loader/platform/env.h"

static atomic_bool unseen_inputs;

void nj_job_expect_unseen_inputs(void)
{
	atomic_store(&unseen_inputs, true);
}

static int free_job(struct nj_job *job)
{
	int result = 0;

	if (job->capture)
		nj_capture_end(job);
	if (job->real)
		result = job->call->Destroy(&job->real);

	nj_contents_free(&job->contents);
	nj_text_free(&job->cause);
	for (size_t i = 0; i < NJ_LOG_COUNT; i++) {
		nj_text_free(&job->notes[i]);
		nj_text_free(&job->logs[i]);
	}
	for (size_t i = 0; i < NJ_OUTPUT_COUNT; i++)
		nj_free(job->outputs[i].data);
	free(job);
	return result;
}

static int end_step(struct nj_job *job, int result)
{
	if (result && !job->failure)
		job->failure = result;
	if (job->capture)
		nj_capture_step(job);
	return result;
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

static bool insists_on_suffix(void)
{
	const char *strict = nj_getenv("NVJL_STRICT");

	return strict && !nj_equal(strict, "0");
}

static int start(struct nj_job *job, const char *const *options, size_t count)
{
	const struct nj_settings *settings = &job->settings;
	unsigned built_for = settings->request.built_for;
	int result;

	job->library = settings->library;
	if (settings->no_library)
		nj_text_puts(&job->notes[NJ_ERROR_LOG], settings->no_library);
	else if (!job->library)
		job->library = nj_load(&settings->request, &job->notes[NJ_ERROR_LOG]);
	if (!job->library)
		return nj_job_result(job, NVJL_ERROR_NO_LIBRARY);

	if (job->library->release < built_for && insists_on_suffix()) {
		nj_explain_outdated(job, built_for,
				    "NVJL_STRICT is set and the caller was built for");
		return NVJL_ERROR_OUTDATED_LIBRARY;
	}

	job->call = &job->library->call;
	job->quirks = quirks_of(job->library->release);
	result = nj_checked_create(job, options, count);
	nj_capture_begin(job, options, count);
	return result;
}

int nj_job_create(const struct nj_settings *settings, const char *const *options, size_t count,
		  void **handle)
{
	/* Unlike calloc(), malloc() has a per-thread cache. */
	struct nj_job *job = malloc(sizeof(*job));
	int result;

	*handle = NULL;
	if (!job)
		return nj_result_in(settings->results, NVJL_ERROR_OUT_OF_MEMORY);
	*job = (struct nj_job){ .settings = *settings };
	result = start(job, options, count);

	/* A drop-in hands out the library's own handle, because NJ_PRIVATE_API takes no other. */
	job->handle = settings->request.dropin && job->real ? job->real : nj_handle_new(job);
	if (!nj_handle_add(job->handle, job)) {
		free_job(job);
		return nj_result_in(settings->results, NVJL_ERROR_OUT_OF_MEMORY);
	}
	*handle = job->handle;
	return end_step(job, result);
}

int nj_job_find(enum nj_results results, const void *handle, struct nj_job **job)
{
	*job = nj_handle_find(handle);
	if (*job)
		return 0;
	return nj_result_in(results, handle ? NVJL_ERROR_INVALID_INPUT : NVJL_ERROR_NULL_INPUT);
}

int nj_job_destroy(enum nj_results results, void **handle)
{
	struct nj_job *job;

	if (!handle || !*handle)
		return nj_result_in(results, NVJL_ERROR_NULL_INPUT);

	/* The library gives this address to the next job at once, so the entry goes first. */
	job = nj_handle_remove(*handle);
	if (!job)
		return NVJL_ERROR_INVALID_INPUT;
	*handle = NULL;
	return free_job(job);
}

int nj_job_add_data(struct nj_job *job, int type, const void *data, size_t size, const char *name)
{
	int blocked = nj_job_blocked(job);

	if (blocked)
		return blocked;
	if (job->capture)
		nj_capture_input(job, type, data, size, nj_input_label(name));
	return end_step(job, nj_checked_add(job, type, data, size, name, NULL));
}

int nj_job_add_file(struct nj_job *job, int type, const char *path)
{
	int blocked = nj_job_blocked(job);
	struct nj_file file;
	const char *problem;
	char buffer[128];

	if (blocked)
		return blocked;
	if (!path)
		return end_step(job,
				nj_refuse(job, NVJL_ERROR_NULL_INPUT, "the file's path is NULL."));

	problem = nj_input_load(&file, path, buffer, sizeof(buffer));
	nj_capture_input(job, type, file.data, file.size, path);
	if (problem)
		return end_step(job, nj_refuse(job, NVJL_ERROR_INVALID_INPUT, "cannot read %s: %s.",
					       path, problem));
	return end_step(job, nj_checked_add_file(job, type, file, path));
}

int nj_job_complete(struct nj_job *job)
{
	int blocked = nj_job_blocked(job);

	return blocked ? blocked
		       : end_step(job, nj_checked_complete(job, atomic_load(&unseen_inputs)));
}
