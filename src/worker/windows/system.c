/* SPDX-License-Identifier: MIT */
/* Time, threads and processors on Windows. */
#include "worker/system.h"

#include "loader/platform/windows/wide.h"

const char nj_worker_name[] = "nvjl-worker.exe";

double nj_now(void)
{
	LARGE_INTEGER frequency;
	LARGE_INTEGER ticks;

	QueryPerformanceFrequency(&frequency);
	QueryPerformanceCounter(&ticks);
	return (double)ticks.QuadPart / (double)frequency.QuadPart;
}

void nj_pause(void)
{
	Sleep(1);
}

long nj_thread_id(void)
{
	return (long)GetCurrentThreadId();
}

unsigned nj_processor_count(void)
{
	DWORD count = GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);

	return count ? count : 1;
}
