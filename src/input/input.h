/* SPDX-License-Identifier: MIT */
/*
 * The reader of inputs. It never reads past the given size, takes linear time, allocates nothing,
 * and makes no finding about a format that it does not understand.
 */
#pragma once

#include "loader/platform/file.h"
#include "nvjl.h"
#include "releases/releases.h"

#define NJ_MAX_CODES 64

/* A piece of device code: the whole input, or one entry of a fatbin in it. */
struct nj_code {
	nvjl_input_type kind; /* CUBIN, PTX or LTOIR */
	struct nj_target target;
	enum nj_format format;
	unsigned version;      /* of that format */
	unsigned toolkit;      /* see nj_code_toolkit() */
	bool not_relocatable;  /* known to be machine code that is not relocatable */
	bool opaque;	       /* compressed, so that only the entry's header was read */
	enum nj_quirk barrier; /* releases that have this quirk cannot read it; or 0 */
	struct {
		const unsigned char *data; /* a cubin in LZ4, else NULL */
		size_t size;
		size_t full_size;
	} packed;
};

struct nj_ptx_findings {
	size_t length;	  /* up to the first NUL */
	bool terminated;  /* that NUL lies within the size */
	bool sound_start; /* .version and .target could be read */
	bool has_bom;
	bool mac_lines; /* lines end in CR alone */
	bool non_ascii_comment;
	bool non_ascii_string;
	size_t non_ascii_line; /* the first with such a byte in its code, or 0 */
};

/* An ELF image's symbol table. It is empty if there is none. */
struct nj_symbols {
	const unsigned char *table;
	size_t count;
	const char *names;
	size_t names_size;
};

struct nj_input {
	const unsigned char *data;
	size_t size;
	nvjl_input_type kind; /* NVJL_INPUT_NONE if it is not known */

	/* Each of these completes a sentence that starts with the input's name, or is NULL. */
	const char *guess;  /* what an input of no known kind seems to be */
	const char *damage; /* why the library must not see it */
	const char *loss;   /* why the library would leave code out, and report success */

	bool relocatable; /* its device code is known to be so, even where it is compressed */
	struct nj_ptx_findings ptx;
	struct nj_symbols symbols; /* of a bare cubin */
	size_t code_count;
	bool more_codes;		    /* there were too many different ones to list */
	struct nj_code codes[NJ_MAX_CODES]; /* last, because it is not cleared */
};

void nj_input_read(struct nj_input *input, const void *data, size_t size);

/* Reads an input's file. Returns NULL, or why it failed, which may be written to @buffer. */
const char *nj_input_load(struct nj_file *file, const char *path, char *buffer, size_t size);

/* "PTX", "cubin" and so on; NULL for a value that is no kind of input. */
const char *nj_kind_name(nvjl_input_type kind);

/* The code that the library takes for @target, or NULL. */
const struct nj_code *nj_input_pick(const struct nj_input *input, struct nj_target target,
				    bool lto);

/* Whether there is LTO-IR for @target and nothing else for it, so that it takes -lto. */
bool nj_input_needs_lto(const struct nj_input *input, struct nj_target target);

/* The release that made @code, which is one of @input's; or 0 if it does not say. */
unsigned nj_code_toolkit(const struct nj_input *input, const struct nj_code *code);

/* The oldest release that reads @code, which is one of @input's. */
unsigned nj_code_release(const struct nj_input *input, const struct nj_code *code);

/* Whether @code might be machine code that is not relocatable, hidden by its compression. */
static inline bool nj_code_hides_relocation(const struct nj_input *input,
					    const struct nj_code *code)
{
	return code->opaque && code->kind == NVJL_INPUT_CUBIN && !input->relocatable;
}

/* Writes packed.full_size bytes. False unless they are a whole cubin. */
bool nj_code_unpack(const struct nj_code *code, unsigned char *cubin);

/* "sm_80" for machine code, "compute_80" for PTX, "lto_80" for LTO-IR. */
struct nj_target_string nj_code_target(const struct nj_code *code);

typedef void nj_function_fn(void *context, const char *name, size_t length, bool kernel);

/* Calls @fn with each function that a bare PTX or cubin defines, and that must be unique. */
void nj_input_functions(const struct nj_input *input, nj_function_fn *fn, void *context);

typedef bool nj_member_fn(void *context, const unsigned char *data, size_t size);

/* Calls @fn with each member of an archive, until it returns false. False if it is cut short. */
bool nj_archive_members(const struct nj_input *input, nj_member_fn *fn, void *context);

/* Whether a library with @quirks needs PTX repaired. */
bool nj_ptx_needs_repair(const struct nj_input *input, unsigned quirks);

/* Repairs @text, a copy of the PTX with two spare bytes. Returns its size, with the NUL. */
size_t nj_ptx_repair(const struct nj_input *input, unsigned quirks, unsigned char *text);
