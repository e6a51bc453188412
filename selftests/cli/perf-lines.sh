#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The command lines of perf stat, with pmcctl in place of perf. For the profile skylake.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/lib.sh"

# The names in the CSV of stat, pmcctl's or perf's, less any modifier.
events() {
	awk -F, '$3 { sub(/:.*/, "", $3); printf "%s ", $3 }' err
}

test_details() {
	local one='L1-dcache-loads L1-dcache-load-misses LLC-loads LLC-load-misses '
	local two='L1-icache-loads L1-icache-load-misses dTLB-loads dTLB-load-misses iTLB-loads '

	succeeds pmcctl stat -x, -d sh -c 'echo ran'
	equal "$out" ran
	matches "$(events)" "^task-clock .* branch-misses $one\$"
	succeeds pmcctl stat -x, -e cs -d -d true
	equal "$(events)" "cs $one${two}iTLB-load-misses "
	succeeds pmcctl stat -x, -ddd --passes "$LOOP" 1000
	counted instructions LOOP_INSTRUCTIONS 1000
	matches "$err" $'\n<not supported>,,L1-dcache-prefetches,'
	matches "$err" $'\n[0-9]+,,LLC-load-misses,[0-9]+,100\\.00,[0-9.]+,% of all LL-cache'
	lacks "$err" 'estimated|not counted'
}

test_big_numbers() {
	succeeds pmcctl stat -B -e instructions "$LOOP" 1000000
	matches "$err" ' 2,000,091 '
	succeeds pmcctl stat --no-big-num -e instructions "$LOOP" 1000000
	matches "$err" ' 2000091 '
}

test_all_user_and_all_kernel() {
	succeeds pmcctl stat -j -o json -a --all-user -e instructions,branches:k true
	json json 'map(.mode) == ["user", "kernel"]'
	succeeds pmcctl stat -x, --all-kernel -e instructions,branches:u,instructions:k "$LOOP" 1000
	counted branches:u LOOP_BRANCHES 1000
	near "$(values instructions)" "$(values instructions:k)" 50000
	refuses 125 'either --all-user or --all-kernel' pmcctl stat --all-user --all-kernel true
}

test_null() {
	succeeds pmcctl stat --null -r 2 --table true
	matches "$err" $'runs\\):\n\n +[0-9.]+  seconds in run 1 .* in run 2 .* seconds elapsed'
	exits 3 pmcctl stat -n -x, sh -c 'exit 3'
	equal "$err" ''
}

test_pre_and_post() {
	succeeds pmcctl stat -x, -r 2 -e instructions --pre 'echo pre' --post 'echo post' "$LOOP" 1000
	equal "$out" $'pre\npost\npre\npost'
	counted instructions LOOP_INSTRUCTIONS 1000
	refuses 125 '--pre failed, with status 3' pmcctl stat --pre 'exit 3' touch ran
	[[ ! -e ran ]]
	exits 125 pmcctl stat -x, -e instructions --post false "$LOOP" 1000
	counted instructions LOOP_INSTRUCTIONS 1000
}

test_groups_of_cpus_are_named_as_by_perf() {
	local option

	for option in --per-{core,die,socket,node}; do
		succeeds perf stat -x, -o theirs -a "$option" -e cs true
		succeeds pmcctl stat -x, -a "$option" -e instructions:u taskset -c 1 "$LOOP" 5000000
		equal "$(cut -d, -f1,2 err)" "$(grep '^[SN]' theirs | cut -d, -f1,2)"
		between "$(total instructions:u)" 10000000 13000000
	done
	refuses 125 '--per-core needs CPUs' pmcctl stat --per-core true
}

test_metric_only() {
	succeeds pmcctl stat -x, --metric-only -e instructions,cycles "$LOOP" 1000000
	matches "$err" $'^insn per cycle,GHz,\n0\\.666[0-9]+,[0-9.]+,GHz: estimated: time-of-mode$'
	succeeds pmcctl stat -j -o json --metric-only -M ipc,cpi -a -A true
	json json 'map(keys_unsorted) == [range(2) | ["cpu", "ipc", "cpi"]]'
	refuses 125 'nothing to show' pmcctl stat --metric-only -e cs true
}

test_times_as_events() {
	local spent

	succeeds pmcctl stat -x, -e duration_time,user_time,system_time,task-clock \
		sh -c "sleep 0.3; exec $LOOP 30000000"
	matches "$err" '^([0-9]+),ns,duration_time,.*
([0-9]+),ns,user_time,.*
([0-9]+),ns,system_time,.*
([0-9]+)\.[0-9]+,msec,task-clock'
	spent=$(((BASH_REMATCH[2] + BASH_REMATCH[3]) / 1000000))
	((BASH_REMATCH[1] / 1000000 >= 300 && BASH_REMATCH[2] > 0))
	between "$spent" $((BASH_REMATCH[4] / 2)) $((BASH_REMATCH[4] * 2))
	succeeds pmcctl stat -x, -a -e user_time true
	matches "$err" '^<not counted>,.*not-whole-command$'
}

test_terms_and_modifiers_that_change_no_count() {
	local events=(
		instructions/period=100003/u 'cpu/instructions,freq=99/u' r5300c0:u r4100c0
		'cpu/event=0xc0,umask=0,period=2000003,name=inst/u' cpu/r0xc0/u cpu/config=0xc0/u
		instructions:upp instructions:uP instructions:uD instructions:uS instructions:uH
		instructions:uW instructions:ue '{instructions}:uS'
	)

	succeeds pmcctl stat -x';' --passes "${events[@]/#/-e}" "$LOOP" 1000
	equal "$(grep -c "^$(known LOOP_INSTRUCTIONS 1000);" err)" ${#events[@]}
}

test_events_that_only_perf_counts_are_rows() {
	local events=(
		sched:sched_switch 'syscalls:sys_enter_*' power/energy-pkg/ msr/tsc/ mem:0x1000:w
		uncore_imc/cas_count_read/ cstate_core/c6-residency/ alignment-faults emulation-faults
		bpf-output dummy cgroup-switches mem-loads stalled-cycles-backend
	)

	succeeds pmcctl stat -x';' "${events[@]/#/-e}" -e instructions "$LOOP" 1000
	equal "$(grep -c '^<not supported>;.*not-supported: [a-z-]*$' err)" ${#events[@]}
	matches "$err" $'\n'"$(known LOOP_INSTRUCTIONS 1000);;instructions;"
}

test_what_pmcctl_lacks_has_advice() {
	refuses 125 "--iostat.*use perf" pmcctl stat --iostat true
	refuses 125 "-T.*RTM_RETIRED" pmcctl stat -T true
	refuses 2 "pmcctl compare" pmcctl diff
	exits 127 pmcctl stat record true
	matches "$err" 'stat -j -o FILE'
}

# Whatever perf's help lists is taken, or refused with more than that it is unknown.
test_only_every_option_and_command_of_perf() {
	local perf word count=0

	for perf in perf "$("$HERE/../vm/perf" newest)"; do
		for word in $("$perf" stat -h 2>&1 | grep -oE '^ +(-., )?--[a-z-]+' | tr -d ,); do
			run pmcctl stat "$word" --help --help
			lacks "$err" 'is not an option|ambiguous'
			count=$((count + 1))
		done
		for word in $("$perf" --list-cmds); do
			run pmcctl "$word" --help
			lacks "$err" "no command '$word'; see"
		done
	done
	between $count 100 300
}

test_table_has_times_and_frequency() {
	succeeds pmcctl stat -e cycles:uk,task-clock "$LOOP" 1000000
	matches "$err" $' GHz\n.* seconds elapsed\n +[0-9.]+  seconds user\n +[0-9.]+  seconds sys$'
	succeeds pmcctl stat -e instructions dd if=/dev/urandom of=/dev/null bs=1M count=16
	matches "$err" 'Most of the time \([0-9]+%\) was in the kernel, and so not counted'
	succeeds pmcctl stat -e instructions:uk dd if=/dev/urandom of=/dev/null bs=1M count=16
	lacks "$err" 'in the kernel'
}

test_table_has_perfs_names() {
	succeeds pmcctl stat -M dtlb-mpki -e BR_MSP true
	matches "$err" ' BR_MSP .* dTLB-load-misses '
	succeeds pmcctl stat -x, -M dtlb-mpki true
	matches "$err" ',TLB_DM,'
}

test_defaults_shrink_to_the_free_counters() {
	succeeds pmcctl start box
	at_exit pmcctl stop box -o /dev/null
	succeeds pmcctl stat -x, "$LOOP" 1000
	counted instructions LOOP_INSTRUCTIONS 1000
	succeeds pmcctl stat true
	matches "$err" 'Left out, because other sets hold the counters: .*branch'
}

run_tests "$@"
