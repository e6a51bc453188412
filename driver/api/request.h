/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_REQUEST_H
#define PMC_REQUEST_H

#include <linux/pmc.h>

struct pmc_file;

union pmc_request {
	u32 size;
	struct pmc_query query;
	struct pmc_config config;
	struct pmc_attach attach;
	struct pmc_rows rows;
	struct pmc_declare declare;
	struct pmc_app_query app_query;
	struct pmc_sampling sampling;
	struct pmc_sites sites;
};

/**
 * struct pmc_request_type - an ioctl whose struct goes both in and out
 * @size: of the struct
 * @min_size: its size in the first release
 * @refusal: the offset of its refusal, or 0 if it has none
 * @has_output: a call that succeeds changes some field of it
 * @serve: does the work
 */
struct pmc_request_type {
	u16 size;
	u16 min_size;
	u16 refusal;
	bool has_output;
	int (*serve)(struct pmc_file *file, union pmc_request *request);
};

int pmc_request_serve(const struct pmc_request_type *type, struct pmc_file *file,
		      void __user *arg);

#endif /* PMC_REQUEST_H */
