#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# pmcctl's own work on a large job, against that on one of a tenth of the size. Needs --icount.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/lib.sh"

# cost ARGUMENT...: set $cost to the instructions, in both modes, of that pmcctl stat without its
# children. A raw event leaves the fixed counter to the inner stat.
cost() {
	succeeds pmcctl stat -x, -o cost -i -e rc0:uk pmcctl stat -o /dev/null "$@"
	cost=$(values rc0:uk cost)
}

# grows WHAT SMALL LARGE MOST: demand that the larger job costs at most that many times as much.
grows() {
	echo "$1: $2 instructions, then $3" >&3
	between "$3" 1 $(($2 * $4))
}

# plan COUNT: the passes of that many events are planned, and --pre ends it there.
plan() {
	local i

	for ((i = 0; i < $1; i++)); do
		printf 'r%x\n' $((0xa8 | (i % 250 + 1) << 8 | i / 250 << 24))
	done >list
	exits 125 pmcctl stat -x, -o cost -i -e rc0:uk pmcctl stat --passes --pre false -e @list true
	matches "$err" "need $((($1 + 3) / 4)) passes"
	cost=$(values rc0:uk cost)
}

test_planning_passes() {
	local small

	plan 100
	small=$cost
	plan 1000
	grows 'planning 100 and 1,000 events' "$small" "$cost" 12
}

test_a_list_of_threads() {
	local small tids

	start_gated 3000 1
	tids=(/proc/"$gated"/task/*)
	tids=("${tids[@]##*/}")
	cost -e instructions -t "${tids[*]:0:300}" true
	small=$cost
	cost -e instructions -t "${tids[*]}" true
	grows 'attaching 300 and 3,000 threads' "$small" "$cost" 12
}

# idle BATCHES: set $cost to the work of two idle seconds, after 500 exits for each batch.
idle() {
	rm -f idle
	# shellcheck disable=SC2016 # for the inner shell
	background pmcctl stat -x, -o rows --per-thread -e instructions bash -c \
		'for ((i = 0; i < $1; i++)); do "$0" 500 1; done; mkfifo idle; read -r <idle' \
		"$THREADS" "$1"
	await test -p idle
	pmcctl stat -x, -o cost -e rc0:uk -i -p "$job" --delay 1000 --timeout 2000
	echo >idle
	finish 0
	equal "$(grep -c ^threads- rows)" $(($1 * 500))
	cost=$(values rc0:uk cost)
}

test_idle_rows_of_threads() {
	local small

	idle 8
	small=$cost
	idle 80
	grows 'two idle seconds after 4,000 and 40,000 exits' "$small" "$cost" 2
}

exec 3> >(sed -u 's/^/# /')
run_tests "$@"
