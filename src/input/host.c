/* SPDX-License-Identifier: MIT */
/* Host objects, which carry device code as a fatbin in a section, and archives of them. */
#include <ar.h>

#include "input/formats.h"

#define THIN_MAGIC "!<thin>\n"

static void read_fatbin_in(struct nj_input *input, const unsigned char *data,
			   const Elf64_Shdr *section)
{
	if (nj_is_fatbin(data + section->sh_offset, section->sh_size))
		nj_fatbin_read(input, data + section->sh_offset, section->sh_size);
}

bool nj_object_read(struct nj_input *input, const unsigned char *data, size_t size)
{
	struct nj_sections sections;
	size_t before = input->code_count;
	Elf64_Shdr section;
	const char *damage;

	if (!nj_is_elf(data, size))
		return false;

	damage = nj_sections_open(&sections, data, size);
	if (damage) {
		input->damage = damage;
	} else if (nj_section_find(&sections, SHT_PROGBITS, "__nv_relfatbin", &section)) {
		input->relocatable = true;
		read_fatbin_in(input, data, &section);
	} else if (nj_section_find(&sections, SHT_PROGBITS, ".nv_fatbin", &section)) {
		read_fatbin_in(input, data, &section);
		for (size_t i = before; i < input->code_count; i++)
			input->codes[i].not_relocatable = true;
		input->loss =
			"has device code that is not relocatable, which would be left out; compile it with -rdc=true";
	}
	return true;
}

static bool member_size(const struct ar_hdr *header, size_t *size)
{
	*size = 0;
	for (size_t i = 0; i < sizeof(header->ar_size) && nj_is_digit(header->ar_size[i]); i++)
		*size = 10 * *size + (size_t)(header->ar_size[i] - '0');
	return nj_is_digit(header->ar_size[0]) && memcmp(header->ar_fmag, ARFMAG, 2) == 0;
}

bool nj_archive_members(const struct nj_input *input, nj_member_fn *fn, void *context)
{
	size_t size;

	for (size_t at = SARMAG; at < input->size; at += size + (size & 1)) {
		const struct ar_hdr *header = (const struct ar_hdr *)(input->data + at);

		if (!nj_within(at, sizeof(*header), input->size) || !member_size(header, &size))
			return false;
		at += sizeof(*header);
		if (!nj_within(at, size, input->size))
			return false;

		/* "/", "//" and "/SYM64/" are the archive's own tables; "/123" is a long name. */
		if (header->ar_name[0] == '/' && !nj_is_digit(header->ar_name[1]))
			continue;
		if (!fn(context, input->data + at, size))
			break;
	}
	return true;
}

struct archive {
	struct nj_input *input;
	bool stranger; /* the library stops at the first member that is no ELF file */
};

static bool read_member(void *context, const unsigned char *data, size_t size)
{
	struct archive *archive = context;
	struct nj_input *input = archive->input;
	struct nj_code code;

	if (nj_cubin_head(&code, data, size) || nj_ltoir_head(&code, data, size) ||
	    nj_is_fatbin(data, size))
		input->loss =
			"has a member that is bare device code, which would be left out; pass that member by itself";
	else if (!nj_object_read(input, data, size))
		archive->stranger = true;
	else if (archive->stranger)
		input->loss =
			"has a member that is no object, and all after it would be left out; remove that member";
	return !input->damage;
}

bool nj_archive_read(struct nj_input *input)
{
	struct archive archive = { input, false };

	if (input->size < SARMAG)
		return false;
	if (memcmp(input->data, THIN_MAGIC, SARMAG) == 0) {
		input->damage =
			"is a thin archive, which only names its members; pass those instead";
		return true;
	}
	if (memcmp(input->data, ARMAG, SARMAG) != 0)
		return false;

	if (!nj_archive_members(input, read_member, &archive))
		input->damage = NJ_TRUNCATED;
	else if (input->damage)
		input->damage = "has a truncated or damaged member";
	return true;
}
