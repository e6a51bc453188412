#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# pmcctl record, and what report makes of its profiles.
# shellcheck source=lib.sh
. "${0%/*}/lib.sh"

# Some 800 samples, far enough apart that the rate limit does not coarsen them.
TURNS=5000000
PERIOD=1000003
RECORD=(pmcctl record -e instructions -c "$PERIOD")
INTERPRETER=${PMCCTL%/*}/examples/interpreter

# profile_of COMMAND...: record it, and leave the report by function in out.
profile_of() {
	succeeds "${RECORD[@]}" "$@"
	succeeds pmcctl report
}

# cell TYPE NAME: the sum of a cell over the records of a type in the file "records".
cell() {
	awk -v type="$1" -v name="$2=" '$3 == type {
		for (i = 6; i <= NF; i++)
			if (index($i, name) == 1)
				sum += substr($i, length(name) + 1)
	} END { printf "%.0f\n", sum }' records
}

has_grown_to() {
	[[ -e pmc.data ]] && (($(stat -c %s pmc.data) >= $1))
}

# record_a_while ARGUMENT...: record until there are some 2,000 samples, then interrupt.
record_a_while() {
	background "${RECORD[@]}" "$@"
	await has_grown_to 128000
	kill -INT "$job"
	finish 0
}

test_a_pie_program() {
	profile_of -g "$SPLIT" functions $TURNS
	seven_to_three " seven +$SPLIT" " three +$SPLIT"
	succeeds pmcctl report --by line
	seven_to_three "/split.c:$(spin_line seven) " "/split.c:$(spin_line three) "
	succeeds pmcctl report --folded
	matches "$out" $'(^|\n)split;[^ ]*main;functions;seven [0-9]+'
	equal "$(stat -c %a pmc.data)" 600
}

test_a_program_at_a_fixed_address_by_default() {
	succeeds pmcctl record "$SPLIT-fixed" functions $TURNS
	matches "$err" '^pmcctl: wrote [0-9]+ samples of cycles, one every 1,000,003 events to pmc.data$'
	succeeds pmcctl report
	seven_to_three
}

test_libraries_that_follow_each_other_at_one_address() {
	profile_of "$SPLIT" libraries $TURNS
	seven_to_three ' seven .*/libseven.so' ' three .*/libthree.so'
}

test_a_caller_that_another_thread_replaces() {
	succeeds "${RECORD[@]}" -g "$SPLIT" swapped-callers $TURNS
	succeeds pmcctl report --folded --by object
	between "$(awk '/libseven.*split/ { seven += $2 } /libthree.*split/ { three += $2 }
		END { print int(1000 * three / (seven + three)) }' out)" 290 310
}

# The guest's own root is an overlay too, but its lower layer has the same paths.
test_a_program_on_overlayfs() {
	local root=/run/overlay.$BASHPID

	mkdir -p $root/{lower,upper,work,merged}
	cp "$SPLIT" $root/lower/program
	mount -t overlay overlay -o lowerdir=$root/lower,upperdir=$root/upper,workdir=$root/work \
		$root/merged
	profile_of $root/merged/program functions $TURNS
	seven_to_three " seven +$root/merged/program" " three +$root/merged/program"
	equal "$err" ''
}

# All have ended before pmcctl, which is stopped meanwhile, can look at any.
test_short_lived_children() {
	# shellcheck disable=SC2016 # for the inner shell
	profile_of sh -c 'kill -STOP $PPID; "$@"; "$@"; "$@"; kill -CONT $PPID' - \
		"$SPLIT" children $((TURNS / 2))
	seven_to_three
}

test_threads() {
	succeeds "${RECORD[@]}" "$SPLIT" threads $TURNS
	succeeds pmcctl report --by thread
	seven_to_three
}

test_generated_code() {
	succeeds "${RECORD[@]}" "$SPLIT" jit $TURNS
	at_exit rm "$out"
	succeeds pmcctl report
	seven_to_three 'jitted seven +\[jit\]' 'jitted three +\[jit\]'
}

test_each_thread_and_child_has_its_own_site() {
	succeeds "${RECORD[@]}" "$SPLIT" sites $TURNS
	succeeds pmcctl report --by site
	seven_to_three method@7 method@3
}

test_two_bytecodes_of_the_interpreter() {
	succeeds "${RECORD[@]}" "$INTERPRETER" --hash
	succeeds pmcctl report --by site
	seven_to_three ' hash@1 ' ' hash@2 '
}

test_the_interpreters_own_records() {
	succeeds pmcctl record "$INTERPRETER"
	succeeds pmcctl report --by site
	matches "$out" 'garbage@29 +branch to 3: taken 14997, not taken 3'
}

test_a_running_process_that_named_its_methods_earlier() {
	"$SPLIT" sites-for-ever 123456 >ready &
	await holds ready ready
	record_a_while -p $!
	succeeds pmcctl report
	seven_to_three
	succeeds pmcctl report --by site
	seven_to_three method@7 method@3
}

test_a_runtime_in_a_pid_namespace() {
	unshare --pid --fork --kill-child "$SPLIT" sites-for-ever 123456 >ready &
	await holds ready ready
	record_a_while -p "$(pgrep -P $!)"
	succeeds pmcctl report --by site
	seven_to_three method@7 method@3
}

test_it_ends_with_the_process_it_follows() {
	start_gated 2 50000000
	background "${RECORD[@]}" -p "$gated"
	await has_grown_to 1
	open_gate 2
	finish 0
	pmcctl dump >records
	between $(($(cell sample periods) + $(cell loss lost))) 198 200
}

test_a_user_without_privilege() {
	share_device
	succeeds "${NOBODY[@]}" "${RECORD[@]}" -g "$SPLIT" sites $TURNS
	succeeds pmcctl report --by site
	seven_to_three method@7 method@3
	refuses 125 CAP_PERFMON "${NOBODY[@]}" pmcctl record -e cycles:k true
	refuses 125 CAP_PERFMON "${NOBODY[@]}" pmcctl record -a true
}

test_a_set_id_program_leaves_no_trace() {
	share_device
	mkdir disk
	mount -t tmpfs none disk
	at_exit umount disk
	install -m 4755 -o 4002 "$SPLIT" disk/guarded
	succeeds "${NOBODY[@]}" "${RECORD[@]}" disk/guarded functions $TURNS
	matches "$err" 'wrote 0 samples.*incomplete: a target ran a privileged program'
	succeeds pmcctl dump
	lacks "$out" ' (sample|map) '
}

test_a_full_ring_is_told_and_accounted_for() {
	local periods

	# shellcheck disable=SC2016 # for the inner shell
	succeeds "${RECORD[@]}" --ring-size 8 sh -c 'kill -STOP $PPID; "$@"; kill -CONT $PPID' - \
		"$SPLIT" functions $TURNS
	matches "$err" '[0-9]+ samples lost'
	pmcctl dump >records
	periods=$(($(cell total value) / PERIOD))
	between $(($(grep -c ' sample ' records) + $(cell loss lost) + $(cell loss throttled))) \
		$((periods - 2)) $periods
	matches "$(tail -n 1 records)" ' end trap=none flags=lost'
}

test_a_full_disk_is_reported() {
	mkdir disk
	mount -t tmpfs -o size=16k none disk
	at_exit umount disk
	refuses 125 'cannot write disk/profile: No space left' \
		"${RECORD[@]}" -o disk/profile "$SPLIT" for-ever $TURNS
	succeeds pmcctl report -i disk/profile
	matches "$err" truncated
	matches "$out" ' seven '
}

test_a_killed_recording_keeps_what_it_had() {
	"$SPLIT" for-ever 123456 &
	background "${RECORD[@]}" -p $!
	await has_grown_to 128000
	kill -KILL "$job"
	finish 137
	succeeds pmcctl report
	matches "$err" truncated
	seven_to_three
}

test_a_profile_through_a_pipe() {
	pmcctl record -o - echo noise 2>err | pmcctl dump -i - >records
	matches "$(<err)" '^noise'
	matches "$(tail -n 1 records)" ' end '
}

test_no_sample_is_called_precise() {
	local event

	for event in '{cycles}:P' cpu/cycles,name=c/upp cycles:p; do
		succeeds pmcctl record -e "$event" "$LOOP" 1000
		matches "$err" 'are not precise'
	done
	succeeds pmcctl report
	matches "$err" "'cycles:p' are not precise"
	succeeds pmcctl record -e cpu/cycles,name=up/u "$LOOP" 1000
	lacks "$err" precise
}

test_statuses_and_mistakes() {
	exits 127 pmcctl record ./absent
	[[ ! -e pmc.data ]]
	exits 7 pmcctl record sh -c 'exit 7'
	cp pmc.data earlier
	exits 127 pmcctl record ./absent
	refuses 125 "cannot sample 'task-clock'" pmcctl record -e task-clock true
	refuses 125 'one event' pmcctl record -e cycles,branches true
	refuses 125 'from 1000 to' pmcctl record -c 999 true
	refuses 125 'name a command' pmcctl record
	refuses 125 'cannot write no/folder' pmcctl record -o no/folder touch ran
	[[ ! -e ran ]]
	cmp pmc.data earlier
}

test_only_the_kernel_and_its_callers() {
	succeeds pmcctl record -e instructions:k -c 100003 -g "$SPLIT" system-calls 300000
	succeeds pmcctl report
	between "$(share '\[kernel\]')" 9000 10100
	between "$(share '\[unknown\]')" 0 100
	succeeds pmcctl report --folded
	matches "$out" 'split;[^ ]*main;[^ ]*getppid;entry_SYSCALL_64[^ ]*;do_syscall_64'
}

test_only_both_core_types() {
	# shellcheck disable=SC2016 # for the inner shell
	profile_of sh -c 'taskset -c 0 "$@"; taskset -c 1 "$@"' - "$SPLIT" functions $TURNS
	seven_to_three
	pmcctl dump >records
	near "$(awk '/ cpu=1 / && sub(/.*periods=/, "") { sum += $1 } END { print sum }' records)" \
		800 20000
}

test_only_across_a_suspend() {
	# shellcheck disable=SC2016 # for the inner shell
	succeeds "${RECORD[@]}" -a sh -c 'rtcwake -m mem -s 2 && "$@"' - "$SPLIT" functions $TURNS
	succeeds pmcctl report --folded
	near "$(sed -n 's/^split;seven //p' out)" 560 20000
}

test_only_all_cpus() {
	local seven three

	profile_of -a "$SPLIT" functions $TURNS
	seven=$(share ' seven ') three=$(share ' three ')
	between $((10000 * seven / (seven + three))) 6900 7100
	matches "$out" '\[kernel\]'
}

test_only_the_least_period_on_all_cpus() {
	"$SPLIT" for-ever $TURNS &
	background pmcctl record -a -g -c 1000
	await has_grown_to 200000
	kill -TERM "$job"
	finish 0
	matches "$err" '[0-9,]+ samples throttled, so shares are estimates'
}

# A real program with symbols and a wide profile.
test_only_shares_agree_with_perf() {
	local program=(pmcctl report -i large --by object --svg -o /dev/null) percent name compared=0

	"$PROGRAMS/many" 20000 large
	# Or perf would take the emulator's slow interrupts as a reason to drop samples.
	set_file /proc/sys/kernel/perf_cpu_time_max_percent 0
	# And it would spend minutes on the kernel's symbols and modules.
	mount --bind /dev/null /proc/kallsyms
	at_exit umount /proc/kallsyms
	mount --mkdir -t tmpfs none /lib/modules
	at_exit umount /lib/modules
	perf record -q -N -B --no-bpf-event -o perf.data -e instructions:u -c 20011 "${program[@]}"
	perf report -q -i perf.data --stdio --sort symbol --dsos pmcctl --percentage absolute >by-perf
	succeeds pmcctl record -e instructions -c 20011 "${program[@]}"
	succeeds pmcctl report --no-inline
	while read -r percent _ name _ && ((compared < 4)); do
		percent=$((10#${percent//[.%]/}))
		between "$(share " $name ")" $((percent - 200)) $((percent + 200))
		((percent > 200 && ++compared))
	done <by-perf
	equal $compared 4
}

run_tests "$@"
