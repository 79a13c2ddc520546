/* SPDX-License-Identifier: MIT */
/* The environment on Linux. */
#include "loader/platform/env.h"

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

void nj_setenv_command(struct nj_text *out, const char *name, const char *value)
{
	nj_text_printf(out, "export %s=", name);
	nj_text_shell(out, value);
}

bool nj_privileged(void)
{
	return getauxval(AT_SECURE) != 0;
}
