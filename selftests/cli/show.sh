#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# pmcctl show, and start --readable-by.
# shellcheck disable=SC2016 # jq expands its own variables

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/lib.sh"

MONITOR=(setpriv --reuid 65534 --regid 65534 --groups 4100)
INTERPRETER=${PMCCTL%/*}/examples/interpreter
ODD_NAME=$'a"b\\c\nd"'
ODD_LABEL='a\"b\\c\nd\"'

# start NAME ARGUMENT...
start() {
	at_exit pmcctl stop "$1"
	succeeds pmcctl start "$@"
}

# A set "job" whose two threads have run a known loop and exited.
finished_job() {
	start_gated 2 100000
	start job -p "$gated" -e instructions,branches,cpu_atom/cycles/ \
		-M 'ratio=instructions/branches'
	succeeds pmcctl show
	matches "$out" 'job, started: 2 threads'
	open_gate 2
	wait "$gated"
	await holds $SYSFS/pmu/state free
	count=$((2 * $(known GATED_INSTRUCTIONS 100000)))
}

test_every_form() {
	finished_job
	succeeds pmcctl show job
	matches "$out" 'job, stopped: all its targets have gone.* 400,006 +instructions +user.* 2\.000 +ratio'
	succeeds pmcctl show -x, ' job '
	matches "$out" '^set,scope,cgroup,state,targets,kind,name,value,unit,mode,enabled-ns,running-ns,status,reason'
	matches "$out" $'\n'"job,threads,,stopped,0,event,instructions,$count,,user,[1-9][0-9]*,[1-9][0-9]*,exact,"$'\n'
	succeeds pmcctl show -j
	json out '.[0].sets | length == 1 and (.[0] | .targets == 0 and
		[.results[] | [.kind, .name, .value, .status]] ==
		[["event", "instructions", 400006, "exact"], ["event", "branches", 200000, "exact"],
		 ["event", "cpu_atom/cycles/", null, "not-supported"],
		 ["metric", "ratio", 2.00003, "exact"]])'
	succeeds pmcctl show --prometheus
	matches "$out" $'\n''pmc_events_total\{set="job",event="instructions"} '"$count"$'\n'
	matches "$out" $'\n''pmc_metric\{set="job",metric="ratio"} 2\.00003'$'\n'
	matches "$out" $'\n''pmc_set_targets\{set="job"} 0'$'\n'
	matches "$out" 'event="cpu_atom/cycles/",status="not-supported",reason="no-such-core-type"} 1'
	matches "$out" 'pmc_event_running_seconds_total\{set="job",event="branches"} 0\.0*[1-9]'
	lacks "$out" 'pmc_events_total[^}]*cpu_atom'
}

# Neither the device nor the event data is there for the reader.
test_listed_metrics_are_those_of_stop() {
	start_gated 1 3000000
	start job -p "$gated" -M TopdownL1 --readable-by nogroup
	open_gate 1
	wait "$gated"
	PMC_EVENT_DATA=/none "${NOBODY[@]}" pmcctl show -j job >shown
	succeeds pmcctl stop job -j
	json out '[.[] | select(.event == null) | [."metric-unit", ."metric-value", .status]] |
		length >= 4 and . == [$shown[0].sets[0].results[] | select(.kind == "metric") |
				      [.name, .value, .status]]' --slurpfile shown shown
}

test_published_counters_and_estimates() {
	mkfifo input
	exec 3<>input
	"$INTERPRETER" --wait <input >tally &
	await holds tally gc-rescans
	start runtime -p $! -e app:bytecodes,app:gc-deferrals-max
	start rotated --rotate -e "$(raw_events 9)"
	"$LOOP" 30000000
	succeeds pmcctl show --prometheus
	matches "$out" 'pmc_events_total\{set="runtime",event="app:bytecodes"} [0-9]+'
	matches "$out" "pmc_level\\{set=\"runtime\",event=\"app:gc-deferrals-max\"} $(sed -n 's/ gc-deferrals-max//p' tally)"$'\n'
	matches "$out" 'pmc_estimated_events\{set="rotated",event="r1a8"} [1-9]'
	matches "$out" 'event="r1a8",status="estimated",reason="rotated"} 1'
	lacks "$out" 'pmc_events_total\{set="rotated"'
}

test_a_group_may_read_and_nothing_more() {
	start shared -e instructions -M ipc --readable-by ' 4100 '
	start private -e cs
	succeeds "${MONITOR[@]}" cat $SYSFS/sets/shared/counts/instructions
	succeeds "${MONITOR[@]}" pmcctl show
	matches "$out" 'shared, started: [0-9]+ CPUs.* 0\.[0-9]+ +ipc.*Left out: 1 set of other users'
	refuses 4 "'private' is another user's" "${MONITOR[@]}" pmcctl show private
	refuses 4 "'shared' is another user's" "${NOBODY[@]}" pmcctl show shared
	refuses 4 "another user's" "${MONITOR[@]}" pmcctl stop shared
	equal "$(<$SYSFS/sets/shared/state)" started
	start by-name -e cs --readable-by nogroup
	succeeds "${NOBODY[@]}" pmcctl show by-name
	refuses 2 "no group 'nogrup'" pmcctl start other --readable-by nogrup
}

test_the_file_is_replaced_whole() {
	start one -e cs
	echo old >pmc.prom
	chmod 640 pmc.prom
	exec 7<pmc.prom
	refuses 4 "no set 'missing'" pmcctl show --prometheus -o pmc.prom one missing
	equal "$(cat <&7)" old
	equal "$(stat -c %a pmc.prom*)" 640
	matches "$(<pmc.prom)" 'pmc_events_total\{set="one",event="cs"}'
	refuses 4 'cannot replace' pmcctl show -o missing/file
	refuses 4 "no set '\\.\\./sets/one'" pmcctl show ../sets/one
	refuses 2 'choose one' pmcctl show --prometheus -j
	succeeds pmcctl show -o /dev/stdout
	matches "$out" 'one, started'
}

odd_names() {
	start odd -e "cpu/event=0xc0,name='q\"\\'/" -M "$ODD_NAME=1+1" -M $'x\xff=3,x\xfe=4'
}

test_names_stay_text() {
	odd_names
	succeeds pmcctl show --prometheus
	grep -Fx "pmc_metric{set=\"odd\",metric=\"$ODD_LABEL\"} 2" out
	grep -F 'pmc_events_total{set="odd",event="q\"\\"} ' out
	grep -Fx 'pmc_metric{set="odd",metric="x? (2)"} 4' out
	succeeds pmcctl show -j
	json out '.[0].sets[0].results[1].name == $name' --arg name "$ODD_NAME"
}

scrape() {
	exec 8<>/dev/tcp/127.0.0.1/9100 && printf 'GET /metrics HTTP/1.0\r\n\r\n' >&8 &&
		cat <&8 >scraped
}

test_only_prometheus_takes_it() {
	local programs

	programs=$("$HERE/../vm/prometheus")
	finished_job
	odd_names
	succeeds pmcctl show --prometheus -o pmc.prom
	succeeds sh -c "$programs/promtool check metrics <pmc.prom"
	/run/vm/busybox ip link set lo up
	"$programs/prometheus-node-exporter" --web.listen-address 127.0.0.1:9100 \
		--collector.disable-defaults --collector.textfile --collector.textfile.directory . &
	await scrape
	grep -Fx 'node_textfile_scrape_error 0' scraped
	grep -Fx "pmc_events_total{event=\"instructions\",set=\"job\"} $count" scraped
	grep -Fx "pmc_metric{metric=\"$ODD_LABEL\",set=\"odd\"} 2" scraped
	equal "$(grep -c ^pmc_ scraped)" "$(grep -c ^pmc_ pmc.prom)"
}

run_tests "$@"
