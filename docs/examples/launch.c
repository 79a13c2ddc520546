/*
 * Usage: launch [-ptx] FILE...
 *
 * Links the files for the first GPU, and prints what their kernel "go" makes of the number 21.
 * It builds without CUDA: the driver is opened at run time.
 */
#include <dlfcn.h>
#include <nvjl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	CAPABILITY_MAJOR = 75,
	CAPABILITY_MINOR = 76,
};

static void *find(const char *name)
{
	void *driver = dlopen("libcuda.so.1", RTLD_NOW);
	void *function = driver ? dlsym(driver, name) : NULL;

	if (!function) {
		fprintf(stderr, "%s\n", dlerror());
		exit(1);
	}
	return function;
}

static void check(const char *name, int result)
{
	if (result) {
		fprintf(stderr, "%s gave error %d\n", name, result);
		exit(1);
	}
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define CU(name, types, ...) check(#name, ((int(*) types)find(#name))(__VA_ARGS__))

static int start_driver(void)
{
	void *context;
	int major;
	int minor;

	CU(cuInit, (unsigned), 0);
	CU(cuDevicePrimaryCtxRetain, (void **, int), &context, 0);
	CU(cuCtxSetCurrent, (void *), context);
	CU(cuDeviceGetAttribute, (int *, int, int), &major, CAPABILITY_MAJOR, 0);
	CU(cuDeviceGetAttribute, (int *, int, int), &minor, CAPABILITY_MINOR, 0);
	return 10 * major + minor;
}

static int launch(const void *image, int value)
{
	void *memory;
	void *arguments[] = { &memory };
	void *module;
	void *kernel;

	CU(cuModuleLoadData, (void **, const void *), &module, image);
	CU(cuModuleGetFunction, (void **, void *, const char *), &kernel, module, "go");
	CU(cuMemAlloc_v2, (void **, size_t), &memory, sizeof(value));
	CU(cuMemcpyHtoD_v2, (void *, const void *, size_t), memory, &value, sizeof(value));
	CU(cuLaunchKernel,
	   (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,
	    void **, void **),
	   kernel, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL);
	CU(cuMemcpyDtoH_v2, (void *, void *, size_t), &value, memory, sizeof(value));
	return value;
}

int main(int argc, char **argv)
{
	int as_ptx = argc > 1 && strcmp(argv[1], "-ptx") == 0;
	char arch[32];
	const char *options[] = { arch, "-lto", "-ptx" };
	const void *cubin = NULL;
	const char *ptx = NULL;
	nvjl_result result;
	nvjl_link *link;

	snprintf(arch, sizeof(arch), "-arch=sm_%d", start_driver());
	nvjl_link_create(&link, NULL, options, as_ptx ? 3 : 2);
	for (int i = 1 + as_ptx; i < argc; i++)
		nvjl_link_add_file(link, NVJL_INPUT_ANY, argv[i]);
	nvjl_link_complete(link);
	result = as_ptx ? nvjl_link_get_ptx(link, &ptx, NULL)
			: nvjl_link_get_cubin(link, &cubin, NULL);

	if (result == NVJL_SUCCESS)
		printf("%d\n", launch(as_ptx ? ptx : cubin, 21));
	else
		fputs(nvjl_link_error_log(link, NULL), stderr);
	nvjl_link_destroy(&link);
	return result != NVJL_SUCCESS;
}
