#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Checks the emulated PMU with Linux's own perf, which is independent of pmc.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/../../cli/lib.sh"

TURNS=5000000

# perf_total EVENT: from perf's CSV. On a hybrid CPU there is a row for each core type.
perf_total() {
	local value event sum=0

	while IFS=, read -r value _ event _; do
		[[ $event == *"$1"* && $value != '<not counted>' ]] || continue
		[[ $value =~ ^[0-9]+$ ]] || sum=$value
		[[ $sum == '<'* ]] || sum=$((sum + value))
	done <err
	echo "$sum"
}

# count_loop CPU
count_loop() {
	succeeds taskset -c "$1" perf stat -x, --no-scale -e instructions:u,branches:u "$LOOP" $TURNS
}

counts_exactly() {
	count_loop "$1"
	equal "$(perf_total instructions)" "$(known LOOP_INSTRUCTIONS $TURNS)"
	equal "$(perf_total branches)" "$(known LOOP_BRANCHES $TURNS)"
}

case $PMC_PROFILE in
none | lie-ignore)
	test_perf_finds_no_pmu() {
		count_loop 0
		equal "$(perf_total instructions)" '<not supported>'
	}
	;;
lie-zero)
	test_perf_counts_nothing() {
		count_loop 0
		equal "$(perf_total instructions)" 0
	}
	;;
lie-low)
	test_perf_counts_a_sixteenth() {
		count_loop 0
		near "$(perf_total instructions)" $((2 * TURNS / 16)) 1000
	}
	;;
*)
	test_perf_counts_exactly() {
		counts_exactly 0
		[[ $PMC_PROFILE != hybrid ]] || counts_exactly 1
	}
	;;
esac

run_tests "$@"
