/* SPDX-License-Identifier: MIT */
/*
 * contents->definitions lists the symbols as they come: for each piece of code an entry with its
 * input's label, and then one for each symbol. An entry is a byte of flags and a string.
 *
 * Most jobs have one input, so the set contents->names is filled only when a second piece or the
 * check of the output needs it. There, a name's number holds its flags and the offset of its label.
 */
#include "link/check/definitions.h"

#include "releases/options.h"

enum {
	IS_KERNEL = 1 << 0,
	IS_VARIABLE = 1 << 1,
	IS_UNIQUE = 1 << 2,
	/* The library may rightly drop a kernel of an object, if the host code does not use it. */
	IN_BARE_INPUT = 1 << 3,
	IN_OUTPUT = 1 << 4,
	FLAG_BITS = 5,

	IS_LABEL = 1 << FLAG_BITS,
};

struct listing {
	struct nj_text *definitions;
	unsigned flags; /* that all its symbols have */
};

static void list(struct nj_text *definitions, unsigned flags, const char *name, size_t length)
{
	char *entry = nj_text_reserve(definitions, length + 2);

	if (!entry)
		return;
	entry[0] = (char)flags;
	memcpy(entry + 1, name, length);
	entry[length + 1] = '\0';
	definitions->length += length + 2;
}

static void list_symbol(void *context, const struct nj_definition *symbol)
{
	const struct listing *listing = context;

	list(listing->definitions,
	     listing->flags | (symbol->kind == NJ_KERNEL ? IS_KERNEL : 0) |
		     (symbol->kind == NJ_VARIABLE ? IS_VARIABLE : 0) |
		     (symbol->unique ? IS_UNIQUE : 0),
	     symbol->name, symbol->length);
}

static const char *label_of(const struct nj_contents *contents, uint32_t number)
{
	return contents->definitions.data + (number >> FLAG_BITS);
}

static void enter_again(struct nj_contents *contents, const char *name, uint32_t number,
			struct nj_text *clash)
{
	struct nj_set_slot *slot = nj_set_find(&contents->names, name, strlen(name));

	if (!(slot->value & IS_UNIQUE))
		slot->value = number;
	/* Twice in one piece is an error that the library reports well. */
	else if ((number & IS_UNIQUE) && (number ^ slot->value) >> FLAG_BITS && clash &&
		 !clash->length)
		nj_text_printf(clash,
			       "'%.4096s' is defined in both %s and %s; remove one definition.",
			       name, label_of(contents, slot->value), label_of(contents, number));
}

/* Enters what is not yet in the set. @clash may be NULL. False if memory ran out. */
static bool catch_up(struct nj_contents *contents, struct nj_text *clash)
{
	uint32_t label = 0;

	while (contents->entered < contents->definitions.length) {
		const char *entry = contents->definitions.data + contents->entered;
		size_t length = strlen(entry + 1);
		uint32_t number = label | (unsigned char)*entry;
		int added = 1;

		if (*entry == IS_LABEL)
			label = (uint32_t)(contents->entered + 1) << FLAG_BITS;
		else
			added = nj_set_add(&contents->names, entry + 1, length,
					   &(uint32_t){ number });
		if (added < 0)
			return false;
		if (!added)
			enter_again(contents, entry + 1, number, clash);
		contents->entered += length + 2;
	}
	return true;
}

bool nj_definitions_add(struct nj_contents *contents, const struct nj_input *bare,
			const char *label, bool is_input, struct nj_text *clash)
{
	struct listing listing = { &contents->definitions, is_input ? IN_BARE_INPUT : 0 };
	bool is_first = !contents->definitions.length;

	if (contents->definitions.length >= UINT32_MAX >> FLAG_BITS)
		return true;
	if (!catch_up(contents, NULL))
		return false;
	list(&contents->definitions, IS_LABEL, label, strlen(label));
	nj_input_definitions(bare, list_symbol, &listing);
	return !contents->definitions.failed && (is_first || catch_up(contents, clash)) &&
	       !clash->failed;
}

void nj_definitions_undo(struct nj_contents *contents, size_t length)
{
	contents->definitions.length = length;
	if (contents->entered > length) {
		nj_set_free(&contents->names);
		contents->entered = 0;
	}
}

void nj_definitions_kernels(const struct nj_contents *contents, nj_definition_fn *fn, void *context)
{
	size_t length;

	for (size_t at = 0; at < contents->definitions.length; at += length + 2) {
		const char *entry = contents->definitions.data + at;

		length = strlen(entry + 1);
		if (*entry & IS_KERNEL)
			fn(context, &(struct nj_definition){ entry + 1, length, NJ_KERNEL,
							     *entry & IS_UNIQUE });
	}
}

static void tick(void *names, const struct nj_definition *symbol)
{
	struct nj_set_slot *slot = nj_set_find(names, symbol->name, symbol->length);

	if (slot)
		slot->value |= IN_OUTPUT;
}

/* A name that has all of @flags, and is in the output only if they say so. @patterns may be NULL.
 */
static const struct nj_set_slot *find_with(const struct nj_set *names, unsigned flags,
					   const char *patterns)
{
	for (size_t i = 0; i < names->capacity; i++) {
		const struct nj_set_slot *slot = &names->slots[i];

		if (slot->key && (slot->value & (flags | IN_OUTPUT)) == flags &&
		    (!patterns || nj_patterns_match(patterns, nj_set_key(names, slot))))
			return slot;
	}
	return NULL;
}

bool nj_definitions_find_lost(struct nj_contents *contents, const struct nj_input *output,
			      bool whole_inputs, struct nj_lost *lost)
{
	const struct nj_set *names = &contents->names;
	const struct nj_set_slot *slot;

	*lost = (struct nj_lost){ 0 };
	if (!catch_up(contents, NULL))
		return false;
	nj_input_definitions(output, tick, &contents->names);

	slot = find_with(names, whole_inputs ? IS_KERNEL : IS_KERNEL | IS_UNIQUE | IN_BARE_INPUT,
			 contents->picked.data);
	/* An option may prune a variable, so it shows a loss only if nothing else got through. */
	if (!slot && whole_inputs && !contents->picked.length &&
	    !find_with(names, IS_UNIQUE | IN_OUTPUT, NULL))
		slot = find_with(names, IS_VARIABLE, NULL);
	if (slot)
		*lost = (struct nj_lost){ nj_set_key(names, slot),
					  label_of(contents, slot->value) };
	return true;
}
