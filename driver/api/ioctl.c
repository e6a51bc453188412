// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls of /dev/pmc: copy in, check, call. */
#include <linux/nospec.h>
#include <linux/slab.h>

#include "describe.h"
#include "file.h"
#include "publish/publisher.h"
#include "core/refusal.h"
#include "request.h"
#include "rows.h"
#include "core/set.h"
#include "sample/sites.h"
#include "sysfs.h"
#include "totals.h"
#include "usercopy.h"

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

static bool has_purpose(struct pmc_file *file)
{
	lockdep_assert_held(&file->mutex);
	return file->set || file->publisher || file->site_word;
}

static noinline int serve_info(struct pmc_info __user *arg)
{
	struct pmc_info info;

	pmc_describe_pmu(&info);
	return pmc_get_user_size(&info.size, arg, PMC_INFO_SIZE_VER0) ?:
	       pmc_copy_struct_to_user(arg, info.size, &info, sizeof(info));
}

static int serve_query(struct pmc_file *file, union pmc_request *request)
{
	struct pmc_query *query = &request->query;
	struct pmc_user_array from;
	struct pmc_event event;

	query->reason = PMC_REASON_MALFORMED;
	return pmc_user_array_init(&from, query->event, query->event_size, PMC_EVENT_SIZE_VER0) ?:
	       pmc_user_array_get(&from, &event, sizeof(event), 1) ?:
	       pmc_describe_event(&event, query);
}

static int configure(struct pmc_file *file, struct pmc_config *config,
		     const struct pmc_event *events)
{
	struct kobject *folder = NULL;
	struct pmc_set *set;

	if (has_purpose(file))
		return pmc_refuse(&config->refusal, PMC_REASON_CONFIGURED, -EBADFD);

	set = pmc_set_create(config, events);
	if (IS_ERR(set))
		return PTR_ERR(set);

	if (config->name[0])
		folder = pmc_set_folder_add(set, events);
	if (IS_ERR(folder)) {
		pmc_set_destroy(set);
		return PTR_ERR(folder);
	}

	file->folder = folder;
	/* Pairs with pmc_file_set(). */
	smp_store_release(&file->set, set);
	return 0;
}

static int serve_configure(struct pmc_file *file, union pmc_request *request)
{
	struct pmc_config *config = &request->config;
	struct pmc_user_array from;
	struct pmc_event *events;
	int err;

	err = pmc_config_check(config) ?:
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

static int serve_attach(struct pmc_file *file, union pmc_request *request)
{
	struct pmc_set *set = lock_set_or_refuse(file, &request->attach.refusal);
	int err;

	if (IS_ERR(set))
		return PTR_ERR(set);

	err = pmc_set_attach(set, &request->attach);
	mutex_unlock(&set->mutex);
	return err;
}

static int serve_sample(struct pmc_file *file, union pmc_request *request)
{
	struct pmc_set *set = lock_set_or_refuse(file, &request->sampling.refusal);
	int err;

	if (IS_ERR(set))
		return PTR_ERR(set);

	err = pmc_set_sample(set, &request->sampling);
	mutex_unlock(&set->mutex);
	return err;
}

static __always_inline int serve_control(struct pmc_file *file, unsigned long arg,
					 int (*control)(struct pmc_set *))
{
	struct pmc_set *set = pmc_file_set(file);

	if (arg)
		return -EINVAL;
	return set ? control(set) : -EBADFD;
}

static int serve_rows(struct pmc_file *file, union pmc_request *request)
{
	struct pmc_set *set = lock_set(file);
	int err;

	if (IS_ERR(set))
		return PTR_ERR(set);

	err = pmc_rows_read(set, &request->rows);
	mutex_unlock(&set->mutex);
	return err;
}

static int declare_counter(struct pmc_publisher *publisher, struct kobject *folder,
			   struct pmc_declare *declare)
{
	int err = pmc_publisher_prepare(publisher, declare) ?: pmc_app_folder_grow(folder);

	if (!err)
		pmc_publisher_commit(publisher);
	return err;
}

static int start_publishing(struct pmc_file *file, struct pmc_declare *declare)
{
	struct pmc_publisher *publisher = pmc_publisher_create(&declare->refusal);
	struct kobject *folder;
	int err;

	if (IS_ERR(publisher))
		return PTR_ERR(publisher);

	folder = pmc_app_folder_add(publisher);
	err = PTR_ERR_OR_ZERO(folder);
	if (err)
		goto destroy_publisher;

	err = declare_counter(publisher, folder, declare);
	if (err)
		goto remove_folder;

	file->folder = folder;
	/* Pairs with pmc_file_publisher(). */
	smp_store_release(&file->publisher, publisher);
	return 0;

remove_folder:
	pmc_app_folder_remove(folder);
destroy_publisher:
	pmc_publisher_destroy(publisher);
	return err;
}

static int serve_declare(struct pmc_file *file, union pmc_request *request)
{
	struct pmc_declare *declare = &request->declare;
	int err;

	mutex_lock(&file->mutex);
	if (file->publisher)
		err = declare_counter(file->publisher, file->folder, declare);
	else if (has_purpose(file))
		err = pmc_refuse(&declare->refusal, PMC_REASON_CONFIGURED, -EBADFD);
	else
		err = start_publishing(file, declare);
	mutex_unlock(&file->mutex);
	return err;
}

static int serve_app(struct pmc_file *file, union pmc_request *request)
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

static int serve_sites(struct pmc_file *file, union pmc_request *request)
{
	struct pmc_site_word *word;

	mutex_lock(&file->mutex);
	if (has_purpose(file))
		word = ERR_PTR(pmc_refuse(&request->sites.refusal, PMC_REASON_CONFIGURED, -EBADFD));
	else
		word = pmc_site_word_add(&request->sites);
	if (!IS_ERR(word))
		file->site_word = word;
	mutex_unlock(&file->mutex);
	return PTR_ERR_OR_ZERO(word);
}

#define REQUEST(command, type, first_size, function, ...)	\
	[_IOC_NR(command)] = {					\
		.size = sizeof(struct type),			\
		.min_size = first_size,				\
		.serve = function,				\
		__VA_ARGS__					\
	}

static const struct pmc_request_type requests[] = {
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
};

static noinline int serve_request(struct pmc_file *file, unsigned int command, void __user *arg)
{
	unsigned int number = command - _IO(PMC_IOC_MAGIC, 0);
	const struct pmc_request_type *type;

	if (number >= ARRAY_SIZE(requests))
		return -ENOTTY;

	type = &requests[array_index_nospec(number, ARRAY_SIZE(requests))];
	return type->serve ? pmc_request_serve(type, file, arg) : -ENOTTY;
}

long pmc_ioctl(struct file *filp, unsigned int command, unsigned long arg)
{
	struct pmc_file *file = filp->private_data;
	void __user *pointer = (void __user *)arg;

	switch (command) {
	case PMC_IOC_START:
		return serve_control(file, arg, pmc_set_start);
	case PMC_IOC_STOP:
		return serve_control(file, arg, pmc_set_stop);
	case PMC_IOC_RESET:
		return serve_control(file, arg, pmc_set_reset);
	case PMC_IOC_READ:
		return pmc_totals_read(pmc_file_set(file), pointer);
	case PMC_IOC_INFO:
		return serve_info(pointer);
	default:
		return serve_request(file, command, pointer);
	}
}
