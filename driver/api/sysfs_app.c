// SPDX-License-Identifier: GPL-2.0-only
/* apps/PID/: a process's published counters. */
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "api.h"
#include "compat.h"

struct app_directory {
	struct kobject kobj;
	struct list_head node;	/* in directories, or empty once it has left sysfs */
	struct pmc_publisher *publisher;
	struct kobj_attribute files[PMC_MAX_APP_COUNTERS];
};

#define to_directory(object)	container_of(object, struct app_directory, kobj)

/* Held to add or remove a directory. Removal waits for readers, so they must not take it. */
static DEFINE_MUTEX(directories_mutex);
static LIST_HEAD(directories);

/* A process can change its credentials, so file modes cannot stand for the access rule. */
static ssize_t counter_show(struct kobject *kobj, struct kobj_attribute *file, char *buffer)
{
	struct app_directory *directory = to_directory(kobj);
	const struct pmc_publisher *publisher = directory->publisher;
	u32 number = publisher->counters[file - directory->files].number;

	return pmc_publisher_check_access(publisher) ?:
	       sysfs_emit(buffer, "%llu\n", READ_ONCE(publisher->values[number]));
}

static void release_directory(struct kobject *kobj)
{
	kfree(to_directory(kobj));
}

static pmc_kobj_type_t directory_type = {
	.sysfs_ops = &kobj_sysfs_ops,
	.release = release_directory,
};

static void unlink_directory(struct app_directory *directory)
{
	lockdep_assert_held(&directories_mutex);

	list_del_init(&directory->node);
	kobject_del(&directory->kobj);
}

/*
 * A child can keep a publisher's descriptor open after that process has run
 * another program, or has gone and had its id reused. The old directory makes way.
 */
static void remove_stale_directory(const char *name)
{
	struct app_directory *directory;

	list_for_each_entry(directory, &directories, node) {
		if (!strcmp(kobject_name(&directory->kobj), name)) {
			unlink_directory(directory);
			return;
		}
	}
}

/* All pid namespaces share one sysfs, so the name is the id in the initial one. */
struct kobject *pmc_app_directory_add(struct pmc_publisher *publisher)
{
	struct app_directory *directory = kzalloc(sizeof(*directory), GFP_KERNEL_ACCOUNT);
	char name[12];
	int err;

	if (!directory)
		return ERR_PTR(-ENOMEM);

	directory->publisher = publisher;
	snprintf(name, sizeof(name), "%d", pid_nr(publisher->process));

	mutex_lock(&directories_mutex);
	remove_stale_directory(name);
	err = kobject_init_and_add(&directory->kobj, &directory_type, pmc_apps_directory,
				   "%s", name);
	if (!err)
		list_add(&directory->node, &directories);
	mutex_unlock(&directories_mutex);

	if (err) {
		kobject_put(&directory->kobj);
		return ERR_PTR(err);
	}
	return &directory->kobj;
}

/* Add the file of the counter that pmc_publisher_prepare() has written. */
int pmc_app_directory_grow(struct kobject *kobj)
{
	struct app_directory *directory = to_directory(kobj);
	const struct pmc_publisher *publisher = directory->publisher;
	struct kobj_attribute *file = &directory->files[publisher->count];

	sysfs_attr_init(&file->attr);
	file->attr.name = publisher->counters[publisher->count].name;
	file->attr.mode = 0444;
	file->show = counter_show;
	return sysfs_create_file(kobj, &file->attr);
}

void pmc_app_directory_remove(struct kobject *kobj)
{
	mutex_lock(&directories_mutex);
	if (!list_empty(&to_directory(kobj)->node))
		unlink_directory(to_directory(kobj));
	mutex_unlock(&directories_mutex);
	kobject_put(kobj);
}
