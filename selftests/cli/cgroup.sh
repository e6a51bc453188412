#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# -G for stat, start and record.
# shellcheck disable=SC2016 # for the inner shells

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/lib.sh"

ROOT=/sys/fs/cgroup
TURNS=20000000

# inside CGROUP COMMAND...: a shell moves itself there, and becomes the command.
INSIDE=(sh -c 'echo 0 >"/sys/fs/cgroup/$0/cgroup.procs" && exec "$@"')

# cgroups NAME...: the parents first.
cgroups() {
	local name

	mountpoint -q $ROOT || mount -t cgroup2 none $ROOT
	for name; do
		mkdir "$ROOT/$name"
		at_exit rmdir "$ROOT/$name"
	done
}

# is_loop VALUE [LOOPS]: the shell adds some hundreds of instructions between its move and its exec.
is_loop() {
	local known=$((${2:-1} * $(known LOOP_INSTRUCTIONS $TURNS)))

	between "$1" $known $((known + 20000))
}

# count_of CGROUP [FILE]
count_of() {
	sed -n "s|^\([0-9]*\),,instructions:u,$1,.*|\1|p" "${2:-err}"
}

test_agrees_with_perf() {
	local work=(sh -c '"$0" $1 & shift; "$@"; wait' "$LOOP" "$TURNS"
		    "${INSIDE[@]}" box/inner "$LOOP" "$TURNS")

	cgroups
	# Linux 6.1 gives perf its part of a cgroup only once some controller has been enabled.
	echo +pids >$ROOT/cgroup.subtree_control
	cgroups box box/inner
	succeeds pmcctl stat -x, -a -e instructions:u -G box -- "${work[@]}"
	is_loop "$(count_of box)"
	perf stat -x, -o perf.csv -a -e instructions:u -G box -- "${work[@]}"
	near "$(count_of box)" "$(count_of box perf.csv)" 10
}

test_each_cgroup_has_its_rows() {
	local work=(bash -c 'for name in a a/b "c d"; do "${@:1:3}" "$name" "${@:4}"; done' bash
		    "${INSIDE[@]}" "$LOOP" "$TURNS")

	cgroups a a/b 'c d' idle
	succeeds pmcctl stat -x, -e instructions:u -M 'half=instructions:u/2' \
		-G " a , /a/b,a" -G "$ROOT/c d,idle" -- "${work[@]}"
	is_loop "$(count_of a)" 2
	is_loop "$(count_of /a/b)"
	is_loop "$(count_of "$ROOT/c d")"
	equal "$(count_of idle)" 0
	matches "$err" $'\n,,,idle,,,0\\.000000,half'
	succeeds pmcctl stat -j -o json -r 2 -e instructions -G a,idle -- "${INSIDE[@]}" a true
	json json 'map([.cgroup, .mode, (."counter-value" | tonumber > 0)]) ==
		[["a", "user+kernel", true], ["idle", "user+kernel", false]]'
	succeeds pmcctl stat --per-thread -e instructions:u -G idle,a -- "${INSIDE[@]}" a "$LOOP" 9
	matches "$err" 'Counts for cgroup idle,a:.*loop-[0-9]+ +[0-9,]+ +instructions:u +a '
	succeeds pmcctl stat --metric-only -x, -M ipc -G idle,a -- "${INSIDE[@]}" a true
	matches "$err" $'^cgroup,ipc,\nidle,,ipc: not-counted: division-by-zero\na,0\\.'
}

test_stat_ends_with_its_last_cgroup() {
	cgroups
	mkdir $ROOT/{a,b}
	background_stat -x, -e instructions:u -G a,b
	rmdir $ROOT/a
	"${INSIDE[@]}" b "$LOOP" $TURNS
	rmdir $ROOT/b
	finish 0
	is_loop "$(count_of b)"
}

test_start_show_and_stop() {
	cgroups
	mkdir $ROOT/{a,b}
	at_exit pmcctl stop boxes
	succeeds pmcctl start boxes -e instructions:u -G a,b
	"${INSIDE[@]}" b "$LOOP" $TURNS
	rmdir $ROOT/b
	succeeds pmcctl show boxes
	matches "$out" 'boxes, started: the cgroup /a'$'\n''.*boxes\.2, [a-z]+: the cgroup /b, which has gone'
	refuses 4 "part of 'boxes'" pmcctl stop boxes.2
	equal "$(<$SYSFS/pmu/state)" claimed
	rmdir $ROOT/a
	await holds $SYSFS/pmu/state free
	succeeds pmcctl stop boxes -x,
	is_loop "$(count_of b out)"
	equal "$(count_of a out)" 0
}

test_record() {
	local split=${PMCCTL%/*}/selftests/profile/split

	cgroups box
	succeeds pmcctl record -e instructions:u -G box -- \
		sh -c '"$0" 100000000 & "$@"; wait' "$LOOP" "${INSIDE[@]}" box "$split" functions 2000000
	succeeds pmcctl report -x,
	matches "$out" '^(69|70)\.[0-9]+,[0-9]+,[0-9]+,seven,'
	lacks "$out" loop
}

test_refusals() {
	cgroups box
	refuses 125 "no cgroup 'missing' in $ROOT" pmcctl stat -G box,missing true
	refuses 125 "no cgroup '/etc'" pmcctl stat -G /etc true
	refuses 125 'empty name' pmcctl stat -G box,,box true
	refuses 125 'choose either' pmcctl stat -G box -p 1 true
	refuses 125 'choose either' pmcctl stat -C 0 -G box true
	refuses 125 'leave -G out' pmcctl stat -A -G box true
	refuses 125 'cannot take -i' pmcctl stat -i -G box true
	refuses 125 'one cgroup' pmcctl record -G box,/ true
	share_device
	refuses 125 'needs CAP_PERFMON' "${NOBODY[@]}" pmcctl stat -e cycles:u -G box true
}

run_tests "$@"
