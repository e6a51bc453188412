/* SPDX-License-Identifier: GPL-2.0-only */
/* The ioctls of /dev/pmc. Those named try_ return the driver's answer; the rest must succeed. */
#ifndef PMC_SUPPORT_SET_H
#define PMC_SUPPORT_SET_H

#include <linux/pmc.h>
#include <stdint.h>

#define ADDRESS(pointer)	((uintptr_t)(pointer))
#define PAGE_BYTES		4096

/* Further arguments are designated initialisers. */
#define EVENT(of_kind, number, ...) \
	((struct pmc_event){ .kind = (of_kind), .config = (number), __VA_ARGS__ })
#define PRESET(name, ...)	EVENT(PMC_KIND_PRESET, PMC_PRESET_##name, __VA_ARGS__)
#define SOFTWARE(name, ...)	EVENT(PMC_KIND_SOFTWARE, PMC_SOFTWARE_##name, __VA_ARGS__)
#define PLACEHOLDER(why, ...)	EVENT(PMC_KIND_ABSENT, PMC_REASON_##why, __VA_ARGS__)
#define RAW(select, ...)	EVENT(PMC_KIND_RAW, select, __VA_ARGS__)

/* A configuration, and a configured descriptor, from flags and a list of events. */
#define CONFIG(flags, ...)						\
	config_of(flags, (struct pmc_event[]){ __VA_ARGS__ },		\
		  sizeof((struct pmc_event[]){ __VA_ARGS__ }) / sizeof(struct pmc_event))
#define OPEN_SET(flags, ...)	open_set(CONFIG(flags, __VA_ARGS__))

/* The events whose counts are known. */
#define KNOWN_CONFIG(flags)	CONFIG(flags, PRESET(INSTRUCTIONS, .label = "instructions"), \
				       PRESET(BRANCHES, .label = "branches"))

#define GENERAL_COUNTER(n)	(1ULL << (n))
#define FIXED_COUNTER(n)	(1ULL << (PMC_FIRST_FIXED_BIT + (n)))
#define GENERAL_COUNTERS	(FIXED_COUNTER(0) - 1)
#define BOTH_MODES		(PMC_EVENT_USER | PMC_EVENT_KERNEL)

struct answer {
	int error;
	struct pmc_refusal refusal;
};

struct table {
	unsigned int nr_rows;
	uint64_t lost;
	struct pmc_row *rows;
	struct pmc_reading *readings;	/* for each row, one for each event */
};

int open_device(void);

/* 0 or the errno. */
int try_ioctl(int fd, unsigned long command, void *argument);
void check_accepted(struct answer answer, const char *request);

struct pmc_info device_info(void);
unsigned int nr_general_counters(void);
struct pmc_query query_request(const struct pmc_event *event);
struct pmc_query query_event(struct pmc_event event);

/*
 * Raw events that differ from each other and from every preset, and suit any
 * general counter. The emulator counts model_weight() of each per instruction.
 */
struct pmc_event filler(unsigned int number);

/* A configuration of @count of them. It lasts until the next call. */
struct pmc_config fillers(uint32_t flags, unsigned int first, unsigned int count);

struct pmc_config config_of(uint32_t flags, const struct pmc_event *events, unsigned int count);
struct pmc_event *events_of(struct pmc_config config);
struct pmc_config named(const char *name, struct pmc_config config);
struct pmc_config with_exit_records(unsigned int count, struct pmc_config config);
struct answer try_configure(int fd, struct pmc_config config);

/* Configure a new descriptor and close it again. */
struct answer try_config(struct pmc_config config);
int open_set(struct pmc_config config);
int open_known_set(uint32_t flags);

struct pmc_attach attach_request(uint32_t target, int id, uint32_t flags);
struct answer try_attach(int set, uint32_t target, int id, uint32_t flags);
void attach(int set, uint32_t target, int id, uint32_t flags);

/* Attach @set to the caller, and return it. */
int on_self(int set);

/* Attach @set to one target, start it, and return it. */
int started_on(int set, uint32_t target, int id);

/* Make @set count the programs that the caller runs from now on, and return it. */
int on_commands(int set);

void start_set(int set);
void stop_set(int set);
void reset_set(int set);
struct pmc_totals totals_request(struct pmc_reading *readings, unsigned int room);
struct pmc_reading reading_of(int set, unsigned int event);

/* The value of a reading that must be exact. */
uint64_t exact_value(int set, unsigned int event);

struct pmc_rows rows_request(struct pmc_row *rows, struct pmc_reading *readings, unsigned int room);

/* The table lasts until the next call. */
struct table read_rows(int set, uint32_t flags);

/* The events that poll() reports at once. */
int poll_now(int set);

#endif /* PMC_SUPPORT_SET_H */
