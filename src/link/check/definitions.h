/* SPDX-License-Identifier: MIT */
/*
 * The symbols that a job's inputs define. From 12.6 the library reports success when one is defined
 * twice, and no release says so when a kernel is lost.
 */
#pragma once

#include "input/input.h"
#include "link/check/contents.h"

/*
 * Records what a bare PTX or cubin defines, and puts a duplicate into words in @clash. @is_input is
 * false for an entry of a fatbin. False if memory ran out.
 */
bool nj_definitions_add(struct nj_contents *contents, const struct nj_input *bare,
			const char *label, bool is_input, struct nj_text *clash);

/* Forgets all but the first @length bytes of contents->definitions, once an input was refused. */
void nj_definitions_undo(struct nj_contents *contents, size_t length);

/* Calls @fn with each kernel that was recorded. */
void nj_definitions_kernels(const struct nj_contents *contents, nj_definition_fn *fn,
			    void *context);

struct nj_lost {
	const char *name; /* NULL if nothing is lost */
	const char *input;
};

/*
 * Finds a kernel of a bare input that @output lacks. With @whole_inputs, where the library may have
 * left out inputs altogether, any kernel or variable counts that was not pruned. False if memory
 * ran out.
 */
bool nj_definitions_find_lost(struct nj_contents *contents, const struct nj_input *output,
			      bool whole_inputs, struct nj_lost *lost);
