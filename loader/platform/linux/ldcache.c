/* SPDX-License-Identifier: MIT */
#include "loader/platform/linux/ldcache.h"

#include "loader/platform/file.h"

#define MAX_CACHE (64U << 20)

#define MAGIC "glibc-ld.so.cache1.1"
#define HEADER_SIZE 48
#define ENTRY_SIZE 24

/* Before glibc 2.32, a table in an older format comes first. */
#define OLD_MAGIC "ld.so-1.7.0"
#define OLD_HEADER_SIZE 16
#define OLD_ENTRY_SIZE 12

static const char *string_at(const unsigned char *data, size_t size, uint32_t offset)
{
	if (offset >= size)
		return NULL;
	size -= offset;
	if (!memchr(data + offset, '\0', size < PATH_MAX ? size : PATH_MAX))
		return NULL;
	return (const char *)data + offset;
}

void nj_ldcache_parse(const unsigned char *data, size_t size, const char *start, nj_path_fn *fn,
		      void *context)
{
	uint64_t count;

	if (size >= OLD_HEADER_SIZE && memcmp(data, OLD_MAGIC, strlen(OLD_MAGIC)) == 0) {
		uint64_t end = OLD_HEADER_SIZE + OLD_ENTRY_SIZE * (uint64_t)nj_u32(data + 12);

		end = (end + 7) & ~UINT64_C(7);
		if (end > size)
			return;
		data += end;
		size -= end;
	}
	if (size < HEADER_SIZE || memcmp(data, MAGIC, strlen(MAGIC)) != 0)
		return;

	count = nj_u32(data + strlen(MAGIC));
	if (!nj_within(HEADER_SIZE, count * ENTRY_SIZE, size))
		return;

	for (size_t i = 0; i < count; i++) {
		const unsigned char *entry = data + HEADER_SIZE + i * ENTRY_SIZE;
		const char *name = string_at(data, size, nj_u32(entry + 4));
		const char *path;

		if (!name || !nj_starts_with(name, start))
			continue;
		path = string_at(data, size, nj_u32(entry + 8));
		if (path && *path == '/')
			fn(context, path);
	}
}

void nj_ldcache_each(const char *start, nj_path_fn *fn, void *context)
{
	struct nj_file cache;

	if (nj_file_read(&cache, "/etc/ld.so.cache", MAX_CACHE, 0) != 0)
		return;
	nj_ldcache_parse(cache.data, cache.size, start, fn, context);
	free(cache.data);
}
