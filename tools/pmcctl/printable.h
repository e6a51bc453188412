/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef PMCCTL_PRINTABLE_H
#define PMCCTL_PRINTABLE_H

/*
 * A name from a profile as UTF-8 that is safe in a line, on a terminal and in
 * XML: '?' stands for each byte of anything else. The result lasts.
 */
const char *printable(const char *text);

#endif
