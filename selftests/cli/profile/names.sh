#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The names that pmcctl record finds, where the file at a path is not the code that ran.
# shellcheck source=lib.sh
. "${0%/*}/lib.sh"

NAMES=$PROGRAMS/names
TURNS=2000000
RECORD=(pmcctl record -e instructions -c 400009)

profile_of() {
	succeeds "${RECORD[@]}" "$@"
	succeeds pmcctl report
}

runs() {
	[[ /proc/$1/exe -ef $2 ]]
}

test_a_profile_reads_the_same_after_a_rebuild() {
	local before

	cp "$SPLIT" program
	succeeds "${RECORD[@]}" -g ./program functions $TURNS
	succeeds pmcctl report --by line
	seven_to_three "/split.c:$(spin_line seven) " "/split.c:$(spin_line three) "
	before=$out
	cp "$NAMES" program
	succeeds pmcctl report --by line
	equal "$out$err" "$before"
	rm program
	succeeds pmcctl report --folded
	matches "$out" 'main;functions;seven [0-9]+'
}

has_open() {
	[[ $(find -L "/proc/$1/fd" -maxdepth 1 -samefile "$2" 2>/dev/null) ]]
}

# The host has another program at the container's path. The container's mounts end with its last
# process, so that one waits until record has found the file.
test_a_program_in_a_container() {
	cp "$NAMES" program
	mkfifo gate
	background "${RECORD[@]}" unshare --mount \
		sh -c "mount --bind $SPLIT program && ./program functions $TURNS && read line <gate"
	await has_open "$job" "$SPLIT"
	echo >gate
	finish 0
	succeeds pmcctl report
	between "$(share ' seven ')" 6700 7100
	lacks "$out" 'inlined|legacy|version_0|mappings'
}

test_a_service_whose_file_was_replaced() {
	cp "$SPLIT" service
	./service for-ever 12345 &
	await runs $! service
	rm service
	cp "$NAMES" service
	profile_of -p $! sleep 1
	between "$(share ' (seven|three) ')" 9900 10000
}

test_processes_outside_the_pid_namespace() {
	taskset -c 0 "$SPLIT-fixed" for-ever 12345 &
	await runs $! "$SPLIT-fixed"
	taskset -c 1 "$SPLIT" for-ever 12345 &
	await runs $! "$SPLIT"
	succeeds unshare --pid --fork --mount-proc pmcctl record -a -e instructions:u sleep 1
	succeeds pmcctl report
	between "$(share " (seven|three) +$SPLIT\$")" 1000 9000
	between "$(share " (seven|three) +$SPLIT-fixed\$")" 1000 9000
}

test_inlined_functions_are_frames() {
	profile_of "$NAMES" inlined $TURNS
	seven_to_three ' seven ' ' inlined '
	succeeds pmcctl report --folded
	lacks "$out" seven
	succeeds pmcctl report --folded --inline
	matches "$out" 'inlined;seven [0-9]+'
}

test_both_of_rusts_manglings() {
	profile_of "$NAMES" rust $TURNS
	seven_to_three 'r::Grid.*::seven ' 'r::Grid.*::three '
}

test_generated_code_in_a_memfd() {
	at_exit sh -c 'rm /tmp/perf-*.map'
	profile_of "$NAMES" memfd $TURNS
	seven_to_three
}

test_generated_code_that_replaces_other_code() {
	profile_of "$NAMES" symbols $TURNS
	seven_to_three
	profile_of "$NAMES" jitdump $TURNS
	seven_to_three
}

# Whole lists of mappings would take 50 MB.
test_only_a_thousand_libraries() {
	tee {1..999..2}.so <"$PROGRAMS/libseven.so" >/dev/null
	tee {2..1000..2}.so <"$PROGRAMS/libthree.so" >/dev/null
	succeeds "${RECORD[@]}" "$NAMES" libraries 10000 1000
	between "$(stat -c %s pmc.data)" 100000 2000000
	succeeds pmcctl report -x,
	between "$(grep -cE ',seven,.*[13579]\.so' out)" 490 500
	between "$(grep -cE ',three,.*[02468]\.so' out)" 490 500
	lacks "$out" ',seven,[^,]*[02468]\.so|,three,[^,]*[13579]\.so'
}

# Needs --icount, so that the number of timer ticks does not depend on the host.
test_only_mappings_of_data_cost_nothing() {
	local few

	succeeds "${RECORD[@]}" "$NAMES" mappings 50000 100
	few=$out
	succeeds "${RECORD[@]}" "$NAMES" mappings 50000 20000
	echo "# the kernel took $few instructions with 100 mappings, and $out with 20,000" >&3
	between "$out" 1 $((2 * few))
}

exec 3>&1
run_tests "$@"
