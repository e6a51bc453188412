/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef PMCCTL_WORDS_H
#define PMCCTL_WORDS_H

/*
 * Split a command line at white space, with the shell's quotes and backslashes
 * but none of its expansions. The result ends with NULL and is one allocation.
 * Returns NULL, with *problem set, for a line that only a shell could run.
 */
char **split_words(const char *line, const char **problem);

/* The reverse: a line that a shell would split into these words. */
char *join_words(char *const *words);

#endif
