// SPDX-License-Identifier: GPL-2.0-only
/* Checks one event, and the names that users give to things. */
#include <linux/ctype.h>
#include <linux/nospec.h>
#include <linux/string.h>

#include "event.h"
#include "pmu/pmu.h"
#include "refusal.h"

static const u8 software_slots[PMC_NR_SOFTWARE][PMC_MAX_TERMS] = {
	[PMC_SOFTWARE_TASK_CLOCK]	= { PMC_SLOT_TIME, PMC_SLOT_ZERO },
	[PMC_SOFTWARE_CONTEXT_SWITCHES]	= { PMC_SLOT_SWITCHES, PMC_SLOT_ZERO },
	[PMC_SOFTWARE_CPU_MIGRATIONS]	= { PMC_SLOT_MIGRATIONS, PMC_SLOT_ZERO },
	[PMC_SOFTWARE_PAGE_FAULTS]	= { PMC_SLOT_MINOR_FAULTS, PMC_SLOT_MAJOR_FAULTS },
	[PMC_SOFTWARE_MINOR_FAULTS]	= { PMC_SLOT_MINOR_FAULTS, PMC_SLOT_ZERO },
	[PMC_SOFTWARE_MAJOR_FAULTS]	= { PMC_SLOT_MAJOR_FAULTS, PMC_SLOT_ZERO },
};

/* For a set or a published counter, in an array of @size bytes. */
bool pmc_name_valid(const char *name, size_t size)
{
	if (!name[0] || name[0] == '-' || name[0] == '.' || strnlen(name, size) == size)
		return false;

	for (; *name; name++)
		if (!(isascii(*name) && isalnum(*name)) && !strchr("_-.", *name))
			return false;
	return true;
}

/* For an event's file in sysfs. Bytes past ASCII pass, so that UTF-8 does. */
bool pmc_label_valid(const char *label)
{
	if (!label[0] || label[0] == '.')
		return false;

	for (; *label; label++)
		if (*label == '/' || (isascii(*label) && iscntrl(*label)))
			return false;
	return true;
}

static u32 placeholder_reason(const struct pmc_event *event)
{
	if (!pmc_reason_absent(event->config) || event->counters || event->core_type)
		return PMC_REASON_MALFORMED;
	return event->config;
}

static u32 init_hardware(struct pmc_spec *spec, const struct pmc_event *event, bool on_cpus)
{
	u32 mode = event->flags ?: PMC_EVENT_USER | (on_cpus ? PMC_EVENT_KERNEL : 0);
	u32 reason;

	if (mode & ~(PMC_EVENT_USER | PMC_EVENT_KERNEL))
		return PMC_REASON_MALFORMED;

	spec->kernel_mode = mode & PMC_EVENT_KERNEL;
	reason = event->kind == PMC_KIND_ABSENT ? placeholder_reason(event) :
						  pmc_pmu_encode(event, mode, &spec->encoding);
	if (!pmc_reason_absent(reason))
		return reason;

	memset(&spec->encoding, 0, sizeof(spec->encoding));
	spec->absent = reason;
	return PMC_REASON_NONE;
}

static u32 init_software(struct pmc_spec *spec, const struct pmc_event *event)
{
	if (event->config >= PMC_NR_SOFTWARE)
		return PMC_REASON_MALFORMED;

	memcpy(spec->slots, software_slots[array_index_nospec(event->config, PMC_NR_SOFTWARE)],
	       sizeof(spec->slots));
	return PMC_REASON_NONE;
}

static u32 check_app(const struct pmc_event *event, bool on_cpus)
{
	if (event->config)
		return PMC_REASON_MALFORMED;
	if (!pmc_name_valid(event->app_name, sizeof(event->app_name)))
		return PMC_REASON_BAD_NAME;
	return on_cpus ? PMC_REASON_WRONG_SCOPE : PMC_REASON_NONE;
}

u32 pmc_spec_init(struct pmc_spec *spec, const struct pmc_event *event, bool on_cpus)
{
	*spec = (struct pmc_spec) {
		.kind = event->kind,
		.slots = { PMC_SLOT_ZERO, PMC_SLOT_ZERO },
	};

	if (strnlen(event->label, sizeof(event->label)) == sizeof(event->label))
		return PMC_REASON_BAD_LABEL;
	if (event->kind != PMC_KIND_APP && event->app_name[0])
		return PMC_REASON_MALFORMED;
	if (event->kind == PMC_KIND_PRESET || event->kind == PMC_KIND_RAW ||
	    event->kind == PMC_KIND_ABSENT)
		return init_hardware(spec, event, on_cpus);

	if (event->flags || event->counters || event->core_type)
		return PMC_REASON_MALFORMED;
	if (event->kind == PMC_KIND_SOFTWARE)
		return init_software(spec, event);
	if (event->kind == PMC_KIND_APP)
		return check_app(event, on_cpus);
	return PMC_REASON_MALFORMED;
}
