/* SPDX-License-Identifier: MIT */
/* A cubin is an ELF file for the machine EM_CUDA. */
#include "input/formats.h"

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
	code->not_relocatable = header.e_type == ET_EXEC;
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
		   const char **damage, struct nj_symbols *symbols)
{
	struct nj_sections sections;

	if (!nj_cubin_head(code, data, size))
		return false;
	*damage = nj_sections_open(&sections, data, size);
	if (symbols)
		*symbols = sections.symbols;
	return true;
}

unsigned nj_cubin_toolkit(const unsigned char *data, size_t size)
{
	struct nj_sections sections;
	Elf64_Shdr note;

	if (nj_sections_open(&sections, data, size) ||
	    !nj_section_find(&sections, SHT_NOTE, ".note.nv.tkinfo", &note))
		return 0;
	return nj_toolkit_in(data + note.sh_offset, note.sh_size);
}

void nj_cubin_functions(const struct nj_input *input, nj_function_fn *fn, void *context)
{
	const struct nj_symbols *symbols = &input->symbols;
	/* Names may overlap. This keeps a crafted table from costing quadratic time. */
	size_t budget = 4 * input->size;

	for (size_t i = 0; i < symbols->count; i++) {
		const char *name;
		Elf64_Sym symbol;
		size_t length;

		memcpy(&symbol, symbols->table + i * sizeof(symbol), sizeof(symbol));
		if (symbol.st_info != ELF64_ST_INFO(STB_GLOBAL, STT_FUNC) ||
		    symbol.st_shndx == SHN_UNDEF || symbol.st_name >= symbols->names_size)
			continue;

		name = symbols->names + symbol.st_name;
		length = strnlen(name, symbols->names_size - symbol.st_name);
		if (length > budget)
			return;
		budget -= length;
		fn(context, name, length, symbol.st_other & SYMBOL_IS_KERNEL);
	}
}
