// SPDX-License-Identifier: GPL-2.0-only
/* Commits the fault that its parameter names, to show that the debug kernel reports it. */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/slab.h>

static char *fault;
module_param(fault, charp, 0);

static DEFINE_SPINLOCK(first);
static DEFINE_SPINLOCK(second);
static DEFINE_RAW_SPINLOCK(raw);

/* Not static, so that the compiler cannot see through it. */
extern void *planted_memory;
void *planted_memory;

static void none(void)
{
}

/* Leak many blocks: a stale pointer on a stack could hide a single one from kmemleak. */
static void leak(void)
{
	int i;

	for (i = 0; i < 8; i++)
		WRITE_ONCE(planted_memory, kzalloc(64, GFP_KERNEL));
}

static void use_after_free(void)
{
	planted_memory = kzalloc(64, GFP_KERNEL);
	kfree(planted_memory);
	READ_ONCE(*(char *)READ_ONCE(planted_memory));
}

static void wide_shift(void)
{
	WRITE_ONCE(planted_memory, (void *)(1UL << (64 + strlen(fault))));
}

static void nest(spinlock_t *outer, spinlock_t *inner)
{
	spin_lock(outer);
	spin_lock(inner);
	spin_unlock(inner);
	spin_unlock(outer);
}

static void lock_order(void)
{
	nest(&first, &second);
	nest(&second, &first);
}

static void raw_nesting(void)
{
	raw_spin_lock(&raw);
	nest(&first, &second);
	raw_spin_unlock(&raw);
}

static void atomic_sleep(void)
{
	preempt_disable();
	might_sleep();
	preempt_enable();
}

static void unprotected_rcu(void)
{
	static void __rcu *pointer;

	planted_memory = rcu_dereference(pointer);
}

static void freed_timer(void)
{
	struct timer_list *timer = kzalloc(sizeof(*timer), GFP_KERNEL | __GFP_NOFAIL);

	timer_setup(timer, (void *)none, 0);
	mod_timer(timer, jiffies + 3600 * HZ);
	kfree(timer);
}

#define FAULT(name)	{ #name, name }

static const struct {
	const char *name;
	void (*commit)(void);
} faults[] = {
	FAULT(none), FAULT(leak), FAULT(use_after_free), FAULT(wide_shift), FAULT(lock_order),
	FAULT(raw_nesting), FAULT(atomic_sleep), FAULT(unprotected_rcu), FAULT(freed_timer),
};

static int __init planted_init(void)
{
	unsigned int i;

	for (i = 0; fault && i < ARRAY_SIZE(faults); i++) {
		if (!strcmp(fault, faults[i].name)) {
			faults[i].commit();
			return 0;
		}
	}
	return -EINVAL;
}
module_init(planted_init);

MODULE_DESCRIPTION("Faults for the debug kernel to report");
MODULE_LICENSE("GPL");
