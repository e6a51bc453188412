#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Run every line of pmcctl that the packaged manual shows, with the packages' programs, and as a
# plain member of the group wherever that is enough.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/../cli/lib.sh"

PATH=/usr/bin:/bin:/usr/sbin:/sbin
MANUAL=/usr/share/doc/pmcctl
EXAMPLES=/run/examples
NEEDS_ROOT=' -[aG] |:uk|^pmcctl (show|stop)|^cat /sys'

# A command follows a prompt, stands in a literal block, or is in a table's last column.
commands_in() {
	# shellcheck disable=SC2016 # the quotes are reStructuredText's
	sed -En 's/^ *\$ //p; s/^ +((pmcctl|taskset|cat) )/\1/p
		s/^``.*  ``(pmcctl [^`]*)``.*/\1/p' "$1"
}

# follow PAGE: show each command with its output, and demand success.
follow() {
	local command user count=0

	cp -r "$EXAMPLES/." .
	while read -r command; do
		user=("${NOBODY[@]}")
		[[ ! $command =~ $NEEDS_ROOT ]] || user=()
		run "${user[@]}" sh -c "$command" </dev/null
		printf '$ %s\n%s\n%s\n' "$command" "$out" "$err" >>"$PMC_SHARE/transcript"
		[[ $status == 0 || $command == *--fail-if* && $status == 1 ]] ||
			fail "status $status: $command"
		count=$((count + 1))
	done < <(commands_in "$1")
	((count)) || fail "no command was found"
}

# With a process that works now and then.
make_cgroup() {
	mountpoint --quiet /sys/fs/cgroup || mount -t cgroup2 none /sys/fs/cgroup
	mkdir -p "/sys/fs/cgroup/$1"
	sh -c 'while sleep 1; do :; done' &
	echo $! >"/sys/fs/cgroup/$1/cgroup.procs"
}

test_the_examples_build() {
	local package

	[[ -e /run/vm/share/.vm ]] || fail "this test installs packages; run it in the test machine"
	for package in "$PMC_BUILD"/deb/*.deb; do
		dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C /
	done
	chgrp nogroup /dev/pmc
	chmod g+rw /dev/pmc
	cp -r /usr/share/doc/libpmc-dev/examples "$EXAMPLES"
	cd "$EXAMPLES"
	grep '^    cc ' "$MANUAL/getting-started.rst" | sh -e

	cp /usr/share/common-licenses/GPL-3 text
	printf '#!/bin/sh\nexec gzip -c text\n' >bench
	chmod +x bench
}

test_the_readme() {
	follow "$HERE/../../README.md"
}

test_getting_started() {
	follow "$MANUAL/getting-started.rst"
}

test_benchmarking() {
	follow "$MANUAL/benchmarking.rst"
}

test_top_down() {
	follow "$MANUAL/top-down.rst"
}

test_profiling() {
	follow "$MANUAL/profiling.rst"
}

test_measuring_inside() {
	follow "$MANUAL/measuring-inside.rst"
}

test_monitoring() {
	make_cgroup system.slice/web.service
	groupadd --force prometheus
	mkdir -p /var/lib/prometheus/node-exporter
	at_exit pmcctl stop web
	follow "$MANUAL/monitoring.rst"
}

test_migrating() {
	make_cgroup web
	follow "$MANUAL/migrating.rst"
}

test_the_man_page() {
	follow "$MANUAL/pmcctl.rst"
}

test_troubleshooting() {
	follow "$MANUAL/troubleshooting.rst"
}

(($#)) || set -- the_readme getting_started benchmarking top_down profiling measuring_inside \
	monitoring migrating the_man_page troubleshooting
run_tests the_examples_build "$@"
