/* SPDX-License-Identifier: MIT */
#include "loader/base/text.h"

#include <stdio.h>

char *nj_text_reserve(struct nj_text *text, size_t size)
{
	size_t capacity;
	char *data;

	if (text->failed)
		return NULL;
	if (size < text->capacity - text->length)
		return text->data + text->length;

	capacity = 2 * text->length + size + 128;
	data = size < SIZE_MAX / 4 ? realloc(text->data, capacity) : NULL;
	if (!data) {
		text->failed = true;
		return NULL;
	}
	text->data = data;
	text->capacity = capacity;
	return data + text->length;
}

void nj_text_append(struct nj_text *text, const void *data, size_t size)
{
	char *end = nj_text_reserve(text, size);

	if (!end)
		return;
	memcpy(end, data, size);
	end[size] = '\0';
	text->length += size;
}

void nj_text_puts(struct nj_text *text, const char *string)
{
	nj_text_append(text, string, strlen(string));
}

void nj_text_vprintf(struct nj_text *text, const char *format, va_list args)
{
	va_list again;
	char *end;
	int size;

	va_copy(again, args);
	size = vsnprintf(NULL, 0, format, again);
	va_end(again);
	if (size < 0)
		return;

	end = nj_text_reserve(text, (size_t)size);
	if (end && vsnprintf(end, (size_t)size + 1, format, args) == size)
		text->length += (size_t)size;
}

void nj_text_printf(struct nj_text *text, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	nj_text_vprintf(text, format, args);
	va_end(args);
}

void nj_text_shell(struct nj_text *text, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789_-+.,/:@%";

	if (*word && !word[strspn(word, plain)]) {
		nj_text_puts(text, word);
		return;
	}

	nj_text_puts(text, NJ_SHELL_QUOTE);
	for (; *word; word++) {
		if (*word == *NJ_SHELL_QUOTE)
			nj_text_puts(text, NJ_SHELL_INNER_QUOTE);
		else
			nj_text_append(text, word, 1);
	}
	nj_text_puts(text, NJ_SHELL_QUOTE);
}

void nj_text_escape(struct nj_text *text, const char *string)
{
	for (const unsigned char *c = (const unsigned char *)string; *c; c++) {
		if (*c < ' ' || *c > '~' || *c == '%')
			nj_text_printf(text, "%%%02X", *c);
		else
			nj_text_append(text, c, 1);
	}
}

static int hex_digit(char c)
{
	if (nj_is_digit(c))
		return c - '0';
	return c >= 'A' && c <= 'F' ? c - 'A' + 10 : -1;
}

bool nj_unescape(char *string)
{
	char *out = string;

	while (*string) {
		int high;
		int low;

		if (*string != '%') {
			*out++ = *string++;
			continue;
		}
		high = hex_digit(string[1]);
		low = high < 0 ? -1 : hex_digit(string[2]);
		if (low < 0 || high + low == 0)
			return false;
		*out++ = (char)(16 * high + low);
		string += 3;
	}
	*out = '\0';
	return true;
}
