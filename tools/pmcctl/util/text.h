/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Making text safe to show, splitting and quoting command lines, and numbers for people. */
#ifndef PMCCTL_TEXT_H
#define PMCCTL_TEXT_H

/* Puts '?' for each byte that is not UTF-8. */
void replace_stray_bytes(char *text);

/*
 * Text from outside as UTF-8 that is safe in a line, on a terminal and in
 * XML: '?' stands for each byte of anything else. The result is @text or interned.
 */
const char *printable(const char *text);

/*
 * Split a command line at white space, with the shell's quotes and backslashes
 * but none of its expansions. The result ends with NULL and is one allocation.
 * Returns NULL, with *problem set, for a line that only a shell could run.
 */
char **split_words(const char *line, const char **problem);

/* The reverse: a line that a shell would split into these words. */
char *join_words(char *const *words);

/* Allocated text, with commas between the thousands. */
char *grouped_number(long double value, int decimals);
/* What follows the last slash. Only the GNU C library has a basename() that takes a constant. */
const char *base_name(const char *path);

#endif
