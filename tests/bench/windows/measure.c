/* SPDX-License-Identifier: MIT */
/*
 * The timed part of bench.py. Usage: measure CUBIN, with NVJL_LIBRARY naming the DLL.
 * Each line has the seconds of one job done directly, and of one through nvjl.dll.
 */
#include <stdio.h>

#include "loader/open.h"
#include "loader/platform/env.h"
#include "loader/platform/file.h"
#include "nvjl.h"
#include "worker/system.h"

#define ROUNDS 300
#define JOBS 2

/* Without -no-cache, each job looks for the driver, which under Wine takes most of its time. */
static const char *options[] = { "-arch=sm_80", "-no-cache" };
static const struct nj_dispatch *call;
static struct nj_file input;

static bool link_directly(void)
{
	void *cubin = NULL;
	size_t size;
	void *job;
	bool linked = !call->Create(&job, 2, options) &&
		      !call->AddData(job, NVJL_INPUT_CUBIN, input.data, input.size, "input") &&
		      !call->Complete(job) && !call->GetLinkedCubinSize(job, &size) &&
		      !call->GetLinkedCubin(job, cubin = malloc(size)) && !call->Destroy(&job);

	free(cubin);
	return linked;
}

static bool link_by_api(void)
{
	const void *cubin;
	nvjl_link *link;

	return !nvjl_link_create(&link, NULL, options, 2) &&
	       !nvjl_link_add_data(link, NVJL_INPUT_CUBIN, input.data, input.size, "input") &&
	       !nvjl_link_complete(link) && !nvjl_link_get_cubin(link, &cubin, NULL) &&
	       !nvjl_link_destroy(&link);
}

static double time_turn(bool (*link_once)(void))
{
	double start = nj_now();

	for (int i = 0; i < JOBS; i++) {
		if (!link_once())
			exit(1);
	}
	return (nj_now() - start) / JOBS;
}

int main(int argc, char **argv)
{
	const char *path = nj_getenv("NVJL_LIBRARY");
	const struct nj_library *library;
	struct nj_identity identity;

	if (argc != 2 || !path || nj_file_read(&input, argv[1], 1 << 30, 0))
		return 2;
	nj_identify(&identity, path);
	library = nj_open(path, &identity);
	if (!library)
		return 1;
	call = &library->call;

	/* Each goes first once in a round, so that neither always follows the other. */
	for (int round = 0; round < ROUNDS; round++) {
		double direct = time_turn(link_directly);
		double ours = time_turn(link_by_api) + time_turn(link_by_api);

		printf("%.9f %.9f\n", (direct + time_turn(link_directly)) / 2, ours / 2);
	}
	return 0;
}
