/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_FILE_H
#define PMC_FILE_H

#include <linux/fs.h>
#include <linux/mutex.h>

/**
 * struct pmc_file - an open descriptor
 * @mutex: serialises CONFIGURE, DECLARE and SITES, which give it its purpose
 * @set: set once, with release ordering; or else
 * @publisher: likewise; or else
 * @site_word: set once
 * @folder: in sysfs, for a named set or a publisher
 */
struct pmc_file {
	struct mutex mutex;	/* outside every other lock of the driver */
	struct pmc_set *set;
	struct pmc_publisher *publisher;
	struct pmc_site_word *site_word;
	struct kobject *folder;
};

static inline struct pmc_set *pmc_file_set(struct pmc_file *file)
{
	/* Pairs with the release in CONFIGURE. */
	return smp_load_acquire(&file->set);
}

static inline struct pmc_publisher *pmc_file_publisher(struct pmc_file *file)
{
	/* Pairs with the release in DECLARE. */
	return smp_load_acquire(&file->publisher);
}

long pmc_ioctl(struct file *filp, unsigned int command, unsigned long arg);
int pmc_mmap(struct file *filp, struct vm_area_struct *vma);

#endif /* PMC_FILE_H */
