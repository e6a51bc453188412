#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# export.sh [--all-perfs] [TEST...]: pmcctl report --perf-data, read on the host by the installed
# perf, or by the oldest and the newest too.
# shellcheck source=stacks.sh
. "${0%/*}/stacks.sh"

BASE=0x400000
PERFS=(perf)

# perf_says COMMAND ARGUMENT...: of perf.data, with no warning.
perf_says() {
	HOME=$PWD succeeds "$perf" "$1" -i perf.data "${@:2}"
	equal "$err" ''
	out=$(grep -v '^#' out | tr -s ' \t' ' ' | sed 's/^ //; s/ $//; /^$/d')
}

# for_each_perf CHECK: export pmc.data, and run the check with each perf in $perf.
for_each_perf() {
	local perf

	pmcctl report --perf-data -o perf.data
	for perf in "${PERFS[@]}"; do
		echo "with $perf:"
		"$1"
	done
}

# at FUNCTION FILE: an address in it, if the file is mapped at BASE.
at() {
	echo $((BASE + 0x$(nm "$2" | sed -n "s/ [tT] $1\$//p") + 1))
}

check_functions() {
	perf_says report --stdio --children -g none --sort comm,dso,sym
	equal "$out" "100.00% 0.00% prog split [.] main
70.00% 70.00% prog split [.] seven
30.00% 30.00% prog split [.] three"
	matches "$(<out)" "Samples: 10 +of event 'cycles'.*Event count \(approx.\): 10000"
	perf_says script -F comm,pid,tid,period,event,ip,sym
	matches "$out" $'^prog 50/50 1000 cycles:\n[0-9a-f]+ seven\n[0-9a-f]+ main\n'
	perf_says annotate --stdio seven
	matches "$out" '100.00 : [0-9a-f]+: [a-z]'
}

test_report_script_and_annotate() {
	local turn

	# Only the start of an instruction can be annotated.
	turn=$(objdump --disassemble=seven "$SPLIT" | awk '/\tdec/ { print $1; exit }')
	{
		echo 'event 0 1 0 1000 :cycles'
		echo 'comm 0 1 50 50 :prog'
		echo "map $BASE 1 50 0x100000 0 1 :$SPLIT"
		yes "sample $((BASE + 0x${turn%:})) 2 50 50 0 1 0 $(at main "$SPLIT")" | head -n 7
		yes "sample $(at three "$SPLIT") 3 50 50 0 1 0 $(at main "$SPLIT")" | head -n 3
	} | "$PROGRAMS/compose" pmc.data
	for_each_perf check_functions
	equal "$(stat -c %a perf.data)" 600
	pmcctl report --perf-data -o - | cmp - perf.data
}

check_history() {
	perf_says script -F comm,pid,period,ip,sym
	diff <(cut -d' ' -f1-3,5 <<<"$out") - <<-EOF
		first 50 1 seven
		first 50 2 seven
		second 50 3 three
		child 51 4 seven
		second 50 5 [unknown]
		second 50 6 [unknown]
	EOF
}

# A sample before its list, a library in another's place, a child, an unchecked sample, and an exec.
test_an_address_means_what_it_does_to_report() {
	local address

	address=$(at seven "$PROGRAMS/libseven.so")
	tac <<-EOF | "$PROGRAMS/compose" pmc.data
		comm 0 1 50 50 :first
		sample $address 9 50 50 0 1 0
		map $BASE 10 50 0x100000 0 1 :$PROGRAMS/libseven.so
		sample $address 10 50 50 0 2 0
		fork 0 15 51 50
		comm 0 15 51 51 :child
		comm 0 19 50 50 :second
		map $BASE 20 50 0x100000 0 2 :$PROGRAMS/libthree.so
		sample $address 20 50 50 1 3 0
		sample $address 25 51 51 0 4 0
		sample/0x800 $address 26 50 50 0 5 0
		exec 0 30 50
		sample $address 31 50 50 0 6 0
	EOF
	for_each_perf check_history
}

check_no_names() {
	HOME=$PWD succeeds "$perf" report -i perf.data --stdio --sort dso,sym
	matches "$out" '100.00% +split +\[\.\] 0x'
}

test_perf_does_not_name_another_build() {
	"$PROGRAMS/compose" pmc.data <<-EOF
		build-id 0 1 0 1 20 1 2 3 0 :$SPLIT
		map $BASE 1 50 0x100000 0 1 :$SPLIT
		sample $(at seven "$SPLIT") 2 50 50 0 1 0
	EOF
	for_each_perf check_no_names
}

check_generated_code() {
	perf_says report --stdio --sort sym
	equal "$out" '100.00% [.] jitted'
}

test_generated_code() {
	local pid=$((5000000 + BASHPID))

	"$PROGRAMS/compose" pmc.data <<-EOF
		symbol 0x70001000 1 $pid 0x20 :jitted
		sample 0x70001010 2 $pid $pid 0 1 0
	EOF
	succeeds pmcctl report --perf-data -o perf.data
	matches "$err" "perf will not name generated code: /tmp/perf-$pid.map"
	at_exit rm "/tmp/perf-$pid.map"
	echo '70001000 20 jitted' >"/tmp/perf-$pid.map"
	for_each_perf check_generated_code
}

check_kernel() {
	perf_says script --kallsyms kallsyms -F ip,sym
	equal "$(cut -d' ' -f2 <<<"$out" | xargs)" 'helper do_syscall_64 main'
}

# The kernel has moved since it was sampled, as it does at each boot, and has two called helper.
test_the_kernel_after_another_boot() {
	"$PROGRAMS/compose" pmc.data <<-EOF
		map $BASE 1 50 0x100000 0 1 :$SPLIT
		symbol/0x200 0xffffffff81002000 0 0 0x1000 :do_syscall_64
		symbol/0x200 0xffffffff81003000 0 0 0x1000 :helper
		sample/0x200 0xffffffff81003010 2 50 50 0 1 0 0xffffffff81002010 $(at main "$SPLIT")
	EOF
	printf 'ffffffff9500%s\n' '0000 T _text' '1000 t helper' '2000 T do_syscall_64' \
		'3000 t helper' '4000 T other' '5000 T _etext' >kallsyms
	for_each_perf check_kernel
}

check_losses() {
	HOME=$PWD succeeds "$perf" report -i perf.data --stdio
	matches "$out" 'Total Lost Samples: 12'
}

test_losses_and_extremes() {
	"$PROGRAMS/compose" pmc.data <<-EOF
		loss/1 0 2 0 0 12 0 0
		sample 0 2 0 0 0 1 0 0xfffffffffffffe00 0xffffffffffffffff $(seq -s ' ' 4096 12276)
	EOF
	for_each_perf check_losses
	"$PROGRAMS/compose" pmc.data </dev/null
	pmcctl report --perf-data -o perf.data
	succeeds perf script -i perf.data
}

test_mistakes() {
	profile pmc.data <<<'1 prog;main'
	refuses 2 'as in -o perf.data' pmcctl report --perf-data
	refuses 2 'a file of its own' pmcctl report --perf-data -o perf.data --append
	refuses 2 'choose one' pmcctl report --perf-data -o perf.data -j
	refuses 2 'takes only -i and -o' pmcctl report --perf-data -o perf.data --children
	refuses 2 'the profile itself' pmcctl report --perf-data -o pmc.data
	[[ ! -e perf.data ]]
	exits 4 pmcctl report --perf-data -o /dev/full
}

# Both give "SAMPLES THREAD FUNCTION" for the functions that have more than a few samples. Of two
# aliases in the C library they may choose either, so leading underscores are left out.
check_recording() {
	HOME=$PWD succeeds "$perf" report -i perf.data --kallsyms kallsyms --stdio --no-children \
		--no-inline -g none -F sample,comm,sym
	sed -En 's/^ *([0-9]{2,}) +([^ ]+) +\[.\] _*(.*[^ ]) *$/\1 \2 \3/p' out | sort | diff expected -
	HOME=$PWD succeeds "$perf" script -i perf.data --kallsyms kallsyms --no-inline -F ip,sym
	matches "$(awk '{ printf "%s;", $2 }' out)" ';do_syscall_64;entry_SYSCALL_64[a-z_]*;[_A-Za-z]*getppid;'
	HOME=$PWD succeeds "$perf" annotate -i perf.data --stdio --dsos split seven
	matches "$out" ' [1-9][0-9]*\.[0-9]+ +: +[0-9a-f]+: +(dec|jne|nop)'
}

# The guest's pids are set high, so that the JIT's map has a name that no process here is using.
test_only_a_recording() {
	local map

	cat >script <<-EOF
		for mode in children threads jit; do $SPLIT \$mode 200000; done
		$SPLIT system-calls 30000
	EOF
	"$HERE/../vm/run" --no-build --share "$PWD" -- sh -c "cd \$PMC_SHARE &&
		echo 4194304 >/proc/sys/kernel/pid_max &&
		echo $((4000000 + BASHPID % 190000)) >/proc/sys/kernel/ns_last_pid &&
		pmcctl record -e instructions:uk -c 100003 -g sh script &&
		cp /tmp/perf-4??????.map /proc/kallsyms ."
	for map in perf-*.map; do
		cp -n "$map" /tmp
		at_exit rm "/tmp/$map"
	done
	pmcctl report --sort comm,symbol -x $'\t' |
		awk -F '\t' '$2 > 9 { sub(/^_+/, "", $4); print $2, $6, $4 }' | sort >expected
	matches "$(<expected)" ' seven seven.*'
	matches "$(<expected)" ' split three'
	matches "$(<expected)" ' split jitted seven'
	matches "$(<expected)" ' split [_a-z0-9]*(syscall|SYSCALL)'
	for_each_perf check_recording
}

if [[ ${1-} == --all-perfs ]]; then
	PERFS+=("$("$HERE/../vm/perf" oldest)" "$("$HERE/../vm/perf" newest)")
	shift
fi
run_tests "$@"
