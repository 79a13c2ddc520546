/* SPDX-License-Identifier: MIT */
#include "worker/pool.h"
#include "loader/platform/process.h"

#include "loader/base/version.h"
#include "worker/locate.h"
#include "worker/system.h"

/* Loading the library takes 10 ms, but a cold network file system may take this long. */
#define GREETING_SECONDS 120
/* A launcher that ends for lack of work drops the request that comes at that moment. */
#define ATTEMPTS 3

/* Pools are never freed, so that no lock is needed to find one. */
struct nj_pool {
	struct nj_pool *next;
	unsigned long owner;
	struct nj_launch launch; /* its strings follow the workers */
	atomic_bool locked;	 /* guards the launcher */
	struct nj_launcher launcher;
	unsigned limit;
	struct nj_worker workers[];
};

static _Atomic(struct nj_pool *) pools;

/* These locks are rarely contended, and held by no one who waits for the dynamic loader's. */
static void lock(atomic_bool *locked)
{
	while (atomic_exchange_explicit(locked, true, memory_order_acquire))
		nj_pause();
}

static void unlock(atomic_bool *locked)
{
	atomic_store_explicit(locked, false, memory_order_release);
}

static bool serves(const struct nj_pool *pool, unsigned long owner, const struct nj_launch *launch)
{
	return pool->owner == owner && nj_equal(pool->launch.library, launch->library) &&
	       nj_equal(pool->launch.program, launch->program ? launch->program : "");
}

static struct nj_pool *new_pool(unsigned long owner, const struct nj_launch *launch)
{
	const char *program = launch->program ? launch->program : "";
	size_t library_size = strlen(launch->library) + 1;
	size_t program_size = strlen(program) + 1;
	unsigned limit = nj_processor_count();
	struct nj_pool *pool;
	char *strings;

	limit = limit < NJ_MIN_WORKERS	 ? NJ_MIN_WORKERS
		: limit > NJ_MAX_WORKERS ? NJ_MAX_WORKERS
					 : limit;
	pool = calloc(1,
		      sizeof(*pool) + limit * sizeof(*pool->workers) + library_size + program_size);
	if (!pool)
		return NULL;

	strings = (char *)&pool->workers[limit];
	pool->owner = owner;
	pool->limit = limit;
	pool->launch = (struct nj_launch){ memcpy(strings, launch->library, library_size),
					   memcpy(strings + library_size, program, program_size),
					   launch->main };
	for (unsigned i = 0; i < limit; i++)
		pool->workers[i].pool = pool;
	return pool;
}

static struct nj_pool *pool_for(const struct nj_launch *launch)
{
	struct nj_pool *first = atomic_load(&pools);
	struct nj_pool *made = NULL;
	unsigned long owner = nj_process_id();

	do {
		for (struct nj_pool *pool = first; pool; pool = pool->next) {
			if (serves(pool, owner, launch)) {
				nj_free(made);
				return pool;
			}
		}
		made = made ? made : new_pool(owner, launch);
		if (!made)
			return NULL;
		made->next = first;
	} while (!atomic_compare_exchange_weak(&pools, &first, made));
	return made;
}

/* The fewest jobs, and then a process that is already running. */
static unsigned cost_of(struct nj_worker *worker, unsigned jobs)
{
	return 2 * jobs + !atomic_load(&worker->running);
}

struct nj_worker *nj_worker_take(const struct nj_launch *launch)
{
	struct nj_pool *pool = pool_for(launch);

	while (pool) {
		struct nj_worker *best = pool->workers;
		unsigned best_jobs = atomic_load(&best->jobs);

		for (unsigned i = 1; i < pool->limit && cost_of(best, best_jobs); i++) {
			unsigned jobs = atomic_load(&pool->workers[i].jobs);

			if (cost_of(&pool->workers[i], jobs) < cost_of(best, best_jobs)) {
				best = &pool->workers[i];
				best_jobs = jobs;
			}
		}
		if (atomic_compare_exchange_weak(&best->jobs, &best_jobs, best_jobs + 1))
			return best;
	}
	return NULL;
}

bool nj_worker_is_inherited(const struct nj_worker *worker)
{
	return worker->pool->owner != nj_process_id();
}

void nj_worker_lock(struct nj_worker *worker)
{
	lock(&worker->locked);
}

void nj_worker_unlock(struct nj_worker *worker)
{
	unlock(&worker->locked);
}

static enum nj_start read_greeting(const struct nj_message *greeting, unsigned release,
				   struct nj_text *problem)
{
	const char *reason = greeting->parts[NJ_PART_DATA].data;

	if (greeting->value == (int)release)
		return NJ_STARTED;
	if (reason)
		nj_text_puts(problem, reason);
	else
		nj_text_printf(problem, "once loaded, it is version %u.%u",
			       NJ_DOTTED((unsigned)greeting->value));
	return NJ_START_NO_LIBRARY;
}

static enum nj_io launch_once(struct nj_worker *worker, const struct nj_launch *launch,
			      struct nj_message *greeting, const char **refusal)
{
	struct nj_channel *channel = &worker->channel;
	struct nj_pool *pool = worker->pool;
	enum nj_io io;

	lock(&pool->locked);
	*refusal = nj_channel_open(channel, &pool->launcher, launch);
	unlock(&pool->locked);
	if (*refusal)
		return NJ_IO_CLOSED;

	channel->deadline = nj_now() + GREETING_SECONDS;
	io = nj_message_receive(&channel->stream, greeting, NJ_MAX_PART);
	if (io)
		nj_channel_close(channel);
	return io;
}

enum nj_start nj_worker_start(struct nj_worker *worker, unsigned release, struct nj_text *problem)
{
	struct nj_launch launch = worker->pool->launch;
	enum nj_io io = NJ_IO_CLOSED;
	const char *refusal = NULL;
	struct nj_message greeting;
	char found[PATH_MAX];
	enum nj_start start;

	if (!*launch.program) {
		if (!nj_worker_locate(found, problem))
			return NJ_START_NO_WORKER;
		launch.program = found;
	}
	for (int attempt = 0; io == NJ_IO_CLOSED && !refusal && attempt < ATTEMPTS; attempt++)
		io = launch_once(worker, &launch, &greeting, &refusal);

	if (io == NJ_IO_OTHER_PROTOCOL)
		refusal = "it comes from another version of nvjl";
	else if (io && !refusal)
		refusal = "it ended or fell silent while it loaded the library";
	if (io) {
		nj_text_printf(problem, "cannot start the worker %s: %s", launch.program, refusal);
		return NJ_START_NO_WORKER;
	}

	start = read_greeting(&greeting, release, problem);
	nj_message_free(&greeting);
	atomic_store(&worker->running, true);
	if (start)
		nj_worker_stop(worker);
	return start;
}

void nj_worker_stop(struct nj_worker *worker)
{
	nj_channel_close(&worker->channel);
	worker->spoiled = false;
	worker->generation++;
	atomic_store(&worker->running, false);
}

void nj_worker_give_back(struct nj_worker *worker)
{
	if (worker->spoiled && atomic_load(&worker->jobs) == 1)
		nj_worker_stop(worker);
	atomic_fetch_sub(&worker->jobs, 1);
}
