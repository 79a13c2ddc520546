/* A library that was written for NVIDIA's header. Python calls it through ctypes. */
#include <nvJitLink.h>

size_t cubin_size(const char *ptx, size_t size);

/* The size of the PTX once it is linked, or 0 if it does not link. */
size_t cubin_size(const char *ptx, size_t size)
{
	const char *options[] = { "-arch=sm_80" };
	nvJitLinkHandle job = NULL;
	size_t linked = 0;

	if (!nvJitLinkCreate(&job, 1, options) &&
	    !nvJitLinkAddData(job, NVJITLINK_INPUT_PTX, ptx, size, "kernel") &&
	    !nvJitLinkComplete(job))
		nvJitLinkGetLinkedCubinSize(job, &linked);
	nvJitLinkDestroy(&job);
	return linked;
}
