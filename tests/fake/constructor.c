/* SPDX-License-Identifier: MIT */
/* A plug-in that makes its first call while the dynamic loader's lock is held. */
#include <dlfcn.h>
#include <unistd.h>

#include "loader/functions.h"

int constructor_result = -1;

__attribute__((constructor)) static void call(void)
{
	nj_Version_fn *version = (nj_Version_fn *)dlsym(RTLD_DEFAULT, "nvJitLinkVersion");
	unsigned major;
	unsigned minor;

	usleep(100000); /* another thread starts its own first call meanwhile */
	constructor_result = version(&major, &minor);
}
