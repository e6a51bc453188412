/* SPDX-License-Identifier: GPL-2.0-only */
/* The driver's entry points: /dev/pmc, and the files under /sys/class/misc/pmc/. */
#ifndef PMC_API_H
#define PMC_API_H

#include <linux/fs.h>
#include <linux/kobject.h>
#include <linux/mutex.h>

#include "core/set.h"
#include "publish/subscriber.h"

/**
 * struct pmc_file - an open descriptor; it holds a set, a publisher, a site word or nothing
 * @mutex: serialises CONFIGURE, DECLARE and SITES; the first to succeed fixes what it holds
 * @wait: for poll(). It is not in the set, because epoll joins a queue only once, and
 *	may do so before there is a set.
 * @id: for PMC_IOC_FILE_ID
 * @publish_only: it came from PMC_IOC_REOPEN, so it may not hold a set
 * @set: set once, with release ordering
 * @subscriber: for the published counters among the set's events, or NULL; set before @set
 * @publisher: set once, with release ordering
 * @site_word: set once
 * @directory: in sysfs, for a named set or a publisher
 */
struct pmc_file {
	struct mutex mutex;	/* outside every other lock of the driver */
	wait_queue_head_t wait;
	u64 id;
	bool publish_only;
	struct pmc_set *set;
	struct pmc_subscriber *subscriber;
	struct pmc_publisher *publisher;
	struct pmc_site_word *site_word;
	struct kobject *directory;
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
void pmc_file_release(struct pmc_file *file);
int pmc_mmap(struct file *filp, struct vm_area_struct *vma);

long pmc_read_totals(struct pmc_file *file, const void __user *arg);
int pmc_fill_readings(struct pmc_set *set, struct pmc_subscriber *subscriber,
		      struct pmc_reading *readings);

/* This needs the set's mutex. */
int pmc_read_rows(struct pmc_set *set, struct pmc_rows *request);

/* Documentation/ABI/ describes each file in sysfs. */
extern const struct attribute_group *pmc_sysfs_groups[];
extern struct kobject *pmc_sets_directory;
extern struct kobject *pmc_apps_directory;

void pmc_sysfs_list_presets(void);
int pmc_sysfs_init(struct kobject *device);
void pmc_sysfs_exit(void);
const char *pmc_reason_name(u32 reason);

int pmc_set_directory_check(struct pmc_config *config);
struct kobject *pmc_set_directory_add(struct pmc_set *set, struct pmc_subscriber *subscriber,
				      const struct pmc_config *config,
				      const struct pmc_event *events);
void pmc_set_directory_remove(struct kobject *kobj);

struct kobject *pmc_app_directory_add(struct pmc_publisher *publisher);
int pmc_app_directory_grow(struct kobject *kobj);
void pmc_app_directory_remove(struct kobject *kobj);

#endif /* PMC_API_H */
