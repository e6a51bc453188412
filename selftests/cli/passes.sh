#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# pmcctl stat with more events than counters, repeats and metrics.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/lib.sh"

MANY=$(raw_events 12)

# modelled RAW_EVENT TURNS: what the test machine counts for the loop; see model_weight().
modelled() {
	echo $(((1 + 16#${1#r} % 13) * $(known LOOP_INSTRUCTIONS "$2")))
}

test_twenty_events_in_passes() {
	local event

	succeeds pmcctl stat -x, -o passes --passes -e "$(raw_events 20)" "$LOOP" 1000
	matches "$err" '^pmcctl: the events need [0-9]+ passes, so the command runs [^:]*$'
	for event in $(raw_events 20 ' '); do
		equal "$(values "$event" passes)" "$(modelled "$event" 1000)"
	done
	lacks "$(<passes)" 'estimated|instructions'
}

test_only_passes_equal_counts_alone() {
	local event

	equal "$(<$SYSFS/pmu/general_counters) $(<$SYSFS/pmu/fixed_counters)" '2 0'
	succeeds pmcctl stat -x, -o passes --passes -e "$(raw_events 20)" "$LOOP" 1000
	matches "$err" 'need 10 passes'
	for event in $(raw_events 20 ' '); do
		succeeds pmcctl stat -x, -e "$event" "$LOOP" 1000
		equal "$(values "$event" passes)" "$(values "$event")"
	done
}

test_input_of_passes() {
	echo line >input
	succeeds pmcctl stat --passes -e "$MANY" cat <input
	matches "$err" 'need ([0-9]+) passes.*reading its input afresh'
	equal "${#out}" $((5 * BASH_REMATCH[1] - 1))
	succeeds pmcctl stat --passes -e "$MANY" cat < <(echo line)
	matches "$err" 'with empty input'
	equal "$out" ''
	succeeds pmcctl stat --passes -e instructions cat < <(echo line)
	equal "$out" line
	lacks "$err" passes
}

test_differing_passes() {
	# shellcheck disable=SC2016 # for the inner shell
	exits 5 pmcctl stat --passes -e "$MANY" \
		sh -c '[ -e ran ] && exit 5; : >ran; exec "$0" 1000000' "$LOOP"
	matches "$err" 'the passes differed by .*different exit statuses'
}

# The first pass runs ten times as many instructions as the others.
# shellcheck disable=SC2016 # for the inner shell
UNEVEN=(sh -c '[ -e ran ] && exec "$0" 1000; : >ran; exec "$0" 1000000' "$LOOP")

test_metrics_in_passes() {
	local sum events

	sum=$(raw_events 12 +)
	succeeds pmcctl stat -x, --passes -e "$MANY" -M "ends=r1a8/rca8,all=$sum" "${UNEVEN[@]}"
	# The model counts 9 and 4 of those events for each instruction.
	equal "$(modelled r1a8 0) $(modelled rca8 0)" "$((9 * 91)) $((4 * 91))"
	matches "$err" $'\n,,,,,2\\.250000,ends\n,,,,,[0-9.]+,all: estimated: different-passes$'
	succeeds pmcctl stat -x, -r 2 --passes -e "$MANY" -M "all=$sum" "$LOOP" 1000
	matches "$err" ',[0-9]+\.0+,all$'

	# Nor is there a figure beside an event whose divisor was counted in another pass.
	rm ran
	events="{branches,$(raw_events 2)},{rda8,rea8,rfa8,r10a8,branch-misses}"
	[[ $PMC_PROFILE == zen4 ]] || events=${events/r10a8,/}
	succeeds pmcctl stat -x, --passes -e "$events" "${UNEVEN[@]}"
	matches "$err" 'passes differed.*,branch-misses,[0-9]+,100\.00,,$'
}

test_group_too_large() {
	refuses 125 'group of .* split it' pmcctl stat --passes -e "{$MANY}" true
}

test_rotation() {
	local count=$((2 * $(<$SYSFS/pmu/general_counters)))

	succeeds pmcctl stat -x, --rotate -e "$(raw_events $count)" "$LOOP" 30000000
	matches "$err" $'^([^\n]*,(estimated|not-counted): rotated\n?)+$'
}

# With --icount: the loop is steady only if the guest's clock follows its instructions.
test_only_rotation_is_close() {
	local count=$((2 * $(<$SYSFS/pmu/general_counters))) event

	succeeds pmcctl stat -x, --rotate -e "$(raw_events $count)" "$LOOP" 200000000
	matches "$err" $'^([^\n]*,[45][0-9]\\.[0-9]{2},,estimated: rotated\n?)+$'
	for event in $(raw_events $count ' '); do
		near "$(values "$event")" "$(modelled "$event" 200000000)" 20000
	done
	# The loop takes just over 400 ms, and the last interval must give every event a turn.
	succeeds pmcctl stat -x, --rotate -I 150 -e "$(raw_events $count)" "$LOOP" 200000000
	near "$(total "$event")" "$(modelled "$event" 200000000)" 20000
}

# With --icount. Most events have had no turn when the first interval ends; the clock says which.
test_only_first_turn_of_a_rotated_event() {
	local event

	succeeds pmcctl stat -x, --rotate -I 3 -e "$(raw_events 40)" "$LOOP" 100000000
	grep -v ',0,,r[0-9a-f]*,0,' err >busy	# leave out intervals in which the loop did not run
	event=$(grep -m 1 '<not counted>' busy | cut -d, -f 4)
	matches "$(values "$event" busy)" $'^(<not counted>\n)+[1-9]'
}

test_repeats() {
	succeeds pmcctl stat -x, -r 3 -e instructions "$LOOP" 1000
	matches "$err" $'^2091,,instructions,0\\.00%,[0-9]+,100\\.00,,\n,,,,,,2091,median\n'

	# 2, 4 and 12 million instructions have a standard error of 3,055,050.
	mkfifo turns
	exec 7<>turns
	printf '%s\n' 1000000 2000000 6000000 >&7
	# shellcheck disable=SC2016 # for the inner shell
	succeeds pmcctl stat -j -r 3 -e instructions sh -c 'read -r n <&7; exec "$0" "$n"' "$LOOP"
	# shellcheck disable=SC2016 # for jq
	json err 'def near($x): . - $x | fabs < 20000;
		.[0] | .min as $min | (."counter-value" | tonumber) as $mean
		| (.median - $min | near(2e6)) and (.max - $min | near(10e6))
		and ($mean - $min | near(4e6)) and (.variance * $mean / 100 | near(3055050))'
}

test_repeats_for_ever() {
	background pmcctl stat -x, -r 0 -e instructions "$LOOP" 1000
	await holds err $'^(2091,[^\n]*\n){3}'
	kill -TERM "$job"
	wait "$job" || equal $? 143
}

test_metrics() {
	succeeds pmcctl stat -x, -e TOT_INS:u -M 'IPC, most = max(branches, 2) - 1' "$LOOP" 1000
	matches "$err" $'^2091,,TOT_INS:u,.*\n3092,,cycles,.*\n1001,,branches,'
	matches "$err" $'\n,,,,,0\\.676261,IPC\n,,,,,1000\\.000000,most$'
	lacks "$err" ',instructions,'
}

test_metric_is_not_misled_by_a_name() {
	succeeds pmcctl stat -x, -e '{instructions}:k,cpu/branches,name=jumps/' -M ipc,j=jumps \
		"$LOOP" 1000
	matches "$err" $'\n,,,,,0\\.676261,ipc\n,,,,,1001\\.000000,j$'
}

test_metric_of_published_counters() {
	succeeds pmcctl stat -x, -M 'cost=instructions/app:bytecodes' \
		"${PMCCTL%/*}/examples/interpreter"
	matches "$err" ",$(($(values instructions) / $(values app:bytecodes)))\\.[0-9]{6},cost\$"
}

test_metrics_without_a_value() {
	succeeds pmcctl stat -x, -M 'a=1/(cs - cs)' -M 'b="cpu_atom/cycles/"+1' -M c=app:gc-runs true
	matches "$err" $'\n,,,,,,a: not-counted: division-by-zero\n'
	matches "$err" $'\n,,,,,,b: not-counted: missing-input\n,,,,,,c: not-counted: missing-input$'
	refuses 125 "no metric 'icp'" pmcctl stat -M icp true
	refuses 125 "metric 'a' needs '\\)' at its end" pmcctl stat -M 'a=(cs' true
	refuses 125 "unknown event 'cycels'" pmcctl stat -M 'a=cycels' true
}

run_tests "$@"
