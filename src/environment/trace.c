/* SPDX-License-Identifier: MIT */
#include "environment/trace.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/child.h"
#include "loader/platform/env.h"
#include "loader/platform/linux/elf_file.h"

#define TIME_LIMIT 20
#define FD_DIR "/proc/self/fd/"

struct question {
	char loader[PATH_MAX];
	char program[PATH_MAX];
	struct nj_text preload;
	/* LD_PRELOAD cannot hold a space, so such a directory is named by a descriptor. */
	struct strings dirs;
	int fds[8];
};

/* Our own loader, never the one that the target names: that could be any program. */
static bool find_loader(char *path)
{
	struct nj_elf self;
	bool found = false;

	if (nj_elf_open(&self, "/proc/self/exe") != NJ_ELF_OK)
		return false;
	for (size_t i = 0; i < self.header.e_phnum; i++) {
		const Elf64_Phdr *segment = &self.segments[i];

		if (segment->p_type == PT_INTERP && segment->p_filesz < PATH_MAX)
			found = nj_elf_read(&self, segment->p_offset, path, segment->p_filesz);
	}
	nj_elf_close(&self);
	return found;
}

/* The loader runs a program's auditing libraries even while it traces. */
static bool is_safe_to_trace(const char *program)
{
	struct nj_elf elf;
	bool safe;

	if (nj_elf_open(&elf, program) != NJ_ELF_OK)
		return false;
	safe = nj_elf_entry(&elf, DT_NEEDED) && !nj_elf_entry(&elf, DT_AUDIT) &&
	       !nj_elf_entry(&elf, DT_DEPAUDIT);
	nj_elf_close(&elf);
	return safe;
}

static void add_preload(struct question *question, const char *path)
{
	char dir[PATH_MAX];
	int fd = -1;

	if (strpbrk(path, " :") && question->dirs.count < NJ_COUNT(question->fds) &&
	    nj_path_format(dir, "%s", path) && nj_path_up(dir))
		fd = open(dir, O_PATH | O_DIRECTORY); /* NOLINT: the loader inherits it */
	if (fd < 0) {
		nj_text_printf(&question->preload, ":%s", path);
		return;
	}
	question->fds[question->dirs.count] = fd;
	strings_add(&question->dirs, "%s", dir);
	nj_text_printf(&question->preload, ":" FD_DIR "%d/%s", fd, nj_path_base(path));
}

static void ask(const void *context, int fd)
{
	const struct question *question = context;
	static const char *const harmful[] = { "LD_AUDIT",   "LD_BIND_NOW", "LD_DEBUG_OUTPUT",
					       "LD_PROFILE", "LD_VERBOSE",  "LD_WARN" };

	for (size_t i = 0; i < NJ_COUNT(harmful); i++)
		unsetenv(harmful[i]);
	setenv("LD_PRELOAD", nj_text_string(&question->preload), 1);
	setenv("LD_TRACE_LOADED_OBJECTS", "1", 1);
	setenv("LD_DEBUG", "libs", 1);
	dup2(fd, STDOUT_FILENO);
	execl(question->loader, question->loader, question->program, NULL);
}

static char *plain_path(const struct question *question, const char *path)
{
	char joined[PATH_MAX];
	char tidy[PATH_MAX];

	for (size_t i = 0; i < question->dirs.count; i++) {
		int length = snprintf(tidy, sizeof(tidy), FD_DIR "%d/", question->fds[i]);

		if (nj_starts_with(path, tidy) &&
		    nj_path_format(joined, "%s/%s", question->dirs.items[i], path + length))
			path = joined;
	}
	return format("%s", nj_path_absolute(tidy, path) ? tidy : path);
}

static void set_answer(struct trace *trace, char *library, const char *rule)
{
	free(trace->library);
	free(trace->rule);
	trace->library = library;
	trace->rule = library ? format("%s", rule) : NULL;
}

static const char *rule_in(const char *line)
{
	static const char *const rules[] = { "RPATH", "RUNPATH", "LD_LIBRARY_PATH" };
	const char *label = strstr(line, "\t(");

	for (size_t i = 0; label && i < NJ_COUNT(rules); i++) {
		if (nj_starts_with(label + 2, rules[i]))
			return rules[i];
	}
	return "system directory";
}

/*
 * LD_DEBUG prints each search: "find library=NAME", then "search path=... (RULE)" or "search
 * cache=...", each with its "trying file=PATH" lines. The last file tried is the one that the
 * loader took, or choked on.
 */
static void read_searches(struct trace *trace, const struct question *question, char *text,
			  const char *name)
{
	char *wanted = format("find library=%s [", name);
	const char *rule = "";
	bool inside = false;
	char *line;

	while ((line = strsep(&text, "\n"))) {
		line += strspn(line, " \t0123456789:");
		if (nj_starts_with(line, "find library=")) {
			inside = nj_starts_with(line, wanted) && !trace->library;
		} else if (nj_starts_with(line, "search path=")) {
			rule = rule_in(line);
		} else if (nj_starts_with(line, "search cache=")) {
			rule = "ld.so cache";
		} else if (inside && nj_starts_with(line, "trying file=")) {
			line += strlen("trying file=");
			set_answer(trace,
				   access(line, F_OK) == 0 ? plain_path(question, line) : NULL,
				   rule);
		}
	}
	free(wanted);
}

static bool has_soname(const char *path, const char *name)
{
	struct nj_elf elf;
	char soname[256];
	bool has;

	if (nj_elf_open(&elf, path) != NJ_ELF_OK)
		return false;
	has = nj_elf_string(&elf, nj_elf_entry(&elf, DT_SONAME), soname, sizeof(soname)) &&
	      nj_equal(soname, name);
	nj_elf_close(&elf);
	return has;
}

/* Each line is "\tNAME => PATH (ADDRESS)", or "\tPATH (ADDRESS)" for a file that was preloaded. */
static void read_objects(struct trace *trace, const struct question *question, char *text,
			 const char *name)
{
	char *line;

	while ((line = strsep(&text, "\n"))) {
		char *address = strrchr(line, '(');
		char *arrow = line[0] && line[1] != '/' ? strstr(line, " => ") : NULL;
		char *path;

		if (*line != '\t' || !address || !nj_starts_with(address, "(0x"))
			continue;
		address[-1] = '\0';
		if (!arrow && !strchr(line, '/'))
			continue;

		path = plain_path(question, arrow ? arrow + strlen(" => ") : line + 1);
		strings_add(&trace->objects, "%s", path);
		if (!trace->library && !arrow && has_soname(path, name))
			set_answer(trace, path, "LD_PRELOAD");
		else
			free(path);
	}
}

bool trace_run(struct trace *trace, const char *program, const struct strings *preload,
	       const char *name)
{
	struct question question = { 0 };
	const char *inherited = nj_getenv("LD_PRELOAD");
	struct child child;

	*trace = (struct trace){ 0 };
	if (!find_loader(question.loader) || !is_safe_to_trace(program))
		return false;

	/* $ORIGIN is where a program really lies, but where a library was found. */
	if (is_named_as_library(program) ? !nj_path_absolute(question.program, program)
					 : !realpath(program, question.program))
		return false;

	nj_text_puts(&question.preload, inherited ? inherited : "");
	for (size_t i = 0; preload && i < preload->count; i++)
		add_preload(&question, preload->items[i]);

	child_run(&child, ask, &question, TIME_LIMIT);
	read_searches(trace, &question, child.output.length ? child.output.data : NULL, name);
	read_objects(trace, &question, child.data.length ? child.data.data : NULL, name);

	child_free(&child);
	for (size_t i = 0; i < question.dirs.count; i++)
		close(question.fds[i]);
	strings_free(&question.dirs);
	nj_text_free(&question.preload);
	return true;
}

void trace_free(struct trace *trace)
{
	strings_free(&trace->objects);
	set_answer(trace, NULL, NULL);
}
