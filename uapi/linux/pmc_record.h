/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR MIT) */
/*
 * The records of a profile, in the driver's rings and in files.
 *
 * A record is a header and then 64-bit cells, all little-endian. Its first two
 * cells are always a time and a process. Some types end in a list of cells, or
 * in text that is padded with 1 to 8 NULs. A type's cells never change: later
 * releases add types and flags, and a reader steps over those it does not know.
 *
 * Records come in no order but that of their times.
 */
#ifndef _UAPI_LINUX_PMC_RECORD_H
#define _UAPI_LINUX_PMC_RECORD_H

#include <linux/types.h>

/* C++ has flexible array members only as an extension. */
#ifdef __cplusplus
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpedantic"
#endif

#define PMC_FILE_MAGIC		"PMCPROF\n"	/* without a NUL */
#define PMC_FILE_VERSION	1		/* changes only if old readers would be misled */

/**
 * struct pmc_file_header - the start of a file; records follow, up to PMC_TAG_END
 * @magic: PMC_FILE_MAGIC
 * @version: PMC_FILE_VERSION
 * @size: the offset of the first record, a multiple of 8
 */
struct pmc_file_header {
#if defined(__GNUC__) && __GNUC__ >= 15
	/* These compilers would warn when PMC_FILE_MAGIC initializes the field. */
	__extension__
	[[__gnu__::__nonstring__]]
#endif
	char magic[8];
	__u32 version;
	__u32 size;
};

#define PMC_MAX_RECORD_SIZE	65528
#define PMC_FIRST_OUTSIDER	0x40000000	/* above any real pid */
#define PMC_MAX_CALLERS		127	/* in a sample from the driver */

/* The driver writes these. */
#define PMC_TAG_SAMPLE		1
#define PMC_TAG_MAP		2
#define PMC_TAG_COMM		3
#define PMC_TAG_FORK		4
#define PMC_TAG_EXEC		5
#define PMC_TAG_SNAPSHOT	6
#define PMC_TAG_REGION		7
#define PMC_TAG_MAP_CHANGE	8	/* a struct pmc_record_map */
/* Whoever empties the rings adds these. */
#define PMC_TAG_EVENT		32
#define PMC_TAG_LOSS		33
#define PMC_TAG_TOTAL		34
#define PMC_TAG_BUILD_ID	35
#define PMC_TAG_SYMBOL		36
#define PMC_TAG_END		37
#define PMC_TAG_RATE		38
/* The names that a profile carries. */
#define PMC_TAG_TEXT		48
#define PMC_TAG_OBJECT		49
#define PMC_TAG_CODE		50
#define PMC_TAG_GENERATED	51
/* A language runtime adds these. */
#define PMC_TAG_METHOD		64
#define PMC_TAG_FLAG		65	/* no more cells: it is there for its header */
#define PMC_TAG_COUNTER		66
#define PMC_TAG_JUMP		67
#define PMC_TAG_BRANCH		68
#define PMC_TAG_SWITCH		69
#define PMC_TAG_CALL		70
#define PMC_TAG_TYPE		71
#define PMC_TAG_REGION_NAME	72
#define PMC_TAG_FIRST_UNCHECKED	0x100	/* from here on, left out of a file's checksum */
/* pmc will never give a meaning to this tag or a higher one. */
#define PMC_TAG_FIRST_PRIVATE	0x8000

/* Marks of quality. Once set, each stays on the later records of its ring or file. */
#define PMC_RECORD_LOST		(1U << 0)	/* a record found no room */
#define PMC_RECORD_THROTTLED	(1U << 1)	/* the rate limit left out a sample */
#define PMC_RECORD_ESTIMATED	(1U << 2)	/* a count was not exact */
#define PMC_RECORD_QUALITY	0x00ffU
/* These describe one record. */
#define PMC_RECORD_BYTECODE	(1U << 8)	/* the site is a PMC_SITE(), not an address */
#define PMC_RECORD_KERNEL	(1U << 9)	/* the site is an address in the kernel */
#define PMC_RECORD_CUT		(1U << 10)	/* the list or text at the end had more */
#define PMC_RECORD_UNCHECKED	(1U << 11)	/* the process may have replaced a listed mapping */

/* Four bits of a sample's flags say whether its chain of callers is whole, or why it is not. */
#define PMC_CHAIN_STATE(flags)	((flags) >> 12 & 0xf)
#define PMC_CHAIN_FLAGS(state)	((state) << 12)
#define PMC_CHAIN_UNJUDGED		0
#define PMC_CHAIN_WHOLE			1	/* it reaches the thread's first function */
#define PMC_CHAIN_FOLLOWED		2	/* it rests on frame pointers, with no known gap */
/* From here on the chain lacks callers. Later releases may add reasons. */
#define PMC_CHAIN_BROKEN		4	/* for no known reason */
#define PMC_CHAIN_NO_FRAME_POINTER	5	/* a function in it keeps none */
#define PMC_CHAIN_TOO_DEEP		6	/* the stack went on past the snapshot */
#define PMC_CHAIN_NO_TABLE		7	/* it ends in code that has no unwind table */
#define PMC_CHAIN_OTHER_STACK		8	/* it continues on another stack */
#define PMC_CHAIN_DENIED		9	/* the thread was undumpable */
#define PMC_CHAIN_NO_REGISTERS		10	/* 32-bit code, an exec, or kernel entry code */

/* A place in a runtime's code. Methods are numbered from 1, so that 0 is no site. */
#define PMC_SITE(method, index)	((__u64)(method) << 32 | (__u32)(index))
#define PMC_SITE_METHOD(site)	((__u32)((site) >> 32))
#define PMC_SITE_INDEX(site)	((__u32)(site))

/* Why compiled code gave up at a site. Reasons from 1 to 126 are the runtime's own. */
#define PMC_TRAP_NONE		0x00
#define PMC_TRAP_MANY		0x7f	/* more than one reason */
#define PMC_TRAP_REASON		0x7f	/* the mask of the above */
#define PMC_TRAP_RECOMPILED	0x80

/**
 * struct pmc_record - the start of every record
 * @tag: PMC_TAG_*; never 0
 * @size: of the whole record in bytes, a multiple of 8
 * @flags: PMC_RECORD_*
 * @trap: PMC_TRAP_*
 * @own_flags: free for a runtime's use
 * @site: an address, a PMC_SITE(), or 0
 * @time: the first cell: CLOCK_MONOTONIC in ns
 * @pid: the second cell: the process in the pid namespace of the set's maker;
 *	0 if it is outside, or for a record about no process. With PMC_SAMPLE_OUTSIDERS,
 *	a process or thread that is outside has an id of its own, from PMC_FIRST_OUTSIDER up.
 */
struct pmc_record {
	__u16 tag;
	__u16 size;
	__u16 flags;
	__u8 trap;
	__u8 own_flags;
	__aligned_u64 site;
	__aligned_u64 time;
	__aligned_u64 pid;
};

/**
 * struct pmc_record_sample - a counter overflowed
 * @head: the site is the interrupted address, or 0 if it is not known
 * @tid: the thread
 * @cpu: the CPU
 * @periods: how many periods it stands for: 1, plus those that were throttled. With
 *	PMC_SAMPLE_RATE a period is one event.
 * @bytecode: the PMC_SITE() that the thread had published, or 0
 * @callers: return addresses, innermost first: the kernel's, then the program's
 */
struct pmc_record_sample {
	struct pmc_record head;
	__aligned_u64 tid;
	__aligned_u64 cpu;
	__aligned_u64 periods;
	__aligned_u64 bytecode;
	__aligned_u64 callers[];
};

#define PMC_NR_REGISTERS	17
#define PMC_REGISTER_BP		6
#define PMC_REGISTER_SP		7
#define PMC_REGISTER_IP		16

/**
 * struct pmc_record_snapshot - the user-mode state of the thread in the ring's next record
 * @head: the site is the address of @words, up to 135 bytes below the stack pointer. The
 *	time and the process are the sample's. PMC_RECORD_CUT says that the stack may go on.
 * @registers: by their DWARF numbers: rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, rip
 * @words: the stack; pages that were not present read as zeroes
 *
 * A snapshot and its sample enter the ring together, or not at all. A user thread's
 * sample that has no snapshot gives the reason in its PMC_CHAIN_STATE().
 */
struct pmc_record_snapshot {
	struct pmc_record head;
	__aligned_u64 registers[PMC_NR_REGISTERS];
	__aligned_u64 words[];
};

/**
 * struct pmc_record_region - the region of a CPU's samples from this time on
 * @head: no site; the time and the process are those of the first such sample
 * @cpu: the CPU, whose samples are in no region until its first such record
 * @region: a number that each sample's own process names, or 0 for none
 *
 * A sample is lost if this record finds no room, so none is left in a wrong region.
 */
struct pmc_record_region {
	struct pmc_record head;
	__aligned_u64 cpu;
	__aligned_u64 region;
};

/**
 * struct pmc_record_map - an executable mapping of a file, or the vDSO
 * @head: the site is its first address
 * @length: in bytes
 * @offset: of its start in the file
 * @inode: the file's number
 * @path: as in /proc/PID/maps, without escapes
 *
 * A process's records of one time list all such mappings, and replace its
 * earlier list. That time is of the first sample that needed the list. A list of
 * one record with a @length of 0 says that the mappings are unknown until the next.
 *
 * With PMC_SAMPLE_MAP_CHANGES, a long list is not repeated. It is declared unknown,
 * and records of one time with PMC_TAG_MAP_CHANGE then amend it: those with no @path
 * unmap their range, after which the others map theirs. One with a @length of 0 says
 * that the list is known again.
 */
struct pmc_record_map {
	struct pmc_record head;
	__aligned_u64 length;
	__aligned_u64 offset;
	__aligned_u64 inode;
	char path[];
};

/**
 * struct pmc_record_comm - a thread's name from this time on
 * @head: no site
 * @tid: the thread
 * @name: its name
 */
struct pmc_record_comm {
	struct pmc_record head;
	__aligned_u64 tid;
	char name[];
};

/**
 * struct pmc_record_fork - a new process, with its parent's mappings and names
 * @head: no site
 * @parent: the process that made it
 *
 * PMC_TAG_EXEC, which has no more cells, ends a process's mappings and names.
 */
struct pmc_record_fork {
	struct pmc_record head;
	__aligned_u64 parent;
};

/**
 * struct pmc_record_event - what was sampled
 * @head: no site
 * @period: events from one sample to the next
 * @name: as it was typed
 */
struct pmc_record_event {
	struct pmc_record head;
	__aligned_u64 period;
	char name[];
};

/**
 * struct pmc_record_rate - the samples were taken with PMC_SAMPLE_RATE
 * @head: no site
 * @rate: samples a second that were asked for
 *
 * The profile's &pmc_record_event.period is then 1.
 */
struct pmc_record_rate {
	struct pmc_record head;
	__aligned_u64 rate;
};

/**
 * struct pmc_record_loss - what a ring has missed since its last such record
 * @head: no site
 * @cpu: the ring's CPU
 * @lost: the growth of &pmc_ring.lost
 * @throttled: the growth of &pmc_ring.throttled
 * @lost_others: the growth of &pmc_ring.lost_others
 */
struct pmc_record_loss {
	struct pmc_record head;
	__aligned_u64 cpu;
	__aligned_u64 lost;
	__aligned_u64 throttled;
	__aligned_u64 lost_others;
};

/**
 * struct pmc_record_total - the sampled event's reading at the end
 * @head: no site
 * @value: as &pmc_reading.value
 * @status: PMC_STATUS_*
 * @reason: PMC_REASON_*
 */
struct pmc_record_total {
	struct pmc_record head;
	__aligned_u64 value;
	__aligned_u64 status;
	__aligned_u64 reason;
};

/**
 * struct pmc_record_build_id - the GNU build id of a mapped file
 * @head: no site
 * @inode: as in the file's &struct pmc_record_map
 * @length: of the id in bytes, at most sizeof(@id)
 * @id: the id, padded with zeroes
 * @path: as in the file's &struct pmc_record_map
 */
struct pmc_record_build_id {
	struct pmc_record head;
	__aligned_u64 inode;
	__aligned_u64 length;
	__u8 id[32];
	char path[];
};

/**
 * struct pmc_record_symbol - a function that no file will name later
 * @head: the site is its first address; the process is 0 for the kernel's
 * @length: in bytes
 * @name: its name; for a module's function, a tab and "[module]" follow
 */
struct pmc_record_symbol {
	struct pmc_record head;
	__aligned_u64 length;
	char name[];
};

/**
 * struct pmc_record_text - a text that other records give by its number
 * @head: no site
 * @number: not 0, which stands for no text
 * @text: the text
 */
struct pmc_record_text {
	struct pmc_record head;
	__aligned_u64 number;
	char text[];
};

#define PMC_OBJECT_UNREAD	(1U << 0)	/* what is at its path must not stand in for it */
#define PMC_OBJECT_NO_LINES	(1U << 1)	/* no debug information was found for it */

/**
 * struct pmc_record_object - a mapped file whose names the profile carries
 * @head: no site
 * @number: as in &struct pmc_record_code, or 0 if it has none yet
 * @inode: as in the file's &struct pmc_record_map
 * @state: PMC_OBJECT_*
 * @problem: the number of a text that says why it was not read
 * @path: as in the file's &struct pmc_record_map
 *
 * It replaces any earlier such record of the same file.
 */
struct pmc_record_object {
	struct pmc_record head;
	__aligned_u64 number;
	__aligned_u64 inode;
	__aligned_u64 state;
	__aligned_u64 problem;
	char path[];
};

/**
 * struct pmc_source - a place in a function's source
 * @symbol: the number of a text: the function's symbol, still mangled
 * @file: the number of a text: the source file
 * @line: in that file
 */
struct pmc_source {
	__aligned_u64 symbol;
	__aligned_u64 file;
	__aligned_u64 line;
};

/**
 * struct pmc_record_code - what a file says about a sampled instruction, or about a call
 * @head: the site is the offset in the file; for a call, of its last byte
 * @object: the file's &pmc_record_object.number
 * @address: the site, as the file numbers its addresses
 * @start: likewise, the start of its function; or 0
 * @sources: the inlined functions, innermost first, and then the function itself
 */
struct pmc_record_code {
	struct pmc_record head;
	__aligned_u64 object;
	__aligned_u64 address;
	__aligned_u64 start;
	struct pmc_source sources[];
};

/**
 * struct pmc_record_generated - a function from a runtime's perf map or jitdump file
 * @head: the site is its first address; its code was there by this time
 * @length: in bytes; 0 says only that the process's perf map is not to be read
 * @earliest: the time before which the runtime had not named it
 * @name: its name
 */
struct pmc_record_generated {
	struct pmc_record head;
	__aligned_u64 length;
	__aligned_u64 earliest;
	char name[];
};

#define PMC_CHECKSUM_FACTOR	0x9e3779b97f4a7c15ULL

/**
 * struct pmc_record_end - the last record; a file without it was cut short
 * @head: no site
 * @checksum: of the earlier records, or 0 if the writer made none. Starting
 *	from 0, for each 64-bit word w: sum = (sum ^ sum >> 32 ^ w) *
 *	PMC_CHECKSUM_FACTOR.
 */
struct pmc_record_end {
	struct pmc_record head;
	__aligned_u64 checksum;
};

/**
 * struct pmc_record_method - the name of a method
 * @head: the site is PMC_SITE(method, 0)
 * @name: its name
 */
struct pmc_record_method {
	struct pmc_record head;
	char name[];
};

/**
 * struct pmc_record_type - the name of a receiver's type
 * @head: no site
 * @type: as in &struct pmc_record_call
 * @name: its name
 */
struct pmc_record_type {
	struct pmc_record head;
	__aligned_u64 type;
	char name[];
};

/**
 * struct pmc_record_region_name - what a region's number means from this time on
 * @head: no site
 * @region: as in &struct pmc_record_region
 * @parent: the number of the region around it, or 0
 * @name: its name
 */
struct pmc_record_region_name {
	struct pmc_record head;
	__aligned_u64 region;
	__aligned_u64 parent;
	char name[];
};

/*
 * The rest, and PMC_TAG_FLAG, hold a runtime's totals so far at a site. Each
 * replaces the process's earlier record of its type there. A target is a
 * bytecode index in the same method, or an address if the site is one.
 */

/**
 * struct pmc_record_counter - how often a site ran
 * @head: the site
 * @count: how often
 */
struct pmc_record_counter {
	struct pmc_record head;
	__aligned_u64 count;
};

/**
 * struct pmc_record_jump - an unconditional jump
 * @head: the site
 * @taken: how often it ran
 * @target: where it goes
 */
struct pmc_record_jump {
	struct pmc_record head;
	__aligned_u64 taken;
	__aligned_u64 target;
};

/**
 * struct pmc_record_branch - a two-way branch
 * @head: the site
 * @taken: how often it went to @target
 * @target: where it goes
 * @not_taken: how often it fell through
 */
struct pmc_record_branch {
	struct pmc_record head;
	__aligned_u64 taken;
	__aligned_u64 target;
	__aligned_u64 not_taken;
};

/**
 * struct pmc_tally - one case of a multi-way branch, or one receiver of a call
 * @key: the case's target, or the receiver's type
 * @count: how often it was seen
 */
struct pmc_tally {
	__aligned_u64 key;
	__aligned_u64 count;
};

/**
 * struct pmc_record_switch - a multi-way branch
 * @head: the site
 * @other: how often none of @cases was taken
 * @cases: by target
 */
struct pmc_record_switch {
	struct pmc_record head;
	__aligned_u64 other;
	struct pmc_tally cases[];
};

/**
 * struct pmc_record_call - a call
 * @head: the site
 * @other: how often the receiver was none of @receivers
 * @receivers: by type
 */
struct pmc_record_call {
	struct pmc_record head;
	__aligned_u64 other;
	struct pmc_tally receivers[];
};

#ifdef __cplusplus
#pragma GCC diagnostic pop
#endif

#endif /* _UAPI_LINUX_PMC_RECORD_H */
