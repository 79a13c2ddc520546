/* SPDX-License-Identifier: MIT */
/*
 * Reads the tables of a PE file, which is a DLL or a program. Nothing in the file is trusted. It
 * needs nothing of Windows, so that it can be fuzzed anywhere.
 */
#pragma once

#include "loader/platform/binary.h"

/* Windows itself loads no file with more. */
#define NJ_PE_MAX_SECTIONS 96

struct nj_pe_range {
	uint32_t address; /* counted from where the file would be loaded */
	uint32_t size;
};

struct nj_pe_section {
	char name[8];
	struct nj_pe_range stored; /* the part that has bytes in the file */
	uint32_t offset;
};

struct nj_pe {
	/* The caller sets these three. @read is asked only for bytes within @size. */
	bool (*read)(void *source, uint64_t offset, void *buffer, size_t size);
	void *source;
	uint64_t size;

	struct nj_pe_range exports;
	struct nj_pe_range resources;
	struct nj_pe_section sections[NJ_PE_MAX_SECTIONS];
	size_t section_count;
};

/* The others need NJ_BINARY_OK from this one. loader/platform/binary.h says what each does. */
enum nj_binary_status nj_pe_open(struct nj_pe *pe);

bool nj_pe_read(const struct nj_pe *pe, uint64_t offset, void *buffer, size_t size);
uint64_t nj_pe_constants(const struct nj_pe *pe);
enum nj_binary_status nj_pe_exports(const struct nj_pe *pe, nj_export_fn *fn, void *context);
bool nj_pe_name(const struct nj_pe *pe, char *out, size_t size);
bool nj_pe_description(const struct nj_pe *pe, char *out, size_t size);
