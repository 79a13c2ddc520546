/* SPDX-License-Identifier: MIT */
#include "cli.h"

#define MAX_COLUMNS 8

static void print_escaped(FILE *stream, const char *text, const char *allowed)
{
	for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
		if ((*c < ' ' || *c == 127) && !strchr(allowed, *c))
			fprintf(stream, "\\x%02x", *c);
		else
			putc(*c, stream);
	}
}

void print_text(FILE *stream, const char *text)
{
	print_escaped(stream, text, "\n\t");
}

static void print_formatted(FILE *stream, const char *lead, const char *format, va_list args)
	NJ_PRINTF(3, 0);

static void print_formatted(FILE *stream, const char *lead, const char *format, va_list args)
{
	struct nj_text text = { 0 };

	nj_text_vprintf(&text, format, args);
	fputs(lead, stream);
	print_text(stream, nj_text_string(&text));
	putc('\n', stream);
	nj_text_free(&text);
}

int fail(const char *format, ...)
{
	va_list args;

	fflush(stdout);
	va_start(args, format);
	print_formatted(stderr, "nvjl: ", format, args);
	va_end(args);
	return EXIT_FAILED;
}

void print_line(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_formatted(stdout, "", format, args);
	va_end(args);
}

static size_t width_of(const char *text)
{
	size_t width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

void print_table(const struct strings *cells, size_t columns)
{
	size_t widths[MAX_COLUMNS] = { 0 };

	for (size_t i = 0; i < cells->count; i++) {
		if (width_of(cells->items[i]) > widths[i % columns])
			widths[i % columns] = width_of(cells->items[i]);
	}
	for (size_t i = 0; i < cells->count; i++) {
		print_escaped(stdout, cells->items[i], "");
		if (i % columns == columns - 1)
			putchar('\n');
		else
			printf("%*s", (int)(widths[i % columns] - width_of(cells->items[i]) + 2),
			       "");
	}
}

/* The length of the UTF-8 sequence at @c, or 0 if it is malformed, overlong or a surrogate. */
static size_t sequence_length(const unsigned char *c)
{
	size_t length = *c >= 0xf0 ? 4 : *c >= 0xe0 ? 3 : 2;

	if (*c < 0xc2 || *c > 0xf4 || (*c == 0xe0 && c[1] < 0xa0) || (*c == 0xed && c[1] > 0x9f) ||
	    (*c == 0xf0 && c[1] < 0x90) || (*c == 0xf4 && c[1] > 0x8f))
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((c[i] & 0xc0) != 0x80)
			return 0;
	}
	return length;
}

void json_string(const char *text)
{
	if (!text) {
		fputs("null", stdout);
		return;
	}

	putchar('"');
	for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
		size_t length = *c < 128 ? 1 : sequence_length(c);

		if (*c == '"' || *c == '\\')
			printf("\\%c", *c);
		else if (*c < ' ' || *c == 127 || !length)
			printf("\\u%04x", length ? *c : 0xdc00U + *c);
		else
			c += fwrite(c, length, 1, stdout) ? length - 1 : 0;
	}
	putchar('"');
}

void json_member(const char *before, const char *key, const char *text)
{
	printf("%s\"%s\": ", before, key);
	json_string(text);
}

const char *json_bool(bool value)
{
	return value ? "true" : "false";
}
