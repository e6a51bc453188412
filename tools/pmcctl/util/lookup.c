// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>

#include "util/lookup.h"

#define FIRST_SIZE	16

struct hash_slot {
	struct key key;
	void *value;
};

static int compare_keys(struct key a, struct key b)
{
	return a.major != b.major ? COMPARE(a.major, b.major) : COMPARE(a.minor, b.minor);
}

static struct hash_slot *find_slot(const struct hash *hash, struct key key)
{
	for (size_t i = mix(mix(0, key.major), key.minor);; i++) {
		struct hash_slot *slot = &hash->slots[i & (hash->nr_slots - 1)];

		if (!slot->value || !compare_keys(slot->key, key))
			return slot;
	}
}

static void grow(struct hash *hash)
{
	struct hash old = *hash;

	hash->nr_slots = old.nr_slots ? 2 * old.nr_slots : FIRST_SIZE;
	hash->slots = new_array(hash->nr_slots, sizeof(*hash->slots));
	for (size_t i = 0; i < old.nr_slots; i++)
		if (old.slots[i].value)
			*find_slot(hash, old.slots[i].key) = old.slots[i];
	free(old.slots);
}

void *hash_get(const struct hash *hash, struct key key)
{
	return hash->count ? find_slot(hash, key)->value : NULL;
}

void *hash_put(struct hash *hash, struct key key, void *value)
{
	if (2 * ++hash->count > hash->nr_slots)
		grow(hash);
	*find_slot(hash, key) = (struct hash_slot){ key, value };
	return value;
}

void *hash_obtain(struct hash *hash, struct key key, size_t size)
{
	void *value = hash_get(hash, key);

	return value ? value : hash_put(hash, key, new_array(1, size));
}

void *hash_values(const struct hash *hash)
{
	void **values = new_array(hash->count, sizeof(*values)), **next = values;

	for (size_t i = 0; i < hash->nr_slots; i++)
		if (hash->slots[i].value)
			*next++ = hash->slots[i].value;
	return values;
}

const char *intern(const char *text)
{
	static struct hash texts;
	struct key key = {};

	for (const char *next = text; *next; next++)
		key.major = mix(key.major, (unsigned char)*next);
	for (;; key.minor++) {
		const char *known = hash_get(&texts, key);

		if (!known)
			return hash_put(&texts, key, allocated(strdup(text)));
		if (!strcmp(known, text))
			return known;
	}
}

const char *intern_format(const char *text, ...)
{
	const char *interned;
	char *formatted;
	va_list args;

	va_start(args, text);
	formatted = format_list(text, args);
	va_end(args);
	interned = intern(formatted);
	free(formatted);
	return interned;
}

void index_add(struct index *index, struct key key, const void *value)
{
	/* The capacity is not stored: the array doubles whenever the count is a power of two. */
	if (!(index->count & (index->count - 1)))
		index->entries = allocated(reallocarray(index->entries, 2 * index->count + 1,
							sizeof(*index->entries)));
	index->entries[index->count++] = (struct entry){ key, value };
}

static int compare_entries(const void *a, const void *b)
{
	return compare_keys(((const struct entry *)a)->key, ((const struct entry *)b)->key);
}

void index_sort(struct index *index)
{
	if (index->count)
		qsort(index->entries, index->count, sizeof(*index->entries), compare_entries);
}

static size_t count_up_to(const struct index *index, struct key key)
{
	size_t low = 0, high = index->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_keys(index->entries[middle].key, key) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct entry *index_floor(const struct index *index, struct key key)
{
	size_t count = count_up_to(index, key);

	return count ? &index->entries[count - 1] : NULL;
}

const struct entry *index_above(const struct index *index, struct key key)
{
	size_t count = count_up_to(index, key);

	return count < index->count ? &index->entries[count] : NULL;
}
