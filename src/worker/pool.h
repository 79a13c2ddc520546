/* SPDX-License-Identifier: MIT */
/*
 * The workers of one library. Each live job has its own, and a worker that has finished a job well
 * is kept for the next. Past the limit, jobs share workers, so that none ever waits for another job
 * to end. A forked child has pools of its own, and never touches those that it inherited.
 */
#pragma once

#include <stdatomic.h>

#include "worker/channel.h"

/* The limit is the number of processors, within these. */
#define NJ_MIN_WORKERS 16U
#define NJ_MAX_WORKERS 128U

struct nj_worker {
	struct nj_pool *pool;
	atomic_uint jobs;
	atomic_bool running;
	atomic_bool locked; /* guards the rest, for the length of one request */

	bool spoiled;	     /* a call has failed, so it ends with its last job */
	unsigned generation; /* counts the processes that have had this place */
	struct nj_channel channel;
};

/*
 * Gives a job a place, in which a process may not run yet. NULL if memory ran out. Without a
 * program, the worker is searched for when one has to be started.
 */
struct nj_worker *nj_worker_take(const struct nj_launch *launch);

/* Whether the place belongs to the parent of this process. Then no other function may be used. */
bool nj_worker_is_inherited(const struct nj_worker *worker);

void nj_worker_lock(struct nj_worker *worker);
void nj_worker_unlock(struct nj_worker *worker);

/* The rest need the lock. */

enum nj_start {
	NJ_STARTED,
	NJ_START_NO_WORKER,
	NJ_START_NO_LIBRARY, /* the worker runs, but the library does not load there */
};

/* Starts the process, and waits until it has loaded @release. A failure is put in @problem. */
enum nj_start nj_worker_start(struct nj_worker *worker, unsigned release, struct nj_text *problem);
void nj_worker_stop(struct nj_worker *worker);

/* Ends a job's use of the place. */
void nj_worker_give_back(struct nj_worker *worker);
