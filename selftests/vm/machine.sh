# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154,SC2164 # run sets the variables, and errexit
# For run: putting the machine together, and following its console.

GUEST_MODULES=(virtio_pci 9pnet_virtio 9p overlay msr)
LONGEST_SLEEP=10
CPU_FEATURES=ssse3,sse4.1,sse4.2,popcnt,rdtscp,arat,smep,smap,fsgsbase

# Mitigations flush the emulator's TLB, and a busy host would upset the measuring of timers.
KERNEL_ARGUMENTS=(
	console=ttyS0 loglevel=5 printk.devkmsg=on oops=panic mitigations=off nokaslr
	tsc=reliable tsc_early_khz=1000000 no_timer_check cryptomgr.notests init_on_alloc=0 audit=0
)

# Advice on mitigations has "WARNING:" too, but not at the start of the message.
TROUBLE='] WARNING:|BUG:|Oops|Call Trace:|UBSAN:|Kernel panic|unchecked MSR access|Uhhuh\. NMI'
TROUBLE+='|blocked for more than|detected (expedited )?stall|suspected memory leak'

make_initramfs() (
	local module number=10

	install_packages busybox-static cpio kmod
	cd "$1"
	install -D /bin/busybox root/bin/busybox
	install "$TOP/selftests/vm/guest/init" root
	mkdir root/modules
	/sbin/modprobe --config /dev/null --dirname "$kernel" --set-version "$(<"$kernel/release")" \
		--show-depends --all "${GUEST_MODULES[@]}" |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
		while read -r module; do
			xz --decompress --force --stdout "$module" >"root/modules/$number.ko"
			number=$((number + 1))
		done
	(cd root && find . | cpio --quiet --create --format newc --owner 0:0) >initramfs
	rm -r root
)

# Set machine to QEMU's arguments, leaving out those that differ from run to run.
describe_machine() {
	machine=(
		-nodefaults -no-user-config -display none -L /usr/share/seabios -L /usr/share/qemu
		-machine pc -m "$memory" -smp "$cpus" -cpu "qemu64,$CPU_FEATURES"
		-global apic.vapic=off -kernel "$kernel/vmlinux" -initrd "$initramfs/initramfs"
		-append "${KERNEL_ARGUMENTS[*]}$append"
		-fsdev 'local,id=host,path=/,security_model=none,readonly=on,multidevs=remap'
		-fsdev 'local,id=share,path=share,security_model=none'
		-device 'virtio-9p-pci,fsdev=host,mount_tag=host,vectors=0'
		-device 'virtio-9p-pci,fsdev=share,mount_tag=share,vectors=0'
		-serial pipe:console -chardev 'stdio,id=out,signal=off' -serial chardev:out
		-serial file:errors -monitor pipe:monitor
	)
	if [[ $icount ]]; then
		machine+=(-icount 'shift=0,sleep=off' -rtc clock=vm)
	fi
}

# On a busy host the guest's alarm can ring before the guest is asleep, and it would sleep for ever.
wake_if_overslept() {
	if [[ $(grep -a '^VM status' monitor.out | tail -n 1) == *suspended* ]]; then
		echo system_wakeup
	fi
	echo info status
}

# Set line to the console's next line.
read_console() {
	local part

	line=
	until IFS= read -r -t "$LONGEST_SLEEP" part; do
		(($? > 128)) || return
		line+=$part
		wake_if_overslept >&"$to_monitor"
	done
	line+=$part
	line=${line%$'\r'}
}

# Read the console until the run is decided, and leave the outcome in the file of that name.
# The command given is what to do each time the guest says that it is ready.
follow_console() {
	local line

	while read_console; do
		# A snapshot may have been taken in the middle of that line.
		if [[ $line == *'vm: ready' || 'vm: ready' == *"$line" ]]; then
			"$@"
			continue
		fi
		echo "$line" >>console.log
		if [[ $line =~ \]\ vm:\ ((status|failed:)\ .*) ]]; then
			echo "${BASH_REMATCH[1]}" >outcome
			echo quit >&"$to_monitor"
		elif [[ $line == *'end Kernel panic'* ]]; then
			echo "failed: the guest's kernel panicked" >outcome
			echo quit >&"$to_monitor"
		fi
	done <console.out
}

# run_machine SECONDS WHEN_READY [QEMU_ARGUMENT...], in the run's own directory.
run_machine() {
	local status=0 to_console to_monitor

	rm -f {console,monitor}.{in,out} errors
	mkfifo {console,monitor}.in console.out errors
	touch monitor.out console.log
	exec {to_console}<>console.in {to_monitor}<>monitor.in
	follow_console "$2" >/dev/null &
	cat errors >&2 &

	# Held open here too, so that the readers end even if QEMU never opens them.
	PMC_PROFILE=$profile timeout --foreground --kill-after 5 "$1" "$qemu" "${machine[@]}" \
		"${@:3}" 7>console.out 8>errors || status=$?
	wait
	if ((status == 124)); then
		echo "failed: the guest hung: no verdict in $1 seconds" >outcome
	fi
}

start_job() {
	echo >&"$to_console"
}

save_machine() {
	[[ -e outcome ]] && return
	echo saved >outcome
	printf 'migrate_set_parameter max-bandwidth 100G\nmigrate file:state\nquit\n' >&"$to_monitor"
}

make_snapshot() {
	say "booting Linux $(<"$kernel/release") on $profile, to save it for later runs"
	find "$CACHE/snapshot" -mindepth 1 -maxdepth 1 -mtime +7 -exec rm -r {} +
	run_machine "$BOOT_SECONDS" save_machine </dev/null >/dev/null
	check_outcome saved
	mv state "$1"
	rm outcome console.log
}

# Show the kernel's first error, since the last is often only a repeat.
fail() {
	grep -aE -m 1 -B 30 -A 120 "$TROUBLE" console.log >&2 || tail -n 150 console.log >&2
	say "$*"
	exit "$MACHINE_FAILED"
}

# Fail unless the kernel stayed quiet and the outcome starts with $1.
check_outcome() {
	local outcome='failed: the machine stopped without a verdict' trouble

	[[ -e outcome ]] && outcome=$(<outcome)
	if trouble=$(grep -aE -m 1 "$TROUBLE" console.log); then
		fail "the guest's kernel reported trouble: $trouble"
	fi
	[[ $outcome == "$1"* ]] || fail "${outcome#failed: }"
}
