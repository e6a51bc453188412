// SPDX-License-Identifier: GPL-2.0-only
/* sets/NAME/: a named set's readings, in a directory for each field and a file for each event. */
#include <linux/cred.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "api.h"
#include "compat.h"

enum field { COUNTS, STATUS, MARKS, REASON, ENABLED_NS, RUNNING_NS, NR_FIELDS };

static const char * const field_names[NR_FIELDS] = {
	"counts", "status", "marks", "reason", "enabled_ns", "running_ns",
};

static const char * const status_names[] = {
	[PMC_STATUS_EXACT]		= "exact",
	[PMC_STATUS_ESTIMATED]		= "estimated",
	[PMC_STATUS_PARTIAL]		= "partial",
	[PMC_STATUS_INCOMPLETE]		= "incomplete",
	[PMC_STATUS_INVALID]		= "invalid",
	[PMC_STATUS_NOT_COUNTED]	= "not-counted",
	[PMC_STATUS_NOT_SUPPORTED]	= "not-supported",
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

struct set_directory {
	struct kobject kobj;
	struct pmc_set *set;
	struct pmc_subscriber *subscriber;
	kuid_t uid;
	kgid_t gid;
	struct event_files events[];
};

#define to_directory(object)	container_of(object, struct set_directory, kobj)

static ssize_t emit_marks(char *buffer, unsigned long marks)
{
	unsigned int status;
	int length = 0;

	for_each_set_bit(status, &marks, BITS_PER_LONG)
		length += sysfs_emit_at(buffer, length, "%s%s", length ? " " : "",
					status_names[status]);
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
		return sysfs_emit(buffer, "%s\n", status_names[reading->status]);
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
	struct pmc_set *set = to_directory(kobj)->set;
	ssize_t length;

	if (mutex_lock_killable(&set->mutex))
		return -EINTR;

	pmc_fill_readings(set, to_directory(kobj)->subscriber);
	length = emit_field(buffer, &set->readings[file->event], file->field);
	mutex_unlock(&set->mutex);
	return length;
}

static ssize_t state_show(struct kobject *kobj, struct kobj_attribute *attribute, char *buffer)
{
	bool running = READ_ONCE(to_directory(kobj)->set->running);

	return sysfs_emit(buffer, "%s\n", running ? "started" : "stopped");
}

static ssize_t pid_show(struct kobject *kobj, struct kobj_attribute *attribute, char *buffer)
{
	return sysfs_emit(buffer, "%d\n", pid_vnr(to_directory(kobj)->set->sharing.pid));
}

static struct kobj_attribute state_attribute = __ATTR_RO_MODE(state, 0400);
static struct kobj_attribute pid_attribute = __ATTR_RO_MODE(pid, 0400);

static struct attribute *directory_attrs[] = {
	&state_attribute.attr,
	&pid_attribute.attr,
	NULL
};
ATTRIBUTE_GROUPS(directory);

static void get_ownership(pmc_owned_kobject_t *kobj, kuid_t *uid, kgid_t *gid)
{
	*uid = to_directory(kobj)->uid;
	*gid = to_directory(kobj)->gid;
}

static void release_directory(struct kobject *kobj)
{
	kvfree(to_directory(kobj));
}

static pmc_kobj_type_t directory_type = {
	.sysfs_ops = &kobj_sysfs_ops,
	.default_groups = directory_groups,
	.get_ownership = get_ownership,
	.release = release_directory,
};

static int add_field(struct set_directory *directory, enum field field)
{
	struct attribute *attributes[PMC_MAX_EVENTS + 1] = {};
	struct attribute_group group = { .name = field_names[field], .attrs = attributes };
	unsigned int i;

	for (i = 0; i < directory->set->nr_events; i++) {
		struct field_file *file = &directory->events[i].files[field];

		sysfs_attr_init(&file->attribute.attr);
		file->attribute.attr.name = directory->events[i].label;
		file->attribute.attr.mode = 0400;
		file->attribute.show = field_show;
		file->field = field;
		file->event = i;
		attributes[i] = &file->attribute.attr;
	}
	return sysfs_create_group(&directory->kobj, &group);
}

/* The set has made sure that its name and its labels are valid and unique. */
struct kobject *pmc_set_directory_add(struct pmc_set *set, struct pmc_subscriber *subscriber,
				      const struct pmc_event *events)
{
	unsigned int i, count = set->nr_events;
	struct set_directory *directory;
	int err;

	directory = kvzalloc(struct_size(directory, events, count), GFP_KERNEL_ACCOUNT);
	if (!directory)
		return ERR_PTR(-ENOMEM);

	directory->set = set;
	directory->subscriber = subscriber;
	current_euid_egid(&directory->uid, &directory->gid);
	for (i = 0; i < count; i++)
		strscpy(directory->events[i].label, events[i].label, PMC_LABEL_SIZE);

	err = kobject_init_and_add(&directory->kobj, &directory_type, pmc_sets_directory, "%s",
				   set->name);
	if (err) {
		kobject_put(&directory->kobj);
		return ERR_PTR(err);
	}

	for (i = 0; i < NR_FIELDS && !err; i++)
		err = add_field(directory, i);
	if (err) {
		pmc_set_directory_remove(&directory->kobj);
		return ERR_PTR(err);
	}
	return &directory->kobj;
}

/* This waits for the files' readers. */
void pmc_set_directory_remove(struct kobject *kobj)
{
	kobject_del(kobj);
	kobject_put(kobj);
}
