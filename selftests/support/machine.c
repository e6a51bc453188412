// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "check.h"
#include "files.h"
#include "machine.h"
#include "profile.h"
#include "set.h"
#include "task.h"

#define P_CORES		"/sys/bus/event_source/devices/cpu_core/cpus"

static int usable_cpus[MAX_CPUS], nr_usable;

/* Asked for every CPU, the kernel grants the usable ones. Other constructors may need them. */
static __attribute__((constructor(101))) void find_usable_cpus(void)
{
	cpu_set_t before[CPU_SETS], usable[CPU_SETS];

	must(sched_getaffinity(0, sizeof(before), before));
	pin(0, ANY_CPU);
	must(sched_getaffinity(0, sizeof(usable), usable));
	must(sched_setaffinity(0, sizeof(before), before));
	for (int cpu = 0, count = CPU_COUNT_S(sizeof(usable), usable); nr_usable < count; cpu++)
		if (CPU_ISSET_S(cpu, sizeof(usable), usable))
			usable_cpus[nr_usable++] = cpu;
}

int nr_usable_cpus(void)
{
	return nr_usable;
}

int usable_cpu(unsigned int n)
{
	return usable_cpus[n % nr_usable];
}

int nr_online_cpus(void)
{
	return must(sysconf(_SC_NPROCESSORS_ONLN));
}

int nr_cpus(void)
{
	const char *list = read_text("/sys/devices/system/cpu/present");

	while (strpbrk(list, ",-"))
		list++;
	return atoi(list) + 1;
}

void set_cpu_online(int cpu, bool online)
{
	write_text(online ? "1" : "0", "/sys/devices/system/cpu/cpu%d/online", cpu);
}

void set_all_cpus_online(void)
{
	for (int cpu = 1; cpu < nr_cpus(); cpu++)
		set_cpu_online(cpu, true);
}

void suspend_to_ram(void)
{
	write_text("deep", "/sys/power/mem_sleep");
	write_text("+5", "/sys/class/rtc/rtc0/wakealarm");
	write_text("mem", "/sys/power/state");
}

void set_watchdog(bool on)
{
	write_text(on ? "1" : "0", "/proc/sys/kernel/nmi_watchdog");
}

static int open_msrs(int cpu)
{
	char path[32];

	snprintf(path, sizeof(path), "/dev/cpu/%d/msr", cpu);
	return must(open(path, O_RDWR | O_CLOEXEC));
}

uint64_t read_msr(int cpu, uint32_t msr)
{
	int fd = open_msrs(cpu);
	uint64_t value;

	must(pread(fd, &value, sizeof(value), msr));
	close(fd);
	return value;
}

void write_msr(int cpu, uint32_t msr, uint64_t value)
{
	int fd = open_msrs(cpu);

	must(pwrite(fd, &value, sizeof(value), msr));
	close(fd);
}

uint32_t select_msr(unsigned int counter)
{
	if (is_intel())
		return 0x186 + counter;
	return device_info().version ? 0xc0010200 + 2 * counter : 0xc0010000 + counter;
}

uint32_t counter_msr(unsigned int counter)
{
	if (is_intel())
		return 0xc1 + counter;
	return select_msr(counter) + (device_info().version ? 1 : 4);
}

uint32_t global_control_msr(void)
{
	if (device_info().version < 2)
		return 0;
	return is_intel() ? 0x38f : 0xc0000301;
}

unsigned int nr_enabled_counters(int cpu)
{
	uint64_t counters = device_info().counters;
	uint64_t fixed = counters > GENERAL_COUNTERS ? read_msr(cpu, MSR_INTEL_FIXED_CONTROL) : 0;
	unsigned int count = 0;

	for (unsigned int i = 0; i < PMC_FIRST_FIXED_BIT; i++)
		if (counters & GENERAL_COUNTER(i))
			count += !!(read_msr(cpu, select_msr(i)) & SELECT_ENABLE);
	for (; fixed; fixed >>= 4)
		count += !!(fixed & 3);
	return count;
}

/* A kernel that is older than a hybrid CPU takes it for a plain one. */
void set_rdpmc_right(enum rdpmc_right right)
{
	write_text((char[]){ '0' + right, 0 }, "/sys/bus/event_source/devices/%s/rdpmc",
		   access("/sys/bus/event_source/devices/cpu", F_OK) ? "cpu_core" : "cpu");
}

bool is_locked_down(void)
{
	return !try_read(LOCKDOWN) && strstr(read_text(LOCKDOWN), "[confidentiality]");
}

uint64_t kernel_memory(void)
{
	return 1024 * strtoull(strstr(read_text("/proc/meminfo"), "SUnreclaim:") + 11, NULL, 10);
}

int perf_open_instructions(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.disabled = 1,
		.inherit = 1,
		.enable_on_exec = 1,
		.exclude_kernel = 1,
	};
	int event;

	if (!try_read(P_CORES))
		pin(0, atoi(read_text(P_CORES)));
	event = syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	return event < 0 ? -errno : event;
}

uint64_t perf_finish(int event)
{
	uint64_t count;

	check(read(event, &count, sizeof(count)) == sizeof(count));
	close(event);
	return count;
}

int try_unload_module(void)
{
	return syscall(SYS_delete_module, "pmc", O_NONBLOCK) ? errno : 0;
}

int try_load_module(void)
{
	static int fd;

	if (!fd) {
		check(getenv("PMC_MODULE"));
		fd = must(open(getenv("PMC_MODULE"), O_RDONLY | O_CLOEXEC));
	}
	return syscall(SYS_finit_module, fd, "", 0) ? errno : 0;
}

void load_module(void)
{
	check(!try_load_module());
}
