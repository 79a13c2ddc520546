/* SPDX-License-Identifier: MIT */
/*
 * An ordinary user of NVIDIA's header, which knows nothing of nvjl. It links the PTX file that it
 * is given. Built as a library, it is entered through client_link().
 */
#include <nvJitLink.h>
#include <stdio.h>

int client_link(const char *path);

int client_link(const char *path)
{
	const char *options[] = { "-arch=sm_80" };
	nvJitLinkHandle job;
	size_t size;

	if (nvJitLinkCreate(&job, 1, options) || nvJitLinkAddFile(job, NVJITLINK_INPUT_PTX, path) ||
	    nvJitLinkComplete(job) || nvJitLinkGetLinkedCubinSize(job, &size))
		return 1;
	printf("linked a cubin of %zu bytes\n", size);
	return (int)nvJitLinkDestroy(&job);
}

int main(int argc, char **argv)
{
	return argc == 2 ? client_link(argv[1]) : 2;
}
