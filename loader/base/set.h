/* SPDX-License-Identifier: MIT */
/* A hash set of byte strings, each with a number. Zero-initialise it. */
#pragma once

#include "loader/base/text.h"

struct nj_set_slot {
	size_t key; /* offset in the keys, plus one; 0 for a free slot */
	size_t length;
	uint32_t hash;
	uint32_t value;
};

struct nj_set {
	struct nj_set_slot *slots;
	size_t capacity;
	size_t count;
	struct nj_text keys;
};

/*
 * Returns 1 if the key is new; 0 if it was there, and then *value becomes the number that it has;
 * -1 if memory ran out. @value may be NULL.
 */
int nj_set_add(struct nj_set *set, const void *key, size_t length, uint32_t *value);

struct nj_set_slot *nj_set_find(const struct nj_set *set, const void *key, size_t length);

/* The key of a slot that is in use, with a NUL after it. */
static inline const char *nj_set_key(const struct nj_set *set, const struct nj_set_slot *slot)
{
	return set->keys.data + slot->key - 1;
}

void nj_set_free(struct nj_set *set);
