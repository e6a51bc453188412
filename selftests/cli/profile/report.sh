#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# pmcctl report and dump, on profiles that are composed here. They need no module.
# shellcheck source=lib.sh
. "${0%/*}/lib.sh"

BASE=0x10000000
KEPT=$HERE/profile/version-1

compose() {
	"$PROGRAMS/compose" pmc.data
}

# at FUNCTION [FILE [OFFSET]]: an address in that function, if the file is mapped at BASE.
at() {
	local address

	address=$(nm "${2:-$SPLIT}" | sed -n "s/ [tT] $1\$//p")
	echo $((BASE + 0x$address + ${3:-1}))
}

# mapped TIME PID [FILE]: such a mapping. These programs' code has equal offsets and addresses.
mapped() {
	echo "map $BASE $1 $2 0x100000 0 1 :${3:-$SPLIT}"
}

# samples COUNT ADDRESS TIME PID [BYTECODE [CALLER...]]
samples() {
	local i

	for ((i = 0; i < $1; i++)); do
		echo "sample $2 $3 $4 $4 0 1 ${5:-0} ${*:6}"
	done
}

# split_profile [FILE [SYMBOLS]]
split_profile() {
	local symbols=${2:-${1:-$SPLIT}} callers

	callers="$(at main "$symbols" 9)"
	echo "event 0 1 0 1000 :cycles"
	echo "comm 0 1 50 50 :split"
	mapped 2 50 "${1:-$SPLIT}"
	samples 7 "$(at seven "$symbols" 40)" 2 50 0 "$callers"
	samples 3 "$(at three "$symbols" 40)" 3 50 0 "$callers"
}

# rows: the table in out, without its heading and with single spaces.
rows() {
	sed -n 's/^ *\([0-9.]*%\)/\1/p' out | tr -s ' ' | sed 's/ $//'
}

test_each_grouping() {
	split_profile | compose
	succeeds pmcctl report
	equal "$err" ''
	matches "$out" '^10 samples of cycles, one every 1,000 events'
	equal "$(rows)" "70.00% 7 seven $SPLIT"$'\n'"30.00% 3 three $SPLIT"
	succeeds pmcctl report --by line
	seven_to_three "/split.c:$(spin_line seven) +seven " "/split.c:$(spin_line three) +three "
	succeeds pmcctl report --by ' Object'
	equal "$(rows)" "100.00% 10 $SPLIT"
	succeeds pmcctl report --by thread
	equal "$(rows)" '100.00% 10 split 50 50'
	succeeds pmcctl report --by site
	equal "$(rows)" '100.00% 10 [no site]'
}

test_machine_forms() {
	split_profile | compose
	succeeds pmcctl report -x,
	equal "$out" "70.00,7,7,seven,$SPLIT"$'\n'"30.00,3,3,three,$SPLIT"
	succeeds pmcctl report -j
	json out '.[0] | .event == "cycles" and .samples == 10 and (.truncated | not) and
		(.rows | map([.share, .function]) == [[70, "seven"], [30, "three"]])'
	succeeds pmcctl report --folded
	equal "$out" $'split;main;seven 7\nsplit;main;three 3'
	succeeds pmcctl report --folded --by object
	equal "$out" 'split;[split] 10'
	succeeds pmcctl report --folded --by thread
	matches "$out" '^split-50/50;main;seven 7'
}

test_a_return_address_belongs_to_its_call() {
	{
		mapped 1 50
		samples 1 "$(at main)" 1 50 0 "$(at three "$SPLIT" 0)"
		echo "symbol/0x200 0xffffffff81000000 0 0 0x10 :fault"
		samples 1 0xffffffff81000000 1 50 0 "$(at three "$SPLIT" 0)"
	} | compose
	succeeds pmcctl report --folded
	equal "$out" $'[unknown];seven;main 1\n[unknown];three;fault 1'
}

test_the_order_of_records_does_not_matter() {
	split_profile | tac | compose
	succeeds pmcctl report --folded
	equal "$out" $'split;main;seven 7\nsplit;main;three 3'
}

test_an_address_means_what_was_mapped_at_the_time() {
	local address

	address=$(at seven "$PROGRAMS/libseven.so")
	{
		mapped 20 50 "$PROGRAMS/libthree.so"
		mapped 10 50 "$PROGRAMS/libseven.so"
		echo "fork 0 15 51 50"
		echo "exec 0 30 50"
		samples 1 "$address" 9 50
		samples 2 "$address" 19 50
		samples 4 "$address" 25 51
		samples 8 "$address" 20 50
		samples 16 "$address" 30 50
	} | compose
	succeeds pmcctl report --folded
	equal "$out" $'[unknown];[unknown] 16\n[unknown];seven 7\n[unknown];three 8'
}

test_a_process_that_is_its_own_ancestor() {
	{
		echo "fork 0 1 50 51"
		echo "fork 0 1 51 50"
		samples 1 0x1000 2 50 1@1
	} | compose
	succeeds pmcctl report --folded --by site
	equal "$out" '[unknown];[unknown];[method 1]@1 1'
}

test_symbols_in_a_separate_debug_file() {
	objcopy --only-keep-debug "$SPLIT" split.debug
	objcopy --strip-all --add-gnu-debuglink=split.debug "$SPLIT" stripped
	split_profile "$PWD/stripped" "$SPLIT" | compose
	succeeds pmcctl report --by line
	seven_to_three "/split.c:$(spin_line seven) +seven " ' three '
	rm split.debug
	succeeds pmcctl report
	seven_to_three ' 7 +stripped\+0x' ' 3 +stripped\+0x'
}

# report_lines FILE: of that copy of split.
report_lines() {
	split_profile "$PWD/$1" "$SPLIT" | compose
	succeeds pmcctl report --by line
}

has_lines() {
	seven_to_three "/split.c:$(spin_line seven) +seven " "/split.c:$(spin_line three) +three "
	equal "$err" ''
}

test_lines_without_aranges() {
	objcopy --remove-section .debug_aranges "$SPLIT" copy
	report_lines copy
	has_lines
}

# Whether there are lines depends on the version of libdw.
test_compressed_lines_are_read_or_reported() {
	local file

	objcopy --compress-debug-sections=zlib "$SPLIT" zlib
	report_lines zlib
	has_lines
	objcopy --compress-debug-sections=zstd "$SPLIT" zstd
	objcopy --only-keep-debug --compress-debug-sections=zstd "$SPLIT" zstd.debug
	objcopy --strip-all --add-gnu-debuglink=zstd.debug "$SPLIT" stripped
	for file in zstd stripped; do
		report_lines $file
		seven_to_three
		[[ $err ]] || has_lines
		[[ $out == *split.c:* ]] || matches "$err" '/zstd(\.debug)?: .* cannot decompress'
	done
}

test_damaged_lines_are_reported() {
	echo damaged >junk
	objcopy --update-section .debug_info=junk "$SPLIT" copy
	report_lines copy
	seven_to_three
	matches "$err" '/copy: libdw cannot read its debug sections; its lines go unnamed$'
}

test_cxx_names_are_demangled() {
	objcopy --redefine-sym seven=_ZN5Shape4areaEv "$SPLIT" renamed
	split_profile "$PWD/renamed" "$SPLIT" | compose
	succeeds pmcctl report
	seven_to_three ' Shape::area '
	succeeds pmcctl report --whole-names
	seven_to_three ' Shape::area\(\) '
	succeeds pmcctl report -x,
	matches "$out" '^70.00,7,7,Shape::area\(\),'
}

test_files_that_cannot_name_their_functions() {
	local file

	mkfifo fifo
	echo text >text
	head -c 3000 "$SPLIT" >short
	for file in gone fifo text short; do
		split_profile "$PWD/$file" "$SPLIT" | compose
		succeeds pmcctl report
		equal "$(rows)" "100.00% 10 [unknown] $PWD/$file"
		matches "$err" "^pmcctl: $PWD/$file: .*; its functions go unnamed$"
	done
}

test_a_changed_build_id() {
	{
		split_profile
		echo "build-id 0 1 0 1 20 1 2 3 0 :$SPLIT"
	} | compose
	succeeds pmcctl report
	matches "$err" 'build id has changed'
	equal "$(rows)" "100.00% 10 [unknown] $SPLIT"
}

test_a_mapping_that_may_have_changed_is_unnamed() {
	local address pid

	address=$(at seven "$PROGRAMS/libseven.so")
	{
		for pid in 50 51 52 53 54; do
			mapped 10 $pid "$PROGRAMS/libseven.so"
		done
		# What follows an unchecked sample: another library, the same, a checked sample, nothing.
		mapped 30 50 "$PROGRAMS/libthree.so"
		mapped 30 51 "$PROGRAMS/libseven.so"
		samples 1 "$address" 30 52
		for pid in 50 51 52 53; do
			samples $((2 << (pid - 50))) "$address" 20 $pid | sed 's|^sample|&/0x800|'
		done
		echo 'map 0 20 54 0 0 0 :'
		mapped 30 54 "$PROGRAMS/libthree.so"
		samples 32 "$address" 25 54
	} | compose
	succeeds pmcctl report --folded
	equal "$out" "[unknown];[unknown] $((2 + 16 + 32))"$'\n'"[unknown];seven $((1 + 4 + 8))"
}

test_a_jits_map() {
	local pid=$((5000000 + BASHPID))

	at_exit rm "/tmp/perf-$pid.map"
	printf '%s\r\n' '1000 20 stale' '' '0x1000 0X10 a b::c ' '2000	A  Second' 'nonsense' \
		>"/tmp/perf-$pid.map"
	{
		samples 4 0x100f 1 $pid
		samples 3 0x2009 1 $pid
		samples 2 0x1010 1 $pid
		samples 1 0x200a 1 $pid
	} | compose
	succeeds pmcctl report -x,
	equal "$(cut -d, -f4,5 out | xargs)" 'a b::c,[jit] Second,[jit] stale,[jit] [unknown],[unknown]'
	matches "$err" "perf-$pid.map:5: "
}

test_a_jits_map_with_a_byte_order_mark_and_bare_returns() {
	local pid=$((5000000 + BASHPID))

	at_exit rm "/tmp/perf-$pid.map"
	printf '\xef\xbb\xbf1000 20 first\r2000 20 stale\r2000 20 second\r' >"/tmp/perf-$pid.map"
	{
		samples 2 0x1000 1 $pid
		samples 1 0x2000 1 $pid
	} | compose
	succeeds pmcctl report -x,
	equal "$(cut -d, -f4 out | xargs)" 'first second'
	equal "$err" ''
}

# A search that went back through the entries to the wide one would take minutes.
test_a_jits_map_with_an_entry_that_spans_the_rest() {
	local pid=$((5000000 + BASHPID))

	at_exit rm "/tmp/perf-$pid.map"
	awk 'BEGIN { print "0 10000000 wide"; for (i = 1; i <= 200000; i++) printf "%x 10 f\n", 32 * i }' \
		>"/tmp/perf-$pid.map"
	awk -v pid=$pid 'BEGIN {
		for (i = 1; i <= 400000; i++)
			print "sample", 16 * (i + 1), 1, pid, pid, "0 1 0"
	}' | compose
	succeeds bash -c 'ulimit -t 10 && exec pmcctl report -x,'
	equal "$(cut -d, -f2,4 out | sort | xargs)" '200000,f 200000,wide'
}

test_a_runtimes_records_stand_beside_its_samples() {
	{
		samples 7 0x1000 5 50 1@7
		samples 3 0x1000 5 50 1@3
		cat <<-EOF
			method 1@0 9 50 :area
			type 0 1 50 4 :Circle
			branch 1@7 6 50 1 2 1
			branch/0/0x85 1@7 7 50 90 2 10
			call/0/0x7f/3 1@3 7 50 1 4 20 5 6
			switch 1@10 7 50 0 12 8
			jump 1@11 7 50 5 0
			counter 1@12 7 50 42
			flag 1@12 7 50
		EOF
	} | compose
	succeeds pmcctl report --by site
	diff <(rows) - <<-EOF
		70.00% 7 area@7 branch to 2: taken 90, not taken 10 [trap 5] [recompiled]
		30.00% 3 area@3 call: Circle 20, [type 5] 6, other 1 [trap many] [flags 0x3]
		0.00% 0 area@10 switch: to 12 8, other 0
		0.00% 0 area@11 jump to 0: taken 5
		0.00% 0 area@12 flag; counter: 42
	EOF
	succeeds pmcctl report --by site -j
	json out '.[0].rows | (.[0].records[0] | .not_taken == 10 and .recompiled) and
		.[1].records[0].receivers[0] == {type: 4, name: "Circle", count: 20}'
}

test_a_methods_number_can_be_reused() {
	{
		echo 'method 1@0 1 50 :seven'
		echo 'method 1@0 5 50 :three'
		samples 7 0x1000 4 50 1@0
		samples 3 0x1000 5 50 1@0
	} | compose
	succeeds pmcctl report --by site
	seven_to_three seven@0 three@0
}

test_losses_are_told_and_throttled_samples_weigh_more() {
	{
		mapped 1 50
		echo "sample $(at seven) 1 50 50 0 7 0"
		samples 3 "$(at three)" 1 50
		echo 'loss/3 0 2 0 0 1200 6 0'
		echo 'loss/3 0 2 0 1 34 0 1'
	} | compose
	succeeds pmcctl report
	seven_to_three
	matches "$err" '1,234 samples lost.*6 samples throttled.*1 record of mappings'
}

test_json_has_the_status_of_the_total() {
	split_profile | compose
	succeeds pmcctl report -j
	json out '.[0] | has("status") and .status == null'
	{
		split_profile
		echo "total 0 4 0 10000 2 $(sed -En 's/^#define PMC_REASON_OTHER_CORE_TYPE\s+([0-9]+).*/\1/p' \
			"$HERE/../../uapi/linux/pmc.h")"
	} | compose
	succeeds pmcctl report -j
	json out '.[0] | .status == "partial" and .reason == "other-core-type"'
}

test_names_stay_text() {
	local name=$'</text><script>alert("&x;")</script>^\e[2J\xff\xef\xbf\xbe]]> \xc3\xa9'
	local safe=$'</text><script>alert("&x;")</script>??[2J????]]> \xc3\xa9'

	{
		echo "event 0 1 0 1000 :$name"
		echo "comm 0 1 50 50 :=1+1"
		echo "symbol 0x1000 1 50 0x10 :$name"
		samples 1 0x1000 2 50
	} | compose
	succeeds pmcctl report --svg
	equal "$(xmllint --xpath 'count(//*[local-name() = "script"])' out)" 0
	equal "$(xmllint --xpath 'string(//*[local-name() = "g"][3]/*[3])' out)" "$safe"
	equal "$(xmllint --xpath 'string(//*[local-name() = "g"][3]/*[1])' out)" "$safe (1, 100.00%)"
	succeeds pmcctl report --folded
	equal "$out" "=1+1;${safe/;/:} 1"
	succeeds pmcctl report --by thread -x,
	equal "$out" "100.00,1,1,'=1+1,50,50"
	succeeds pmcctl report
	lacks "$out" $'\e'
	succeeds pmcctl dump
	equal "$(wc -l <out)" 5
	lacks "$out" $'\e'
}

test_a_flame_graph_is_to_scale() {
	split_profile | compose
	succeeds pmcctl report --svg -o graph.svg
	matches "$(<graph.svg)" 'seven \(7, 70.00%\)</title><rect x="10.0" y="40" width="825.5"'
	matches "$(<graph.svg)" 'three \(3, 30.00%\)</title><rect x="836.0" y="40" width="353.5"'
}

test_a_profile_without_samples() {
	compose </dev/null
	succeeds pmcctl report
	equal "$out" '0 samples'
	succeeds pmcctl report --svg
	xmllint --noout out
}

test_a_truncated_profile_gives_what_is_whole() {
	split_profile | compose
	truncate -s -$((40 + 3 * 72 - 8)) pmc.data
	succeeds pmcctl report
	equal "$(rows)" "100.00% 7 seven $SPLIT"
	matches "$err" '^pmcctl: pmc.data is truncated'
	succeeds pmcctl dump
	equal "$(grep -c ' sample ' out)" 7
	matches "$err" '^pmcctl: pmc.data is truncated'
}

test_a_damaged_profile_is_an_error() {
	split_profile | compose
	printf x | dd of=pmc.data bs=1 seek=$(($(stat -c %s pmc.data) - 60)) conv=notrunc status=none
	refuses 4 'pmc.data is damaged' pmcctl report
	equal "$out" ''
	printf '\3' | dd of=pmc.data bs=1 seek=18 conv=notrunc status=none
	refuses 4 'damaged: the record at offset 0x10 ' pmcctl dump
}

test_counts_that_wrap_are_an_error() {
	printf 'sample %s 2 50 50 0 0x8000000000000000 0\n' 0x1000 0x2000 | compose
	refuses 4 'add up past 64 bits' pmcctl report --svg
	printf 'loss 0 2 0 0 0x8000000000000000 0 0\n%.0s' 1 2 | compose
	refuses 4 'add up past 64 bits' pmcctl report
}

test_mistakes() {
	refuses 4 'cannot read pmc.data: No such file' pmcctl report
	refuses 4 'cannot read .: Is a directory' pmcctl dump -i .
	refuses 4 'is not a pmc profile' pmcctl report -i "$SPLIT"
	refuses 4 'is empty' pmcctl report -i /dev/null
	split_profile | compose
	refuses 4 'cannot read .* twice' pmcctl report -i <(cat pmc.data)
	refuses 2 '--by takes function' pmcctl report --by symbol
	refuses 2 'choose one' pmcctl report --svg --folded
	refuses 2 'the profile itself' pmcctl report -o ./pmc.data
	refuses 4 'No space left' pmcctl report -o /dev/full
	succeeds pmcctl dump <(cat pmc.data)
}

test_memory_does_not_follow_the_samples() {
	"$PROGRAMS/many" 500000 pmc.data
	ulimit -d 65536
	between "$(stat -c %s pmc.data)" 90000000 100000000
	pmcctl report --folded >folded
	equal "$(awk '{ sum += $NF } END { print sum }' folded)" 500000
}

# The kept files never change: later releases must read this profile in the same way.
test_a_profile_of_version_1() {
	pmcctl dump -i "$KEPT.data" | diff - "$KEPT.dump"
	pmcctl report -i "$KEPT.data" --by site -x, | diff - "$KEPT.csv"
}

run_tests "$@"
