#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A release's programs, against the current module, library and pmcctl.

# shellcheck source=selftests/released/lib.sh
. "${0%/*}/lib.sh"

# use_library DIR: make the release's dynamic programs load the libpmc.so.1 that is there.
use_library() {
	export LD_LIBRARY_PATH=$1
	succeeds env LD_TRACE_LOADED_OBJECTS=1 "$DYNAMIC/pmcctl"
	[[ $out == *"libpmc.so.1 => $1/libpmc.so.1 "* ]] || fail "another libpmc is loaded"
}

# counts_loops DIR: demand the right counts from its pmcctl and its timed-loop.
counts_loops() {
	succeeds "$1/pmcctl" stat -x, -e instructions,branches "$THREADS" 3 100000
	counted instructions THREADS_INSTRUCTIONS 3 100000
	counted branches THREADS_BRANCHES 3 100000
	succeeds "$1/examples/timed-loop" instructions,branches
	matches "$out" $'^3.00 instructions a turn\n1.00 branches a turn\n'
}

# collects_regions PMCCTL EXAMPLES: the markers may add 0.1% to each region.
collects_regions() {
	local path calls least

	succeeds "$1" stat -x, --regions -e instructions "$2/regions"
	while read -r path calls least; do
		matches "$err" $'\n'"region,,$path,[0-9],$calls,[0-9],instructions,,([0-9]+),"
		between "${BASH_REMATCH[1]}" "$least" $((least + least / 1000))
	done <<-END
		compile 20 18000000
		compile/parse 20 4000000
		compile/optimize 20 12000000
		link 1 2000000
	END
}

# reads_published PMCCTL EXAMPLES: the interpreter prints its own tally of what it publishes.
reads_published() {
	local name

	succeeds "$1" stat -x, -e app:bytecodes,app:gc-runs,app:gc-deferrals-max "$2/interpreter"
	for name in bytecodes gc-runs gc-deferrals-max; do
		matches "$out" "([0-9]+) $name"$'(\n|$)'
		equal "${BASH_REMATCH[1]}" "$(values "app:$name")"
	done
}

# Succeed if the file "exceptions" lists this test of this program for this release.
is_excepted() {
	holds "$HERE/../released/exceptions" $'\n'"${RELEASE}[[:blank:]]+$1[[:blank:]]+$2"$'(\n|$)'
}

# passes PROGRAM...: run the release's own test programs.
passes() {
	local program line planned results failed=()

	for program; do
		run "$DYNAMIC/selftests/$program"
		planned=none results=0
		while IFS= read -r line; do
			[[ ! $line =~ ^1\.\.([1-9][0-9]*) ]] || planned=${BASH_REMATCH[1]}
			[[ $line =~ ^(not\ )?ok\ [0-9]+\ (.*) ]] || continue
			results=$((results + 1))
			[[ $line == not* || $line == *'# SKIP'* ]] || continue
			is_excepted "$program" "${BASH_REMATCH[2]}" || failed+=("$program: $line")
		done <out
		[[ $results == "$planned" ]] || failed+=("$program: $results of $planned tests ran")
		grep -hvE '^(ok |# +(RUN|OK) )' out err >>log || true
	done
	rm out err
	((!${#failed[@]})) || fail "$(cat log && printf '%s\n' "${failed[@]}")"
}

test_raw_ioctls() {
	local instructions branches

	succeeds "$STATIC/examples/raw-ioctls"
	{ read -r instructions _ && read -r branches _; } <out
	near "$instructions" 2000000 1000
	near "$branches" 1000000 1000
}

test_the_released_library_counts() {
	counts_loops "$STATIC"
}

test_released_programs_count_with_the_current_library() {
	use_library "$CURRENT"
	counts_loops "$DYNAMIC"
	collects_regions "$DYNAMIC/pmcctl" "$DYNAMIC/examples"
	reads_published "$DYNAMIC/pmcctl" "$DYNAMIC/examples"
}

test_the_current_pmcctl_measures_released_programs() {
	collects_regions "$PMCCTL" "$STATIC/examples"
	reads_published "$PMCCTL" "$STATIC/examples"
}

test_the_released_pmcctl_measures_current_programs() {
	collects_regions "$STATIC/pmcctl" "$CURRENT/examples"
	reads_published "$STATIC/pmcctl" "$CURRENT/examples"
}

test_only_library_tests_with_the_current_library() {
	use_library "$CURRENT"
	passes lib_sets lib_read lib_clocks lib_regions lib_publish
}

test_only_library_tests_with_the_released_library() {
	use_library "$STATIC"
	passes lib_sets lib_read lib_clocks lib_regions lib_publish
}

test_only_driver_tests() {
	passes abi_sysfs header_only header_only32 structs malformed count rows sysfs page publish \
		sample_abi
}

run_for_each_release "$@"
