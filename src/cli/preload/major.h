/* SPDX-License-Identifier: MIT */
/* Which major's drop-in goes in front of a program or an environment. */
#pragma once

#include "cli/cli.h"
#include "environment/clients.h"

struct preload_choice {
	unsigned major; /* set it beforehand for --cuda */
	char *library;	/* the real library that will be behind the drop-in */
	struct nj_version version;
};

/* @program and @env may each be NULL. On failure it prints what to type after "nvjl @command". */
bool preload_choose(struct preload_choice *choice, const char *program,
		    const struct environment *env, const char *command);
