/* SPDX-License-Identifier: GPL-2.0-only */
/* The files under /sys/class/misc/pmc/; Documentation/ABI/ describes each. */
#ifndef PMC_SYSFS_H
#define PMC_SYSFS_H

#include <linux/kobject.h>
#include <linux/pmc.h>

struct pmc_publisher;
struct pmc_set;

extern const struct attribute_group *pmc_sysfs_groups[];
extern struct kobject *pmc_sets_folder;
extern struct kobject *pmc_apps_folder;

void pmc_sysfs_list_presets(void);
int pmc_sysfs_init(struct kobject *device);
void pmc_sysfs_exit(void);

struct kobject *pmc_set_folder_add(struct pmc_set *set, const struct pmc_event *events);
void pmc_set_folder_remove(struct kobject *kobj);

struct kobject *pmc_app_folder_add(struct pmc_publisher *publisher);
int pmc_app_folder_grow(struct kobject *kobj);
void pmc_app_folder_remove(struct kobject *kobj);

#endif /* PMC_SYSFS_H */
