/* SPDX-License-Identifier: MIT */
/* A Python environment or another prefix, understood from its files. */
#pragma once

#include "environment/program.h"

struct environment {
	char prefix[PATH_MAX];
	char python[PATH_MAX]; /* as it is started; "" if there is none */
	struct strings sites;  /* site-packages; the first is where packages are installed */
	struct strings extras; /* from PYTHONPATH */
	bool is_conda;
	bool is_system; /* its prefix is the whole operating system's */
};

void environment_of_python(struct environment *env, const char *python);
void environment_of_prefix(struct environment *env, const char *prefix);

/* VIRTUAL_ENV, else CONDA_PREFIX. False if neither is set. */
bool environment_activated(struct environment *env);

/* The one that holds nvjl, else the activated one, else that of python3. False if there is none. */
bool environment_current(struct environment *env);

/* Whether @path is one of the environment's own files. */
bool environment_holds(const struct environment *env, const char *path);

void environment_free(struct environment *env);
