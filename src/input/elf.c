/* SPDX-License-Identifier: MIT */
#include "input/elf.h"

#include "input/formats.h"

#define DAMAGED "has a damaged section table"
/* In the header, for a section's index that does not fit there. */
#define INDEX_ELSEWHERE 0xffff

/* Some of CUDA's own section types have a size but no bytes, so list those known to have bytes. */
static bool has_content(const struct nj_section *section)
{
	uint32_t cuda = section->type - NJ_SECTION_FIRST_OF_CUDA;

	if (section->type < NJ_SECTION_FIRST_OF_OS)
		return section->type != NJ_SECTION_NULL && section->type != NJ_SECTION_NO_BYTES;
	/* attributes, call graph, prototypes; initialised globals; constant banks */
	return cuda <= 2 || cuda == 8 || (cuda >= 0x64 && cuda <= 0x75) ||
	       section->type == NJ_SECTION_CUDA_COMPAT;
}

static bool note_symbols(struct nj_sections *sections, const struct nj_section *table)
{
	struct nj_section names;

	if (table->link >= sections->count || table->entry_size != sizeof(struct nj_image_symbol))
		return false;
	names = nj_section(sections, table->link);
	if (names.type == NJ_SECTION_STRINGS && nj_within(names.offset, names.size, sections->size))
		sections->symbols = (struct nj_symbols){
			sections->data + table->offset,
			table->size / sizeof(struct nj_image_symbol),
			(const char *)sections->data + names.offset,
			names.size,
		};
	return true;
}

/* Afterwards, each section that has content lies within the image. */
static const char *check_each(struct nj_sections *sections)
{
	for (size_t i = 0; i < sections->count; i++) {
		struct nj_section section = nj_section(sections, i);

		/* The first test nearly always settles it, and is easier to predict. */
		if (!nj_within(section.offset, section.size, sections->size) &&
		    has_content(&section))
			return NJ_TRUNCATED;
		if (section.name >= sections->names.size && i)
			return DAMAGED;
		if (section.type == NJ_SECTION_SYMBOLS && !note_symbols(sections, &section))
			return DAMAGED;
	}
	return NULL;
}

const char *nj_sections_open(struct nj_sections *sections, const unsigned char *data, size_t size)
{
	struct nj_image_header header;
	struct nj_section first;
	size_t names;

	*sections = (struct nj_sections){ .data = data, .size = size };
	if (size < sizeof(header))
		return NJ_TRUNCATED;
	memcpy(&header, data, sizeof(header));
	if (header.word_class != NJ_IMAGE_64_BITS || header.byte_order != NJ_IMAGE_LITTLE_ENDIAN)
		return "is not a 64-bit little-endian ELF file";
	if (!header.sections_offset || header.section_size != sizeof(first))
		return DAMAGED;
	if (!nj_within(header.segments_offset, (uint64_t)header.segment_count * header.segment_size,
		       size) ||
	    !nj_within(header.sections_offset, sizeof(first), size))
		return NJ_TRUNCATED;

	/* With more than 65279 sections, the first one holds these two numbers. */
	sections->table = data + header.sections_offset;
	first = nj_section(sections, 0);
	sections->count = header.section_count ? header.section_count : first.size;
	names = header.names_section == INDEX_ELSEWHERE ? first.link : header.names_section;
	if (sections->count > (size - header.sections_offset) / sizeof(first))
		return NJ_TRUNCATED;
	if (names >= sections->count)
		return DAMAGED;

	sections->names = nj_section(sections, names);
	return sections->names.type == NJ_SECTION_STRINGS ? check_each(sections) : DAMAGED;
}

const unsigned char *nj_section_find(const struct nj_sections *sections, uint32_t type,
				     const char *name, struct nj_section *section)
{
	const unsigned char *names = sections->data + sections->names.offset;
	size_t length = strlen(name) + 1;

	for (size_t i = 1; i < sections->count; i++) {
		*section = nj_section(sections, i);
		if (section->type == type &&
		    nj_within(section->name, length, sections->names.size) &&
		    memcmp(names + section->name, name, length) == 0)
			return sections->data + section->offset;
	}
	*section = (struct nj_section){ 0 };
	return NULL;
}
