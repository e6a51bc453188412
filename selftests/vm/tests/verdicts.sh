#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# On the host: everything that should fail a run does, and says why.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/../../cli/lib.sh"

VM=$HERE/../vm
GUEST=("$VM/run" --no-build --no-load)

# machine_fails REGEX ARGUMENT...
machine_fails() {
	exits 125 "${GUEST[@]}" "${@:2}"
	matches "${err##*$'\n'}" "$1"
}

# suite_gives SUMMARY COMMAND: the runner's last line, for a list of that one test.
suite_gives() {
	echo "test host - - $2" >suites
	SUITES=$PWD/suites LOGS=$PWD run "$VM/run-suites" test '^host - - [^$]'
	equal "${out##*$'\n'}" "$1"
	if [[ $1 == *' 0 failed' ]]; then equal "$status" 0; else equal "$status" 1; fi
}

test_status_output_and_arguments_come_through() {
	# shellcheck disable=SC2016 # for the guest's shell
	exits 7 "${GUEST[@]}" sh -c 'sleep 1000 & printf "%s|" "$@"; echo e >&2; exit 7' \
		- 'a b' "it's" $'$x\n*' ''
	equal "$out" $'a b|it\'s|$x\n*||'
	matches "$err" $'(^|\n)e$'
}

test_the_guest_changes_only_the_shared_directory() {
	mkdir share
	succeeds "${GUEST[@]}" --share share sh -c "touch $PWD/lost \$PMC_SHARE/kept"
	[[ -e share/kept && ! -e lost ]] || fail "files: $(ls . share)"
}

test_runs_that_share_a_directory_take_turns() {
	# shellcheck disable=SC2016 # for the guest's shell
	local job=(--share share sh -c 'cd $PMC_SHARE; echo in >>log; sleep 1; echo out >>log')

	mkdir -p share/.vm
	"${GUEST[@]}" "${job[@]}" &
	succeeds "${GUEST[@]}" "${job[@]}"
	wait $!
	equal "$(xargs <share/log)" 'in out in out'
}

test_the_first_trouble_is_shown_however_much_follows() {
	# shellcheck disable=SC2016 # for the guest's shell
	machine_fails 'BUG: first' sh -c 'for line in before BUG:\ first $(seq 200); do
		echo "<2>$line" >/dev/kmsg; done'
	matches "$err" $'] before\n[^\n]*] BUG: first\n'
}

test_advice_on_mitigations_is_no_trouble() {
	succeeds "${GUEST[@]}" sh -c 'echo "<2>RETBleed: WARNING: vulnerable" >/dev/kmsg'
}

test_a_warning_and_an_oops_fail() {
	cp "$VM"/tests/fault/* .
	succeeds make -C "$("$VM/kernel" path 6.1)/build" M="$PWD" CONFIG_DEBUG_INFO_BTF_MODULES=
	machine_fails 'WARNING: .*fault_init' insmod "$PWD/fault.ko"
	machine_fails 'BUG: kernel NULL pointer' insmod "$PWD/fault.ko" oops=1
}

test_the_guest_keeps_time_however_busy_the_host_was() {
	local start=$SECONDS

	succeeds "${GUEST[@]}" sh -c 'sleep 3; dmesg'
	((SECONDS - start >= 3)) || fail "3 seconds passed in $((SECONDS - start))"
	matches "$out" 'tsc: Detected 1000\.000 MHz'
}

test_a_hang_fails() {
	machine_fails 'hung' --timeout 3 sleep 1000
}

test_a_skip_fails() {
	machine_fails 'skipped' echo 'ok 1 anything # SKIP no reason'
}

test_a_missing_verdict_fails() {
	machine_fails 'without a verdict' /run/vm/busybox poweroff -f
}

test_an_unexpected_restart_fails() {
	machine_fails 'restarted by itself' /run/vm/busybox reboot -f
}

test_bad_options_are_named() {
	exits 2 "${GUEST[@]}" --cpu pentium true
	matches "$err" "no profile 'pentium'.* zen4"
	exits 2 "${GUEST[@]}" --cpus 0 true
	matches "$err" 'from 1 to 64'
	exits 2 "${GUEST[@]}" --share "$VM/run" true
	matches "$err" 'takes a directory'
	exits 2 "${GUEST[@]}" --console . true
	matches "$err" 'takes a file'
	exits 2 "${GUEST[@]}" --terminal true
	matches "$err" 'needs a terminal'
}

test_the_runner_believes_only_whole_tap() {
	suite_gives '2 passed, 0 failed' "printf '1..2\nok 1\nok 2\n'"
	suite_gives '1 passed, 1 failed' "printf '1..2\nok 1\nnot ok 2\n'"
	suite_gives '1 passed, 1 failed' "printf '1..2\nok 1\nok 2 # skip\n'"
	suite_gives '1 passed, 1 failed' "printf '1..2\nok 1\n'"
	suite_gives '1 passed, 1 failed' "printf '1..1\nok 1\n'; false"
	suite_gives '0 passed, 1 failed' true
}

run_tests "$@"
