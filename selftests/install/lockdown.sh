#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Under lockdown, each way of loading the unsigned module says why it fails.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/../cli/lib.sh"

TOP=$HERE/../..

is_explained() {
	matches "$err" 'Operation not permitted.*pmc: .*trusted key.*mokutil --import'
	[[ ! -e /dev/pmc ]] || fail "the module is loaded"
	equal "$(</proc/sys/kernel/nmi_watchdog)" 1
}

test_make_load() {
	cp "$PMC_MODULE" .
	exits 2 make -C "$TOP" --assume-old all BUILD="$PWD" load
	is_explained
}

test_modprobe() {
	install -D -t "/lib/modules/$(uname -r)" "$PMC_MODULE"
	succeeds depmod
	install -D -t libexec/pmc "$TOP"/dist/pmc-{setup,watchdog}
	sed "s|@PREFIX@|$PWD|" "$TOP/dist/modprobe.conf" >pmc.conf
	exits 1 modprobe --config "$PWD/pmc.conf" pmc
	is_explained
}

[[ -e /run/vm/share/.vm ]] || fail "this test locks the kernel down; run it in the test machine"
echo 1 >/proc/sys/kernel/nmi_watchdog
mountpoint -q /sys/kernel/security || mount -t securityfs none /sys/kernel/security
echo integrity >/sys/kernel/security/lockdown
run_tests "$@"
