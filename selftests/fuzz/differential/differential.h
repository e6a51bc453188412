/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_DIFFERENTIAL_H
#define PMC_DIFFERENTIAL_H

#include <stdio.h>

#include "../random.h"
#include "steps.h"

#define MAX_WORDS	(MAX_STEPS + 50)
#define REGION_DEPTH	2

struct words {
	char *list[MAX_WORDS + 1];
	size_t count;
};

enum target { TARGET_COMMAND, TARGET_PROCESS, TARGET_THREAD, TARGET_CPU };

/* What some steps are known to do. */
struct work {
	uint64_t turns;
	uint64_t faults;
	uint64_t sleeps;
	uint64_t moves;		/* that leave the task no choice of CPU */
	uint64_t overhead;	/* the most instructions that they run besides the turns */
	uint64_t regions;
};

struct workload {
	struct words steps;
	enum target target;
	bool inherits;
	bool is_steady;		/* one task runs at a time, and almost only in loops */
	bool is_pinned;		/* each task always has just one CPU that it may use */
	unsigned int first_cpu;
	unsigned int nr_tasks;
	unsigned int nr_images;		/* made by fork or exec */
	struct work counted;		/* by the tasks that are counted */
	struct work regions[REGION_DEPTH];
};

enum quantity_kind {
	HARDWARE, ONE_CORE_TYPE, PAGE_FAULTS, CONTEXT_SWITCHES, CPU_MIGRATIONS, TASK_CLOCK, METRIC,
};

/* An event or a metric, and perf's count of it. */
struct quantity {
	enum quantity_kind kind;
	char name[32];
	char spelling[64];
	double reference;
};

/* One run of pmcctl. */
struct trial {
	struct quantity *quantities[16];
	size_t nr_quantities;
	bool has_intervals, has_rows, has_regions, rotates;
	unsigned int repeats;
	struct words command;
};

struct outcome {
	FILE *output;
	int status;
	double cpu_ms;		/* these two are of the tool and the workload together */
	double switches;
};

/* How many values were judged, by how. */
struct tally {
	unsigned long equal, bounded, near, regions;
};

/* draw.c */
__attribute__((format(printf, 2, 3))) void add_word(struct words *words, const char *format, ...);
void free_words(struct words *words);
void draw_workload(struct workload *workload, bool clock_is_steady);

/* run.c */
void run_tool(struct words *command, const struct workload *workload, bool with_regions,
	      struct outcome *outcome);

/* judge.c */
/* Each prints what is wrong as a TAP comment, and returns whether all is right. */
bool read_perf(const struct outcome *outcome, struct quantity **quantities, size_t count);
bool judge(const struct workload *workload, const struct trial *trial,
	   const struct outcome *outcome, struct tally *tally);

#endif /* PMC_DIFFERENTIAL_H */
