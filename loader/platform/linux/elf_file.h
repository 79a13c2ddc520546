/* SPDX-License-Identifier: MIT */
/*
 * Reads the dynamic tables of an ELF file without mapping it: a file that shrinks under a mapping
 * would kill the process. Nothing in the file is trusted.
 */
#pragma once

#include <elf.h>
#include <sys/stat.h>

#include "loader/base/basics.h"

#if defined(__x86_64__)
#define NJ_MACHINE EM_X86_64
#else
#define NJ_MACHINE EM_AARCH64
#endif

#define NJ_ELF_MAX_SEGMENTS 64
#define NJ_ELF_MAX_DYNAMIC 512

enum nj_elf_status {
	NJ_ELF_OK,
	NJ_ELF_UNREADABLE, /* errno says why */
	NJ_ELF_NOT_A_FILE,
	NJ_ELF_EMPTY,
	NJ_ELF_NOT_ELF,
	NJ_ELF_FOREIGN,
	NJ_ELF_NOT_DYNAMIC,
	NJ_ELF_DAMAGED,
};

struct nj_elf {
	int fd;
	struct stat stat;
	Elf64_Ehdr header;
	Elf64_Phdr segments[NJ_ELF_MAX_SEGMENTS];
	Elf64_Dyn dynamic[NJ_ELF_MAX_DYNAMIC];
	size_t dynamic_count;
};

/* Only after NJ_ELF_OK is there anything to close. It never blocks, not even on a FIFO. */
enum nj_elf_status nj_elf_open(struct nj_elf *elf, const char *path);
void nj_elf_close(struct nj_elf *elf);

/* Reads exactly @size bytes. */
bool nj_elf_read(const struct nj_elf *elf, uint64_t offset, void *buffer, size_t size);

/* The first dynamic entry with @tag, or NULL. */
const Elf64_Dyn *nj_elf_entry(const struct nj_elf *elf, int64_t tag);

/* The file offset of the table that the dynamic entry with @tag points at, or 0. */
uint64_t nj_elf_table(const struct nj_elf *elf, int64_t tag);

/* The string that a dynamic entry names. False for NULL, and for a string that does not fit. */
bool nj_elf_string(const struct nj_elf *elf, const Elf64_Dyn *entry, char *out, size_t size);

/* DT_RUNPATH, else DT_RPATH. */
bool nj_elf_run_path(const struct nj_elf *elf, char *out, size_t size);

/* The dynamic symbols and their names, in one allocation: the caller frees @items. */
struct nj_elf_symbols {
	Elf64_Sym *items;
	size_t count;
	const char *strings;
	size_t strings_size;
};

/* NJ_ELF_UNREADABLE means that memory ran out. After a failure the table is empty. */
enum nj_elf_status nj_elf_read_symbols(const struct nj_elf *elf, struct nj_elf_symbols *table);

/* The string at @offset; "" if that is outside the table. */
static inline const char *nj_elf_name(const struct nj_elf_symbols *table, uint64_t offset)
{
	return offset < table->strings_size ? table->strings + offset : "";
}

typedef void nj_elf_symbol_fn(void *context, const char *name, bool defined);

/* Calls @fn with each dynamic symbol. */
enum nj_elf_status nj_elf_symbols(const struct nj_elf *elf, nj_elf_symbol_fn *fn, void *context);

/* Finds the section with a name of up to 15 characters. */
bool nj_elf_section(const struct nj_elf *elf, const char *name, Elf64_Shdr *section);

/* Where the section .rodata starts in the file, or 0. */
static inline uint64_t nj_elf_rodata(const struct nj_elf *elf)
{
	Elf64_Shdr section;

	return nj_elf_section(elf, ".rodata", &section) ? section.sh_offset : 0;
}
