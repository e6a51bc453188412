// SPDX-License-Identifier: GPL-2.0-only
/* sets/NAME/: a named set's readings, in a directory for each field and a file for each event. */
#include <linux/cred.h>
#include <linux/slab.h>
#include <linux/sysfs.h>
#include <linux/uaccess.h>

#include "api.h"
#include "compat.h"
#include "core/cgroup.h"
#include "core/quota.h"
#include "core/refusal.h"
#include "core/seal.h"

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

enum binary { EVENTS, READINGS, DESCRIPTION, NR_BINARIES };

/**
 * struct set_directory - the files of a named set
 * @kobj: the directory
 * @set: outlasts the files
 * @subscriber: the set's, or NULL
 * @uid: the owner of the files
 * @gid: their group
 * @mode: of each file
 * @events: as they were configured
 * @description: the maker's, or NULL
 * @charge: what the set's quota pays for @description
 * @binaries: the files that hold more than one value
 * @files: for each event, one for each field
 */
struct set_directory {
	struct kobject kobj;
	struct pmc_set *set;
	struct pmc_subscriber *subscriber;
	kuid_t uid;
	kgid_t gid;
	umode_t mode;
	struct pmc_event *events;
	void *description;
	size_t charge;
	struct bin_attribute binaries[NR_BINARIES];
	struct field_file files[][NR_FIELDS];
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

/* Returns readings that the caller frees, or an ERR_PTR(). */
static struct pmc_reading *take_readings(const struct set_directory *directory)
{
	struct pmc_reading *readings;
	int err;

	readings = kmalloc_array(directory->set->nr_events, sizeof(*readings), GFP_KERNEL);
	if (!readings)
		return ERR_PTR(-ENOMEM);

	err = pmc_fill_readings(directory->set, directory->subscriber, readings);
	if (err) {
		kfree(readings);
		return ERR_PTR(err);
	}
	return readings;
}

static ssize_t field_show(struct kobject *kobj, struct kobj_attribute *attribute, char *buffer)
{
	const struct field_file *file = container_of(attribute, struct field_file, attribute);
	struct pmc_reading *readings = take_readings(to_directory(kobj));
	ssize_t length;

	if (IS_ERR(readings))
		return PTR_ERR(readings);

	length = emit_field(buffer, &readings[file->event], file->field);
	kfree(readings);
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

static ssize_t scope_show(struct kobject *kobj, struct kobj_attribute *attribute, char *buffer)
{
	const struct pmc_set *set = to_directory(kobj)->set;

	return sysfs_emit(buffer, "%s\n", set->follows_cgroup ? "cgroup" :
					  set->scope == PMC_SCOPE_CPUS ? "cpus" : "threads");
}

static ssize_t targets_show(struct kobject *kobj, struct kobj_attribute *attribute, char *buffer)
{
	return sysfs_emit(buffer, "%u\n", pmc_live_targets(to_directory(kobj)->set));
}

static ssize_t nr_events_show(struct kobject *kobj, struct kobj_attribute *attribute, char *buffer)
{
	return sysfs_emit(buffer, "%u\n", to_directory(kobj)->set->nr_events);
}

static ssize_t cgroup_show(struct kobject *kobj, struct kobj_attribute *attribute, char *buffer)
{
	return pmc_cgroup_emit_path(to_directory(kobj)->set, buffer);
}

static struct kobj_attribute state_attribute = __ATTR_RO(state);
static struct kobj_attribute pid_attribute = __ATTR_RO(pid);
static struct kobj_attribute scope_attribute = __ATTR_RO(scope);
static struct kobj_attribute targets_attribute = __ATTR_RO(targets);
static struct kobj_attribute nr_events_attribute = __ATTR_RO(nr_events);
static struct kobj_attribute cgroup_attribute = __ATTR_RO(cgroup);

static struct attribute *directory_attrs[] = {
	&state_attribute.attr,
	&pid_attribute.attr,
	&scope_attribute.attr,
	&targets_attribute.attr,
	&nr_events_attribute.attr,
	&cgroup_attribute.attr,
	NULL
};

static umode_t file_mode(struct kobject *kobj, struct attribute *attribute, int index)
{
	return to_directory(kobj)->mode;
}

static const struct attribute_group directory_group = {
	.attrs = directory_attrs,
	.is_visible = file_mode,
};
__ATTRIBUTE_GROUPS(directory);

/* sysfs has cut the request to the file's size. */
static ssize_t read_constant(struct file *filp, struct kobject *kobj, pmc_bin_attribute_t *file,
			     char *buffer, loff_t offset, size_t count)
{
	memcpy(buffer, file->private + offset, count);
	return count;
}

/* sysfs passes on a read of up to a page whole, so one read gives readings of one instant. */
static ssize_t read_readings(struct file *filp, struct kobject *kobj, pmc_bin_attribute_t *file,
			     char *buffer, loff_t offset, size_t count)
{
	struct pmc_reading *readings = take_readings(to_directory(kobj));

	BUILD_BUG_ON(PMC_MAX_EVENTS * sizeof(*readings) > PAGE_SIZE);
	if (IS_ERR(readings))
		return PTR_ERR(readings);

	memcpy(buffer, (void *)readings + offset, count);
	kfree(readings);
	return count;
}

static void get_ownership(pmc_owned_kobject_t *kobj, kuid_t *uid, kgid_t *gid)
{
	*uid = to_directory(kobj)->uid;
	*gid = to_directory(kobj)->gid;
}

static void release_directory(struct kobject *kobj)
{
	struct set_directory *directory = to_directory(kobj);

	kvfree(directory->description);
	kvfree(directory->events);
	kvfree(directory);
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
		struct field_file *file = &directory->files[i][field];

		sysfs_attr_init(&file->attribute.attr);
		file->attribute.attr.name = directory->events[i].label;
		file->attribute.attr.mode = directory->mode;
		file->attribute.show = field_show;
		file->field = field;
		file->event = i;
		attributes[i] = &file->attribute.attr;
	}
	return sysfs_create_group(&directory->kobj, &group);
}

static int add_binary(struct set_directory *directory, enum binary binary, const char *name,
		      void *contents, size_t size)
{
	struct bin_attribute *file = &directory->binaries[binary];

	sysfs_bin_attr_init(file);
	file->attr.name = name;
	file->attr.mode = directory->mode;
	file->size = size;
	file->private = contents;
	file->read = binary == READINGS ? read_readings : read_constant;
	return size ? sysfs_create_bin_file(&directory->kobj, file) : 0;
}

/* The readings come last, so a reader that finds them finds the rest. */
static int add_files(struct set_directory *directory, const struct pmc_config *config)
{
	unsigned int field;
	int err = 0;

	for (field = 0; field < NR_FIELDS && !err; field++)
		err = add_field(directory, field);

	return err ?:
	       add_binary(directory, DESCRIPTION, "description", directory->description,
			  config->description_size) ?:
	       add_binary(directory, EVENTS, "events", directory->events,
			  config->nr_events * sizeof(struct pmc_event)) ?:
	       add_binary(directory, READINGS, "readings", NULL,
			  config->nr_events * sizeof(struct pmc_reading));
}

static kgid_t readers(const struct pmc_config *config)
{
	return make_kgid(current_user_ns(), config->readers);
}

/* Check the fields of @config that are only for a named set. */
int pmc_set_directory_check(struct pmc_config *config)
{
	bool has_readers = config->flags & PMC_CONFIG_READERS;

	if (!config->name[0] && (has_readers || config->description_size))
		return -EINVAL;
	if (has_readers ? !gid_valid(readers(config)) : config->readers)
		return -EINVAL;
	if (config->description && !config->description_size)
		return -EINVAL;
	if (config->description_size > PMC_MAX_DESCRIPTION)
		return pmc_refuse(&config->refusal, PMC_REASON_LIMIT, -E2BIG);
	return 0;
}

static int fill_directory(struct set_directory *directory, const struct pmc_config *config,
			  const struct pmc_event *events)
{
	size_t size = config->description_size;

	current_euid_egid(&directory->uid, &directory->gid);
	directory->mode = 0400;
	if (config->flags & PMC_CONFIG_READERS) {
		directory->gid = readers(config);
		directory->mode = 0440;
	}

	directory->events = kvmalloc_array(config->nr_events, sizeof(*events), GFP_KERNEL_ACCOUNT);
	if (!directory->events)
		return -ENOMEM;
	memcpy(directory->events, events, config->nr_events * sizeof(*events));
	if (!size)
		return 0;

	directory->description = kvmalloc(size, GFP_KERNEL_ACCOUNT);
	if (!directory->description)
		return -ENOMEM;
	return copy_from_user(directory->description, u64_to_user_ptr(config->description), size) ?
	       -EFAULT : 0;
}

/* The set has made sure that its name and its labels are valid and unique. */
struct kobject *pmc_set_directory_add(struct pmc_set *set, struct pmc_subscriber *subscriber,
				      const struct pmc_config *config,
				      const struct pmc_event *events)
{
	size_t charge = config->description_size ? roundup_pow_of_two(config->description_size) : 0;
	struct set_directory *directory;
	int err = -ENOMEM;

	if (!pmc_quota_charge(set->quota, charge))
		return ERR_PTR(-EDQUOT);

	directory = kvzalloc(struct_size(directory, files, set->nr_events), GFP_KERNEL_ACCOUNT);
	if (!directory)
		goto refund;

	directory->set = set;
	directory->subscriber = subscriber;
	directory->charge = charge;
	kobject_init(&directory->kobj, &directory_type);
	err = fill_directory(directory, config, events) ?:
	      kobject_add(&directory->kobj, pmc_sets_directory, "%s", set->name);
	if (err)
		goto put;

	err = add_files(directory, config);
	if (!err)
		return &directory->kobj;

	kobject_del(&directory->kobj);
put:
	kobject_put(&directory->kobj);
refund:
	pmc_quota_refund(set->quota, charge);
	return ERR_PTR(err);
}

/* This waits for the files' readers. */
void pmc_set_directory_remove(struct kobject *kobj)
{
	kobject_del(kobj);
	pmc_quota_refund(to_directory(kobj)->set->quota, to_directory(kobj)->charge);
	kobject_put(kobj);
}
