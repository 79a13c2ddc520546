/* SPDX-License-Identifier: MIT */
/* A growing string. A failed allocation is remembered, so callers check once, or not at all. */
#pragma once

#include <stdarg.h>

#include "loader/base/basics.h"

struct nj_text {
	char *data;
	size_t length;
	size_t capacity;
	bool failed;
};

/* Room for @size more bytes and a NUL, or NULL. The caller adds what it wrote to the length. */
char *nj_text_reserve(struct nj_text *text, size_t size);

void nj_text_append(struct nj_text *text, const void *data, size_t size);
void nj_text_puts(struct nj_text *text, const char *string);
void nj_text_printf(struct nj_text *text, const char *format, ...) NJ_PRINTF(2, 3);
void nj_text_vprintf(struct nj_text *text, const char *format, va_list args) NJ_PRINTF(2, 0);

/* Appends @word so that the user's shell reads it back as one word. */
void nj_text_shell(struct nj_text *text, const char *word);

/* Appends @string as printable ASCII: any other byte, and '%', becomes %XX. */
void nj_text_escape(struct nj_text *text, const char *string);

/* Undoes nj_text_escape() in place. False if @string is malformed. */
bool nj_unescape(char *string);

static inline void nj_text_free(struct nj_text *text)
{
	nj_free(text->data);
	*text = (struct nj_text){ 0 };
}

static inline const char *nj_text_string(const struct nj_text *text)
{
	return text->length ? text->data : "";
}
