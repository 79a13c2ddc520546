/* SPDX-License-Identifier: MIT */
/* This process on Linux: its objects are read from their dynamic sections, in memory. */
#include "loader/platform/process.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "loader/base/path.h"
#include "loader/base/version.h"
#include "loader/platform/env.h"
#include "loader/platform/linux/objects.h"

struct walk {
	struct nj_process *process;
	uintptr_t caller;
};

static bool holds(const struct dl_phdr_info *info, uintptr_t address)
{
	for (size_t i = 0; i < info->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &info->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD &&
		    address - (info->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
			return true;
	}
	return false;
}

static const Elf64_Dyn *dynamic_of(const struct dl_phdr_info *info)
{
	for (size_t i = 0; i < info->dlpi_phnum; i++) {
		if (info->dlpi_phdr[i].p_type == PT_DYNAMIC)
			return (const Elf64_Dyn *)(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);
	}
	return NULL;
}

static const Elf64_Dyn *find(const Elf64_Dyn *entry, int64_t tag)
{
	for (; entry && entry->d_tag != DT_NULL; entry++) {
		if (entry->d_tag == tag)
			return entry;
	}
	return NULL;
}

/* glibc relocates these pointers in place, except where the section is read-only. */
static const void *table_of(const struct dl_phdr_info *info, int64_t tag)
{
	const Elf64_Dyn *entry = find(dynamic_of(info), tag);

	if (entry && holds(info, entry->d_un.d_ptr))
		return (const void *)entry->d_un.d_ptr;
	if (entry && holds(info, info->dlpi_addr + entry->d_un.d_ptr))
		return (const void *)(info->dlpi_addr + entry->d_un.d_ptr);
	return NULL;
}

static size_t number_of(const struct dl_phdr_info *info, int64_t tag)
{
	const Elf64_Dyn *entry = find(dynamic_of(info), tag);

	return entry ? entry->d_un.d_val : 0;
}

/* The highest suffix of a Create that these relocations import, from the @first on. */
static unsigned imported_release(const struct dl_phdr_info *info, int64_t tag, int64_t size_tag,
				 size_t first)
{
	static const char create[] = "__nvJitLinkCreate_";
	const Elf64_Rela *relocations = table_of(info, tag);
	const Elf64_Sym *symbols = table_of(info, DT_SYMTAB);
	const char *strings = table_of(info, DT_STRTAB);
	size_t count = number_of(info, size_tag) / sizeof(*relocations);
	unsigned highest = 0;

	for (size_t i = first; relocations && symbols && strings && i < count; i++) {
		const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
		struct nj_version version;

		if (symbol->st_shndx != SHN_UNDEF ||
		    !nj_starts_with(strings + symbol->st_name, create))
			continue;
		nj_version_parse(strings + symbol->st_name + strlen(create), '_', &version, NULL);
		highest = version.release > highest ? version.release : highest;
	}
	return highest;
}

/* A function is imported by a call or by its address. Relocations without a name come first. */
static unsigned built_for(const struct dl_phdr_info *info)
{
	unsigned called = imported_release(info, DT_JMPREL, DT_PLTRELSZ, 0);

	return called ? called
		      : imported_release(info, DT_RELA, DT_RELASZ, number_of(info, DT_RELACOUNT));
}

static const char *string_of(const char *strings, const Elf64_Dyn *entry)
{
	return entry ? strings + entry->d_un.d_val : "";
}

static int add_object(struct dl_phdr_info *info, size_t size, void *context)
{
	const struct walk *walk = context;
	const char *strings = table_of(info, DT_STRTAB);
	const Elf64_Dyn *dynamic = strings ? dynamic_of(info) : NULL;
	const Elf64_Dyn *run_path = find(dynamic, DT_RUNPATH);
	struct nj_object *object;

	(void)size;
	object = nj_process_add(walk->process, info->dlpi_name ? info->dlpi_name : "",
				string_of(strings, find(dynamic, DT_SONAME)),
				string_of(strings, run_path ? run_path : find(dynamic, DT_RPATH)));
	if (!object)
		return -1;
	object->inheritable = !run_path;
	object->is_caller = holds(info, walk->caller);
	object->is_nvjl = holds(info, (uintptr_t)add_object);
	for (; (dynamic = find(dynamic, DT_NEEDED)); dynamic++)
		nj_object_add_needed(object, string_of(strings, dynamic));
	if (!nj_object_finish(object))
		return -1;
	if (object->is_caller || nj_object_needs(object, NJ_LIBRARY_NAME))
		object->built_for = built_for(info);
	return 0;
}

bool nj_process_read(struct nj_process *process, const void *caller)
{
	struct walk walk = { process, (uintptr_t)caller };

	*process = (struct nj_process){ 0 };
	if (nj_objects_each(add_object, &walk) == 0)
		return true;
	nj_process_free(process);
	return false;
}

struct nvrtc_walk {
	uint64_t answer; /* the majors; above them, the count of loads and unloads that they hold
			    for */
	bool started;
};

static int note_nvrtc(struct dl_phdr_info *info, size_t size, void *context)
{
	uint64_t changes = (info->dlpi_adds + info->dlpi_subs) << 32;
	struct nvrtc_walk *walk = context;
	const char *name = nj_path_base(info->dlpi_name ? info->dlpi_name : "");
	const char *strings;
	struct nj_version version;

	(void)size;
	if (!walk->started && changes == (walk->answer & ~UINT64_C(0xffffffff)))
		return 1;
	if (!walk->started)
		*walk = (struct nvrtc_walk){ changes, true };
	if (!nj_starts_with(name, "libnvrtc") || strstr(name, "builtins"))
		return 0;

	/* The file may be a plain libnvrtc.so, or one that auditwheel has renamed. */
	strings = table_of(info, DT_STRTAB);
	name = strings ? strstr(string_of(strings, find(dynamic_of(info), DT_SONAME)), ".so.")
		       : NULL;
	if (name && nj_version_parse(name + strlen(".so."), '.', &version, NULL) &&
	    NJ_MAJOR(version.release) < 32)
		walk->answer |= 1U << NJ_MAJOR(version.release);
	return 0;
}

uint32_t nj_nvrtc_majors(void)
{
	static _Atomic uint64_t last;
	struct nvrtc_walk walk = { atomic_load(&last), false };

	nj_objects_each(note_nvrtc, &walk);
	if (walk.started)
		atomic_store(&last, walk.answer);
	return (uint32_t)walk.answer;
}

unsigned long nj_process_id(void)
{
	return (unsigned long)getpid();
}

bool nj_program_file(char *out)
{
	ssize_t length = readlink("/proc/self/exe", out, PATH_MAX);

	if (length <= 0 || length == PATH_MAX)
		return false;
	out[length] = '\0';
	return true;
}

/* A relative path was relative to the directory at the start, which PWD may still name. */
static bool locate_started(char *out, const char *path)
{
	const char *pwd = nj_getenv("PWD");
	char joined[PATH_MAX];

	if (!path || !strchr(path, '/'))
		return false;
	if (nj_path_absolute(out, path) && access(out, X_OK) == 0)
		return true;
	return pwd && *pwd == '/' && nj_path_format(joined, "%s/%s", pwd, path) &&
	       nj_path_absolute(out, joined) && access(out, X_OK) == 0;
}

bool nj_program_started_as(char *out)
{
	return locate_started(out, program_invocation_name) ||
	       locate_started(out, (const char *)getauxval(AT_EXECFN));
}
