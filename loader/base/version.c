/* SPDX-License-Identifier: MIT */
#include "loader/base/version.h"

#include <stdio.h>

#include "loader/base/basics.h"

enum order {
	BELOW = 1,
	SAME = 2,
	ABOVE = 4,
};

int nj_version_parse(const char *text, char separator, struct nj_version *version, const char **end)
{
	static const size_t widths[] = { 3, 3, 6 };
	unsigned parts[3] = { 0 };
	int count = 0;

	while (count < 3 && (!count || *text == separator)) {
		const char *digits = count ? text + 1 : text;
		size_t width = 0;

		while (nj_is_digit(digits[width]))
			width++;
		if (!width || width > widths[count])
			break;
		for (text = digits; width--; text++)
			parts[count] = 10 * parts[count] + (unsigned)(*text - '0');
		count++;
	}

	version->release = NJ_RELEASE(parts[0], parts[1]);
	version->patch = count == 3 ? (int)parts[2] : NJ_NO_PATCH;
	if (end)
		*end = text;
	return count;
}

struct nj_version_string nj_version_format(struct nj_version version)
{
	struct nj_version_string out;

	if (version.patch == NJ_NO_PATCH)
		snprintf(out.text, sizeof(out.text), "%u.%u", NJ_DOTTED(version.release));
	else
		snprintf(out.text, sizeof(out.text), "%u.%u.%d", NJ_DOTTED(version.release),
			 version.patch);
	return out;
}

bool nj_version_newer(struct nj_version a, struct nj_version b)
{
	if (a.release != b.release)
		return a.release > b.release;
	return b.patch != NJ_NO_PATCH && a.patch > b.patch;
}

/* Reads an operator, and returns the orders that satisfy it. None means "==". */
static unsigned read_operator(const char **text)
{
	static const struct {
		char name[3];
		unsigned char orders;
	} operators[] = {
		{ "<=", BELOW | SAME }, { ">=", ABOVE | SAME }, { "!=", BELOW | ABOVE },
		{ "==", SAME },		{ "<", BELOW },		{ ">", ABOVE },
		{ "=", SAME },
	};

	for (size_t i = 0; i < NJ_COUNT(operators); i++) {
		if (nj_starts_with(*text, operators[i].name)) {
			*text += strlen(operators[i].name);
			return operators[i].orders;
		}
	}
	return SAME;
}

/* Compares at the precision that the bound was written with: 12.8.93 is "12.8", and "12". */
static enum nj_match match_clause(struct nj_version version, unsigned orders,
				  struct nj_version bound, int parts)
{
	long difference = (long)version.release - (long)bound.release;
	enum order order;

	if (parts == 1)
		difference -= (long)NJ_MINOR(version.release);
	if (parts == 3 && !difference) {
		if (version.patch == NJ_NO_PATCH)
			return NJ_MATCH_NEEDS_PATCH;
		difference = version.patch - bound.patch;
	}
	order = difference < 0 ? BELOW : difference ? ABOVE : SAME;
	return orders & order ? NJ_MATCH_YES : NJ_MATCH_NO;
}

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, " \t");
}

enum nj_match nj_version_match(const char *range, struct nj_version version)
{
	enum nj_match worst = NJ_MATCH_YES;

	for (;;) {
		struct nj_version bound;
		enum nj_match match;
		unsigned orders;
		int parts;

		range = skip_blanks(range);
		orders = read_operator(&range);
		parts = nj_version_parse(skip_blanks(range), '.', &bound, &range);
		if (!parts)
			return NJ_MATCH_MALFORMED;

		match = match_clause(version, orders, bound, parts);
		if (match < worst)
			worst = match;

		range = skip_blanks(range);
		if (!*range)
			return worst;
		if (*range++ != ',')
			return NJ_MATCH_MALFORMED;
	}
}
