/* SPDX-License-Identifier: MIT */
#include "loader/base/set.h"
#include "unit.h"

static void escaping_loses_nothing(void **state)
{
	(void)state;
	for (int round = 0; round < 2000; round++) {
		struct nj_text text = { 0 };
		char bytes[20] = "";

		for (size_t i = next_random() % 19 + 1; i--;)
			bytes[i] = (char)(next_random() % 255 + 1);
		nj_text_escape(&text, bytes);
		for (size_t i = 0; i < text.length; i++)
			assert_in_range(text.data[i], ' ', '~');
		assert_true(nj_unescape(text.data));
		assert_string_equal(text.data, bytes);
		nj_text_free(&text);
	}
}

static void malformed_escapes(void **state)
{
	char cases[][4] = { "%", "%4", "%zz", "%00" };

	(void)state;
	for (size_t i = 0; i < NJ_COUNT(cases); i++)
		assert_false(nj_unescape(cases[i]));
}

static void shell_words(void **state)
{
	static const char *const words[] = { "/plain/x.so", "", "it's $x" };
	struct nj_text text = { 0 };

	(void)state;
	for (size_t i = 0; i < NJ_COUNT(words); i++) {
		nj_text_shell(&text, words[i]);
		nj_text_puts(&text, "|");
	}
	assert_string_equal(text.data, *NJ_SHELL_QUOTE == '"' ? "/plain/x.so|\"\"|\"it's $x\"|"
							      : "/plain/x.so|''|'it'\\''s $x'|");
	nj_text_free(&text);
}

static void set_agrees_with_an_array(void **state)
{
	static uint32_t model[3000];
	struct nj_set set = { 0 };

	(void)state;
	for (uint32_t turn = 1; turn < 10000; turn++) {
		uint32_t key = next_random() % NJ_COUNT(model);
		uint32_t value = turn;

		assert_int_equal(nj_set_add(&set, &key, sizeof(key), &value), !model[key]);
		if (!model[key])
			model[key] = turn;
		assert_int_equal(value, model[key]);
	}
	nj_set_free(&set);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(escaping_loses_nothing),
		cmocka_unit_test(malformed_escapes),
		cmocka_unit_test(shell_words),
		cmocka_unit_test(set_agrees_with_an_array),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
