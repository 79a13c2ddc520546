/* SPDX-License-Identifier: MIT */
#include "releases/target.h"

#include <stdio.h>

static inline size_t skip(const char *text, size_t size, const char *prefix)
{
	return size > strlen(prefix) && !memcmp(text, prefix, strlen(prefix)) ? strlen(prefix) : 0;
}

size_t nj_target_parse(const char *text, size_t size, struct nj_target *target)
{
	size_t at = skip(text, size, "sm_");
	unsigned number = 0;

	*target = (struct nj_target){ .is_virtual = !at };
	if (!at)
		at = skip(text, size, "compute_") + skip(text, size, "lto_");
	if (!at)
		return 0;

	/* Digits past the fourth change nothing: no target is near that. */
	for (; at < size && nj_is_digit(text[at]); at++)
		number = number < 1000 ? 10 * number + (unsigned)(text[at] - '0') : number;
	if (number < 10)
		return 0;

	target->number = (unsigned short)number;
	if (at < size && text[at] >= 'a' && text[at] <= 'z')
		target->variant = text[at++];
	return at;
}

struct nj_target_string nj_target_format(struct nj_target target)
{
	struct nj_target_string out;

	snprintf(out.text, sizeof(out.text), "%s_%u%.1s", target.is_virtual ? "compute" : "sm",
		 target.number, (char[]){ target.variant, '\0' });
	return out;
}

bool nj_target_serves(struct nj_target code, bool machine_code, struct nj_target wanted)
{
	if (code.variant == 'a')
		return code.number == wanted.number && wanted.variant == 'a';
	if ((machine_code || code.variant) && code.number / 10 != wanted.number / 10)
		return false;
	return code.number <= wanted.number;
}
