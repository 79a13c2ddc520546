/* SPDX-License-Identifier: MIT */
#include "worker/system.h"

#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

const char nj_worker_name[] = "nvjl-worker";

double nj_now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void nj_pause(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = 200000 }, NULL);
}

long nj_thread_id(void)
{
	return syscall(SYS_gettid);
}

/* Not this thread's affinity, which OpenMP and MPI often narrow to one processor. */
unsigned nj_processor_count(void)
{
	long count = sysconf(_SC_NPROCESSORS_ONLN);

	return count > 0 ? (unsigned)count : 1;
}
