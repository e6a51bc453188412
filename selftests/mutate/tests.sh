# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034 # run uses the list
# For run: the files that it changes, and the tests that cover each, quickest first.

FILES=(
	# Counting
	driver/core/{cgroup,context,page,plan,set,target}.c driver/api/read.c
	driver/hooks/{task,thread}.c driver/pmu/{assign,counters}.c
	# Access
	driver/core/{attach,quota,sharing}.c driver/{api/mmap,hooks/rdpmc}.c
	# Sampling
	driver/sample/*.c driver/pmu/overflow.c
	# The tools' arithmetic
	tools/lib/{count.h,set/measure.c,regions/cost.c,regions/markers.c}
	tools/pmcctl/{util/statistics,compare/comparison,compare/causes,profile/calltree}.c
	tools/pmcctl/{count/counts,count/figures,metric/expression,metric/topdown}.c
)

try_counting() {
	try guest 'selftests/run count software fast_path page cpus sharing grant foreign claim'
	try guest 'selftests/run rows attach extra stalled_exec limits dozing parking spy'
	try guest --icount 'selftests/run rotation overflow'
	try guest --cpu=hybrid 'selftests/run hybrid'
	try guest --cpu=nehalem-s5 'selftests/run page starved count'
}

try_sampling() {
	try guest 'selftests/run sample_abi sample_stacks sample'
	try guest --icount 'selftests/run overflow sample_rate'
}

try_failed_allocations() {
	try guest --kernel=6.1-debug --memory=512 --timeout=300 'selftests/run faults'
}

try_tests_of() {
	case $1 in
	driver/core/cgroup.c)
		try guest 'selftests/run cgroup'
		try guest selftests/cli/cgroup.sh
		try_failed_allocations
		;;
	driver/core/attach.c | driver/core/quota.c | driver/core/sharing.c)
		try guest 'selftests/run sharing cpus malformed rows attach privilege limits sysfs'
		try guest 'selftests/run extra stalled_exec cgroup'
		try_failed_allocations
		;;
	driver/api/mmap.c | driver/hooks/rdpmc.c | driver/core/page.c)
		try guest 'selftests/run page grant malformed sample_abi publish privilege'
		try guest 'selftests/run lib_read'
		;;
	driver/pmu/assign.c)
		try unit assign
		;;
	driver/sample/maps.c)
		try guest 'selftests/run sample'
		try guest selftests/cli/profile/names.sh
		try guest --timeout=120 selftests/cli/profile/record.sh
		try_failed_allocations
		;;
	driver/sample/ring.c)
		try unit ring
		;&
	driver/sample/* | driver/pmu/overflow.c)
		try_sampling
		try guest --cpu=zen4 'selftests/run sample sample_storm'
		;;
	driver/*)
		try_counting
		try_sampling
		try guest 'selftests/run structs malformed sysfs privilege races'
		;;
	tools/lib/count.h)
		try unit count
		try unit expression
		;;
	tools/lib/*)
		try guest 'selftests/run lib_measure lib_regions lib_collecting lib_region_stacks'
		try guest selftests/cli/regions.sh
		;;
	tools/pmcctl/util/statistics.c)
		try unit statistics
		;&
	tools/pmcctl/compare/comparison.c)
		try guest selftests/cli/compare.sh
		;;
	tools/pmcctl/compare/causes.c)
		try guest selftests/cli/explain/explain.sh
		;;
	tools/pmcctl/profile/calltree.c)
		try host selftests/cli/profile/calls.sh
		try host selftests/cli/profile/report.sh
		;;
	tools/pmcctl/metric/*)
		try unit expression
		try unit libpmc_topdown
		try unit libpmc_vendor_metrics
		try guest selftests/cli/metrics.sh
		try guest selftests/cli/topdown.sh
		;;
	tools/pmcctl/count/*)
		try guest selftests/cli/output.sh
		try guest selftests/cli/stat.sh
		try guest --cpu=zen4 selftests/cli/passes.sh
		try guest selftests/cli/live.sh
		try guest selftests/cli/metrics.sh
		;;
	esac
}
