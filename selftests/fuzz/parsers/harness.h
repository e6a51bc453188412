/* SPDX-License-Identifier: GPL-2.0-only */
/* What a libFuzzer target is given. Each other file here is one target, and defines parse(). */
#ifndef PMC_PARSERS_HARNESS_H
#define PMC_PARSERS_HARNESS_H

#undef NDEBUG
#include <assert.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* @input has a NUL after its @size bytes. A call of exit() ends only this input. */
void parse(const char *input, size_t size);

/* The path of a file with this content. While parse() runs, no other file can be opened. */
const char *as_file(const void *content, size_t size);

/* The same for a profile that is made from @input, with a valid size in each record's header. */
const char *as_profile(const char *input, size_t size);

#endif /* PMC_PARSERS_HARNESS_H */
