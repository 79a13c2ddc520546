/* SPDX-License-Identifier: MIT */
/* The environment on Linux. */
#include "loader/platform/env.h"

#include <stdlib.h>
#include <sys/auxv.h>

const char *nj_getenv(const char *name)
{
	const char *value = secure_getenv(name);

	return value && *value ? value : NULL;
}

bool nj_setenv(const char *name, const char *value)
{
	return (value ? setenv(name, value, 1) : unsetenv(name)) == 0;
}

bool nj_privileged(void)
{
	return getauxval(AT_SECURE) != 0;
}
