#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# -M with perf's names and with files, and metrics in compare. For the profile skylake.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/lib.sh"

# Its instructions per cycle are 2/3. With few turns the straight code around the loop raises them.
LONG="$LOOP 100000"
SHORT="$LOOP 100"

# compare STATUS ARGUMENT...
compare() {
	exits "$1" pmcctl compare -r 2 -w 0 "${@:2}"
}

test_perfs_names() {
	succeeds pmcctl stat -x, -M 'topdownl1, tma_info_thread_ipc,TMA_RETIRING,IPC' "$LOOP" 1000000
	matches "$err" $',50\.0[0-9]*,tma_frontend_bound\n|,49\.99[0-9]*,tma_frontend_bound\n'
	matches "$err" $',0\.666[0-9]*,tma_info_thread_ipc\n'
	matches "$err" ',0\.666[0-9]*,IPC$'
	equal "$(grep -c tma_retiring err)" 1
}

test_what_needs_more_than_the_core_is_absent() {
	succeeds pmcctl stat -x, -M tma_info_system_dram_bw_use,C6_Pkg_Residency,ipc true
	matches "$err" ',,tma_info_system_dram_bw_use: not-supported: not-core-event'
	matches "$err" ',,C6_Pkg_Residency: not-supported: not-core-event'
	lacks "$err" UNC_
}

test_duration_time_is_in_seconds_only_in_the_lists() {
	succeeds pmcctl stat -j -o json -M tma_info_system_time,ns=duration_time true
	json json 'map({ (."metric-unit"): ."metric-value" }) | add |
		.ns > 1e4 and (.tma_info_system_time - .ns / 1e9 | fabs) < 2e-6'
	refuses 125 "needs an operator at 'if" pmcctl stat -M 'x=1 if cycles else 2' true
}

test_without_event_data() {
	export PMC_EVENT_DATA=/none
	refuses 125 "no metric 'tma_retiring'.*make event-data" pmcctl stat -M tma_retiring true
	succeeds pmcctl stat -x, -M TopdownL1 true
	matches "$err" ',backend-bound$'
}

test_a_file_of_metrics() {
	printf '\xef\xbb\xbf# mine\r\n IPC ,\r\n\r\ntwo = max(1, 2) # why\r\nretiring' >list
	succeeds pmcctl stat -x, -M cpi,@list "$LOOP" 1000000
	matches "$err" $',cpi\n,+0\.66[0-9]*,IPC\n,+2\.0+,two\n,+2[45]\.[0-9]+,retiring$'
	refuses 125 "cannot read metrics from 'none'" pmcctl stat -M @none true
	refuses 125 'larger than 1 MiB' pmcctl stat -M @/dev/zero true
	echo @list >list
	refuses 125 'inside a file' pmcctl stat -M @list true
	echo '# nothing' >list
	refuses 125 'names no metric' pmcctl stat -M @list true
}

test_list() {
	succeeds pmcctl list -x, topdownl1
	matches "$out" $'(^|\n)tma_retiring,metric,yes,'
	matches "$out" $'\nTopdownL1,metric-group,yes,.*tma_backend_bound'
	succeeds pmcctl list -x, -- -bound
	matches "$out" $'(^|\n)memory-bound,metric,yes,'
	matches "$out" $'\nresource-bound,metric,no,no-topdown,'
}

test_gates_on_a_metric() {
	compare 1 -x, -e cs --fail-if ' IPC < -2 % ' "$SHORT" "$LONG"
	matches "$out" ',run,IPC,,,2,0\.666[0-9]+,.*,-[0-9.]+,true,failed,exact'
	compare 0 -e cs --fail-if 'ipc<-2%' "$LONG" "$SHORT"
	compare 0 -e cs --fail-if 'ipc<-20%' "$SHORT" "$LONG"
	compare 1 -M ipc --fail-if 'frontend-bound>1%' "$SHORT" "$LONG"
	matches "$out" 'frontend-bound \(%\) +49\.9'
	compare 1 --fail-if 'instructions<-50%' "$LONG" "$SHORT"
	# A value below 0 that sinks has fallen.
	compare 1 -M 'debt=0 - instructions' --fail-if 'debt<-1%' "$SHORT" "$LONG"
	refuses 2 "'ipc<-2%'; not 'ipc<2%'" pmcctl compare --fail-if 'ipc<2%' true true
	refuses 2 'several metrics' pmcctl compare --fail-if 'TopdownL1>2%' true true
}

test_a_gate_needs_an_exact_metric() {
	compare 4 --fail-if 'C6_Pkg_Residency>1%' "$SHORT" "$LONG"
	matches "$err" "more than the core's counters"
	compare 4 -M 'x=1/(cycles - cycles)' --fail-if 'x>1%' "$SHORT" "$LONG"
	echo 1 >active
	mount --bind active /sys/devices/system/cpu/smt/active
	at_exit umount /sys/devices/system/cpu/smt/active
	compare 4 -x, -M retiring --fail-if 'retiring>1%' "$SHORT" "$LONG"
	matches "$out" ',retiring,%,,0,,.*,missing,estimated,smt'
}

test_a_metric_from_several_passes() {
	compare 0 -x, -M memory-bound --fail-if 'memory-bound<-1%' "$LONG" "$LONG"
	matches "$err" 'need [2-9] passes'
	matches "$out" ',memory-bound,%,,2,16\.[67].*,passed,exact'
}

test_metrics_in_a_baseline() {
	compare 0 -M 'retiring,debt=0 - instructions / 3' --save file "$SHORT"
	compare 0 -x, --baseline file --fail-if 'debt<0%' --fail-if 'retiring>0%' "$SHORT"
	matches "$out" ',run,debt,,,2,-97\.0+,.*,passed,'
	compare 1 --baseline file --fail-if 'debt<-1%' "$LONG"
	# A metric is matched by its formula, whatever its name and its events' spelling.
	compare 1 --baseline file -M 'owed=0-TOT_INS/3' --fail-if 'owed<-1%' "$LONG"
	compare 4 --baseline file -M 'debt=0 - instructions / 4' --fail-if 'debt<-1%' "$LONG"
	matches "$err" 'baseline holds no exact count'
}

run_tests "$@"
