/* SPDX-License-Identifier: MIT */
#include "loader/base/set.h"

/* FNV-1a */
static uint32_t hash_of(const unsigned char *key, size_t length)
{
	uint32_t hash = 2166136261U;

	for (size_t i = 0; i < length; i++)
		hash = (hash ^ key[i]) * 16777619U;
	return hash;
}

/* The slot that holds the key, or the free one where it belongs. */
static struct nj_set_slot *probe(const struct nj_set *set, const void *key, size_t length,
				 uint32_t hash)
{
	for (size_t i = hash;; i++) {
		struct nj_set_slot *slot = &set->slots[i & (set->capacity - 1)];

		if (!slot->key)
			return slot;
		if (slot->hash == hash && slot->length == length &&
		    memcmp(nj_set_key(set, slot), key, length) == 0)
			return slot;
	}
}

static bool grow(struct nj_set *set)
{
	struct nj_set bigger = *set;
	size_t size;

	bigger.capacity = set->capacity ? 2 * set->capacity : 4;
	size = bigger.capacity * sizeof(*bigger.slots);
	bigger.slots = calloc(1, size);
	if (!bigger.slots)
		return false;

	for (size_t i = 0; i < set->capacity; i++) {
		const struct nj_set_slot *slot = &set->slots[i];

		if (slot->key)
			*probe(&bigger, nj_set_key(set, slot), slot->length, slot->hash) = *slot;
	}
	free(set->slots);
	*set = bigger;
	return true;
}

int nj_set_add(struct nj_set *set, const void *key, size_t length, uint32_t *value)
{
	uint32_t hash = hash_of(key, length);
	size_t offset = set->keys.length;
	struct nj_set_slot *slot;

	if (2 * set->count >= set->capacity && !grow(set))
		return -1;

	slot = probe(set, key, length, hash);
	if (slot->key) {
		if (value)
			*value = slot->value;
		return 0;
	}

	nj_text_append(&set->keys, key, length);
	nj_text_append(&set->keys, "", 1);
	if (set->keys.failed)
		return -1;
	*slot = (struct nj_set_slot){ offset + 1, length, hash, value ? *value : 0 };
	set->count++;
	return 1;
}

struct nj_set_slot *nj_set_find(const struct nj_set *set, const void *key, size_t length)
{
	struct nj_set_slot *slot;

	if (!set->count)
		return NULL;
	slot = probe(set, key, length, hash_of(key, length));
	return slot->key ? slot : NULL;
}

void nj_set_free(struct nj_set *set)
{
	nj_free(set->slots);
	nj_text_free(&set->keys);
	*set = (struct nj_set){ 0 };
}
