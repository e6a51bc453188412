#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Follow the manual's first page in a fresh clone, with the test machine as the user's own.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/../cli/lib.sh"
# shellcheck source=selftests/install/inputs.sh
. "${0%/*}/inputs.sh"

CLONE=$INPUTS/clone
PATH=$CLONE/build:/usr/lib/ccache:/usr/bin:/bin:/usr/sbin:/sbin

# prepare has already built the clone, against the same headers under another path.
test_make_load_builds_for_the_running_kernel() {
	rm "$CLONE"/build/{pmc.ko,module/host/driver/core/quota.o}
	succeeds make -C "$CLONE" load
	succeeds pmcctl check
}

test_make_run_counts_on_this_cpu() {
	succeeds make -C "$CLONE" run CMD="$LOOP 1000"
	lacks "$err" 'test machine'
	matches "${err//,/}" " $(known LOOP_INSTRUCTIONS 1000) +instructions"
}

test_the_tour() {
	sed -n '/^A tour$/,/^The examples$/s/^    //p' "$CLONE/Documentation/getting-started.rst" >tour
	succeeds bash -e tour
	matches "$out" '% +[0-9]+ +/usr/bin/sha256sum'
}

test_make_unload() {
	succeeds make -C "$CLONE" unload
	[[ ! -e /dev/pmc ]] || fail "the module is still loaded"
}

set_guest_up "$(uname -r)"
run_tests make_load_builds_for_the_running_kernel make_run_counts_on_this_cpu the_tour make_unload
