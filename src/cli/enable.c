/* SPDX-License-Identifier: MIT */
/* "enable" and its inverse, "disable". */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "cli/json.h"
#include "cli/preload/install.h"
#include "cli/preload/major.h"
#include "cli/preload/pth.h"
#include "releases/releases.h"

static bool find_environment(struct environment *env, const char *target)
{
	char path[PATH_MAX];
	struct stat status;

	*env = (struct environment){ 0 };
	if (!target) {
		environment_current(env);
	} else if (stat(target, &status) == 0 && S_ISDIR(status.st_mode)) {
		environment_of_prefix(env, target);
	} else if (program_find(target, path)) {
		program_behind_shim(path);
		environment_of_python(env, path);
	}

	if (env->sites.count)
		return true;
	if (target || *env->prefix)
		fail("%s is no Python environment; name a Python or its prefix.",
		     target ? target : env->prefix);
	else
		fail("found no Python environment; name a Python or its prefix.");
	return false;
}

/* Beside nvjl's package if that is there, as after "pip install --user". */
static const char *site_for(const struct environment *env, const char *dropin)
{
	char other[PATH_MAX];
	char ours[PATH_MAX];

	for (size_t i = 0; i < env->sites.count; i++) {
		if (nj_path_has(env->sites.items[i], PTH_NAME) && !nj_path_is_venv(env->prefix))
			return env->sites.items[i];
	}
	if (nj_path_is_venv(env->prefix) || !nj_path_format(ours, "%s", dropin) ||
	    !nj_path_site(ours))
		return env->sites.items[0];
	for (size_t i = 0; i < env->sites.count; i++) {
		if (realpath(env->sites.items[i], other) && nj_equal(other, ours))
			return env->sites.items[i];
	}
	return env->sites.items[0];
}

static void print_json(const struct preload_choice *choice, const struct strings *preload,
		       const char *file)
{
	struct json *json = &(struct json){ 0 };

	json_begin_object(json, NULL);
	json_number(json, "cuda", choice->major);
	json_strings(json, "preload", preload);
	json_string(json, "library", choice->library);
	json_string(json, "version", nj_version_format(choice->version).text);
	json_string(json, "file", file);
	json_end_object(json);
}

static void print_for_people(const struct preload_choice *choice, const struct environment *env,
			     const char *file, bool dry_run)
{
	char *command = shell_word(own_command());
	char *target = shell_word(*env->python ? env->python : env->prefix);

	print_line("%s the CUDA %u drop-in in front for %s.", dry_run ? "Would put" : "Put",
		   choice->major, env->prefix);
	print_line("  behind it: nvJitLink %s (%s)", nj_version_format(choice->version).text,
		   choice->library);
	print_line("  through:   %s", file);
	if (!dry_run)
		print_line("  to undo:   %s disable %s", command, target);
	free(command);
	free(target);
}

static int write_pth(const char *file, const struct strings *preload, const char *library)
{
	char *text = pth_text(preload, library);
	int error = replace_file(file, text, strlen(text));

	free(text);
	if (!error)
		return EXIT_FINE;
	return fail("cannot write %s: %s. Use an environment that you can write to, or 'nvjl run'.",
		    file,
		    error == EACCES || error == EROFS ? "the folder is read-only"
						      : strerror(error));
}

static int enable(const struct environment *env, struct preload_choice *choice, bool dry_run,
		  bool json)
{
	struct strings preload = { 0 };
	int status;
	char *file;

	if (!preload_choose(choice, *env->python ? env->python : NULL, env, "enable") ||
	    !install_dropin(choice->major, &preload))
		return EXIT_FAILED;

	file = format("%s/" PTH_NAME, site_for(env, preload.items[0]));
	choice->version = nj_exact_version(choice->library, choice->version);
	status = dry_run ? EXIT_FINE : write_pth(file, &preload, choice->library);
	if (!status && json)
		print_json(choice, &preload, file);
	else if (!status)
		print_for_people(choice, env, file, dry_run);

	if (!status && (nj_quirks(choice->version.release) & NJ_NO_PLAIN_NAMES))
		fail("warning: below nvJitLink %u.%u, cuda-core falls back to the driver's linker; with the drop-in in front it no longer does.",
		     NJ_DOTTED(nj_quirk_mended(NJ_NO_PLAIN_NAMES)));
	free(file);
	strings_free(&preload);
	return status;
}

static void take_target(const struct args *args, const char **target)
{
	const char *operand = args_operand(args);

	if (*target)
		usage_error(args->command, "name one environment");
	*target = operand;
}

static int run_enable(char **argv)
{
	struct args args = { &command_enable, .next = argv };
	struct preload_choice choice = { 0 };
	const char *target = NULL;
	struct environment env;
	int status = EXIT_FAILED;
	bool dry_run = false;
	bool json = false;

	while (args_next(&args)) {
		if (args_flag(&args, "--dry-run"))
			dry_run = true;
		else if (args_flag(&args, "--json"))
			json = true;
		else if (!args_cuda(&args, &choice.major))
			take_target(&args, &target);
	}

	if (find_environment(&env, target))
		status = enable(&env, &choice, dry_run, json);
	free(choice.library);
	environment_free(&env);
	return status;
}

static int disable(const struct environment *env)
{
	/* A venv may see its base's packages, but that is another environment. */
	size_t count = nj_path_is_venv(env->prefix) ? 1 : env->sites.count;
	int status = EXIT_FINE;
	bool found = false;

	for (size_t i = 0; i < count; i++) {
		char *file = format("%s/" PTH_NAME, env->sites.items[i]);

		if (access(file, F_OK) == 0) {
			found = true;
			if (unlink(file) == 0)
				print_line("Removed %s.", file);
			else
				status = fail("cannot remove %s: %s.", file, strerror(errno));
		}
		free(file);
	}
	if (!found)
		print_line("nvjl was not enabled for %s.", env->prefix);
	return status;
}

static int run_disable(char **argv)
{
	struct args args = { &command_disable, .next = argv };
	const char *target = NULL;
	struct environment env;
	int status;

	while (args_next(&args))
		take_target(&args, &target);
	status = find_environment(&env, target) ? disable(&env) : EXIT_FAILED;
	environment_free(&env);
	return status;
}

const struct command command_enable = {
	"enable",
	"put the drop-in in front for one Python environment",
	"Usage: nvjl enable [--cuda 12|13] [--dry-run] [--json] [PYTHON|PREFIX]\n\n"
	"Writes a .pth file, so that the environment's Python loads the drop-in when it starts.\n"
	"The default is the environment that holds nvjl, else the activated one, else python3's.\n\n"
	"  --cuda 12|13  the major; by default the one that the environment needs\n"
	"  --dry-run     say what would be done, and write nothing\n"
	"  --json        print JSON\n",
	run_enable,
};

const struct command command_disable = {
	"disable",
	"undo enable",
	"Usage: nvjl disable [PYTHON|PREFIX]\n\n"
	"Removes the .pth file that 'nvjl enable' wrote.\n",
	run_disable,
};
