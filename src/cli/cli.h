/* SPDX-License-Identifier: MIT */
/* What every subcommand uses. The command, unlike the libraries, exits when memory runs out. */
#pragma once

#include <stdio.h>

#include "path.h"
#include "text.h"

enum {
	EXIT_FINE = 0,
	EXIT_FAILED = 1,
	EXIT_USAGE = 2,
};

struct command {
	const char *name;
	const char *summary;
	const char *help;
	int (*run)(char **args); /* NULL-terminated, after the command's name */
};

extern const struct command command_probe, command_link, command_inspect, command_doctor,
	command_run, command_enable, command_disable;

/* args.c */

/* Steps through a command's arguments. It answers --help and --version itself. */
struct args {
	const struct command *command;
	char **next;
	const char *current;
	bool only_operands; /* "--" has been seen */
};

bool args_next(struct args *args);
bool args_flag(const struct args *args, const char *name);
/* Matches "--name VALUE" and "--name=VALUE". */
bool args_value(struct args *args, const char *name, const char **value);
bool args_cuda(struct args *args, unsigned *major);
bool args_is_option(const struct args *args);
/* The current argument; an option is a usage error. */
const char *args_operand(const struct args *args);

/* The Python on whose behalf the command runs (NVJL_PYTHON), or NULL. */
const char *asking_python(void);

_Noreturn void usage_error(const struct command *command, const char *format, ...) NJ_PRINTF(2, 3);
_Noreturn void print_version(void);

/* Flushes stdout, and exits with @status unless that failed. */
_Noreturn void finish(int status);

/* print.c */

/* Prints "nvjl: ..." on stderr, and returns EXIT_FAILED. */
int fail(const char *format, ...) NJ_PRINTF(1, 2);

/* Prints text that may hold users' names, with control characters but newline and tab escaped. */
void print_text(FILE *stream, const char *text);
void print_line(const char *format, ...) NJ_PRINTF(1, 2);

/* A JSON string, or null. A byte that is not UTF-8 becomes \udcXX, as in Python's file names. */
void json_string(const char *text);
/* Prints @before, then "key": and the string. */
void json_member(const char *before, const char *key, const char *text);
const char *json_bool(bool value);

/* strings.c */

struct strings {
	char **items;
	size_t count;
};

void *must(void *memory);
char *format(const char *format, ...) NJ_PRINTF(1, 2);
/* Takes the memory of a text, and leaves it empty. */
char *text_take(struct nj_text *text);
char *shell_word(const char *word);

void strings_add(struct strings *list, const char *format, ...) NJ_PRINTF(2, 3);
bool strings_has(const struct strings *list, const char *string);
void strings_free(struct strings *list);

/* print.c: prints cells in aligned columns. */
void print_table(const struct strings *cells, size_t columns);
