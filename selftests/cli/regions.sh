#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# pmcctl stat --regions with metrics, repeats and passes, flat and net.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/lib.sh"

MARKED=${PMCCTL%/*}/selftests/marked

# row PATH EVENT: set $calls, $threads, $inclusive, $self and $rest from stat's CSV.
row() {
	matches "$err" $'\n'"region,,$1,[0-9]+,([0-9.]+),([0-9.]+),$2,[a-z]*,([^,]*),([^,]*),([^"$'\n'"]*)"
	calls=${BASH_REMATCH[1]} threads=${BASH_REMATCH[2]}
	inclusive=${BASH_REMATCH[3]} self=${BASH_REMATCH[4]} rest=${BASH_REMATCH[5]}
}

# costs VALUE WORK: demand that much work, and at most 1% more for the markers.
costs() {
	between "$1" "$2" $(($2 + $2 / 100))
}

# first_then FIRST LATER: set $command to one that has those markers in its first and later runs.
first_then() {
	rm -f ran
	command=(sh -c "[ -e ran ] && exec $MARKED $2; : >ran; exec $MARKED $1")
}

test_metrics() {
	succeeds pmcctl stat -x, --regions -M ipc,work=instructions/1e6,rate=cycles/duration_time \
		"$MARKED" +outer 1000000 +inner 3000000 -inner -outer
	row outer work
	matches "$inclusive $self $rest" '^8\.0[0-9]{5} 2\.0[0-9]{5} $'
	row outer/inner ipc
	matches "$inclusive" '^0\.666[67]'
	row outer rate
	equal "$inclusive,$rest" '<not counted>,not-counted: missing-input'

	succeeds pmcctl stat -j --regions --metric-only -M 'cs-rate=1/cs' "$MARKED" +a 1 -a
	json err 'map(select(.region) | [.event, .unit]) == [["cs-rate", "metric"]]'
}

test_repeats() {
	first_then '+a 1000000 -a +once 3000000 -once' '+a 4000000 -a'
	succeeds pmcctl stat -x, --regions -r 3 -e instructions "${command[@]}"
	row a instructions
	costs "$inclusive" 6000000
	matches "$calls $rest" '^1 ,33\.33,8000[0-9]{3},2000[0-9]{3},8000[0-9]{3}$'
	row once instructions
	equal "$calls" 0.33
	costs "$inclusive" 2000000
}

test_a_run_whose_markers_failed_is_no_zero() {
	first_then '+a 1000 -a' '-a'
	succeeds pmcctl stat -x, --regions -r 3 -e instructions "${command[@]}"
	row a instructions
	matches "$inclusive,$rest" '^<not counted>,not-counted: no-such-region,'
	matches "$err" '2 markers failed'
}

test_passes() {
	local event

	succeeds pmcctl stat -x, --regions --passes -r 2 -e "$(raw_events 9)" -M ends=r1a8/r9a8 \
		"$MARKED" +outer 1000000 +inner 3000000 -inner -outer
	lacks "$err" 'differ|equally|estimated'
	for event in $(raw_events 9 ' '); do
		row outer "$event"
		costs "$inclusive" $((8000000 * (1 + 16#${event#r} % 13)))
		costs "$self" $((2000000 * (1 + 16#${event#r} % 13)))
	done
	row outer/inner ends
	equal "$inclusive" 3.000000
}

# The totals agree, so only a check of each region can tell.
test_passes_that_differ_in_a_region() {
	first_then '+a 9000000 -a +b 1000000 -b +c 1 -c' '+a 1000000 -a +b 9000000 -b'
	succeeds pmcctl stat -x, --regions --passes -M "all=$(raw_events 12 +)" "${command[@]}"
	matches "$err" $'same regions equally often\n.*,all\n'
	row a all
	equal "$rest" 'estimated: different-passes'
	row c rca8
	equal "$inclusive,$rest" '<not counted>,not-counted: no-such-region'
}

test_flat_openmp_kernel_is_one_row() {
	local program=(env OMP_WAIT_POLICY=passive "$MARKED" +solve @1000000 -solve @1000000)

	succeeds pmcctl stat -x, --regions -e instructions "${program[@]}"
	row solve/kernel instructions
	equal "$calls $threads" '1 1'
	succeeds pmcctl stat -x, --regions=flat -e instructions "${program[@]}"
	equal "$(grep -c kernel err)" 1
	row kernel instructions
	equal "$calls $threads" '8 4'
	costs "$inclusive" 16000000
	succeeds pmcctl stat -j --regions=flat --per-thread -e instructions "${program[@]}"
	json err 'map(select(.region == "kernel") | .calls) == [2, 2, 2, 2]'
}

test_flat_counts_recursion_once() {
	succeeds pmcctl stat -x, --regions=FLAT -e instructions \
		"$MARKED" +a 1000000 +b 2000000 +a 4000000 -a -b -a
	row a instructions
	equal "$calls $threads" '2 1'
	costs "$inclusive" 14000000
	costs "$self" 10000000
	refuses 125 "'tree' or 'flat'" pmcctl stat --regions=list true
}

test_flat_labels_an_unfinished_call() {
	succeeds pmcctl stat -x, --regions=flat -e instructions "$MARKED" +a 1000000 -a +b +a
	row a instructions
	costs "$inclusive" 2000000
	equal "$rest" 'incomplete: unbalanced'
}

test_net_counts() {
	local program=("$MARKED" +outer 1000 x1000 -outer)

	succeeds pmcctl stat -x, --regions -e instructions "${program[@]}"
	row outer/empty instructions
	between "$inclusive" 50000 1000000
	succeeds pmcctl stat -x, --regions='Net, flat' -r 2 -e instructions "${program[@]}"
	# What is left of each call is the loop around the markers, and their arguments.
	row empty instructions
	between "$inclusive" 0 5000
	row outer instructions
	between "$inclusive" 2000 30000
	succeeds pmcctl stat -j --regions=net -e instructions "${program[@]}"
	json err 'map(select(.region) | .net) == [true, true]'
}

test_topdown() {
	local program=("$MARKED" +outer 1000000 +inner 3000000 -inner -outer)

	succeeds pmcctl stat -x, --regions=net --topdown "${program[@]}"
	row outer/inner frontend-bound
	matches "$inclusive $rest" '^(49\.99|50\.00)[0-9]* $'
	succeeds pmcctl stat --regions --topdown "${program[@]}"
	matches "$err" '50\.0 +50\.0 +% frontend-bound +\[={12,13} +\]'
	matches "${err##*$'\n'}" '^ Largest loss in the region outer/inner: frontend-bound, .* Next: (.*)'
	succeeds sh -c "${BASH_REMATCH[1]}"
	matches "${err##*$'\n'}" 'region outer/inner: fetch-latency, 33%.* Next: pmcctl record'
}

test_hooks_are_not_collected() {
	succeeds pmcctl stat -x, --regions -r 2 -e instructions --pre "$MARKED +hook -hook" \
		--post "$MARKED +hook -hook" "$MARKED" +a -a
	lacks "$err" 'hook|failed'
}

run_tests "$@"
