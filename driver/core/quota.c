// SPDX-License-Identifier: GPL-2.0-only
/* Limits the kernel memory that one user can tie up. */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/pmc.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>

#include "quota.h"

struct pmc_quota {
	struct list_head node;
	kuid_t uid;
	unsigned int users;
	atomic_long_t bytes;
};

static LIST_HEAD(quotas);
static DEFINE_MUTEX(quotas_mutex);

/* A user namespace can give its creator thousands of uids, so all share the creator's quota. */
static kuid_t charged_uid(void)
{
	const struct user_namespace *ns;
	kuid_t uid = current_uid();

	for (ns = current_user_ns(); ns->parent; ns = ns->parent)
		if (!uid_eq(ns->owner, GLOBAL_ROOT_UID))
			uid = ns->owner;
	return uid;
}

static struct pmc_quota *find_or_add(kuid_t uid)
{
	struct pmc_quota *quota;

	lockdep_assert_held(&quotas_mutex);

	list_for_each_entry(quota, &quotas, node)
		if (uid_eq(quota->uid, uid))
			return quota;

	quota = kzalloc(sizeof(*quota), GFP_KERNEL);
	if (quota) {
		quota->uid = uid;
		list_add(&quota->node, &quotas);
	}
	return quota;
}

static void drop_user(struct pmc_quota *quota)
{
	mutex_lock(&quotas_mutex);
	if (!--quota->users) {
		WARN_ON_ONCE(atomic_long_read(&quota->bytes));
		list_del(&quota->node);
		kfree(quota);
	}
	mutex_unlock(&quotas_mutex);
}

/* The caller's quota, with @bytes charged to it, or an ERR_PTR(). */
struct pmc_quota *pmc_quota_get(size_t bytes)
{
	struct pmc_quota *quota;

	if (perfmon_capable())
		return NULL;

	mutex_lock(&quotas_mutex);
	quota = find_or_add(charged_uid());
	if (quota)
		quota->users++;
	mutex_unlock(&quotas_mutex);
	if (!quota)
		return ERR_PTR(-ENOMEM);

	if (!pmc_quota_charge(quota, bytes)) {
		drop_user(quota);
		return ERR_PTR(-EDQUOT);
	}
	return quota;
}

/* Take another reference, for memory that can outlive the holder of the first. */
struct pmc_quota *pmc_quota_hold(struct pmc_quota *quota)
{
	if (quota) {
		mutex_lock(&quotas_mutex);
		quota->users++;
		mutex_unlock(&quotas_mutex);
	}
	return quota;
}

void pmc_quota_put(struct pmc_quota *quota, size_t bytes)
{
	pmc_quota_refund(quota, bytes);
	if (quota)
		drop_user(quota);
}

bool pmc_quota_charge(struct pmc_quota *quota, size_t bytes)
{
	long used;

	if (!quota)
		return true;

	used = atomic_long_read(&quota->bytes);
	do {
		if (bytes > PMC_MAX_USER_MEMORY - used)
			return false;
	} while (!atomic_long_try_cmpxchg(&quota->bytes, &used, used + bytes));
	return true;
}

void pmc_quota_refund(struct pmc_quota *quota, size_t bytes)
{
	if (quota)
		atomic_long_sub(bytes, &quota->bytes);
}
