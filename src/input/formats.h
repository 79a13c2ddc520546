/* SPDX-License-Identifier: MIT */
/* What the readers of the formats share. Each returns false if the bytes are not its format. */
#pragma once

#include <elf.h>

#include "input/input.h"

#define NJ_TRUNCATED "is truncated"

void nj_input_add_code(struct nj_input *input, const struct nj_code *code);

bool nj_ptx_read(struct nj_input *input);
void nj_ptx_functions(const struct nj_input *input, nj_function_fn *fn, void *context);

/* The "_head" readers need no more than the first NJ_HEAD_SIZE bytes, and check no bounds. */
#define NJ_HEAD_SIZE 64

bool nj_cubin_head(struct nj_code *code, const unsigned char *data, size_t size);
/* @symbols may be NULL. */
bool nj_cubin_read(struct nj_code *code, const unsigned char *data, size_t size,
		   const char **damage, struct nj_symbols *symbols);
/* The toolkit in the note of a cubin whose header does not name one, or 0. */
unsigned nj_cubin_toolkit(const unsigned char *data, size_t size);
void nj_cubin_functions(const struct nj_input *input, nj_function_fn *fn, void *context);

bool nj_ltoir_head(struct nj_code *code, const unsigned char *data, size_t size);
bool nj_ltoir_read(struct nj_code *code, const unsigned char *data, size_t size,
		   const char **damage);

bool nj_is_fatbin(const unsigned char *data, size_t size);

/* Reads one fatbin, which other bytes may follow. */
void nj_fatbin_read(struct nj_input *input, const unsigned char *data, size_t size);

#define NJ_LZ4_MAX_RATIO 255

/* Unpacks up to @room bytes, and returns how many it got. */
size_t nj_lz4_unpack(const unsigned char *in, size_t size, unsigned char *out, size_t room);

bool nj_object_read(struct nj_input *input, const unsigned char *data, size_t size);
bool nj_archive_read(struct nj_input *input);

/* The toolkit in the first "release X.Y" of a text, or 0. */
unsigned nj_toolkit_in(const unsigned char *text, size_t size);

/* sections.c: the section table of an ELF image in memory. */
struct nj_sections {
	const unsigned char *data;
	size_t size;
	const unsigned char *table;
	size_t count;
	Elf64_Shdr names;
	struct nj_symbols symbols;
};

/* Returns NULL, or the damage. Afterwards each section that has content lies within the image. */
const char *nj_sections_open(struct nj_sections *sections, const unsigned char *data, size_t size);

static inline Elf64_Shdr nj_section(const struct nj_sections *sections, size_t index)
{
	Elf64_Shdr section;

	memcpy(&section, sections->table + index * sizeof(section), sizeof(section));
	return section;
}

/* The first section with @name, of a @type that has content. */
bool nj_section_find(const struct nj_sections *sections, uint32_t type, const char *name,
		     Elf64_Shdr *section);

static inline bool nj_is_elf(const unsigned char *data, size_t size)
{
	return size >= SELFMAG && memcmp(data, ELFMAG, SELFMAG) == 0;
}
