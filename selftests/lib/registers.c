// SPDX-License-Identifier: GPL-2.0-only
/*
 * For cli/reach.sh: what perf_events and pmc each put in this CPU's registers for one name.
 *
 * Each line of the input is a name, and the type, config and config1 that perf made of it. Each
 * line of the output is a verdict, the name, and both sides' registers. The verdicts are:
 *
 *	same		the registers agree, and pmc counted what the emulator gives for them
 *	neither		neither counts the event
 *	only-perf	pmc lacks the event, for the reason that ends the line
 *	only-pmc	the kernel refused perf's event; pmc counted it as for "same"
 *	differs		the registers do not agree
 *	miscounted	pmc's count is not that of its registers, as on a wrong counter
 */
#include <inttypes.h>
#include <libpmc.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "../support/check.h"
#include "../support/loops.h"
#include "../support/machine.h"
#include "../support/set.h"
#include "../vm/model.h"

#define MAX_NAMES	4096
#define WINDOW_TURNS	100

#define SELECT_ANY_THREAD	(1ULL << 21)
#define COMPARED_BITS	(MODEL_CODE_MASK | SELECT_USER | SELECT_KERNEL | SELECT_ANY_THREAD)

/* Each fixed counter has four bits of the control register. */
#define FIXED_KERNEL	0x1
#define FIXED_USER	0x2
#define FIXED_ANY_THREAD	0x4

#define REFERENCE_CYCLES	0x0300

struct registers {
	uint64_t select;	/* 0 if nothing counts */
	uint64_t extra;
};

struct name {
	char text[128];
	struct perf_event_attr attr;
	struct registers perf;
};

/* Either side may take a fixed counter where the other takes the same event on a general one. */
static uint64_t fixed_as_select(unsigned int counter)
{
	static const uint16_t codes[] = {
		0x00c0, 0x003c, REFERENCE_CYCLES, 0x01a4, 0x0073, 0x019c, 0x02c2,
	};
	uint64_t control = model_read(MODEL_FIXED_CONTROL) >> 4 * counter;

	return codes[counter] | (control & FIXED_KERNEL ? SELECT_KERNEL : 0) |
	       (control & FIXED_USER ? SELECT_USER : 0) |
	       (control & FIXED_ANY_THREAD ? SELECT_ANY_THREAD : 0);
}

/* Those of the first counter that runs. A second is the other half of one of AMD's pairs. */
static struct registers read_registers(void)
{
	uint64_t running = model_read(MODEL_RUNNING), select;
	enum model_extra extra;
	unsigned int counter;

	check(running);
	counter = __builtin_ctzll(running);
	if (counter >= PMC_FIRST_FIXED_BIT)
		return (struct registers){ fixed_as_select(counter - PMC_FIRST_FIXED_BIT), 0 };
	select = model_read(MODEL_SELECT + counter) & COMPARED_BITS;
	extra = model_extra_of(model_read(MODEL_CORE), select);
	return (struct registers){
		select, extra == MODEL_NR_EXTRAS ? 0 : model_read(MODEL_EXTRA + extra)
	};
}

static uint64_t modelled(struct registers registers)
{
	const struct model_work window = {
		.instructions = WINDOW_INSTRUCTIONS(WINDOW_TURNS),
		.branches = WINDOW_BRANCHES(WINDOW_TURNS),
		.taken = WINDOW_TURNS - 1,
	};
	enum model_core core = model_read(MODEL_CORE);

	if (model_extra_of(core, registers.select) != MODEL_NR_EXTRAS)
		return model_extra_count(registers.extra, window);
	if (!model_is_amd(core) && (registers.select & MODEL_CODE_MASK) == REFERENCE_CYCLES)
		return model_fixed_count(core, 2, window);
	return model_count(core, registers.select, window);
}

static bool read_name(struct name *name)
{
	struct perf_event_attr *attr = &name->attr;

	*attr = (struct perf_event_attr){ .size = sizeof(*attr), .exclude_kernel = 1 };
	return scanf("%127s %u %llx %llx", name->text, &attr->type, &attr->config,
		     &attr->config1) == 4;
}

static void ask_perf(struct name *name)
{
	int event = syscall(SYS_perf_event_open, &name->attr, 0, -1, -1, 0);

	if (event < 0)
		return;
	name->perf = read_registers();
	close(event);
}

static const char *judge(struct registers perf, struct registers ours, struct pmc_reading reading)
{
	if (!ours.select)
		return perf.select ? "only-perf" : "neither";
	/* The emulator rounds its running totals down, so a fraction can add one. */
	if (reading.status != PMC_STATUS_EXACT || reading.value - modelled(ours) > 1)
		return "miscounted";
	if (!perf.select)
		return "only-pmc";
	return perf.select == ours.select && perf.extra == ours.extra ? "same" : "differs";
}

static void ask_pmc(const struct name *name)
{
	struct pmc_set *set = pmc_open(name->text);
	const char *reason = set ? "" : pmc_reason_name(pmc_error_reason());
	struct pmc_reading reading = {};
	struct registers ours = {};

	if (set) {
		count_window(pmc_get_fd(set), WINDOW_TURNS);
		reading = reading_of(pmc_get_fd(set), 0);
		must(pmc_start(set));
		ours = read_registers();
		pmc_close(set);
	}
	printf("%s %s perf=%" PRIx64 ",%" PRIx64 " pmc=%" PRIx64 ",%" PRIx64 " %s\n",
	       judge(name->perf, ours, reading), name->text, name->perf.select, name->perf.extra,
	       ours.select, ours.extra, reason);
}

int main(void)
{
	static struct name names[MAX_NAMES];
	size_t count = 0;

	while (read_name(&names[count]))
		check(++count < MAX_NAMES);
	check(feof(stdin));

	/* perf goes first, since it gets no counter while a set is open. */
	for (size_t i = 0; i < count; i++)
		ask_perf(&names[i]);
	/* Taking the PMU is slow, so one idle set keeps it for the others. */
	OPEN_SET(0, PRESET(INSTRUCTIONS));
	for (size_t i = 0; i < count; i++)
		ask_pmc(&names[i]);
	return 0;
}
