// SPDX-License-Identifier: GPL-2.0-only
/* The directories that describe the machine and the driver: pmu/, events/ and stats/. */
#include <linux/device.h>
#include <linux/sysfs.h>

#include "api.h"
#include "core/sharing.h"
#include "core/stats.h"

struct kobject *pmc_sets_directory;
struct kobject *pmc_apps_directory;

/* One of several files that share a show function. */
struct numbered_attribute {
	struct device_attribute attribute;
	unsigned int number;
};

static unsigned int attribute_number(struct device_attribute *attribute)
{
	return container_of(attribute, struct numbered_attribute, attribute)->number;
}

static const char * const vendor_names[] = {
	[PMC_VENDOR_UNKNOWN]	= "unknown",
	[PMC_VENDOR_INTEL]	= "intel",
	[PMC_VENDOR_AMD]	= "amd",
	[PMC_VENDOR_HYGON]	= "hygon",
	[PMC_VENDOR_ZHAOXIN]	= "zhaoxin",
};

/* In the order of the PMC_ERRATUM_* bits. */
static const char * const erratum_names[] = {
	"fixed-count", "aaj79", "aaj80", "aak100", "ht-leak", "tsx-pmc3", "overcount",
};

/* The reasons that a reading or the PMU can have. */
static const struct {
	u32 reason;
	const char *name;
} reason_names[] = {
	{ PMC_REASON_NONE,		"none" },
	{ PMC_REASON_NO_PMU,		"no-pmu" },
	{ PMC_REASON_UNSUPPORTED_CPU,	"unsupported-cpu" },
	{ PMC_REASON_PMU_UNRESPONSIVE,	"pmu-unresponsive" },
	{ PMC_REASON_CPUID_BIT,		"cpuid-bit" },
	{ PMC_REASON_VECTOR_LENGTH,	"vector-length" },
	{ PMC_REASON_ERRATUM,		"erratum" },
	{ PMC_REASON_UNKNOWN_MODEL,	"unknown-model" },
	{ PMC_REASON_NO_SUCH_EVENT,	"no-such-event" },
	{ PMC_REASON_EXTRA_MSR,		"extra-msr" },
	{ PMC_REASON_NOT_PER_CORE,	"not-per-core" },
	{ PMC_REASON_NO_SUCH_CORE_TYPE,	"no-such-core-type" },
	{ PMC_REASON_FIRMWARE,		"firmware" },
	{ PMC_REASON_NO_EXTRA_MSR,	"no-extra-msr" },
	{ PMC_REASON_PERF_ONLY,		"perf-only" },
	{ PMC_REASON_COUNTERS_HELD,	"counters-held" },
	{ PMC_REASON_LIMIT,		"limit" },
	{ PMC_REASON_QUOTA,		"quota" },
	{ PMC_REASON_NO_MEMORY,		"no-memory" },
	{ PMC_REASON_ROTATED,		"rotated" },
	{ PMC_REASON_OTHER_CORE_TYPE,	"other-core-type" },
	{ PMC_REASON_PRIVILEGED_EXEC,	"privileged-exec" },
	{ PMC_REASON_FOREIGN_WRITE,	"foreign-write" },
	{ PMC_REASON_NO_TARGET,		"no-target" },
	{ PMC_REASON_UNDECLARED,	"undeclared" },
	{ PMC_REASON_KINDS_DIFFER,	"kinds-differ" },
	{ PMC_REASON_UNPUBLISHED_CHILD,	"unpublished-child" },
};

const char *pmc_reason_name(u32 reason)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(reason_names); i++)
		if (reason_names[i].reason == reason)
			return reason_names[i].name;
	return "unknown";
}

static unsigned int general_mask(void)
{
	return pmc_usable_counters(&pmc_pmu) & PMC_GENERAL_MASK;
}

static unsigned int fixed_mask(void)
{
	return pmc_usable_counters(&pmc_pmu) >> PMC_MAX_GENERAL;
}

#define VALUE_FILE(name, format, value)						\
static ssize_t name##_show(struct device *device, struct device_attribute *attribute,	\
			   char *buffer)						\
{										\
	return sysfs_emit(buffer, format "\n", value);				\
}										\
static DEVICE_ATTR_RO(name)

VALUE_FILE(vendor, "%s", vendor_names[pmc_pmu.vendor]);
VALUE_FILE(family, "%u", pmc_pmu.family);
VALUE_FILE(model, "%u", pmc_pmu.model);
VALUE_FILE(stepping, "%u", pmc_pmu.stepping);
VALUE_FILE(name, "%s", pmc_pmu.name);
VALUE_FILE(version, "%u", pmc_pmu.version);
VALUE_FILE(general_counters, "%u", hweight32(general_mask()));
VALUE_FILE(general_mask, "0x%x", general_mask());
VALUE_FILE(general_width, "%u", pmc_pmu.general_width);
VALUE_FILE(fixed_counters, "%u", hweight32(fixed_mask()));
VALUE_FILE(fixed_mask, "0x%x", fixed_mask());
VALUE_FILE(fixed_width, "%u", pmc_pmu.fixed_width);
VALUE_FILE(firmware_mask, "0x%llx", pmc_counters_to_abi(pmc_pmu.firmware));
VALUE_FILE(failed_mask, "0x%llx", pmc_counters_to_abi(pmc_pmu.failed));
VALUE_FILE(reason, "%s", pmc_reason_name(pmc_pmu.reason));
VALUE_FILE(state, "%s", pmc_claim_state());
VALUE_FILE(holder, "%d", pmc_pmu_holder());
VALUE_FILE(foreign_writes, "%lld", atomic64_read(&pmc_foreign_writes));

static ssize_t core_types_show(struct device *device, struct device_attribute *attribute,
			       char *buffer)
{
	unsigned int i, count = pmc_pmu_nr_core_types();
	int length = 0;

	for (i = 0; i < count; i++)
		length += sysfs_emit_at(buffer, length, "%s0x%x", i ? " " : "",
					pmc_pmu.cores[i].id);
	return length + sysfs_emit_at(buffer, length, "\n");
}
static DEVICE_ATTR_RO(core_types);

static ssize_t errata_show(struct device *device, struct device_attribute *attribute, char *buffer)
{
	int length = 0;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(erratum_names); i++)
		if (pmc_pmu.errata & BIT(i))
			length += sysfs_emit_at(buffer, length, "%s%s", length ? " " : "",
						erratum_names[i]);
	return length + sysfs_emit_at(buffer, length, "\n");
}
static DEVICE_ATTR_RO(errata);

static struct attribute *pmu_attributes[] = {
	&dev_attr_vendor.attr,
	&dev_attr_family.attr,
	&dev_attr_model.attr,
	&dev_attr_stepping.attr,
	&dev_attr_name.attr,
	&dev_attr_version.attr,
	&dev_attr_general_counters.attr,
	&dev_attr_general_mask.attr,
	&dev_attr_general_width.attr,
	&dev_attr_fixed_counters.attr,
	&dev_attr_fixed_mask.attr,
	&dev_attr_fixed_width.attr,
	&dev_attr_firmware_mask.attr,
	&dev_attr_failed_mask.attr,
	&dev_attr_core_types.attr,
	&dev_attr_errata.attr,
	&dev_attr_reason.attr,
	&dev_attr_state.attr,
	&dev_attr_holder.attr,
	NULL
};

static ssize_t stat_show(struct device *device, struct device_attribute *attribute, char *buffer)
{
	s64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu(pmc_stats, cpu)[attribute_number(attribute)]);

	/* The walk can see a decrement on one CPU without its increment on another. */
	return sysfs_emit(buffer, "%lld\n", max_t(s64, sum, 0));
}

#define STAT_FILE(name, stat)						\
	(&((struct numbered_attribute) {				\
		.attribute = __ATTR(name, 0444, stat_show, NULL),	\
		.number = stat,						\
	}).attribute.attr)

static struct attribute *stats_attributes[] = {
	STAT_FILE(sets, PMC_STAT_SETS),
	STAT_FILE(threads, PMC_STAT_THREADS),
	STAT_FILE(forks, PMC_STAT_FORKS),
	STAT_FILE(exits, PMC_STAT_EXITS),
	STAT_FILE(ipis, PMC_STAT_IPIS),
	STAT_FILE(rotations, PMC_STAT_ROTATIONS),
	STAT_FILE(lost_children, PMC_STAT_LOST_CHILDREN),
	STAT_FILE(lost_exit_records, PMC_STAT_LOST_EXIT_RECORDS),
	STAT_FILE(refusals, PMC_STAT_REFUSALS),
	&dev_attr_foreign_writes.attr,
	NULL
};

static void describe_preset(unsigned int preset, struct pmc_query *query)
{
	struct pmc_event event = { .kind = PMC_KIND_PRESET, .config = preset };

	pmc_event_query(&event, query);
}

/* For each core type, the preset's select value, or two joined by + or -, or a dash if absent. */
static ssize_t preset_show(struct device *device, struct device_attribute *attribute, char *buffer)
{
	unsigned int type, count = pmc_pmu_nr_core_types();
	struct pmc_query query = {};
	int length = 0;

	describe_preset(attribute_number(attribute), &query);
	for (type = 0; type < count; type++) {
		if (type)
			length += sysfs_emit_at(buffer, length, " ");
		if (!(query.core_types & BIT(type))) {
			length += sysfs_emit_at(buffer, length, "-");
			continue;
		}

		length += sysfs_emit_at(buffer, length, "0x%llx", query.select[0][type]);
		if (query.select[1][type])
			length += sysfs_emit_at(buffer, length, "%c0x%llx",
						query.flags & PMC_QUERY_SUBTRACT ? '-' : '+',
						query.select[1][type]);
	}
	return length + sysfs_emit_at(buffer, length, "\n");
}

static struct numbered_attribute preset_files[PMC_NR_PRESETS];
static struct attribute *events_attributes[PMC_NR_PRESETS + 1];

/* Fill in events/, before the device is registered. */
void __init pmc_sysfs_list_presets(void)
{
	unsigned int preset, count = 0;
	struct pmc_query query = {};

	for (preset = 0; preset < PMC_NR_PRESETS; preset++) {
		struct numbered_attribute *file = &preset_files[preset];

		describe_preset(preset, &query);
		if (query.reason)
			continue;

		file->attribute.attr.name = pmc_preset_name(preset);
		file->attribute.attr.mode = 0444;
		file->attribute.show = preset_show;
		file->number = preset;
		events_attributes[count++] = &file->attribute.attr;
	}
}

static const struct attribute_group pmu_group = { .name = "pmu", .attrs = pmu_attributes };
static const struct attribute_group events_group = { .name = "events", .attrs = events_attributes };
static const struct attribute_group stats_group = { .name = "stats", .attrs = stats_attributes };

const struct attribute_group *pmc_sysfs_groups[] = {
	&pmu_group, &events_group, &stats_group, NULL
};

int __init pmc_sysfs_init(struct kobject *device)
{
	pmc_sets_directory = kobject_create_and_add("sets", device);
	pmc_apps_directory = kobject_create_and_add("apps", device);
	if (pmc_sets_directory && pmc_apps_directory)
		return 0;

	pmc_sysfs_exit();
	return -ENOMEM;
}

void pmc_sysfs_exit(void)
{
	kobject_put(pmc_apps_directory);
	kobject_put(pmc_sets_directory);
}
