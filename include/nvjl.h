/* SPDX-License-Identifier: MIT */
/*
 * nvjl: link CUDA device code with whichever nvJitLink the machine has.
 *
 *	const char *options[] = { "-arch=sm_90" };
 *	const void *cubin;
 *	size_t size;
 *	nvjl_link *link;
 *
 *	nvjl_link_create(&link, NULL, options, 1);
 *	nvjl_link_add_file(link, NVJL_INPUT_ANY, "kernel.ptx");
 *	nvjl_link_complete(link);
 *	if (nvjl_link_get_cubin(link, &cubin, &size) != NVJL_SUCCESS)
 *		fputs(nvjl_link_error_log(link, NULL), stderr);
 *	nvjl_link_destroy(&link);
 *
 * Failures are sticky, so one check at the end is enough.
 *
 * Threads: every function may be called from any thread, and from a constructor. One nvjl_link is
 * used by one thread at a time. An nvjl_library and an nvjl_list never change, and can be shared.
 *
 * Loading: nothing happens until the first call that needs NVIDIA's library, which then stays
 * loaded until the process ends. It is opened with RTLD_LOCAL, but that does not hide its SONAME:
 * it will serve any object loaded later that needs libnvJitLink.so.<major>.
 *
 * No function aborts, exits, or prints more than NVJL_LOG asks for.
 */
#ifndef NVJL_H
#define NVJL_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * The values are those of nvJitLink 13, whatever library is in use. A later library may return a
 * value that is not listed; it is passed on.
 */
typedef enum nvjl_result {
	NVJL_SUCCESS = 0,
	NVJL_ERROR_UNRECOGNIZED_OPTION = 1,
	NVJL_ERROR_MISSING_ARCH = 2,
	NVJL_ERROR_INVALID_INPUT = 3,
	NVJL_ERROR_PTX_COMPILE = 4,
	NVJL_ERROR_NVVM_COMPILE = 5,
	NVJL_ERROR_INTERNAL = 6,
	NVJL_ERROR_THREADPOOL = 7,
	NVJL_ERROR_UNRECOGNIZED_INPUT = 8,
	NVJL_ERROR_FINALIZE = 9,
	NVJL_ERROR_NULL_INPUT = 10,
	NVJL_ERROR_INCOMPATIBLE_OPTIONS = 11,
	NVJL_ERROR_INCORRECT_INPUT_TYPE = 12,
	NVJL_ERROR_ARCH_MISMATCH = 13,
	NVJL_ERROR_OUTDATED_LIBRARY = 14,
	NVJL_ERROR_MISSING_FATBIN = 15,
	NVJL_ERROR_UNRECOGNIZED_ARCH = 16,
	NVJL_ERROR_UNSUPPORTED_ARCH = 17,
	NVJL_ERROR_LTO_NOT_ENABLED = 18,

	/* nvjl's own results lie far from NVIDIA's. */
	NVJL_ERROR_NO_LIBRARY = 1000,
	NVJL_ERROR_OUT_OF_MEMORY = 1001,
	NVJL_ERROR_NO_WORKER = 1002,
	NVJL_ERROR_WORKER_DIED = 1003,
	NVJL_ERROR_TIMEOUT = 1004,

	NVJL_RESULT_MAX_ENUM = 0x7fffffff /* makes room for later values in C++ */
} nvjl_result;

typedef enum nvjl_input_type {
	NVJL_INPUT_NONE = 0,
	NVJL_INPUT_CUBIN = 1,	/* relocatable machine code (nvcc -rdc=true -cubin) */
	NVJL_INPUT_PTX = 2,	/* text; a terminating NUL is optional */
	NVJL_INPUT_LTOIR = 3,	/* needs the option -lto */
	NVJL_INPUT_FATBIN = 4,	/* a bundle of the three above */
	NVJL_INPUT_OBJECT = 5,	/* a host object (nvcc -dc) */
	NVJL_INPUT_LIBRARY = 6, /* a static archive of host objects */
	NVJL_INPUT_INDEX = 7,	/* passed to the library unread */
	NVJL_INPUT_ANY = 10,	/* told from the content */
	NVJL_INPUT_MAX_ENUM = 0x7fffffff
} nvjl_input_type;

/* One link job. */
typedef struct nvjl_link nvjl_link;
/* An opened nvJitLink, or the reason why there is none. */
typedef struct nvjl_library nvjl_library;
/* The files that a search found. */
typedef struct nvjl_list nvjl_list;

/**
 * nvjl_version() - nvjl's own version, such as "0.1.0"
 *
 * Since: 0.1
 */
const char *nvjl_version(void);

/**
 * nvjl_result_name() - a result's name, such as "NVJL_ERROR_OUTDATED_LIBRARY"
 *
 * Return: a static string; "NVJL_ERROR_UNKNOWN" for a value that is not listed.
 * Since: 0.1
 */
const char *nvjl_result_name(nvjl_result result);

/**
 * nvjl_result_description() - a result in a few words
 *
 * Return: a static string, never NULL. A job's error log says more.
 * Since: 0.1
 */
const char *nvjl_result_description(nvjl_result result);

/*
 * Linking
 *
 * The steps are create, add (once or more) and complete. After a step has failed, each later step
 * and each request for an output returns that first error. A NULL handle gives
 * NVJL_ERROR_NULL_INPUT, and one that was destroyed NVJL_ERROR_INVALID_INPUT.
 */

/**
 * nvjl_link_create() - start a job
 * @link: receives the job, also on failure, so that its log can be read. Destroy it either way.
 *	It is NULL only when memory ran out.
 * @library: the library to use, or NULL for the one that nvjl_library_open() gives for major 0.
 *	It may be closed while the job lives.
 * @options: nvJitLink's options, one in each string. "-arch=sm_NN" is required.
 * @count: the number of options
 *
 * Return: NVJL_ERROR_OUTDATED_LIBRARY if there is no library, or it is too old for an option.
 * Since: 0.1
 */
nvjl_result nvjl_link_create(nvjl_link **link, const nvjl_library *library,
			     const char *const *options, size_t count);

/**
 * nvjl_link_destroy() - free a job with its outputs and logs, and set *@link to NULL
 *
 * Since: 0.1
 */
nvjl_result nvjl_link_destroy(nvjl_link **link);

/**
 * nvjl_link_add_data() - add an input from memory
 * @data: read only up to @size, never written, and not used after the call
 * @name: stands for the input in logs; may be NULL
 *
 * An input whose code the library would silently leave out is refused.
 *
 * Return: NVJL_ERROR_OUTDATED_LIBRARY if the input or the target is newer than the library.
 * Since: 0.1
 */
nvjl_result nvjl_link_add_data(nvjl_link *link, nvjl_input_type type, const void *data, size_t size,
			       const char *name);

/**
 * nvjl_link_add_file() - add an input from a file (up to 4 GiB) or a pipe (up to 1 GiB)
 *
 * Return: as nvjl_link_add_data(); NVJL_ERROR_INVALID_INPUT if @path cannot be read.
 * Since: 0.1
 */
nvjl_result nvjl_link_add_file(nvjl_link *link, nvjl_input_type type, const char *path);

/**
 * nvjl_link_complete() - link what was added
 *
 * Since: 0.1
 */
nvjl_result nvjl_link_complete(nvjl_link *link);

/**
 * nvjl_link_get_cubin() - the machine code of a completed job
 * @cubin: receives memory that the job owns until it is destroyed; NULL on failure
 * @size: receives its size, 0 on failure; may be NULL
 *
 * Asking for an output that the job does not have is an error, but not a sticky one.
 *
 * Since: 0.1
 */
nvjl_result nvjl_link_get_cubin(nvjl_link *link, const void **cubin, size_t *size);

/**
 * nvjl_link_get_ptx() - the PTX of a job completed with -lto and -ptx
 *
 * As nvjl_link_get_cubin(). The text ends in a NUL, which @size counts.
 *
 * Since: 0.1
 */
nvjl_result nvjl_link_get_ptx(nvjl_link *link, const char **ptx, size_t *size);

/**
 * nvjl_link_get_ltoir() - the LTO-IR of a job completed with -lto
 *
 * As nvjl_link_get_cubin().
 *
 * Return: NVJL_ERROR_OUTDATED_LIBRARY if the library cannot give LTO-IR.
 * Since: 0.1
 */
nvjl_result nvjl_link_get_ltoir(nvjl_link *link, const void **ltoir, size_t *size);

/**
 * nvjl_link_error_log() - the library's error messages, then nvjl's explanation
 * @length: receives the text's length, without its NUL; may be NULL
 *
 * Return: text that the job owns, never NULL. It is valid until the next call of this function on
 *	the job, or until the job is destroyed.
 * Since: 0.1
 */
const char *nvjl_link_error_log(nvjl_link *link, size_t *length);

/**
 * nvjl_link_info_log() - warnings, and what options such as -verbose and -time report
 *
 * As nvjl_link_error_log().
 *
 * Since: 0.1
 */
const char *nvjl_link_info_log(nvjl_link *link, size_t *length);

/*
 * Libraries
 *
 * Several can be open side by side. A failed open still gives a handle, which holds the reason;
 * a job created with it fails with that reason in its log. Close it either way.
 */

/**
 * nvjl_library_open() - find, choose and open a library
 * @library: receives the handle; NULL only when memory ran out
 * @major: 12 or 13; or 0 for the major that the process has already loaded, else the best library
 *
 * The first success for a major is remembered. After a failure the next call searches again.
 *
 * Return: NVJL_ERROR_OUTDATED_LIBRARY if there is no usable library.
 * Since: 0.1
 */
nvjl_result nvjl_library_open(nvjl_library **library, unsigned major);

/**
 * nvjl_library_open_path() - open one file, whatever the NVJL_ variables say
 *
 * As nvjl_library_open(). A relative @path starts at the working directory.
 *
 * Since: 0.1
 */
nvjl_result nvjl_library_open_path(nvjl_library **library, const char *path);

/**
 * nvjl_library_close() - free a handle, or do nothing for NULL. NVIDIA's library stays loaded.
 *
 * Since: 0.1
 */
void nvjl_library_close(nvjl_library *library);

/**
 * nvjl_library_error() - why the open failed: the places searched, each rejection, and the fix
 *
 * Return: text that the handle owns; "" after a successful open.
 * Since: 0.1
 */
const char *nvjl_library_error(const nvjl_library *library);

/**
 * nvjl_library_path() - the library's absolute path, or NULL after a failed open
 *
 * Since: 0.1
 */
const char *nvjl_library_path(const nvjl_library *library);

/**
 * nvjl_library_version() - the library's CUDA release, also where it lacks nvJitLinkVersion
 * @library: a handle, or NULL for the library that nvjl_link_create() takes for NULL
 * @major: may be NULL, as may @minor
 *
 * Return: NVJL_ERROR_OUTDATED_LIBRARY if there is no usable library.
 * Since: 0.1
 */
nvjl_result nvjl_library_version(const nvjl_library *library, unsigned *major, unsigned *minor);

/**
 * nvjl_library_supports() - ask what a library can do
 * @what: a function ("nvJitLinkGetLinkedLTOIR"), a target ("sm_120"), an option ("-no-cache") or
 *	a PTX ISA ("ptx8.7")
 *
 * All but the presence of a function comes from nvjl's table of releases, so an answer costs no
 * link and does not start the driver.
 *
 * Return: 1 for yes; 0 for no, and after a failed open; -1 if nvjl does not know, as for a target
 *	that is newer than nvjl.
 * Since: 0.1
 */
int nvjl_library_supports(const nvjl_library *library, const char *what);

/*
 * Listing
 *
 * A list holds every file that the search meets, usable or not, in the order of the search. None
 * is loaded. Strings belong to the list. An index past the end gives NULL or 0.
 */

/**
 * nvjl_list_create() - search every place that nvjl_library_open() would
 * @list: receives the list, which may be empty; NULL on failure
 *
 * Since: 0.1
 */
nvjl_result nvjl_list_create(nvjl_list **list);

/**
 * nvjl_list_destroy() - free a list, or do nothing for NULL
 *
 * Since: 0.1
 */
void nvjl_list_destroy(nvjl_list *list);

/**
 * nvjl_list_count() - the number of files
 *
 * Since: 0.1
 */
size_t nvjl_list_count(const nvjl_list *list);

/**
 * nvjl_list_path() - a file's absolute path, for nvjl_library_open_path()
 *
 * Since: 0.1
 */
const char *nvjl_list_path(const nvjl_list *list, size_t index);

/**
 * nvjl_list_origin() - what led to a file, such as "LD_LIBRARY_PATH"
 *
 * Since: 0.1
 */
const char *nvjl_list_origin(const nvjl_list *list, size_t index);

/**
 * nvjl_list_rejection() - why a file cannot be used, or NULL if it can
 *
 * Since: 0.1
 */
const char *nvjl_list_rejection(const nvjl_list *list, size_t index);

/**
 * nvjl_list_version() - a file's CUDA release
 * @major: may be NULL, as may @minor
 *
 * Return: 1, or 0 if the file has none.
 * Since: 0.1
 */
int nvjl_list_version(const nvjl_list *list, size_t index, unsigned *major, unsigned *minor);

/**
 * nvjl_list_selected() - 1 if a file is the choice for its major, else 0
 *
 * Since: 0.1
 */
int nvjl_list_selected(const nvjl_list *list, size_t index);

#ifdef __cplusplus
}
#endif

#endif
