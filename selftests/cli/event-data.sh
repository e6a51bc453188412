#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The generator of the event data, on a small tree that has one list for every CPU.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/lib.sh"

LISTS='a tree/tools/perf/pmu-events/arch/x86'

make_tree() {
	mkdir -p "$LISTS/any" build/event-data
	ln -s "$PMC_BUILD/event-data/generate" build/event-data
	printf '%s\r\n' Family-model,Version,Filename,EventType '' \
		{GenuineIntel,AuthenticAMD,HygonGenuine}'-[0-9]+-[0-9A-F]+,v1,any,core' \
		>"$LISTS/mapfile.csv"
	list_events '"EventName": "MADE.UP", "EventCode": "0xA8", "BriefDescription": "=1,\"x\""'
}

list_events() {
	echo "[{$1}]" >"$LISTS/any/events.json"
}

generate() {
	BUILD=$PWD/build "$HERE/../../scripts/event-data" "$@"
}

pmcctl() {
	PMC_EVENT_DATA=build/events.dat "$PMCCTL" "$@"
}

test_a_list_is_found_and_follows_its_tree() {
	make_tree
	succeeds generate 'a tree'
	succeeds pmcctl list -j made.up
	json out '.[0] | .name == "MADE.UP" and .description == "=1,\"x\""'
	list_events '"EventName": "MADE.AGAIN", "EventCode": "168"'
	succeeds generate 'a tree'
	succeeds pmcctl list made.again
}

test_a_bad_tree_is_refused_and_the_old_data_stays() {
	make_tree
	succeeds generate 'a tree'
	cp build/events.dat before
	exits 1 generate .
	matches "$err" "not a tree of Linux's source"
	list_events '"EventName": "WIDE", "EventCode": "0x1000"'
	exits 1 generate 'a tree'
	matches "$err" "WIDE has the EventCode '0x1000'"
	list_events '"EventName": '
	exits 1 generate 'a tree'
	matches "$err" 'events.json is not a readable file of JSON'
	cmp before build/events.dat
}

test_list_says_when_there_is_no_data() {
	succeeds pmcctl list --all
	matches "$err" "build/events.dat is missing; .*'make event-data'"
	succeeds pmcctl list
	lacks "$err" events.dat
}

run_tests "$@"
