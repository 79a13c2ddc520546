/* SPDX-License-Identifier: MIT */
/* nvjl-worker, which nvjl's libraries start for isolated jobs. */
#include <stdio.h>

#include "worker/program/serve.h"

int main(int argc, char **argv)
{
	if (argc == 3 && nj_equal(argv[1], NJ_WORKER_FLAG))
		return nj_worker_main(argv);
	fputs("nvjl-worker " NJ_VERSION
	      " runs isolated link jobs. Only nvjl's libraries start it.\n",
	      stderr);
	return 2;
}
