#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# pmcctl check on machines that count truly, and on those that lie.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/lib.sh"

test_sound_machine() {
	local types=1

	[[ $PMC_PROFILE != hybrid ]] || types=2
	succeeds pmcctl check -j
	# shellcheck disable=SC2016 # for jq
	json out '.[0] | .verdict == "correct" and (.machine."general-counters" as $counters
		| [.probes[] | select(.result == "correct")] | group_by(.cpu)
		| length == '$types' and all(.[];
			([.[] | select(.event == "branches") | .counter // empty] | unique | length)
				== $counters
			and ([.[].test] | unique) == ["context-switch", "counter", "user-read"]))
		and ([.findings[].topic] | unique) ==
			["counters", "errata", "hypervisor", "owners", "rdpmc", "watchdog"]
		and ([.advisories[] | select(.topic != "errata") | [.topic, .severity]] | sort ==
			([range('$types') | ["events", "ok"], ["sampling", "ok"]] | sort))'
}

test_skid_and_the_vendors_erratum() {
	succeeds pmcctl check
	matches "$out" 'errata +note +skl091: .*sampling +ok +Skylake: [a-z ]+ within 100 instr'
	lacks "$out" 'none known|spec-lock-map|problem'
}

test_watchdog() {
	set_file /proc/sys/kernel/nmi_watchdog 1
	exits 4 pmcctl check
	matches "$out" 'watchdog +problem.*cure: sudo sysctl kernel\.nmi_watchdog=0.*not be tested'
}

test_rdpmc_off_and_another_owner() {
	set_file /sys/bus/event_source/devices/cpu/rdpmc 0
	share_device
	start_gated 1 1
	background_stat -p "$gated" -e instructions
	"${NOBODY[@]}" pmcctl check >report
	matches "$(<report)" "owners +note +process $job .*rdpmc +note.*cure: echo 1.*correctly"
}

test_only_erratum() {
	succeeds pmcctl check
	matches "$out" 'errata +note +aaj79: .*cure: '
}

test_only_spec_lock_map() {
	local cpu

	succeeds pmcctl check
	matches "$out" 'errata +note +amd-1291: .*errata +note +spec-lock-map: on.*cure: set bit 54'
	for cpu in /dev/cpu/*/msr; do
		printf '\0\0\0\0\0\0\x40\0' |
			dd of="$cpu" bs=8 seek=$((0xc0011020))B status=none
	done
	succeeds pmcctl check
	lacks "$out" spec-lock-map
}

test_only_filtered_events() {
	local stay='branches-taken, branches-not-taken, dTLB-load-misses, iTLB-load-misses, L1-'

	succeeds pmcctl check
	matches "$out" "events +problem +Skylake: these stay at 0: $stay.*filters.*see the problems"
}

test_only_no_overflow_interrupt() {
	succeeds pmcctl check
	matches "$out" 'sampling +problem +Skylake: an overflow gave no interrupt.*see the problems'
}

test_only_no_pmu() {
	exits 4 pmcctl check -j
	json out '.[0] | .verdict == "untested" and (.findings[-1].detail | test("no.*counters"))'
}

test_only_lying_machine() {
	exits 1 pmcctl check
	matches "$out" 'counters +problem.*Do not trust'
	exits 1 pmcctl check -j
	matches "$out" '"verdict": "wrong"'
}

run_tests "$@"
