/* SPDX-License-Identifier: MIT */
/* Reads the imports of an ELF or PE image, and dates those that are nvJitLink's. */
#include "api/binary.h"

#include "input/elf.h"
#include "input/formats.h"
#include "loader/functions.h"

#define STEM "nvJitLink"
#define PRIVATE_API_SINCE NJ_RELEASE(12, 4)

/* A longer name is none of nvJitLink's, and the limit keeps the time linear. */
#define MAX_NAME 64

struct imports {
	unsigned oldest;
	bool has_own_copy; /* it is nvJitLink, or needs a copy that auditwheel has renamed */
};

static void need(struct imports *imports, unsigned release)
{
	if (release > imports->oldest)
		imports->oldest = release;
}

/* The string at @offset of a table, or "". */
static const char *name_at(const unsigned char *table, size_t size, uint64_t offset)
{
	size_t room = offset < size ? size - offset : 0;

	if (!room || !memchr(table + offset, '\0', room < MAX_NAME ? room : MAX_NAME))
		return "";
	return (const char *)table + offset;
}

/* The number that follows @lead in @name, or 0. */
static unsigned number_after(const char *name, const char *lead)
{
	struct nj_version version;

	if (!nj_starts_with(name, lead) ||
	    !nj_version_parse(name + strlen(lead), '.', &version, NULL))
		return 0;
	return NJ_MAJOR(version.release);
}

/* Whether the bytes hold a file name or a function that a program could look up. */
static bool names_nvjitlink(const unsigned char *data, size_t size)
{
	const unsigned char *end = data + size;

	for (const unsigned char *at = data;
	     (at = memmem(at, (size_t)(end - at), STEM, strlen(STEM)));) {
		at += strlen(STEM);
		/* ".so", "_120_0.dll" or "Create"; but not a folder of NVIDIA's build machine */
		if (at < end && *at != '/')
			return true;
	}
	return false;
}

static void note_import(struct imports *imports, const char *symbol)
{
	struct nj_version version;
	unsigned suffix;
	int function = nj_function_parse(symbol, &suffix);

	if (function >= 0) {
		need(imports, nj_functions[function].since);
		need(imports, suffix ? suffix : nj_quirk_mended(NJ_NO_PLAIN_NAMES));
	} else if (nj_equal(symbol, NJ_PRIVATE_API)) {
		need(imports, PRIVATE_API_SINCE);
	} else if (nj_starts_with(symbol, "__" STEM)) {
		/* A function that is newer than nvjl still has a suffix. */
		const char *end = strchr(symbol + strlen("__"), '_');

		if (end && nj_version_parse(end + 1, '_', &version, NULL) == 2)
			need(imports, version.release);
	}
}

static void note_elf_symbol(struct imports *imports, const unsigned char *entry, const char *name)
{
	struct nj_image_symbol symbol;
	unsigned suffix;

	memcpy(&symbol, entry, sizeof(symbol));
	if (symbol.section)
		imports->has_own_copy |= nj_function_parse(name, &suffix) >= 0;
	else if (symbol.info >> 4 != NJ_BINDING_WEAK)
		note_import(imports, name);
}

static void read_elf_table(struct imports *imports, const struct nj_sections *sections,
			   uint32_t type)
{
	size_t step = type == NJ_SECTION_DYNAMIC_SYMBOLS ? sizeof(struct nj_image_symbol)
							 : 2 * sizeof(uint64_t);
	struct nj_section table;
	struct nj_section names;

	if (!nj_section_find(sections, type,
			     type == NJ_SECTION_DYNAMIC_SYMBOLS ? ".dynsym" : ".dynamic", &table) ||
	    table.link >= sections->count)
		return;
	names = nj_section(sections, table.link);

	for (size_t at = 0; names.type == NJ_SECTION_STRINGS && at + step <= table.size;
	     at += step) {
		const unsigned char *entry = sections->data + table.offset + at;
		const char *name = name_at(sections->data + names.offset, names.size,
					   type == NJ_SECTION_DYNAMIC_SYMBOLS ? nj_u32(entry)
									      : nj_u64(entry + 8));

		if (type == NJ_SECTION_DYNAMIC_SYMBOLS) {
			note_elf_symbol(imports, entry, name);
		} else if (nj_u64(entry) == NJ_DYNAMIC_NEEDED) {
			need(imports, NJ_RELEASE(number_after(name, "lib" STEM ".so."), 0));
			imports->has_own_copy |= nj_starts_with(name, "lib" STEM "-");
		}
	}
}

static bool is_elf_binary(const unsigned char *data, size_t size)
{
	unsigned type;

	if (!nj_is_elf(data, size) || size < sizeof(struct nj_image_header))
		return false;
	type = nj_u16(data + offsetof(struct nj_image_header, type));
	return (type == NJ_IMAGE_EXECUTABLE || type == NJ_IMAGE_SHARED) &&
	       nj_u16(data + offsetof(struct nj_image_header, machine)) != NJ_MACHINE_CUDA;
}

static const char *read_elf(struct imports *imports, const unsigned char *data, size_t size)
{
	struct nj_sections sections;
	const char *damage;

	if (data[offsetof(struct nj_image_header, word_class)] != NJ_IMAGE_64_BITS)
		return NULL; /* nvJitLink has only 64 bits */
	if (!nj_u64(data + offsetof(struct nj_image_header, sections_offset)))
		return names_nvjitlink(data, size) ? "has no section table to list its imports"
						   : NULL;

	damage = nj_sections_open(&sections, data, size);
	if (!damage) {
		read_elf_table(imports, &sections, NJ_SECTION_DYNAMIC);
		read_elf_table(imports, &sections, NJ_SECTION_DYNAMIC_SYMBOLS);
	}
	return damage;
}

/* Sizes and offsets from Microsoft's "PE Format". */
enum {
	PE_HEADER_AT = 0x3c,
	PE_SECTION_COUNT = 6,
	PE_OPTIONAL_SIZE = 20,
	PE_OPTIONAL = 24,
	PE_IMPORTS = PE_OPTIONAL + 120,
	PE_MAGIC_64 = 0x20b,
	PE_SECTION_SIZE = 40,
	PE_MAX_SECTIONS = 96,
	PE_DESCRIPTOR_SIZE = 20,
};

struct pe {
	const unsigned char *data;
	size_t size;
	const unsigned char *sections;
	size_t count;
};

static bool is_pe_binary(const unsigned char *data, size_t size)
{
	return size >= PE_HEADER_AT + 4 && memcmp(data, "MZ", 2) == 0 &&
	       nj_within(nj_u32(data + PE_HEADER_AT), PE_IMPORTS + 4, size) &&
	       memcmp(data + nj_u32(data + PE_HEADER_AT), "PE\0", 4) == 0;
}

/* Where an address lies in the file; the file's size if it does not. */
static size_t pe_offset(const struct pe *pe, uint32_t address)
{
	for (size_t i = 0; i < pe->count; i++) {
		const unsigned char *section = pe->sections + i * PE_SECTION_SIZE;
		uint32_t inside = address - nj_u32(section + 12);

		if (inside < nj_u32(section + 16))
			return (size_t)nj_u32(section + 20) + inside;
	}
	return pe->size;
}

static const char *pe_name(const struct pe *pe, uint32_t address)
{
	return name_at(pe->data, pe->size, pe_offset(pe, address));
}

/* Each descriptor names a DLL, and a list of the names that are taken from it. */
static void read_pe_imports(struct imports *imports, const struct pe *pe, uint32_t address)
{
	for (size_t at = pe_offset(pe, address);
	     nj_within(at, PE_DESCRIPTOR_SIZE, pe->size) && nj_u32(pe->data + at + 12);
	     at += PE_DESCRIPTOR_SIZE) {
		unsigned major =
			number_after(pe_name(pe, nj_u32(pe->data + at + 12)), STEM "_") / 10;

		if (!major)
			continue;
		need(imports, NJ_RELEASE(major, 0));
		/* Each name comes after a hint of two bytes. */
		for (size_t entry = pe_offset(pe, nj_u32(pe->data + at));
		     nj_within(entry, 8, pe->size) && nj_u64(pe->data + entry); entry += 8)
			note_import(imports, pe_name(pe, nj_u32(pe->data + entry) + 2));
		return;
	}
}

static const char *read_pe(struct imports *imports, const unsigned char *data, size_t size)
{
	const unsigned char *header = data + nj_u32(data + PE_HEADER_AT);
	size_t table = (size_t)(header - data) + PE_OPTIONAL + nj_u16(header + PE_OPTIONAL_SIZE);
	struct pe pe = { data, size, .count = nj_u16(header + PE_SECTION_COUNT) };

	if (nj_u16(header + PE_OPTIONAL) != PE_MAGIC_64)
		return NULL;
	if (pe.count > PE_MAX_SECTIONS || !nj_within(table, pe.count * PE_SECTION_SIZE, size))
		return "has a damaged section table";
	pe.sections = data + table;
	for (size_t i = 0; i < pe.count; i++) {
		const unsigned char *section = pe.sections + i * PE_SECTION_SIZE;

		if (!nj_within(nj_u32(section + 20), nj_u32(section + 16), size))
			return NJ_TRUNCATED;
	}
	read_pe_imports(imports, &pe, nj_u32(header + PE_IMPORTS));
	return NULL;
}

bool nj_binary_needs_read(struct nj_binary_needs *needs, const unsigned char *data, size_t size)
{
	struct imports imports = { 0 };

	*needs = (struct nj_binary_needs){ 0 };
	if (is_elf_binary(data, size))
		needs->damage = read_elf(&imports, data, size);
	else if (is_pe_binary(data, size))
		needs->damage = read_pe(&imports, data, size);
	else
		return false;

	if (!imports.has_own_copy && !needs->damage) {
		needs->oldest = imports.oldest;
		needs->may_load = !imports.oldest && names_nvjitlink(data, size);
	}
	return true;
}
