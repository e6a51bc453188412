#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# make load and make unload, and what they do to the NMI watchdog.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/../../cli/lib.sh"

WATCHDOG=/proc/sys/kernel/nmi_watchdog

# Compiling under emulation takes minutes, so make is told that the module is up to date.
MAKE=(make -C "$PWD" --assume-old all BUILD="${PMC_MODULE%/*}")

# cycle BEFORE WHILE_LOADED [SETTING...]: the watchdog's states. It must end as it began.
cycle() {
	echo "$1" >$WATCHDOG
	succeeds "${MAKE[@]}" load "${@:3}"
	said=$err
	[[ -c /dev/pmc ]] || fail "the module is not loaded"
	equal "$(<$WATCHDOG)" "$2"

	succeeds "${MAKE[@]}" unload
	[[ ! -e /dev/pmc ]] || fail "the module is still loaded"
	equal "$(<$WATCHDOG)" "$1"
}

test_the_watchdog_is_paused_and_restored() {
	cycle 1 0
	matches "$said" 'paused the NMI watchdog'
}

test_a_watchdog_that_was_off_stays_off() {
	cycle 0 0
	equal "$said" ''
}

test_the_pause_can_be_switched_off() {
	cycle 1 1 PMC_KEEP_WATCHDOG=1
}

run_tests "$@"
