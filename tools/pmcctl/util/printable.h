/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef PMCCTL_PRINTABLE_H
#define PMCCTL_PRINTABLE_H

/* Puts '?' for each byte that is not UTF-8. */
void replace_stray_bytes(char *text);

/*
 * Text from outside as UTF-8 that is safe in a line, on a terminal and in
 * XML: '?' stands for each byte of anything else. The result lasts.
 */
const char *printable(const char *text);

#endif
