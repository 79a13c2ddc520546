/* SPDX-License-Identifier: MIT */
/*
 * Asks the system's dynamic loader what it would load, as ldd does. In that mode it maps the files,
 * but relocates nothing and runs none of their code.
 */
#pragma once

#include "base/print.h"

/* As opposed to a program. The file's header cannot tell: most programs are shared objects too. */
static inline bool is_named_as_library(const char *path)
{
	return strstr(nj_path_base(path), ".so") != NULL;
}

struct trace {
	struct strings objects; /* all that would be loaded */
	char *library;		/* the file that the name leads to, or NULL */
	char *rule;		/* "RPATH", "LD_LIBRARY_PATH", "RUNPATH", "ld.so cache" and so on */
};

/*
 * Traces @program, with the files or bare names in @preload (may be NULL) loaded into it, and looks
 * out for the library @name. False if the loader cannot be asked about this program.
 */
bool trace_run(struct trace *trace, const char *program, const struct strings *preload,
	       const char *name);

void trace_free(struct trace *trace);
