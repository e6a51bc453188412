/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The driver's fuzzer. In each round two workers, root and an unprivileged user, run
 * random operations from several threads on descriptors, mappings and children
 * that those threads share. A bystander counts a known loop meanwhile. In some rounds
 * neither worker is root, and a spy reads every counter.
 */
#ifndef PMC_FUZZ_H
#define PMC_FUZZ_H

#include <errno.h>
#include <stddef.h>

#include "../../support/app.h"
#include "../../support/cgroups.h"
#include "../../support/check.h"
#include "../../support/files.h"
#include "../../support/machine.h"
#include "../../support/task.h"
#include "../random.h"

#define NR_WORKERS	2
#define MAX_THREADS	8
#define NR_TASKS	16
#define NR_CGROUPS	3

/* A worker's descriptors have fixed numbers, so that a stale one never names another file. */
#define FIRST_SLOT	100
#define NR_SLOTS	8

/* Mappings and arguments lie far from other memory, which a corrupted pointer must not reach. */
#define AREAS		0x100000000000UL
#define AREA_SIZE	0x100000UL
#define NR_AREAS	6
#define CODE		0x180000000000UL
#define NR_CODE_PAGES	64
#define SCRATCH(thread)	(0x200000000000UL + ((unsigned long)(thread) << 32))

#define MAX_ROWS	16

/* What all the fuzzer's processes share. */
struct shared {
	uint64_t seed;
	bool verbose;
	bool faults;
	bool guests;
	int nr_cpus;
	struct pmc_info info;
	pid_t bystander;
	int wakeup;		/* the eventfd that it waits for */
	int cgroups[NR_CGROUPS];	/* the second is below the first */
	pid_t tasks[NR_TASKS];	/* recent threads and children, perhaps dead */

	unsigned int round;
	bool round_over;
	bool failed;

	uint64_t operations;
	uint64_t windows;
	uint64_t looks;
	uint64_t guest_runs;
	uint64_t calls[256], accepted[256];	/* by _IOC_NR() */
};

/* The memory that a thread hands to ioctls. */
struct scratch {
	unsigned char argument[2 * PMC_MAX_STRUCT_SIZE];
	struct pmc_event events[PMC_MAX_EVENTS];
	struct pmc_app_value values[PMC_MAX_APP_COUNTERS];
	char description[2 * PAGE_BYTES];
	struct pmc_row rows[MAX_ROWS];
	struct pmc_reading readings[MAX_ROWS * PMC_MAX_EVENTS];
};

extern struct shared *shared;
extern __thread struct scratch *scratch;

#define tally(counter)			__atomic_fetch_add(&(counter), 1, __ATOMIC_RELAXED)
#define load_acquire(field)		__atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define store_release(field, value)	__atomic_store_n(&(field), value, __ATOMIC_RELEASE)

#define expect(condition, ...)	((condition) ? (void)0 : complain(#condition, __VA_ARGS__))
__printf(2, 3) void complain(const char *condition, const char *format, ...);

/* worker.c */
void run_worker(unsigned int worker, unsigned int threads, unsigned int operations);
void run_in_child(unsigned int operations);

/* bystander.c */
void run_bystander(int ready);
void wake_bystander(void);

/* spy.c */
bool has_spy(void);
void run_spy(void);

/* events.c */
const char *some_set_name(void);
const char *some_app_name(void);
struct pmc_event some_event(unsigned int index);

/* call.c: issue one ioctl. Returns the argument, or NULL if it was corrupted or refused. */
const void *call(int fd, unsigned long command, const void *argument, size_t size,
		 ptrdiff_t refusal);
void control(int fd, unsigned long command);
void prepare_faults(void);

#define NO_REFUSAL	0
#define CALL(fd, command, argument) \
	((const typeof(argument) *)call(fd, command, &(argument), sizeof(argument), NO_REFUSAL))
#define CALL_REFUSABLE(fd, command, argument)						\
	((const typeof(argument) *)call(fd, command, &(argument), sizeof(argument),	\
					offsetof(typeof(argument), refusal)))

/* The operations. Each works on the descriptor @fd, if on any. */
void op_reopen(int fd), op_share(int fd), op_configure(int fd), op_attach(int fd);
void op_sample(int fd), op_start(int fd), op_stop(int fd), op_reset(int fd), op_read(int fd);
void op_rows(int fd), op_info(int fd), op_query(int fd), op_declare(int fd);
void op_read_app(int fd), op_sites(int fd), op_unknown(int fd), op_poll(int fd);
void op_seal(int fd), op_file_id(int fd), op_new_from(int fd), op_new_on_removed(int fd);
void op_new_set(int fd), op_new_own_set(int fd), op_new_sampler(int fd), op_new_publisher(int fd);

void op_map(int fd), op_unmap(int fd), op_remap(int fd), op_protect(int fd), op_advise(int fd);
void op_touch(int fd), op_rdpmc(int fd), op_change_code(int fd), op_run_code(int fd);

void op_spin(int fd), op_yield(int fd), op_migrate(int fd), op_thread(int fd), op_fork(int fd);
void op_signal(int fd), op_hotplug(int fd), op_perf(int fd), op_spin_off_stack(int fd);
void op_move(int fd), op_guest(int fd);

void op_browse(int fd), op_reread(int fd);

/* memory.c */
void prepare_memory(void);
void *some_area(void);
void map_area(int fd, off_t offset, size_t length);
size_t rings_length(uint32_t ring_size);

/* tasks.c */
void prepare_tasks(void);
void announce_task(void);
pid_t some_task(void);

#endif /* PMC_FUZZ_H */
