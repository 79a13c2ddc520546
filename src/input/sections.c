/* SPDX-License-Identifier: MIT */
#include "input/formats.h"

#define DAMAGED "has a damaged section table"

/* Some of CUDA's own section types have a size but no bytes, so list those known to have bytes. */
static bool has_content(const Elf64_Shdr *section)
{
	uint32_t cuda = section->sh_type - SHT_LOPROC;

	if (section->sh_type < SHT_LOOS)
		return section->sh_type != SHT_NULL && section->sh_type != SHT_NOBITS;
	/* attributes, call graph, prototypes; initialised globals; constant banks */
	return cuda <= 2 || cuda == 8 || (cuda >= 0x64 && cuda <= 0x75);
}

static bool note_symbols(struct nj_sections *sections, const Elf64_Shdr *table)
{
	Elf64_Shdr names;

	if (table->sh_link >= sections->count || table->sh_entsize != sizeof(Elf64_Sym))
		return false;
	names = nj_section(sections, table->sh_link);
	if (names.sh_type == SHT_STRTAB &&
	    nj_within(names.sh_offset, names.sh_size, sections->size))
		sections->symbols = (struct nj_symbols){
			sections->data + table->sh_offset,
			table->sh_size / sizeof(Elf64_Sym),
			(const char *)sections->data + names.sh_offset,
			names.sh_size,
		};
	return true;
}

static const char *check_each(struct nj_sections *sections)
{
	for (size_t i = 0; i < sections->count; i++) {
		Elf64_Shdr section = nj_section(sections, i);

		/* The first test nearly always settles it, and is easier to predict. */
		if (!nj_within(section.sh_offset, section.sh_size, sections->size) &&
		    has_content(&section))
			return NJ_TRUNCATED;
		if (section.sh_name >= sections->names.sh_size && i)
			return DAMAGED;
		if (section.sh_type == SHT_SYMTAB && !note_symbols(sections, &section))
			return DAMAGED;
	}
	return NULL;
}

const char *nj_sections_open(struct nj_sections *sections, const unsigned char *data, size_t size)
{
	Elf64_Ehdr header;
	Elf64_Shdr first;
	size_t names;

	*sections = (struct nj_sections){ .data = data, .size = size };
	if (size < sizeof(header))
		return NJ_TRUNCATED;
	memcpy(&header, data, sizeof(header));
	if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
		return "is not a 64-bit little-endian ELF file";
	if (!header.e_shoff || header.e_shentsize != sizeof(first))
		return DAMAGED;
	if (!nj_within(header.e_phoff, (uint64_t)header.e_phnum * header.e_phentsize, size) ||
	    !nj_within(header.e_shoff, sizeof(first), size))
		return NJ_TRUNCATED;

	/* With more than 65279 sections, the first one holds these two numbers. */
	sections->table = data + header.e_shoff;
	first = nj_section(sections, 0);
	sections->count = header.e_shnum ? header.e_shnum : first.sh_size;
	names = header.e_shstrndx == SHN_XINDEX ? first.sh_link : header.e_shstrndx;
	if (sections->count > (size - header.e_shoff) / sizeof(first))
		return NJ_TRUNCATED;
	if (names >= sections->count)
		return DAMAGED;

	sections->names = nj_section(sections, names);
	return sections->names.sh_type == SHT_STRTAB ? check_each(sections) : DAMAGED;
}

bool nj_section_find(const struct nj_sections *sections, uint32_t type, const char *name,
		     Elf64_Shdr *section)
{
	const unsigned char *names = sections->data + sections->names.sh_offset;
	size_t size = strlen(name) + 1;

	for (size_t i = 1; i < sections->count; i++) {
		*section = nj_section(sections, i);
		if (section->sh_type == type &&
		    nj_within(section->sh_name, size, sections->names.sh_size) &&
		    memcmp(names + section->sh_name, name, size) == 0)
			return true;
	}
	return false;
}
