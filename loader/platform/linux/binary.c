/* SPDX-License-Identifier: MIT */
/* On Linux a binary is an ELF file, which elf_file.c reads. */
#include "loader/platform/binary.h"

#include <errno.h>

#include "loader/platform/linux/elf_file.h"

struct nj_binary {
	struct nj_elf elf;
};

static enum nj_binary_status translate(enum nj_elf_status status)
{
	switch (status) {
	case NJ_ELF_OK:
		return NJ_BINARY_OK;
	case NJ_ELF_UNREADABLE:
		return NJ_BINARY_UNREADABLE;
	case NJ_ELF_NOT_A_FILE:
		return NJ_BINARY_NOT_A_FILE;
	case NJ_ELF_EMPTY:
		return NJ_BINARY_EMPTY;
	case NJ_ELF_NOT_ELF:
		return NJ_BINARY_OTHER_FORMAT;
	case NJ_ELF_FOREIGN:
		return NJ_BINARY_FOREIGN;
	case NJ_ELF_NOT_DYNAMIC:
		return NJ_BINARY_NOT_DYNAMIC;
	default:
		return NJ_BINARY_DAMAGED;
	}
}

enum nj_binary_status nj_binary_open(struct nj_binary **binary, const char *path)
{
	enum nj_elf_status status;
	int error;

	*binary = malloc(sizeof(**binary));
	if (!*binary)
		return NJ_BINARY_UNREADABLE;
	status = nj_elf_open(&(*binary)->elf, path);
	if (status == NJ_ELF_OK)
		return NJ_BINARY_OK;

	error = errno;
	free(*binary);
	errno = error;
	return translate(status);
}

void nj_binary_close(struct nj_binary *binary)
{
	nj_elf_close(&binary->elf);
	free(binary);
}

uint64_t nj_binary_size(const struct nj_binary *binary)
{
	return (uint64_t)binary->elf.stat.st_size;
}

struct nj_file_id nj_binary_id(const struct nj_binary *binary)
{
	return (struct nj_file_id){ binary->elf.stat.st_dev, binary->elf.stat.st_ino };
}

bool nj_binary_read(const struct nj_binary *binary, uint64_t offset, void *buffer, size_t size)
{
	return nj_elf_read(&binary->elf, offset, buffer, size);
}

uint64_t nj_binary_constants(const struct nj_binary *binary)
{
	return nj_elf_rodata(&binary->elf);
}

struct export_walk {
	nj_export_fn *fn;
	void *context;
};

static void visit_symbol(void *context, const char *name, bool defined)
{
	const struct export_walk *walk = context;

	if (defined)
		walk->fn(walk->context, name);
}

enum nj_binary_status nj_binary_exports(const struct nj_binary *binary, nj_export_fn *fn,
					void *context)
{
	return translate(
		nj_elf_symbols(&binary->elf, visit_symbol, &(struct export_walk){ fn, context }));
}

bool nj_binary_name(const struct nj_binary *binary, char *out, size_t size)
{
	return nj_elf_string(&binary->elf, nj_elf_entry(&binary->elf, DT_SONAME), out, size);
}

bool nj_binary_run_path(const struct nj_binary *binary, char *out, size_t size)
{
	return nj_elf_run_path(&binary->elf, out, size);
}

bool nj_binary_description(const struct nj_binary *binary, char *out, size_t size)
{
	(void)binary, (void)out, (void)size;
	return false;
}
