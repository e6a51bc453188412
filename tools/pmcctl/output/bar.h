/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef PMCCTL_BAR_H
#define PMCCTL_BAR_H

#include <count.h>

/* For people: a percentage as allocated text such as "[=====     ]"; NULL if it has no value. */
char *percent_bar(struct count percent);

#endif
