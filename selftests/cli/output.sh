#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What pmcctl info, list and stat print, for people and for programs.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/lib.sh"

AWKWARD="cpu/instructions,name='=1+1,\"x\"'/"

test_help() {
	local command

	succeeds pmcctl --help
	for command in info list check stat start stop compare; do
		matches "$out" $'\n'"  $command "
	done
	succeeds pmcctl stat -h
	matches "$out" '^Usage: pmcctl stat'
	succeeds pmcctl help compare
	matches "$out" '^Usage: pmcctl compare'
}

test_version() {
	succeeds pmcctl --version
	matches "$out" '^pmcctl [0-9]+\.[0-9]+'
	matches "$(<"$HERE/../../version.h")" "PMC_VERSION \"${out#pmcctl }\""
}

test_info() {
	succeeds pmcctl info
	matches "$out" "general-counters +$(<$SYSFS/pmu/general_counters)"$'\n.*state +free'
	succeeds pmcctl info -x,
	matches "$out" $'\n'"name,$(<$SYSFS/pmu/name)"$'\n'
	succeeds pmcctl info -j
	json out ".[0] | .family == $(<$SYSFS/pmu/family) and .reason == null"
}

test_list() {
	succeeds pmcctl list -x,
	matches "$out" $'\ninstructions,hardware,yes,,TOT_INS,.*,hardware,no,no-such-event,'
	matches "$out" $'\ntask-clock,software,yes,.*\nipc,metric,yes,'
	succeeds pmcctl list ' MISPREDICTED '
	matches "$out" 'branch-misses +hardware.*branch-mpki +metric'
	lacks "$out" 'task-clock'
	succeeds pmcctl list --all -x,
	matches "$out" 'INST_RETIRED.TOTAL_CYCLES_PS,model,no,bad-counters,'
	refuses 125 "cannot count 'INST_RETIRED.TOTAL_CYCLES_PS': none of" \
		pmcctl stat --passes -e INST_RETIRED.TOTAL_CYCLES_PS,"$(raw_events 5)" true
	refuses 1 'no event or metric matches' pmcctl list 'zz*zz'
}

test_table() {
	succeeds pmcctl stat -e instructions,cycles,cycles:k,cs "$LOOP" 1000000
	matches "$err" "Counts for $LOOP 1000000:"
	matches "$err" ' 2,000,091 +instructions +user +# +0\.667 insn per cycle'
	matches "$err" 'cycles:k +kernel.*seconds elapsed'
	equal "$out" ''
}

test_csv_columns() {
	succeeds pmcctl stat -x ';' -e instructions,cycles "$LOOP" 1000
	matches "$err" $'^2091;;instructions;[1-9][0-9]*;100\\.00;0\\.676;insn per cycle\n3092;;cycles;'
}

test_json_keys() {
	succeeds pmcctl stat -j -e "task-clock,$AWKWARD,cpu_atom/cycles/" "$LOOP" 1000
	json err '(.[0] | keys_unsorted[:7]) == ["counter-value", "unit", "event", "event-runtime",
			"pcnt-running", "metric-value", "metric-unit"]
		and (.[0] | .unit == "msec" and .mode == null)
		and (.[1] | ."counter-value" == "2091.000000" and .event == "=1+1,\"x\""
			and .status == "exact" and .reason == null and .mode == "user"
			and (has("marks") | not))
		and (.[2] | ."counter-value" == "<not supported>" and .status == "not-supported"
			and .reason == "no-such-core-type" and .marks == ["not-supported"])'
}

test_absent_event() {
	succeeds pmcctl stat -x, -e cpu_atom/cycles/,branches "$LOOP" 1000
	matches "$err" '^<not supported>,,cpu_atom/cycles/,0,100\.00,,not-supported: no-such-core-type'
	counted branches LOOP_BRANCHES 1000
}

test_metric_does_not_borrow_a_lookalike() {
	succeeds pmcctl stat -x, -e instructions -M 'atom="cpu_atom/instructions/"' "$LOOP" 1000
	matches "$err" $'\n,*atom: not-counted: missing-input$'
}

test_ratios_agree_with_metrics() {
	succeeds pmcctl stat -j --passes -M ipc,branch-miss-rate,cache-miss-rate "$LOOP" 1000
	json err 'map({ (."metric-unit"): ."metric-value" }) | add
		| .ipc > 0 and .ipc == ."insn per cycle"
		and ."branch-miss-rate" > 0 and ."branch-miss-rate" == ."% of all branches"
		and ."cache-miss-rate" > 0 and ."cache-miss-rate" == ."% of all cache refs"'
}

test_text_stays_text() {
	succeeds pmcctl stat -x, -e "$AWKWARD" -M '@sum=2' "$LOOP" 1000
	matches "$err" "^2091,,\"'=1\\+1,\"\"x\"\"\",.*,2\\.000000,'@sum\$"

	# The kernel cuts this name in the middle of a character.
	ln -s "$LOOP" '=a,"b"_ééééé'
	ln -s "$LOOP" './-a,"b"ééééé'
	succeeds pmcctl stat -x, --per-thread -e instructions './=a,"b"_ééééé' 1000
	matches "$err" "^\"'=a,\"\"b\"\"_éééé-[0-9]+\",2091,"
	succeeds pmcctl stat -j --per-thread -e instructions './-a,"b"ééééé' 1000
	matches "$err" '^\{"thread":"-a,\\"b\\"éééé\?-[0-9]+",'
}

test_files() {
	succeeds pmcctl stat -x, -o file -e instructions "$LOOP" 1
	succeeds pmcctl stat -x, -o file --append -e instructions "$LOOP" 2
	equal "$(values instructions file)" $'93\n95'
	matches "$(<file)" $'^# started on [^\n]*\n\n93,'
	succeeds pmcctl stat -j -o file -e instructions "$LOOP" 3
	matches "$(<file)" '^\{"counter-value":"97\.0[^{]*$'
	succeeds pmcctl stat -x, --log-fd 1 -e instructions "$LOOP" 4
	equal "$(values instructions out)" 99
	refuses 125 'cannot write missing/file' pmcctl stat -o missing/file touch ran
	[[ ! -e ran ]]
	refuses 125 'No space left' pmcctl stat -j -o /dev/full true
}

test_event_file() {
	printf '# two events\r\n\r\n  INSTRUCTIONS  \r\nBranches # near ones\r\n' >events
	succeeds pmcctl stat -x, -e @events "$LOOP" 1000
	counted INSTRUCTIONS LOOP_INSTRUCTIONS 1000
	counted Branches LOOP_BRANCHES 1000
}

test_only_locale() {
	localedef --inputfile de_DE --charmap ISO-8859-1 ./de_DE
	export LOCPATH=$PWD
	succeeds env LC_ALL=de_DE printf %.1f 1
	equal "$out" 1,0
	succeeds env LC_ALL=de_DE pmcctl stat -x ';' -e task-clock -M 'half=0.5' true
	matches "$err" '^[0-9]+\.[0-9]{2};msec;task-clock;[0-9]+;100\.00;.*;0\.500000;half$'
}

run_tests "$@"
