/* SPDX-License-Identifier: MIT */
/* Reads a shared library or a program without loading it. Nothing in the file is trusted. */
#pragma once

#include "loader/platform/file.h"

enum nj_binary_status {
	NJ_BINARY_OK,
	NJ_BINARY_UNREADABLE, /* errno says why */
	NJ_BINARY_NOT_A_FILE,
	NJ_BINARY_EMPTY,
	NJ_BINARY_OTHER_FORMAT,
	NJ_BINARY_FOREIGN, /* for another machine type */
	NJ_BINARY_NOT_DYNAMIC,
	NJ_BINARY_DAMAGED,
};

struct nj_binary;

/* Only after NJ_BINARY_OK is there anything to close. It never blocks, not even on a pipe. */
enum nj_binary_status nj_binary_open(struct nj_binary **binary, const char *path);
void nj_binary_close(struct nj_binary *binary);

uint64_t nj_binary_size(const struct nj_binary *binary);
struct nj_file_id nj_binary_id(const struct nj_binary *binary);

/* Reads exactly @size bytes. */
bool nj_binary_read(const struct nj_binary *binary, uint64_t offset, void *buffer, size_t size);

/* Where in the file its constants start, or 0. */
uint64_t nj_binary_constants(const struct nj_binary *binary);

typedef void nj_export_fn(void *context, const char *name);

/* Calls @fn with each name that the file exports. */
enum nj_binary_status nj_binary_exports(const struct nj_binary *binary, nj_export_fn *fn,
					void *context);

/* Each of these is false if the file has no such string, or if it does not fit. */

/* The name by which others ask for the library. */
bool nj_binary_name(const struct nj_binary *binary, char *out, size_t size);

/* Where it says that its libraries are, as nj_places_on_run_path() takes it. */
bool nj_binary_run_path(const struct nj_binary *binary, char *out, size_t size);

/* The maker's one-line description. */
bool nj_binary_description(const struct nj_binary *binary, char *out, size_t size);
