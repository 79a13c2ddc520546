/* SPDX-License-Identifier: MIT */
/* One command line for each problem, ready to paste into a POSIX shell. */
#include "cli/doctor/doctor.h"
#include "cli/preload/install.h"
#include "loader/loader.h"
#include "loader/wheels.h"

/* Where a library goes when there is no environment to install it into. */
#define SPARE_DIR "\"${XDG_DATA_HOME:-$HOME/.local/share}\"/nvjitlink"

static bool is_from_wheel(const char *path)
{
	char site[PATH_MAX];

	return path && nj_path_format(site, "%s", path) && nj_path_site(site) &&
	       nj_starts_with(path + strlen(site), "/nvidia/");
}

/* Even in a conda environment, NVIDIA's wheels look only where its other wheels are. */
static void add_install(struct nj_text *fix, const struct doctor *doctor,
			const struct binding *binding, bool again, unsigned needs)
{
	const struct environment *env = &doctor->env;
	bool conda = env->is_conda && !is_from_wheel(binding->path) &&
		     !is_from_wheel(binding->real) &&
		     !(binding->client && is_from_wheel(binding->client->path));
	char path[PATH_MAX];

	if (conda) {
		nj_text_puts(fix, !program_find("conda", path) && program_find("micromamba", path)
					  ? "micromamba"
					  : "conda");
		nj_text_puts(fix, " install -y -c conda-forge -p ");
		nj_text_shell(fix, env->prefix);
	} else {
		nj_text_shell(fix, env->python);
		nj_text_puts(fix, " -m pip install");
	}
	nj_text_puts(fix, again ? " --force-reinstall " : " ");
	nj_report_package(fix, needs, conda);
}

static void add_enable(struct nj_text *fix, const struct doctor *doctor, unsigned major)
{
	if (fix->length)
		nj_text_puts(fix, " && ");
	nj_text_shell(fix, own_command());
	nj_text_printf(fix, " enable --cuda %u ", major);
	nj_text_shell(fix, doctor->env.python);
}

/* NVIDIA's own packages look where its packages install the library. */
static bool looks_in_environment(const struct doctor *doctor, const struct client *client)
{
	return !client || client->way == CLIENT_BINDINGS || doctor->env.is_conda ||
	       is_from_wheel(client->path);
}

static void fix_python(struct nj_text *fix, const struct doctor *doctor,
		       const struct binding *binding, enum ailment ailment, unsigned needs)
{
	bool has_dropin = binding->path && binding->identity.verdict == NJ_NVJL;
	const char *gets = has_dropin && binding->real ? binding->real : binding->path;
	bool is_own = gets && environment_holds(&doctor->env, gets) && !strstr(gets, "/nvjl/");
	bool has_good = binding->best && binding->best_identity.version.release >= needs;
	bool installs = is_own || !has_good;

	if (installs)
		add_install(fix, doctor, binding, is_own && ailment == AILMENT_BROKEN, needs);

	/* Installing is not enough if another comes first, or the client looks elsewhere. */
	if (!installs || (gets && !is_own && !has_dropin && binding->client) ||
	    (!gets && !looks_in_environment(doctor, binding->client)))
		add_enable(fix, doctor, NJ_MAJOR(needs));
}

static void add_export(struct nj_text *fix, const char *variable, const char *quoted)
{
	nj_text_printf(fix, "export %s=%s\"${%s:+:$%s}\"", variable, quoted, variable, variable);
}

static void fix_by_dropin(struct nj_text *fix, unsigned major)
{
	char *preload = install_preload(major);
	char *quoted = shell_word(preload ? preload : "");

	add_export(fix, "LD_PRELOAD", quoted);
	free(quoted);
	free(preload);
}

static void fix_program(struct nj_text *fix, const struct binding *binding, enum ailment ailment,
			unsigned needs)
{
	/* These two rules outrank LD_LIBRARY_PATH. */
	bool outranked = binding->path && (nj_equal(binding->rule, "RPATH") ||
					   nj_equal(binding->rule, "LD_PRELOAD"));
	bool has_good = binding->best && binding->best_identity.version.release >= needs;
	unsigned major = NJ_MAJOR(needs);
	char dir[PATH_MAX];
	char *quoted;

	if (has_good && !outranked && nj_soname_major(nj_path_base(binding->best)) &&
	    nj_path_format(dir, "%s", binding->best) && nj_path_up(dir) && !strpbrk(dir, ":;")) {
		quoted = shell_word(dir);
		add_export(fix, "LD_LIBRARY_PATH", quoted);
	} else if (has_good || (binding->best && ailment == AILMENT_SYMBOLS)) {
		fix_by_dropin(fix, major);
		return;
	} else {
		nj_text_puts(fix, "python3 -m pip install --upgrade --target " SPARE_DIR " ");
		nj_report_package(fix, needs, false);
		nj_text_puts(fix, " && ");
		quoted = outranked ? format(SPARE_DIR "/%s/" NJ_LIBRARY_NAME ".%u",
					    nj_wheel_dir(major), major)
				   : format(SPARE_DIR "/%s", nj_wheel_dir(major));
		add_export(fix, outranked ? "LD_PRELOAD" : "LD_LIBRARY_PATH", quoted);
	}
	free(quoted);
}

char *doctor_fix(const struct doctor *doctor, const struct binding *binding, enum ailment ailment,
		 unsigned needs)
{
	struct nj_text fix = { 0 };

	if (*doctor->env.python)
		fix_python(&fix, doctor, binding, ailment, needs);
	else if (doctor->env.is_conda &&
		 (!binding->path || environment_holds(&doctor->env, binding->path)))
		add_install(&fix, doctor, binding, binding->path && ailment == AILMENT_BROKEN,
			    needs);
	else
		fix_program(&fix, binding, ailment, needs);
	return text_take(&fix);
}

char *doctor_fix_driver(const struct doctor *doctor, const struct binding *binding)
{
	unsigned major = NJ_MAJOR(doctor->driver);
	struct nj_text fix = { 0 };
	char path[PATH_MAX];

	/* A client is bound to its major, so then only the driver can change. */
	if (binding->client || major < NJ_FIRST_MAJOR || !*doctor->env.python)
		return format("sudo %s install nvidia-open",
			      program_find("dnf", path) ? "dnf" : "apt-get");

	add_install(&fix, doctor, binding, false, NJ_RELEASE(major, 0));
	nj_text_printf(&fix, " && export NVJL_VERSION=%u", major);
	return text_take(&fix);
}
