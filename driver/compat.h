/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The driver is written for the newest kernel; this gives older ones the same
 * interfaces. The HAVE_* macros come from Kbuild.
 */
#ifndef PMC_COMPAT_H
#define PMC_COMPAT_H

#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/mm.h>
#include <linux/mmu_context.h>
#include <linux/sched/coredump.h>
#include <linux/sched/mm.h>
#include <linux/syscore_ops.h>
#include <asm/msr.h>
#include <asm/processor.h>

#ifdef HAVE_CPUID_API
#include <asm/cpuid/api.h>
#endif

#ifdef HAVE_GENERIC_EXCEPTIONS
#include <trace/events/exceptions.h>
#else
#include <asm/trace/exceptions.h>
#endif

#ifndef CONFIG_X86_64
#error "pmc needs an x86-64 kernel"
#endif
#if !defined(CONFIG_PREEMPT_NOTIFIERS) || !defined(CONFIG_USER_RETURN_NOTIFIER)
#error "pmc needs the preempt and user-return notifiers, which CONFIG_KVM selects"
#endif
#ifndef CONFIG_TRACEPOINTS
#error "pmc needs CONFIG_TRACEPOINTS, which CONFIG_FTRACE selects"
#endif

/* Distributions backport these one at a time, as functions or as macros. */
#ifndef HAVE_NATIVE_WRMSRQ
#define native_wrmsrq	native_wrmsrl
#endif
#ifndef HAVE_WRMSRQ_SAFE
#define wrmsrq_safe	wrmsrl_safe
#endif
#ifndef HAVE_RDMSRQ_SAFE
#define rdmsrq_safe	rdmsrl_safe
#endif

#ifndef MSR_AMD64_PERF_CNTR_GLOBAL_CTL
#define MSR_AMD64_PERF_CNTR_GLOBAL_CTL		0xc0000301
#endif
#ifndef MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR
#define MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR	0xc0000302
#endif

#ifndef PF_USER_WORKER
#define PF_USER_WORKER	0
#endif

#ifndef IRQ_WORK_INIT_HARD
#define IRQ_WORK_INIT_HARD(function) \
	((struct irq_work) { .flags = ATOMIC_INIT(IRQ_WORK_HARD_IRQ), .func = (function) })
#endif

#ifdef HAVE_TASK_STATE
#define pmc_task_state(task)	READ_ONCE((task)->__state)
#else
#define pmc_task_state(task)	READ_ONCE((task)->state)
#endif

#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef HAVE_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}
#endif

#ifndef HAVE_VM_FLAGS_CLEAR
static inline void vm_flags_clear(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags &= ~flags;
}
#endif

#ifndef HAVE_VMA_LOOKUP
static inline struct vm_area_struct *vma_lookup(struct mm_struct *mm, unsigned long address)
{
	struct vm_area_struct *vma = find_vma(mm, address);

	return vma && vma->vm_start <= address ? vma : NULL;
}
#endif

/* Before the maple tree, the mappings were a list. The driver starts only at its two ends. */
#ifndef for_each_vma
struct pmc_vma_iterator {
	struct vm_area_struct *next;
};

static inline struct vm_area_struct *vma_next(struct pmc_vma_iterator *iterator)
{
	struct vm_area_struct *vma = iterator->next;

	if (vma)
		iterator->next = vma->vm_next;
	return vma;
}

static inline struct vm_area_struct *vma_prev(struct pmc_vma_iterator *iterator)
{
	struct vm_area_struct *vma = iterator->next;

	if (vma)
		iterator->next = vma->vm_prev;
	return vma;
}

static inline struct vm_area_struct *pmc_end_vma(struct mm_struct *mm, bool last)
{
	return last ? rb_entry_safe(rb_last(&mm->mm_rb), struct vm_area_struct, vm_rb) : mm->mmap;
}

#define VMA_ITERATOR(name, mm, address)	struct pmc_vma_iterator name = { pmc_end_vma(mm, address) }
#endif

/* Before these existed, the file of a mapping on overlayfs had the path that user space knows. */
#ifndef HAVE_FILE_USER_PATH
#define file_user_path(file)	(&(file)->f_path)
#endif
#ifndef HAVE_FILE_USER_INODE
#define file_user_inode(file)	d_inode(file_user_path(file)->dentry)
#endif

/*
 * For pages that user space maps. Linux 5.10 marks a page that is charged to a memory
 * cgroup in the word that counts its mappings, so there only the quota bounds them.
 */
#ifdef HAVE_PG_KMEMCG
#define PMC_GFP_MAPPED	GFP_KERNEL
#else
#define PMC_GFP_MAPPED	GFP_KERNEL_ACCOUNT
#endif

#ifndef HAVE_LEAVE_MM_VOID
#undef leave_mm
#define leave_mm()	leave_mm(smp_processor_id())
#endif

/* Parameters of tracepoint probes and of other callbacks. */
#ifdef HAVE_EXIT_GROUP_DEAD
#define PMC_EXIT_PARAMS(task)	task, bool group_dead
#else
#define PMC_EXIT_PARAMS(task)	task
#endif

#ifdef HAVE_SWITCH_PREV_STATE
#define PMC_SWITCH_PARAMS(next)	next, unsigned int prev_state
#else
#define PMC_SWITCH_PARAMS(next)	next
#endif

#ifdef HAVE_U64_CLONE_FLAGS
#define pmc_clone_flags_t	u64
#else
#define pmc_clone_flags_t	unsigned long
#endif

#ifdef HAVE_CONST_OWNERSHIP
#define pmc_owned_kobject_t	const struct kobject
#else
#define pmc_owned_kobject_t	struct kobject
#endif

#ifdef HAVE_CONST_KOBJ_TYPE
#define pmc_kobj_type_t		const struct kobj_type
#else
#define pmc_kobj_type_t		struct kobj_type
#endif

#ifdef HAVE_CONST_BIN_ATTRIBUTE
#define pmc_bin_attribute_t	const struct bin_attribute
#else
#define pmc_bin_attribute_t	struct bin_attribute
#endif

#ifdef HAVE_REGISTER_SYSCORE
#define PMC_SYSCORE_PARAMS	void *data
#else
#define PMC_SYSCORE_PARAMS	void

struct syscore {
	struct syscore_ops *ops;
};

static inline void register_syscore(struct syscore *syscore)
{
	register_syscore_ops(syscore->ops);
}

static inline void unregister_syscore(struct syscore *syscore)
{
	unregister_syscore_ops(syscore->ops);
}
#endif

/* Whether @task's own user may inspect it. Does not sleep if @task is current. */
#ifdef HAVE_EXEC_STATE
#include <linux/sched/exec_state.h>

static inline bool pmc_task_dumpable(struct task_struct *task)
{
	bool dumpable;

	rcu_read_lock();
	dumpable = rcu_dereference(task->exec_state)->dumpable == TASK_DUMPABLE_OWNER;
	rcu_read_unlock();
	return dumpable;
}
#else
static inline bool pmc_task_dumpable(struct task_struct *task)
{
	bool dumpable;

	if (task == current)
		return task->mm && get_dumpable(task->mm) == SUID_DUMP_USER;

	task_lock(task);
	dumpable = task->mm && get_dumpable(task->mm) == SUID_DUMP_USER;
	task_unlock(task);
	return dumpable;
}
#endif

#endif /* PMC_COMPAT_H */
