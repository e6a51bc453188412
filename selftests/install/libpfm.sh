#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# libpfm.sh trixie
#
# pmcctl on the profile "hybrid" with that release's libpfm4, which has a table for each core type.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/../cli/lib.sh"
# shellcheck source=selftests/install/inputs.sh
. "${0%/*}/inputs.sh"

LIBRARIES=$ROOTS/$1/usr/lib/x86_64-linux-gnu
P_CPU=0
E_CPU=1

export PMC_EVENT_DATA=/no/such/file

on_cpu() {
	taskset -c "$1" "$LIBRARIES/ld-linux-x86-64.so.2" --library-path "$LIBRARIES" "$PMCCTL" "${@:2}"
}

# counts_as CPU PMU NAME CODE: the emulator gives each code a count of its own.
counts_as() {
	succeeds on_cpu "$1" stat -x, -e "$2/$3,name=named/,$2/r$4,name=raw/" "$LOOP" 1000
	between "$(values raw)" 1 1000000
	equal "$(values named)" "$(values raw)"
}

test_both_tables_are_listed() {
	succeeds on_cpu $P_CPU list -x, --all
	matches "$out" $'\ncpu_core/BR_INST_RETIRED\\.COND/,model,yes'
	matches "$out" $'\ncpu_atom/BR_INST_RETIRED\\.COND/,model,yes'
}

test_each_type_gets_its_own_code() {
	counts_as $P_CPU cpu_core BR_INST_RETIRED.COND 11c4
	counts_as $E_CPU cpu_atom BR_INST_RETIRED.COND 7ec4
	counts_as $P_CPU cpu_core adl_glc::BR_INST_RETIRED.COND 11c4
}

test_the_other_types_name_is_refused() {
	local event

	for event in cpu_core/{BR_INST_RETIRED.JCC,adl_grt::BR_INST_RETIRED.COND}/ \
		BR_INST_RETIRED.JCC; do
		refuses 125 'only one core type has .*; write cpu_atom/' \
			on_cpu $P_CPU stat -e "$event" true
	done
	refuses 125 'write cpu_core/UOPS_EXECUTED.THREAD/' \
		on_cpu $E_CPU stat -e cpu_atom/UOPS_EXECUTED.THREAD/ true
}

test_a_name_needs_a_type_unless_it_is_architectural() {
	refuses 125 'differs by core type' on_cpu $P_CPU stat -e BR_INST_RETIRED.COND true
	succeeds on_cpu $E_CPU stat -x, -e BR_INST_RETIRED.ALL_BRANCHES "$LOOP" 1000
	counted BR_INST_RETIRED.ALL_BRANCHES LOOP_BRANCHES 1000
}

run_tests "${@:2}"
