// SPDX-License-Identifier: GPL-2.0-only
/*
 * Hooks a target to a task, so that the scheduler loads and saves it.
 *
 * A task's list of preempt notifiers has no lock: the kernel lets only the task
 * itself edit it, with preemption off, as KVM does. To edit it from outside, we
 * catch the task at a point where it cannot be doing so:
 *
 *  - asleep, with its pi_lock held so that it cannot be woken;
 *  - about to be switched in, from the sched_switch tracepoint;
 *  - interrupted in user mode, in a guest, or while it was preemptible;
 *  - switched out, with the lock held that our own sched_in must take.
 */
#include <linux/completion.h>
#include <linux/hashtable.h>
#include <linux/hrtimer.h>
#include <linux/mutex.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/smp.h>
#include <linux/workqueue.h>
#include <asm/irq_regs.h>

#include "compat.h"
#include "core/stats.h"
#include "parking.h"
#include "task.h"
#include "thread.h"
#include "tracepoint.h"

#define MAX_INTERRUPTS	64

static DEFINE_HASHTABLE(threads, 12);
static DEFINE_RAW_SPINLOCK(threads_lock);

/* Held to link or unlink from outside, so that a task never has two threads linked. */
static DEFINE_MUTEX(link_mutex);
static bool switch_probe_registered;
static atomic_t nr_pending;

/* Interrupts are on, and the runqueue is unlocked. */
static void sched_in(struct preempt_notifier *notifier, int cpu)
{
	struct pmc_thread *thread = container_of(notifier, struct pmc_thread, notifier);
	bool direct;

	raw_spin_lock_irq(&thread->target.lock);
	direct = pmc_parking_take_heir();
	if (likely(thread->state == PMC_THREAD_LINKED) &&
	    pmc_target_resume(&thread->target, direct))
		pmc_parking_end();
	raw_spin_unlock_irq(&thread->target.lock);
}

/* Interrupts are off and the runqueue is locked: nothing here may wake a task. */
static void sched_out(struct preempt_notifier *notifier, struct task_struct *next)
{
	struct pmc_thread *thread = container_of(notifier, struct pmc_thread, notifier);

	raw_spin_lock(&thread->target.lock);
	if (likely(thread->target.cpu >= 0)) {
		if (!pmc_parking_suits(next))
			pmc_target_save(&thread->target);
		else if (pmc_target_park(&thread->target))
			pmc_parking_begin(next);
	}
	raw_spin_unlock(&thread->target.lock);
}

static struct preempt_ops notifier_ops __ro_after_init = {
	.sched_in = sched_in,
	.sched_out = sched_out,
};

struct pmc_thread *pmc_thread_find(const struct task_struct *task)
{
	struct pmc_thread *thread;

	hash_for_each_possible_rcu(threads, thread, node, (unsigned long)task)
		if (thread->target.task == task)
			return thread;
	return NULL;
}

/* Whether @set has a context on @task; with @counting, one that is not dormant or provisional. */
bool pmc_thread_has(const struct task_struct *task, const struct pmc_set *set, bool counting)
{
	struct pmc_thread *thread = pmc_thread_find(task);
	const struct pmc_context *context;
	bool found;

	if (!thread)
		return false;

	raw_spin_lock_irq(&thread->target.lock);
	context = pmc_target_find(&thread->target, set);
	found = context && !(counting && (context->dormant || context->provisional));
	raw_spin_unlock_irq(&thread->target.lock);
	return found;
}

static void add_thread(struct pmc_thread *thread, struct task_struct *task)
{
	preempt_notifier_init(&thread->notifier, &notifier_ops);
	refcount_set(&thread->refcount, 1);
	pmc_target_init(&thread->target, get_task_struct(task));
	thread->state = PMC_THREAD_PENDING;
	atomic_inc(&nr_pending);
	pmc_stat_inc(PMC_STAT_THREADS);

	raw_spin_lock(&threads_lock);
	hash_add_rcu(threads, &thread->node, (unsigned long)task);
	raw_spin_unlock(&threads_lock);
}

/* The caller has caught the task. If it is not @running, its next sched_in loads it. */
static void link_thread(struct pmc_thread *thread, bool running)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&thread->target.lock, flags);
	if (thread->state == PMC_THREAD_PENDING) {
		hlist_add_head(&thread->notifier.link, &thread->target.task->preempt_notifiers);
		thread->state = PMC_THREAD_LINKED;
		atomic_dec(&nr_pending);
		if (running) {
			/* It may be the heir, and its next sched_in must not think so. */
			pmc_parking_take_heir();
			pmc_target_load(&thread->target);
		}
	}
	raw_spin_unlock_irqrestore(&thread->target.lock, flags);
}

/* The same tests, in the same order, as in task_call_func(), which is not exported. */
static bool is_asleep(struct task_struct *task)
{
	unsigned int state = pmc_task_state(task);

	lockdep_assert_held(&task->pi_lock);
	if (state == TASK_RUNNING || state == TASK_WAKING)
		return false;

	/* Pairs with the scheduler, which writes these three in the opposite order. */
	smp_rmb();
	if (READ_ONCE(task->on_rq))
		return false;
	/* As above. */
	smp_rmb();
	/* Pairs with finish_task(): the task's last notifier call is over. */
	return !smp_load_acquire(&task->on_cpu);
}

static bool link_if_asleep(struct pmc_thread *thread)
{
	struct task_struct *task = thread->target.task;
	bool asleep;

	raw_spin_lock_irq(&task->pi_lock);
	asleep = is_asleep(task);
	if (asleep)
		link_thread(thread, false);
	raw_spin_unlock_irq(&task->pi_lock);
	return asleep;
}

static void on_switch(void *data, bool preempt, struct task_struct *prev,
		      PMC_SWITCH_PARAMS(struct task_struct *next))
{
	struct pmc_thread *thread;

	if (!atomic_read(&nr_pending))
		return;

	rcu_read_lock();
	thread = pmc_thread_find(next);
	if (thread)
		link_thread(thread, false);
	rcu_read_unlock();
}

static struct pmc_probe switch_probe = PMC_PROBE(sched_switch, on_switch);

/* A thread that was attached on its way to sleep stays pending until it wakes; link it now. */
static void link_sleepers(void)
{
	struct pmc_thread *thread;
	unsigned int bucket;

	lockdep_assert_held(&link_mutex);

	for (bucket = 0; bucket < HASH_SIZE(threads); bucket++) {
		rcu_read_lock();
		hlist_for_each_entry_rcu(thread, &threads[bucket], node)
			if (READ_ONCE(thread->state) == PMC_THREAD_PENDING)
				link_if_asleep(thread);
		rcu_read_unlock();
		cond_resched();
	}
}

/* The probe slows every switch, but is slow to register, so it stays a second after its use. */
static void drop_switch_probe(struct work_struct *work)
{
	mutex_lock(&link_mutex);
	if (atomic_read(&nr_pending))
		link_sleepers();
	if (atomic_read(&nr_pending)) {
		schedule_delayed_work(to_delayed_work(work), HZ);
	} else {
		pmc_probes_unregister(&switch_probe, 1);
		switch_probe_registered = false;
	}
	mutex_unlock(&link_mutex);
}

static DECLARE_DELAYED_WORK(drop_switch_probe_work, drop_switch_probe);

static int need_switch_probe(void)
{
	int err;

	lockdep_assert_held(&link_mutex);
	if (switch_probe_registered)
		return 0;

	err = pmc_probes_register(&switch_probe, 1);
	if (err)
		return err;

	switch_probe_registered = true;
	schedule_delayed_work(&drop_switch_probe_work, HZ);
	return 0;
}

/*
 * In an interrupt: whether the task cannot be editing its list. A vCPU thread
 * runs its guest with preemption off, but does not edit the list meanwhile.
 *
 * A kernel without a preemption count cannot say whether kernel code was preemptible.
 */
static bool interrupted_task_is_caught(void)
{
	if (current->flags & PF_VCPU)
		return true;
	if (IS_ENABLED(CONFIG_PREEMPT_COUNT))
		return !(preempt_count() & PREEMPT_MASK);
	return get_irq_regs() && user_mode(get_irq_regs());
}

/* A call on another CPU, by a kernel without a preemption count; under link_mutex. */
static struct {
	smp_call_func_t function;
	void *data;
	struct hrtimer timer;
	struct completion done;
} call;

static enum hrtimer_restart call_from_timer(struct hrtimer *timer)
{
	call.function(call.data);
	complete(&call.done);
	return HRTIMER_NORESTART;
}

/* A vCPU thread is caught at once, and may have left its guest by the time of the timer. */
static void start_call_timer(void *unused)
{
	if (current->flags & PF_VCPU)
		call_from_timer(&call.timer);
	else
		hrtimer_start(&call.timer, NSEC_PER_USEC, HRTIMER_MODE_REL_PINNED_HARD);
}

static int call_from_worker(void *unused)
{
	local_irq_disable();
	call.function(call.data);
	local_irq_enable();
	return 0;
}

/*
 * Call @function on @task's CPU with interrupts off, for the @attempt'th time.
 *
 * Without a preemption count a task can be caught only in user mode. An IPI does not
 * set get_irq_regs(), so a timer makes the call. For a task that stays in the kernel
 * a worker makes it in the end, which switches the task out.
 */
static void call_on_task_cpu(struct task_struct *task, smp_call_func_t function, void *data,
			     unsigned int attempt)
{
	lockdep_assert_held(&link_mutex);

	call.function = function;
	call.data = data;
	if (IS_ENABLED(CONFIG_PREEMPT_COUNT))
		smp_call_function_single(task_cpu(task), function, data, true);
	else if (attempt >= MAX_INTERRUPTS)
		smp_call_on_cpu(task_cpu(task), call_from_worker, NULL, false);
	else if (!smp_call_function_single(task_cpu(task), start_call_timer, NULL, true))
		wait_for_completion(&call.done);
	cond_resched();
}

struct link_request {
	struct pmc_thread *thread;
	bool done;
};

static void link_if_current(void *data)
{
	struct link_request *request = data;
	struct task_struct *task = request->thread->target.task;

	if (task != current) {
		/*
		 * The task's CPU now sees the probe and the new thread, so its next
		 * switch to the task links it. If the task has moved, try again.
		 */
		request->done = task_cpu(task) == smp_processor_id();
	} else if (interrupted_task_is_caught()) {
		link_thread(request->thread, true);
		request->done = true;
	}
}

/* Link the thread, or make sure that the probe does so before the task next runs. */
static int catch_and_link(struct pmc_thread *thread)
{
	struct link_request request = { .thread = thread };
	struct task_struct *task = thread->target.task;
	unsigned int attempt = 0;
	int err;

	if (task == current) {
		link_thread(thread, true);
		return 0;
	}
	if (link_if_asleep(thread))
		return 0;

	err = need_switch_probe();
	while (!err && !request.done && !link_if_asleep(thread))
		call_on_task_cpu(task, link_if_current, &request, attempt++);
	return err;
}

/*
 * The task may be walking its list, and be waiting for our lock in this very node,
 * so the node keeps its ->next. The next node's back pointer is updated first,
 * because a task that skips this node may go straight on to unlink that one.
 */
static void unlink_notifier(struct hlist_node *node)
{
	if (node->next)
		WRITE_ONCE(node->next->pprev, node->pprev);
	/* Pairs with the task's walk of its list. */
	smp_store_release(node->pprev, node->next);
}

/* Fails if the task is running, unless the caller has @caught it on this CPU. */
static bool try_unlink(struct pmc_thread *thread, bool caught)
{
	struct pmc_target *target = &thread->target;
	unsigned long flags;
	bool idle;

	raw_spin_lock_irqsave(&target->lock, flags);
	if (caught && target->cpu >= 0)
		pmc_target_save(target);

	idle = target->cpu < 0;
	if (idle) {
		if (thread->state == PMC_THREAD_LINKED)
			unlink_notifier(&thread->notifier.link);
		else if (thread->state == PMC_THREAD_PENDING)
			atomic_dec(&nr_pending);
		thread->state = PMC_THREAD_GONE;
	}
	raw_spin_unlock_irqrestore(&target->lock, flags);
	return idle;
}

static void unlink_on_cpu(void *data)
{
	struct pmc_thread *thread = data;

	try_unlink(thread, thread->target.task == current && interrupted_task_is_caught());
}

static void free_thread(struct pmc_thread *thread)
{
	raw_spin_lock(&threads_lock);
	hash_del_rcu(&thread->node);
	raw_spin_unlock(&threads_lock);

	pmc_stat_dec(PMC_STAT_THREADS);
	put_task_struct(thread->target.task);
	kfree_rcu(thread, rcu);
}

static void catch_and_free(struct pmc_thread *thread)
{
	struct task_struct *task = thread->target.task;
	unsigned int attempt = 0;

	lockdep_assert_held(&link_mutex);

	while (!try_unlink(thread, task == current))
		call_on_task_cpu(task, unlink_on_cpu, thread, attempt++);
	free_thread(thread);
}

static struct pmc_thread *find_or_create(struct task_struct *task)
{
	struct pmc_thread *thread;
	int err;

	lockdep_assert_held(&link_mutex);

	rcu_read_lock();
	thread = pmc_thread_find(task);
	if (thread && !refcount_inc_not_zero(&thread->refcount))
		thread = NULL;
	rcu_read_unlock();
	if (thread)
		return thread;

	thread = kzalloc(sizeof(*thread), GFP_KERNEL_ACCOUNT);
	if (!thread)
		return ERR_PTR(-ENOMEM);

	add_thread(thread, task);
	err = catch_and_link(thread);
	if (err) {
		catch_and_free(thread);
		return ERR_PTR(err);
	}
	return thread;
}

struct pmc_thread *pmc_thread_get(struct task_struct *task)
{
	struct pmc_thread *thread;

	/* A new task has its pid before the fork probe runs, which must add its thread first. */
	while (pmc_task_state(task) == TASK_NEW) {
		if (fatal_signal_pending(current))
			return ERR_PTR(-EINTR);
		schedule_timeout_killable(1);
	}

	mutex_lock(&link_mutex);
	thread = find_or_create(task);
	mutex_unlock(&link_mutex);
	return thread;
}

void pmc_thread_put(struct pmc_thread *thread)
{
	if (refcount_dec_and_mutex_lock(&thread->refcount, &link_mutex)) {
		catch_and_free(thread);
		mutex_unlock(&link_mutex);
	}
}

/* Returns NULL if there is no memory. */
struct pmc_thread *pmc_thread_get_child(struct task_struct *child)
{
	struct pmc_thread *thread = pmc_fork_alloc(sizeof(*thread));

	if (thread) {
		add_thread(thread, child);
		link_thread(thread, false);
	}
	return thread;
}

/* With preemption off nobody can catch the task, so this needs no link_mutex. */
void pmc_thread_put_own(struct pmc_thread *thread)
{
	lockdep_assert_preemption_disabled();

	if (refcount_dec_and_test(&thread->refcount)) {
		try_unlink(thread, true);
		free_thread(thread);
	}
}

void __init pmc_threads_init(void)
{
	init_completion(&call.done);
	hrtimer_setup(&call.timer, call_from_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	pmc_parking_init();
	preempt_notifier_inc();
}

void pmc_threads_exit(void)
{
	hrtimer_cancel(&call.timer);
	cancel_delayed_work_sync(&drop_switch_probe_work);
	if (switch_probe_registered)
		pmc_probes_unregister(&switch_probe, 1);
	preempt_notifier_dec();
}
