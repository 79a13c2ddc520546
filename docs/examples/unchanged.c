/* Written for NVIDIA's header, without a word of nvjl: links one PTX file into out.cubin. */
#include <nvJitLink.h>
#include <stdio.h>

static void print_log(nvJitLinkHandle job)
{
	size_t size = 0;
	char *log;

	nvJitLinkGetErrorLogSize(job, &size);
	log = calloc(1, size + 1);
	if (log && nvJitLinkGetErrorLog(job, log) == NVJITLINK_SUCCESS)
		fputs(log, stderr);
	free(log);
}

int main(int argc, char **argv)
{
	const char *options[] = { "-arch=sm_80" };
	nvJitLinkHandle job = NULL;
	void *cubin = NULL;
	size_t size;
	FILE *out;
	int failed;

	if (argc != 2)
		return 2;
	failed = nvJitLinkCreate(&job, 1, options) ||
		 nvJitLinkAddFile(job, NVJITLINK_INPUT_PTX, argv[1]) || nvJitLinkComplete(job) ||
		 nvJitLinkGetLinkedCubinSize(job, &size) || !(cubin = malloc(size)) ||
		 nvJitLinkGetLinkedCubin(job, cubin);
	if (failed) {
		print_log(job);
	} else if (!(out = fopen("out.cubin", "wb")) || !fwrite(cubin, size, 1, out) ||
		   fclose(out)) {
		perror("out.cubin");
		failed = 1;
	}
	free(cubin);
	nvJitLinkDestroy(&job);
	return failed;
}
