/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <unistd.h>

#include "cli/preload/install.h"
#include "cli/preload/major.h"
#include "loader/functions.h"
#include "loader/platform/env.h"

/* As in a shell. */
enum {
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
};

static void note_any(void *found, const char *path)
{
	(void)path;
	*(bool *)found = true;
}

/* The drop-in skips relative directories, so give it their full names where they hold a library. */
static void spell_out_library_path(void)
{
	const char *old = nj_getenv("LD_LIBRARY_PATH");
	struct nj_text extra = { 0 };
	char entry[PATH_MAX];
	char dir[PATH_MAX];

	for (const char *list = old; nj_path_next(&list, entry);) {
		bool found = false;

		if (*entry != '/' && nj_path_absolute(dir, entry) && !strchr(dir, ':'))
			nj_path_each(dir, NJ_LIBRARY_NAME, note_any, &found);
		if (found)
			nj_text_printf(&extra, "%s:%s", extra.length ? "" : old, dir);
	}
	if (extra.length)
		setenv("LD_LIBRARY_PATH", extra.data, 1);
	nj_text_free(&extra);
}

static bool choose(struct preload_choice *choice, char *program)
{
	struct environment env = { 0 };
	bool has_env = true;
	bool chosen;

	program_behind_shim(program);
	program_interpreter(program);
	if (is_python(program))
		environment_of_python(&env, program);
	else
		has_env = environment_activated(&env);

	chosen = preload_choose(choice, program, has_env ? &env : NULL, "run");
	environment_free(&env);
	return chosen;
}

/* Ours goes last, since a sanitizer must be first, unless another nvJitLink would then hide it. */
static void set_preload(const char *ours)
{
	const char *old = nj_getenv("LD_PRELOAD");
	char *value;

	if (!old)
		value = format("%s", ours);
	else if (strstr(old, NJ_LIBRARY_NAME))
		value = format("%s:%s", ours, old);
	else
		value = format("%s:%s", old, ours);
	setenv("LD_PRELOAD", value, 1);
	free(value);
}

static int run(char **argv)
{
	struct args args = { &command_run, .next = argv };
	struct preload_choice choice = { 0 };
	char program[PATH_MAX];
	char **command = NULL;
	char *preload;

	while (!command && args_next(&args)) {
		if (!args_cuda(&args, &choice.major) && args_operand(&args))
			command = args.next - 1;
	}
	if (!command)
		usage_error(&command_run, "name the command to run");

	if (!program_find(*command, program)) {
		bool exists = strchr(*command, '/') && access(*command, F_OK) == 0;

		fail("cannot run %s: %s.", *command,
		     exists ? "it is not executable" : "it was not found");
		return exists ? EXIT_CANNOT_RUN : EXIT_NOT_FOUND;
	}

	spell_out_library_path();
	if (!choose(&choice, program))
		return EXIT_FAILED;
	free(choice.library);
	preload = install_preload(choice.major);
	if (!preload)
		return EXIT_FAILED;
	set_preload(preload);
	free(preload);

	unsetenv("NVJL_PYTHON");
	execvp(*command, command);
	fail("cannot run %s: %s.", *command, strerror(errno));
	return EXIT_CANNOT_RUN;
}

const struct command command_run = {
	"run",
	"run a command with the drop-in in front",
	"Usage: nvjl run [--cuda 12|13] -- COMMAND [ARGUMENT...]\n\n"
	"Runs COMMAND with one major's drop-in in LD_PRELOAD, which its children inherit.\n\n"
	"  --cuda 12|13  the major; by default the one that COMMAND or its environment needs\n\n"
	"The exit status is COMMAND's own; 127 if it was not found, 126 if it cannot run.\n",
	run,
};
