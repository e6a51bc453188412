// SPDX-License-Identifier: GPL-2.0-only
/* The commands of pmcctl compare. Joining the words and splitting them again changes none. */
#include "util/text.h"
#include "harness.h"

void parse(const char *input, size_t size)
{
	const char *problem;
	char **words = split_words(input, &problem), **again;
	size_t i;

	assert(!words == !!problem);
	if (!words)
		return;

	again = split_words(join_words(words), &problem);
	assert(again);
	for (i = 0; words[i]; i++)
		assert(again[i] && !strcmp(words[i], again[i]));
	assert(!again[i]);
}
