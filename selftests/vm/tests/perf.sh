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
none | none-amd | lie-ignore)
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
lie-crowded)
	test_the_fourth_counter_stands_still() {
		succeeds perf stat -x, -e '{r1a8:u,r2a8:u,r3a8:u,r4a8:u}' "$LOOP" $TURNS
		equal "$(grep -c '^0,' err)" 1
		counts_exactly 0
	}
	;;
lie-filter)
	test_a_model_specific_event_counts_nothing() {
		succeeds perf stat -x, -e r20c4:u "$LOOP" $TURNS
		equal "$(perf_total r20c4)" 0
		counts_exactly 0
	}
	;;
lie-no-nmi)
	test_an_overflow_does_not_interrupt() {
		succeeds perf stat -x, -e instructions/period=100000/u "$LOOP" $TURNS
		equal "$(perf_total instructions)" "$(known LOOP_INSTRUCTIONS $TURNS)"
		matches "$(grep NMI: /proc/interrupts)" '^ *NMI:( +0)+ +Non'
	}
	;;
*)
	test_perf_counts_exactly() {
		counts_exactly 0
		[[ $PMC_PROFILE != hybrid ]] || counts_exactly 1
	}
	;;
esac

case $PMC_PROFILE in
hybrid)
	# The default events include the top-down ones. MODEL_METRICS has two fifths retiring.
	test_default_perf_stat_reads_the_metrics() {
		succeeds taskset -c 0 perf stat -x, "$LOOP" $TURNS
		near "$(perf_total topdown-retiring)" $(($(perf_total slots) * 2 / 5)) 1000
		(($(perf_total slots) > TURNS))
	}
	;;
bare-metal)
	test_linux_sees_no_hypervisor() {
		lacks "$(</proc/cpuinfo)" hypervisor
	}
	;;
firmware)
	test_linux_finds_the_firmwares_counters() {
		matches "$(dmesg)" 'MSR 38d is 330'
	}
	;;
esac

run_tests "$@"
