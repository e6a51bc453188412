#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# pmcctl compare: --explain, --region, --markdown and --ignore-failure, against known answers.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/../lib.sh"

MARKED=${PMCCTL%/*}/selftests/marked
SHARES=${PMCCTL%/*}/selftests/profile/marked
SPLIT="${PMCCTL%/*}/selftests/profile/split functions"

# compare STATUS ARGUMENT...
compare() {
	exits "$1" pmcctl compare -r 2 -w 0 --stable -e instructions "${@:2}"
}

# Whatever split's argument adds, seven() has 70% of it and three() 30%.
splits_seven_to_three() {
	json out '.[0].commands[1].explanation | (.covered | . > 97 and . < 103) and
		[.paths[] | [.function, (.share / 10 | round), .callers[0].function]] ==
		[["seven", 7, "functions"], ["three", 3, "functions"]] and
		(.paths[0].line | test("split.c:[0-9]+$"))'
}

test_the_paths_of_a_change() {
	compare 0 -j --explain "$SPLIT 500000" "$SPLIT 1500000"
	splits_seven_to_three
}

test_a_baseline_keeps_the_samples() {
	compare 0 --explain --save base.json "$SPLIT 1500000"
	compare 0 -j --explain --baseline base.json "$SPLIT 500000"
	splits_seven_to_three
	# Add one sample in seven() whose chain is broken, which must not make its caller the suspect.
	jq '.commands[0].samples.frames |=
		. + ["1 \(map(split(" ") | map(tonumber)) | max_by(.[2])[1]) 1 1 1"]' base.json >broken.json
	compare 1 --explain --baseline broken.json --fail-if 'instructions>1%' "$SPLIT 3000000"
	matches "$out" 'Where instructions changed by \+.*% +\+[0-9.]+M \+- .* in +seven +split\.c:'
	sed 's/"frames": *\[/&"9 9 1 1 1",/' base.json >damaged.json
	refuses 4 'damaged.json.*frames' pmcctl compare --explain --baseline damaged.json true
}

test_says_why_there_is_no_path() {
	compare 0 --save base.json "$LOOP 1000"
	compare 0 --explain --baseline base.json "$LOOP 1000"
	matches "$out" 'No call path for instructions: the count did not change'
	compare 0 --explain --baseline base.json "$LOOP 2000"
	matches "$out" 'no samples of this event; save it with --explain'
	refuses 2 'needs a second command' pmcctl compare --explain true
	refuses 2 'needs a hardware event' pmcctl compare -e cs --explain true true
	refuses 2 'use -j' pmcctl compare -x, --explain true true
}

test_a_gate_on_a_region() {
	local gate=(--region all/hot --fail-if 'instructions>0.1%')
	local base="$MARKED +all 500000 +hot 500000 -hot -all"

	compare 0 "${gate[@]}" "$base" "${base/all 500000/all 1000000}"
	matches "$out" 'region all/hot.* \+0\.000% .* passed'
	compare 1 "${gate[@]}" "$base" "${base/hot 500000/hot 501000}"
	matches "$err" 'failed: \+0\.(199|200)'
	compare 4 "${gate[@]}" "$base" "$MARKED +all 500000 -all"
	matches "$err" 'no exact count'
	compare 4 "${gate[@]}" true true
}

test_a_baseline_of_a_region() {
	compare 0 --region hot --save base.json "$MARKED 1000 +hot 500000 -hot"
	json base.json '.[0] | .version == 2 and .region == "hot"'
	compare 0 --region hot --baseline base.json --fail-if 'instructions>0%' \
		"$MARKED 9000 +hot 500000 -hot"
	compare 1 --region hot --baseline base.json --fail-if 'instructions>0.1%' \
		"$MARKED 1000 +hot 501000 -hot"
	refuses 2 "region 'hot'" pmcctl compare --region cold --baseline base.json true
	compare 0 --save whole.json true
	refuses 2 'whole' pmcctl compare --region hot --baseline whole.json true
}

# The work outside the region grows by more, and must not be counted into the explanation.
test_a_region_is_explained_alone() {
	compare 0 -j --region hot --explain "$MARKED 10000000 +hot 20000000 -hot" \
		"$MARKED 90000000 +hot 40000000 -hot"
	json out '.[0].commands[1].explanation.paths | length == 1 and
		(.[0] | .function == "work" and (.change / 1000000 | round) == 40)'
}

test_samples_by_region() {
	succeeds pmcctl record -e instructions -c 200003 "$SHARES"
	succeeds pmcctl report -j --by region
	json out '[.[0].rows[] | select(.share > 2) | [.region, (.share / 5 | round * 5)]] | sort ==
		[["[no region]", 10], ["child", 20], ["outer", 10], ["outer/inner", 30],
		 ["task", 10], ["thread", 20]]'
}

test_ignore_failure() {
	compare 0 -j --ignore-failure true false
	json out '[.[0].commands[] | [.failures, .results[0].runs]] == [[null, 2], [2, 2]]'
	matches "$err" "'false' exited with status 1, and is measured all the same"
	refuses 3 'was killed' pmcctl compare -i "sh -c 'kill -9 \$\$'"
	refuses 3 'cannot run' pmcctl compare -i ./missing
	refuses 3 "'false' exited" pmcctl compare -i --prepare false true
}

test_markdown_keeps_text_as_text() {
	local text='<b>*x*</b> `` @team #1 [a](b) www.example.org'

	compare 0 --markdown -e 'cpu/event=0xc4,name=a|b/' "$LOOP 1000" "true '$text'"
	cmark-gfm --unsafe -e table -e autolink out >html
	equal "$(grep -c '<table>' html)" 2
	matches "$(<html)" '<td><code>a\|b</code></td>'
	matches "$(<html)" '<code>[^<]*&lt;b&gt;\*x\*&lt;/b&gt; `` @team #1 \[a\]\(b\) www[^<]*</code>'
	lacks "$(<html)" '<(b|em|a) ?'
	refuses 2 'choose either' pmcctl compare --markdown -j true
}

run_tests "$@"
