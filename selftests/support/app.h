/* SPDX-License-Identifier: GPL-2.0-only */
/* The two mappings of /dev/pmc: published counters, and a set's page. */
#ifndef PMC_SUPPORT_APP_H
#define PMC_SUPPORT_APP_H

#include <stdbool.h>
#include <sys/types.h>

#include "set.h"

#define APP(name, ...)	EVENT(PMC_KIND_APP, 0, .app_name = name, __VA_ARGS__)

struct pmc_declare declare_request(const char *name, uint32_t kind);
struct answer try_declare(int fd, const char *name, uint32_t kind);

/* Returns the counter's number. */
uint32_t declare(int fd, const char *name, uint32_t kind);

struct pmc_app_query app_request(int pid, uint32_t number, struct pmc_app_value *values,
				 unsigned int room);
struct answer try_read_app(int pid, uint32_t number, struct pmc_app_value *value);
struct pmc_app_value read_app(int pid, uint32_t number);

/* Map and unmap again. 0 or the errno. */
int try_map(int fd, size_t length, int protection, int flags, off_t offset);
uint64_t *map_values(int fd);
const struct pmc_page *map_page(int set);

/* Read by ioctl, as pmc.h asks, until the page of a started set serves. */
void await_page(int set, const struct pmc_page *page);

/* An event's total by rdpmc, as pmc.h describes it. False if the page says to use the ioctl. */
bool read_page(const struct pmc_page *page, unsigned int event, uint64_t *total);

/* The same, where the page must serve. */
uint64_t page_total(const struct pmc_page *page, unsigned int event);

uint64_t rdpmc(uint32_t index);

/* The largest value that rdpmc finds among @counters, a mask as in struct pmc_info. */
uint64_t largest_counter(uint64_t counters);

/* Whether the caller's rdpmc of @index raises SIGSEGV. */
bool rdpmc_faults(uint32_t index);

#endif /* PMC_SUPPORT_APP_H */
