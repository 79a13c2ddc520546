/* SPDX-License-Identifier: MIT */
#include "cli/preload/pth.h"

#include <unistd.h>

#include "loader/platform/file.h"

#define MAX_PTH (1U << 20)
#define KEY_PRELOAD "# preload "
#define KEY_LIBRARY "# library "

static void add_comment(struct nj_text *text, const char *key, const char *path)
{
	nj_text_puts(text, key);
	nj_text_escape(text, path);
	nj_text_puts(text, "\n");
}

/* A bytes literal inside a string literal. It is ASCII, so no locale or path can change it. */
static void add_literal(struct nj_text *text, const char *path)
{
	nj_text_puts(text, "b'");
	for (const unsigned char *c = (const unsigned char *)path; *c; c++) {
		if (*c < ' ' || *c > '~' || strchr("'\"\\", *c))
			nj_text_printf(text, "\\\\x%02x", *c);
		else
			nj_text_append(text, c, 1);
	}
	nj_text_puts(text, "'");
}

/*
 * Python runs a line that starts with "import", and prints a traceback if it raises.
 *
 * Importing even _ctypes costs a millisecond, so the importer of extension modules does the
 * dlopen(). It then finds no module and raises, but the library stays loaded. RTLD_GLOBAL also
 * rescues clients when an old copy is loaded.
 */
char *pth_text(const struct strings *preload, const char *library)
{
	struct nj_text text = { 0 };

	nj_text_puts(&text, "# Written by 'nvjl enable' (format 1). 'nvjl disable' removes it.\n");
	for (size_t i = 0; i < preload->count; i++)
		add_comment(&text, KEY_PRELOAD, preload->items[i]);
	add_comment(&text, KEY_LIBRARY, library);

	nj_text_puts(&text, "import os, sys, _imp; exec(\"for path in (");
	for (size_t i = 0; i < preload->count; i++) {
		add_literal(&text, preload->items[i]);
		nj_text_puts(&text, ",");
	}
	nj_text_puts(&text, "):\\n flags = sys.getdlopenflags()\\n try: os.stat(");
	add_literal(&text, library);
	nj_text_puts(
		&text,
		"); sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL); "
		"_imp.create_dynamic(type(sys.implementation)(name='nvjl', origin=os.fsdecode(path)))"
		"\\n except Exception: pass\\n sys.setdlopenflags(flags)\", "
		"{'os': os, 'sys': sys, '_imp': _imp})\n");
	return text_take(&text);
}

static void parse(char *text, struct strings *preload)
{
	bool works = true;
	char *line;

	while ((line = strsep(&text, "\n"))) {
		bool is_preload = nj_starts_with(line, KEY_PRELOAD);

		if (!is_preload && !nj_starts_with(line, KEY_LIBRARY))
			continue;
		line += strlen(is_preload ? KEY_PRELOAD : KEY_LIBRARY);
		works = works && nj_unescape(line) && access(line, F_OK) == 0;
		if (is_preload)
			strings_add(preload, "%s", line);
	}
	if (!works)
		strings_free(preload);
}

void pth_read(const struct environment *env, struct strings *preload)
{
	for (size_t i = 0; !preload->count && i < env->sites.count; i++) {
		char *path = format("%s/" PTH_NAME, env->sites.items[i]);
		struct nj_file file;

		if (nj_file_read(&file, path, MAX_PTH, 0) == 0)
			parse((char *)file.data, preload);
		free(file.data);
		free(path);
	}
}
