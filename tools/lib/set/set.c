// SPDX-License-Identifier: MIT
/* A set's life: opening, targets, start, stop and close. */
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "../device.h"
#include "../error.h"
#include "set.h"

/* The size of struct pmc_options in the first release that had it. */
#define MIN_OPTIONS_SIZE	48

int pmc__copy_struct(void *to, size_t size, const void *given, size_t given_size, size_t least)
{
	if (pmc__check_size(given_size, least))
		return -1;
	for (size_t i = size; i < given_size; i++)
		if (((const char *)given)[i])
			return pmc__fail(E2BIG, PMC_REASON_MALFORMED,
					 "the program sets an option that this libpmc lacks; upgrade libpmc");
	memset(to, 0, size);
	memcpy(to, given, MIN(given_size, size));
	return 0;
}

int pmc__copy_options(struct pmc_options *options, const struct pmc_options *given, size_t size)
{
	if (pmc__copy_struct(options, sizeof(*options), given, size, MIN_OPTIONS_SIZE))
		return -1;
	return options->padding ? misuse("the options' padding is not zero; zero them first") : 0;
}

/* Record a refusal, whose errno is set, under the name of the event that it blames. */
static __cold int refused(const struct pmc_set *set, const struct pmc_refusal *refusal,
			  struct request request)
{
	const struct pmc_event_info *event = pmc_events_get(&set->events, refusal->event);

	if (refusal->reason && event)
		request.event = event->name;
	return pmc__refused(refusal, &request);
}

static int refuse_event(const struct pmc_set *set, int error, unsigned int reason, int event)
{
	errno = error;
	return refused(set, &(struct pmc_refusal){ .reason = reason, .event = event },
		       (struct request){});
}

static int check_limits(const struct pmc_events *events, const struct pmc_options *options)
{
	const char *name = options->name;

	if (!events->count)
		return misuse("a set needs an event");
	if (events->count > PMC_MAX_EVENTS)
		return pmc__fail(E2BIG, PMC_REASON_LIMIT,
				 "a set holds at most %d events, not %zu; count fewer at once",
				 PMC_MAX_EVENTS, events->count);
	if (options->exit_records > PMC_MAX_EXIT_RECORDS)
		return pmc__fail(E2BIG, PMC_REASON_LIMIT, "a set keeps at most %d exit records",
				 PMC_MAX_EXIT_RECORDS);
	if (options->description_size > PMC_MAX_DESCRIPTION)
		return pmc__fail(E2BIG, PMC_REASON_LIMIT, "a set's description has at most %d KiB",
				 PMC_MAX_DESCRIPTION >> 10);
	if (name && (!*name || strlen(name) >= PMC_NAME_SIZE))
		return pmc__fail(EINVAL, PMC_REASON_BAD_NAME,
				 "'%.80s' cannot name a set; use 1 to %d characters", name,
				 PMC_NAME_SIZE - 1);
	return 0;
}

static bool set_label(struct pmc_event *event, const char *name)
{
	if (!memccpy(event->label, name, '\0', sizeof(event->label)))
		return false;
	for (char *slash = event->label; (slash = strchr(slash, '/'));)
		*slash = '!';
	return true;
}

static int encode_events(const struct pmc_set *set, const struct pmc_options *options,
			 struct pmc_event *events)
{
	for (size_t i = 0; i < set->nr_events; i++) {
		const struct pmc_event_info *info = set->events.items[i];

		if (info->absent && !(options->flags & PMC_CONFIG_ALLOW_ABSENT))
			return refuse_event(set, EOPNOTSUPP, info->absent, i);
		pmc__to_driver_event(info, &events[i]);
		if (options->name && !set_label(&events[i], info->name))
			return refuse_event(set, EINVAL, PMC_REASON_BAD_LABEL, i);
	}
	return 0;
}

static int configure(struct pmc_set *set, const struct pmc_options *options,
		     const struct pmc_event *events)
{
	struct request request = { .action = "open the set", .name = options->name };
	struct pmc_config config = {
		.size = sizeof(config),
		.flags = options->flags,
		.events = (uintptr_t)events,
		.nr_events = set->nr_events,
		.event_size = sizeof(*events),
		.exit_records = options->exit_records,
		.readers = options->readers,
		.description_size = options->description_size,
		.description = (uintptr_t)options->description,
	};

	for (size_t i = 0; i < set->nr_events; i++)
		set->all_hardware &= events[i].kind == PMC_KIND_PRESET ||
				     events[i].kind == PMC_KIND_RAW;
	if (options->name)
		memccpy(config.name, options->name, '\0', sizeof(config.name));
	set->fd = pmc__open_device();
	if (set->fd < 0)
		return -1;
	if (!ioctl(set->fd, PMC_IOC_CONFIGURE, &config))
		return 0;

	/* A set from pmc__open_encoded() has its names only in the labels. */
	if (config.refusal.reason && config.refusal.event != NO_EVENT)
		request.event = events[config.refusal.event].label;
	return refused(set, &config.refusal, request);
}

static struct pmc_set *new_set(size_t nr_events, size_t extra_size)
{
	struct pmc_set *set = malloc(sizeof(*set) + extra_size);

	if (!set) {
		no_memory();
		return NULL;
	}
	*set = (struct pmc_set){
		.owner = NOBODY, .nr_events = nr_events, .fd = -1, .all_hardware = true,
		.sole_target = NOBODY,
	};
	return set;
}

static struct pmc_set *open_set(const struct pmc_events *events, const struct pmc_options *options)
{
	struct pmc_event encoded[PMC_MAX_EVENTS];
	struct pmc_set *set;

	if (check_limits(events, options))
		return NULL;
	set = new_set(events->count, events->count * SNAPSHOT_EVENT_SIZE);
	if (!set)
		return NULL;
	pmc__snapshot(&set->events, events, set + 1);
	if (!encode_events(set, options, encoded) && !configure(set, options, encoded))
		return set;
	pmc_close(set);
	return NULL;
}

struct pmc_set *pmc_open_with(const struct pmc_events *events, const struct pmc_options *given,
			      size_t size)
{
	struct pmc_options options;

	return pmc__copy_options(&options, given, size) ? NULL : open_set(events, &options);
}

struct pmc_set *pmc_open_events(const struct pmc_events *events, unsigned int flags,
				const char *name, unsigned int exit_records)
{
	struct pmc_options options = { .flags = flags, .exit_records = exit_records, .name = name };

	return open_set(events, &options);
}

struct pmc_set *pmc__open_encoded(const struct pmc_event *events, size_t count)
{
	struct pmc_set *set = new_set(count, 0);

	if (set && !configure(set, &(struct pmc_options){}, events) &&
	    !pmc_add_target(set, PMC_TARGET_THREAD, 0, 0))
		return set;
	pmc_close(set);
	return NULL;
}

struct pmc_set *pmc_open(const char *text)
{
	struct pmc_events *events = pmc_events_new();
	struct pmc_set *set = NULL;

	if (events) {
		/* The caller finds each value by the place of its name. */
		events->refuse_split = true;
		if (!pmc_events_add(events, text))
			set = pmc_open_events(events, 0, NULL, 0);
	}
	pmc_events_free(events);
	if (set && !pmc_add_target(set, PMC_TARGET_THREAD, 0, 0))
		return set;
	pmc_close(set);
	return NULL;
}

struct pmc_set *pmc_open_confined(const char *text)
{
	struct pmc_set *set;

	if (pmc__claim_self() == NOBODY) {
		pmc__fail_system("tell this process from its children");
		return NULL;
	}
	set = pmc_open(text);
	if (set)
		set->confined = true;
	return set;
}

int pmc__check_thread(const struct pmc_set *set)
{
	uint64_t target = __atomic_load_n(&set->sole_target, __ATOMIC_RELAXED);

	if (target == NOBODY || target == pmc__self())
		return 0;
	return pmc__fail(EPERM, PMC_REASON_WRONG_THREAD,
			 "the set counts another thread; stay on the one that opened it, or open a set for each");
}

/* Failure is not an error: without the page, reads use the ioctl and give the same answers. */
static void map_page(struct pmc_set *set, uint64_t self)
{
	const struct pmc_page *page;

	page = mmap(NULL, PAGE_SIZE, PROT_READ, MAP_SHARED, set->fd, PMC_MMAP_PAGE);
	if (page == MAP_FAILED)
		return;

	/* Take any page fault now, not in the first read. */
	PAGE_READ(page->sequence);
	set->page = page;
	__atomic_store_n(&set->owner, self, __ATOMIC_RELAXED);
}

int pmc_add_target(struct pmc_set *set, unsigned int target, int id, unsigned int flags)
{
	struct pmc_attach attach = {
		.size = sizeof(attach), .flags = flags, .target = target, .id = id,
	};
	uint64_t self = NOBODY;

	if (set->confined)
		return misuse("a confined set counts one thread, and takes no other target");
	if (ioctl(set->fd, PMC_IOC_ATTACH, &attach))
		return refused(set, &attach.refusal,
			       (struct request){ .action = "count", .target = &attach });
	if (!__atomic_exchange_n(&set->has_target, true, __ATOMIC_RELAXED) &&
	    target == PMC_TARGET_THREAD && !id && !flags)
		self = pmc__claim_self();
	__atomic_store_n(&set->sole_target, self, __ATOMIC_RELAXED);
	if (self != NOBODY && set->all_hardware)
		map_page(set, self);
	return 0;
}

int pmc_seal(struct pmc_set *set)
{
	return ioctl(set->fd, PMC_IOC_SEAL, 0) ? pmc__fail_system("seal the set") : 0;
}

int pmc_start(struct pmc_set *set)
{
	__atomic_store_n(&set->started, true, __ATOMIC_RELAXED);
	return ioctl(set->fd, PMC_IOC_START, 0) ? pmc__fail_system("start the set") : 0;
}

int pmc_stop(struct pmc_set *set)
{
	__atomic_store_n(&set->started, false, __ATOMIC_RELAXED);
	return ioctl(set->fd, PMC_IOC_STOP, 0) ? pmc__fail_system("stop the set") : 0;
}

int pmc_reset(struct pmc_set *set)
{
	if (__atomic_load_n(&set->nr_clocks, __ATOMIC_RELAXED))
		return pmc__fail(EBUSY, PMC_REASON_CONFIGURED,
				 "a reset would turn the set's clocks back; close them first");
	return ioctl(set->fd, PMC_IOC_RESET, 0) ? pmc__fail_system("reset the set") : 0;
}

void pmc_close(struct pmc_set *set)
{
	if (!set)
		return;

	/* A child does not inherit the mapping, and may have mapped something else there. */
	if (set->page && pmc__is_of_this_process(set->owner))
		munmap((void *)set->page, PAGE_SIZE);
	if (set->fd >= 0)
		pmc__close(set->fd);
	pmc_events_free(set->events.source);
	free(set);
}

const struct pmc_events *pmc_get_events(const struct pmc_set *set)
{
	return &set->events;
}

int pmc_get_fd(const struct pmc_set *set)
{
	return set->fd;
}
