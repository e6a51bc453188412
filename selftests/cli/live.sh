#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# pmcctl stat on running tasks and on CPUs, and its timing.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/lib.sh"

test_attach_process() {
	start_gated 8 100000
	background_stat -x, -e instructions -p "$gated,$gated"
	open_gate 8
	finish 0
	equal "$(values instructions)" $((8 * $(known GATED_INSTRUCTIONS 100000)))
}

test_attach_thread() {
	start_gated 3 100000
	background_stat -x, -e instructions -t "$gated"
	open_gate 3
	finish 0
	counted instructions GATED_INSTRUCTIONS 100000
}

test_command_only_sets_the_duration() {
	start_gated 1 1
	succeeds pmcctl stat -x, -e instructions -p "$gated" "$LOOP" 1000
	equal "$(values instructions)" 0
}

test_missing_targets() {
	refuses 125 'process 4000000: there is no such task' pmcctl stat -p 4000000
	refuses 125 'CPU 99: there is no such' pmcctl stat -C 0,99 true
	refuses 125 'range of CPUs' pmcctl stat -C 1-0 true
}

test_per_thread() {
	local child

	child=$(known CHILD_INSTRUCTIONS 1000)
	succeeds pmcctl stat -x, --per-thread -e instructions "$FORKS" 3 1000
	matches "$(values instructions)" "^[0-9]+"$'\n'"$child"$'\n'"$child"$'\n'"$child\$"
	equal "$(total instructions)" "$(known FORKS_INSTRUCTIONS 3 1000)"
	matches "$err" '^forks-[0-9]+,'
}

test_a_row_that_is_incomplete_itself_needs_no_warning() {
	share_device
	install -m 4755 "$LOOP" set-id
	succeeds "${NOBODY[@]}" pmcctl stat -x, --per-thread -e instructions env ./set-id 1
	matches "$err" 'instructions,.*,incomplete: '
	lacks "$err" 'rows do not show'
}

# Idle recordings leave a user under 512 KiB of the 64 MiB, on two CPUs.
spend_quota() {
	local kib

	share_device
	for kib in 16384 8192 4096 2048 1024 512 256; do
		"${NOBODY[@]}" sleep 600 &
		await holds /proc/$!/comm sleep
		"${NOBODY[@]}" pmcctl record -o $kib.data --ring-size $kib -p $! &
		await test -e $kib.data
	done
}

test_rows_when_the_quota_runs_out() {
	local clocks

	printf -v clocks 'task-clock,%.0s' {1..64}
	spend_quota
	refuses 125 'share of kernel memory; give a smaller --ring-size' \
		"${NOBODY[@]}" pmcctl record --ring-size 1024 true
	# shellcheck disable=SC2016 # for the inner shell
	succeeds "${NOBODY[@]}" pmcctl stat -x, -o rows --per-thread -e "$clocks" \
		sh -c 'kill -STOP $PPID; "$0" 300 1; kill -CONT $PPID' "$THREADS"
	between $(($(grep -c ^threads- rows) / 64)) 1 299
	matches "$err" '^pmcctl: the rows do not show .*incomplete: .*share of kernel memory[^:]*$'
}

test_cpus() {
	local loop turns=20000000

	loop=$(known LOOP_INSTRUCTIONS $turns)
	succeeds pmcctl stat -x, -a -A -e instructions:u \
		taskset -c 1 pmcctl stat -x, -o inner -e instructions "$LOOP" $turns
	equal "$(values instructions inner)" "$loop"
	matches "$err" $'^CPU0,([0-9]+),[^\n]*\nCPU1,([0-9]+),'
	set -- "${BASH_REMATCH[@]}"
	between "$2" 0 2000000
	between "$3" "$loop" $((loop + 2000000))
	succeeds pmcctl stat -j -a -C 1 -A -e instructions true
	matches "$err" '^\{"cpu":"1",[^{]*"mode":"user\+kernel"\}$'
}

test_intervals_add_up() {
	local expected

	expected=$(known LOOP_INSTRUCTIONS 50000000)
	succeeds pmcctl stat -x, -I 10 --summary -e instructions "$LOOP" 50000000
	matches "$err" $'^( +[0-9]+\\.[0-9]{9},[0-9]+,,instructions,[^\n]*\n){3,} +summary,'"$expected,"
	equal "$(total instructions)" $((2 * expected))
}

test_intervals_of_threads_add_up() {
	succeeds pmcctl stat -x, -I 10 --per-thread -e instructions "$FORKS" 10 3000000
	equal "$(total instructions)" "$(known FORKS_INSTRUCTIONS 10 3000000)"
}

test_interval_count() {
	succeeds pmcctl stat -j -I 20 --interval-count 3 -e cs
	matches "$err" $'^(\\{"interval":[0-9]+\\.[0-9]{9},"counter-value"[^\n]*\n?){3}$'
}

# shellcheck disable=SC2016 # for the inner shell
SLEEPER=(sh -c 'echo $$ >pid; exec sleep 600')

has_ended() {
	! holds "/proc/$1/stat" '\) [^Z]'
}

# stalled_stat: start pmcctl stat -I with a reader, on descriptor 7, that takes nothing.
stalled_stat() {
	local clocks

	printf -v clocks 'task-clock,%.0s' {1..64}
	mkfifo pipe
	exec 7<>pipe
	pmcctl stat -j -I 1 -o pipe -e "$clocks" "${SLEEPER[@]}" >out 2>err 7<&- &
	job=$!
	await holds pid '[0-9]'
	await holds /proc/$job/wchan pipe_write
}

test_stalled_reader() {
	stalled_stat
	kill -TERM "$job"
	await has_ended "$job"
	finish 143
	await has_ended "$(<pid)"
}

test_reader_that_goes_away() {
	stalled_stat
	exec 7<&-
	finish 141
	await has_ended "$(<pid)"
}

test_full_disk_ends_the_command() {
	exits 125 pmcctl stat -j -I 2000 -e cs -o /dev/full "${SLEEPER[@]}"
	matches "$err" 'No space left'
	await has_ended "$(<pid)"
}

test_timeout() {
	exits 143 pmcctl stat -x, --timeout 200 -e instructions "$LOOP" 0
	between "$(values instructions)" 1 10000000000
}

test_delay() {
	succeeds pmcctl stat -x, -D 60000 -e instructions "$LOOP" 1000
	matches "$err" '^<not counted>,,instructions,.*,not-counted: disabled$'
	start_gated 1 1000
	background_stat -x, -D 100 -e instructions -p "$gated"
	open_gate 1
	finish 0
	counted instructions GATED_INSTRUCTIONS 1000
	exits 143 pmcctl stat -x, -D 200 --timeout 100 -e instructions "$LOOP" 0
	between "$(values instructions)" 1 10000000000
}

order() {
	local reply

	printf '%b' "$1" >orders
	read -rd '' -t 30 reply <>replies
	equal "$reply" ack
}

test_control() {
	mkfifo orders replies
	start_gated 3 100000
	background pmcctl stat -x, -D -1 --control fifo:orders,replies -e instructions -p "$gated"
	order 'ping\n'
	open_gate 1
	await threads_left 2
	order ' Enable\r\n'
	open_gate 1
	await threads_left 1
	order 'disable\n'
	open_gate 1
	finish 0
	counted instructions GATED_INSTRUCTIONS 100000
}

# The first thread of a process stays as a zombie.
threads_left() {
	local task count=0

	for task in /proc/"$gated"/task/*; do
		if holds "$task/stat" '\) [^Z]'; then
			count=$((count + 1))
		fi
	done
	((count == $1))
}

test_control_as_people_type_it() {
	local blanks

	printf -v blanks '%40s' ''
	mkfifo orders replies
	start_gated 1 100000
	background pmcctl stat -x, -D -1 --control fifo:orders,replies -e instructions -p "$gated"
	order '\xef\xbb\xbfping\r'
	order "${blanks}enable\n"
	order "disable${blanks}\033later\n"
	open_gate 1
	finish 0
	counted instructions GATED_INSTRUCTIONS 100000
	matches "$err" "^pmcctl: --control takes .*, not 'disable \\?later'"$'\n[^\n]*$'
}

test_control_by_descriptor() {
	mkfifo orders replies
	# shellcheck disable=SC2016 # for the inner shell
	succeeds pmcctl stat -x, -D -1 --control fd:8,9 -e instructions \
		sh -c 'echo enable >&8; head -c 5 <&9; "$0" 10000000' "$LOOP" 8<>orders 9<>replies
	printf 'ack\n\0' | cmp - out
	between "$(values instructions)" 20000000 21000000
	refuses 125 'not a FIFO' pmcctl stat --control fifo:/dev/null true
}

test_interrupt() {
	background_stat -x, -e instructions "$LOOP" 0
	await holds $SYSFS/sets/test/counts/instructions '^[1-9]'
	kill -INT "$job"
	finish 130
	between "$(values instructions)" 1 100000000000

	background_stat -x, -e instructions -a
	kill -INT "$job"
	finish 0
	between "$(values instructions)" 1 100000000000
}

test_ctrl_c_on_a_terminal() {
	{
		await holds $SYSFS/sets/test/counts/instructions '^[1-9]'
		printf '\003'
	} | script -qc "exec pmcctl stat --name test -e instructions $LOOP 0" /dev/null >out
	matches "$(<out)" 'Interrupt.*[0-9] +instructions'
}

test_holder_is_named() {
	background_stat -a -e "$(raw_events "$(<$SYSFS/pmu/general_counters)")"
	pmcctl stat -e branches touch ran 2>refusal && fail "two sets had one counter"
	matches "$(<refusal)" "set 'test' of pmcctl, pid $job"
	[[ ! -e ran ]]
}

test_foreign_write_is_labelled() {
	local global_control=$((0x38f))

	[[ $PMC_PROFILE != zen4 ]] || global_control=$((0xc0000301))
	succeeds pmcctl stat -x, -C 1 -e branches dd if=/dev/zero of=/dev/cpu/1/msr bs=8 count=1 \
		seek=$global_control oflag=seek_bytes conv=notrunc status=none
	matches "$err" '^<not counted>,,branches,.*,invalid: foreign-write$'
}

# Long enough for the rows to be collected several times.
test_only_many_children() {
	succeeds pmcctl stat -x, --per-thread -e instructions "$FORKS" 2000 10
	equal "$(awk -F, '{ sum += $2 } END { print NR, sum }' err)" \
		"2001 $(known FORKS_INSTRUCTIONS 2000 10)"
}

# While pmcctl is stopped it collects no rows, and the driver keeps 16,384.
test_only_lost_rows() {
	# shellcheck disable=SC2016 # for the inner shell
	succeeds pmcctl stat -x, -o rows --per-thread -e instructions bash -c \
		'kill -STOP $PPID; for i in {1..33}; do "$0" 500 1; done; kill -CONT $PPID' "$THREADS"
	matches "$err" '^pmcctl: the rows leave out ([0-9]+) threads, because too many exited at once$'
	# The shell has a row too if pmcctl has made room by the time that it exits.
	equal $((BASH_REMATCH[1] + $(grep -c ,instructions, rows))) $((33 * 500 + 1))
	equal "$(grep -c ^threads- rows)" 16384
}

test_only_hybrid() {
	succeeds pmcctl stat -x, -e instructions,cpu_core/instructions/,cpu_atom/instructions/ \
		taskset -c 0 taskset -c 1 "$LOOP" 1000000
	equal "$(values instructions)" \
		$(($(values cpu_core/instructions/) + $(values cpu_atom/instructions/)))
	succeeds taskset -c 1 pmcctl stat -x, -e cpu_core/r1a8/,BR_NTK "$LOOP" 1000
	matches "$err" ',BR_NTK,.*,(partial|not-counted): other-core-type$'
	exits 4 taskset -c 1 pmcctl compare -r 2 -e cs --fail-if 'BR_NTK>1%' true true
}

# Only one core type has BR_NTK, so it is partial. It is rotated too, so its value is scaled.
# Instructions have a fixed counter on both core types, and stay exact.
test_only_partial_and_estimated() {
	local events=BR_NTK,instructions i count

	for i in {1..8}; do
		events+=,cpu_core/r${i}a8/,cpu_atom/r${i}a8/
	done
	count=(--rotate -e "$events" -M 'twice=2*BR_NTK'
		sh -c "taskset -c 0 $LOOP 50000000; taskset -c 1 $LOOP 50000000")
	succeeds pmcctl stat "${count[@]}"
	matches "$err" ' BR_NTK +user +# estimated from [0-9.]+% of the time; partial: '
	matches "$err" ' twice +# estimated; partial: '
	succeeds pmcctl stat -j -r 2 "${count[@]}"
	json err 'all(first, last; .status == "partial" and .reason == "other-core-type"
			and .marks == ["estimated", "partial"])
		and (.[1] | .status == "exact" and .marks == null)'
	succeeds pmcctl stat -x, "${count[@]}"
	matches "$err" $'^[0-9]+,,BR_NTK,[0-9]+,[0-9.]+,,partial: other-core-type\n'

	succeeds pmcctl compare -j -r 2 -w 0 -e BR_NTK,instructions \
		"sh -c 'taskset -c 0 true; taskset -c 1 true'"
	json out '.[0].commands[0].results | map(.marks) == [["partial"], null, null]'
}

run_tests "$@"
