/* SPDX-License-Identifier: MIT */
/* This process on Linux: its objects are read from their dynamic sections, in memory. */
#include "loader/platform/process.h"

#include <errno.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "loader/base/path.h"
#include "loader/platform/env.h"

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

/* glibc relocates this pointer in place, except where the section is read-only. */
static const char *strings_of(const struct dl_phdr_info *info, const Elf64_Dyn *dynamic)
{
	const Elf64_Dyn *entry = find(dynamic, DT_STRTAB);

	if (entry && holds(info, entry->d_un.d_ptr))
		return (const char *)entry->d_un.d_ptr;
	if (entry && holds(info, info->dlpi_addr + entry->d_un.d_ptr))
		return (const char *)(info->dlpi_addr + entry->d_un.d_ptr);
	return NULL;
}

static const char *string_of(const char *strings, const Elf64_Dyn *entry)
{
	return entry ? strings + entry->d_un.d_val : "";
}

static int add_object(struct dl_phdr_info *info, size_t size, void *context)
{
	const struct walk *walk = context;
	const char *strings = strings_of(info, dynamic_of(info));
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
	return nj_object_finish(object) ? 0 : -1;
}

bool nj_process_read(struct nj_process *process, const void *caller)
{
	struct walk walk = { process, (uintptr_t)caller };

	*process = (struct nj_process){ 0 };
	if (dl_iterate_phdr(add_object, &walk) == 0)
		return true;
	nj_process_free(process);
	return false;
}

unsigned long nj_process_id(void)
{
	return (unsigned long)getpid();
}

bool nj_program_file(char *out)
{
	return realpath("/proc/self/exe", out) != NULL;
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
