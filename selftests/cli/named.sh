#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# pmcctl start and stop.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/lib.sh"

# start NAME ARGUMENT...
start() {
	at_exit pmcctl stop "$1"
	succeeds pmcctl start "$@"
}

exceeds() {
	(($(<"$1") > $2))
}

test_totals_match_sysfs() {
	local counts=$SYSFS/sets/job/counts

	start_gated 2 100000
	start job -p "$gated" -e instructions,branches -M 'ratio=instructions/branches'
	equal "$(<$counts/instructions)" 0
	open_gate 2
	wait "$gated"
	equal "$(<$counts/instructions)" $((2 * $(known GATED_INSTRUCTIONS 100000)))
	succeeds pmcctl stop job -x,
	[[ ! -e $SYSFS/sets/job ]]
	equal "$(values instructions out)" $((2 * $(known GATED_INSTRUCTIONS 100000)))
	matches "$out" ',2\.000030,ratio$'
	equal "$(<$SYSFS/pmu/state)" free
}

test_count_grows() {
	local count=$SYSFS/sets/all/counts/instructions seen

	start all -e instructions
	seen=$(<$count)
	"$LOOP" 1000000
	exceeds $count $((seen + 2000000))
	succeeds pmcctl stop all
	matches "$out" 'Counts for all CPUs:.*instructions +user\+kernel'
}

test_start_releases_its_output() {
	at_exit pmcctl stop quiet
	equal "$(pmcctl start quiet -e cs 2>&1 7>&1 <&-)" ''
	[[ -e $SYSFS/sets/quiet/counts/cs ]]
}

test_bad_names() {
	start taken -e cs
	refuses 4 "'taken'.*name is taken" pmcctl start taken -e cs
	refuses 2 'not valid.*letters, digits' pmcctl start a/b -e cs
	refuses 2 'cannot name a set' pmcctl start '' -e cs
	refuses 2 'needs a name' pmcctl start -e cs
	refuses 4 "no set 'missing'" pmcctl stop missing
}

test_other_user() {
	share_device
	start mine -e cs
	exits 1 "${NOBODY[@]}" cat $SYSFS/sets/mine/counts/cs
	refuses 4 "another user's" "${NOBODY[@]}" pmcctl stop mine
	[[ -e $SYSFS/sets/mine ]]

	# shellcheck disable=SC2016 # for the inner shell
	succeeds "${NOBODY[@]}" sh -c 'pmcctl start own -p $$ -e instructions && pmcctl stop own -j'
	matches "$out" '^\{"counter-value":"[1-9]'
}

test_failed_stop_keeps_the_counts() {
	start kept -e cs
	refuses 4 'No space left' pmcctl stop kept -o /dev/full
	succeeds pmcctl stop kept -x,
	matches "$out" '^[0-9]+,,cs,'
}

test_killed_holder() {
	start doomed -e instructions
	exec 7<$SYSFS/sets/doomed/counts/instructions
	kill -KILL "$(<$SYSFS/sets/doomed/pid)"
	await test ! -e $SYSFS/sets/doomed
	exits 1 cat <&7
	await holds $SYSFS/pmu/state free
	succeeds pmcctl start doomed -e instructions
}

test_stopped_holder() {
	local holder

	start paused -e cs
	holder=$(<$SYSFS/sets/paused/pid)
	at_exit kill -CONT "$holder"
	kill -STOP "$holder"
	await holds "/proc/$holder/stat" '\) T'
	refuses 4 "is stopped; run 'kill -CONT $holder'" timeout 30 pmcctl stop paused
	kill -CONT "$holder"
	succeeds pmcctl stop paused
}

test_only_too_many_sets() {
	local i

	for i in {1..32}; do
		start "set$i" -C 0 -e cs
	done
	refuses 4 'at most 32 sets' pmcctl start more -C 0 -e cs
}

test_stop_leaves_stat_alone() {
	background_stat -a -e cs
	pmcctl stop test 2>refusal && fail "stop took the set of a stat"
	matches "$(<refusal)" "not left by 'pmcctl start'.* process $job"
}

run_tests "$@"
