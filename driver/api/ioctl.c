// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls of /dev/pmc: copy in, check, call. */
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/nospec.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "api.h"
#include "core/attach.h"
#include "core/cgroup.h"
#include "core/page.h"
#include "core/refusal.h"
#include "core/seal.h"
#include "core/target.h"
#include "core/stats.h"
#include "sample/sampler.h"
#include "sample/sites.h"
#include "usercopy.h"

#define FEATURES	(PMC_FEATURE_CPUS | PMC_FEATURE_ROTATION | PMC_FEATURE_NAMED_SETS | \
			 (IS_ENABLED(CONFIG_CGROUPS) ? PMC_FEATURE_CGROUP : 0) | \
			 PMC_FEATURE_SEAL | PMC_FEATURE_MONITORING | \
			 PMC_FEATURE_ROWS | PMC_FEATURE_PAGE | PMC_FEATURE_APP | \
			 PMC_FEATURE_SAMPLING | PMC_FEATURE_STACKS | PMC_FEATURE_RATE | \
			 PMC_FEATURE_MARKS | PMC_FEATURE_ABSENT | \
			 PMC_FEATURE_CHILDREN | PMC_FEATURE_FILE_ID | PMC_FEATURE_EXTRA | \
			 PMC_FEATURE_UMASK2 | PMC_FEATURE_REGIONS | PMC_FEATURE_OUTSIDERS | \
			 PMC_FEATURE_MAP_CHANGES)

union request {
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
 * struct request_type - an ioctl whose struct is copied both in and out
 * @size: of the struct
 * @min_size: its size in the first release
 * @refusal: the offset of its refusal, or 0 if it has none
 * @has_output: some field other than the refusal is output
 * @serve: does the work
 */
struct request_type {
	u16 size;
	u16 min_size;
	u16 refusal;
	bool has_output;
	int (*serve)(struct pmc_file *file, union request *request);
};

/* On success the set's mutex is held. */
static struct pmc_set *lock_set(struct pmc_file *file)
{
	struct pmc_set *set = pmc_file_set(file);

	if (!set)
		return ERR_PTR(-EBADFD);
	return mutex_lock_killable(&set->mutex) ? ERR_PTR(-EINTR) : set;
}

static struct pmc_set *lock_set_or_refuse(struct pmc_file *file, struct pmc_refusal *refusal)
{
	if (!pmc_file_set(file))
		return ERR_PTR(pmc_refuse(refusal, PMC_REASON_NOT_CONFIGURED, -EBADFD));
	return lock_set(file);
}

static bool in_use(struct pmc_file *file)
{
	lockdep_assert_held(&file->mutex);
	return file->set || file->publisher || file->site_word;
}

static void describe_pmu(struct pmc_info *info)
{
	unsigned int i;

	*info = (struct pmc_info) {
		.flags = (pmc_pmu.hybrid ? PMC_INFO_HYBRID : 0) |
			 (pmc_pmu.hypervisor ? PMC_INFO_HYPERVISOR : 0),
		.features = FEATURES,
		.counters = pmc_counters_to_abi(pmc_usable_counters(&pmc_pmu)),
		.reason = pmc_pmu.reason,
		.vendor = pmc_pmu.vendor,
		.family = pmc_pmu.family,
		.model = pmc_pmu.model,
		.stepping = pmc_pmu.stepping,
		.version = pmc_pmu.version,
		.general_width = pmc_pmu.general_width,
		.fixed_width = pmc_pmu.fixed_width,
		.errata = pmc_pmu.errata,
		.nr_presets = PMC_NR_PRESETS,
		.nr_software = PMC_NR_SOFTWARE,
		.nr_core_types = pmc_pmu_nr_core_types(),
		.firmware_counters = pmc_counters_to_abi(pmc_pmu.firmware),
		.failed_counters = pmc_counters_to_abi(pmc_pmu.failed),
	};

	strscpy(info->name, pmc_pmu.name, sizeof(info->name));
	for (i = 0; i < info->nr_core_types; i++) {
		struct pmc_core_type *type = &info->core_types[i];

		type->id = pmc_pmu.cores[i].id;
		strscpy(type->name, pmc_pmu.cores[i].name, sizeof(type->name));
	}
}

static noinline int serve_info(struct pmc_info __user *arg)
{
	struct pmc_info info;

	describe_pmu(&info);
	return pmc_get_user_size(&info.size, arg, PMC_INFO_SIZE_VER0) ?:
	       pmc_copy_struct_to_user(arg, info.size, &info, sizeof(info));
}

static int serve_query(struct pmc_file *file, union request *request)
{
	struct pmc_query *query = &request->query;
	struct pmc_user_array from;
	struct pmc_event event;

	query->reason = PMC_REASON_MALFORMED;
	return pmc_user_array_init(&from, query->event, query->event_size, PMC_EVENT_SIZE_VER0) ?:
	       pmc_user_array_get(&from, &event, sizeof(event), 1) ?:
	       pmc_event_query(&event, query);
}

static int configure(struct pmc_file *file, struct pmc_config *config,
		     const struct pmc_event *events)
{
	struct pmc_subscriber *subscriber;
	struct kobject *directory = NULL;
	struct pmc_set *set;
	int err;

	if (in_use(file) || file->publish_only)
		return pmc_refuse(&config->refusal, PMC_REASON_CONFIGURED, -EBADFD);

	set = pmc_set_create(config, events, &file->wait);
	if (IS_ERR(set))
		return PTR_ERR(set);

	subscriber = pmc_subscriber_create(set, events);
	err = PTR_ERR_OR_ZERO(subscriber);
	if (err)
		goto destroy_set;

	if (set->name[0])
		directory = pmc_set_directory_add(set, subscriber, config, events);
	err = PTR_ERR_OR_ZERO(directory);
	if (err)
		goto destroy_subscriber;

	file->subscriber = subscriber;
	file->directory = directory;
	/* Pairs with pmc_file_set(). */
	smp_store_release(&file->set, set);
	return 0;

destroy_subscriber:
	if (subscriber)
		pmc_subscriber_destroy(subscriber);
destroy_set:
	pmc_set_destroy(set);
	return err;
}

static int serve_configure(struct pmc_file *file, union request *request)
{
	struct pmc_config *config = &request->config;
	struct pmc_user_array from;
	struct pmc_event *events;
	int err;

	err = pmc_config_check(config) ?: pmc_set_directory_check(config) ?:
	      pmc_user_array_init(&from, config->events, config->event_size, PMC_EVENT_SIZE_VER0);
	if (err)
		return err;

	events = kmalloc_array(config->nr_events, sizeof(*events), GFP_KERNEL);
	if (!events)
		return -ENOMEM;

	err = pmc_user_array_get(&from, events, sizeof(*events), config->nr_events);
	if (!err) {
		mutex_lock(&file->mutex);
		err = configure(file, config, events);
		mutex_unlock(&file->mutex);
	}
	kfree(events);
	return err;
}

static void find_publishers(void *subscriber)
{
	if (subscriber)
		pmc_subscriber_scan(subscriber);
}

static int serve_attach(struct pmc_file *file, union request *request)
{
	struct pmc_set *set = pmc_file_set(file);
	int err;

	if (set && request->attach.target == PMC_TARGET_CGROUP) {
		struct pmc_listener listener = { find_publishers, file->subscriber };

		return pmc_cgroup_attach(set, &request->attach, listener);
	}

	set = lock_set_or_refuse(file, &request->attach.refusal);
	if (IS_ERR(set))
		return PTR_ERR(set);

	err = pmc_set_attach(set, &request->attach);
	if (!err)
		find_publishers(file->subscriber);
	mutex_unlock(&set->mutex);
	return err;
}

static int serve_sample(struct pmc_file *file, union request *request)
{
	struct pmc_set *set = lock_set_or_refuse(file, &request->sampling.refusal);
	int err;

	if (IS_ERR(set))
		return PTR_ERR(set);

	if (set->seal)
		err = pmc_refuse(&request->sampling.refusal, PMC_REASON_SEALED, -EBADFD);
	else
		err = pmc_sampler_add(set, &request->sampling);
	mutex_unlock(&set->mutex);
	return err;
}

static __always_inline void start_or_stop(struct pmc_set *set, bool start)
{
	if (start && (pmc_page_awaits_grant(set) || !pmc_fast_start(set)))
		pmc_set_start(set);
	if (!start && !pmc_fast_stop(set))
		pmc_set_stop(set);
}

/* A set has its own lock for this. The mutex is only to keep a subscriber in step with it. */
static noinline int run_with_subscriber(struct pmc_file *file, bool start)
{
	struct pmc_set *set = file->set;

	if (mutex_lock_killable(&set->read_mutex))
		return -EINTR;

	start_or_stop(set, start);
	pmc_subscriber_run(file->subscriber, start);
	mutex_unlock(&set->read_mutex);
	return 0;
}

static __always_inline int serve_run(struct pmc_file *file, bool start)
{
	struct pmc_set *set = pmc_file_set(file);

	if (unlikely(!set))
		return -EBADFD;
	if (unlikely(file->subscriber))
		return run_with_subscriber(file, start);

	start_or_stop(set, start);
	return 0;
}

static noinline int serve_reset(struct pmc_file *file)
{
	struct pmc_set *set = lock_set(file);

	if (IS_ERR(set))
		return PTR_ERR(set);

	mutex_lock(&set->read_mutex);
	pmc_set_reset(set);
	if (file->subscriber)
		pmc_subscriber_reset(file->subscriber);
	mutex_unlock(&set->read_mutex);
	mutex_unlock(&set->mutex);
	return 0;
}

static void stop_subscriber(void *subscriber)
{
	if (subscriber)
		pmc_subscriber_run(subscriber, false);
}

static noinline int serve_seal(struct pmc_file *file)
{
	struct pmc_set *set = lock_set(file);
	int err;

	if (IS_ERR(set))
		return PTR_ERR(set);

	err = pmc_seal_add(set, (struct pmc_listener) { stop_subscriber, file->subscriber });
	mutex_unlock(&set->mutex);
	return err;
}

static int serve_rows(struct pmc_file *file, union request *request)
{
	struct pmc_set *set = lock_set(file);
	int err;

	if (IS_ERR(set))
		return PTR_ERR(set);

	err = pmc_read_rows(set, &request->rows);
	mutex_unlock(&set->mutex);
	return err;
}

static int declare_counter(struct pmc_publisher *publisher, struct kobject *directory,
			   struct pmc_declare *declare)
{
	int err = pmc_publisher_prepare(publisher, declare) ?: pmc_app_directory_grow(directory);

	if (!err)
		pmc_publisher_commit(publisher);
	return err;
}

static int start_publishing(struct pmc_file *file, struct pmc_declare *declare)
{
	struct pmc_publisher *publisher = pmc_publisher_create(&declare->refusal);
	struct kobject *directory;
	int err;

	if (IS_ERR(publisher))
		return PTR_ERR(publisher);

	directory = pmc_app_directory_add(publisher);
	err = PTR_ERR_OR_ZERO(directory);
	if (err)
		goto destroy_publisher;

	err = declare_counter(publisher, directory, declare);
	if (err)
		goto remove_directory;

	file->directory = directory;
	/* Pairs with pmc_file_publisher(). */
	smp_store_release(&file->publisher, publisher);
	return 0;

remove_directory:
	pmc_app_directory_remove(directory);
destroy_publisher:
	pmc_publisher_destroy(publisher);
	return err;
}

static int serve_declare(struct pmc_file *file, union request *request)
{
	struct pmc_declare *declare = &request->declare;
	int err;

	mutex_lock(&file->mutex);
	if (file->publisher)
		err = declare_counter(file->publisher, file->directory, declare);
	else if (in_use(file))
		err = pmc_refuse(&declare->refusal, PMC_REASON_CONFIGURED, -EBADFD);
	else
		err = start_publishing(file, declare);
	mutex_unlock(&file->mutex);
	return err;
}

static int serve_app(struct pmc_file *file, union request *request)
{
	struct pmc_app_query *query = &request->app_query;
	struct pmc_app_value *values;
	struct pmc_user_array to;
	int count, err;

	if (query->flags || query->pid < 0)
		return -EINVAL;
	err = pmc_user_array_init(&to, query->values, query->value_size, PMC_APP_VALUE_SIZE_VER0);
	if (err)
		return err;

	values = kmalloc_array(PMC_MAX_APP_COUNTERS, sizeof(*values), GFP_KERNEL);
	if (!values)
		return -ENOMEM;

	count = pmc_published_read(query, values);
	if (count < 0) {
		err = count;
	} else {
		err = count > query->nr_values ? -ENOSPC :
		      pmc_user_array_put(&to, values, sizeof(*values), count);
		query->nr_values = count;
	}
	kfree(values);
	return err;
}

static int add_word(struct pmc_file *file, struct pmc_sites *request, enum pmc_word_kind kind)
{
	struct pmc_site_word *word;

	mutex_lock(&file->mutex);
	if (in_use(file))
		word = ERR_PTR(pmc_refuse(&request->refusal, PMC_REASON_CONFIGURED, -EBADFD));
	else
		word = pmc_site_word_add(request, kind);
	if (!IS_ERR(word))
		file->site_word = word;
	mutex_unlock(&file->mutex);
	return PTR_ERR_OR_ZERO(word);
}

static int serve_sites(struct pmc_file *file, union request *request)
{
	return add_word(file, &request->sites, PMC_WORD_SITE);
}

static int serve_regions(struct pmc_file *file, union request *request)
{
	return add_word(file, &request->sites, PMC_WORD_REGION);
}

/*
 * The device's permissions are not checked again. So the new descriptor can do only
 * what @filp was opened for: tell others about the caller's own process.
 */
static noinline int serve_reopen(struct file *filp)
{
	struct pmc_file *file = filp->private_data;
	struct file *reopened;
	bool publishes;
	int fd;

	mutex_lock(&file->mutex);
	publishes = file->publisher || file->site_word;
	mutex_unlock(&file->mutex);
	if (!publishes)
		return -EBADFD;

	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		return fd;

	reopened = dentry_open(&filp->f_path, filp->f_flags & O_ACCMODE, current_cred());
	if (IS_ERR(reopened)) {
		put_unused_fd(fd);
		return PTR_ERR(reopened);
	}

	file = reopened->private_data;
	file->publish_only = true;
	fd_install(fd, reopened);
	return fd;
}

#define REQUEST(command, type, first_size, function, ...)	\
	[_IOC_NR(command)] = {					\
		.size = sizeof(struct type),			\
		.min_size = first_size,				\
		.serve = function,				\
		__VA_ARGS__					\
	}

static const struct request_type requests[] = {
	REQUEST(PMC_IOC_QUERY, pmc_query, PMC_QUERY_SIZE_VER0, serve_query, .has_output = true),
	REQUEST(PMC_IOC_CONFIGURE, pmc_config, PMC_CONFIG_SIZE_VER0, serve_configure,
		.refusal = offsetof(struct pmc_config, refusal)),
	REQUEST(PMC_IOC_ATTACH, pmc_attach, PMC_ATTACH_SIZE_VER0, serve_attach,
		.refusal = offsetof(struct pmc_attach, refusal)),
	REQUEST(PMC_IOC_READ_ROWS, pmc_rows, PMC_ROWS_SIZE_VER0, serve_rows, .has_output = true),
	REQUEST(PMC_IOC_DECLARE, pmc_declare, PMC_DECLARE_SIZE_VER0, serve_declare,
		.refusal = offsetof(struct pmc_declare, refusal), .has_output = true),
	REQUEST(PMC_IOC_READ_APP, pmc_app_query, PMC_APP_QUERY_SIZE_VER0, serve_app,
		.refusal = offsetof(struct pmc_app_query, refusal), .has_output = true),
	REQUEST(PMC_IOC_SAMPLE, pmc_sampling, PMC_SAMPLING_SIZE_VER0, serve_sample,
		.refusal = offsetof(struct pmc_sampling, refusal), .has_output = true),
	REQUEST(PMC_IOC_SITES, pmc_sites, PMC_SITES_SIZE_VER0, serve_sites,
		.refusal = offsetof(struct pmc_sites, refusal)),
	REQUEST(PMC_IOC_REGIONS, pmc_sites, PMC_SITES_SIZE_VER0, serve_regions,
		.refusal = offsetof(struct pmc_sites, refusal)),
};

/* The reason for an errno that was returned without one. */
static u32 usual_reason(int err)
{
	switch (err) {
	case -EINVAL:
	case -E2BIG:
	case -EFAULT:
		return PMC_REASON_MALFORMED;
	case -ESRCH:
	case -ENODEV:
		return PMC_REASON_NO_SUCH_TARGET;
	case -EACCES:
		return PMC_REASON_TASK_DENIED;
	case -EDQUOT:
		return PMC_REASON_QUOTA;
	case -ENOMEM:
		return PMC_REASON_NO_MEMORY;
	default:
		return PMC_REASON_NONE;
	}
}

static int call_and_reply(const struct request_type *type, struct pmc_file *file,
			  union request *request, void __user *arg)
{
	size_t size = min_t(size_t, type->size, request->size);
	int err;

	/* Find out whether the output can be written while nothing has changed yet. */
	if (copy_to_user(arg, request, size))
		return -EFAULT;

	err = type->serve(file, request);
	return type->has_output && copy_to_user(arg, request, size) ? -EFAULT : err;
}

static int serve_request(const struct request_type *type, struct pmc_file *file, void __user *arg)
{
	struct pmc_refusal *refusal = NULL;
	union request request;
	u32 user_size;
	int err;

	err = pmc_get_user_size(&user_size, arg, type->min_size);
	if (err)
		return err;

	err = copy_struct_from_user(&request, type->size, arg, user_size);
	/* Another thread may have changed the size since it was checked. */
	request.size = user_size;
	if (type->refusal) {
		refusal = (void *)&request + type->refusal;
		*refusal = (struct pmc_refusal) { .event = -1 };
	}

	if (!err)
		err = call_and_reply(type, file, &request, arg);
	if (!err || !refusal)
		return err;

	refusal->reason = refusal->reason ?: usual_reason(err);
	pmc_stat_inc(PMC_STAT_REFUSALS);
	return copy_to_user(arg + type->refusal, refusal, sizeof(*refusal)) ? -EFAULT : err;
}

static noinline int dispatch(struct pmc_file *file, unsigned int command, void __user *arg)
{
	unsigned int number = command - _IO(PMC_IOC_MAGIC, 0);
	const struct request_type *type;

	if (number >= ARRAY_SIZE(requests))
		return -ENOTTY;

	type = &requests[array_index_nospec(number, ARRAY_SIZE(requests))];
	return type->serve ? serve_request(type, file, arg) : -ENOTTY;
}

long pmc_ioctl(struct file *filp, unsigned int command, unsigned long arg)
{
	struct pmc_file *file = filp->private_data;
	void __user *pointer = (void __user *)arg;

	/* A read is the most frequent call and the cheapest, so it is tested first. */
	if (command == PMC_IOC_READ)
		return pmc_read_totals(file, pointer);

	switch (command) {
	case PMC_IOC_START:
		return arg ? -EINVAL : serve_run(file, true);
	case PMC_IOC_STOP:
		return arg ? -EINVAL : serve_run(file, false);
	case PMC_IOC_RESET:
		return arg ? -EINVAL : serve_reset(file);
	case PMC_IOC_SEAL:
		return arg ? -EINVAL : serve_seal(file);
	case PMC_IOC_INFO:
		return serve_info(pointer);
	case PMC_IOC_REOPEN:
		return arg ? -EINVAL : serve_reopen(filp);
	case PMC_IOC_FILE_ID:
		return put_user(file->id, (u64 __user *)pointer);
	default:
		return dispatch(file, command, pointer);
	}
}

/* Undo what the ioctls have put in @file. A directory goes first, which waits for its readers. */
void pmc_file_release(struct pmc_file *file)
{
	if (file->set) {
		if (file->directory)
			pmc_set_directory_remove(file->directory);
		pmc_seal_remove(file->set);
		pmc_cgroup_detach(file->set);
		if (file->subscriber)
			pmc_subscriber_destroy(file->subscriber);
		pmc_set_destroy(file->set);
	} else if (file->publisher) {
		pmc_app_directory_remove(file->directory);
		pmc_publisher_destroy(file->publisher);
	} else if (file->site_word) {
		pmc_site_word_remove(file->site_word);
	}
}
