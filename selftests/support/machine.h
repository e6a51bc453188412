/* SPDX-License-Identifier: GPL-2.0-only */
/* The driver's environment: CPUs, their registers, perf, and loading the module. */
#ifndef PMC_SUPPORT_MACHINE_H
#define PMC_SUPPORT_MACHINE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define SELECT_USER	(1ULL << 16)
#define SELECT_KERNEL	(1ULL << 17)
#define SELECT_ENABLE	(1ULL << 22)

/* Retired instructions have this code on Intel and on AMD. */
#define SELECT_INSTRUCTIONS	0xc0

/* The top byte of a core type. */
#define CORE_TYPE_P	0x40
#define CORE_TYPE_E	0x20

#define MSR_INTEL_FIXED_CONTROL	0x38d

#define LOCKDOWN	"/sys/kernel/security/lockdown"

/* The number of CPUs, online or not. */
int nr_cpus(void);
int nr_online_cpus(void);

/* The CPUs that are online and that the cpuset allows. @n goes round them, from the lowest. */
int nr_usable_cpus(void);
int usable_cpu(unsigned int n);

#define FIRST_CPU	usable_cpu(0)
#define SECOND_CPU	usable_cpu(1)

void set_cpu_online(int cpu, bool online);
void set_all_cpus_online(void);
void suspend_to_ram(void);
void set_watchdog(bool on);

enum rdpmc_right { RDPMC_FOR_NONE, RDPMC_IF_MAPPED, RDPMC_FOR_ALL };
void set_rdpmc_right(enum rdpmc_right right);

/* Whether the kernel is locked down for confidentiality. */
bool is_locked_down(void);

/* The bytes of slab that the kernel cannot reclaim. */
uint64_t kernel_memory(void);

uint64_t read_msr(int cpu, uint32_t msr);
void write_msr(int cpu, uint32_t msr, uint64_t value);
uint32_t select_msr(unsigned int counter);
uint32_t counter_msr(unsigned int counter);

/* 0 if the CPU has none. */
uint32_t global_control_msr(void);

/* How many general and fixed counters of @cpu have their own enable bits set. */
unsigned int nr_enabled_counters(int cpu);

/*
 * A perf event for the user instructions of the programs that the caller runs, or -errno.
 * On a hybrid CPU it counts only on P-cores, so this binds the caller to one.
 */
int perf_open_instructions(void);

/* Its count. Closes the event. */
uint64_t perf_finish(int event);

/* 0 or the errno. */
int try_unload_module(void);
int try_load_module(void);

void load_module(void);

#endif /* PMC_SUPPORT_MACHINE_H */
