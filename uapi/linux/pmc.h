/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR MIT) */
/*
 * The interface of /dev/pmc.
 *
 * An open descriptor holds one set of events, or its process's published
 * counters, or its process's sites, or nothing:
 *
 *	open -> CONFIGURE -> ATTACH... -> START / STOP / RESET / READ... -> close
 *	open -> DECLARE... -> mmap -> close
 *	open -> CONFIGURE -> SAMPLE -> mmap -> ATTACH... -> START... -> close
 *	open -> SITES -> close
 *
 * Every argument struct starts with its own size and grows only at its end,
 * and every array comes with the size of its elements. The driver fills a
 * shorter input with zeroes, and accepts a longer one if the excess is zero
 * (E2BIG otherwise). It cuts an output to the caller's size, or zeroes the
 * excess. Sizes are multiples of 8, at least PMC_*_SIZE_VER0 (EINVAL) and at
 * most PMC_MAX_STRUCT_SIZE (E2BIG). A struct inside another never grows.
 *
 * Unknown flags and non-zero padding are EINVAL. Fields marked "out" are
 * ignored on input. The layout is the same for 32-bit and 64-bit callers.
 */
#ifndef _UAPI_LINUX_PMC_H
#define _UAPI_LINUX_PMC_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define PMC_MAX_STRUCT_SIZE	4096
#define PMC_MAX_EVENTS		64	/* in one set */
#define PMC_MAX_SETS_PER_TARGET	32
#define PMC_MAX_EXIT_RECORDS	65536
#define PMC_MAX_DESCRIPTION	0x40000	/* bytes that go with a named set */
#define PMC_MAX_CORE_TYPES	4
#define PMC_MAX_APP_COUNTERS	64	/* that one process declares */
#define PMC_MAX_USER_MEMORY	0x4000000	/* bytes for each user without CAP_PERFMON */
#define PMC_MIN_PERIOD		1000	/* events from one sample to the next */
#define PMC_MAX_PERIOD		0x7fffffff
#define PMC_MAX_RATE		10000	/* samples a second */
#define PMC_MIN_STACK_SIZE	256
#define PMC_MAX_STACK_SIZE	65280
#define PMC_MIN_RING_SIZE	0x2000
#define PMC_MAX_RING_SIZE	0x4000000
#define PMC_MIN_SAMPLE_GAP_NS	50000	/* a CPU whose samples come closer is throttled */

/* The size that each struct had in the first release. */
#define PMC_APP_QUERY_SIZE_VER0	128
#define PMC_APP_VALUE_SIZE_VER0	64
#define PMC_ATTACH_SIZE_VER0	112
#define PMC_CONFIG_SIZE_VER0	192
#define PMC_DECLARE_SIZE_VER0	160
#define PMC_EVENT_SIZE_VER0	176
#define PMC_INFO_SIZE_VER0	264
#define PMC_QUERY_SIZE_VER0	112
#define PMC_READING_SIZE_VER0	48
#define PMC_ROW_SIZE_VER0	40
#define PMC_ROWS_SIZE_VER0	48
#define PMC_SAMPLING_SIZE_VER0	128
#define PMC_SITES_SIZE_VER0	112
#define PMC_TOTALS_SIZE_VER0	24

/* These count the terminating NUL. */
#define PMC_NAME_SIZE		64
#define PMC_LABEL_SIZE		96
#define PMC_COMM_SIZE		16
#define PMC_APP_NAME_SIZE	48

/* In a mask of counters, general counter n is bit n and fixed counter n is bit 32 + n. */
#define PMC_FIRST_FIXED_BIT	32

/* Why a request was refused, or a reading is not exact. Later releases add reasons. */
#define PMC_REASON_NONE			0
/* 1 to 31: the event is absent from this CPU: EOPNOTSUPP, or PMC_STATUS_NOT_SUPPORTED. */
#define PMC_REASON_NO_PMU		1	/* the machine has no counters */
#define PMC_REASON_UNSUPPORTED_CPU	2	/* a PMU that pmc does not drive */
#define PMC_REASON_PMU_UNRESPONSIVE	3	/* the counters ignore writes or do not count */
#define PMC_REASON_CPUID_BIT		4	/* CPUID marks the event unavailable */
#define PMC_REASON_VECTOR_LENGTH	5	/* it lies past CPUID's vector of events */
#define PMC_REASON_ERRATUM		6
#define PMC_REASON_UNKNOWN_MODEL	7	/* model-specific, and no table knows the model */
#define PMC_REASON_NO_SUCH_EVENT	8
#define PMC_REASON_EXTRA_MSR		9	/* it needs a second register, which is not set */
#define PMC_REASON_NOT_PER_CORE		10	/* it counts a unit that cores share */
#define PMC_REASON_NO_SUCH_CORE_TYPE	11
#define PMC_REASON_FIRMWARE		12	/* firmware has the counter that it needs */
#define PMC_REASON_NO_EXTRA_MSR		13	/* the hypervisor lacks its second register */
#define PMC_REASON_PERF_ONLY		14	/* a tracepoint, PEBS or another PMU of perf's */
/* The request is wrong: EINVAL unless stated. */
#define PMC_REASON_MALFORMED		32	/* a size, flag, kind, number or padding */
#define PMC_REASON_SELECT_BITS		33	/* outside PMC_SELECT_*, or a reserved code */
#define PMC_REASON_NEEDS_CORE_TYPE	34	/* a model-specific raw event on a hybrid CPU */
#define PMC_REASON_BAD_COUNTERS		35	/* none of the given counters can count it */
#define PMC_REASON_BAD_GROUP		36	/* a group's events are not adjacent */
#define PMC_REASON_BAD_NAME		37
#define PMC_REASON_BAD_LABEL		38
#define PMC_REASON_DUPLICATE_LABEL	39
#define PMC_REASON_WRONG_SCOPE		40	/* another kind of target, or a second cgroup */
#define PMC_REASON_NOT_CONFIGURED	41	/* EBADFD */
#define PMC_REASON_CONFIGURED		42	/* EBADFD: the descriptor is in use already */
#define PMC_REASON_NO_SUCH_TARGET	43	/* ESRCH for a task, ENODEV for a CPU */
#define PMC_REASON_ALREADY_ATTACHED	44	/* EEXIST */
#define PMC_REASON_CANNOT_SAMPLE	48	/* not one hardware counter, or the set rotates */
#define PMC_REASON_BAD_PERIOD		49	/* outside PMC_MIN_PERIOD to PMC_MAX_PERIOD */
#define PMC_REASON_HAS_TARGETS		50	/* EBADFD: it must come before the first attach */
#define PMC_REASON_EXTRA_BITS		51	/* pmc_event.extra has a bit that is not valid */
#define PMC_REASON_BAD_STACK_SIZE	52	/* outside its limits, or no multiple of 8 */
#define PMC_REASON_BAD_RATE		53	/* above PMC_MAX_RATE */
#define PMC_REASON_RING_TOO_SMALL	54	/* less than twice the size of a stack snapshot */
#define PMC_REASON_NOT_A_CGROUP		55	/* EBADF: no directory of cgroup v2, or removed */
#define PMC_REASON_SEALED		56	/* EBADFD: the set takes no more targets */
/* Something is taken or used up. */
#define PMC_REASON_TOO_MANY_EVENTS	64	/* ENOSPC: they, or one group, can never fit */
#define PMC_REASON_COUNTERS_HELD	65	/* EBUSY: another set has the counters */
#define PMC_REASON_PMU_RESERVED		66	/* EBUSY: perf or the NMI watchdog has the PMU */
#define PMC_REASON_PMU_IN_USE		67	/* EBUSY: someone else has enabled a counter */
#define PMC_REASON_NAME_TAKEN		68	/* EEXIST */
#define PMC_REASON_LIMIT		69	/* E2BIG: past a PMC_MAX_* limit */
#define PMC_REASON_QUOTA		70	/* EDQUOT: the user's share of memory is spent */
#define PMC_REASON_NO_MEMORY		71	/* ENOMEM; this and QUOTA also mark a lost child */
#define PMC_REASON_CPU_STARVED		72	/* EBUSY: a real-time task never leaves the CPU */
/* The caller lacks a right: EACCES. */
#define PMC_REASON_KERNEL_MODE_DENIED	96
#define PMC_REASON_CPU_DENIED		97
#define PMC_REASON_TASK_DENIED		98
#define PMC_REASON_STACK_DENIED		99	/* the task does not descend from the caller */
#define PMC_REASON_CGROUP_DENIED	100
/* Readings only. */
#define PMC_REASON_ROTATED		128	/* it shared its counter over time */
#define PMC_REASON_OTHER_CORE_TYPE	129	/* the target ran where the event is lacking */
#define PMC_REASON_PRIVILEGED_EXEC	130	/* a target left the owner's reach at exec */
#define PMC_REASON_FOREIGN_WRITE	131	/* someone else wrote the PMU's registers */
#define PMC_REASON_NO_TARGET		132	/* nothing was ever attached */
#define PMC_REASON_UNDECLARED		133	/* nobody published it; ENOENT from READ_APP */
#define PMC_REASON_KINDS_DIFFER		134	/* processes published it as different kinds */
#define PMC_REASON_PER_PROCESS		135	/* a published counter has no value in a row */
#define PMC_REASON_UNPUBLISHED_CHILD	136	/* a publisher's child could not publish */

/**
 * struct pmc_refusal - why an ioctl failed
 * @reason: PMC_REASON_*; PMC_REASON_NONE after success
 * @event: index of the event at fault, or -1
 * @holder_pid: for PMC_REASON_COUNTERS_HELD and PMC_REASON_NAME_TAKEN, the
 *	process that made the set in the way; 0 outside the caller's pid namespace
 * @padding: zero
 * @holder_comm: that process's command name
 * @holder_name: that set's name, or empty
 *
 * Written whenever the enclosing struct's size is valid and it can be read.
 */
struct pmc_refusal {
	__u32 reason;
	__s32 event;
	__s32 holder_pid;
	__u32 padding;
	char holder_comm[PMC_COMM_SIZE];
	char holder_name[PMC_NAME_SIZE];
};

/* Kinds of event. Zero is none, so that a blank event is an error. */
#define PMC_KIND_PRESET		1
#define PMC_KIND_RAW		2
#define PMC_KIND_SOFTWARE	3
#define PMC_KIND_APP		4	/* a counter that the targets' processes publish */
#define PMC_KIND_ABSENT		5	/* a placeholder for an event that this CPU lacks */

#define PMC_PRESET_CYCLES			0
#define PMC_PRESET_INSTRUCTIONS			1
#define PMC_PRESET_CACHE_REFERENCES		2
#define PMC_PRESET_CACHE_MISSES			3
#define PMC_PRESET_BRANCHES			4
#define PMC_PRESET_BRANCH_MISSES		5
#define PMC_PRESET_BUS_CYCLES			6
#define PMC_PRESET_STALLED_CYCLES_FRONTEND	7
#define PMC_PRESET_STALLED_CYCLES_BACKEND	8
#define PMC_PRESET_REF_CYCLES			9
#define PMC_PRESET_BRANCHES_TAKEN		10
#define PMC_PRESET_BRANCHES_NOT_TAKEN		11
#define PMC_PRESET_BRANCH_MISSES_TAKEN		12
#define PMC_PRESET_BRANCH_MISSES_NOT_TAKEN	13
#define PMC_PRESET_FP_INSTRUCTIONS		14
#define PMC_PRESET_DTLB_MISSES			15
#define PMC_PRESET_ITLB_MISSES			16
#define PMC_PRESET_TLB_MISSES			17
#define PMC_PRESET_L1D_LOADS			18
#define PMC_PRESET_L1D_LOAD_MISSES		19
#define PMC_PRESET_L1D_STORES			20
#define PMC_PRESET_L1I_MISSES			21
#define PMC_PRESET_L1D_STORE_MISSES		22
#define PMC_PRESET_L1D_PREFETCHES		23
#define PMC_PRESET_L1D_PREFETCH_MISSES		24
#define PMC_PRESET_L1I_LOADS			25
#define PMC_PRESET_L1I_PREFETCHES		26
#define PMC_PRESET_LLC_LOADS			27
#define PMC_PRESET_LLC_LOAD_MISSES		28
#define PMC_PRESET_LLC_STORES			29
#define PMC_PRESET_LLC_STORE_MISSES		30
#define PMC_PRESET_LLC_PREFETCHES		31
#define PMC_PRESET_LLC_PREFETCH_MISSES		32
#define PMC_PRESET_DTLB_LOADS			33
#define PMC_PRESET_DTLB_STORES			34
#define PMC_PRESET_DTLB_STORE_MISSES		35
#define PMC_PRESET_ITLB_LOADS			36
#define PMC_PRESET_NODE_LOADS			37
#define PMC_PRESET_NODE_LOAD_MISSES		38
#define PMC_PRESET_NODE_STORES			39
#define PMC_PRESET_NODE_STORE_MISSES		40
#define PMC_PRESET_NODE_PREFETCHES		41
#define PMC_PRESET_NODE_PREFETCH_MISSES		42

#define PMC_SOFTWARE_TASK_CLOCK		0	/* ns on a CPU; for a CPU, ns online */
#define PMC_SOFTWARE_CONTEXT_SWITCHES	1
#define PMC_SOFTWARE_CPU_MIGRATIONS	2
#define PMC_SOFTWARE_PAGE_FAULTS	3	/* that the CPU raised for user addresses */
#define PMC_SOFTWARE_MINOR_FAULTS	4	/* these two are getrusage()'s */
#define PMC_SOFTWARE_MAJOR_FAULTS	5

/* The bits that a raw event may set, where the select register has them. */
#define PMC_SELECT_EVENT	0x00000000ffULL
#define PMC_SELECT_UMASK	0x000000ff00ULL
#define PMC_SELECT_EDGE		0x0000040000ULL
#define PMC_SELECT_INVERT	0x0000800000ULL
#define PMC_SELECT_CMASK	0x00ff000000ULL
#define PMC_SELECT_EVENT_HIGH	0x0f00000000ULL	/* AMD only: event bits 11:8 */
#define PMC_SELECT_EQ		0x1000000000ULL	/* Intel, if CPUID has it: equal to the mask */
#define PMC_SELECT_UMASK2	0xff0000000000ULL /* Intel, if CPUID has it: unit mask bits 15:8 */

/*
 * With neither mode, a hardware event counts user mode on a thread and both
 * modes on a CPU or a cgroup. Software events take no mode.
 */
#define PMC_EVENT_USER		(1U << 0)
#define PMC_EVENT_KERNEL	(1U << 1)

/**
 * struct pmc_event - something to count
 * @kind: PMC_KIND_*
 * @flags: PMC_EVENT_*
 * @config: PMC_PRESET_*, PMC_SELECT_* bits, PMC_SOFTWARE_* or PMC_REASON_*, by @kind
 * @counters: use only these counters; 0 leaves the choice to the driver
 * @core_type: count only on cores of this &pmc_core_type.id; 0 for all
 * @group: adjacent events with the same non-zero number rotate together
 * @label: the event's file name in a named set: not empty, unique, and without
 *	'/', control characters or a leading '.'. Otherwise only NUL-terminated.
 * @app_name: the published counter, in any letter case; empty for other kinds
 * @extra: with PMC_FEATURE_EXTRA, the value of a raw event's second register:
 *	Intel's off-core response or front-end filter, as perf's config1. Otherwise 0.
 *
 * The driver chooses that register from the event's code. Either code of the
 * off-core pair stands for both. Without a value such an event is absent.
 *
 * For a software event or a published counter, @flags, @counters and @core_type
 * are zero. For a published counter, @config is zero too.
 *
 * A placeholder stands for a hardware event that user space knows to be absent,
 * and is treated as any absent event is. Its @config is the reason, from 1 to
 * 31, and its @counters and @core_type are zero.
 */
struct pmc_event {
	__u32 kind;
	__u32 flags;
	__aligned_u64 config;
	__aligned_u64 counters;
	__u32 core_type;
	__u32 group;
	char label[PMC_LABEL_SIZE];
	char app_name[PMC_APP_NAME_SIZE];
	__aligned_u64 extra;
};

#define PMC_VENDOR_UNKNOWN	0
#define PMC_VENDOR_INTEL	1
#define PMC_VENDOR_AMD		2
#define PMC_VENDOR_HYGON	3
#define PMC_VENDOR_ZHAOXIN	4

/* Errata that the driver works around, or for which it withholds events. */
#define PMC_ERRATUM_FIXED_COUNT	(1U << 0)	/* CPUID reports too few fixed counters */
#define PMC_ERRATUM_AAJ79	(1U << 1)	/* event 3C/01 is wrongly advertised */
#define PMC_ERRATUM_AAJ80	(1U << 2)	/* event C5/00 is unreliable */
#define PMC_ERRATUM_AAK100	(1U << 3)	/* new events need a reset sequence */
#define PMC_ERRATUM_HT_LEAK	(1U << 4)	/* events D0-D3 leak to the SMT sibling */
#define PMC_ERRATUM_TSX_PMC3	(1U << 5)	/* TSX corrupts counter 3 */
#define PMC_ERRATUM_OVERCOUNT	(1U << 6)	/* far transfers add to instruction counts */

#define PMC_INFO_HYBRID		(1U << 0)
#define PMC_INFO_HYPERVISOR	(1U << 1)

/* What the driver can do beyond counting threads. */
#define PMC_FEATURE_CPUS	(1ULL << 0)
#define PMC_FEATURE_ROTATION	(1ULL << 1)
#define PMC_FEATURE_NAMED_SETS	(1ULL << 2)
#define PMC_FEATURE_ROWS	(1ULL << 3)
#define PMC_FEATURE_PAGE	(1ULL << 4)
#define PMC_FEATURE_APP		(1ULL << 5)
#define PMC_FEATURE_SAMPLING	(1ULL << 6)
#define PMC_FEATURE_MARKS	(1ULL << 7)	/* pmc_reading.marks */
#define PMC_FEATURE_ABSENT	(1ULL << 8)	/* PMC_KIND_ABSENT */
#define PMC_FEATURE_CHILDREN	(1ULL << 9)	/* PMC_IOC_REOPEN and PMC_MMAP_APP_LOSS */
#define PMC_FEATURE_FILE_ID	(1ULL << 10)	/* PMC_IOC_FILE_ID */
#define PMC_FEATURE_EXTRA	(1ULL << 11)	/* pmc_event.extra */
#define PMC_FEATURE_UMASK2	(1ULL << 12)	/* PMC_SELECT_UMASK2 and PMC_SELECT_EQ */
#define PMC_FEATURE_STACKS	(1ULL << 13)	/* PMC_SAMPLE_STACKS */
#define PMC_FEATURE_RATE	(1ULL << 14)	/* PMC_SAMPLE_RATE */
#define PMC_FEATURE_REGIONS	(1ULL << 15)	/* PMC_IOC_REGIONS */
#define PMC_FEATURE_OUTSIDERS	(1ULL << 16)	/* PMC_SAMPLE_OUTSIDERS */
#define PMC_FEATURE_MAP_CHANGES	(1ULL << 17)	/* PMC_SAMPLE_MAP_CHANGES */
#define PMC_FEATURE_CGROUP	(1ULL << 20)	/* PMC_CONFIG_CGROUP */
#define PMC_FEATURE_SEAL	(1ULL << 21)	/* PMC_IOC_SEAL */
#define PMC_FEATURE_MONITORING	(1ULL << 22)	/* pmc_config.readers and .description */

/**
 * struct pmc_core_type - one kind of core
 * @id: EAX of CPUID leaf 0x1A on a hybrid CPU (top byte 0x40 for a P-core, 0x20
 *	for an E-core); 0 on any other
 * @padding: zero
 * @name: the microarchitecture, or "unknown"
 */
struct pmc_core_type {
	__u32 id;
	__u32 padding;
	char name[32];
};

/**
 * struct pmc_info - argument of PMC_IOC_INFO; all but @size is out
 * @size: of this struct
 * @flags: PMC_INFO_*
 * @features: PMC_FEATURE_*
 * @counters: the counters that the driver uses
 * @reason: why there is no hardware counting, or PMC_REASON_NONE
 * @vendor: PMC_VENDOR_*
 * @family: as in /proc/cpuinfo
 * @model: as in /proc/cpuinfo
 * @stepping: as in /proc/cpuinfo
 * @version: Intel's architectural version; on AMD 0 for the legacy counters, 1
 *	for PerfCtrExtCore and 2 for PerfMonV2
 * @general_width: in bits
 * @fixed_width: in bits
 * @errata: PMC_ERRATUM_*
 * @nr_presets: the driver knows the PMC_PRESET_* numbers below this
 * @nr_software: the driver knows the PMC_SOFTWARE_* numbers below this
 * @nr_core_types: used entries of @core_types, at least 1
 * @name: the processor's code name, or "unknown"
 * @core_types: the kinds of core seen so far
 * @firmware_counters: those that firmware has enabled, and that are left to it
 * @failed_counters: under a hypervisor, those that did not count a known loop
 *
 * The last two are as the driver found them when it last took the PMU, and are
 * left out of @counters. But if all have failed, they stay in @counters, and
 * each new set has them tried again.
 */
struct pmc_info {
	__u32 size;
	__u32 flags;
	__aligned_u64 features;
	__aligned_u64 counters;
	__u32 reason;
	__u32 vendor;
	__u32 family;
	__u32 model;
	__u32 stepping;
	__u32 version;
	__u32 general_width;
	__u32 fixed_width;
	__u32 errata;
	__u32 nr_presets;
	__u32 nr_software;
	__u32 nr_core_types;
	char name[32];
	struct pmc_core_type core_types[PMC_MAX_CORE_TYPES];
	__aligned_u64 firmware_counters;
	__aligned_u64 failed_counters;
};

#define PMC_QUERY_SUBTRACT	(1U << 0)	/* first term minus second, not plus */

/**
 * struct pmc_query - argument of PMC_IOC_QUERY: how would an event be counted?
 * @size: of this struct
 * @event_size: sizeof(struct pmc_event)
 * @event: address of the event
 * @reason: out: why the event is absent or wrong, or PMC_REASON_NONE
 * @flags: out: PMC_QUERY_*
 * @nr_terms: out: how many counts make up the event: 1 or 2; 0 unless hardware
 * @core_types: out: bit n is set if &pmc_info.core_types[n] has the event
 * @counters: out: for each term, the counters that can take it
 * @select: out: for each term and core type, the PMC_SELECT_* bits
 *
 * It needs no right and leaves the PMU alone. An absent event is no failure.
 */
struct pmc_query {
	__u32 size;
	__u32 event_size;
	__aligned_u64 event;
	__u32 reason;
	__u32 flags;
	__u32 nr_terms;
	__u32 core_types;
	__aligned_u64 counters[2];
	__aligned_u64 select[2][PMC_MAX_CORE_TYPES];
};

#define PMC_CONFIG_CPUS		(1U << 0)	/* the targets are CPUs, not threads */
#define PMC_CONFIG_ALLOW_ABSENT	(1U << 1)	/* keep events that this CPU lacks */
#define PMC_CONFIG_ROTATE	(1U << 2)	/* share counters over time if need be */
#define PMC_CONFIG_CGROUP	(1U << 3)	/* the target is a cgroup */
#define PMC_CONFIG_READERS	(1U << 4)	/* a group may read the set's files too */

/**
 * struct pmc_config - argument of PMC_IOC_CONFIGURE: make a stopped, empty set
 * @size: of this struct
 * @flags: PMC_CONFIG_*
 * @events: address of the events
 * @nr_events: 1 to PMC_MAX_EVENTS
 * @event_size: sizeof(struct pmc_event)
 * @exit_records: keep the rows of up to this many exited threads
 * @padding: zero
 * @name: show the set in sysfs under this name, or empty. Letters, digits and
 *	"_-.", starting with neither '-' nor '.'.
 * @refusal: out
 * @readers: with PMC_CONFIG_READERS, that group's id; else zero
 * @description_size: up to PMC_MAX_DESCRIPTION
 * @description: address of that many bytes, which sysfs gives to the set's readers
 *	as they are; zero if there are none
 *
 * The last three are for a named set only.
 *
 * A set with a hardware event keeps the PMU from perf until it is closed; but
 * see PMC_IOC_SEAL.
 */
struct pmc_config {
	__u32 size;
	__u32 flags;
	__aligned_u64 events;
	__u32 nr_events;
	__u32 event_size;
	__u32 exit_records;
	__u32 padding;
	char name[PMC_NAME_SIZE];
	struct pmc_refusal refusal;
	__u32 readers;
	__u32 description_size;
	__aligned_u64 description;
};

#define PMC_TARGET_THREAD	1	/* id: a thread; 0 for the caller */
#define PMC_TARGET_PROCESS	2	/* id: each thread of a process; 0 for the caller's */
#define PMC_TARGET_CPU		3	/* id: an online CPU */
#define PMC_TARGET_ALL_CPUS	4	/* id: 0; CPUs that come online later too */
#define PMC_TARGET_CGROUP	5	/* id: a descriptor of its directory in cgroup v2 */

/* For threads and processes only. */
#define PMC_ATTACH_INHERIT	(1U << 0)	/* count later threads and children too */
#define PMC_ATTACH_FROM_EXEC	(1U << 1)	/* each counts only from its next exec */

/**
 * struct pmc_attach - argument of PMC_IOC_ATTACH: add targets to a set
 * @size: of this struct
 * @flags: PMC_ATTACH_*
 * @target: PMC_TARGET_*
 * @id: in the caller's pid namespace
 * @refusal: out
 *
 * Targets count while the set is started. A target that the set has already is
 * passed over; if all are, the call fails with EEXIST. On failure none is added.
 *
 * A set takes one cgroup, and counts each thread while it is there or below it.
 *
 * To count a command exactly, attach the calling thread with both flags, start
 * the set, then fork and exec: the caller itself never counts.
 */
struct pmc_attach {
	__u32 size;
	__u32 flags;
	__u32 target;
	__s32 id;
	struct pmc_refusal refusal;
};

/* These come with a value. */
#define PMC_STATUS_EXACT		0
#define PMC_STATUS_ESTIMATED		1	/* scaled up from a part of the time */
#define PMC_STATUS_PARTIAL		2	/* some core types are left out */
#define PMC_STATUS_INCOMPLETE		3	/* some threads are left out */
/* These come with PMC_NO_VALUE. */
#define PMC_STATUS_INVALID		4
#define PMC_STATUS_NOT_COUNTED		5
#define PMC_STATUS_NOT_SUPPORTED	6

/* A reading has the mark of every status that applies to it, and none if it is exact. */
#define PMC_MARK_ESTIMATED	(1U << PMC_STATUS_ESTIMATED)
#define PMC_MARK_PARTIAL	(1U << PMC_STATUS_PARTIAL)
#define PMC_MARK_INCOMPLETE	(1U << PMC_STATUS_INCOMPLETE)
#define PMC_MARK_INVALID	(1U << PMC_STATUS_INVALID)
#define PMC_MARK_NOT_COUNTED	(1U << PMC_STATUS_NOT_COUNTED)
#define PMC_MARK_NOT_SUPPORTED	(1U << PMC_STATUS_NOT_SUPPORTED)

#define PMC_NO_VALUE	(~0ULL)

/**
 * struct pmc_reading - an event's total since the last reset
 * @value: the total, scaled up if the event was rotated, or PMC_NO_VALUE
 * @counted: the total as counted, never scaled
 * @enabled_ns: how long the targets ran while the set was started
 * @running_ns: the part of @enabled_ns in which the event was counted
 * @status: PMC_STATUS_*; where several apply, the highest
 * @reason: PMC_REASON_* for @status
 * @app_kind: PMC_APP_SUM, _GAUGE or _MARK once a published counter is declared;
 *	otherwise 0
 * @padding: zero
 * @marks: PMC_MARK_*, with PMC_FEATURE_MARKS. Later releases may add marks.
 * @padding2: zero
 *
 * A published sum gives its growth while the set was started, added over the
 * processes. A gauge or a mark gives its latest value in that time: gauges are
 * added, and of marks the largest is taken.
 */
struct pmc_reading {
	__aligned_u64 value;
	__aligned_u64 counted;
	__aligned_u64 enabled_ns;
	__aligned_u64 running_ns;
	__u32 status;
	__u32 reason;
	__u32 app_kind;
	__u32 padding;
	__u32 marks;
	__u32 padding2;
};

/**
 * struct pmc_totals - argument of PMC_IOC_READ: the sum over all targets
 * @size: of this struct
 * @flags: zero
 * @readings: address of the readings, filled in the order of the events
 * @nr_readings: room at @readings; ENOSPC if less than the set's events
 * @reading_size: sizeof(struct pmc_reading)
 */
struct pmc_totals {
	__u32 size;
	__u32 flags;
	__aligned_u64 readings;
	__u32 nr_readings;
	__u32 reading_size;
};

#define PMC_ROW_EXITED		(1U << 0)

/**
 * struct pmc_row - one target of a set
 * @serial: never reused within the set, unlike a thread's id
 * @flags: PMC_ROW_*
 * @cpu: the CPU, or -1 for a thread
 * @pid: the process, in the pid namespace of the set's maker, or -1 for a CPU
 * @tid: the thread, likewise
 * @comm: the thread's name
 */
struct pmc_row {
	__aligned_u64 serial;
	__u32 flags;
	__s32 cpu;
	__s32 pid;
	__s32 tid;
	char comm[PMC_COMM_SIZE];
};

#define PMC_ROWS_CONSUME	(1U << 0)	/* drop the exit records that are returned */

/**
 * struct pmc_rows - argument of PMC_IOC_READ_ROWS: the totals of each target
 * @size: of this struct
 * @flags: PMC_ROWS_*
 * @rows: address of the rows
 * @readings: address of the readings: for each row in turn, one for each event
 * @row_size: sizeof(struct pmc_row)
 * @reading_size: sizeof(struct pmc_reading)
 * @nr_rows: room for this many rows and their readings. Out: how many there
 *	are; if they do not fit, the call fails with ENOSPC and takes none.
 * @padding: zero
 * @lost: out: exited threads for which the queue had no room since the last
 *	reset. The set's totals include them.
 *
 * Exited threads come first, in the order of their exit. Threads that still
 * wait for their exec, and CPUs that have not been online, have no row.
 */
struct pmc_rows {
	__u32 size;
	__u32 flags;
	__aligned_u64 rows;
	__aligned_u64 readings;
	__u32 row_size;
	__u32 reading_size;
	__u32 nr_rows;
	__u32 padding;
	__aligned_u64 lost;
};

/* Offsets for mmap(). Each is one page, MAP_SHARED, and absent from a forked child. */
#define PMC_MMAP_PAGE		0x000000	/* struct pmc_page, read-only */
#define PMC_MMAP_APP		0x100000	/* __u64 values[], indexed by number */

/*
 * A publisher's other page, which a forked child does inherit. A child that cannot
 * publish its own counters stores 1 to its first __u64. The sets that count the
 * parent's counters then mark them incomplete.
 */
#define PMC_MMAP_APP_LOSS	0x180000

/**
 * struct pmc_page_event - an event's total is offset + ((rdpmc(index) - base) & mask)
 * @offset: the total when the counter read @base
 * @base: the counter's value then
 * @mask: the counter's width
 * @index: for ECX
 * @padding: zero
 */
struct pmc_page_event {
	__aligned_u64 offset;
	__aligned_u64 base;
	__aligned_u64 mask;
	__u32 index;
	__u32 padding;
};

/**
 * struct pmc_page - a set's totals without a system call
 * @sequence: changes whenever the rest does
 * @nr_events: the set's events, if rdpmc can give them all exactly; else 0
 * @padding: zero
 * @events: in the order of the set's events; the elements never grow
 *
 * Only a set whose one target is the calling thread, without PMC_ATTACH_*
 * flags, can be mapped (EINVAL), and only that thread may use the page. It
 * reads @sequence, then @nr_events, then the events, and starts again if
 * @sequence has changed. If @nr_events is 0 it uses PMC_IOC_READ instead.
 *
 * If each event is one hardware counter that neither rotates nor samples, the
 * mapping lets the process execute rdpmc. The thread's next PMC_IOC_START or
 * PMC_IOC_READ sets about bringing that right into force. The page changes only
 * while its thread is interrupted, so a reader needs no barrier but the
 * compiler's. An index that was read too early still names a counter that exists.
 */
struct pmc_page {
	__u32 sequence;
	__u32 nr_events;
	__u32 padding[6];
	struct pmc_page_event events[PMC_MAX_EVENTS];
};

/* Kinds of published counter. */
#define PMC_APP_SUM	1	/* only grows */
#define PMC_APP_GAUGE	2	/* a present level */
#define PMC_APP_MARK	3	/* the highest level so far */

/* The standard counters, with their names. All are sums but the one mark. */
#define PMC_APP_BYTECODES		0	/* bytecodes */
#define PMC_APP_THREAD_SWITCHES		1	/* thread-switches */
#define PMC_APP_OBJECTS_ALLOCATED	2	/* objects-allocated */
#define PMC_APP_BYTES_ALLOCATED		3	/* bytes-allocated */
#define PMC_APP_BYTES_FREED		4	/* bytes-freed */
#define PMC_APP_GC_RUNS			5	/* gc-runs */
#define PMC_APP_GC_DEFERRALS		6	/* gc-deferrals: objects offered to a mark queue */
#define PMC_APP_GC_DEFERRALS_MAX	7	/* gc-deferrals-max: that queue's mark */
#define PMC_APP_GC_RESCANS		8	/* gc-rescans: passes after it overflowed */
/* Other names are numbered from here, in the order of their declaration. */
#define PMC_APP_FIRST_CUSTOM		64
#define PMC_APP_ALL			(~0U)

/**
 * struct pmc_declare - argument of PMC_IOC_DECLARE: publish one more counter
 * @size: of this struct
 * @flags: zero
 * @kind: PMC_APP_SUM, _GAUGE or _MARK; for a standard name, its standard kind
 * @number: out: the counter's number, and its place in PMC_MMAP_APP
 * @name: as for a set's name; unique in the process whatever its letter case
 * @refusal: out
 *
 * A process publishes through one descriptor (PMC_REASON_ALREADY_ATTACHED for a
 * second), on which no other process may declare or map (EACCES). Publishing
 * ends when the descriptor is closed and unmapped.
 */
struct pmc_declare {
	__u32 size;
	__u32 flags;
	__u32 kind;
	__u32 number;
	char name[PMC_APP_NAME_SIZE];
	struct pmc_refusal refusal;
};

/**
 * struct pmc_app_value - a published counter as it stands
 * @value: its value
 * @number: its number
 * @kind: PMC_APP_SUM, _GAUGE or _MARK
 * @name: as declared; a standard name in lower case
 */
struct pmc_app_value {
	__aligned_u64 value;
	__u32 number;
	__u32 kind;
	char name[PMC_APP_NAME_SIZE];
};

/**
 * struct pmc_app_query - argument of PMC_IOC_READ_APP, on any descriptor
 * @size: of this struct
 * @flags: zero
 * @pid: a process that the caller could attach to; 0 for its own
 * @number: one counter, or PMC_APP_ALL for all in the order of declaration
 * @values: address of the values
 * @nr_values: room at @values. Out: how many there are; ENOSPC if more.
 * @value_size: sizeof(struct pmc_app_value)
 * @refusal: out
 */
struct pmc_app_query {
	__u32 size;
	__u32 flags;
	__s32 pid;
	__u32 number;
	__aligned_u64 values;
	__u32 nr_values;
	__u32 value_size;
	struct pmc_refusal refusal;
};

#define PMC_SAMPLE_CALLERS	(1U << 0)	/* follow frame pointers */
#define PMC_SAMPLE_STACKS	(1U << 1)	/* put a PMC_TAG_SNAPSHOT before each sample */
#define PMC_SAMPLE_RATE		(1U << 2)	/* vary the events between samples to keep a rate */
#define PMC_SAMPLE_OUTSIDERS	(1U << 3)	/* tell apart the tasks outside the pid namespace */
#define PMC_SAMPLE_MAP_CHANGES	(1U << 4)	/* allow PMC_TAG_MAP_CHANGE */

/**
 * struct pmc_sampling - argument of PMC_IOC_SAMPLE: sample one event of a set
 * @size: of this struct
 * @flags: PMC_SAMPLE_*
 * @period: a sample for every so many events of each target
 * @event: the event's index; it must take exactly one hardware counter
 * @ring_size: bytes of records for each CPU: a power of two from
 *	PMC_MIN_RING_SIZE to PMC_MAX_RING_SIZE. They count against the quota.
 * @nr_rings: out: the highest possible CPU's number, plus one
 * @padding: zero
 * @refusal: out
 * @stack_size: with PMC_SAMPLE_STACKS, the most bytes of stack in a snapshot; else zero
 * @rate: with PMC_SAMPLE_RATE, samples for each second that a target runs; else zero
 *
 * It is allowed once (PMC_REASON_CONFIGURED), before the set has had a target.
 * An absent event is refused with the reason for its absence. The totals stay
 * exact, but for a few of the driver's own kernel-mode events at each sample.
 * PMC_IOC_RESET leaves the rings and the periods under way alone.
 * Unless the event counts kernel mode, no record holds a kernel address.
 *
 * With PMC_SAMPLE_RATE, @period only says how many events to try first. A sample's
 * periods are then single events, &pmc_ring.lost counts samples, and none is throttled.
 *
 * Without CAP_PERFMON, a set with PMC_SAMPLE_STACKS can be attached only to the
 * caller's process and its descendants, and takes no snapshot of an undumpable thread.
 */
struct pmc_sampling {
	__u32 size;
	__u32 flags;
	__aligned_u64 period;
	__u32 event;
	__u32 ring_size;
	__u32 nr_rings;
	__u32 padding;
	struct pmc_refusal refusal;
	__u32 stack_size;
	__u32 rate;
};

/* All rings at once: MAP_SHARED, writable, and absent from a forked child. */
#define PMC_MMAP_RINGS		0x200000
#define PMC_RING_DATA		4096	/* from a struct pmc_ring to its records */

/**
 * struct pmc_ring - the records of one CPU, as in <linux/pmc_record.h>
 * @head: bytes ever written, always whole records; load it with acquire order
 * @lost: periods whose sample found no room, or whose target ended first
 * @throttled: periods that the rate limit left without a sample of their own
 * @lost_others: other records that found no room
 * @padding: zero
 * @tail: bytes ever read; the reader stores it with release order
 *
 * CPU n's ring starts at n * (PMC_RING_DATA + ring_size) in the mapping. Byte b
 * of its stream is at PMC_RING_DATA + b % ring_size, so a record can wrap.
 * Once a set is stopped, its samples, @lost and @throttled add up to the whole
 * periods that its targets have counted, unless it samples at a rate.
 */
struct pmc_ring {
	__aligned_u64 head;
	__aligned_u64 lost;
	__aligned_u64 throttled;
	__aligned_u64 lost_others;
	__aligned_u64 padding[12];
	__aligned_u64 tail;
};

/**
 * struct pmc_sites - argument of PMC_IOC_SITES: say where threads keep their site
 * @size: of this struct
 * @flags: zero
 * @offset: from a thread's FS base to a 64-bit word, modulo 2^64. Thread-local
 *	storage of the initial-exec model has the same offset in every thread.
 * @refusal: out
 *
 * Until the descriptor is closed, the word goes into every sample of the
 * caller's address space, whoever owns the set. An address space has one such
 * descriptor (PMC_REASON_ALREADY_ATTACHED). A word that cannot be read gives 0.
 *
 * PMC_IOC_REGIONS does the same for a second word, the thread's open region, which
 * goes into &struct pmc_record_region.
 */
struct pmc_sites {
	__u32 size;
	__u32 flags;
	__aligned_u64 offset;
	struct pmc_refusal refusal;
};

/*
 * The numbers carry no size, so that they outlast a struct's growth. A module
 * outside the kernel cannot reserve its magic; 0xD7 had no known user.
 *
 * START, STOP and RESET take the argument 0; starting a started set and
 * stopping a stopped one do nothing. RESET zeroes the totals and the times,
 * drops the exit records, and clears PMC_STATUS_INVALID.
 *
 * REOPEN takes the argument 0, on a descriptor that holds published counters or
 * sites. It returns a new one, close-on-exec, that can hold either but no set.
 * It is for a child that may no longer open /dev/pmc.
 *
 * SEAL takes the argument 0, and ends a set's right to ATTACH and SAMPLE. Soon after
 * its last thread has exited or its cgroup has been removed, a sealed set stops and
 * keeps its totals. Unless it samples or its page was mapped, it also gives up its
 * counters and its hold on the PMU.
 *
 * FILE_ID writes a __u64, never 0, that no other open of /dev/pmc gets.
 *
 * poll() gives POLLIN while there are exit records or a ring is a quarter full,
 * and POLLHUP once the last thread of a set has exited and any cgroup is removed.
 */
#define PMC_IOC_MAGIC		0xD7
#define PMC_IOC_INFO		_IO(PMC_IOC_MAGIC, 0x00)
#define PMC_IOC_QUERY		_IO(PMC_IOC_MAGIC, 0x01)
#define PMC_IOC_CONFIGURE	_IO(PMC_IOC_MAGIC, 0x02)
#define PMC_IOC_ATTACH		_IO(PMC_IOC_MAGIC, 0x03)
#define PMC_IOC_START		_IO(PMC_IOC_MAGIC, 0x04)
#define PMC_IOC_STOP		_IO(PMC_IOC_MAGIC, 0x05)
#define PMC_IOC_RESET		_IO(PMC_IOC_MAGIC, 0x06)
#define PMC_IOC_READ		_IO(PMC_IOC_MAGIC, 0x07)
#define PMC_IOC_READ_ROWS	_IO(PMC_IOC_MAGIC, 0x08)
#define PMC_IOC_DECLARE		_IO(PMC_IOC_MAGIC, 0x09)
#define PMC_IOC_READ_APP	_IO(PMC_IOC_MAGIC, 0x0a)
#define PMC_IOC_REOPEN		_IO(PMC_IOC_MAGIC, 0x0b)
#define PMC_IOC_FILE_ID		_IO(PMC_IOC_MAGIC, 0x0c)
#define PMC_IOC_SEAL		_IO(PMC_IOC_MAGIC, 0x0d)
#define PMC_IOC_SAMPLE		_IO(PMC_IOC_MAGIC, 0x10)
#define PMC_IOC_SITES		_IO(PMC_IOC_MAGIC, 0x11)
#define PMC_IOC_REGIONS		_IO(PMC_IOC_MAGIC, 0x12)

#endif /* _UAPI_LINUX_PMC_H */
