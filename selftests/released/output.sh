#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The current pmcctl gives programs the same output as a released one, and reads that one's files.

# shellcheck source=selftests/released/lib.sh
. "${0%/*}/lib.sh"

unset DEBUGINFOD_URLS
EVENTS="instructions,cycles,cpu_atom/cycles/,cpu/event=0xc4,name='=1+1,\"x\"'/"
METRICS='ipc,none=instructions/0'

# both ARGUMENT...: add each pmcctl's output to the files "released" and "current".
both() {
	"$STATIC/pmcctl" "$@" >>released
	"$PMCCTL" "$@" >>current
}

# same_text [SED-SCRIPT]: demand equal files, once the script has blanked what varies between runs.
same_text() {
	[[ -s released ]] || fail "the release wrote nothing"
	sed -E -i "${1-}" released current
	diff released current
}

# Demand each released line, in order. Columns may follow it, and new lines may come between.
same_leading_columns() {
	local old new

	[[ -s released ]] || fail "the release wrote nothing"
	while IFS= read -r old; do
		until [[ ${new-} == "$old" || ${new-} == "$old",* ]]; do
			IFS= read -r -u 3 new || fail "no line starts with: $old"
		done
		new=
	done <released 3<current
}

# same_json [KEY...]: demand every released key, with its value. The values of those keys vary
# between runs, so only their types are compared.
same_json() {
	jq --null-input --raw-output --slurpfile released released --slurpfile current current \
		--from-file "$HERE/../released/differences.jq" --args "$@" >differences
	[[ ! -s differences ]] || fail "$(<differences)"
}

# stat_each_way OPTION: for each layout of stat's rows.
stat_each_way() {
	both stat "$1" --log-fd 1 -e "$EVENTS" -M "$METRICS" "$LOOP" 1000
	both stat "$1" --log-fd 1 -e "$EVENTS" -M "$METRICS" -r 2 "$LOOP" 1000
	both stat "$1" --log-fd 1 -e "$EVENTS" --per-thread "$LOOP" 1000
	both stat "$1" --log-fd 1 -e "$EVENTS" -I 100000 --summary "$LOOP" 1000
	both stat "$1" --log-fd 1 -e "$(raw_events 6)" --passes "$LOOP" 1000
}

test_stat_as_csv() {
	stat_each_way -x,
	same_text 's/,[1-9][0-9]*,100\.00,/,TIME,100.00,/; s/^loop-[0-9]+,/THREAD,/
		s/^ *[0-9]+\.[0-9]{9},/INTERVAL,/'
}

test_stat_as_json() {
	stat_each_way -j
	same_json event-runtime thread interval
}

test_info_and_list() {
	both info -x,
	both list -x,
	same_leading_columns
	rm released current
	both info -j
	both list -j
	same_json
}

test_regions() {
	local arguments=(--log-fd 1 --regions -e 'instructions,cpu_atom/cycles/' "$STATIC/examples/regions")

	both stat -x, "${arguments[@]}"
	same_text 's/[0-9]{4,}/COUNT/g'
	rm released current
	both stat -j "${arguments[@]}"
	same_json event-runtime counter-value inclusive self
}

test_check() {
	both check -j
	same_json counted
}

test_calibrate() {
	both calibrate -x, -n 100
	same_text 's/,[0-9.]+/,NUMBER/g'
}

test_compare() {
	local arguments=(-r 2 -w 0 -e "$EVENTS" --fail-if 'instructions>200%' "$LOOP 100" "$LOOP 200")

	both compare -x, "${arguments[@]}"
	sed -E -i 's/(,wall-time,ns,,2),.*/\1/' released
	same_leading_columns
	rm released current
	both compare -j "${arguments[@]}"
	same_json wall-time
}

test_a_released_baseline() {
	local events='instructions,branches:u,r1a8,cpu/event=0xa8,umask=1,cmask=2,inv/,page-faults'

	succeeds "$STATIC/pmcctl" compare -r 3 -w 0 -e "$events" --save saved "$LOOP 1000"
	exits 1 "$PMCCTL" compare -r 2 -w 0 --baseline saved --fail-if 'r1a8>0%' "$LOOP 1001"
	matches "$err" 'counted page-faults differently'
	both compare -j -r 2 -w 0 --baseline saved "$LOOP 1000"
	same_json wall-time page-faults
	lacks "$(<current)" not-in-baseline
}

# add_up ARGUMENT...: as both, for the rows of report. Naming what was unknown is a correction, so
# stubs and functions without a symbol count as unknown, and equal rows are then added up.
add_up() {
	local side program=$STATIC/pmcctl

	for side in released current; do
		"$program" report "$@" | sed -E 's/^[0-9.]+,[0-9]+,([0-9]+),(.*)/\2 \1/
			s/\[[^];,]*\]|[^;,]*(\+0x[0-9a-f]+|@plt)/?/g' |
			awk '{ count = $NF; $NF = ""; sum[$0] += count }
				END { for (row in sum) print row sum[row] }' | sort >>$side
		program=$PMCCTL
	done
}

test_a_released_profile() {
	local by

	succeeds env LD_LIBRARY_PATH="$STATIC" "$STATIC/pmcctl" record -g -e instructions -c 100003 \
		sh -c "$STATIC/examples/interpreter; $DYNAMIC/selftests/profile/split functions 20000"
	both dump
	add_up --folded
	add_up -x, --by function
	add_up -x, --by line
	for by in object thread site; do
		both report -x, --by $by
	done
	matches "$(<current)" ' sample .*main;functions;seven .*garbage@29'
	same_text
	rm released current
	both report -j --by site
	same_json
}

run_for_each_release "$@"
