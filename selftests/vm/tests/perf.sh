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
		[[ ! -e /sys/devices/cpu_atom ]] || counts_exactly 1
	}
	;;
esac

case $PMC_PROFILE in
hybrid | emerald-rapids)
	# A turn of the loop has 18 slots: 3 retire, and the front end loses 10 and the back end 5.
	# PERF_METRICS has steps of 0.4%, and loses up to half a step at each switch.
	test_perf_reads_the_metrics() {
		local slots pmu=cpu

		[[ $PMC_PROFILE != hybrid ]] || pmu=cpu_core
		succeeds taskset -c 0 perf stat -x, --all-user \
			-e "{$pmu/slots/$(printf ",$pmu/topdown-%s/" retiring {fe,be}-bound)}" \
			"$LOOP" $TURNS
		slots=$(perf_total slots)
		near "$slots" $((18 * TURNS)) 2000
		near "$(perf_total topdown-retiring)" $((slots * 3 / 18)) $((slots / 100))
		near "$(perf_total topdown-fe-bound)" $((slots * 10 / 18)) $((slots / 100))
		near "$(perf_total topdown-be-bound)" $((slots * 5 / 18)) $((slots / 100))
	}
	;;
skylake | lie-no-extra | lie-zero-extra)
	# perf moves the second event to the other register. See model_extra_count().
	test_perf_counts_two_off_core_values_if_it_has_the_registers() {
		local value event=event=0xb7,umask=1,offcore_rsp

		succeeds perf stat -x, -e "cpu/$event=1,name=is1/u,cpu/$event=2,name=is2/u" \
			"$LOOP" $TURNS
		for value in 1 2; do
			if [[ $PMC_PROFILE == skylake ]]; then
				equal "$(perf_total is$value)" \
					$(((1 + value) * $(known LOOP_INSTRUCTIONS $TURNS)))
			else
				equal "$(perf_total is$value)" '<not supported>'
			fi
		done
	}
	;;
jitter)
	# Without stalls a turn has 2 instructions and 3 cycles.
	test_cycles_vary_and_instructions_do_not() {
		local turns=2000000 seen=()

		for _ in 1 2 3; do
			succeeds perf stat -x, -e instructions:u,cycles:u "$LOOP" $turns
			equal "$(perf_total instructions:u)" "$(known LOOP_INSTRUCTIONS $turns)"
			near "$(perf_total cycles:u)" $((turns * 13 / 4)) 80000
			seen+=("$(perf_total cycles:u)")
		done
		equal "$(printf '%s\n' "${seen[@]}" | sort -u | wc -l)" 3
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
