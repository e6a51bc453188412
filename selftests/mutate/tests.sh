# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034 # run uses the list
# For run: the files that it changes, and the tests that cover each, quickest first.

FILES=(
	# Counting
	driver/core/{cgroup,context,page,plan,set,target}.c driver/api/read.c
	driver/hooks/{task,tasklist,thread}.c driver/pmu/{assign,counters}.c
	# Access
	driver/core/{attach,quota,sharing}.c driver/{api/mmap,hooks/rdpmc}.c
	# Sampling
	driver/sample/*.c driver/pmu/overflow.c
	# The tools' arithmetic
	tools/lib/{count.h,set/measure.c,regions/cost.c,regions/markers.c}
	tools/pmcctl/{util/statistics,compare/comparison,compare/causes,profile/calltree}.c
	tools/pmcctl/{count/counts,count/figures,metric/expression,metric/topdown}.c
)

# try_programs 'PROGRAM...' [OPTION...]
try_programs() {
	try guest "${@:2}" "selftests/run $1"
}

try_failed_allocations() {
	try_programs faults --slow --kernel=6.1-debug --memory=512
}

try_model() {
	try_programs 'count software fast_path page cpus sharing grant foreign claim rows attach'
	try_programs 'extra sysfs dozing parking spy'
	try_programs rotation --icount
	try_programs hybrid --cpu=hybrid
}

try_driver_tests_of() {
	case $1 in
	api/mmap.c | hooks/rdpmc.c | core/page.c)
		try_programs 'page grant publish sample_abi limits'
		;;
	api/read.c)
		try_programs 'count fast_path rows structs foreign stalled_read dozing'
		try_programs rotation --icount
		try_programs hybrid --cpu=hybrid
		;;
	core/attach.c | core/quota.c | core/sharing.c)
		try_programs 'sharing cpus malformed attach privilege limits sample_abi sysfs'
		try_programs cgroup --slow
		try_failed_allocations
		;;
	core/cgroup.c)
		try_programs cgroup --slow
		try_failed_allocations
		try_programs cgroup --slow --kernel=6.1-rt
		;;
	core/context.c | core/set.c)
		try_model
		try_programs 'limits sample'
		try_programs cgroup --slow
		try_failed_allocations
		;;
	core/plan.c | core/target.c)
		try_model
		try_programs sample
		;;
	hooks/task.c)
		try_programs 'count rows attach grant privilege sample'
		try_programs 'count attach' --kernel=6.1-rt
		;;
	hooks/tasklist.c)
		try_programs 'attach limits'
		try_programs cgroup --slow
		try_failed_allocations
		;;
	hooks/thread.c)
		try_programs 'count attach fast_path parking spy races'
		try_programs 'attach starved' --kernel=5.10
		;;
	pmu/assign.c)
		try unit assign
		;;
	pmu/counters.c)
		try_programs 'count extra foreign claim page parking spy'
		try_programs 'encodings count foreign spy' --cpu=zen2
		try_programs firmware --cpu=firmware-nhm --append=nmi_watchdog=0
		;;
	sample/maps.c)
		try_programs 'sample_maps sample'
		try guest selftests/cli/profile/names.sh
		try guest --slow --icount \
			'selftests/cli/profile/names.sh only_mappings_of_data_cost_nothing'
		try_failed_allocations
		;;
	sample/nmi.c | sample/pace.c | pmu/overflow.c)
		try_programs sample
		try_programs 'overflow sample_rate' --icount
		try_programs sample_storm
		;;
	sample/ring.c)
		try unit ring
		;&
	sample/*)
		try_programs 'sample_abi sample_stacks sample_maps sample limits memcg'
		try_failed_allocations
		;;
	esac
}

try_tests_of() {
	case $1 in
	driver/*)
		try_driver_tests_of "${1#driver/}"
		;;
	tools/lib/count.h)
		try unit count
		try unit expression
		;;
	tools/lib/*)
		try_programs 'lib_measure lib_regions lib_collecting lib_region_stacks'
		try guest selftests/cli/regions.sh
		;;
	tools/pmcctl/util/statistics.c)
		try unit statistics
		;;
	tools/pmcctl/compare/comparison.c)
		try guest selftests/cli/compare.sh
		try guest selftests/cli/metrics.sh
		;;
	tools/pmcctl/compare/causes.c)
		try unit causes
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
		try guest selftests/cli/topdown.sh
		try guest selftests/cli/metrics.sh
		;;
	tools/pmcctl/count/*)
		try guest selftests/cli/output.sh
		try guest selftests/cli/perf-lines.sh
		try guest selftests/cli/regions.sh
		try guest selftests/cli/live.sh
		try guest selftests/cli/stat.sh
		;;
	esac
}
