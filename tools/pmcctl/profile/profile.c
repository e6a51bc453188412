// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "profile/history.h"
#include "profile/profile.h"
#include "util/events.h"
#include "util/lookup.h"
#include "util/options.h"
#include "util/text.h"

const char *profile_path(const char *path, int argc, char **argv)
{
	limit_operands(argc, argv, path ? 0 : 1);
	if (!path)
		path = optind < argc ? argv[optind] : DEFAULT_PROFILE;
	return strcmp(path, "-") ? path : "/dev/stdin";
}

const struct pmc_record *next_record(struct pmc_reader *reader, struct profile_summary *summary)
{
	const struct pmc_record *record;
	int result = pmc_reader_next(reader, &record);

	if (result > 0) {
		summary_add(summary, record);
		return record;
	}
	if (result < 0 && pmc_error_reason() != PMC_REASON_TRUNCATED)
		fail_pmc();
	if (result < 0)
		summary->truncation = format("%s", pmc_error());
	return NULL;
}

struct pmc_reader *read_history(const char *path, struct profile_summary *summary)
{
	struct pmc_reader *reader = checked_object(pmc_reader_open(path));
	const struct pmc_record *record;

	raise_file_limit();
	history_reset();
	/* Rewinding fails on a pipe, so try it now and not after the first pass. */
	checked(pmc_reader_rewind(reader));
	while ((record = next_record(reader, summary)))
		history_add(record);
	history_finish();
	return reader;
}

void read_samples(struct pmc_reader *reader, const struct profile_summary *summary,
		  void (*visit)(const struct pmc_record_sample *sample, void *data), void *data)
{
	struct profile_summary again = {};
	const struct pmc_record *record;

	checked(pmc_reader_rewind(reader));
	/* Stop at the first pass's last sample, since the file may still be growing. */
	while (again.samples < summary->samples) {
		record = next_record(reader, &again);
		if (!record)
			fail(EXIT_TROUBLE, "the profile changed while it was being read");
		if (record->tag == PMC_TAG_SAMPLE)
			visit((const void *)record, data);
	}
}

void raise_file_limit(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

/* A report's other sums are parts of these totals, so they need no overflow check. */
static void add_up(uint64_t *sum, uint64_t count)
{
	if (__builtin_add_overflow(*sum, count, sum))
		fail(EXIT_TROUBLE, "the profile is damaged: its counts add up past 64 bits");
}

void summary_add(struct profile_summary *summary, const struct pmc_record *record)
{
	const struct pmc_record_sample *sample = (const void *)record;
	const struct pmc_record_event *event = (const void *)record;
	const struct pmc_record_total *total = (const void *)record;
	const struct pmc_record_loss *loss = (const void *)record;

	summary->quality |= record->flags & PMC_RECORD_QUALITY;
	switch (record->tag) {
	case PMC_TAG_SAMPLE:
		summary->samples++;
		add_up(&summary->periods, sample->periods);
		chains_add(&summary->chains, record);
		break;
	case PMC_TAG_RATE:
		summary->rate = ((const struct pmc_record_rate *)record)->rate;
		break;
	case PMC_TAG_EVENT:
		summary->event = intern(event->name);
		summary->period = event->period;
		break;
	case PMC_TAG_LOSS:
		add_up(&summary->lost, loss->lost);
		add_up(&summary->throttled, loss->throttled);
		add_up(&summary->lost_others, loss->lost_others);
		break;
	case PMC_TAG_TOTAL:
		summary->has_total = true;
		summary->status = total->status;
		summary->reason = total->reason;
		break;
	}
}

static const char *counted(uint64_t count, const char *noun)
{
	char *number = grouped_number(count, 0);
	const char *text = intern_format("%s %s%s", number, noun, plural(count));

	free(number);
	return text;
}

char *summary_text(const struct profile_summary *summary)
{
	const char *samples = counted(summary->samples, "sample");

	if (!summary->event)
		return format("%s", samples);
	if (summary->rate)
		return format("%s of %s, about %s a second", samples, printable(summary->event),
			      counted(summary->rate, "sample"));
	return format("%s of %s, one every %s", samples, printable(summary->event),
		      counted(summary->period, "event"));
}

/* A truncated file can have the quality flag but lack the loss record with the number. */
static void warn_of(uint64_t count, bool marked, const char *noun, const char *text)
{
	if (count || marked)
		warnx("%s %s", count ? counted(count, noun) : "some records", text);
}

void summary_warn(const struct profile_summary *summary)
{
	if (summary->truncation)
		warnx("%s", summary->truncation);
	warn_of(summary->lost, summary->quality & PMC_RECORD_LOST && !summary->lost_others,
		"sample", summary->rate ?
		"lost; record at a lower rate (-F) or with larger rings (--ring-size)" :
		"lost; record with a longer period (-c) or larger rings (--ring-size)");
	warn_of(summary->throttled, summary->quality & PMC_RECORD_THROTTLED, "sample",
		"throttled, so shares are estimates; record with a longer period (-c)");
	warn_of(summary->lost_others, false, "record",
		"of mappings and names lost, so some samples may go unnamed");
	chains_warn(&summary->chains);
	if (summary->status != PMC_STATUS_EXACT)
		warnx("the event's count is %s: %s", pmc_status_name(summary->status),
		      pmc_reason_text(summary->reason));
}

bool warn_if_precise(const char *event)
{
	const char *modifiers;

	if (!event || *event == '@')
		return false;
	modifiers = event + strlen(event);
	while (modifiers > event && strchr("ukhUKpPSDW \t\r\n,", modifiers[-1]))
		modifiers--;
	if (modifiers == event || !strchr(":/", modifiers[-1]) || !strpbrk(modifiers, "pP"))
		return false;
	warnx("the samples of '%s' are not precise: pmc has no PEBS or IBS, so they have skid",
	      printable(event));
	return true;
}
