/* SPDX-License-Identifier: MIT */
#include "loader/identify.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "loader/base/path.h"
#include "loader/functions.h"
#include "loader/platform/linux/elf_file.h"

#define CHUNK (64U << 10)
/* The toolkit's stub has 9 KB, or 70 KB with large pages. A real library has 45 MB or more. */
#define MAX_STUB_SIZE (256 << 10)
#define MAX_SCAN (UINT64_C(1) << 30)

void nj_reject(struct nj_identity *identity, enum nj_verdict verdict, const char *format, ...)
{
	va_list args;

	identity->verdict = verdict;
	va_start(args, format);
	vsnprintf(identity->reason, sizeof(identity->reason), format, args);
	va_end(args);
}

unsigned nj_soname_major(const char *name)
{
	struct nj_version version;

	if (!nj_starts_with(name, NJ_LIBRARY_NAME "."))
		return 0;
	nj_version_parse(name + sizeof(NJ_LIBRARY_NAME), '.', &version, NULL);
	return NJ_MAJOR(version.release);
}

/* The offset just after the first @needle between @at and @end, or 0. */
static uint64_t scan(const struct nj_elf *elf, uint64_t at, uint64_t end, const char *needle)
{
	size_t length = strlen(needle);
	char *chunk = malloc(CHUNK);
	uint64_t found = 0;

	while (chunk && !found && nj_within(at, length, end)) {
		size_t size = end - at < CHUNK ? end - at : CHUNK;
		const char *match;

		if (!nj_elf_read(elf, at, chunk, size))
			break;
		match = memmem(chunk, size, needle, length);
		if (match)
			found = at + (uint64_t)(match - chunk) + length;
		at += size - length + 1;
	}
	free(chunk);
	return found;
}

struct nj_version nj_exact_version(const char *path, struct nj_version version)
{
	struct nj_version exact;
	struct nj_elf elf;
	char digits[8] = "";
	char text[64];
	uint64_t rodata;
	uint64_t size;
	uint64_t at;

	if (version.patch != NJ_NO_PATCH || nj_elf_open(&elf, path) != NJ_ELF_OK)
		return version;

	snprintf(text, sizeof(text), "release %u.%u, V%u.%u.", NJ_DOTTED(version.release),
		 NJ_DOTTED(version.release));
	size = (uint64_t)elf.stat.st_size < MAX_SCAN ? (uint64_t)elf.stat.st_size : MAX_SCAN;
	rodata = nj_elf_rodata(&elf);
	at = scan(&elf, rodata, size, text);
	if (!at && rodata && rodata < size)
		at = scan(&elf, 0, rodata, text);

	if (at && nj_elf_read(&elf, at, digits, size - at < 7 ? size - at : 7)) {
		snprintf(text, sizeof(text), "0.0.%s", digits);
		nj_version_parse(text, '.', &exact, NULL);
		version.patch = exact.patch;
	}
	nj_elf_close(&elf);
	return version;
}

static void note_symbol(void *context, const char *name, bool defined)
{
	struct nj_identity *identity = context;
	unsigned suffix;
	int function;

	if (!defined)
		return;
	if (nj_equal(name, NJ_MARKER)) {
		nj_reject(identity, NJ_NVJL, "a copy of nvjl's drop-in, not NVIDIA's library");
		return;
	}

	function = nj_function_parse(name, &suffix);
	if (function < 0)
		return;
	identity->functions |= NJ_FUNCTION_BIT(function);
	if (!suffix && function == NJ_FN_Create)
		identity->plain_names = true;
	if (suffix > identity->version.release)
		identity->version.release = suffix;
}

static void reject_file(struct nj_identity *identity, enum nj_elf_status status, const char *path)
{
	int error = errno;
	char buffer[128];
	struct stat link;

	switch (status) {
	case NJ_ELF_UNREADABLE:
		if (error == ENOMEM)
			nj_reject(identity, NJ_NO_MEMORY, "out of memory");
		else if (error != ENOENT && error != ENOTDIR)
			nj_reject(identity, lstat(path, &link) == 0 ? NJ_DAMAGED : NJ_ABSENT,
				  "cannot be read: %s", strerror_r(error, buffer, sizeof(buffer)));
		else if (lstat(path, &link) == 0)
			nj_reject(identity, NJ_DAMAGED, "a dangling link");
		else
			nj_reject(identity, NJ_ABSENT, "no such file");
		break;
	case NJ_ELF_NOT_A_FILE:
		nj_reject(identity, NJ_DAMAGED, "not a regular file");
		break;
	case NJ_ELF_EMPTY:
		nj_reject(identity, NJ_DAMAGED, "an empty file");
		break;
	case NJ_ELF_NOT_ELF:
		nj_reject(identity, NJ_DAMAGED, "not an ELF file");
		break;
	case NJ_ELF_FOREIGN:
		nj_reject(identity, NJ_FOREIGN, "built for another machine type than %s",
			  NJ_MACHINE_NAME);
		break;
	case NJ_ELF_NOT_DYNAMIC:
		nj_reject(identity, NJ_DAMAGED, "not a shared library");
		break;
	default:
		nj_reject(identity, NJ_DAMAGED, "a truncated or damaged file");
		break;
	}
}

static void read_patch_from_name(struct nj_identity *identity, const char *path)
{
	struct nj_version named;
	char real[PATH_MAX];
	const char *name;

	/* realpath() asks about each directory on the way, so use it only for a link. */
	name = nj_path_base(readlink(path, real, 1) > 0 && realpath(path, real) ? real : path);
	if (nj_soname_major(name) &&
	    nj_version_parse(name + sizeof(NJ_LIBRARY_NAME), '.', &named, NULL) == 3 &&
	    named.release == identity->version.release)
		identity->version.patch = named.patch;
}

static void examine(struct nj_identity *identity, const struct nj_elf *elf, const char *path)
{
	const uint32_t vital = NJ_FUNCTION_BIT(NJ_FN_Create) | NJ_FUNCTION_BIT(NJ_FN_Destroy);
	enum nj_elf_status status = nj_elf_symbols(elf, note_symbol, identity);
	char soname[64];

	if (status != NJ_ELF_OK) {
		reject_file(identity, status, path);
		return;
	}
	if (!identity->version.release &&
	    nj_elf_string(elf, nj_elf_entry(elf, DT_SONAME), soname, sizeof(soname)))
		identity->version.release = NJ_RELEASE(nj_soname_major(soname), 0);

	if (identity->verdict == NJ_NVJL)
		return;
	if ((identity->functions & vital) != vital || !identity->version.release)
		nj_reject(identity, NJ_DAMAGED,
			  "not nvJitLink: it cannot create and destroy a job");
	else if (elf->stat.st_size <= MAX_STUB_SIZE &&
		 scan(elf, 0, (uint64_t)elf->stat.st_size, "stub version of"))
		nj_reject(identity, NJ_STUB, "the toolkit's link-time stub, which cannot link");
	else
		read_patch_from_name(identity, path);
}

void nj_identify(struct nj_identity *identity, const char *path)
{
	struct nj_elf elf;
	enum nj_elf_status status = nj_elf_open(&elf, path);

	*identity = (struct nj_identity){ .version.patch = NJ_NO_PATCH };
	if (status != NJ_ELF_OK) {
		reject_file(identity, status, path);
		return;
	}
	identity->device = elf.stat.st_dev;
	identity->inode = elf.stat.st_ino;
	examine(identity, &elf, path);
	nj_elf_close(&elf);
}
