// SPDX-License-Identifier: GPL-2.0-only
/* sets/NAME/: a named set's readings, with a folder for each field and a file for each event. */
#include <linux/cred.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "compat.h"
#include "core/reading.h"
#include "core/set.h"
#include "sysfs.h"

enum field { COUNTS, STATUS, MARKS, REASON, ENABLED_NS, RUNNING_NS, NR_FIELDS };

static const char * const field_names[NR_FIELDS] = {
	"counts", "status", "marks", "reason", "enabled_ns", "running_ns",
};

struct field_file {
	struct kobj_attribute attribute;
	enum field field;
	unsigned int event;
};

struct event_files {
	char label[PMC_LABEL_SIZE];
	struct field_file files[NR_FIELDS];
};

struct set_folder {
	struct kobject kobj;
	struct pmc_set *set;
	kuid_t uid;
	kgid_t gid;
	struct event_files events[];
};

#define to_folder(object)	container_of(object, struct set_folder, kobj)

static ssize_t emit_marks(char *buffer, unsigned long marks)
{
	unsigned int status;
	int length = 0;

	for_each_set_bit(status, &marks, BITS_PER_LONG)
		length += sysfs_emit_at(buffer, length, "%s%s", length ? " " : "",
					pmc_status_name(status));
	return length + sysfs_emit_at(buffer, length, "\n");
}

static ssize_t emit_field(char *buffer, const struct pmc_reading *reading, enum field field)
{
	switch (field) {
	case COUNTS:
		if (reading->status >= PMC_STATUS_INVALID)
			return -ENODATA;
		return sysfs_emit(buffer, "%llu\n", reading->value);
	case STATUS:
		return sysfs_emit(buffer, "%s\n", pmc_status_name(reading->status));
	case MARKS:
		return emit_marks(buffer, reading->marks);
	case REASON:
		return sysfs_emit(buffer, "%s\n", pmc_reason_name(reading->reason));
	case ENABLED_NS:
		return sysfs_emit(buffer, "%llu\n", reading->enabled_ns);
	default:
		return sysfs_emit(buffer, "%llu\n", reading->running_ns);
	}
}

static ssize_t field_show(struct kobject *kobj, struct kobj_attribute *attribute, char *buffer)
{
	const struct field_file *file = container_of(attribute, struct field_file, attribute);
	struct pmc_set *set = to_folder(kobj)->set;
	ssize_t length;

	if (mutex_lock_killable(&set->mutex))
		return -EINTR;

	pmc_set_read(set);
	length = emit_field(buffer, &set->readings[file->event], file->field);
	mutex_unlock(&set->mutex);
	return length;
}

static ssize_t state_show(struct kobject *kobj, struct kobj_attribute *attribute, char *buffer)
{
	bool running = READ_ONCE(to_folder(kobj)->set->ledger->running);

	return sysfs_emit(buffer, "%s\n", running ? "started" : "stopped");
}

static ssize_t pid_show(struct kobject *kobj, struct kobj_attribute *attribute, char *buffer)
{
	return sysfs_emit(buffer, "%d\n", pid_vnr(to_folder(kobj)->set->holder.pid));
}

static struct kobj_attribute state_attribute = __ATTR_RO_MODE(state, 0400);
static struct kobj_attribute pid_attribute = __ATTR_RO_MODE(pid, 0400);

static struct attribute *folder_attrs[] = { &state_attribute.attr, &pid_attribute.attr, NULL };
ATTRIBUTE_GROUPS(folder);

static void get_ownership(pmc_owned_kobject_t *kobj, kuid_t *uid, kgid_t *gid)
{
	*uid = to_folder(kobj)->uid;
	*gid = to_folder(kobj)->gid;
}

static void release_folder(struct kobject *kobj)
{
	kvfree(to_folder(kobj));
}

static const struct kobj_type folder_type = {
	.sysfs_ops = &kobj_sysfs_ops,
	.default_groups = folder_groups,
	.get_ownership = get_ownership,
	.release = release_folder,
};

static int add_field(struct set_folder *folder, enum field field)
{
	struct attribute *attributes[PMC_MAX_EVENTS + 1] = {};
	struct attribute_group group = { .name = field_names[field], .attrs = attributes };
	unsigned int i;

	for (i = 0; i < folder->set->ledger->nr_lines; i++) {
		struct field_file *file = &folder->events[i].files[field];

		sysfs_attr_init(&file->attribute.attr);
		file->attribute.attr.name = folder->events[i].label;
		file->attribute.attr.mode = 0400;
		file->attribute.show = field_show;
		file->field = field;
		file->event = i;
		attributes[i] = &file->attribute.attr;
	}
	return sysfs_create_group(&folder->kobj, &group);
}

/* The set has made sure that its name and its labels are valid and unique. */
struct kobject *pmc_set_folder_add(struct pmc_set *set, const struct pmc_event *events)
{
	unsigned int i, count = set->ledger->nr_lines;
	struct set_folder *folder;
	int err;

	folder = kvzalloc(struct_size(folder, events, count), GFP_KERNEL_ACCOUNT);
	if (!folder)
		return ERR_PTR(-ENOMEM);

	folder->set = set;
	current_euid_egid(&folder->uid, &folder->gid);
	for (i = 0; i < count; i++)
		strscpy(folder->events[i].label, events[i].label, PMC_LABEL_SIZE);

	err = kobject_init_and_add(&folder->kobj, &folder_type, pmc_sets_folder, "%s",
				   set->holder.name);
	if (err) {
		kobject_put(&folder->kobj);
		return ERR_PTR(err);
	}

	for (i = 0; i < NR_FIELDS && !err; i++)
		err = add_field(folder, i);
	if (err) {
		pmc_set_folder_remove(&folder->kobj);
		return ERR_PTR(err);
	}
	return &folder->kobj;
}

/* Waits for readers. */
void pmc_set_folder_remove(struct kobject *kobj)
{
	kobject_del(kobj);
	kobject_put(kobj);
}
