/* SPDX-License-Identifier: GPL-2.0-only */
/* A valid call of each ioctl that takes a struct, for tests that then corrupt one field. */
#ifndef PMC_SUPPORT_REQUEST_H
#define PMC_SUPPORT_REQUEST_H

#include <stddef.h>

#include "set.h"

struct request {
	int fd;
	unsigned long command;
	uint32_t size;			/* of the argument in today's header */
	struct pmc_refusal *refusal;	/* NULL if the argument has none */
	union {
		uint32_t stated_size;
		struct pmc_info info;
		struct pmc_query query;
		struct pmc_config config;
		struct pmc_attach attach;
		struct pmc_totals totals;
		struct pmc_rows rows;
		struct pmc_declare declare;
		struct pmc_app_query app;
		struct pmc_sampling sampling;
		struct pmc_sites sites;
		unsigned char bytes[2 * PMC_MAX_STRUCT_SIZE];
	};
	/* What the argument's addresses point to: one element each, with room to grow. */
	union {
		struct pmc_event event;
		struct pmc_reading reading;
		struct pmc_app_value value;
		unsigned char element[2 * PMC_MAX_STRUCT_SIZE];
	};
	union {
		struct pmc_row row;
		unsigned char row_bytes[2 * PMC_MAX_STRUCT_SIZE];
	};
};

/* Open a descriptor, put it in a state that allows @command, and fill in the argument. */
void prepare_request(struct request *request, unsigned long command);

/* 0 or the errno. */
int try_request(struct request *request);

/* The end of a writable area of at least @size bytes, after which nothing is mapped. */
unsigned char *before_guard_page(size_t size);

#endif /* PMC_SUPPORT_REQUEST_H */
