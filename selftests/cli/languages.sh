#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# libpmc from other languages: libpmc.hpp, and the examples for Google Benchmark and Python.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/lib.sh"

BUILT=${PMCCTL%/*}

# printed WORD: what follows that word on its line of the output.
printed() {
	matches "$out" $'(^|\n)'"$1 ([^"$'\n'"]*)" >&2
	echo "${BASH_REMATCH[2]}"
}

test_cxx() {
	succeeds pmcctl stat -x, --regions -e instructions "$BUILT/selftests/cxx"
	equal "$(printed no-ops)" '37 0 1'
	between "$(printed set-up)" 400 420
	between "$(printed result)" 200 5000
	between "$(printed branches)" 100000 100050
	matches "$(printed error)" "^22 unknown-event .*try 'instructions'"
	equal "$(printed thrown)" 42
	matches "$err" $'\nregion,,outer/x{300},1,1,.*\nregion,,outer/caught,1,1,.*\nregion,,apart,0,1,'
	lacks "$err" 'marker|incomplete'
}

test_google_benchmark() {
	local small large

	succeeds "$BUILT/examples/google-benchmark" --benchmark_min_time=0.02 --benchmark_format=csv
	matches "$out" $',"branches","instructions"\n"no_ops",[^\n]*,1(\\.00[0-9]*)?,39(\\.0[0-9]*)?\n'
	matches "$out" $'\n"sort_reversed/100",[^\n]*,([0-9]+)[.0-9]*\n'
	small=${BASH_REMATCH[1]}
	matches "$out" $'\n"sort_reversed/1000",[^\n]*,([0-9]+)[.0-9]*$'
	large=${BASH_REMATCH[1]}
	between "$large" $((10 * small)) $((20 * small))
}

test_python() {
	local counts

	export LD_LIBRARY_PATH=$BUILT
	succeeds pmcctl stat -x, --regions -e instructions,app:sums \
		"$HERE/../../tools/examples/python-ctypes.py"
	mapfile -t counts < <(cut -d ' ' -f 1 out)

	# Adding 1,000 more numbers takes a hundredth of what adding 100,000 does.
	near $((100 * (counts[1] - counts[0]))) "${counts[2]}" $((counts[2] / 20))
	matches "$err" $'\nregion,,sum,0,1,1,instructions,,([0-9]+),'
	between "${BASH_REMATCH[1]}" "${counts[2]}" $((counts[2] + 200000))
	matches "$err" $'\n1,,app:sums,'
}

test_only_without_the_module() {
	succeeds "$BUILT/examples/google-benchmark" --benchmark_filter=no_ops
	matches "$out" 'no_ops .*ERROR OCCURRED.*the pmc module is not loaded'
}

run_tests "$@"
