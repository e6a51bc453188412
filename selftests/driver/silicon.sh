#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What getting-started.rst has a user run on silicon, with nothing to say that this is an emulator.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/../cli/lib.sh"

RUN=$HERE/../run
unset PMC_PROFILE PMC_KERNEL

test_check() {
	succeeds pmcctl check
}

test_the_suite() {
	"$RUN" >tap 2>&1 || fail "$(grep -vE '^(ok |# +(RUN|OK) )' tap)"
	grep -q '^ok [0-9]* global.totals_stay_exact$' tap || fail "nothing was sampled"
	! grep '^ok .*# SKIP' tap | grep -v 'needs the test machine$' || fail "those were skipped"
}

test_the_suite_refuses_a_busy_pmu() {
	set_file /proc/sys/kernel/nmi_watchdog 1
	exits 2 "$RUN"
	matches "$err" 'the PMU is busy'
}

run_tests "$@"
