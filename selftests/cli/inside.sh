#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Measuring from inside a program: the examples, stat --regions, published counters and calibrate.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/lib.sh"

EXAMPLES=${PMCCTL%/*}/examples
printf -v STANDARD 'app:%s,' bytecodes thread-switches objects-allocated bytes-allocated \
	bytes-freed gc-runs gc-deferrals gc-deferrals-max gc-rescans

# region PATH CALLS THREADS INCLUSIVE SELF: demand that row, with 0.1% more for the markers.
region() {
	matches "$err" $'\n'"region,,$1,[0-9],$2,$3,instructions,,([0-9]+),([0-9]+),"
	local inclusive=${BASH_REMATCH[1]} self=${BASH_REMATCH[2]}

	between "$inclusive" "$4" $(($4 + $4 / 1000))
	between "$self" "$5" $(($5 + $4 / 1000))
}

test_raw_ioctls() {
	local instructions branches

	succeeds "$EXAMPLES/raw-ioctls"
	{ read -r instructions _ && read -r branches _; } <out
	near "$instructions" 2000000 1000
	near "$branches" 1000000 1000
}

test_timed_loop() {
	succeeds "$EXAMPLES/timed-loop" instructions,branches
	matches "$out" $'^3.00 instructions a turn\n1.00 branches a turn\n[0-9.]+ ns a turn$'
	exits 1 "$EXAMPLES/timed-loop" instuctions
	matches "$err" "try 'instructions'"
}

test_regions_of_exited_threads_and_children() {
	succeeds pmcctl stat -x, --regions -e instructions \
		sh -c "$EXAMPLES/regions; $EXAMPLES/regions; exit"
	region compile 40 4 36000000 4000000
	region compile/parse 40 4 8000000 8000000
	region compile/optimize 40 4 24000000 24000000
	region link 2 2 4000000 4000000
	between "${err%%,*}" 40000000 45000000
}

test_regions_as_a_table() {
	succeeds pmcctl stat --regions "$EXAMPLES/regions"
	matches "$err" $'region +calls +inclusive +self +event *\ncompile +20 '
	matches "$err" $'\n  optimize +20 .* 12,0[0-9]{2},[0-9]{3} +instructions'
}

test_regions_as_json_for_each_thread() {
	succeeds pmcctl stat -j --regions --per-thread -e branches,dTLB-prefetches "$EXAMPLES/regions"
	json err 'map(select(.path == ["compile", "parse"])) |
		(map(.thread) | unique | length) == 2 and all(.calls == 10) and
		(map(select(.event == "branches") | .self / 1e4 | floor) == [100, 100]) and
		(map(select(.event == "dTLB-prefetches") | [.self, .status]) | unique ==
		 [[null, "not-supported"]])'
}

test_regions_where_there_are_none() {
	succeeds pmcctl stat --regions -e instructions "$LOOP" 1
	matches "$err" 'marked no region'
	succeeds pmcctl stat --regions -e instructions env -i "$EXAMPLES/regions"
	matches "$err" 'marked no region.*PMC_REGIONS'
	refuses 127 'No such file' pmcctl stat --regions ./missing
	refuses 125 'counts a command' pmcctl stat --regions -a "$LOOP" 1
}

test_interpreter_counts_beside_the_hardware() {
	local value name

	succeeds pmcctl stat -x, --regions -e "${STANDARD}instructions" "$EXAMPLES/interpreter"
	equal "$(wc -l <out)" 9
	grep -v ^region err >totals
	while read -r value name; do
		equal "$(values "app:$name" totals)" "$value"
		[[ $name != gc-runs ]] || matches "$err" "region,,run/mark,1,$value,1,instructions"
	done <out
}

test_deltas_of_a_running_process_are_for_sums_only() {
	local host

	mkfifo input
	exec {input}<>input
	echo 'print("up") io.stdout:flush() io.read() for _ = 1, 1000 do end' >script.lua
	"$EXAMPLES/lua-host" script.lua <input >said &
	host=$!
	await holds said up
	background_stat -x, -I 50 -p $host -e app:bytecodes,app:heap-bytes-max
	await holds err 'heap-bytes-max.*heap-bytes-max'
	echo >&"$input"
	finish 0
	between "$(total app:bytecodes)" 1000 1010
	between "$(values app:heap-bytes-max | sort -n | head -n 1)" 10000 100000
}

# lua TABLES: count a script that makes so many empty tables, then collects three times.
lua() {
	printf 'collectgarbage("stop") for _ = 1, %d do local _ = {} end
		for _ = 1, 3 do collectgarbage() end' "$1" >script.lua
	succeeds pmcctl stat -x, -e "$STANDARD" "$EXAMPLES/lua-host" script.lua
}

test_lua_publishes_what_it_knows() {
	local bytecodes objects

	lua 1000
	bytecodes=$(values app:bytecodes) objects=$(values app:objects-allocated)
	lua 3000
	equal "$(values app:bytecodes)" $((bytecodes + 2 * 2000))
	equal "$(values app:objects-allocated)" $((objects + 2000))
	equal "$(values app:bytes-freed)" "$(values app:bytes-allocated)"
	equal "$(values app:gc-runs)" 3
	equal "$(values app:gc-rescans)" '<not counted>'
}

test_calibrate() {
	succeeds pmcctl calibrate -n 200
	matches "$out" $'\nmilliseconds +1,000 +1 +0\n'
	matches "$out" $'\npmc_read +rdpmc( +[0-9,]+){3} +\\|.{12}\\|'
	succeeds pmcctl calibrate -n 200 -j -e instructions
	json out '.[0] |
		(.clocks | map(.name) == ["nanoseconds", "milliseconds", "tsc", "instructions"] and
		 .[2]."rate-hz" > 1e8 and .[3]."rate-hz" == 0 and .[3]."back-to-back" <= 5) and
		(.reads | length == 6 and .[5].route == "ioctl" and
		 all(."least-ns" <= ."median-ns" and ."median-ns" <= ."p99-ns" and
		     (.histogram | map(.samples) | add) == 200))'
	refuses 2 "unknown event" pmcctl calibrate -e nonsense
}

test_only_without_the_module() {
	succeeds "$EXAMPLES/regions"
	succeeds "$EXAMPLES/interpreter"
	matches "$err" 'not publishing: the pmc module is not loaded'
	succeeds pmcctl calibrate -n 200 -x,
	matches "$out" '^clock,nanoseconds,1000000000,'
	matches "$err" 'left out: the pmc module is not loaded'
}

run_tests "$@"
