#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# pmcctl compare: statistics, the gate and baselines.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/lib.sh"

BASE="$LOOP 100000"
SLOWER="$LOOP 100101"	# by 0.1%
KEPT=$HERE/baseline-v1.json

# compare STATUS ARGUMENT...
compare() {
	exits "$1" pmcctl compare -r 2 -w 0 "${@:2}"
}

gate_trials() {
	local trial

	for ((trial = 0; trial < $1; trial++)); do
		succeeds pmcctl compare "${@:2}" --fail-if 'instructions:u>0.05%' "$BASE" "$BASE"
		exits 1 pmcctl compare "${@:2}" --fail-if 'instructions:u>0.05%' "$BASE" "$SLOWER"
	done
}

test_gate() {
	gate_trials 1 -r 2
	matches "$out" 'instructions +200,293 +0\.0 .* \+0\.101% .* significant +failed'
	matches "$err" "gate 'instructions:u>0\\.05%' failed: \\+0\\.1010% for $SLOWER"
	compare 0 -e cs --fail-if ' Instructions > 0.2 % ' "$BASE" "$SLOWER"
	compare 0 -e cs --fail-if 'instructions>0%' "$SLOWER" "$BASE"
	compare 1 -e cs --fail-if 'instructions>1%' --fail-if 'branches>0.05%' "$BASE" "$SLOWER"
}

test_only_gate_twenty_times() {
	gate_trials 20 -r 3
}

# A dynamically linked program, whose counts move with its addresses.
test_only_gate_on_a_real_program() {
	local trial command='gzip -c /etc/passwd'

	for ((trial = 0; trial < 20; trial++)); do
		succeeds pmcctl compare -r 3 --stable --fail-if 'instructions:u>0.05%' \
			"$command" "$command"
	done
}

test_exit_statuses() {
	refuses 2 'takes EVENT>PERCENT%' pmcctl compare --fail-if 'instructions>5' true true
	refuses 2 "unknown event 'cycels'" pmcctl compare --fail-if 'cycels>5%' true true
	refuses 2 'second command or a --baseline' pmcctl compare --fail-if 'cs>5%' true
	refuses 2 'need a shell' pmcctl compare 'true | true'
	refuses 2 'quote is not closed' pmcctl compare "echo 'a"
	refuses 3 "'false' exited with status 1" pmcctl compare true false
	refuses 3 "cannot run './missing'" pmcctl compare ./missing
	refuses 3 "'false' exited" pmcctl compare --prepare false true
	compare 4 -e cs --fail-if 'cpu_atom/cycles/>100%' true true
	matches "$err" 'no exact count .* no such core type'
}

test_what_needs_a_shell() {
	local command

	for command in 'true a<in' 'true a; false' 'true a|false' 'true "a"&' 'true 12>x' 'A=1 true'; do
		refuses 2 'need a shell' pmcctl compare "$command"
	done
	compare 0 -e cs -o table --show-output "printf %s 'a<' \"b;\" c\\| D=1"
	equal "$out" 'a<b;c|D=1a<b;c|D=1'
}

test_clean_environment() {
	local show=(pmcctl compare -r 2 -w 0 -e cs -o table --show-output)

	succeeds env HOME=/h A=1 B=2 "${show[@]}" --clean-env --env A --env C=3 --env 'C=x= y' \
		--env UNSET env
	equal "$(sort -u out)" $'A=1\nC=x= y\nHOME=/h\nPATH='"$PATH"
	succeeds env A=1 B=2 "${show[@]}" --env B=3 'printenv A B'
	equal "$out" $'1\n3\n1\n3'
	refuses 2 'takes one NAME' pmcctl compare --env A,B true
}

test_baseline_of_another_environment() {
	SETTING=secret1 compare 0 -e cs --save file "$BASE"
	lacks "$(<file)" secret
	SETTING=secret2 compare 0 -j --baseline file "$BASE"
	matches "$err" '^pmcctl: the environment differs: .*--clean-env'
	matches "$out" '"the environment differs: it had [0-9]+ variables'
	compare 0 -e cs --clean-env --save file "$BASE"
	SETTING=1 compare 0 --clean-env --baseline file "$BASE"
	equal "$err" ''
}

test_baseline_of_another_command() {
	compare 0 --baseline "$KEPT" --fail-if 'instructions>0%' "$LOOP 5"
	matches "$err" "'$LOOP 5' is compared with another command, the baseline's '"
}

test_only_baseline_of_another_core_type() {
	local stable=(pmcctl compare -r 2 -w 0 -e cs --stable)

	succeeds taskset -c 0 "${stable[@]}" --save file "$BASE"
	succeeds taskset -c 0 "${stable[@]}" --baseline file "$BASE"
	equal "$err" ''
	succeeds taskset -c 1 "${stable[@]}" --baseline file "$BASE"
	matches "$err" 'core type was [^(]+ \(0x40[0-9a-f]+\) and is now [^(]+ \(0x20'
}

test_order_of_runs() {
	succeeds pmcctl compare -r 2 -o table --show-output --prepare 'printf p' 'printf A' 'printf B'
	equal "$out" pApBpApBpApB
}

test_words_without_a_shell() {
	compare 0 -o table --show-output "printf [%s] 'a b' \"c\\\"d\" \$HOME * e\\ f ''"
	# shellcheck disable=SC2016 # it must stay as it is
	matches "$out" '^\[a b\]\[c"d\]\[\$HOME\]\[\*\]\[e f\]\[\]\[a b\]'
}

test_prepare_is_not_counted() {
	compare 0 -x, -e instructions --prepare "$SLOWER" "$BASE"
	matches "$out" ',run,instructions,,user,2,200091\.000,0\.000,'
}

test_stable() {
	compare 0 -o table --stable --show-output \
		'grep -he ^0 -e Cpus_allowed_list /proc/self/personality /proc/self/status'
	matches "$out" $'^00040000\nCpus_allowed_list:\t0\n'
}

test_more_events_than_counters() {
	compare 0 -x, -e "$(raw_events 12),instructions" "$BASE"
	matches "$err" 'need [0-9] passes'
	matches "$out" ',rca8,,user,2,[1-9].*,instructions,,user,2,200091\.'
}

test_machine_output() {
	local command='=true a,b "c"'

	ln -s "$LOOP" ./=loop
	ln -s /bin/true ./=true
	PATH=$PATH:$PWD
	compare 0 -x, -e instructions "$command"
	matches "$out" '^command,source,event,unit,mode,runs,mean,stddev,median,min,max,outliers,'
	matches "$out" $'\n"\'=true a,b ""c""",run,instructions,'
	compare 0 -j -e instructions "$SLOWER" '=loop "100000"'
	json out '.[0].commands[1] | .command == "=loop \"100000\"" and (.results[0] |
		.mean == 200091 and .change == -0.100852 and .significant and .status == "exact")
		and .results[1].event == "wall-time" and .results[1].min > 0'
}

test_terminal() {
	script -qec "pmcctl compare -r 2 -e instructions '$BASE' '$SLOWER'" /dev/null >out
	matches "$(<out)" $'Run 2 of 2.*\e\\[31m *\\+0\\.101%'
	compare 0 -e instructions "$BASE" "$SLOWER"
	lacks "$out$err" $'\e'
}

test_baseline() {
	compare 0 -e '{instructions}:u,cpu/branches,name=jumps/' --save file "$BASE"
	compare 0 --baseline file --fail-if 'instructions>0%' "$BASE"
	equal "$err" ''
	matches "$out" "^Baseline: $BASE .*branches:u +100,001 .*Command: "
	cp file before
	compare 1 --baseline file --save file --fail-if 'TOT_INS>0.05%' "$SLOWER"
	cmp file before
	compare 4 --baseline file --fail-if 'cycles>50%' "$BASE"
	matches "$err" 'baseline holds no exact count'
}

test_baseline_of_several_commands() {
	local gate=(--baseline file --fail-if 'instructions>0%')

	compare 0 -e instructions --save file "$BASE" "$SLOWER"
	compare 0 "${gate[@]}" "$SLOWER" "$BASE"
	compare 0 "${gate[@]}" "$LOOP 99999" "$LOOP 100100"
	refuses 2 'none of the 2 commands' pmcctl compare "${gate[@]}" "$SLOWER" "$LOOP 5"
}

test_kept_baseline() {
	compare 0 --baseline "$KEPT" --fail-if 'instructions>0%' --fail-if 'branches>0%' "$BASE"
	compare 1 --baseline "$KEPT" --fail-if 'instructions>0.05%' "$SLOWER"
	sed 's/"stepping": [0-9]*/"stepping": 99/' "$KEPT" >other
	compare 0 --baseline other --stable "$BASE"
	matches "$err" 'machine differs: stepping was 99 and is now .*--stable was off'
	sed -e 's/$/\r/' -e '1s/^/\xef\xbb\xbf/' "$KEPT" >windows
	compare 1 --baseline windows --fail-if 'instructions>0.05%' "$SLOWER"
}

# libpmc gives each of these the canonical name of a plain event, though this CPU cannot count it.
ON_ATOM=cpu_atom/instructions/
IN_TRANSACTION=cpu/event=0xa8,umask=1,in_tx/

test_gate_is_not_bound_to_a_lookalike() {
	compare 4 -e instructions --fail-if "$ON_ATOM>1%" "$BASE" "$BASE"
	matches "$err" 'has no exact count'
	compare 4 -e r1a8 --fail-if "$IN_TRANSACTION>1%" "$BASE" "$BASE"
	matches "$err" 'has no exact count'
	compare 1 -x, -e '{instructions}:k' --fail-if 'instructions>0.05%' "$BASE" "$SLOWER"
	matches "$out" $',instructions,,user,[^\n]*,failed,'
}

test_baseline_tells_lookalikes_apart() {
	local file

	compare 0 -e "$ON_ATOM,instructions" --save new "$BASE"
	jq 'del(.events[].identity)' new >old
	for file in new old; do
		compare 1 -x, --baseline $file --fail-if 'instructions>0.05%' "$SLOWER"
		matches "$out" ",baseline,$ON_ATOM,,user,0,.*,baseline,instructions,,user,[1-9]"
	done
	json new '.[0].events | map(has("identity")) == [true, false, false]'
	compare 0 -x, --baseline "$KEPT" -e "$ON_ATOM" "$BASE"
	matches "$out" ",baseline,$ON_ATOM,,user,0,,*not-counted,not-in-baseline"
}

# 199,000 +- 1,000 against a constant 200,091: the margin is 4.303 * 1000 / sqrt(3), or 1.248%.
test_noise_is_not_a_regression() {
	sed -e '0,/200091/s//198000/' -e '0,/200091/s//199000/' -e '0,/200091/s//200000/' \
		"$KEPT" >noisy
	compare 0 -x, --baseline noisy --fail-if 'instructions>0.05%' "$BASE"
	matches "$out" ',0\.548241,-0\.700069,1\.796552,false,inconclusive,exact,'
	matches "$err" 'inconclusive'
}

# bad_baseline REGEX TEXT
bad_baseline() {
	printf %s "$2" >file
	refuses 4 "$1" pmcctl compare --baseline file true
}

test_bad_baselines() {
	local text

	text=$(<"$KEPT")
	bad_baseline 'is truncated' "${text:0:700}"
	bad_baseline 'is truncated' ''
	bad_baseline 'not a baseline: it is not JSON' 'a,b'
	bad_baseline 'not a baseline: it is not JSON' "$text$text"
	bad_baseline 'not a baseline;' '{"results": []}'
	bad_baseline 'version 3, newer' "${text/\"version\": 1/\"version\": 3}"
	bad_baseline 'damaged: "values"' "${text/200091/-1}"
	bad_baseline 'damaged: "commands"' "${text/\"commands\"/\"other\"}"
	refuses 4 'No such file' pmcctl compare --baseline missing true
}

# Each empty object takes json-c hundreds of bytes.
test_baseline_too_large_for_memory() {
	{
		printf '{"unknown": ['
		yes '{},' | head -n 100000
		echo '{}],'
		tail -n +2 "$KEPT"
	} >file
	refuses 4 'baseline file: out of memory' prlimit --as=$((90 << 20)) \
		pmcctl compare --baseline file true
}

test_only_largest_baseline() {
	cp "$KEPT" file
	head -c $(((64 << 20) - $(stat -c %s "$KEPT"))) /dev/zero | tr '\0' ' ' >>file
	compare 1 --baseline file --fail-if 'instructions>0.05%' "$SLOWER"
	echo >>file
	refuses 4 'over 64 MiB' pmcctl compare --baseline file true
}

test_failed_save() {
	mkdir small
	mount -t tmpfs -o size=4k tmpfs small
	at_exit umount small
	echo old >small/file
	compare 4 --save small/file true
	matches "$err" 'cannot save .* No space left'
	equal "$(echo small/*) $(<small/file)" 'small/file old'
	refuses 4 'cannot save' pmcctl compare --save missing/file 'touch ran'
	refuses 2 'regular file' pmcctl compare --save small 'touch ran'
	[[ ! -e ran ]]
}

test_interrupt() {
	background pmcctl compare --save file "sh -c 'echo >ran; exec $LOOP 0'"
	await test -e ran
	kill -INT "$job"
	finish 130
	[[ ! -e file ]]
}

run_tests "$@"
