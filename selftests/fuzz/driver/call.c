// SPDX-License-Identifier: GPL-2.0-only
/* Makes an ioctl, perhaps spoiled or short of memory, and checks what holds for all of them. */
#include <signal.h>
#include <string.h>

#include "../../support/faults.h"
#include "fuzz.h"

static __thread int fault_switch = -1;

/* For each thread. */
void prepare_faults(void)
{
	if (world->faults)
		fault_switch = open_fault_switch();
}

static bool is_documented(int error)
{
	switch (error) {
	case 0:
	case E2BIG:
	case EACCES:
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
		return error == ENOMEM && world->faults;
	}
}

/* A fault that fell on a signal's frame would be fatal. */
static int try_starved(int fd, unsigned long command, void *argument)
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

static int issue(int fd, unsigned long command, void *argument, bool starved)
{
	int error = (starved ? try_starved : try_ioctl)(fd, command, argument);

	expect(is_documented(error), "ioctl %#lx gave errno %d", command, error);
	tally(world->calls[_IOC_NR(command)]);
	if (!error)
		tally(world->accepted[_IOC_NR(command)]);
	return error;
}

static void spoil(void *memory, size_t size)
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
		*word = ONE_OF(uint32_t, 0, 1, 0x7fffffff, ~0U, PMC_MAX_STRUCT_SIZE, roll());
	}
}

/* Somewhere awkward: unmapped, across the end of the memory, or in a mapping of the device. */
static void *awkward_address(void)
{
	return (void *)ONE_OF(uintptr_t, 0, ~0UL << 20, (uintptr_t)some_area(),
			      (uintptr_t)(scratch + 1) - below(PAGE_BYTES));
}

/* The first address in an argument follows at one of these offsets. */
static void redirect(void *argument)
{
	uint64_t *words = argument;

	for (int i = 1; i <= 2; i++)
		if (words[i] >> 32 == ADDRESS(scratch) >> 32)
			words[i] = ADDRESS(awkward_address());
}

static void call_spoiled(int fd, unsigned long command, size_t size)
{
	void *argument = scratch->argument;

	switch (below(8)) {
	case 0:
		argument = awkward_address();
		break;
	case 1:
		redirect(argument);
		break;
	case 2:
	case 3:
		spoil(scratch->events, offsetof(struct pmc_event, label) + 4);
		break;
	case 4:
		*(uint32_t *)argument += 8 * below(8);
		spoil(argument + size, 64);
		break;
	default:
		spoil(argument, size < 64 || one_in(4) ? size : 64);
	}
	issue(fd, command, argument, false);
	memset(scratch->argument, 0, PMC_MAX_STRUCT_SIZE);
}

const void *call(int fd, unsigned long command, const void *argument, size_t size,
		 ptrdiff_t refusal)
{
	const struct pmc_refusal *why = (void *)scratch->argument + refusal;
	/* A vmalloc() of rings that fails prints a trace, which would fail the run. */
	bool starved = one_in(16) && world->faults && command != PMC_IOC_SAMPLE;
	int error;

	memcpy(scratch->argument, argument, size);
	if (one_in(10)) {
		call_spoiled(fd, command, size);
		return NULL;
	}

	error = issue(fd, command, scratch->argument, starved);
	expect(starved || (error != EFAULT && error != ENOMEM), "ioctl %#lx gave errno %d", command,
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
