/* SPDX-License-Identifier: MIT */
/* The only reader of the environment. */
#pragma once

#include "loader/base/text.h"

/* A variable's value. NULL if it is unset or empty, and always in a privileged process. */
const char *nj_getenv(const char *name);

/* For programs only. A NULL @value unsets the variable. False if memory ran out. */
bool nj_setenv(const char *name, const char *value);

/* Appends the command that sets a variable in the user's shell. */
void nj_setenv_command(struct nj_text *out, const char *name, const char *value);

/* Whether the process gained privileges when it started (set-uid, set-gid or capabilities). */
bool nj_privileged(void);
