#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Call chains: record --call-graph, and what is said of those that break. Also -F and -D.
# shellcheck source=lib.sh
. "${0%/*}/lib.sh"

# Some 200 samples, far enough apart that the rate limit does not coarsen them.
TURNS=1000000
RECORD=(pmcctl record -e instructions -c 100003)
CALLERS=$PROGRAMS/callers
START='^callers[^;]*;_start;[^ ]*;main'

# unwound ARGUMENT...: record, and leave the folded stacks in out and the records in "records".
# One ring holds all the snapshots, so none is lost however late pmcctl gets to run.
unwound() {
	succeeds "${RECORD[@]}" --call-graph dwarf --ring-size 16384 "$@"
	pmcctl dump >records
	succeeds pmcctl report --folded
}

# stack_share REGEX: the percentage of the weight in out whose stacks match.
stack_share() {
	awk -v pattern="$1" '{ all += $NF } $0 ~ pattern { some += $NF }
		END { print int(100 * some / all + 0.5) }' out
}

# state_share STATE: the percentage of the weight in "records" whose chains are in that state.
state_share() {
	awk -v state="chain:$1" '$3 == "sample" {
		weight = substr($10, length("periods=") + 1)
		all += weight
		some += $5 ~ state ? weight : 0
	} END { print int(100 * some / all + 0.5) }' records
}

# has_both PATH [STATE]: functions() was called from there, and calls seven() and three().
has_both() {
	between "$(stack_share "$1;functions;seven;spin ")" 66 72
	between "$(stack_share "$1;functions;three;spin ")" 27 32
	between "$(state_share "${2:-whole}")" 98 100
}

test_optimised_code() {
	unwound "$CALLERS" functions $TURNS
	has_both "$START"
	equal "$err" ''
}

test_a_thread_and_a_child() {
	unwound "$CALLERS" thread $TURNS
	has_both ';in_thread'
	unwound "$CALLERS" child $TURNS
	has_both "$START;child"
}

test_the_vdso_and_plt_stubs() {
	local program

	for program in "$CALLERS" "$CALLERS-bare-plt"; do
		unwound "$program" vdso $((2 * TURNS))
		between "$(stack_share "$START;vdso;time@plt ")" 1 50
		between "$(stack_share "$START;vdso;(__vdso_)?time ")" 20 90
		between "$(state_share whole)" 99 100
	done
}

test_a_signal_handler() {
	unwound "$CALLERS" in_signal $TURNS
	has_both "$START;in_signal;trap;[^;]*;handler"
	unwound "$CALLERS" on_other_stack $TURNS
	has_both ';trap;[^;]*;handler' other-stack
	matches "$err" 'call chains are broken.*a stack of its own'
}

test_generated_code_is_passed_by_its_frame_pointer() {
	unwound "$CALLERS" generated $TURNS
	has_both "$START;generated;[^;]*" followed
	lacks "$err" broken
}

test_a_table_among_the_debug_sections_or_none() {
	unwound "$CALLERS-debug-frame" functions $TURNS
	has_both "$START"
	objcopy --strip-debug "$CALLERS-debug-frame" bare
	unwound ./bare functions $TURNS
	between "$(state_share no-table)" 60 100
	matches "$err" 'call chains are broken.*-fasynchronous-unwind-tables'
}

# The loader takes many page faults, and a sample that skids into their entry has no registers.
test_the_dynamic_loader() {
	succeeds pmcctl record -e instructions -c 5003 --call-graph dwarf "$CALLERS" functions 1
	pmcctl dump >records
	equal "$(state_share '(whole|no-registers)')" 100
	between "$(state_share whole)" 50 100
}

test_a_deep_stack() {
	unwound "$CALLERS" deep $TURNS
	has_both "$START;(deep;)?(recurse;)+recurse"
	equal "$(grep -m 1 'seven;spin' out | grep -o recurse | wc -l)" 201
	unwound --call-graph ' DWARF, 4090 ' "$CALLERS" deep $TURNS
	has_both ';recurse' too-deep
	matches "$err" 'call chains are broken.*--call-graph dwarf,65280'
	unwound --call-graph dwarf,65528 -g "$CALLERS" deep $TURNS
	between "$(state_share whole)" 98 100
}

test_frame_pointers_are_judged() {
	unwound --call-graph fp "$CALLERS" functions $TURNS
	between "$(state_share no-frame-pointer)" 98 100
	matches "$err" '[0-9]+% of the call chains are broken.*record with --call-graph dwarf'
	unwound --call-graph fp "$SPLIT" functions $((TURNS / 4))
	between "$(state_share followed)" 95 100
	lacks "$err" broken
}

test_the_profile_keeps_no_stack() {
	mkdir spool
	TMPDIR=$PWD/spool unwound "$CALLERS" with_secret $TURNS
	has_both "$START;with_secret"
	lacks "$(<records)" ' snapshot '
	exits 1 grep -a own-secret pmc.data
	equal "$(ls -A spool)" ''
}

test_a_spool_that_fills_loses_nothing() {
	mkdir disk
	mount -t tmpfs -o size=1m none disk
	at_exit umount disk
	TMPDIR=$PWD/disk succeeds "${RECORD[@]}" --call-graph dwarf --ring-size 8192 \
		"$CALLERS" deep $TURNS
	matches "$err" 'cannot keep stacks in .*/disk: No space left'
	pmcctl dump >records
	succeeds pmcctl report --folded
	has_both "$START;.*"
	between "$(awk '{ sum += $NF } END { print sum }' out)" 195 205
}

test_a_user_without_privilege() {
	share_device
	succeeds "${NOBODY[@]}" "${RECORD[@]}" --call-graph dwarf "$CALLERS" undumpable $TURNS
	matches "$err" 'call chains are broken.*undumpable'
	succeeds pmcctl report --folded
	between "$(stack_share "$START;undumpable;seven;spin ")" 66 72
	between "$(stack_share '^callers;spin ')" 27 32
	"${NOBODY[@]}" sleep 1000 &
	await holds /proc/$!/comm sleep
	refuses 125 'only from the caller and its descendants; let the profiler start' \
		"${NOBODY[@]}" pmcctl record --call-graph dwarf -p $!
}

test_a_rate_keeps_true_weights() {
	succeeds pmcctl record -e instructions -F 2000 --call-graph dwarf "$CALLERS" functions \
		$((20 * TURNS))
	matches "$err" 'samples of instructions, about 2,000 samples a second'
	lacks "$err" throttled
	succeeds pmcctl report --folded
	between "$(awk '{ sum += $NF } END { print int(sum / 1000000) }' out)" 380 401
	between "$(stack_share ';seven;')" 66 74
}

test_a_delay() {
	# shellcheck disable=SC2016 # for the inner shell
	succeeds "${RECORD[@]}" -D 3000000 sh -c '"$@"' - "$CALLERS" functions $TURNS
	matches "$err" 'ended within the delay.*wrote 0 samples'
	"$SPLIT" for-ever 123456 &
	local before=$SECONDS

	succeeds "${RECORD[@]}" -D 2000 -p $! sh -c \
		'until pmcctl dump 2>/dev/null | grep -q " sample "; do sleep 0.1; done'
	((SECONDS - before >= 2))
	pmcctl dump >records
	awk '{ time = substr($6, length("time=") + 1) }
		$3 == "event" { start = time }
		$3 == "sample" && time - start < 2e9 { exit 1 }' records
}

test_mistakes_and_perfs_other_options() {
	refuses 125 'takes fp, dwarf or dwarf,BYTES' pmcctl record --call-graph fp,9 true
	refuses 125 'no branch records' pmcctl record --call-graph lbr true
	refuses 125 'from 256 to 65528' pmcctl record --call-graph dwarf,8k true
	refuses 125 'use larger rings' pmcctl record --call-graph dwarf --ring-size 32 true
	refuses 125 'either a period' pmcctl record -F 99 -c 100000 true
	refuses 125 'with --ring-size' pmcctl record -m 8M true
	succeeds pmcctl record -q -F 25000 true
	equal "$err" 'pmcctl: -F 25000 is lowered to 10000, the highest rate'
}

test_the_last_profile_is_kept() {
	succeeds pmcctl record true
	[[ ! -e pmc.data.old ]]
	cp pmc.data first
	exits 127 pmcctl record ./absent
	[[ ! -e pmc.data.old ]]
	succeeds pmcctl record true
	cmp first pmc.data.old
	equal "$(stat -c %a pmc.data)" 600
}

test_only_samples_in_the_kernel() {
	succeeds pmcctl record -e instructions:uk -c 100003 --call-graph dwarf \
		"$CALLERS" system_calls 200000
	succeeds pmcctl report --folded
	between "$(stack_share "$START;system_calls;[^;]*getppid;[^;]*(SYSCALL|sysret)")" 70 100
	between "$(stack_share "$START;system_calls")" 85 100
}

run_tests "$@"
