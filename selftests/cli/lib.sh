# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034 # the tests use the variables
#
# A script sources this file, defines functions named test_*, and ends with: run_tests "$@"
# Each test runs in a subshell and in an empty folder, and fails at its first failing command.
# Starting a process is slow under emulation, and jq very slow, so the helpers use builtins.

export LC_ALL=C

HERE=$(realpath "${BASH_SOURCE[0]%/*}")
PMCCTL=$(command -v pmcctl)
WORKLOADS=${PMCCTL%/*}/selftests/workloads
LOOP=$WORKLOADS/loop
THREADS=$WORKLOADS/threads
FORKS=$WORKLOADS/forks
SYSFS=/sys/class/misc/pmc
NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)

fail() {
	echo "$*"
	exit 1
}

# run COMMAND...: set $status, $out and $err, and leave the last two in files of those names.
run() {
	status=0
	"$@" >out 2>err || status=$?
	collect
}

collect() {
	out=$(<out) err=$(<err)
}

# exits STATUS COMMAND...: run, and demand that status.
exits() {
	run "${@:2}"
	equal "$status" "$1"
}

succeeds() {
	exits 0 "$@"
}

# refuses STATUS REGEX COMMAND...: demand that status, and one line of error that matches.
refuses() {
	exits "$1" "${@:3}"
	matches "$err" "^pmcctl: .*$2"
	[[ $err != *$'\n'* ]] || fail "more than one line of error"
}

equal() {
	[[ $1 == "$2" ]] || fail "got '$1', expected '$2'"
}

matches() {
	[[ $1 =~ $2 ]] || fail "'$1' does not match '$2'"
}

lacks() {
	[[ ! $1 =~ $2 ]] || fail "'$1' should not match '$2'"
}

# between VALUE LEAST MOST
between() {
	matches "$1" '^[0-9]+$'
	(($1 >= $2 && $1 <= $3)) || fail "got $1, expected $2 to $3"
}

# near VALUE EXPECTED PARTS_PER_MILLION
near() {
	between "$1" $(($2 - $2 * $3 / 1000000)) $(($2 + $2 * $3 / 1000000))
}

# json FILE FILTER: demand that jq finds the filter true of the array of the file's values.
json() {
	jq --exit-status --slurp "${@:3}" "$2" "$1" >/dev/null || fail "$1 fails: $2"
}

# known MACRO ARGUMENT...: evaluate one of the workloads' counts, as in: known LOOP_BRANCHES 1000
known() {
	local line name

	while read -r line; do
		[[ $line == "#define $1("* && $line =~ \(([^\)]*)\)(.*) ]] || continue
		for name in ${BASH_REMATCH[1]//,/}; do
			shift
			local "$name=$1"
		done
		echo $((${BASH_REMATCH[2]//ULL/}))
		return
	done <"$HERE/../support/workloads/counts.h"
}

# values EVENT [FILE]: the values of an event in stat's CSV, which is in the file err by default.
values() {
	local line

	while IFS= read -r line; do
		if [[ $line =~ ([^,]*),(msec)?,"$1", ]]; then
			echo "${BASH_REMATCH[1]}"
		fi
	done <"${2:-err}"
}

# total EVENT [FILE]: their sum.
total() {
	local value sum=0

	for value in $(values "$@"); do
		sum=$((sum + value))
	done
	echo "$sum"
}

# counted EVENT MACRO ARGUMENT...: demand that stat's CSV has one row with that known count.
counted() {
	equal "$(values "$1")" "$(known "${@:2}")"
}

# raw_events COUNT [SEPARATOR]: different events that suit any general counter of any profile.
raw_events() {
	local i list=

	for ((i = 1; i <= $1; i++)); do
		printf -v list '%s%sr%xa8' "$list" "${list:+${2:-,}}" "$i"
	done
	echo "$list"
}

# await COMMAND...: wait until it succeeds.
await() {
	local deadline=$((SECONDS + 60))

	until "$@"; do
		((SECONDS < deadline)) || fail "gave up waiting for: $*"
		sleep 0.05
	done
}

# holds FILE REGEX
holds() {
	[[ -e $1 && $(<"$1") =~ $2 ]]
}

# at_exit COMMAND...: run it when the test ends, before those that were named earlier.
at_exit() {
	cleanups=("${*@Q}" "${cleanups[@]}")
}

# background COMMAND...: start it as run would, and set $job. Follow with finish.
background() {
	"$@" >out 2>err &
	job=$!
}

# finish STATUS
finish() {
	status=0
	wait "$job" || status=$?
	collect
	equal "$status" "$1"
}

# background_stat ARGUMENT...: start pmcctl stat, and return once its set is counting.
background_stat() {
	background pmcctl stat --name test "$@"
	await holds $SYSFS/sets/test/state started
}

threads_wait() {
	local tasks=(/proc/"$gated"/task/*) task

	((${#tasks[@]} == $1)) || return
	for task in "${tasks[@]}"; do
		holds "$task/syscall" '^0 0x0 ' || return
	done
}

# start_gated THREADS TURNS: set $gated to a process whose threads wait for open_gate.
start_gated() {
	mkfifo gate
	exec {gate}<>gate
	"$THREADS" "$@" <gate &
	gated=$!
	await threads_wait "$1"
}

# open_gate THREADS
open_gate() {
	printf '%*s' "$1" '' >&"$gate"
}

# Let every user open the device for the rest of the test.
share_device() {
	at_exit chmod 600 /dev/pmc
	chmod 666 /dev/pmc
}

# set_file FILE VALUE: change a setting for the rest of the test.
set_file() {
	at_exit write_file "$1" "$(<"$1")"
	write_file "$@"
}

write_file() {
	echo "$2" >"$1"
}

end_test() {
	local result=$? cleanup pid file

	set +e
	trap - ERR
	for pid in $(jobs -pr); do
		kill -KILL "$pid"
	done
	wait
	for cleanup in "${cleanups[@]}"; do
		eval "$cleanup"
	done
	for file in out err; do
		((result == 0)) || [[ ! -s $file ]] || head -v -n 40 "$file"
	done
}

run_test() (
	cleanups=()
	set -eEu
	trap 'echo "line $LINENO failed: $BASH_COMMAND"' ERR
	trap end_test EXIT
	cd "$2"
	"test_$1"
)

# run_tests [NAME...]: those tests, or all but the ones named test_only_*, which need a certain
# machine or much time.
run_tests() {
	local names=("$@") name number=0 result failures=0 scratch start

	if ((!$#)); then
		for name in $(compgen -A function test_); do
			[[ $name == test_only_* ]] || names+=("${name#test_}")
		done
	fi
	scratch=$(mktemp -d)
	chmod 755 "$scratch"
	mkdir -m 777 "${names[@]/#/$scratch/}"
	printf 'TAP version 13\n1..%d\n' ${#names[@]}
	for name in "${names[@]}"; do
		start=${EPOCHREALTIME/./}
		# Not in a condition, where bash would ignore set -e.
		run_test "$name" "$scratch/$name" >"$scratch/log" 2>&1 </dev/null
		result=$?
		if ((result)); then
			sed 's/^/# /' "$scratch/log"
			printf 'not '
			failures=$((failures + 1))
		fi
		echo "ok $((++number)) $name # $(((${EPOCHREALTIME/./} - start) / 1000)) ms"
	done
	rm -rf "$scratch"
	((!failures))
}
