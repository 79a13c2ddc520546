/* SPDX-License-Identifier: MIT */
/* What NVIDIA's library is called on Linux, and where packages put it. */
#include "loader/platform/places.h"

#include <unistd.h>

#include "loader/base/path.h"
#include "loader/platform/linux/ldcache.h"

/* Returns how many numbers the name has after ".so". */
static int parse_name(const char *name, struct nj_version *version)
{
	*version = (struct nj_version){ 0, NJ_NO_PATCH };
	if (!nj_starts_with(name, NJ_LIBRARY_NAME "."))
		return 0;
	return nj_version_parse(name + sizeof(NJ_LIBRARY_NAME), '.', version, NULL);
}

unsigned nj_soname_major(const char *name)
{
	struct nj_version version;

	parse_name(name, &version);
	return NJ_MAJOR(version.release);
}

struct nj_version nj_version_in_name(const char *path)
{
	struct nj_version version;
	char real[PATH_MAX];

	/* realpath() asks about each directory on the way, so use it only for a link. */
	if (readlink(path, real, 1) > 0 && realpath(path, real))
		path = real;
	if (parse_name(nj_path_base(path), &version) != 3)
		version.release = 0;
	return version;
}

const char *nj_wheel_dir(unsigned major)
{
	return major == 12 ? "nvidia/nvjitlink/lib" : "nvidia/cu13/lib";
}

/* Three names cost less than reading a directory of thousands of libraries. */
void nj_places_in_dir(const char *dir, nj_path_fn *fn, void *context)
{
	char path[PATH_MAX];

	for (unsigned major = NJ_FIRST_MAJOR; major <= NJ_LAST_MAJOR; major++) {
		if (nj_path_format(path, "%s/" NJ_LIBRARY_NAME ".%u", dir, major))
			fn(context, path);
	}
	nj_path_visit(dir, NJ_LIBRARY_NAME, fn, context);
}

void nj_places_in_site(const char *site, nj_path_fn *fn, void *context)
{
	for (unsigned major = NJ_FIRST_MAJOR; major <= NJ_LAST_MAJOR; major++)
		nj_path_visit(site, nj_wheel_dir(major), fn, context);
}

void nj_places_in_prefix(const char *prefix, nj_path_fn *fn, void *context)
{
	nj_path_visit(prefix, "lib", fn, context);
	nj_path_visit(prefix, "lib64", fn, context);
	nj_path_visit(prefix, "targets/" NJ_MACHINE_NAME "-linux/lib", fn, context);
#ifdef __aarch64__
	nj_path_visit(prefix, "targets/sbsa-linux/lib", fn, context);
#endif
}

struct visitor {
	nj_place_fn *fn;
	void *context;
};

static void visit_cached(void *context, const char *path)
{
	const struct visitor *visitor = context;

	visitor->fn(visitor->context, NJ_PLACE_FILE, path, "ld.so cache");
}

static void visit_toolkit(void *context, const char *path)
{
	const struct visitor *visitor = context;

	visitor->fn(visitor->context, NJ_PLACE_TOOLKIT, path, "toolkit");
}

void nj_places_installed(nj_place_fn *fn, void *context)
{
	struct visitor visitor = { fn, context };

	nj_ldcache_each(NJ_LIBRARY_NAME, visit_cached, &visitor);
	nj_path_each("/usr/local", "cuda", visit_toolkit, &visitor);
	visit_toolkit(&visitor, "/opt/cuda");

	/* The dynamic loader looks here even when its cache is stale. */
	fn(context, NJ_PLACE_DIR, "/usr/lib/" NJ_MACHINE_NAME "-linux-gnu", "system directory");
	fn(context, NJ_PLACE_DIR, "/usr/lib64", "system directory");
	fn(context, NJ_PLACE_DIR, "/usr/lib", "system directory");
}
