/* SPDX-License-Identifier: MIT */
/*
 * A job's place in a worker process. The calls of nj_remote_calls go there, and return when the
 * library has answered, so the rest of nvjl treats them as it treats the library's own.
 */
#pragma once

#include "loader/functions.h"
#include "worker/pool.h"

/* Stands for one of the library's handles. Its logs stay here, and so outlive the worker. */
struct nj_remote_handle {
	struct nj_remote *remote; /* NULL while it is not in use */
	uint32_t number;
	struct nj_text logs[2];
	enum nj_function output_function; /* which output is held, if one is */
	struct nj_bytes output;
};

struct nj_remote {
	struct nj_worker *worker;
	unsigned generation;
	unsigned release;
	bool untried;	   /* the worker was running before, and may have ended since */
	bool distrusted;   /* set it, and the worker gets no further job */
	double time_limit; /* in seconds; 0 until it is set */
	double time_spent;

	/* Once this is set, every call returns it: NVJL_ERROR_NO_WORKER, _WORKER_DIED and so on. */
	int failure;
	bool library_failed; /* the worker started, but could not load the library */
	struct nj_text
		problem; /* with NVJL_ERROR_NO_WORKER a clause; else "exited with status 1" */

	struct nj_text printed; /* by calls that succeeded; the reader empties it */
	struct nj_remote_handle handles[2];
};

/* Create's *handle must hold the nj_remote when it is called. Version is not there. */
extern const struct nj_dispatch nj_remote_calls;

/* NULL if memory ran out. Otherwise see ->failure, and close it either way. */
struct nj_remote *nj_remote_open(const struct nj_launch *launch, unsigned release);
void nj_remote_close(struct nj_remote *remote);

/*
 * Whether the job has lost its worker through no fault of its own: the process has forked, or a job
 * that shared the worker has killed it.
 */
bool nj_remote_is_adrift(struct nj_remote *remote);

/* Sends a request about a handle, files the answer there, and returns its result. */
int nj_remote_ask(struct nj_remote_handle *handle, struct nj_message request);

/* Has the library destroy a handle, without waiting for that. */
void nj_remote_drop(struct nj_remote_handle *handle);

/* nj_driver_release(), in the worker. */
unsigned nj_remote_driver_release(struct nj_remote *remote);
