/* Links the files named on the command line into out.cubin. */
#include <nvjl.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	const char *options[] = { "-arch=sm_80" };
	const void *cubin;
	nvjl_link *link;
	size_t size;
	FILE *out;
	int failed;

	nvjl_link_create(&link, NULL, options, 1);
	for (int i = 1; i < argc; i++)
		nvjl_link_add_file(link, NVJL_INPUT_ANY, argv[i]);
	nvjl_link_complete(link);

	/* Failures are sticky, so one check is enough. */
	failed = nvjl_link_get_cubin(link, &cubin, &size) != NVJL_SUCCESS;
	if (failed) {
		fputs(nvjl_link_error_log(link, NULL), stderr);
	} else if (!(out = fopen("out.cubin", "wb")) || !fwrite(cubin, size, 1, out) ||
		   fclose(out)) {
		perror("out.cubin");
		failed = 1;
	}
	nvjl_link_destroy(&link);
	return failed;
}
