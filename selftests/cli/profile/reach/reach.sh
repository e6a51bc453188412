#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Unwinding programs that keep no frame pointers, beside perf. Both record in the test machine.
# Their profiles are read on the host, where perf is fast enough.
# shellcheck disable=SC2317 # check() calls the tests

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../../../scripts/lib.sh"

HERE=$TOP/selftests/cli/profile/reach
OUT=$BUILD/reach
PROGRAMS=(python3 sqlite3 xz c++ rust)
SAMPLING=(-q -e instructions:u -c 200003 --call-graph 'dwarf,32768')
PERF=(perf record -N -B --no-bpf-event -m 32M "${SAMPLING[@]}")
export PYTHONHASHSEED=0 DEBUGINFOD_URLS=

# run_under PROGRAM COMMAND...
run_under() {
	case $1 in
	python3)
		"${@:2}" /usr/bin/python3 -c 'import argparse, difflib, json
text = open(argparse.__file__).read()
json.loads(json.dumps([text.split()] * 3, indent=1))
difflib.SequenceMatcher(None, text[:4000], text[2000:6000]).ratio()' ;;
	sqlite3)
		"${@:2}" /usr/bin/sqlite3 :memory: 'create table t as select value * 7919 % 10007 as k,
			hex(value) as v from generate_series(1, 30000); create index i on t(v);
			select count(*), max(a.v) from t a join t b on a.v = b.v group by a.k % 7' ;;
	xz) "${@:2}" /usr/bin/xz -c "$OUT/text" ;;
	*) "${@:2}" "$OUT/$1" ;;
	esac >/dev/null
}

# cost_of [-i] COMMAND...: its instructions in both modes; with -i, without its children's.
cost_of() {
	pmcctl stat -x, -e instructions:uk -o cost.csv "$@" >/dev/null
	grep -m 1 instructions cost.csv | cut -d, -f1
}

in_guest() {
	cd /tmp
	# Or perf would drop samples, and spend minutes on the kernel's symbols and modules.
	echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
	mount --bind /dev/null /proc/kallsyms
	mount --mkdir -t tmpfs none /lib/modules
	for program in "${PROGRAMS[@]}"; do
		run_under "$program" "${PERF[@]}" -o "$program.perf"
		run_under "$program" pmcctl record "${SAMPLING[@]}" -o "$program.pmc"
	done
	# Both name inlined functions, for which perf starts addr2line.
	{
		cost_of -i pmcctl record "${SAMPLING[@]}" -o again "$OUT/c++"
		cost_of pmcctl report -i again --children
		cost_of perf report -i c++.perf --stdio --children --inline -g none
	} >costs
	cp ./*.perf ./*.pmc costs "$PMC_SHARE"
}

# These print each function's inclusive share, and its name without parameters.
our_shares() {
	"$BUILD/pmcctl" report -i "$1" --folded | awk '{
		weight = $NF
		all += weight
		sub(/ [0-9]+$/, "")
		for (i = split($0, frames, ";"); i > 1; i--)
			if (sub(/\(.*|$/, "", frames[i]) && seen[frames[i]] != NR) {
				seen[frames[i]] = NR
				sum[frames[i]] += weight
			}
	} END { for (name in sum) print 100 * sum[name] / all "\t" name }'
}

perfs_shares() {
	perf script -f -i "$1" --no-inline --max-stack 1000 -F ip,sym | awk '
		!NF	{ samples += frames > 0; frames = 0; next }
			{ frames++; sub(/^[ \t]*[0-9a-f]+ /, ""); sub(/(@+GLIBC|\().*/, "") }
		seen[$0] != samples + 1 { seen[$0] = samples + 1; sum[$0]++ }
		END	{ for (name in sum) print 100 * sum[name] / samples "\t" name }'
}

is_whole() {
	"$BUILD/pmcctl" dump -i "$1.pmc" | awk '$3 == "sample" { all++; whole += /chain:whole/ }
		END { printf "%d of %d samples", whole, all; exit all < 500 || whole < 0.95 * all }' &&
	our_shares "$1.pmc" | awk '$2 ~ /^__libc_start_main/ { share = $1 }
		END { printf ", %.1f%% below main", share; exit share < 95 }'
}

# Every function that both name, and that has 2% in either, is within two points. The two runs are
# sampled at different instructions, so three standard errors are allowed on top.
agrees_with_perf() {
	awk -F '\t' -v samples="$("$BUILD/pmcctl" dump -i "$1.pmc" | grep -c ' sample ')" '
		NR == FNR { ours[$2] = $1; next }
		$2 in ours && $2 !~ /^\[/ && ($1 >= 2 || ours[$2] >= 2) {
			compared++
			difference = $1 > ours[$2] ? $1 - ours[$2] : ours[$2] - $1
			far += difference > 2 + 3 * sqrt(2 * $1 * (100 - $1) / samples)
			if (difference >= worst) {
				worst = difference
				name = $2
			}
		} END {
			printf "%d functions, at most %.2f points apart (%s)", compared, worst, name
			exit compared < 3 || far
		}' <(our_shares "$1.pmc") <(perfs_shares "$1.perf")
}

costs_less() {
	local record report perf

	read -r record report perf < <(xargs <costs)
	printf 'record %d and report %d million instructions; perf report %d' \
		$((record / 1000000)) $((report / 1000000)) $((perf / 1000000))
	((record && report && record + report <= perf))
}

check() {
	local figures

	figures=$("$@") || { printf 'not '; status=1; }
	echo "ok $((++number)) $* # $figures"
}

if [[ ${1-} == guest ]]; then
	in_guest
	exit
fi

"$TOP/scripts/need" reach
rm -rf "$OUT"
mkdir -p "$OUT/share"
g++ -O2 -o "$OUT/c++" "$HERE/words.cc"
/usr/bin/rustc -C opt-level=2 -o "$OUT/rust" "$HERE/words.rs"
head -c 150000 /usr/bin/xz /usr/bin/sqlite3 >"$OUT/text"
"$TOP/selftests/vm/run" --no-build --share "$OUT/share" -- "$HERE/reach.sh" guest >&2

cd "$OUT/share"
echo "1..$((2 * ${#PROGRAMS[@]} + 1))"
status=0 number=0
for program in "${PROGRAMS[@]}"; do
	check is_whole "$program"
	check agrees_with_perf "$program"
done
check costs_less
((status)) || rm ./*.perf
exit $status
