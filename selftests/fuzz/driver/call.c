// SPDX-License-Identifier: GPL-2.0-only
/*
 * Issues an ioctl, at times corrupted or with a fault injected, and checks the common invariants.
 */
#include <signal.h>
#include <string.h>

#include "../../support/faults.h"
#include "fuzz.h"

static __thread int fault_switch = -1;

/* Each thread calls this once. */
void prepare_faults(void)
{
	if (shared->faults)
		fault_switch = open_fault_switch();
}

static bool is_documented(int error)
{
	switch (error) {
	case 0:
	case E2BIG:
	case EACCES:
	case EBADF:
	case EBADFD:
	case EBUSY:
	case EDQUOT:
	case EEXIST:
	case EFAULT:
	case EINVAL:
	case ENODEV:
	case ENOENT:
	case ENOSPC:
	case EOPNOTSUPP:
	case ESRCH:
		return true;
	default:
		return error == ENOMEM && shared->faults;
	}
}

/* Block signals meanwhile: a fault injected into the writing of a signal frame kills the thread. */
static int try_with_fault(int fd, unsigned long command, void *argument)
{
	sigset_t all, before;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	arm_fault(fault_switch, 1 + below(1 + below(24)));
	error = try_ioctl(fd, command, argument);
	disarm_fault(fault_switch);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return error;
}

static int issue(int fd, unsigned long command, void *argument, bool inject)
{
	int error = (inject ? try_with_fault : try_ioctl)(fd, command, argument);

	expect(is_documented(error), "ioctl %#lx gave errno %d", command, error);
	tally(shared->calls[_IOC_NR(command)]);
	if (!error)
		tally(shared->accepted[_IOC_NR(command)]);
	return error;
}

static void corrupt(void *memory, size_t size)
{
	uint32_t *word = (uint32_t *)memory + below(size / sizeof(*word));

	switch (below(4)) {
	case 0:
		*word ^= 1U << below(32);
		break;
	case 1:
		*word += 8 * below(4);
		break;
	case 2:
		*word = (1U << below(32)) + below(3) - 1;
		break;
	default:
		*word = ONE_OF(uint32_t, 0, 1, 0x7fffffff, ~0U, PMC_MAX_STRUCT_SIZE, random_u64());
	}
}

/* An address that is unmapped, near the end of the buffer, or in a mapping of the device. */
static void *bad_address(void)
{
	return (void *)ONE_OF(uintptr_t, 0, ~0UL << 20, (uintptr_t)some_area(),
			      (uintptr_t)(scratch + 1) - below(PAGE_BYTES));
}

/* Corrupt the argument's first pointer, which is its second or third word. */
static void redirect(void *argument)
{
	uint64_t *words = argument;

	for (int i = 1; i <= 2; i++)
		if (words[i] >> 32 == ADDRESS(scratch) >> 32)
			words[i] = ADDRESS(bad_address());
}

static void call_corrupted(int fd, unsigned long command, size_t size)
{
	void *argument = scratch->argument;

	switch (below(8)) {
	case 0:
		argument = bad_address();
		break;
	case 1:
		redirect(argument);
		break;
	case 2:
	case 3:
		corrupt(scratch->events, offsetof(struct pmc_event, label) + 4);
		break;
	case 4:
		*(uint32_t *)argument += 8 * below(8);
		corrupt(argument + size, 64);
		break;
	default:
		corrupt(argument, size < 64 || one_in(4) ? size : 64);
	}
	issue(fd, command, argument, false);
	memset(scratch->argument, 0, PMC_MAX_STRUCT_SIZE);
}

const void *call(int fd, unsigned long command, const void *argument, size_t size,
		 ptrdiff_t refusal)
{
	const struct pmc_refusal *why = (void *)scratch->argument + refusal;
	/* A vmalloc() of rings that fails prints a trace, which would fail the run. */
	bool inject = one_in(16) && shared->faults && command != PMC_IOC_SAMPLE;
	int error;

	memcpy(scratch->argument, argument, size);
	if (one_in(10)) {
		call_corrupted(fd, command, size);
		return NULL;
	}

	error = issue(fd, command, scratch->argument, inject);
	expect(inject || (error != EFAULT && error != ENOMEM), "ioctl %#lx gave errno %d", command,
	       error);
	if (refusal && error != EFAULT && error != ENOSPC)
		expect(!error == !why->reason, "ioctl %#lx gave errno %d and reason %u", command,
		       error, why->reason);
	return error ? NULL : scratch->argument;
}

void control(int fd, unsigned long command)
{
	issue(fd, command, one_in(50) ? scratch : NULL, false);
}
