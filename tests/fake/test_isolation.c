/* SPDX-License-Identifier: MIT */
/* Jobs in worker processes, with a library that misbehaves on request. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "scenario.h"
#include "worker/pool.h"

#define THREADS 24

static struct nj_dispatch call;
static nvjl_link *job;

static void isolate(void)
{
	const char *worker = getenv("WORKER");

	place("12.4", SO_12);
	setenv("NVJL_ISOLATE", "1", 1);
	setenv("NVJL_WORKER", worker ? worker : "", 1);
}

static nvjl_link *started(void)
{
	nvjl_link *link;

	assert_int_equal(nvjl_link_create(&link, NULL, arch, 1), 0);
	return link;
}

static nvjl_result add(nvjl_link *link, const char *name)
{
	return nvjl_link_add_data(link, NVJL_INPUT_PTX, PTX, sizeof(PTX), name);
}

static const char *finished(nvjl_link *link)
{
	const void *output;

	assert_int_equal(nvjl_link_complete(link), 0);
	assert_int_equal(nvjl_link_get_cubin(link, &output, NULL), 0);
	return output;
}

/* The process in which the next job runs. */
static pid_t next_worker(void)
{
	nvjl_link *link = started();
	long pid;

	assert_int_equal(add(link, "tells its process"), 0);
	pid = strtol(strchr(finished(link), ':') + 1, NULL, 10);
	nvjl_link_destroy(&link);
	return (pid_t)pid;
}

static void wait_until_gone(pid_t pid)
{
	while (kill(pid, 0) == 0)
		usleep(10000);
}

static void each_death_is_an_error(void)
{
	static const struct {
		const char *name;
		nvjl_result result;
		const char *words;
	} deaths[] = {
		{ "is killed", NVJL_ERROR_WORKER_DIED,
		  "was killed by signal 9 (Killed) while adding is killed" },
		{ "prints, exits", NVJL_ERROR_WORKER_DIED,
		  "on stderr\non stdout\nnvjl: the linker exited with status 7" },
		{ "floods, exits", NVJL_ERROR_WORKER_DIED, "exited with status 7" },
		{ "garbles", NVJL_ERROR_WORKER_DIED, "gave a garbled answer" },
		{ "hangs", NVJL_ERROR_TIMEOUT,
		  "passed its time limit of 0.2 s while adding hangs" },
	};

	isolate();
	signal(SIGCHLD, SIG_IGN);
	open_dropin(&call, 12, 4);
	for (size_t i = 0; i < NJ_COUNT(deaths); i++) {
		pid_t worker = next_worker();
		void *handle;

		setenv("NVJL_TIMEOUT", deaths[i].result == NVJL_ERROR_TIMEOUT ? ".2" : "0", 1);
		job = started();
		assert_int_equal(add(job, deaths[i].name), deaths[i].result);
		assert_int_equal(nvjl_link_complete(job), deaths[i].result);
		assert_says(nvjl_link_error_log(job, NULL), deaths[i].words);
		assert_says(nvjl_link_error_log(job, NULL), "the linker is 12.4");
		assert_true(strlen(nvjl_link_error_log(job, NULL)) < NJ_MAX_PRINTED + 65536);
		wait_until_gone(worker);
		assert_int_equal(nvjl_link_destroy(&job), 0);

		assert_int_equal(call.Create(&handle, 1, arch), 0);
		assert_int_equal(call.AddData(handle, 2, PTX, sizeof(PTX), deaths[i].name),
				 NVJL_ERROR_INTERNAL);
		assert_int_equal(call.Complete(handle), NVJL_ERROR_INTERNAL);
		assert_int_equal(call.Destroy(&handle), 0);
		unsetenv("NVJL_TIMEOUT");
		assert_dropin_links(&call, "12.4");
	}
	assert_string_equal(printed(), "");
}

static void death_in_complete_names_the_inputs(void)
{
	const char *options[] = { arch[0], "-crash" };
	char name[] = "input-0";

	isolate();
	assert_int_equal(nvjl_link_create(&job, NULL, options, 2), 0);
	for (; name[6] <= '9'; name[6]++)
		nvjl_link_add_data(job, NVJL_INPUT_PTX, PTX,
				   strlen(".version 8.0\n.target sm_75\n"), name);
	assert_int_equal(nvjl_link_complete(job), NVJL_ERROR_WORKER_DIED);
	assert_says(nvjl_link_error_log(job, NULL), "while linking input-0, input-1, ");
	assert_says(nvjl_link_error_log(job, NULL), "input-7 and 2 more");
	nvjl_link_destroy(&job);
}

static void time_limit_counts_the_library_alone(void)
{
	nvjl_result result = 0;
	int count = 0;

	isolate();
	setenv("NVJL_TIMEOUT", "1", 1);
	job = started();
	usleep(1100000);
	while (!result && count++ < 4)
		result = nvjl_link_add_data(job, NVJL_INPUT_PTX, PTX,
					    strlen(".version 8.0\n.target sm_75\n"), "dawdles");
	assert_int_equal(result, NVJL_ERROR_TIMEOUT);
	assert_true(count > 1);
	nvjl_link_destroy(&job);

	setenv("NVJL_TIMEOUT", "1s", 1);
	assert_int_equal(nvjl_link_create(&job, NULL, arch, 1), NVJL_ERROR_INVALID_INPUT);
	assert_says(nvjl_link_error_log(job, NULL), "NVJL_TIMEOUT='1s' is malformed");
	nvjl_link_destroy(&job);
}

static void what_is_printed_goes_to_the_logs(void)
{
	isolate();
	job = started();
	assert_int_equal(add(job, "prints"), 0);
	assert_string_equal(nvjl_link_info_log(job, NULL), "on stderr\non stdout\n");
	assert_string_equal(nvjl_link_error_log(job, NULL), "");
	nvjl_link_destroy(&job);

	job = started();
	assert_int_not_equal(add(job, "prints, refused"), 0);
	assert_says(nvjl_link_error_log(job, NULL), "on stdout\nthe fake refuses");
	nvjl_link_destroy(&job);

	job = started();
	assert_int_equal(add(job, "complains"), NVJL_ERROR_INVALID_INPUT);
	assert_says(nvjl_link_error_log(job, NULL),
		    "error   : something\nnvjl: the linker reported success");
	nvjl_link_destroy(&job);
	assert_string_equal(printed(), "");
}

static void worker_is_kept_until_a_failure(void)
{
	pid_t first;

	isolate();
	first = next_worker();
	assert_int_not_equal(first, getpid());
	assert_int_equal(next_worker(), first);
	assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
	assert_int_equal(errno, ECHILD);

	job = started();
	assert_int_not_equal(next_worker(), first);
	assert_int_not_equal(add(job, "refused"), 0);
	nvjl_link_destroy(&job);
	wait_until_gone(first);

	/* One that is killed between two jobs fails neither. */
	first = next_worker();
	kill(first, SIGKILL);
	wait_until_gone(first);
	assert_int_not_equal(next_worker(), first);
}

static void jobs_share_workers_past_the_limit(void)
{
	static nvjl_link *jobs[3 * NJ_MAX_WORKERS];
	static bool seen[1 << 22];
	unsigned workers = 0;

	isolate();
	for (size_t i = 0; i < NJ_COUNT(jobs); i++) {
		jobs[i] = started();
		assert_int_equal(add(jobs[i], "tells its process"), 0);
	}
	/* Those that shared this one's worker start again in another. */
	job = started();
	assert_int_equal(add(job, "is killed"), NVJL_ERROR_WORKER_DIED);
	nvjl_link_destroy(&job);

	for (size_t i = 0; i < NJ_COUNT(jobs); i++) {
		const char *output = finished(jobs[i]);
		long pid = strtol(strchr(output, ':') + 1, NULL, 10);

		assert_says(output, PTX);
		workers += !seen[pid];
		seen[pid] = true;
		nvjl_link_destroy(&jobs[i]);
	}
	assert_in_range(workers, NJ_MIN_WORKERS - 1, NJ_MAX_WORKERS);
}

static atomic_bool stop;

static void *link_and_fail(void *unused)
{
	for (int i = 0; i < 20 || !atomic_load(&stop); i++) {
		nvjl_link *link = started();

		assert_int_equal(add(link, i % 10 ? "good" : "refused") != 0, i % 10 == 0);
		if (i % 10)
			assert_string_equal(finished(link), "12.4:" PTX);
		nvjl_link_destroy(&link);
	}
	return unused;
}

static void many_threads(void)
{
	pthread_t threads[THREADS];

	isolate();
	atomic_store(&stop, true);
	for (size_t i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, link_and_fail, NULL);
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void child_goes_on(void)
{
	assert_string_equal(finished(job), "12.4:" PTX);
	assert_int_equal(nvjl_link_destroy(&job), 0);
	assert_api_links(NULL, "12.4");
	_exit(0); /* the other thread's job would look like a leak */
}

static void fork_at_any_moment(void)
{
	/* A sanitizer's allocator is not safe to fork while another thread is in it. */
	bool busy = !getenv("SANITIZED");
	pthread_t thread;

	isolate();
	job = started();
	assert_int_equal(add(job, "good"), 0);
	if (busy)
		pthread_create(&thread, NULL, link_and_fail, NULL);
	for (int i = 0; i < 30; i++)
		assert_int_equal(in_child(child_goes_on), 0);
	atomic_store(&stop, true);
	if (busy)
		pthread_join(thread, NULL);
	assert_string_equal(finished(job), "12.4:" PTX);
	nvjl_link_destroy(&job);
}

static void descriptors_stay_the_programs(void)
{
	struct stat status;
	int ends[2];
	char byte;

	isolate();
	assert_int_equal(pipe(ends), 0); /* NOLINT: the worker is to inherit it */
	close(STDIN_FILENO);
	assert_api_links(NULL, "12.4");
	assert_int_equal(fcntl(STDIN_FILENO, F_GETFD), -1);
	close(ends[1]);
	assert_int_equal(read(ends[0], &byte, 1), 0);

	/* As a daemon does. The numbers of our sockets then come to stand for its file. */
	for (int fd = 3; fd < 64; fd++)
		close(fd);
	for (int fd = open("file", O_WRONLY | O_CREAT | O_CLOEXEC, 0600), copy = 3; copy < 64;
	     copy++)
		dup2(fd, copy);
	assert_api_links(NULL, "12.4");
	for (int fd = 3; fd < 64; fd++)
		assert_true(fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && !status.st_size);
}

static void assert_no_worker(const char *worker, const char *words)
{
	setenv("NVJL_WORKER", worker, 1);
	assert_int_equal(nvjl_link_create(&job, NULL, arch, 1), NVJL_ERROR_NO_WORKER);
	assert_says(nvjl_link_error_log(job, NULL), words);
	assert_int_equal(add(job, "good"), NVJL_ERROR_NO_WORKER);
	nvjl_link_destroy(&job);
}

static void no_worker_is_an_error(void)
{
	isolate();
	setenv("FAKE_MARK", here("loaded"), 1);
	assert_no_worker("", "there is no nvjl-worker in ");
	assert_no_worker("/no/such", "cannot start the worker /no/such: ");
	assert_no_worker("/bin/true", "/bin/true: it did not answer as nvjl's worker does");
	assert_int_equal(access(here("loaded"), F_OK), -1);

	setenv("NVJL_ISOLATE", "0", 1);
	assert_int_equal(next_worker(), getpid());
}

static void library_that_does_not_load_is_passed_over(void)
{
	unsigned minor;

	isolate();
	place("unloadable", SO_12 ".9");
	assert_api_links(NULL, "12.4");
	assert_int_equal(nvjl_library_version(NULL, NULL, &minor), 0);
	assert_int_equal(minor, 4);
	assert_null(dlopen(here(SO_12), RTLD_NOW | RTLD_NOLOAD));
}

static void private_api_brings_its_job_back(void)
{
	void *(*private_api)(int) =
		(void *(*)(int))dlsym(open_dropin(&call, 12, 4), NJ_PRIVATE_API);
	char output[256] = "";
	void *handle;

	isolate();
	assert_int_equal(call.Create(&handle, 1, arch), 0);
	assert_int_equal(call.AddData(handle, 2, PTX, sizeof(PTX), "first"), 0);
	assert_int_equal(((nj_AddData_fn *)private_api(1))(handle, 2, "unseen", 6, NULL), 0);
	assert_int_equal(call.Complete(handle), 0);
	assert_int_equal(call.GetLinkedCubin(handle, output), 0);
	assert_string_equal(output, "12.4:" PTX "unseen");
	assert_int_equal(call.Destroy(&handle), 0);

	assert_int_equal(call.Create(&handle, 1, arch), 0);
	assert_int_equal(call.AddData(handle, 2, PTX, sizeof(PTX), "is killed"),
			 NVJL_ERROR_INTERNAL);
	assert_int_equal(((nj_AddData_fn *)private_api(1))(handle, 2, "unseen", 6, NULL),
			 NVJL_ERROR_INTERNAL);
	assert_int_equal(call.Destroy(&handle), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENARIO(each_death_is_an_error),
		SCENARIO(death_in_complete_names_the_inputs),
		SCENARIO(time_limit_counts_the_library_alone),
		SCENARIO(what_is_printed_goes_to_the_logs),
		SCENARIO(worker_is_kept_until_a_failure),
		SCENARIO(jobs_share_workers_past_the_limit),
		SCENARIO(many_threads),
		SCENARIO(fork_at_any_moment),
		SCENARIO(descriptors_stay_the_programs),
		SCENARIO(no_worker_is_an_error),
		SCENARIO(library_that_does_not_load_is_passed_over),
		SCENARIO(private_api_brings_its_job_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
