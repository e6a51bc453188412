// SPDX-License-Identifier: GPL-2.0-only
/* The module and its device. */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>

#include "../version.h"
#include "api/api.h"
#include "hooks/cpu.h"
#include "hooks/faults.h"
#include "hooks/rdpmc.h"
#include "hooks/task.h"
#include "hooks/thread.h"
#include "hooks/work.h"
#include "sample/nmi.h"

/* The device can be opened a moment before its directories exist, and loading may yet fail. */
static bool ready;

static atomic64_t last_file_id;

static int pmc_open(struct inode *inode, struct file *filp)
{
	struct pmc_file *file;

	/* Pairs with the release in add_device(). */
	if (!smp_load_acquire(&ready))
		return -ENODEV;

	file = kzalloc(sizeof(*file), GFP_KERNEL_ACCOUNT);
	if (!file)
		return -ENOMEM;

	mutex_init(&file->mutex);
	init_waitqueue_head(&file->wait);
	file->id = atomic64_inc_return(&last_file_id);
	filp->private_data = file;
	return nonseekable_open(inode, filp);
}

static int pmc_release(struct inode *inode, struct file *filp)
{
	struct pmc_file *file = filp->private_data;

	pmc_file_release(file);
	mutex_destroy(&file->mutex);
	kfree(file);
	return 0;
}

static __poll_t pmc_poll(struct file *filp, poll_table *table)
{
	struct pmc_file *file = filp->private_data;
	struct pmc_set *set;

	poll_wait(filp, &file->wait, table);
	/* Pairs with wq_has_sleeper() in the wakers, some of which take no lock. */
	smp_mb();
	set = pmc_file_set(file);
	return set ? pmc_set_poll(set) : EPOLLERR;
}

static const struct file_operations pmc_fops = {
	.owner = THIS_MODULE,
	.open = pmc_open,
	.release = pmc_release,
	.unlocked_ioctl = pmc_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = pmc_mmap,
	.poll = pmc_poll,
};

static struct miscdevice pmc_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "pmc",
	.fops = &pmc_fops,
	.groups = pmc_sysfs_groups,
	.mode = 0600,
};

static int __init add_device(void)
{
	int err;

	/* List the presets first, since a counter that is withheld now may come back. */
	pmc_sysfs_list_presets();
	pmc_claim_init();
	err = misc_register(&pmc_device);
	if (err)
		return err;

	err = pmc_sysfs_init(&pmc_device.this_device->kobj);
	if (err) {
		misc_deregister(&pmc_device);
		return err;
	}

	/* Pairs with pmc_open(). */
	smp_store_release(&ready, true);
	return 0;
}

/* No descriptor is open, but a probe or a notifier may still be running. */
static void stop_counting(void)
{
	pmc_threads_exit();
	pmc_faults_exit();
	tracepoint_synchronize_unregister();
	synchronize_rcu();
	pmc_work_exit();
	pmc_cpus_exit();
	pmc_rdpmc_exit();
	pmc_fork_alloc_exit();
}

static int __init pmc_init(void)
{
	int err;

	pmc_pmu_init();
	pmc_rdpmc_init();
	err = pmc_cpus_init();
	if (err)
		return err;

	pmc_threads_init();
	err = pmc_task_hooks_init();
	if (err)
		goto stop;

	err = pmc_nmi_init();
	if (err)
		goto exit_task_hooks;

	err = add_device();
	if (err)
		goto exit_nmi;
	return 0;

exit_nmi:
	pmc_nmi_exit();
exit_task_hooks:
	pmc_task_hooks_exit();
stop:
	stop_counting();
	return err;
}
module_init(pmc_init);

static void __exit pmc_exit(void)
{
	pmc_sysfs_exit();
	misc_deregister(&pmc_device);
	pmc_nmi_exit();
	pmc_task_hooks_exit();
	stop_counting();
}
module_exit(pmc_exit);

MODULE_DESCRIPTION("Per-thread x86 performance counters");
MODULE_LICENSE("GPL");
MODULE_VERSION(PMC_VERSION);
