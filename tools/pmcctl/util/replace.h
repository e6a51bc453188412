/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Replacing a file whole or not at all, so that no reader sees a part of it. */
#ifndef PMCCTL_REPLACE_H
#define PMCCTL_REPLACE_H

#include "util/util.h"

/* Allocated: the file that a symbolic link leads to, or else @path. */
char *final_path(const char *path);
/* Whether @path is a regular file, or is not there yet. */
bool is_replaceable(const char *path);
/* The file keeps its mode. Returns false with errno set. */
bool replace_file(const char *path, const char *text, size_t size);

#endif
