/* SPDX-License-Identifier: MIT */
#include "api/api.h"
#include "loader/loader.h"
#include "releases/releases.h"

const struct nj_library *nj_api_library(const nvjl_library *library, const void *caller,
					struct nj_text *error)
{
	if (!library)
		return nj_load(&(struct nj_request){ .caller = caller }, error);
	if (!library->real)
		nj_text_puts(error, nj_text_string(&library->error));
	return library->real;
}

static nvjl_result new_library(nvjl_library **library)
{
	if (!library)
		return NVJL_ERROR_NULL_INPUT;
	*library = calloc(1, sizeof(**library));
	return *library ? NVJL_SUCCESS : NVJL_ERROR_INTERNAL;
}

NJ_EXPORT nvjl_result nvjl_library_open(nvjl_library **library, unsigned major)
{
	struct nj_request request = { .major = major, .caller = __builtin_return_address(0) };
	nvjl_result result = new_library(library);

	if (result)
		return result;
	(*library)->real = nj_load(&request, &(*library)->error);
	return (*library)->real ? NVJL_SUCCESS : NVJL_ERROR_OUTDATED_LIBRARY;
}

NJ_EXPORT nvjl_result nvjl_library_open_path(nvjl_library **library, const char *path)
{
	nvjl_result result = new_library(library);

	if (result)
		return result;
	if (!path) {
		nj_text_puts(&(*library)->error, "nvjl: the library's path is NULL.\n");
		return NVJL_ERROR_NULL_INPUT;
	}
	(*library)->real = nj_load_path(path, &(*library)->error);
	return (*library)->real ? NVJL_SUCCESS : NVJL_ERROR_OUTDATED_LIBRARY;
}

NJ_EXPORT void nvjl_library_close(nvjl_library *library)
{
	if (library)
		nj_text_free(&library->error);
	free(library);
}

NJ_EXPORT const char *nvjl_library_error(const nvjl_library *library)
{
	if (!library || library->error.failed)
		return "nvjl: out of memory.\n";
	return nj_text_string(&library->error);
}

NJ_EXPORT const char *nvjl_library_path(const nvjl_library *library)
{
	return library && library->real ? library->real->path : NULL;
}

NJ_EXPORT nvjl_result nvjl_library_version(const nvjl_library *library, unsigned *major,
					   unsigned *minor)
{
	struct nj_text error = { 0 };
	const struct nj_library *real =
		nj_api_library(library, __builtin_return_address(0), &error);

	nj_text_free(&error);
	if (major)
		*major = real ? NJ_MAJOR(real->release) : 0;
	if (minor)
		*minor = real ? NJ_MINOR(real->release) : 0;
	return real ? NVJL_SUCCESS : NVJL_ERROR_OUTDATED_LIBRARY;
}

NJ_EXPORT int nvjl_library_supports(const nvjl_library *library, const char *what)
{
	if (!library || !library->real || !what)
		return 0;
	return nj_release_supports(library->real->release, library->real->functions, what);
}
