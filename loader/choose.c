/* SPDX-License-Identifier: MIT */
/* Which of the libraries that were found is the one to use. */
#include "loader/search.h"

static bool eligible(const struct nj_search *search, const struct nj_candidate *candidate,
		     unsigned major)
{
	const struct nj_request *request = &search->request;
	unsigned release = candidate->identity.version.release;

	return candidate->identity.verdict == NJ_USABLE && candidate->tier <= search->reached &&
	       (!major || NJ_MAJOR(release) == major) &&
	       (!request->first || (request->first <= release && release <= request->last));
}

/*
 * An earlier tier beats a newer version, so a locked environment keeps its library when someone
 * installs a toolkit. Only being too old for the caller outweighs that.
 */
static bool better(const struct nj_candidate *a, const struct nj_candidate *b, unsigned built_for)
{
	bool a_suffices = a->identity.version.release >= built_for;
	bool b_suffices = b->identity.version.release >= built_for;

	if (a_suffices != b_suffices)
		return a_suffices;
	if (a->tier != b->tier)
		return a->tier < b->tier;
	return nj_version_newer(a->identity.version, b->identity.version);
}

struct nj_candidate *nj_choose(const struct nj_search *search, unsigned major)
{
	struct nj_candidate *best = NULL;

	for (size_t i = 0; i < search->count; i++) {
		struct nj_candidate *candidate = &search->candidates[i];

		if (eligible(search, candidate, major) &&
		    (!best || better(candidate, best, search->request.built_for)))
			best = candidate;
	}
	return best;
}

bool nj_selected(const struct nj_search *search, const struct nj_candidate *candidate)
{
	return candidate->identity.verdict == NJ_USABLE &&
	       nj_choose(search, NJ_MAJOR(candidate->identity.version.release)) == candidate;
}
