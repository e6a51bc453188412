/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The code that the translator adds for the PMU.
 *
 * A translation block runs in one ring, and is charged for all its instructions as it starts. One
 * that is left early gets the rest back, here or in cpu_restore_state_from_tb(). Instructions that
 * read the tallies end their block, so they see nothing that has yet to run.
 */

#define TALLY(s, field) \
	(offsetof(CPUX86State, pmu_tally[0].field) + \
	 (CPL(s) ? PMU_USER : PMU_KERNEL) * sizeof(struct pmu_tally))

static void gen_pmu_add(size_t offset, int64_t amount)
{
	TCGv_i64 tally = tcg_temp_new_i64();

	tcg_gen_ld_i64(tally, tcg_env, offset);
	tcg_gen_addi_i64(tally, tally, amount);
	tcg_gen_st_i64(tally, tcg_env, offset);
}

/* The current instruction will fault, or start again. */
static void gen_pmu_refund(DisasContext *s)
{
	gen_pmu_add(TALLY(s, budget), 1);
}

static void gen_pmu_block_start(DisasContext *s)
{
	TCGv_i64 budget = tcg_temp_new_i64();
	TCGLabel *in_credit = gen_new_label();

	tcg_gen_ld_i64(budget, tcg_env, TALLY(s, budget));
	tcg_gen_brcondi_i64(TCG_COND_GT, budget, 0, in_credit);
	gen_helper_pmu_deadline(tcg_env);
	gen_set_label(in_credit);

	tcg_gen_ld_i64(budget, tcg_env, TALLY(s, budget));
	tcg_gen_sub_i64(budget, budget, tcg_constant_i64(0));
	s->pmu_charge = tcg_last_op();
	tcg_gen_st_i64(budget, tcg_env, TALLY(s, budget));
}

/* Only now is the block's length known. */
static void gen_pmu_block_end(DisasContext *s)
{
	tcg_set_insn_param(s->pmu_charge, 2, tcgv_i64_arg(tcg_constant_i64(s->base.num_insns)));
}
