/* SPDX-License-Identifier: MIT */
/* What a file is, told from a few of its pages and without running it. */
#pragma once

#include "loader/base/basics.h"
#include "loader/platform/places.h"

enum nj_verdict {
	NJ_USABLE,
	NJ_ABSENT,
	NJ_DAMAGED, /* also unreadable, or not nvJitLink at all */
	NJ_FOREIGN,
	NJ_STUB,
	NJ_NVJL,
	NJ_DUPLICATE,
	NJ_UNWANTED, /* sound, but outside a range of versions that was asked for */
	NJ_UNLOADABLE,
	NJ_NO_MEMORY,
};

struct nj_identity {
	enum nj_verdict verdict;
	char reason[256];	   /* for any verdict but NJ_USABLE */
	struct nj_version version; /* the release is 0 if there is none */
	uint32_t functions;	   /* NJ_FUNCTION_BIT()s */
	bool plain_names;
	bool has_unknown_function; /* one that is named as nvJitLink's are, but is new to nvjl */
	uint64_t device;
	uint64_t inode;
};

/* The patch level is set only where the file's name or description shows it. */
void nj_identify(struct nj_identity *identity, const char *path);

void nj_reject(struct nj_identity *identity, enum nj_verdict verdict, const char *format, ...)
	NJ_PRINTF(3, 4);

/* Completes a version from the file's content. That reads megabytes: keep it off the load path. */
struct nj_version nj_exact_version(const char *path, struct nj_version version);
