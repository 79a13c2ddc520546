/* SPDX-License-Identifier: MIT */
/* From what each file needs to what the whole must depend on. */
#pragma once

#include "cli/inspect/files.h"

struct requirement {
	unsigned oldest; /* an NVJL_NUMBER() */
	const char *set_by;
	char pip[64];
	char conda[64];
};

/*
 * Finds the next major that the files need, in rising order. @requirement starts as zeros, and
 * stays as it is after the last.
 */
bool requirement_next(struct requirement *requirement, const struct files *files);
