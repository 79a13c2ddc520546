/* SPDX-License-Identifier: MIT */
#include "api/api.h"
#include "loader/search.h"

struct nvjl_list {
	struct nj_search search;
};

NJ_EXPORT nvjl_result nvjl_list_create(nvjl_list **list)
{
	struct nj_request request = { .caller = __builtin_return_address(0) };

	if (!list)
		return NVJL_ERROR_NULL_INPUT;
	*list = malloc(sizeof(**list));
	if (!*list)
		return NVJL_ERROR_INTERNAL;

	nj_search_init(&(*list)->search, &request);
	nj_find_all(&(*list)->search);
	if (!(*list)->search.out_of_memory)
		return NVJL_SUCCESS;
	nvjl_list_destroy(*list);
	*list = NULL;
	return NVJL_ERROR_INTERNAL;
}

NJ_EXPORT void nvjl_list_destroy(nvjl_list *list)
{
	if (list)
		nj_search_free(&list->search);
	free(list);
}

NJ_EXPORT size_t nvjl_list_count(const nvjl_list *list)
{
	return list ? list->search.count : 0;
}

static const struct nj_candidate *at(const nvjl_list *list, size_t index)
{
	return list && index < list->search.count ? &list->search.candidates[index] : NULL;
}

NJ_EXPORT const char *nvjl_list_path(const nvjl_list *list, size_t index)
{
	const struct nj_candidate *candidate = at(list, index);

	return candidate ? candidate->path : NULL;
}

NJ_EXPORT const char *nvjl_list_origin(const nvjl_list *list, size_t index)
{
	const struct nj_candidate *candidate = at(list, index);

	return candidate ? candidate->origin : NULL;
}

NJ_EXPORT const char *nvjl_list_rejection(const nvjl_list *list, size_t index)
{
	const struct nj_candidate *candidate = at(list, index);

	if (!candidate || candidate->identity.verdict == NJ_USABLE)
		return NULL;
	return candidate->identity.reason;
}

NJ_EXPORT int nvjl_list_version(const nvjl_list *list, size_t index, unsigned *major,
				unsigned *minor)
{
	const struct nj_candidate *candidate = at(list, index);
	unsigned release = candidate ? candidate->identity.version.release : 0;

	if (major)
		*major = NJ_MAJOR(release);
	if (minor)
		*minor = NJ_MINOR(release);
	return release != 0;
}

NJ_EXPORT int nvjl_list_selected(const nvjl_list *list, size_t index)
{
	const struct nj_candidate *candidate = at(list, index);

	return candidate && nj_selected(&list->search, candidate);
}
