// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sampling at a rate. Each sample sets its context's next stride from the events and the
 * running time since the last, so no timer is needed. The sampler's period is 1, and a
 * sample stands for the events that have passed, however well the stride was chosen.
 */
#include <linux/hash.h>
#include <linux/ktime.h>

#include "pace.h"
#include "sampler.h"

/*
 * The old stride counts for this many intervals beside the one that was measured, and that
 * for at most MAX_INTERVALS. So a stride grows by at most a third, and falls at most to a quarter.
 */
#define OLD_INTERVALS	3
#define MAX_INTERVALS	13

/*
 * A new context takes up the stride of the sampler's last sample. It begins part of the
 * way through it, by a fraction that is spread evenly over the contexts. Otherwise threads
 * that end within one stride would never be sampled, however many there were.
 */
static void begin(struct pmc_context *context)
{
	const struct pmc_sampler *sampler = context->set->sampler;
	struct pmc_period *period = pmc_context_period(context);
	u64 fraction = hash_64(context->row.serial, 32);

	period->stride = READ_ONCE(sampler->last_stride);
	period->count = period->stride * fraction >> 32;
	period->clock = sampler->interval_ns * fraction >> 32;
}

void pmc_pace_load(struct pmc_context *context)
{
	struct pmc_period *period = pmc_context_period(context);

	if (!period->stride)
		begin(context);
	period->clock -= ktime_get_mono_fast_ns();
}

void pmc_pace_save(struct pmc_context *context)
{
	pmc_context_period(context)->clock += ktime_get_mono_fast_ns();
}

/* In the NMI, after a sample that stands for @events. The next stride is at least @least. */
void pmc_pace_sample(struct pmc_context *context, u64 events, u64 now, u64 least)
{
	struct pmc_sampler *sampler = context->set->sampler;
	struct pmc_period *period = pmc_context_period(context);
	u64 interval = sampler->interval_ns;
	u64 elapsed = clamp_t(s64, period->clock + now, 0, MAX_INTERVALS * interval);
	u64 stride = OLD_INTERVALS * period->stride + min_t(u64, events, PMC_MAX_PERIOD);

	stride = div64_u64(stride * interval, OLD_INTERVALS * interval + elapsed);
	period->stride = clamp_t(u64, max(stride, least), PMC_MIN_PERIOD, PMC_MAX_PERIOD);
	period->clock = -now;
	WRITE_ONCE(sampler->last_stride, period->stride);
}
