#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# pmcctl report's inclusive shares, neighbours and changes, on profiles that are composed here.
# shellcheck source=stacks.sh
. "${0%/*}/stacks.sh"

# Direct and mutual recursion, with one function under two callers.
recursive_profile() {
	profile pmc.data <<-EOF
		10 prog;main
		20 prog;main;walk;walk;walk
		30 prog;main;walk;visit;walk;hash
		15 prog;main;hash
		25 helper;walk;visit
	EOF
}

test_inclusive_shares_count_recursion_once() {
	recursive_profile
	succeeds pmcctl report --children
	matches "$out" 'inclusive +self +samples +function'
	diff <(rows) - <<-EOF
		75.00% 20.00% 20 walk [jit]
		75.00% 10.00% 10 main [jit]
		55.00% 25.00% 25 visit [jit]
		45.00% 45.00% 45 hash [jit]
	EOF
	succeeds pmcctl report --children -x,
	equal "${out%%$'\n'*}" '75.00,75,75,20.00,20,20,walk,[jit]'
	succeeds pmcctl report --children --by object -j
	json out '.[0].rows | map([."inclusive-share", .share]) == [[100, 100]]'
	succeeds pmcctl report --children --by thread
	equal "$(rows | cut -d' ' -f1,2,4 | xargs)" '75.00% 75.00% prog 25.00% 25.00% helper'
}

test_callers() {
	recursive_profile
	succeeds pmcctl report --callers hash
	matches "$out" 'callers of hash, which has 45.00% inclusive and 45.00% self'
	equal "$(rows)" $'30.00% 30 walk [jit]\n15.00% 15 main [jit]'
	succeeds pmcctl report --callers walk
	matches "$out" 'has 75.00% inclusive and 20.00% self'
	equal "$(rows)" $'50.00% 50 main [jit]\n30.00% 30 visit [jit]\n25.00% 25 [no caller]'
	succeeds pmcctl report --callers hash -j
	json out '.[0] | ."callers-of" == "hash" and .rows[0].periods == 30'
}

test_callees() {
	recursive_profile
	succeeds pmcctl report --callees walk
	equal "$(rows)" $'55.00% 55 visit [jit]\n30.00% 30 hash [jit]\n20.00% 20 [self]'
	succeeds pmcctl report --callees main -x,
	equal "$out" $'50.00,50,50,walk,[jit]\n15.00,15,15,hash,[jit]\n10.00,10,10,[self],'
	profile pmc.data <<<'4 prog;even;odd;even;odd;even'
	succeeds pmcctl report --callees even
	equal "$(rows)" $'100.00% 4 [self]\n100.00% 4 odd [jit]'
}

test_a_function_is_found_as_it_is_typed() {
	profile pmc.data <<-EOF
		3 prog;main;Tree::insert
		2 prog;main;Tree::insert_all
		1 prog;main;Heap::push
	EOF
	succeeds pmcctl report --callers ' tree::INSERT '
	matches "$out" 'callers of Tree::insert, which has 50.00%'
	succeeds pmcctl report --callers push
	matches "$out" 'callers of Heap::push,'
	refuses 2 'choose one: Tree::insert, Tree::insert_all$' pmcctl report --callers insert
	refuses 1 "no stack has 'pop'" pmcctl report --callees pop
	refuses 1 "no stack has 'prog'" pmcctl report --callees prog
}

test_perfs_options() {
	recursive_profile
	pmcctl report >plain
	pmcctl report --stdio -n --children --no-children --sort dso,symbol | diff plain -
	pmcctl report -s overhead | diff plain -
	succeeds pmcctl report --sort comm -x,
	equal "$out" $'75.00,75,75,prog\n25.00,25,25,helper'
	succeeds pmcctl report --sort pid -x,
	equal "$out" "$(pmcctl report --by thread -x,)"
	succeeds pmcctl report --sort 'Comm, DSO' -x,
	equal "$out" $'75.00,75,75,[jit],prog\n25.00,25,25,[jit],helper'
	succeeds pmcctl report --children --sort comm,dso,sym
	equal "$(rows | grep walk)" $'50.00% 20.00% 20 walk [jit] prog\n25.00% 0.00% 0 walk [jit] helper'
	refuses 2 "--sort takes .* not 'mem'" pmcctl report --sort sym,mem
	refuses 2 '-g is not an option.* --callers NAME' pmcctl report --stdio -g none
	refuses 2 'through head' pmcctl report --percent-limit=1
}

test_mistakes() {
	profile pmc.data <<<'1 prog;main'
	refuses 4 'pmc.data has no call chains; record with' pmcctl report --children
	refuses 4 'has no call chains' pmcctl report --callers main
	refuses 2 'one --callers or --callees' pmcctl report --callers a --callees b
	refuses 2 'need the name' pmcctl report --callers ' '
	refuses 2 'make tables' pmcctl report --callers main --svg
	refuses 2 'do not go with --by thread' pmcctl report --callers main --by thread
	refuses 2 'choose one' pmcctl report --interactive --folded
	refuses 2 '--base compares functions' pmcctl report --base pmc.data --by line
	refuses 4 'cannot read old' pmcctl report --base old
	cp pmc.data old
	refuses 2 'which --base reads' pmcctl report --base old -o old
	cmp pmc.data old
}

test_a_folded_line_ends_in_one_number() {
	profile pmc.data <<-EOF
		1 prog;RegExp:status 404
		2 prog;RegExp:status 404;version 1.5
		3 prog;sha256;x86 64 bits
	EOF
	succeeds pmcctl report --folded
	diff out - <<-EOF
		prog;RegExp:status_404 1
		prog;RegExp:status_404;version_1.5 2
		prog;sha256;x86 64 bits 3
	EOF
}

# on_terminal COLUMNS ARGUMENT...: run a report there, and set $widest.
on_terminal() {
	local arguments=("${@:2}")

	script -qec "stty cols $1; NO_COLOR=1 pmcctl report ${arguments[*]@Q}" /dev/null | tr -d '\r' >out
	out=$(<out)
	widest=$(tail -n +2 out | wc -L)
}

test_rows_fit_the_terminal() {
	local long columns locale widest

	long=Outer.$(printf 'space%s.' {1..40})method
	profile pmc.data <<-EOF
		2 prog;main;$long
		1 prog;main;$(printf '\xe6\xbc\xa2%.0s' {1..100})
	EOF
	for locale in C C.UTF-8; do
		for columns in 60 81; do
			LC_ALL=$locale on_terminal $columns --children
			between "$widest" $((columns - 1)) $columns
			matches "$(rows)" '66.67% 2 Outer\.[a-z0-9.]*\.\.\.[a-z0-9.]*\.method \[jit\]'
			iconv -f UTF-8 -t UTF-8 out >/dev/null
		done
	done
	on_terminal 10
	matches "$(rows)" '^66.67% 2 Out...method '
	on_terminal 50 --whole-names
	matches "$out" "$long"
	on_terminal 50 -x,
	matches "$out" "$long"
	succeeds pmcctl report
	matches "$out" "$long"
}

test_paths_lose_their_first_folders() {
	local folder=$PWD/some/very/long/path/to/a/build/folder widest

	mkdir -p "$folder"
	cp "$SPLIT" "$folder/split"
	split_profile pmc.data "$folder/split" split 7 3
	on_terminal 50
	between "$widest" 40 50
	matches "$(rows)" '^70.00% 7 seven \.\.\./[a-z/]*/folder/split'
}

# The period halves, so the new profile has twice the samples for the same events.
changed_profiles() {
	profile old.data cycles 2000 <<-EOF
		500 prog;main;parse
		100 prog;main;sort;compare
		300 prog;main;print
		100 prog;main;gone
	EOF
	profile pmc.data cycles 1000 <<-EOF
		1010 prog;main;parse
		700 prog;main;sort;compare
		200 prog;main;print
		290 prog;main;sort;copy
	EOF
}

test_changes_are_in_events_and_largest_first() {
	changed_profiles
	succeeds pmcctl report --base old.data -x,
	diff <(cut -d, -f1-3,5-7,9 out) - <<-EOF
		200000,700000,500000,200000,700000,500000,compare
		600000,200000,-400000,600000,200000,-400000,print
		0,290000,290000,0,290000,290000,copy
		200000,0,-200000,200000,0,-200000,gone
		1000000,1010000,10000,1000000,1010000,10000,parse
		0,0,0,200000,990000,790000,sort
		0,0,0,2000000,2200000,200000,main
	EOF
	# 1.96 * sqrt(2000^2 * (1000 * 0.1 * 0.9 + 1) + 1000^2 * (700 * 1500 / 2200 + 1))
	equal "$(head -n 1 out | cut -d, -f4)" 56883
	succeeds pmcctl report --base old.data --children
	matches "$out" 'change: \+200k \+- 4.38k events \(\+10.00%\)'
	matches "$(sed -n 6p out)" '^ +0 +4.38k +\+790k +59.1k +sort '
	succeeds pmcctl report --base old.data --callees sort -j
	json out '.[0] | .period == 1000 and .base.period == 2000 and
		(.rows | map([.function, .change]) == [["compare", 500000], ["copy", 290000]])'
	succeeds pmcctl report --base old.data --folded
	matches "$out" $'^prog;main;gone 200000 0\nprog;main;parse 1000000 1010000\n'
}

# Each of 400 functions has the same odds in both profiles, and samples have unequal weights.
test_equal_programs_differ_by_the_stated_error() {
	local seed

	for seed in 1 2; do
		awk -v seed=$seed 'BEGIN {
			srand(seed)
			print "event 0 1 0 1 :cycles"
			for (i = 1; i <= 400; i++)
				print "symbol", i * 16, 1, 50, 16, ":f" i
			for (i = 0; i < 40000; i++)
				print "sample", int(rand() * 400 + 1) * 16, 2, 50, 50, 0, i % 4 ? 100 : 900, 0
		}' | "$PROGRAMS/compose" $seed.data
	done
	succeeds pmcctl report --base 1.data 2.data -x,
	equal "$(wc -l <out)" 400
	# A 95% interval leaves out 20 of them, give or take 4.4.
	between "$(awk -F, '$3 > $4 || -$3 > $4' out | wc -l)" 7 33
	equal "$(cut -d, -f5-8 out | sort -u)" ',,,'
}

test_a_differential_flame_graph() {
	changed_profiles
	succeeds pmcctl report --base old.data --svg
	xmllint --noout out
	matches "$out" 'compare \(200k to 700k events, \+500k \+- 56.9k\)</title><rect [^>]*width="375.0"[^>]*"#f3'
	matches "$out" 'copy \([^<]*</title><rect [^>]*"#f05046"'
	matches "$out" 'print \([^<]*</title><rect [^>]*"#7ba8f7"'
	matches "$out" 'parse \([^<]*</title><rect [^>]*"#ddd"'
}

test_only_one_event_is_compared() {
	local event

	profile pmc.data cycles <<<'1 prog;main'
	for event in cycles:u CPU-Cycles cycles:p; do
		profile old.data $event <<<'1 prog;main'
		succeeds pmcctl report --base old.data
	done
	for event in instructions cycles:uk no-such-event; do
		profile old.data $event <<<'1 prog;main'
		refuses 2 "old.data has samples of $event, but pmc.data .* of cycles;" \
			pmcctl report --base old.data
	done
	"$PROGRAMS/compose" old.data <<<$'event 0 1 0 9 :cycles\nsample/0x200 0xffffffff81000000 1 0 0 0 1 0'
	exits 2 pmcctl report --base old.data
	matches "$err" 'cycles with the kernel, but'
	"$PROGRAMS/compose" old.data </dev/null
	refuses 4 'old.data does not say which event' pmcctl report --base old.data
}

test_warnings_name_their_profile() {
	changed_profiles
	truncate -s -8 old.data
	succeeds pmcctl report --base old.data
	matches "$err" '^pmcctl: old.data: .*truncated'
	profile old.data <<<'1 prog;parse'
	refuses 4 'old.data has no call chains' pmcctl report --base old.data --svg
}

test_builds_match_across_new_names_and_parameters() {
	mkdir a b
	objcopy --strip-debug --redefine-sym seven=_Z4sortRKi --redefine-sym three=three.isra.0 \
		"$SPLIT" a/prog-old
	objcopy --strip-debug --redefine-sym seven=_Z4sorti "$SPLIT" b/prog-new
	split_profile old.data "$PWD/a/prog-old" prog-old 7 3
	split_profile pmc.data "$PWD/b/prog-new" prog-new 9 3
	succeeds pmcctl report --base old.data --folded
	equal "$out" $'prog-new;main;sort(int) 7000 9000\nprog-new;main;three 3000 3000'
	succeeds pmcctl report --base old.data -x,
	matches "$out" "^7000,9000,2000,.*,sort\\(int\\),$PWD/b/prog-new"$'\n'
}

test_overloads_that_both_change_are_not_guessed_at() {
	objcopy --strip-debug --redefine-sym seven=_Z1fi --redefine-sym three=_Z1fl "$SPLIT" old
	objcopy --strip-debug --redefine-sym seven=_Z1fc --redefine-sym three=_Z1fs "$SPLIT" new
	split_profile old.data "$PWD/old" prog 7 3
	split_profile pmc.data "$PWD/new" prog 7 3
	succeeds pmcctl report --base old.data --folded
	equal "$(cut -d';' -f3 out | xargs)" 'f(char) 0 7000 f(int) 7000 0 f(long) 3000 0 f(short) 0 3000'
}

run_tests "$@"
