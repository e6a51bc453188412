// SPDX-License-Identifier: GPL-2.0-only
/* Whom a caller without CAP_PERFMON may count. */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/sched/signal.h>

#include "access.h"
#include "compat.h"

static bool same_ids(const struct cred *caller, const struct cred *other)
{
	return uid_eq(caller->uid, other->uid) && uid_eq(caller->uid, other->euid) &&
	       uid_eq(caller->uid, other->suid) && gid_eq(caller->gid, other->gid) &&
	       gid_eq(caller->gid, other->egid) && gid_eq(caller->gid, other->sgid);
}

/* ptrace_may_access() is not exported, so this is its rule without the LSM hook. */
static bool is_peer(struct task_struct *task)
{
	const struct cred *caller = current_cred();
	const struct cred *other;
	bool peer;

	lockdep_assert_held(&task->signal->exec_update_lock);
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

/* On success, no exec can change the answer until pmc_access_end(). */
int pmc_access_begin(struct task_struct *task, bool privileged)
{
	int err = down_read_killable(&task->signal->exec_update_lock);

	if (err || privileged || is_peer(task))
		return err;

	pmc_access_end(task);
	/* A task that has given up its memory cannot show that it was dumpable. */
	return READ_ONCE(task->flags) & PF_EXITING ? -ESRCH : -EACCES;
}

void pmc_access_end(struct task_struct *task)
{
	up_read(&task->signal->exec_update_lock);
}
