/* SPDX-License-Identifier: MIT */
#include "loader/base/path.h"
#include "unit.h"

static void assert_becomes(bool (*cut)(char *), const char *from, const char *to)
{
	char path[PATH_MAX];

	nj_path_format(path, "%s", from);
	assert_int_equal(cut(path), to != NULL);
	if (to)
		assert_string_equal(path, to);
}

static bool tidy(char *path)
{
	nj_path_tidy(path);
	return true;
}

static void tidying(void **state)
{
	(void)state;
	assert_becomes(tidy, "//a/./b/../c/", "/a/c");
	assert_becomes(tidy, "/../..", "/");
	assert_becomes(tidy, "/a/..b/.c", "/a/..b/.c");
}

static void prefixes_and_sites(void **state)
{
	(void)state;
	assert_becomes(nj_path_up, "/a", NULL);
	assert_becomes(nj_path_prefix, "/p/bin/x", "/p");
	assert_becomes(nj_path_prefix, "/p/lib/nvjl/12/x", "/p");
	assert_becomes(nj_path_site, "/p/lib/python3/dist-packages/a/b",
		       "/p/lib/python3/dist-packages");
	assert_becomes(nj_path_site, "/p/site-packages-old/a", NULL);
}

static void distribution(void **state)
{
	(void)state;
	assert_true(nj_path_in_distribution("/usr/lib/x86_64-linux-gnu/x"));
	assert_true(nj_path_in_distribution("/usr/lib64/x"));
	assert_false(nj_path_in_distribution("/usr/local/lib/x"));
	assert_false(nj_path_in_distribution("/usr/library/x"));
}

static void too_long_is_refused(void **state)
{
	char path[PATH_MAX];

	(void)state;
	assert_true(nj_path_format(path, "%*s", PATH_MAX - 1, ""));
	assert_false(nj_path_format(path, "%*s", PATH_MAX, ""));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tidying),
		cmocka_unit_test(prefixes_and_sites),
		cmocka_unit_test(distribution),
		cmocka_unit_test(too_long_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
