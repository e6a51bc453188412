// SPDX-License-Identifier: GPL-2.0-only
/* Whom a caller may count, and how much memory a user may hold. */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "access.h"
#include "compat.h"

struct pmc_quota {
	struct list_head node;
	kuid_t uid;
	size_t used;
};

static LIST_HEAD(quotas);
static DEFINE_MUTEX(quota_mutex);

static bool same_ids(const struct cred *caller, const struct cred *other)
{
	return uid_eq(caller->uid, other->uid) && uid_eq(caller->uid, other->euid) &&
	       uid_eq(caller->uid, other->suid) && gid_eq(caller->gid, other->gid) &&
	       gid_eq(caller->gid, other->egid) && gid_eq(caller->gid, other->sgid);
}

/*
 * The rule for a caller without CAP_PERFMON. ptrace_may_access() is not
 * exported, so this is its rule without the LSM hook. The caller holds the
 * task's exec_update_lock, so that no exec changes the answer.
 */
bool pmc_may_count_task(struct task_struct *task)
{
	const struct cred *caller = current_cred();
	const struct cred *other;
	bool peer;

	if (same_thread_group(task, current))
		return true;

	rcu_read_lock();
	other = __task_cred(task);
	peer = same_ids(caller, other) && caller->user_ns == other->user_ns &&
	       cap_issubset(other->cap_permitted, caller->cap_permitted);
	rcu_read_unlock();

	/* commit_creds() clears dumpability before it shows the new credentials. */
	smp_rmb();
	return peer && pmc_task_dumpable(task);
}

static struct pmc_quota *find_or_add_quota(kuid_t uid)
{
	struct pmc_quota *quota;

	lockdep_assert_held(&quota_mutex);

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

int pmc_charge(struct pmc_charge *charge, size_t bytes)
{
	struct pmc_quota *quota;
	int err = 0;

	if (perfmon_capable())
		return 0;
	if (bytes > PMC_USER_QUOTA)
		return -EDQUOT;

	mutex_lock(&quota_mutex);
	quota = find_or_add_quota(current_uid());
	if (!quota) {
		err = -ENOMEM;
	} else if (quota->used + bytes > PMC_USER_QUOTA) {
		err = -EDQUOT;
	} else {
		quota->used += bytes;
		charge->quota = quota;
		charge->bytes = bytes;
	}
	mutex_unlock(&quota_mutex);
	return err;
}

void pmc_uncharge(struct pmc_charge *charge)
{
	struct pmc_quota *quota = charge->quota;

	if (!quota)
		return;

	mutex_lock(&quota_mutex);
	quota->used -= charge->bytes;
	if (!quota->used) {
		list_del(&quota->node);
		kfree(quota);
	}
	mutex_unlock(&quota_mutex);
}
