#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# pmcctl stat on a command: counts, exit statuses and refusals.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/lib.sh"

test_known_loop() {
	succeeds pmcctl stat -x, -e instructions -e branches "$LOOP" 100000
	counted instructions LOOP_INSTRUCTIONS 100000
	counted branches LOOP_BRANCHES 100000
}

test_default_events_fit() {
	succeeds pmcctl stat -x, "$LOOP" 100000
	counted instructions LOOP_INSTRUCTIONS 100000
	matches "$err" '^[0-9]+\.[0-9]{2},msec,task-clock,.*,page-faults,.*,cycles,'
	lacks "$err" '<not'
}

test_children() {
	succeeds pmcctl stat -x, -e instructions "$FORKS" 3 1000
	counted instructions FORKS_INSTRUCTIONS 3 1000
	succeeds pmcctl stat -x, -i -e instructions "$FORKS" 3 1000
	equal "$(values instructions)" \
		$(($(known FORKS_INSTRUCTIONS 3 1000) - 3 * $(known CHILD_INSTRUCTIONS 1000)))
}

test_nested() {
	local events=instructions,branches

	succeeds pmcctl stat -x, -o outer -e $events pmcctl stat -x, -e $events "$LOOP" 100000
	counted instructions LOOP_INSTRUCTIONS 100000
	counted branches LOOP_BRANCHES 100000
	between "$(values instructions outer)" 250000 5000000
}

test_gzip_agrees_with_perf() {
	local ours

	head -c 2000000 "$(command -v perf)" >input
	setarch -R pmcctl stat -x, -e instructions:u gzip -1 <input >ours.gz 2>err
	ours=$(values instructions:u)
	setarch -R perf stat -x, -e instructions:u gzip -1 <input >theirs.gz 2>err
	between "$ours" 10000000 10000000000
	near "$ours" "$(values instructions:u)" 100
	cmp ours.gz theirs.gz
}

test_exit_statuses() {
	exits 7 pmcctl stat -e cs sh -c 'exit 7'
	exits 7 pmcctl stat -e cs -r 2 sh -c 'exit 7'
	exits 7 pmcctl stat -e cs -I 1000 sh -c 'exit 7'
	exits 137 pmcctl stat -e cs sh -c 'kill -KILL $$'
	matches "$err" 'sh: Killed.* cs'
	refuses 127 'No such file' pmcctl stat ./missing
	refuses 126 'Permission denied' pmcctl stat /etc/passwd
	refuses 127 'variables need a shell' pmcctl stat A=1 true
}

test_command_is_undisturbed() {
	local probe='cat; ls /proc/$$/fd; grep SigBlk /proc/self/status'

	sh -c "$probe" <<<input >expected
	succeeds pmcctl stat -o result sh -c "$probe" <<<input
	equal "$out" "$(<expected)"
	equal "$err" ''
}

test_closed_descriptors() {
	# shellcheck disable=SC2016 # for the inner shell
	pmcctl stat -x, -o counts -e cs sh -c '[ ! -e /proc/$$/fd/2 ] && kill $$' >&- 2>&- ||
		equal $? 143
	matches "$(<counts)" $'^# started[^\n]*\n\n[0-9]+,,cs,[^\n]*$'
	pmcctl record "$LOOP" 1000 <&- >&- 2>&-
	succeeds pmcctl dump
	equal "$err" ''
	pmcctl record -o - true >&- 2>err && fail "a profile went nowhere"
	refuses 125 'descriptor 3 of --log-fd is not open' pmcctl stat --regions --log-fd 3 true 3>&-
}

test_bad_options() {
	refuses 125 "unknown event 'cycels'.*'cycles'" pmcctl stat -e cycels true
	refuses 125 '--bogus is not an option' pmcctl stat --bogus true
	refuses 125 '-e needs an argument' pmcctl stat -e
	refuses 125 "-r takes a whole number.*'3x'" pmcctl stat -r 3x true
	refuses 125 'either tasks .* CPUs .* or cgroups' pmcctl stat -a -p 1 true
	refuses 125 '-A needs CPUs' pmcctl stat -A true
	refuses 125 'either -x or -j' pmcctl stat -x, -j true
	refuses 125 'either --passes or --rotate' pmcctl stat --passes --rotate true
	refuses 125 '--interval-count needs -I' pmcctl stat --interval-count 2 true
	refuses 125 '-D -1 needs --control' pmcctl stat -D -1 true
	refuses 2 "no command 'stats'" pmcctl stats
}

test_too_many_events() {
	refuses 125 '--passes.*--rotate' pmcctl stat -e "$(raw_events 12)" touch ran
	[[ ! -e ran ]]
}

test_rights() {
	refuses 125 'group' "${NOBODY[@]}" pmcctl stat true
	share_device
	succeeds "${NOBODY[@]}" pmcctl stat -x, -e instructions "$LOOP" 1000
	counted instructions LOOP_INSTRUCTIONS 1000
	refuses 125 'CAP_PERFMON' "${NOBODY[@]}" pmcctl stat -e instructions:k true
	refuses 125 'CAP_PERFMON' "${NOBODY[@]}" pmcctl stat -a true
	refuses 125 'process 1: .*root' "${NOBODY[@]}" pmcctl stat -p 1 true
}

test_watchdog() {
	set_file /proc/sys/kernel/nmi_watchdog 1
	refuses 125 'kernel\.nmi_watchdog=0' pmcctl stat -e instructions true
	succeeds pmcctl stat -e task-clock true
}

test_kill_leaves_nothing() {
	background_stat -e instructions sh -c 'echo $$ >pid; exec sleep 600'
	await holds pid '[0-9]'
	at_exit kill "$(<pid)"
	kill -KILL "$job"
	finish 137
	succeeds perf stat -x, -e instructions:u "$LOOP" 100000
	counted instructions:u LOOP_INSTRUCTIONS 100000

	rmmod pmc
	at_exit insmod "$PMC_MODULE"
	refuses 125 'not loaded.*modprobe pmc' pmcctl stat true
	exits 4 pmcctl check
	matches "$out" 'not loaded'
}

test_only_no_pmu() {
	succeeds pmcctl stat -x, "$LOOP" 100000
	between "$(values page-faults)" 1 20
	matches "$err" '<not supported>,,instructions,0,100\.00,,not-supported: no-pmu'
	refuses 125 'no performance counters.*perf record' pmcctl record true
	refuses 125 'no performance counters.*perf record' pmcctl record -e task-clock true
	succeeds pmcctl stat -e cycles -M ipc true
	matches "$err" '<not supported> +cycles.*no performance counters.*<not counted> +ipc'
	exits 4 pmcctl compare -r 2 --fail-if 'instructions>1%' true true
	exits 4 pmcctl check
	matches "$out" 'no performance counters'
}

# With --icount and one CPU, where counting the CPU repeats.
test_only_cost() {
	local cost=(pmcctl stat -x ',' -o cost -a -r 5 -e instructions)

	succeeds "${cost[@]}" pmcctl stat "$LOOP" 1
	matches "$(<cost)" ',([0-9]+),max'
	between "${BASH_REMATCH[1]}" 100000 7000000
}

run_tests "$@"
