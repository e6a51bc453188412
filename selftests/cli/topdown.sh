#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# pmcctl stat --topdown, on any profile that has a breakdown.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/lib.sh"

SLOW=${PMCCTL%/*}/examples/histogram
LEVEL_1=(retiring bad-speculation frontend-bound backend-bound)

# Each core type of the profile: a CPU that has it, its issue width, and perf's name for it.
case $PMC_PROFILE in
goldmont)			CORES=('0 3') ;;
ice-lake)			CORES=('0 5') ;;
emerald-rapids | zen4)		CORES=('0 6') ;;
sierra-forest)			CORES=('0 6') ;;
zen5 | intel-v6)		CORES=('0 8') ;;
hybrid)				CORES=('0 6 cpu_core' '1 5 cpu_atom') ;;
lunar-lake)			CORES=('0 8 cpu_core' '1 8 cpu_atom') ;;
*)				CORES=('0 4') ;;
esac

# for_each_core FUNCTION: call it with $cpu, $width and $pmu set, and pinned to that CPU.
for_each_core() {
	local core

	for core in "${CORES[@]}"; do
		read -r cpu width pmu <<<"$core"
		taskset -pc "$cpu" $BASHPID >/dev/null
		"$1"
	done
}

# share NAME [FILE]: its value in hundredths of a percent, from the CSV in the file err.
share() {
	local line name=${pmu:+$pmu/}$1${pmu:+/}

	while IFS= read -r line; do
		if [[ $line =~ ^,+([0-9]+)\.([0-9]{2})[0-9]*,"$name"(:|$) ]]; then
			echo $((10#${BASH_REMATCH[1]}${BASH_REMATCH[2]}))
		fi
	done <"${2:-err}"
}

# close VALUE EXPECTED HUNDREDTHS
close() {
	between "$1" $(($2 - $3)) $(($2 + $3))
}

# Set $expected to the slow program's shares, by model_topdown() in ../vm/model.h.
predict() {
	local all branches missed taken slots name

	succeeds pmcctl stat -x, -e instructions,branches,branch-misses "$SLOW"
	all=$(values instructions) branches=$(values branches) missed=$(values branch-misses)
	taken=$((branches - missed)) slots=$((width * (all + branches)))
	declare -gA expected=(
		[retiring]=$((all + taken))
		[bad-speculation]=$(((2 * width - 1) * missed))
		[frontend-bound]=$(((2 * width - 2) * taken))
		[backend-bound]=$(((width - 1) * (all - branches)))
		[branch-mispredicts]=$(((2 * width - 1) * missed * 4 / 5))
		[fetch-latency]=$((width * taken))
		[core-bound]=$((all - branches))
	)
	for name in "${!expected[@]}"; do
		expected[$name]=$((expected[$name] * 10000 / slots))
	done
}

known_shares() {
	local name

	predict
	succeeds env PMC_EVENT_DATA=/none "${NOBODY[@]}" pmcctl stat -x, --topdown --passes "$SLOW"
	for name in "${LEVEL_1[@]}"; do
		close "$(share "$name")" "${expected[$name]}" 3
		matches "$err" "$name/?("$'\n|$)'
	done
}

test_known_shares_without_privilege_or_data() {
	share_device
	for_each_core known_shares
}

known_parts() {
	local name

	predict
	succeeds pmcctl stat -x, --td-level 2 --passes "$SLOW"
	for name in "${!expected[@]}"; do
		close "$(share "$name")" "${expected[$name]}" 3
	done
}

test_only_known_parts() {
	for_each_core known_parts
}

# Types what the table's last line says, until that is a report.
follow_advice() {
	local next="pmcctl stat --topdown -- $SLOW"

	for _ in 1 2; do
		# On Zen 4 the two largest losses are closer than a busy host lets rotation tell.
		succeeds sh -c "${next/ stat / stat --passes }"
		matches "${err##*$'\n'}" '^ Largest loss: [a-z_/]*(bad-spec|branch-mispr).* Next: (.*)'
		next=${BASH_REMATCH[2]}
		[[ $next == 'pmcctl stat '* ]] || break
	done
	matches "$next" "^pmcctl record -e ${pmu:+$pmu/}branch-misses"
	succeeds sh -c "$next"
	matches "$out" '(9[0-9]|100)\.[0-9]+%[^'$'\n'']*tally_by_search'
}

test_advice_leads_to_the_function() {
	for_each_core follow_advice
}

# The loop loses its slots in the front end, whose events differ most between cores.
sample_front_end() {
	succeeds pmcctl stat --td-level 2 --passes "$LOOP" 3000000
	matches "${err##*$'\n'}" 'loss: [a-z_/]*(fetch-|frontend-).* Next: (pmcctl record .*)'
	succeeds sh -c "${BASH_REMATCH[2]}"
	matches "$out" '[0-9]%.*loop'
}

test_advice_names_an_event_of_this_core() {
	for_each_core sample_front_end
	PMC_EVENT_DATA=/none for_each_core sample_front_end
}

# The next tests are for the profile skylake.

test_only_every_form() {
	succeeds pmcctl stat --topdown "$LOOP" 1000000
	matches "$err" '25\.0  %  retiring +\[={6} {19}\]'$'\n'
	matches "$err" '50\.0  %  frontend-bound +\[={12,13} +\]'
	lacks "$err" 'UOPS|cycles'
	succeeds pmcctl stat --topdown -j -o json "$LOOP" 1000000
	json json '[.[] | select(.event == null) | [."metric-unit", (."metric-value" | round), .status]] ==
		[["retiring", 25, "exact"], ["bad-speculation", 0, "exact"],
		 ["frontend-bound", 50, "exact"], ["backend-bound", 25, "exact"]]'
	succeeds pmcctl stat -x, -M Frontend-Bound,ipc "$LOOP" 1000000
	close "$(share frontend-bound)" 5000 1
	succeeds pmcctl stat --topdown --metric-only -x, "$LOOP" 1000000
	matches "$err" 'retiring,bad-speculation,frontend-bound,backend-bound'
	succeeds pmcctl stat --topdown -a -A -- true
	matches "$err" 'Largest loss in CPU[01]: .* --td-level 2 -a -- true'
	refuses 125 'TopdownL3' pmcctl stat --td-level 3 true
}

test_only_rotation_runs_once_and_estimates() {
	succeeds pmcctl stat --td-level 2 -x, sh -c "echo ran; exec $LOOP 30000000"
	equal "$out" ran
	matches "$err" ',memory-bound: estimated: rotated'
}

test_only_smt_gives_an_estimate() {
	echo 1 >active
	mount --bind active /sys/devices/system/cpu/smt/active
	at_exit umount /sys/devices/system/cpu/smt/active
	succeeds pmcctl stat --topdown --passes -x, "$LOOP" 1000000
	close "$(share frontend-bound)" 5000 1
	matches "$err" ',frontend-bound: estimated: smt'
}

test_only_no_breakdown() {
	refuses 125 'Zen 2.* no top-down breakdown' pmcctl stat --topdown true
	succeeds pmcctl stat -x, -M retiring,ipc true
	matches "$err" ',retiring: not-supported: no-topdown'
}

# perf_share NAME...: the first of these metrics in perf's CSV, in hundredths of a percent.
perf_share() {
	awk -F, -v pmu="$pmu" -v names="^($1)\$" '
		$3 ~ /^cpu_/ { own = index($3, pmu) == 1 }
		{ count = split($NF, words, " ") }
		words[count] ~ names && (own || !pmu) { printf "%.0f\n", $(NF - 1) * 100; exit }' perf.csv
}

agree_with_perf() {
	local name ours theirs

	for name in "${LEVEL_1[@]}"; do
		"$PERF" stat -x, -o perf.csv --all-user -M "$PERF_PREFIX${name//-/_}" "$SLOW" >/dev/null
		theirs=$(perf_share "$PERF_PREFIX${name//-/_}")
		succeeds pmcctl stat -x, --passes -M "$name,$PERF_PREFIX${name//-/_}" "$SLOW"
		ours=$(share "$name")
		echo "$PMC_PROFILE $pmu $name: ours $ours, perf's $theirs" >&3
		matches "$theirs" '^[1-9][0-9]+$'
		close "$ours" "$theirs" "$MARGIN"
		close "$(share "$PERF_PREFIX${name//-/_}")" "$theirs" "$MARGIN"
	done
}

# perf reads 8-bit fractions from Ice Lake on, so allow one point. On Skylake it multiplexes six
# events, so its shares are estimates: within two points, given short turns and --icount.
test_only_shares_agree_with_perf() {
	MARGIN=100
	if [[ $PMC_PROFILE == skylake ]]; then
		MARGIN=200
		set_file /sys/bus/event_source/devices/cpu/perf_event_mux_interval_ms 1
	fi
	PERF=$("$HERE/../vm/perf" newest) PERF_PREFIX=tma_
	[[ $PMC_PROFILE != zen* ]] || PERF_PREFIX=
	for_each_core agree_with_perf
}

exec 3> >(sed -u 's/^/# /')
run_tests "$@"
