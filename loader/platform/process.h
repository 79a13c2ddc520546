/* SPDX-License-Identifier: MIT */
/*
 * The objects that are loaded in this process. It is a copy, so that the search runs outside the
 * dynamic loader's lock and cannot be hurt by another thread's dlclose().
 */
#pragma once

#include "loader/base/text.h"

struct nj_object {
	struct nj_text strings; /* holds those below */
	const char *path;	/* as it was loaded; "" for the program */
	const char *soname;
	const char *run_path;
	const char *needed; /* names with a NUL after each, and one more at the end */
	bool inheritable;   /* the run path is a DT_RPATH, which serves dependencies too */
	bool is_caller;
	bool is_nvjl;
	bool visited; /* free for the reader's use */
};

struct nj_process {
	struct nj_object *objects; /* the program comes first */
	size_t count;
};

/* @caller is an address in the object that called nvjl, or NULL. False if memory ran out. */
bool nj_process_read(struct nj_process *process, const void *caller);
void nj_process_free(struct nj_process *process);

/* Whether @object needs a library whose name starts with @name. */
bool nj_object_needs(const struct nj_object *object, const char *name);
