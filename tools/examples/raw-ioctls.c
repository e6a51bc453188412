// SPDX-License-Identifier: MIT
/* Count a loop with nothing but the driver's header. */
#include <err.h>
#include <fcntl.h>
#include <linux/pmc.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>

#define NR_EVENTS	2
#define TURNS		1000000

static const struct pmc_event events[NR_EVENTS] = {
	{ .kind = PMC_KIND_PRESET, .config = PMC_PRESET_INSTRUCTIONS, .label = "instructions" },
	{ .kind = PMC_KIND_PRESET, .config = PMC_PRESET_BRANCHES, .label = "branches" },
};

static int open_set(void)
{
	struct pmc_attach attach = { .size = sizeof(attach), .target = PMC_TARGET_THREAD };
	struct pmc_config config = {
		.size = sizeof(config),
		.events = (uintptr_t)events,
		.nr_events = NR_EVENTS,
		.event_size = sizeof(events[0]),
	};
	int set = open("/dev/pmc", O_RDWR | O_CLOEXEC);

	if (set < 0)
		err(1, "/dev/pmc");
	if (ioctl(set, PMC_IOC_CONFIGURE, &config))
		err(1, "configure: reason %u, event %d", config.refusal.reason,
		    config.refusal.event);
	if (ioctl(set, PMC_IOC_ATTACH, &attach))
		err(1, "attach: reason %u", attach.refusal.reason);
	return set;
}

int main(void)
{
	struct pmc_reading readings[NR_EVENTS];
	struct pmc_totals totals = {
		.size = sizeof(totals),
		.readings = (uintptr_t)readings,
		.nr_readings = NR_EVENTS,
		.reading_size = sizeof(readings[0]),
	};
	unsigned long turns = TURNS;
	int set = open_set();

	if (ioctl(set, PMC_IOC_START, 0))
		err(1, "start");
	asm volatile("1: dec %0; jnz 1b" : "+r" (turns));
	if (ioctl(set, PMC_IOC_STOP, 0) || ioctl(set, PMC_IOC_READ, &totals))
		err(1, "stop and read");

	for (int i = 0; i < NR_EVENTS; i++) {
		if (readings[i].status != PMC_STATUS_EXACT)
			errx(1, "%s is not exact: reason %u", events[i].label, readings[i].reason);
		printf("%llu %s\n", readings[i].value, events[i].label);
	}
	return 0;
}
