#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# pmcctl where a hypervisor or firmware has spoilt some of the counters. Each test has its profile.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/lib.sh"

test_only_dead_counters() {
	succeeds pmcctl stat -j -e instructions,task-clock true
	matches "$err" '"instructions".*"not-supported".*"pmu-unresponsive".*"task-clock".*"exact"'
	exits 4 pmcctl compare -r 2 -e instructions --fail-if 'instructions>1%' true "$LOOP 1000"
	run pmcctl record -e instructions true
	matches "$err" 'do not count; use a hypervisor whose virtual PMU works'
	succeeds pmcctl info
	matches "$out" 'state +free.*failed-counters +general0, .*fixed2.*Only software events'
	exits 1 pmcctl check
}

reload_module() {
	rmmod pmc
	insmod "$PMC_MODULE" "$@"
}

test_only_probe_off() {
	at_exit reload_module
	reload_module probe=0
	succeeds pmcctl stat -j -e instructions true
	matches "$err" '"exact"'
	exits 1 pmcctl check
}

test_only_crowded() {
	succeeds pmcctl info
	matches "$out" 'general-counters +3.*failed-counters +general3, fixed1.*those that count'
	succeeds pmcctl stat -x, --passes -e "$(raw_events 4)" "$LOOP" 1000
	lacks $'\n'"$err" $'\n[0<]'
	succeeds pmcctl check
}

test_only_firmware() {
	succeeds pmcctl info
	matches "$out" 'state +free.*firmware-counters +fixed1, fixed2.*counts on the rest'
	succeeds pmcctl stat -x, "$LOOP" 1000
	counted instructions LOOP_INSTRUCTIONS 1000
	run pmcctl record -e ref-cycles true
	matches "$err" "firmware has the counter.*firmware's setup"
	succeeds pmcctl check
}

run_tests "$@"
