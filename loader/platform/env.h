/* SPDX-License-Identifier: MIT */
/* The only reader of the environment. */
#pragma once

#include <stdbool.h>

/* A variable's value. NULL if it is unset or empty, and always in a privileged process. */
const char *nj_getenv(const char *name);

/* For programs only. A NULL @value unsets the variable. False if memory ran out. */
bool nj_setenv(const char *name, const char *value);

/* Whether the process gained privileges when it started (set-uid, set-gid or capabilities). */
bool nj_privileged(void);
