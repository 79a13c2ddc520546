/* SPDX-License-Identifier: MIT */
#include "environment/clients.h"

#include <dirent.h>

#include "loader/functions.h"
#include "loader/platform/linux/elf_file.h"

#define MAX_DEPTH 16
#define MAX_RUN_PATH 65536
#define BINDINGS_DIR "/cuda/bindings/_internal/"

/* NVIDIA's libraries that load nvJitLink only when they need it, by their SONAMEs. */
static const struct {
	const char *soname;
	unsigned major;
	enum client_way way;
} openers[] = {
	{ "libcufft.so.11", 12, CLIENT_OPENS },
	{ "libcufft.so.12", 13, CLIENT_OPENS },
	{ "libcusparse.so.12", 13, CLIENT_OPENS_BARE },
};

static void note_symbol(void *context, const char *name, bool defined)
{
	struct client *client = context;
	unsigned suffix;
	int function = defined ? -1 : nj_function_parse(name, &suffix);

	if (function < 0)
		return;
	client->functions |= NJ_FUNCTION_BIT(function);
	client->plain_names |= !suffix;
	if (suffix > client->needs)
		client->needs = suffix;
}

static unsigned needed_major(const struct nj_elf *elf)
{
	char name[256];

	for (size_t i = 0; i < elf->dynamic_count; i++) {
		if (elf->dynamic[i].d_tag == DT_NEEDED &&
		    nj_elf_string(elf, &elf->dynamic[i], name, sizeof(name)) &&
		    nj_soname_major(name))
			return nj_soname_major(name);
	}
	return 0;
}

static void note_bindings_major(void *major, const char *path)
{
	struct nj_version version;

	nj_version_parse(strchr(nj_path_base(path), '-') + 1, '.', &version, NULL);
	*(unsigned *)major = NJ_MAJOR(version.release);
}

static unsigned bindings_major(const char *path)
{
	const char *package = strstr(path, BINDINGS_DIR "nvjitlink.");
	char site[PATH_MAX];
	unsigned major = 0;

	if (package && nj_path_format(site, "%.*s", (int)(package - path), path)) {
		nj_path_each(site, "cuda_python-", note_bindings_major, &major);
		nj_path_each(site, "cuda_bindings-", note_bindings_major, &major);
	}
	return major;
}

static void classify(struct client *client, const struct nj_elf *elf, const char *path)
{
	char *soname = client->name;

	if (!nj_elf_string(elf, nj_elf_entry(elf, DT_SONAME), soname, sizeof(client->name)))
		*soname = '\0';
	if (nj_starts_with(soname, NJ_LIBRARY_NAME))
		return; /* our alias */

	client->major = needed_major(elf);
	if (client->major) {
		nj_elf_symbols(elf, note_symbol, client);
		return;
	}

	client->major = bindings_major(path);
	if (client->major) {
		client->way = CLIENT_BINDINGS;
		client->plain_names = true;
	}
	for (size_t i = 0; i < NJ_COUNT(openers); i++) {
		if (nj_equal(soname, openers[i].soname)) {
			client->major = openers[i].major;
			client->way = openers[i].way;
		}
	}
}

/* NVRTC's own name has only the major, but its companion's has the minor too. */
static void note_nvrtc(void *context, const char *path)
{
	struct clients *clients = context;
	const char *name = strstr(nj_path_base(path), ".so.");
	struct nj_version version;
	unsigned major;

	if (!name || nj_version_parse(name + strlen(".so."), '.', &version, NULL) < 2)
		return;
	major = NJ_MAJOR(version.release);
	if (major < NJ_COUNT(clients->nvrtc) && version.release > clients->nvrtc[major])
		clients->nvrtc[major] = version.release;
}

void clients_add_file(struct clients *clients, const char *path)
{
	struct client client = { 0 };
	char dir[PATH_MAX];
	struct nj_elf elf;

	if (nj_starts_with(nj_path_base(path), "libnvrtc.so") && realpath(path, dir) &&
	    nj_path_up(dir))
		nj_path_each(dir, "libnvrtc-builtins.so.", note_nvrtc, clients);
	if (nj_elf_open(&elf, path) != NJ_ELF_OK)
		return;

	classify(&client, &elf, path);
	if (client.major >= NJ_FIRST_MAJOR && client.major <= NJ_LAST_MAJOR) {
		client.path = format("%s", path);
		client.run_path = must(malloc(MAX_RUN_PATH));
		client.has_runpath = nj_elf_entry(&elf, DT_RUNPATH) != NULL;
		if (!nj_elf_run_path(&elf, client.run_path, MAX_RUN_PATH))
			*client.run_path = '\0';
		clients->items = must(nj_grow(clients->items, clients->count, sizeof(client)));
		clients->items[clients->count++] = client;
	}
	nj_elf_close(&elf);
}

struct walk {
	struct clients *clients;
	struct nj_set seen; /* files and directories, since links may lead to them twice */
};

static bool is_worth_entering(const char *name)
{
	static const char *const barren[] = { "__pycache__", "include", "share", "stubs" };

	for (size_t i = 0; i < NJ_COUNT(barren); i++) {
		if (nj_equal(name, barren[i]))
			return false;
	}
	return *name != '.' && !strstr(name, ".dist-info");
}

/* Libraries by their names; programs have no suffix. */
static bool may_be_elf(const char *name)
{
	const char *suffix = strstr(name, ".so");

	return !strchr(name, '.') || (suffix && (!suffix[3] || suffix[3] == '.'));
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded */
static void walk_path(struct walk *walk, const char *path, unsigned depth)
{
	const struct dirent *entry;
	struct stat status;
	uint64_t id[2];
	DIR *dir;

	if (stat(path, &status) < 0)
		return;
	id[0] = status.st_dev;
	id[1] = status.st_ino;
	if (nj_set_add(&walk->seen, id, sizeof(id), NULL) == 0)
		return;
	if (S_ISREG(status.st_mode))
		clients_add_file(walk->clients, path);

	dir = S_ISDIR(status.st_mode) && depth < MAX_DEPTH ? opendir(path) : NULL;
	while (dir && (entry = readdir(dir))) {
		char *below;

		if (entry->d_type == DT_REG ? !may_be_elf(entry->d_name)
					    : !is_worth_entering(entry->d_name))
			continue;
		below = format("%s/%s", path, entry->d_name);
		walk_path(walk, below, depth + 1);
		free(below);
	}
	if (dir)
		closedir(dir);
}

/* The neediest first, so that one finding can speak for those after it. */
static int by_need(const void *a, const void *b)
{
	const struct client *first = a;
	const struct client *second = b;

	if (first->needs != second->needs)
		return first->needs < second->needs ? 1 : -1;
	if (first->way != second->way)
		return first->way < second->way ? -1 : 1;
	return strcmp(first->path, second->path);
}

void clients_add_environment(struct clients *clients, const struct environment *env)
{
	static const char *const parts[] = { "lib", "lib64", "bin", "targets" };
	struct walk walk = { .clients = clients };

	for (size_t i = 0; i < env->extras.count; i++)
		walk_path(&walk, env->extras.items[i], 0);
	for (size_t i = 0; i < env->sites.count; i++)
		walk_path(&walk, env->sites.items[i], 0);

	/* A directory without a Python may be an application's, or a "pip install --target". */
	if (!*env->python && !env->is_conda && !env->is_system)
		walk_path(&walk, env->prefix, 0);
	for (size_t i = 0; !env->is_system && i < NJ_COUNT(parts); i++) {
		char *dir = format("%s/%s", env->prefix, parts[i]);

		walk_path(&walk, dir, 0);
		free(dir);
	}

	nj_set_free(&walk.seen);
	if (clients->count)
		qsort(clients->items, clients->count, sizeof(*clients->items), by_need);
}

unsigned clients_majors(const struct clients *clients)
{
	unsigned majors = 0;

	for (size_t i = 0; i < clients->count; i++)
		majors |= 1U << clients->items[i].major;
	return majors;
}

void clients_free(struct clients *clients)
{
	for (size_t i = 0; i < clients->count; i++) {
		free(clients->items[i].path);
		free(clients->items[i].run_path);
	}
	free(clients->items);
	*clients = (struct clients){ 0 };
}

const char *client_name(const struct client *client)
{
	if (client->way == CLIENT_BINDINGS)
		return "cuda-bindings";
	return *client->name ? client->name : nj_path_base(client->path);
}

void client_search(struct nj_search *search, const struct client *client, const char *program,
		   unsigned major)
{
	struct nj_request request = {
		.major = major,
		.dropin = major != 0,
		.program = program && *program ? program : NULL,
	};

	if (client) {
		request.built_for = client->needs;
		request.client = client->path;
		request.client_run_path = client->run_path;
	}
	nj_search_init(search, &request);
	nj_find_all(search);
}
