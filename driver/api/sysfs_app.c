// SPDX-License-Identifier: GPL-2.0-only
/* apps/PID/: a process's published counters. */
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "publish/publisher.h"
#include "sysfs.h"

struct app_folder {
	struct kobject kobj;
	struct list_head node;	/* empty once the folder has left sysfs */
	struct pmc_publisher *publisher;
	struct kobj_attribute files[PMC_MAX_APP_COUNTERS];
};

#define to_folder(object)	container_of(object, struct app_folder, kobj)

/* Held while readers are waited for, so they do not take it. */
static DEFINE_MUTEX(folders_mutex);
static LIST_HEAD(folders);

/* A process can change its credentials, so file modes cannot stand for the access rule. */
static ssize_t counter_show(struct kobject *kobj, struct kobj_attribute *file, char *buffer)
{
	struct app_folder *folder = to_folder(kobj);
	const struct pmc_feed *feed = &folder->publisher->feed;
	u32 number = feed->counters[file - folder->files].number;

	return pmc_publisher_check_access(folder->publisher) ?:
	       sysfs_emit(buffer, "%llu\n", READ_ONCE(feed->values[number]));
}

static void release_folder(struct kobject *kobj)
{
	kfree(to_folder(kobj));
}

static const struct kobj_type folder_type = {
	.sysfs_ops = &kobj_sysfs_ops,
	.release = release_folder,
};

static void hide(struct app_folder *folder)
{
	lockdep_assert_held(&folders_mutex);

	if (!list_empty(&folder->node))
		kobject_del(&folder->kobj);
	list_del_init(&folder->node);
}

/* A child can keep a folder alive after its publisher has gone and the id is reused. */
static void hide_namesake(pid_t pid)
{
	struct app_folder *folder;

	list_for_each_entry(folder, &folders, node) {
		if (pid_nr(folder->publisher->feed.process) == pid) {
			hide(folder);
			return;
		}
	}
}

/* There is one sysfs for all pid namespaces, so the id is that of the first. */
struct kobject *pmc_app_folder_add(struct pmc_publisher *publisher)
{
	struct app_folder *folder = kzalloc(sizeof(*folder), GFP_KERNEL_ACCOUNT);
	pid_t pid = pid_nr(publisher->feed.process);
	int err;

	if (!folder)
		return ERR_PTR(-ENOMEM);

	folder->publisher = publisher;
	mutex_lock(&folders_mutex);
	hide_namesake(pid);
	err = kobject_init_and_add(&folder->kobj, &folder_type, pmc_apps_folder, "%d", pid);
	if (!err)
		list_add(&folder->node, &folders);
	mutex_unlock(&folders_mutex);

	if (err) {
		kobject_put(&folder->kobj);
		return ERR_PTR(err);
	}
	return &folder->kobj;
}

/* Add the file of the counter that the publisher has prepared. */
int pmc_app_folder_grow(struct kobject *kobj)
{
	struct app_folder *folder = to_folder(kobj);
	const struct pmc_feed *feed = &folder->publisher->feed;
	struct kobj_attribute *file = &folder->files[feed->count];

	sysfs_attr_init(&file->attr);
	file->attr.name = feed->counters[feed->count].name;
	file->attr.mode = 0444;
	file->show = counter_show;
	return sysfs_create_file(kobj, &file->attr);
}

void pmc_app_folder_remove(struct kobject *kobj)
{
	mutex_lock(&folders_mutex);
	hide(to_folder(kobj));
	mutex_unlock(&folders_mutex);
	kobject_put(kobj);
}
