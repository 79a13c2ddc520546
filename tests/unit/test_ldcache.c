/* SPDX-License-Identifier: MIT */
#include "loader/platform/linux/ldcache.h"
#include "unit.h"

struct cache {
	char magic[20];
	uint32_t count;
	uint32_t unread[6];
	struct {
		uint32_t flags, name, path, unread[3];
	} entries[2];
	char other[16];
	char ours[24];
};

#define AT(member, skip) (offsetof(struct cache, member) + (skip))

static const struct cache cache = {
	.magic = { 'g', 'l', 'i', 'b', 'c', '-', 'l', 'd', '.', 's',
		   'o', '.', 'c', 'a', 'c', 'h', 'e', '1', '.', '1' },
	.count = 2,
	.entries = { { .name = AT(other, 3), .path = AT(other, 0) },
		     { .name = AT(ours, 3), .path = AT(ours, 0) } },
	.other = "/x/libm.so.6",
	.ours = "/y/libnvJitLink.so.12",
};

static void count(void *context, const char *path)
{
	assert_string_equal(path, cache.ours);
	++*(int *)context;
}

/* The copy has exactly this size, so that a sanitizer sees a read past it. */
static int found_in(const void *data, size_t size)
{
	unsigned char *copy = malloc(size);
	int found = 0;

	nj_ldcache_parse(memcpy(copy, data, size), size, "libnvJitLink.so", count, &found);
	free(copy);
	return found;
}

static void every_cut(void **state)
{
	(void)state;
	for (size_t size = 1; size <= sizeof(cache); size++)
		assert_int_equal(found_in(&cache, size), size > AT(ours, strlen(cache.ours)));
}

static void after_a_table_in_the_old_format(void **state)
{
	struct {
		char magic[12];
		uint32_t count;
		char entry_and_padding[16];
		struct cache cache;
	} both = { "ld.so-1.7.0", 1, "", cache };

	(void)state;
	assert_int_equal(found_in(&both, sizeof(both)), 1);
	both.count = UINT32_MAX;
	assert_int_equal(found_in(&both, sizeof(both)), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_cut),
		cmocka_unit_test(after_a_table_in_the_old_format),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
