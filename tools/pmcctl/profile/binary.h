/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A file that a profile's processes mapped. Its names come from the profile, or else from disk. */
#ifndef PMCCTL_BINARY_H
#define PMCCTL_BINARY_H

#include "profile/image.h"

struct binary;

/* The same path and inode give the same binary. All texts here are interned. */
struct binary *binary_get(const char *path, uint64_t inode);
const char *binary_path(const struct binary *binary);
uint64_t binary_inode(const struct binary *binary);
/* The one that was recorded, or NULL. */
const struct pmc_record_build_id *binary_build_id(const struct binary *binary);

/* Takes a record of the type build-id, object, code or text. */
void binary_add_record(const struct pmc_record *record);
/* Forgets all binaries, since in another profile the same path may be another build. */
void binary_reset(void);

/* As image_describe(). */
bool binary_describe(struct binary *binary, uint64_t offset, bool lines, struct code *code);
/* If binary_describe() fails because of the file, says so on standard error, once. */
void binary_warn(struct binary *binary);

/* While recording: the file as the target saw it, or -1. It is not to be closed. */
int binary_fd(const struct binary *binary);

#endif
