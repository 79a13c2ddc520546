/* SPDX-License-Identifier: MIT */
/*
 * The sections and symbols of a 64-bit little-endian ELF image in memory. Cubins are ELF on every
 * system, so this needs no <elf.h>.
 */
#pragma once

#include "input/input.h"

struct nj_image_header {
	unsigned char magic[4];
	uint8_t word_class;
	uint8_t byte_order;
	uint8_t ident_version;
	uint8_t os_abi;
	uint8_t abi_version;
	uint8_t padding[7];
	uint16_t type;
	uint16_t machine;
	uint32_t version;
	uint64_t entry;
	uint64_t segments_offset;
	uint64_t sections_offset;
	uint32_t flags;
	uint16_t header_size;
	uint16_t segment_size;
	uint16_t segment_count;
	uint16_t section_size;
	uint16_t section_count;
	uint16_t names_section;
};

struct nj_section {
	uint32_t name;
	uint32_t type;
	uint64_t flags;
	uint64_t address;
	uint64_t offset;
	uint64_t size;
	uint32_t link;
	uint32_t info;
	uint64_t alignment;
	uint64_t entry_size;
};

struct nj_image_symbol {
	uint32_t name;
	uint8_t info; /* the binding in its high half, the type in its low half */
	uint8_t other;
	uint16_t section;
	uint64_t value;
	uint64_t size;
};

enum {
	NJ_SECTION_NULL = 0,
	NJ_SECTION_BYTES = 1,
	NJ_SECTION_SYMBOLS = 2,
	NJ_SECTION_STRINGS = 3,
	NJ_SECTION_DYNAMIC = 6,
	NJ_SECTION_NOTE = 7,
	NJ_SECTION_NO_BYTES = 8,
	NJ_SECTION_DYNAMIC_SYMBOLS = 11,
	NJ_SECTION_FIRST_OF_OS = 0x60000000,
	NJ_SECTION_FIRST_OF_CUDA = 0x70000000,
	NJ_SECTION_CUDA_COMPAT = 0x70000086,
};

enum {
	NJ_IMAGE_64_BITS = 2,
	NJ_IMAGE_LITTLE_ENDIAN = 1,
	NJ_IMAGE_EXECUTABLE = 2,
	NJ_IMAGE_SHARED = 3,
	NJ_MACHINE_CUDA = 190,
	NJ_BINDING_GLOBAL = 1,
	NJ_BINDING_WEAK = 2,
	NJ_DYNAMIC_NEEDED = 1,
};

struct nj_sections {
	const unsigned char *data;
	size_t size;
	const unsigned char *table;
	size_t count;
	struct nj_section names;
	struct nj_symbols symbols;
};

static inline bool nj_is_elf(const unsigned char *data, size_t size)
{
	return size >= 4 && memcmp(data, "\177ELF", 4) == 0;
}

/* Returns NULL, or the damage. */
const char *nj_sections_open(struct nj_sections *sections, const unsigned char *data, size_t size);

static inline struct nj_section nj_section(const struct nj_sections *sections, size_t index)
{
	struct nj_section section;

	memcpy(&section, sections->table + index * sizeof(section), sizeof(section));
	return section;
}

/* The bytes of the first section with this type and name; or NULL, and a @section of zeros. */
const unsigned char *nj_section_find(const struct nj_sections *sections, uint32_t type,
				     const char *name, struct nj_section *section);
