/* SPDX-License-Identifier: MIT */
/* A cubin is an ELF file for the machine EM_CUDA. */
#include "formats.h"

#define MACHINE_CUDA 190
/* The ELF ABI version up to CUDA 12, and the one from CUDA 13 (for sm_100, from 12.8). */
#define ABI_OLD 7
#define ABI_NEW 8
#define OLD_FLAG_SPECIFIC 0x800
#define SYMBOL_IS_KERNEL 0x10

bool nj_cubin_head(struct nj_code *code, const unsigned char *data, size_t size)
{
	Elf64_Ehdr header;

	if (!nj_is_elf(data, size))
		return false;
	*code = (struct nj_code){ .kind = NVJL_INPUT_CUBIN, .format = NJ_FORMAT_CUBIN };
	if (size < sizeof(header))
		return true;

	memcpy(&header, data, sizeof(header));
	if (header.e_machine != MACHINE_CUDA)
		return false;

	code->version = header.e_ident[EI_ABIVERSION];
	code->fixed = header.e_type == ET_EXEC;
	if (code->version == ABI_OLD) {
		code->target.number = header.e_flags & 0xff;
		code->target.variant = header.e_flags & OLD_FLAG_SPECIFIC ? 'a' : '\0';
		if (header.e_version < 1000)
			code->toolkit = NJ_RELEASE(header.e_version / 10, header.e_version % 10);
	} else if (code->version == ABI_NEW) {
		code->target.number = header.e_flags >> 8 & 0xff;
	}
	return true;
}

bool nj_cubin_read(struct nj_code *code, const unsigned char *data, size_t size,
		   const char **damage)
{
	struct nj_sections sections;
	Elf64_Shdr note;

	if (!nj_cubin_head(code, data, size))
		return false;

	*damage = nj_sections_open(&sections, data, size);
	if (!*damage && !code->toolkit && nj_section_find(&sections, ".note.nv.tkinfo", &note))
		code->toolkit = nj_toolkit_in(data + note.sh_offset, note.sh_size);
	return true;
}

static void list_functions(const struct nj_sections *sections, const Elf64_Shdr *table,
			   nj_function_fn *fn, void *context)
{
	Elf64_Shdr strings = nj_section(sections, table->sh_link);
	/* Names may overlap. This keeps a crafted table from costing quadratic time. */
	size_t budget = 4 * sections->size;

	if (strings.sh_type != SHT_STRTAB)
		return;

	for (size_t i = 0; i < table->sh_size / sizeof(Elf64_Sym); i++) {
		const char *name;
		Elf64_Sym symbol;
		size_t length;

		memcpy(&symbol, sections->data + table->sh_offset + i * sizeof(symbol),
		       sizeof(symbol));
		if (symbol.st_info != ELF64_ST_INFO(STB_GLOBAL, STT_FUNC) ||
		    symbol.st_shndx == SHN_UNDEF || symbol.st_name >= strings.sh_size)
			continue;

		name = (const char *)sections->data + strings.sh_offset + symbol.st_name;
		length = strnlen(name, strings.sh_size - symbol.st_name);
		if (length > budget)
			return;
		budget -= length;
		fn(context, name, length, symbol.st_other & SYMBOL_IS_KERNEL);
	}
}

void nj_cubin_functions(const struct nj_input *input, nj_function_fn *fn, void *context)
{
	struct nj_sections sections;

	if (nj_sections_open(&sections, input->data, input->size))
		return;
	for (size_t i = 0; i < sections.count; i++) {
		Elf64_Shdr section = nj_section(&sections, i);

		if (section.sh_type == SHT_SYMTAB) {
			list_functions(&sections, &section, fn, context);
			return;
		}
	}
}
