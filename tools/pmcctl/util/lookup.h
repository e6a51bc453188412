/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding things by a pair of numbers: a hash table, and a sorted array. */
#ifndef PMCCTL_LOOKUP_H
#define PMCCTL_LOOKUP_H

#include <sys/types.h>

#include "util/util.h"

struct key {
	uint64_t major, minor;
};

#define KEY(major, minor)	((struct key){ (uint64_t)(major), (uint64_t)(minor) })

#define GOLDEN_RATIO	0x9e3779b97f4a7c15ULL

static inline uint64_t mix(uint64_t state, uint64_t word)
{
	state = (state ^ word) * GOLDEN_RATIO;
	return state ^ state >> 32;
}

/* Adds a word to a 128-bit hash, which is wide enough for collisions to be ignored. */
static inline struct key fingerprint(struct key digest, uint64_t word)
{
	uint64_t major = mix(mix(digest.major, word), digest.minor);

	return KEY(major, mix(digest.minor, major) + word);
}

/* Both containers start out zeroed, and last as long as pmcctl. */
struct hash {
	struct hash_slot *slots;
	size_t nr_slots, count;
};

void *hash_get(const struct hash *hash, struct key key);
/* The key must be new, and the value not NULL. Returns the value. */
void *hash_put(struct hash *hash, struct key key, void *value);
/* The key's value, which is made of @size zero bytes if the key is new. */
void *hash_obtain(struct hash *hash, struct key key, size_t size);
/* An array of the hash->count values, to be freed. */
void *hash_values(const struct hash *hash);

/* A copy of a text that is never freed. Equal texts give the same pointer. */
const char *intern(const char *text);
__printf(1, 2) const char *intern_format(const char *text, ...);

struct entry {
	struct key key;
	const void *value;
};

struct index {
	struct entry *entries;
	size_t count;
};

void index_add(struct index *index, struct key key, const void *value);
void index_sort(struct index *index);
/* Of a sorted index: the last entry up to @key, and the first after it. NULL if there is none. */
const struct entry *index_floor(const struct index *index, struct key key);
const struct entry *index_above(const struct index *index, struct key key);

#endif
