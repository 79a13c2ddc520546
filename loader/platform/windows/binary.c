/* SPDX-License-Identifier: MIT */
/* On Windows a binary is a PE file, which pe_file.c reads. */
#include "loader/platform/binary.h"

#include <errno.h>
#include <stdio.h>

#include "loader/platform/windows/handle.h"
#include "loader/platform/windows/pe_file.h"

struct nj_binary {
	struct nj_pe pe; /* its source is the file's handle */
	struct nj_file_id id;
};

static bool read_at(void *handle, uint64_t offset, void *buffer, size_t size)
{
	OVERLAPPED place = { .Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32) };
	DWORD got;

	return ReadFile(handle, buffer, (DWORD)size, &got, &place) && got == size;
}

enum nj_binary_status nj_binary_open(struct nj_binary **binary, const char *path)
{
	HANDLE handle = nj_handle_open(path, GENERIC_READ, OPEN_EXISTING, 0);
	enum nj_binary_status status = NJ_BINARY_NOT_A_FILE;

	if (handle == INVALID_HANDLE_VALUE) {
		errno = nj_last_errno();
		return NJ_BINARY_UNREADABLE;
	}
	*binary = malloc(sizeof(**binary));
	if (!*binary) {
		CloseHandle(handle);
		errno = ENOMEM;
		return NJ_BINARY_UNREADABLE;
	}

	(*binary)->pe.read = read_at;
	(*binary)->pe.source = handle;
	if (nj_handle_kind(handle, &(*binary)->pe.size, &(*binary)->id) == NJ_FILE_REGULAR)
		status = nj_pe_open(&(*binary)->pe);
	if (status != NJ_BINARY_OK)
		nj_binary_close(*binary);
	return status;
}

void nj_binary_close(struct nj_binary *binary)
{
	CloseHandle(binary->pe.source);
	free(binary);
}

uint64_t nj_binary_size(const struct nj_binary *binary)
{
	return binary->pe.size;
}

struct nj_file_id nj_binary_id(const struct nj_binary *binary)
{
	return binary->id;
}

bool nj_binary_read(const struct nj_binary *binary, uint64_t offset, void *buffer, size_t size)
{
	return nj_pe_read(&binary->pe, offset, buffer, size);
}

uint64_t nj_binary_constants(const struct nj_binary *binary)
{
	return nj_pe_constants(&binary->pe);
}

enum nj_binary_status nj_binary_exports(const struct nj_binary *binary, nj_export_fn *fn,
					void *context)
{
	return nj_pe_exports(&binary->pe, fn, context);
}

bool nj_binary_name(const struct nj_binary *binary, char *out, size_t size)
{
	return nj_pe_name(&binary->pe, out, size);
}

bool nj_binary_run_path(const struct nj_binary *binary, char *out, size_t size)
{
	(void)binary;
	return (size_t)snprintf(out, size, NJ_BESIDE_THE_PROGRAM) < size;
}

bool nj_binary_description(const struct nj_binary *binary, char *out, size_t size)
{
	return nj_pe_description(&binary->pe, out, size);
}
