// SPDX-License-Identifier: MIT
/* Opening /dev/pmc, and turning its refusals into sentences with the cause and the cure. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "device.h"
#include "error.h"

#define DEVICE		"/dev/pmc"
#define CLASS_DEVICE	"/sys/class/misc/pmc"

#define TEXT_SIZE	256

static bool watchdog_is_on(void)
{
	defer_cancellation();
	int fd = pmc__open("/proc/sys/kernel/nmi_watchdog", O_RDONLY);
	char state;
	bool on;

	if (fd < 0)
		return false;
	on = read(fd, &state, 1) == 1 && state != '0';
	close(fd);
	return on;
}

static const char *cure_for(unsigned int reason)
{
	switch (reason) {
	case PMC_REASON_NO_PMU:
		return "turn on the hypervisor's virtual PMU, or count software events";
	case PMC_REASON_PMU_UNRESPONSIVE:
		return "use a hypervisor whose virtual PMU works, or count software events";
	case PMC_REASON_FIRMWARE:
		return "turn off processor monitoring in the firmware's setup";
	case PMC_REASON_NO_EXTRA_MSR:
		return "count it outside the virtual machine";
	case PMC_REASON_UNSUPPORTED_CPU:
		return "count software events such as task-clock";
	case PMC_REASON_CPUID_BIT ... PMC_REASON_NO_SUCH_CORE_TYPE:
		return "'pmcctl list' shows what this machine can count";
	case PMC_REASON_SELECT_BITS:
	case PMC_REASON_EXTRA_BITS:
		return "check it against the processor's manual";
	case PMC_REASON_NEEDS_CORE_TYPE:
		return "write it inside cpu_core/.../ or cpu_atom/.../";
	case PMC_REASON_BAD_COUNTERS:
		return "leave the choice of counter to the driver";
	case PMC_REASON_BAD_GROUP:
		return "list them one after another";
	case PMC_REASON_BAD_NAME:
		return "use letters, digits and \"_-.\", starting with neither '-' nor '.'";
	case PMC_REASON_BAD_LABEL:
	case PMC_REASON_DUPLICATE_LABEL:
		return "give it another, as in cpu/cycles,name=NAME/";
	case PMC_REASON_SEALED:
		return "add every target before pmc_seal()";
	case PMC_REASON_WRONG_SCOPE:
		return "open one set for each";
	case PMC_REASON_NO_SUCH_TARGET:
		return "check the number";
	case PMC_REASON_CANNOT_SAMPLE:
		return "sample one such as cycles or instructions";
	case PMC_REASON_RING_TOO_SMALL:
		return "use larger rings or smaller snapshots";
	case PMC_REASON_TOO_MANY_EVENTS:
		return "count fewer at once, or use pmcctl stat's --passes or --rotate";
	case PMC_REASON_COUNTERS_HELD:
		return "stop that set, or count fewer events";
	case PMC_REASON_PMU_RESERVED:
		return watchdog_is_on() ?
		       "run 'sudo sysctl kernel.nmi_watchdog=0'" :
		       "kernel.nmi_watchdog is off, so end the perf, rr or guest that counts";
	case PMC_REASON_PMU_IN_USE:
		return "end the tool that uses it, and set kernel.nmi_watchdog=0";
	case PMC_REASON_NAME_TAKEN:
		return "choose another";
	case PMC_REASON_CPU_STARVED:
		return "leave that CPU out, or attach before the task starts";
	case PMC_REASON_LIMIT:
		return "close some sets";
	case PMC_REASON_QUOTA:
		return "close some sets, or count fewer threads";
	case PMC_REASON_KERNEL_MODE_DENIED:
		return "count user mode only, or run as root";
	case PMC_REASON_CPU_DENIED:
	case PMC_REASON_CGROUP_DENIED:
	case PMC_REASON_TASK_DENIED:
		return "run as root";
	case PMC_REASON_STACK_DENIED:
		return "let the profiler start the program, follow frame pointers, or run as root";
	case PMC_REASON_UNDECLARED:
		return "see which it has in /sys/class/misc/pmc/apps";
	default:
		return NULL;
	}
}

static void describe_target(char *text, const struct request *request)
{
	static const char *const nouns[] = {
		[PMC_TARGET_THREAD] = "thread",
		[PMC_TARGET_PROCESS] = "process",
		[PMC_TARGET_CPU] = "CPU",
	};
	const struct pmc_attach *target = request->target;

	if (target->target == PMC_TARGET_ALL_CPUS)
		snprintf(text, TEXT_SIZE, "%s all CPUs", request->action);
	else if (target->target == PMC_TARGET_CGROUP)
		snprintf(text, TEXT_SIZE, "%s the cgroup", request->action);
	else if (target->target >= ARRAY_SIZE(nouns) || !nouns[target->target])
		snprintf(text, TEXT_SIZE, "%s a target of kind %u", request->action,
			 target->target);
	else if (!target->id && target->target != PMC_TARGET_CPU)
		snprintf(text, TEXT_SIZE, "%s this %s", request->action, nouns[target->target]);
	else
		snprintf(text, TEXT_SIZE, "%s %s %d", request->action, nouns[target->target],
			 target->id);
}

static void describe_action(char *text, const struct request *request)
{
	if (request->event)
		snprintf(text, TEXT_SIZE, "count '%.200s'", request->event);
	else if (request->target)
		describe_target(text, request);
	else if (request->name)
		snprintf(text, TEXT_SIZE, "%s '%.200s'", request->action, request->name);
	else
		snprintf(text, TEXT_SIZE, "%s", request->action);
}

static void describe_holder(char *text, const struct pmc_refusal *refusal)
{
	char pid[32] = ", in another pid namespace";

	if (refusal->holder_pid)
		snprintf(pid, sizeof(pid), ", pid %d", refusal->holder_pid);
	if (refusal->holder_name[0])
		snprintf(text, TEXT_SIZE, " (set '%s' of %s%s)", refusal->holder_name,
			 refusal->holder_comm, pid);
	else if (refusal->holder_comm[0])
		snprintf(text, TEXT_SIZE, " (%s%s)", refusal->holder_comm, pid);
	else
		*text = '\0';
}

/* libpmc checks the driver's other limits before it asks. */
static void describe_detail(char *text, const struct pmc_refusal *refusal,
			    const struct request *request)
{
	if (refusal->reason == PMC_REASON_QUOTA)
		snprintf(text, TEXT_SIZE, " (%d MiB without CAP_PERFMON)",
			 PMC_MAX_USER_MEMORY >> 20);
	else if (refusal->reason == PMC_REASON_LIMIT && request->target)
		snprintf(text, TEXT_SIZE, " (%d sets on one thread or CPU)",
			 PMC_MAX_SETS_PER_TARGET);
	else if (refusal->reason == PMC_REASON_ALREADY_ATTACHED && !request->target)
		snprintf(text, TEXT_SIZE,
			 " (by another copy of libpmc in this process); link all its parts with libpmc.so");
	else
		describe_holder(text, refusal);
}

int pmc__refused(const struct pmc_refusal *refusal, const struct request *request)
{
	char action[TEXT_SIZE], detail[TEXT_SIZE];
	int error = errno;
	const char *cure;

	describe_action(action, request);
	if (!refusal || !refusal->reason) {
		errno = error;
		return pmc__fail_system(action);
	}
	describe_detail(detail, refusal, request);
	cure = cure_for(refusal->reason);
	pmc__fail(error, refusal->reason, "cannot %s: %s%s%s%s", action,
		  pmc_reason_text(refusal->reason), detail, cure ? "; " : "", cure ?: "");
	return pmc__set_error_event(refusal->event);
}

static __cold int explain_open(int error)
{
	if (error == ENOENT && !access(CLASS_DEVICE, F_OK))
		return pmc__fail(error, PMC_REASON_NO_MODULE,
				 "the pmc module is loaded but %s is missing; pass it into this container",
				 DEVICE);
	if (error == ENOENT || error == ENODEV || error == ENXIO)
		return pmc__fail(error, PMC_REASON_NO_MODULE,
				 "the pmc module is not loaded; run 'sudo modprobe pmc', or 'make load' in its source tree");
	if (error == EACCES || error == EPERM)
		return pmc__fail(error, PMC_REASON_NO_ACCESS,
				 "this user may not open %s; join the group 'pmc', or run as root",
				 DEVICE);
	return pmc__fail_system("open " DEVICE);
}

int pmc__open_device(void)
{
	int fd = pmc__open(DEVICE, O_RDWR);

	return fd < 0 ? explain_open(errno) : fd;
}

int pmc__reopen_device(struct tracked_fd *device)
{
	int fd = pmc__fd_is_ours(device) ? ioctl(device->fd, PMC_IOC_REOPEN, 0) : -1;

	pmc__close_tracked(device);
	pmc__track_fd(device, fd < 0 ? pmc__open_device() : fd);
	return device->fd < 0 ? -1 : 0;
}

int pmc__ioctl_once(unsigned long command, void *argument, const struct pmc_refusal *refusal,
		    const struct request *request)
{
	int fd = pmc__open_device();
	int result;

	if (fd < 0)
		return -1;
	result = ioctl(fd, command, argument) ? pmc__refused(refusal, request) : 0;
	pmc__close(fd);
	return result;
}

int pmc__check_size(size_t size, size_t least)
{
	if (size < least || size > PMC_MAX_STRUCT_SIZE)
		return misuse("%zu is not the size of the struct; pass its sizeof", size);
	return 0;
}

int pmc_get_info(struct pmc_info *info, size_t size)
{
	if (pmc__check_size(size, sizeof(info->size)))
		return -1;
	memset(info, 0, size);
	info->size = size;
	return pmc__ioctl_once(PMC_IOC_INFO, info, NULL,
			       &(struct request){ .action = "describe the counters" });
}
