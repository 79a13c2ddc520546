/* SPDX-License-Identifier: MIT */
#include "loader/platform/linux/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* For each table that is read whole. The largest in a PyTorch environment has about 5 MB. */
#define MAX_TABLE (256U << 20)

bool nj_elf_read(const struct nj_elf *elf, uint64_t offset, void *buffer, size_t size)
{
	if (!nj_within(offset, size, (uint64_t)elf->stat.st_size))
		return false;

	for (size_t done = 0; done < size;) {
		ssize_t got =
			pread(elf->fd, (char *)buffer + done, size - done, (off_t)(offset + done));

		if (got > 0)
			done += (size_t)got;
		else if (got == 0 || errno != EINTR)
			return false;
	}
	return true;
}

static enum nj_elf_status read_header(struct nj_elf *elf)
{
	Elf64_Ehdr *header = &elf->header;
	size_t size = (size_t)elf->stat.st_size;

	if (!size)
		return NJ_ELF_EMPTY;
	memset(header, 0, sizeof(*header));
	if (!nj_elf_read(elf, 0, header, size < sizeof(*header) ? size : sizeof(*header)))
		return NJ_ELF_DAMAGED;
	if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
		return NJ_ELF_NOT_ELF;
	if (size < sizeof(*header))
		return NJ_ELF_DAMAGED;
	if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB ||
	    header->e_machine != NJ_MACHINE)
		return NJ_ELF_FOREIGN;
	if (header->e_type != ET_DYN && header->e_type != ET_EXEC)
		return NJ_ELF_NOT_DYNAMIC;
	if (header->e_phentsize != sizeof(Elf64_Phdr) || header->e_phnum > NJ_ELF_MAX_SEGMENTS ||
	    !nj_elf_read(elf, header->e_phoff, elf->segments, header->e_phnum * sizeof(Elf64_Phdr)))
		return NJ_ELF_DAMAGED;
	return NJ_ELF_OK;
}

static enum nj_elf_status read_dynamic(struct nj_elf *elf)
{
	const Elf64_Phdr *dynamic = NULL;
	size_t count;

	for (size_t i = 0; i < elf->header.e_phnum; i++) {
		const Elf64_Phdr *segment = &elf->segments[i];

		/* The dynamic loader would map a cut-off segment, and die of SIGBUS. */
		if (segment->p_type == PT_LOAD &&
		    !nj_within(segment->p_offset, segment->p_filesz, (uint64_t)elf->stat.st_size))
			return NJ_ELF_DAMAGED;
		if (segment->p_type == PT_DYNAMIC)
			dynamic = segment;
	}
	if (!dynamic)
		return NJ_ELF_NOT_DYNAMIC;

	count = dynamic->p_filesz / sizeof(Elf64_Dyn);
	if (count > NJ_ELF_MAX_DYNAMIC)
		count = NJ_ELF_MAX_DYNAMIC;
	if (!nj_elf_read(elf, dynamic->p_offset, elf->dynamic, count * sizeof(Elf64_Dyn)))
		return NJ_ELF_DAMAGED;

	elf->dynamic_count = 0;
	while (elf->dynamic_count < count && elf->dynamic[elf->dynamic_count].d_tag != DT_NULL)
		elf->dynamic_count++;
	return NJ_ELF_OK;
}

enum nj_elf_status nj_elf_open(struct nj_elf *elf, const char *path)
{
	enum nj_elf_status status;

	/* Merely opening a device can act on it. */
	if (stat(path, &elf->stat) < 0)
		return NJ_ELF_UNREADABLE;
	if (!S_ISREG(elf->stat.st_mode))
		return NJ_ELF_NOT_A_FILE;

	elf->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (elf->fd < 0)
		return NJ_ELF_UNREADABLE;

	status = read_header(elf);
	if (status == NJ_ELF_OK)
		status = read_dynamic(elf);
	if (status != NJ_ELF_OK)
		nj_elf_close(elf);
	return status;
}

void nj_elf_close(struct nj_elf *elf)
{
	close(elf->fd);
}

const Elf64_Dyn *nj_elf_entry(const struct nj_elf *elf, int64_t tag)
{
	for (size_t i = 0; i < elf->dynamic_count; i++) {
		if (elf->dynamic[i].d_tag == tag)
			return &elf->dynamic[i];
	}
	return NULL;
}

uint64_t nj_elf_table(const struct nj_elf *elf, int64_t tag)
{
	const Elf64_Dyn *entry = nj_elf_entry(elf, tag);

	for (size_t i = 0; entry && i < elf->header.e_phnum; i++) {
		const Elf64_Phdr *segment = &elf->segments[i];
		uint64_t inside = entry->d_un.d_ptr - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && inside < segment->p_filesz)
			return segment->p_offset + inside;
	}
	return 0;
}

bool nj_elf_string(const struct nj_elf *elf, const Elf64_Dyn *entry, char *out, size_t size)
{
	const Elf64_Dyn *table_size = nj_elf_entry(elf, DT_STRSZ);
	uint64_t table = nj_elf_table(elf, DT_STRTAB);

	if (!entry || !table || !table_size || entry->d_un.d_val >= table_size->d_un.d_val)
		return false;
	if (size > table_size->d_un.d_val - entry->d_un.d_val)
		size = table_size->d_un.d_val - entry->d_un.d_val;
	return nj_elf_read(elf, table + entry->d_un.d_val, out, size) && memchr(out, '\0', size);
}

bool nj_elf_run_path(const struct nj_elf *elf, char *out, size_t size)
{
	const Elf64_Dyn *entry = nj_elf_entry(elf, DT_RUNPATH);

	return nj_elf_string(elf, entry ? entry : nj_elf_entry(elf, DT_RPATH), out, size);
}

/* The count that takes in every symbol that a table of relocations names; at least @count. */
static uint64_t count_by_relocations(const struct nj_elf *elf, int64_t tag, int64_t size_tag,
				     uint64_t count)
{
	const Elf64_Dyn *size = nj_elf_entry(elf, size_tag);
	uint64_t at = nj_elf_table(elf, tag);
	Elf64_Rela batch[64] = { 0 };

	for (uint64_t left = at && size ? size->d_un.d_val / sizeof(*batch) : 0; left;) {
		size_t some = left < NJ_COUNT(batch) ? left : NJ_COUNT(batch);

		if (!nj_elf_read(elf, at, batch, some * sizeof(*batch)))
			break;
		for (size_t i = 0; i < some; i++) {
			if (ELF64_R_SYM(batch[i].r_info) >= count)
				count = ELF64_R_SYM(batch[i].r_info) + 1;
		}
		at += some * sizeof(*batch);
		left -= some;
	}
	return count;
}

/* A GNU hash table has no count: the last symbol ends the chain of the highest bucket. */
static uint64_t count_by_gnu_hash(const struct nj_elf *elf, uint64_t at)
{
	struct {
		uint32_t buckets, first, bloom_words, shift;
	} header;
	uint32_t words[256] = { 0 };
	uint64_t last = 0;

	if (!nj_elf_read(elf, at, &header, sizeof(header)) || header.buckets > MAX_TABLE / 4)
		return 0;
	at += sizeof(header) + 8 * (uint64_t)header.bloom_words;

	for (size_t left = header.buckets; left;) {
		size_t count = left < NJ_COUNT(words) ? left : NJ_COUNT(words);

		if (!nj_elf_read(elf, at, words, 4 * count))
			return 0;
		for (size_t i = 0; i < count; i++)
			last = words[i] > last ? words[i] : last;
		at += 4 * count;
		left -= count;
	}
	/* GNU ld gives a file that exports nothing a table that does not count its imports. */
	if (last < header.first)
		return count_by_relocations(
			elf, DT_JMPREL, DT_PLTRELSZ,
			count_by_relocations(elf, DT_RELA, DT_RELASZ, header.first));

	for (unsigned length = 0; length < 65536; length++, last++) {
		if (!nj_elf_read(elf, at + 4 * (last - header.first), words, 4))
			return 0;
		if (words[0] & 1)
			return last + 1;
	}
	return 0;
}

static uint64_t count_symbols(const struct nj_elf *elf)
{
	uint64_t hash = nj_elf_table(elf, DT_HASH);
	uint32_t header[2];

	if (hash)
		return nj_elf_read(elf, hash, header, sizeof(header)) ? header[1] : 0;
	hash = nj_elf_table(elf, DT_GNU_HASH);
	return hash ? count_by_gnu_hash(elf, hash) : 0;
}

enum nj_elf_status nj_elf_read_symbols(const struct nj_elf *elf, struct nj_elf_symbols *table)
{
	const Elf64_Dyn *strings_entry = nj_elf_entry(elf, DT_STRSZ);
	uint64_t strings_size = strings_entry ? strings_entry->d_un.d_val : 0;
	uint64_t strings_at = nj_elf_table(elf, DT_STRTAB);
	uint64_t symbols_at = nj_elf_table(elf, DT_SYMTAB);
	uint64_t count = count_symbols(elf);
	uint64_t symbols_size = count * sizeof(Elf64_Sym);
	Elf64_Sym *symbols;
	char *strings;

	*table = (struct nj_elf_symbols){ 0 };
	if (!count || !strings_at || !symbols_at || symbols_size > MAX_TABLE ||
	    strings_size > MAX_TABLE || symbols_size + strings_size > (uint64_t)elf->stat.st_size)
		return NJ_ELF_DAMAGED;

	symbols = malloc(symbols_size + strings_size + 1);
	if (!symbols)
		return NJ_ELF_UNREADABLE;
	strings = (char *)(symbols + count);
	strings[strings_size] = '\0';

	if (!nj_elf_read(elf, symbols_at, symbols, symbols_size) ||
	    !nj_elf_read(elf, strings_at, strings, strings_size)) {
		free(symbols);
		return NJ_ELF_DAMAGED;
	}
	*table = (struct nj_elf_symbols){ symbols, count, strings, strings_size };
	return NJ_ELF_OK;
}

enum nj_elf_status nj_elf_symbols(const struct nj_elf *elf, nj_elf_symbol_fn *fn, void *context)
{
	struct nj_elf_symbols table;
	enum nj_elf_status status = nj_elf_read_symbols(elf, &table);

	for (size_t i = 1; i < table.count; i++)
		fn(context, nj_elf_name(&table, table.items[i].st_name),
		   table.items[i].st_shndx != SHN_UNDEF);
	free(table.items);
	return status;
}

static bool read_section(const struct nj_elf *elf, size_t index, Elf64_Shdr *section)
{
	return index < elf->header.e_shnum &&
	       nj_elf_read(elf, elf->header.e_shoff + index * sizeof(*section), section,
			   sizeof(*section));
}

bool nj_elf_section(const struct nj_elf *elf, const char *name, Elf64_Shdr *section)
{
	size_t size = strlen(name) + 1;
	Elf64_Shdr names;
	char found[16];

	if (size > sizeof(found) || !read_section(elf, elf->header.e_shstrndx, &names))
		return false;
	for (size_t i = 0; read_section(elf, i, section); i++) {
		if (nj_elf_read(elf, names.sh_offset + section->sh_name, found, size) &&
		    memcmp(found, name, size) == 0)
			return true;
	}
	return false;
}
