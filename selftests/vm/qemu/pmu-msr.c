// SPDX-License-Identifier: GPL-2.0-or-later
/* The PMU's registers. An absent one, a reserved bit or a bad rdpmc index raises #GP. */
#include "pmu.h"

#define RDPMC_FIXED		BIT(30)
#define RDPMC_METRICS		BIT(29)
#define CAPABILITY_FULL_WIDTH	BIT_ULL(13)
#define CAPABILITY_METRICS	BIT_ULL(15)

enum kind {
	SELECT,
	COUNTER,
	COUNTER_32,		/* a write is sign-extended from bit 31 */
	FIXED_COUNTER,
	FIXED_CONTROL,
	GLOBAL_CONTROL,
	GLOBAL_STATUS,
	STATUS_CLEAR,
	STATUS_SET,
	IN_USE,
	CAPABILITIES,
	METRICS,
	EXTRA,
	LS_CFG,
};

/* Addresses that some PMU uses for a row of like registers. */
struct bank {
	uint32_t first;
	unsigned int length, stride;
	enum kind kind;
	bool present;
};

struct reg {
	enum kind kind;
	unsigned int index;
};

static const uint32_t extra_msrs[MODEL_NR_EXTRAS] = { 0x1a6, 0x1a7, 0x3f7 };

static bool is_fitted(const struct pmu *pmu, struct reg reg)
{
	if (reg.kind == FIXED_COUNTER)
		return reg.index < MAX_FIXED && pmu->fixed & BIT(reg.index);
	return reg.index < pmu->general;
}

static enum pmu_access decode(const struct pmu *pmu, uint32_t msr, struct reg *reg)
{
	bool amd = pmu_is_amd(), amd_extended = amd && pmu->general > 4;
	unsigned int amd_version = amd ? pmu_profile->version : 0;
	unsigned int intel_version = amd ? 0 : pmu_profile->version;
	const struct bank banks[] = {
		{ 0x0c1,	10, 1, COUNTER_32,	intel_version >= 1 },
		{ 0x186,	10, 1, SELECT,		intel_version >= 1 },
		{ 0x309,	16, 1, FIXED_COUNTER,	intel_version >= 2 },
		{ 0x329,	1,  1, METRICS,		pmu_has_metrics(pmu) },
		{ 0x345,	1,  1, CAPABILITIES,	intel_version >= 2 },
		{ 0x38d,	1,  1, FIXED_CONTROL,	intel_version >= 2 },
		{ 0x38e,	1,  1, GLOBAL_STATUS,	intel_version >= 2 },
		{ 0x38f,	1,  1, GLOBAL_CONTROL,	intel_version >= 2 },
		{ 0x390,	1,  1, STATUS_CLEAR,	intel_version >= 2 },
		{ 0x391,	1,  1, STATUS_SET,	intel_version >= 4 },
		{ 0x392,	1,  1, IN_USE,		intel_version >= 4 },
		{ 0x4c1,	10, 1, COUNTER,		pmu_profile->full_width_writes },
		{ 0x1900,	32, 4, COUNTER,		intel_version >= 6 },
		{ 0x1901,	32, 4, SELECT,		intel_version >= 6 },
		{ 0x1980,	16, 4, FIXED_COUNTER,	intel_version >= 6 },
		{ 0xc0000300,	1,  1, GLOBAL_STATUS,	amd_version >= 2 },
		{ 0xc0000301,	1,  1, GLOBAL_CONTROL,	amd_version >= 2 },
		{ 0xc0000302,	1,  1, STATUS_CLEAR,	amd_version >= 2 },
		{ 0xc0000303,	1,  1, STATUS_SET,	amd_version >= 2 },
		{ 0xc0010000,	4,  1, SELECT,		amd },
		{ 0xc0010004,	4,  1, COUNTER,		amd },
		{ 0xc0010200,	16, 2, SELECT,		amd_extended },
		{ 0xc0010201,	16, 2, COUNTER,		amd_extended },
	};

	if (msr == MODEL_LS_CFG && pmu_profile->spec_lock_map) {
		*reg = (struct reg) { LS_CFG };
		return PMU_DONE;
	}
	for (enum model_extra extra = 0; extra < MODEL_NR_EXTRAS; extra++) {
		if (msr == extra_msrs[extra]) {
			*reg = (struct reg) { EXTRA, extra };
			return pmu_extra_bits(pmu->core, extra) ? PMU_DONE : PMU_FAULT;
		}
	}
	for (const struct bank *bank = banks; bank < banks + ARRAY_SIZE(banks); bank++) {
		uint32_t offset = msr - bank->first;

		if (offset >= bank->length * bank->stride || offset % bank->stride)
			continue;
		*reg = (struct reg) { bank->kind, offset / bank->stride };
		return bank->present && is_fitted(pmu, *reg) ? PMU_DONE : PMU_FAULT;
	}
	return PMU_NOT_MINE;
}

static bool has_any_thread(void)
{
	return pmu_profile->version == 3 || pmu_profile->version == 4;
}

static uint64_t select_bits(void)
{
	uint64_t bits = UINT32_MAX & ~SELECT_ANY_THREAD;

	if (pmu_is_amd())	/* event bits 11:8, guest-only and host-only */
		return bits | MAKE_64BIT_MASK(32, 4) | MAKE_64BIT_MASK(40, 2);
	if (pmu_profile->version >= 6)	/* EQ and the second unit mask */
		return bits | BIT_ULL(36) | MAKE_64BIT_MASK(40, 8);
	return has_any_thread() ? bits | SELECT_ANY_THREAD : bits;
}

static uint64_t control_bits(const struct pmu *pmu)
{
	return pmu_counter_mask(pmu) | (pmu_has_metrics(pmu) ? CONTROL_METRICS : 0);
}

static uint64_t status_bits(const struct pmu *pmu)
{
	uint64_t bits = control_bits(pmu);

	if (pmu_is_amd())
		return bits;
	if (pmu_profile->version >= 4)
		return bits | BIT_ULL(55) | MAKE_64BIT_MASK(58, 6);
	return bits | (pmu_profile->version == 3 ? MAKE_64BIT_MASK(61, 3) : MAKE_64BIT_MASK(62, 2));
}

static uint64_t fixed_control_bits(const struct pmu *pmu)
{
	uint64_t bits = 0;

	for (uint32_t left = pmu->fixed; left; left &= left - 1)
		bits |= (has_any_thread() ? 0xfULL : 0xbULL) << 4 * ctz32(left);
	return bits;
}

static bool may_write(const struct pmu *pmu, struct reg reg, uint64_t value)
{
	switch (reg.kind) {
	case EXTRA:
		return !(value & ~pmu_extra_bits(pmu->core, reg.index));
	case SELECT:
		return !(value & ~select_bits());
	case COUNTER_32:
	case METRICS:
	case LS_CFG:
		return true;
	case COUNTER:
	case FIXED_COUNTER:
		return pmu_is_amd() || value <= pmu_width_mask();
	case FIXED_CONTROL:
		return !(value & ~fixed_control_bits(pmu));
	case GLOBAL_CONTROL:
		return !(value & ~control_bits(pmu));
	case STATUS_CLEAR:	/* Linux's AMD handler writes all ones */
		return pmu_is_amd() || !(value & ~status_bits(pmu));
	case STATUS_SET:
		return !(value & ~status_bits(pmu));
	default:
		return false;
	}
}

/* Each byte of PERF_METRICS is in 255ths of the slots that fixed counter 3 holds. */
static void write_metrics(struct pmu *pmu, uint64_t value)
{
	for (unsigned int n = 0; n < NR_METRICS; n++)
		pmu->regs.metrics[n] = pmu->regs.count[SLOTS_COUNTER] * extract64(value, 8 * n, 8) /
				       UINT8_MAX;
}

/* The first four add up to all the slots. Sunny Cove has no others. */
static uint64_t read_metrics(const struct pmu *pmu)
{
	const uint64_t *metrics = pmu->regs.metrics;
	uint64_t slots = metrics[0] + metrics[1] + metrics[2] + metrics[3], value = 0;
	unsigned int count = pmu->core == MODEL_SUNNY_COVE ? NR_METRICS / 2 : NR_METRICS;

	for (unsigned int n = 0; slots && n < count; n++)
		value |= MIN((metrics[n] * UINT8_MAX + slots / 2) / slots, UINT8_MAX) << 8 * n;
	return value;
}

static void write_register(struct pmu *pmu, struct reg reg, uint64_t value)
{
	switch (reg.kind) {
	case SELECT:
		pmu->regs.select[reg.index] = value;
		break;
	case COUNTER_32:
		pmu->regs.count[reg.index] = (int32_t)value & pmu_width_mask();
		break;
	case COUNTER:
		pmu->regs.count[reg.index] = value & pmu_width_mask();
		break;
	case FIXED_COUNTER:
		pmu->regs.count[FIRST_FIXED + reg.index] = value;
		break;
	case FIXED_CONTROL:
		pmu->regs.fixed_control = value;
		break;
	case GLOBAL_CONTROL:
		pmu->regs.global_control = value;
		break;
	case STATUS_CLEAR:
		pmu->regs.global_status &= ~value;
		break;
	case STATUS_SET:
		pmu->regs.global_status |= value;
		break;
	case METRICS:
		write_metrics(pmu, value);
		break;
	case EXTRA:
		pmu->regs.extra[reg.index] = pmu_profile->lie == LIE_ZERO_EXTRA ? 0 : value;
		break;
	case LS_CFG:
		pmu->regs.ls_cfg = value;
		break;
	default:
		g_assert_not_reached();
	}
}

/* Counters that have an event, and in bit 63 whether any would interrupt. */
static uint64_t in_use(const struct pmu *pmu)
{
	uint64_t mask = pmu->regs.fixed_control & 0x8888888 ? BIT_ULL(63) : 0;

	for (unsigned int n = 0; n < pmu->general; n++) {
		mask |= pmu->regs.select[n] & 0xff ? BIT_ULL(n) : 0;
		mask |= pmu->regs.select[n] & SELECT_INTERRUPT ? BIT_ULL(63) : 0;
	}
	for (unsigned int n = 0; n < MAX_FIXED; n++)
		mask |= pmu->regs.fixed_control >> 4 * n & 3 ? BIT_ULL(FIRST_FIXED + n) : 0;
	return mask;
}

static bool registers_are_ignored(void)
{
	return pmu_profile->lie == LIE_IGNORE || pmu_profile->lie == LIE_ABSENT;
}

/* Whether the write would stop, reprogram or set a counter that the firmware enabled. */
static bool upsets_firmware(struct reg reg, uint64_t value)
{
	switch (reg.kind) {
	case FIXED_COUNTER:
		return FIRMWARE_COUNTERS & BIT_ULL(FIRST_FIXED + reg.index);
	case FIXED_CONTROL:
		return (value & FIRMWARE_FIXED_FIELDS) != FIRMWARE_FIXED_CONTROL;
	case GLOBAL_CONTROL:
		return FIRMWARE_COUNTERS & ~value;
	default:
		return false;
	}
}

static uint64_t read_register(const struct pmu *pmu, struct reg reg)
{
	if (registers_are_ignored())
		return 0;

	switch (reg.kind) {
	case SELECT:
		return pmu->regs.select[reg.index];
	case COUNTER_32:
	case COUNTER:
		return pmu->regs.count[reg.index];
	case FIXED_COUNTER:
		return pmu->regs.count[FIRST_FIXED + reg.index];
	case FIXED_CONTROL:
		return pmu->regs.fixed_control;
	case GLOBAL_CONTROL:
		return pmu->regs.global_control;
	case GLOBAL_STATUS:
		return pmu->regs.global_status;
	case IN_USE:
		return in_use(pmu);
	case CAPABILITIES:
		return (pmu_profile->full_width_writes ? CAPABILITY_FULL_WIDTH : 0) |
		       (pmu_has_metrics(pmu) ? CAPABILITY_METRICS : 0);
	case METRICS:
		return read_metrics(pmu);
	case EXTRA:
		return pmu->regs.extra[reg.index];
	case LS_CFG:
		return pmu->regs.ls_cfg;
	default:
		return 0;
	}
}

enum pmu_access pmu_rdmsr(CPUState *cs, uint32_t msr, uint64_t *value)
{
	struct pmu *pmu = pmu_of(cs);
	struct reg reg;
	enum pmu_access access = decode(pmu, msr, &reg);

	if (access != PMU_DONE)
		return access;

	pmu->rdmsr++;
	pmu_settle(cs);
	*value = read_register(pmu, reg);
	return PMU_DONE;
}

enum pmu_access pmu_wrmsr(CPUState *cs, uint32_t msr, uint64_t value)
{
	struct pmu *pmu = pmu_of(cs);
	struct reg reg;
	enum pmu_access access = decode(pmu, msr, &reg);
	uint64_t were_running = pmu_running(pmu);

	if (access != PMU_DONE)
		return access;
	if (!may_write(pmu, reg, value))
		return PMU_FAULT;

	pmu->wrmsr++;
	pmu_settle(cs);
	if (!registers_are_ignored())
		write_register(pmu, reg, value);
	if (pmu_profile->firmware && upsets_firmware(reg, value))
		pmu->firmware_upsets++;
	if (pmu_profile->lie == LIE_CROWDED)
		pmu_share_host_counters(pmu, were_running);
	pmu_set_deadline(cs);
	return PMU_DONE;
}

enum pmu_access pmu_rdpmc(CPUState *cs, uint32_t index, uint64_t *value)
{
	struct pmu *pmu = pmu_of(cs);
	struct reg reg = { index & RDPMC_FIXED ? FIXED_COUNTER : COUNTER, index & ~RDPMC_FIXED };

	if (index == RDPMC_METRICS && pmu_has_metrics(pmu))
		reg.kind = METRICS;
	else if (!is_fitted(pmu, reg))
		return PMU_FAULT;
	if (pmu_profile->lie == LIE_ABSENT)
		return PMU_FAULT;

	pmu->rdpmc++;
	pmu_settle(cs);
	*value = read_register(pmu, reg);
	return PMU_DONE;
}
