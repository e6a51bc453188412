#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Every name in the vendor's list, and every cache name, against Debian's newest perf on its own
# kernel. The names are read from the lists here, and not through pmc's generator.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/lib.sh"

PERF=$("$HERE/../vm/perf" newest)
LISTS=$("$HERE/../../scripts/event-data" --tree)/tools/perf/pmu-events/arch/x86

CACHE_NAMES=(
	{L1-dcache,LLC,dTLB,node}-{loads,load-misses,stores,store-misses,prefetches,prefetch-misses}
	L1-icache-{loads,load-misses,prefetches,prefetch-misses} {iTLB,branch}-{loads,load-misses}
)

# For these the kernel's tables keep an earlier core's code, which is not in the vendor's list.
EARLIER_CODES='branch-load(s|-misses)/? perf=104c[45],0 pmc=100c[45],0'
EARLIER_CODES+='|iTLB-load-misses/? perf=(1ff85,0 pmc=10f85|10481,0 pmc=10e85),0'

# perf moves these general events to the fixed counter of reference cycles.
MOVED='CPU_CLK_UNHALTED.REF(_TSC_P)?/? perf=10300,0 pmc=1013c,0'

# The profile's list, and for each of its core types a CPU and perf's name.
case $PMC_PROFILE in
skylake)	LIST=skylake CORES=('0 cpu') ;;
emerald-rapids)	LIST=emeraldrapids CORES=('0 cpu') ;;
hybrid)		LIST=alderlake CORES=('0 cpu_core' '1 cpu_atom') ;;
lunar-lake)	LIST=lunarlake CORES=('0 cpu_core' '1 cpu_atom') ;;
zen4 | zen5)	LIST=amd$PMC_PROFILE CORES=('0 cpu') ;;
esac

# The listed events of $pmu, less those that need PEBS for their load-latency threshold.
listed_names() {
	local file files=()

	for file in "$LISTS/$LIST"/*.json; do
		[[ $file == */uncore-* || $file == *metric* ]] || files+=("$file")
	done
	grep -hE '^ *("(EventName|Unit|MSRIndex)"|\})' "${files[@]}" | awk -F '"' -v pmu="$pmu" '
		NF > 1	{ field[$2] = $4; next }
		field["EventName"] && (field["Unit"] ? field["Unit"] : "cpu") == pmu &&
		    tolower(field["MSRIndex"]) != "0x3f6" { print field["EventName"] }
			{ delete field }'
}

# compare NAME...: leave the verdicts of lib_registers on those names in the file verdicts.
#
# perf 7.3 cannot read the file that its own "stat record" writes. It reads the pipe, but that has
# no names, so each event carries its number in config2.
compare() {
	local name list='' number=0

	for name; do
		list+=,$pmu/$name,config2=$((++number))/
		[[ $pmu == cpu ]] && echo "$name" || echo "$pmu/$name/"
	done >names
	"$PERF" stat record -o - -e "${list#,}" true 2>perf.log | "$PERF" evlist -v -i - | awk '
		function field(key) {
			if (!match($0, " " key ": [0-9a-fx]+"))
				return 0
			return substr($0, RSTART + length(key) + 3, RLENGTH - length(key) - 3)
		}
		NR == FNR { names[sprintf("%#x", NR)] = $0; next }
		field("config2 }") in names {
			print names[field("config2 }")], field("type"), field("config"), field("config1 }")
		}' names - >attributes
	taskset -c "$cpu" "$PMC_BUILD/selftests/lib_registers" <attributes >verdicts
	equal "$(wc -l <verdicts)" $#
}

test_listed_events() {
	local core cpu pmu names same

	for core in "${CORES[@]}"; do
		read -r cpu pmu <<<"$core"
		mapfile -t names < <(listed_names)
		compare "${names[@]}"
		same=$(grep -c ^same verdicts)
		echo "$PMC_PROFILE $pmu: $same of ${#names[@]} names count as in perf" >&3
		grep -v ^same verdicts >&3 || true
		between ${#names[@]} 200 4000
		between $((100 * same / ${#names[@]})) 95 100
		lacks "$(grep -vE "$MOVED" verdicts)" 'differs|miscounted|unknown-event'
	done
}

test_all_are_listed() {
	succeeds pmcctl list --all -x,
	between "$(grep -c ',model,yes,' out)" 200 4000
}

test_cache_names() {
	local core cpu pmu

	for core in "${CORES[@]}"; do
		read -r cpu pmu <<<"$core"
		compare "${CACHE_NAMES[@]}"
		grep -vE '^(same|neither)' verdicts >&3 || true
		between "$(grep -c ^same verdicts)" 8 ${#CACHE_NAMES[@]}
		lacks "$(grep -vE "$EARLIER_CODES" verdicts)" 'differs|miscounted|unknown-event|only-perf'
	done
}

exec 3> >(sed -u 's/^/# /')
run_tests "$@"
