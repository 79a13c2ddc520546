/* SPDX-License-Identifier: MIT */
#include "environment/environment.h"

#include "base/self.h"
#include "loader/platform/env.h"
#include "loader/platform/file.h"

#define MAX_CONFIG (1U << 20)

struct site_filter {
	struct environment *env;
	char version[PATH_MAX]; /* "/python3.11/", or "" for any */
};

static void add_site(void *context, const char *site)
{
	struct site_filter *filter = context;
	struct strings *sites = &filter->env->sites;
	char other[PATH_MAX];
	char real[PATH_MAX];

	if (!realpath(site, real) || (!strstr(real, filter->version) && !strstr(real, "/python3/")))
		return;
	/* lib64 is often a link to lib, and conda links python3.1 to python3.11. */
	for (size_t i = 0; i < sites->count; i++) {
		if (realpath(sites->items[i], other) && nj_equal(other, real))
			return;
	}
	strings_add(sites, "%s", strstr(site, filter->version) ? site : real);
}

static void add_installation(struct site_filter *filter, const char *prefix)
{
	char path[PATH_MAX];
	const char *base = nj_path_user_base(path);

	if (nj_equal(prefix, "/usr"))
		nj_path_each_site("/usr/local", add_site, filter);
	nj_path_each_site(prefix, add_site, filter);

	if (*filter->version && base)
		nj_path_each_site(base, add_site, filter);
}

static bool sees_base_packages(const char *venv)
{
	char *path = format("%s/pyvenv.cfg", venv);
	struct nj_file config;
	bool sees = nj_file_read(&config, path, MAX_CONFIG, 0) == 0 &&
		    strstr((const char *)config.data, "include-system-site-packages = true");

	free(config.data);
	free(path);
	return sees;
}

/* conda calls its free-threaded Python "python3.14" too, though its packages lie in 3.14t. */
static void set_version(struct site_filter *filter, const char *name)
{
	char *library = format("lib/%s/os.py", name);
	char *threaded = format("lib/%st/site-packages", name);
	bool is_threaded = !nj_path_has(filter->env->prefix, library) &&
			   nj_path_has(filter->env->prefix, threaded);

	nj_path_format(filter->version, "/%s%s/", name, is_threaded ? "t" : "");
	free(library);
	free(threaded);
}

static void find_sites(struct environment *env)
{
	const char *list = nj_getenv("PYTHONPATH");
	struct site_filter filter = { .env = env };
	char entry[PATH_MAX];
	char real[PATH_MAX] = "";

	if (*env->python && realpath(env->python, real) &&
	    nj_starts_with(nj_path_base(real), "python3."))
		set_version(&filter, nj_path_base(real));

	if (!nj_path_is_venv(env->prefix)) {
		add_installation(&filter, env->prefix);
	} else {
		nj_path_each_site(env->prefix, add_site, &filter);
		if (sees_base_packages(env->prefix) && nj_path_prefix(real))
			add_installation(&filter, real);
	}

	while (*env->python && nj_path_next(&list, entry)) {
		if (*entry == '/')
			strings_add(&env->extras, "%s", entry);
	}
	env->is_conda = nj_path_has(env->prefix, "conda-meta");
	env->is_system = nj_equal(env->prefix, "/usr") || nj_equal(env->prefix, "/usr/local") ||
			 nj_equal(env->prefix, "/");
}

void environment_of_python(struct environment *env, const char *python)
{
	*env = (struct environment){ 0 };
	nj_path_absolute(env->python, python);
	nj_path_format(env->prefix, "%s", env->python);

	/* A venv counts by the path it is started with; any other link by where it points. */
	if (!nj_path_prefix(env->prefix) || !nj_path_is_venv(env->prefix)) {
		if (realpath(env->python, env->prefix) && !nj_path_prefix(env->prefix))
			nj_path_up(env->prefix);
	}
	find_sites(env);
}

void environment_of_prefix(struct environment *env, const char *prefix)
{
	static const char *const names[] = { "bin/python", "bin/python3" };

	*env = (struct environment){ 0 };
	nj_path_absolute(env->prefix, prefix);
	for (size_t i = 0; !*env->python && i < NJ_COUNT(names); i++) {
		if (nj_path_has(env->prefix, names[i]))
			nj_path_format(env->python, "%s/%s", env->prefix, names[i]);
	}
	find_sites(env);
}

bool environment_activated(struct environment *env)
{
	const char *prefix = nj_getenv("VIRTUAL_ENV");

	if (!prefix)
		prefix = nj_getenv("CONDA_PREFIX");
	if (!prefix || !nj_path_has(prefix, "."))
		return false;
	environment_of_prefix(env, prefix);
	return true;
}

static void note_wheel(void *found, const char *site)
{
	*(bool *)found |= nj_path_has(site, "nvjl/lib");
}

/* pipx and uv give a tool an environment of its own, which is never the one that the user means. */
static bool is_users_environment(const char *prefix)
{
	bool has_wheel = false;

	if (nj_path_has(prefix, "pipx_metadata.json") || nj_path_has(prefix, "uv-receipt.toml"))
		return false;
	nj_path_each_site(prefix, note_wheel, &has_wheel);
	return nj_path_is_venv(prefix) || nj_path_has(prefix, "conda-meta") ||
	       (has_wheel && nj_path_has(prefix, "bin/python3"));
}

bool environment_current(struct environment *env)
{
	char path[PATH_MAX];

	if (asking_python()) {
		environment_of_python(env, asking_python());
		return true;
	}
	nj_path_format(path, "%s", own_command());
	if (nj_path_prefix(path) && is_users_environment(path)) {
		environment_of_prefix(env, path);
		return true;
	}
	if (environment_activated(env))
		return true;
	if (!program_find("python3", path))
		return false;
	program_behind_shim(path);
	environment_of_python(env, path);
	return true;
}

static bool lies_in(const char *path, const char *dir)
{
	char real[PATH_MAX];

	if (nj_starts_with(path, dir) && path[strlen(dir)] == '/')
		return true;
	return realpath(dir, real) && nj_starts_with(path, real) && path[strlen(real)] == '/';
}

bool environment_holds(const struct environment *env, const char *path)
{
	for (size_t i = 0; i < env->sites.count; i++) {
		if (lies_in(path, env->sites.items[i]))
			return true;
	}
	return env->is_conda && lies_in(path, env->prefix);
}

void environment_free(struct environment *env)
{
	strings_free(&env->sites);
	strings_free(&env->extras);
}
