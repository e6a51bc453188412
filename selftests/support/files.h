/* SPDX-License-Identifier: GPL-2.0-only */
/* The small files of sysfs and /proc. Paths are formats. */
#ifndef PMC_SUPPORT_FILES_H
#define PMC_SUPPORT_FILES_H

#include <stdint.h>

#define PMC_SYSFS	"/sys/class/misc/pmc/"

#ifndef __printf
#define __printf(string, first)	__attribute__((format(printf, string, first)))
#endif

/* Without the final newline. The text lasts until the thread's next read. */
__printf(1, 2) const char *read_text(const char *path, ...);

/* The file must hold one number, decimal or with "0x", and nothing else. */
__printf(1, 2) uint64_t read_number(const char *path, ...);

/* 0 or the errno. */
__printf(1, 2) int try_read(const char *path, ...);

__printf(2, 3) void write_text(const char *text, const char *path, ...);

/* The names in order, with spaces between them. They last as read_text()'s text does. */
__printf(1, 2) const char *list_directory(const char *path, ...);

/* A file of the driver's stats/ directory. */
uint64_t driver_stat(const char *name);

#endif /* PMC_SUPPORT_FILES_H */
