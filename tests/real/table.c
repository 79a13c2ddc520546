/* SPDX-License-Identifier: MIT */
/* Prints the releases table's view of one release, for test_releases.py. */
#include <stdio.h>

#include "loader/functions.h"
#include "releases/releases.h"

int main(int argc, char **argv)
{
	struct nj_version version;

	if (argc != 2 || nj_version_parse(argv[1], '.', &version, NULL) < 2)
		return 2;
	printf("{\"quirks\": %u, \"formats\": [", nj_quirks(version.release));
	for (enum nj_format format = 0; format < NJ_FORMAT_COUNT; format++)
		printf("%s[%u, %u]", format ? ", " : "",
		       NJ_DOTTED(nj_release_format(version.release, format)));
	printf("], \"functions\": {");
	for (int i = 0; i < NJ_FUNCTION_COUNT; i++)
		printf("%s\"%s\": %d", i ? ", " : "", nj_functions[i].name,
		       version.release >= nj_functions[i].since);
	puts("}}");
	return 0;
}
