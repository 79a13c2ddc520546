/* SPDX-License-Identifier: MIT */
/*
 * LTO-IR: a header, a list of tagged values, and scrambled bitcode. Nothing gives the bitcode's
 * length, so a cut inside it shows only when the library parses it.
 *
 *	0 magic   4 container major, minor   6 IR major, minor   12 u16 offset of the tags
 *	16 u32 end of the tags   20 u32 offset of the bitcode
 */
#include "input/formats.h"

#define MAGIC 0x7f4e43edU
#define HEADER_SIZE 24
#define TAG_TARGET 1 /* ten times the target's number */

static bool is_known_layout(const unsigned char *data)
{
	return data[4] == 1;
}

bool nj_ltoir_head(struct nj_code *code, const unsigned char *data, size_t size)
{
	size_t tags;

	if (size < 4 || nj_u32(data) != MAGIC)
		return false;
	*code = (struct nj_code){ .kind = NVJL_INPUT_LTOIR, .format = NJ_FORMAT_LTOIR };
	if (size < HEADER_SIZE || !is_known_layout(data))
		return true;

	code->version = NJ_RELEASE(data[6], data[7]);
	code->toolkit = nj_format_release(NJ_FORMAT_LTOIR, code->version);
	if (nj_release_format(code->toolkit, NJ_FORMAT_LTOIR) != code->version)
		code->toolkit = 0;

	tags = nj_u16(data + 12);
	if (nj_within(tags, 4, size) && nj_u16(data + tags) == TAG_TARGET)
		code->target.number = nj_u16(data + tags + 2) / 10;
	return true;
}

bool nj_ltoir_read(struct nj_code *code, const unsigned char *data, size_t size,
		   const char **damage)
{
	if (!nj_ltoir_head(code, data, size))
		return false;
	if (size < HEADER_SIZE ||
	    (is_known_layout(data) &&
	     (nj_u16(data + 12) >= size || nj_u32(data + 16) >= size || nj_u32(data + 20) >= size)))
		*damage = NJ_TRUNCATED;
	return true;
}
