#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# system.sh packages|clone
#
# Install pmc from the packages, or with make install from a fresh clone; use it; remove it. The
# tests are steps, each of which builds on those before.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/../cli/lib.sh"
# shellcheck source=selftests/install/inputs.sh
. "${0%/*}/inputs.sh"

PATH=/usr/lib/ccache:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin
WATCHDOG=/proc/sys/kernel/nmi_watchdog
WATCHED=(/etc /usr /var)
CHANGES=/run/changes
MODULES=/lib/modules/$(uname -r)
OLD_KERNEL=4.19.0-1-amd64

# What dpkg, debconf, depmod, ldconfig and groupadd keep for themselves.
BOOKKEEPING='^/(var/(log|cache/debconf|cache/ldconfig)/|usr/lib/modules/[^/]*/modules\.'
BOOKKEEPING+='|etc/(ld\.so\.cache|group-|gshadow-|\.pwd\.lock)$)'

install_packages() {
	dpkg --install "$PMC_BUILD"/deb/*.deb
}

upgrade_packages() {
	dpkg --install "$PMC_BUILD"/deb/pmc-dkms_*.deb
}

remove_packages() {
	dpkg --remove pmc-dkms pmcctl pmc-event-data libpmc-dev libpmc1
}

install_clone() {
	make -C "$INPUTS/clone" install
}

upgrade_clone() {
	make -C "$INPUTS/clone" install VERSION=99
}

remove_clone() {
	make -C "$INPUTS/clone" uninstall
}

# With the groups that a new login would get.
as_user() {
	setpriv --reuid nobody --regid nogroup --init-groups "$@"
}

# Give the guest what Debian would have: DKMS and a running udev.
test_machine_is_ready() {
	rm -rf /var/lib/man-db/auto-update /var/lib/dkms
	mkdir -p "$DKMS_TREE" /etc/{udev/rules,modules-load,modprobe}.d
	ln -s "$DKMS_TREE" /var/lib/dkms
	succeeds dpkg --install "$DOWNLOADED/dkms.deb"
	echo "dkms_tree=$DKMS_TREE" >>/etc/dkms/framework.conf

	cp "$DOWNLOADED/bin/udevadm" /usr/bin
	(exec -a systemd-udevd udevadm --daemon)
	echo 1 >$WATCHDOG
	! getent group pmc || fail "the host has pmc installed"
}

# From here on, whatever changes in those directories lands in $CHANGES.
test_changes_are_recorded() {
	local dir layers

	for dir in "${WATCHED[@]}"; do
		mkdir -p "$CHANGES"/{before,after,work}"$dir"
		mount --bind "$dir" "$CHANGES/before$dir"
		layers=lowerdir=$dir,upperdir=$CHANGES/after$dir,workdir=$CHANGES/work$dir
		mount -t overlay -o "$layers" changes "$dir"
	done
}

test_installs() {
	succeeds "install_$way"
	matches "$(dkms status pmc)" "^pmc/[^,]*, $(uname -r), x86_64: installed\$"
	succeeds getent group pmc
	[[ ! -e /dev/pmc ]] || fail "installing loaded the module"
	equal "$(<$WATCHDOG)" 1
}

test_modprobe_pauses_the_watchdog() {
	succeeds modprobe pmc
	equal "$(stat -c '%U %G %a' /dev/pmc)" 'root pmc 660'
	matches "$err" 'paused the NMI watchdog'
	equal "$(<$WATCHDOG)" 0
}

test_only_a_member_counts() {
	run as_user pmcctl stat -e instructions "$LOOP" 1000000
	((status)) || fail "a stranger counted"
	matches "$err" 'group'
	succeeds usermod --append --groups pmc nobody
	succeeds as_user pmcctl stat -x, -e instructions "$LOOP" 1000000
	counted instructions LOOP_INSTRUCTIONS 1000000
}

test_the_module_and_the_tools_agree_on_the_version() {
	succeeds pmcctl --version
	matches "$out" "^pmcctl $(</sys/module/pmc/version)"
	equal "$(pkg-config --modversion libpmc)" "$(</sys/module/pmc/version)"
}

test_a_program_builds_outside_the_tree() {
	cp "$HERE/../../tools/examples/timed-loop.c" .
	# shellcheck disable=SC2046 # a list of words
	succeeds /usr/bin/cc -o timed-loop timed-loop.c $(pkg-config --cflags --libs libpmc)
	matches "$(ldd timed-loop)" 'libpmc\.so\.1 => /(usr/)?(local/)?lib'
	succeeds as_user ./timed-loop instructions
	matches "$out" '^3\.00 instructions a turn'
}

test_modprobe_restores_the_watchdog() {
	succeeds modprobe --remove pmc
	[[ ! -e /dev/pmc ]] || fail "the module is still loaded"
	equal "$(<$WATCHDOG)" 1
}

test_rmmod_leaves_the_watchdog_to_modprobe() {
	succeeds modprobe pmc
	succeeds rmmod pmc
	equal "$(<$WATCHDOG)" 0
	succeeds modprobe --remove pmc
	equal "$(<$WATCHDOG)" 1
}

# The guest has no systemd, so this runs the program that loads modules at boot.
test_systemd_loads_it() {
	local libraries=$DOWNLOADED/usr/lib/x86_64-linux-gnu

	at_exit rm /etc/modules-load.d/pmc.conf
	echo pmc >/etc/modules-load.d/pmc.conf
	succeeds env LD_LIBRARY_PATH="$libraries:$libraries/systemd" \
		"$DOWNLOADED/lib/systemd/systemd-modules-load" /etc/modules-load.d/pmc.conf
	equal "$(stat -c %G /dev/pmc) $(<$WATCHDOG)" 'pmc 0'
	succeeds modprobe --remove pmc
}

# loads_with_the_watchdog [SETTING...]
loads_with_the_watchdog() {
	succeeds env "$@" modprobe pmc
	[[ -c /dev/pmc ]] || fail "the module is not loaded"
	equal "$(<$WATCHDOG)" 1
	succeeds modprobe --remove pmc
}

test_the_watchdog_can_be_kept() {
	loads_with_the_watchdog PMC_KEEP_WATCHDOG=1
	at_exit rm /etc/modprobe.d/pmc.conf
	touch /etc/modprobe.d/pmc.conf
	loads_with_the_watchdog
}

test_is_not_removed_while_in_use() {
	succeeds modprobe pmc
	run "remove_$way" 3</dev/pmc
	((status)) || fail "it was removed"
	matches "$err" 'the module is in use'
	succeeds getent group pmc
	succeeds modinfo pmc
	succeeds pmcctl info
	equal "$(<$WATCHDOG)" 0
}

# Upgrade without kernel headers. That must work, and it saves a second build.
test_an_upgrade_leaves_it_running() {
	rm "$MODULES/build"
	at_exit ln -s "$PMC_KERNEL_DIR/build" "$MODULES"
	succeeds "upgrade_$way" 3</dev/pmc
	matches "$out$err" 'headers'
	matches "$(dkms status)" '^pmc/[^,]*: added$'
	equal "$(<$WATCHDOG)" 0
	succeeds as_user pmcctl stat -x, -e instructions "$LOOP" 1000
	counted instructions LOOP_INSTRUCTIONS 1000
}

test_removal_leaves_the_machine_as_it_was() {
	local path

	succeeds "remove_$way"
	[[ ! -e /sys/module/pmc ]] || fail "the module is still loaded"
	equal "$(<$WATCHDOG)" 1
	equal "$(dkms status)" ''
	exits 1 modprobe pmc

	find $CHANGES/after -mindepth 2 -printf '/%P\n' >changed
	grep -qx /etc/group changed || fail "no changes were recorded"
	grep -vE "$BOOKKEEPING" changed | while read -r path; do
		[[ -d $path && -d $CHANGES/before$path ]] ||
			cmp -s "$path" "$CHANGES/before$path" || echo "$path"
	done >left
	equal "$(<left)" ''
}

way=${1-}
[[ $way =~ ^(packages|clone)$ ]] || fail "usage: $0 packages|clone"
set_guest_up "$(uname -r)" $OLD_KERNEL
run_tests machine_is_ready changes_are_recorded installs modprobe_pauses_the_watchdog \
	only_a_member_counts the_module_and_the_tools_agree_on_the_version \
	a_program_builds_outside_the_tree modprobe_restores_the_watchdog \
	rmmod_leaves_the_watchdog_to_modprobe systemd_loads_it the_watchdog_can_be_kept \
	is_not_removed_while_in_use an_upgrade_leaves_it_running removal_leaves_the_machine_as_it_was
