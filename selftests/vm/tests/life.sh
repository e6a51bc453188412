#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The guest features that other tests rely on. The script runs three times: it reboots, then uses
# kexec. Tests that are named as arguments run in the first boot.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/../../cli/lib.sh"

CPU1=/sys/devices/system/cpu/cpu1/online

perf_counts_on_cpu1() {
	succeeds taskset -c 1 perf stat -x, -e instructions:u "$LOOP" 1000
	counted instructions:u LOOP_INSTRUCTIONS 1000
}

test_reboot_and_kexec_each_ran_the_command_again() {
	equal "$(<"$PMC_SHARE/boots")" $'1\n2\n3'
}

test_a_cpu_counts_after_hotplug() {
	echo 0 >$CPU1
	equal "$(nproc)" 1
	echo 1 >$CPU1
	perf_counts_on_cpu1
}

test_counters_and_files_last_through_suspend() {
	succeeds rtcwake --mode mem --seconds 3
	matches "$(dmesg)" 'Waking up from system sleep state S3'
	perf_counts_on_cpu1
}

test_another_user_can_run_what_was_built() {
	succeeds su nobody --shell /bin/sh --command "$LOOP 1 && id -un"
	equal "$out" nobody
}

test_perf_takes_a_sample_for_each_period() {
	# perf would throttle interrupts that are as slow as the emulator's.
	set_file /proc/sys/kernel/perf_cpu_time_max_percent 0
	# It keeps a period for each CPU, so a loop that moved would leave two unfinished.
	succeeds taskset 1 perf record -o data --no-buildid --no-bpf-event -e instructions:u \
		-c 1000000 "$LOOP" 50000000
	succeeds perf script -i data --fields period
	equal "$(grep -c 1000000 out)" 100
}

echo "$PMC_BOOT" >>"$PMC_SHARE/boots"
case $PMC_BOOT:$# in
1:0) vm-restart reboot ;;
2:0) vm-restart kexec ;;
*) run_tests "$@" ;;
esac
