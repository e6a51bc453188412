/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions and source lines of a mapped file, read when they are first needed. */
#ifndef PMCCTL_BINARY_H
#define PMCCTL_BINARY_H

#include <libpmc_profile.h>
#include <stdbool.h>

struct binary;

/* Ends pmcctl if libdw is not installed. The functions below call it when they need to. */
void binary_load_libdw(void);

/* The same path and inode give the same binary. All texts here are interned. */
struct binary *binary_get(const char *path, uint64_t inode);
const char *binary_path(const struct binary *binary);

/* If the file has another build id by now, it gets a warning and gives no names. */
void binary_expect(const struct pmc_record_build_id *record);
/* Fills in the record's id and length. Returns false if the file has none. */
bool read_build_id(const char *path, struct pmc_record_build_id *record);

/* These take an offset in the file, and return NULL for what is not known. */
const char *binary_function(struct binary *binary, uint64_t offset);
const char *binary_line(struct binary *binary, uint64_t offset);

#endif
