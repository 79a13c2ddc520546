/* SPDX-License-Identifier: MIT */
#include "loader/platform/process.h"

#include <link.h>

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

static void keep(struct nj_object *object, const char *string)
{
	nj_text_append(&object->strings, string, strlen(string) + 1);
}

static const char *after(const char *string)
{
	return string + strlen(string) + 1;
}

static bool copy_strings(struct nj_object *object, const struct dl_phdr_info *info)
{
	const Elf64_Dyn *dynamic = dynamic_of(info);
	const char *strings = strings_of(info, dynamic);
	const Elf64_Dyn *soname;
	const Elf64_Dyn *run_path;

	if (!strings) {
		strings = "";
		dynamic = NULL;
	}
	soname = find(dynamic, DT_SONAME);
	run_path = find(dynamic, DT_RUNPATH);
	object->inheritable = !run_path;
	if (!run_path)
		run_path = find(dynamic, DT_RPATH);

	keep(object, info->dlpi_name ? info->dlpi_name : "");
	keep(object, soname ? strings + soname->d_un.d_val : "");
	keep(object, run_path ? strings + run_path->d_un.d_val : "");
	for (; (dynamic = find(dynamic, DT_NEEDED)); dynamic++)
		keep(object, strings + dynamic->d_un.d_val);
	if (object->strings.failed)
		return false;

	object->path = object->strings.data;
	object->soname = after(object->path);
	object->run_path = after(object->soname);
	object->needed = after(object->run_path);
	return true;
}

static int add_object(struct dl_phdr_info *info, size_t size, void *context)
{
	const struct walk *walk = context;
	struct nj_process *process = walk->process;
	struct nj_object *objects = nj_grow(process->objects, process->count, sizeof(*objects));
	struct nj_object *object;

	(void)size;
	if (!objects)
		return -1;
	process->objects = objects;
	object = &objects[process->count++];
	*object = (struct nj_object){
		.is_caller = holds(info, walk->caller),
		.is_nvjl = holds(info, (uintptr_t)add_object),
	};
	return copy_strings(object, info) ? 0 : -1;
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

void nj_process_free(struct nj_process *process)
{
	for (size_t i = 0; i < process->count; i++)
		nj_text_free(&process->objects[i].strings);
	free(process->objects);
	*process = (struct nj_process){ 0 };
}

bool nj_object_needs(const struct nj_object *object, const char *name)
{
	for (const char *needed = object->needed; *needed; needed = after(needed)) {
		if (nj_starts_with(needed, name))
			return true;
	}
	return false;
}
