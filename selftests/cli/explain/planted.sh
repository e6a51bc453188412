#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# compare --explain on the regressions that the script "plant" has put into Lua and picojson.
# shellcheck disable=SC2016 # jq expands its own variables

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/../lib.sh"

PLANTED=${PMCCTL%/*}/planted
WORK=$HERE/explain/work.lua
EVENT=instructions
[[ $PMC_PROFILE != jitter ]] || EVENT=cycles
# The default of ten runs gives 6,000 samples or more. With four, a change of 4% is only just beyond
# the four standard errors that a path needs.
COMPARE=(pmcctl compare --stable --explain -e "$EVENT" -w 0 -j -o result)

# explain ARGUMENT...
explain() {
	succeeds "${COMPARE[@]}" "$@"
	jq -c '.commands[-1] | [.results[0].change, .explanation.samples, .explanation.covered,
		(.explanation.paths[] | [.share, .function[:60], .line, .callee[:40]?])]' result |
		sed 's/^/# /' >&3
}

# blames FUNCTION FILE [FILTER]: the first path is in that function, and has most of the change.
blames() {
	json result '.[0].commands[-1] | (.results[0].change | . >= 2 and . <= 20) and
		(.explanation.paths[0] | (.function | test($function)) and
		 (.line | test("/" + $file + ":[0-9]+$")) and .share > 60 and '"${3:-true})" \
		--arg function "$1" --arg file "$2"
}

explain_lua() {
	explain "$PLANTED/plain/lua $WORK" "$PLANTED/$1/lua $WORK"
}

# Making the copy is about half of the change, and a callee is named only if it has half or more.
test_a_copy_by_value() {
	explain "$PLANTED/plain/json" "$PLANTED/copy/json"
	blames 'picojson::value::_serialize<' picojson.h \
		'(.callee == null or (.callee | test("basic_string")))'
}

test_an_inlined_helper() {
	explain_lua helper
	blames '^hashint$' ltable.c '.callers[0].function == "luaH_getint"'
}

test_a_quadratic_loop() {
	explain_lua quadratic
	blames '^getfreepos$' ltable.c '.callers[0].function == "luaH_newkey"'
}

# The old program is gone by the time that the new one is measured.
test_a_call_into_a_library_against_a_baseline() {
	cp "$PLANTED/plain/lua" .
	succeeds "${COMPARE[@]}" --save base.json "./lua $WORK"
	cp "$PLANTED/library/lua" .
	explain --baseline base.json "./lua $WORK"
	blames '^str_upper$' lstrlib.c '.callee != null'
}

test_in_a_child_process() {
	local script="gzip -c /etc/services | wc -c; $PLANTED/BUILD/lua $WORK; true"

	explain "sh -c '${script/BUILD/plain}'" "sh -c '${script/BUILD/child}'"
	blames '^luaS_hash$' lstring.c '.thread == "lua"'
}

# A baseline whose counts are 3% too low makes the change significant, as chance does now and then.
test_equal_builds() {
	local program

	cp "$PLANTED"/plain/{lua,json} .
	for program in "lua $WORK" json; do
		succeeds "${COMPARE[@]}" --save base.json "$PLANTED/plain/$program"
		explain --baseline base.json "./$program"
		json result '.[0].commands[1].explanation.paths == []'
		jq '.commands[0].values[0][] |= (. * 0.97 | floor)' base.json >lower.json
		explain --baseline lower.json "./$program"
		json result '.[0].commands[1].explanation | .paths == [] and .samples > 1000'
	done
}

run_tests "$@" 3>&1
