#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# debian.sh bullseye|bookworm|trixie
#
# Build and install pmc in a throwaway copy of that release of Debian, with its own compiler, DKMS,
# kmod and apt. The kernels are mock-ups. The tests are steps, each of which builds on those before.

[[ ${PMC_UNSHARED-} ]] || PMC_UNSHARED=1 exec unshare --map-root-user --mount "$0" "$@"

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/../cli/lib.sh"
# shellcheck source=selftests/install/inputs.sh
. "${0%/*}/inputs.sh"

OPTIONS=(X86_64 PERF_EVENTS PREEMPT_NOTIFIERS TRACEPOINTS MODULES)
STRICT='CFLAGS=-O2 -Werror'

# There is no HOME, as under cron or systemd.
inside() {
	env -i PATH=/usr/local/bin:/usr/bin:/usr/sbin BUILD=/build /usr/sbin/chroot "$root" "$@"
}

make_inside() {
	inside make -C /src "$@"
}

make_root() {
	mkdir "$work"/{root,upper,work}
	mount -t overlay root "$root" \
		-o "userxattr,lowerdir=$ROOTS/$suite,upperdir=$work/upper,workdir=$work/work"
	mkdir -p "$root"/{src,mock}
	mount --bind --read-only "$HERE/../.." "$root/src"
	mount --rbind /dev "$root/dev"
	mount --rbind /proc "$root/proc"
}

# hide FILE...: for the rest of the test.
hide() {
	local file

	for file; do
		mv "$root$file"{,.hidden}
		at_exit mv "$root$file"{.hidden,}
	done
}

# For the rest of the test, a package manager only leaves a note in /mock/called.
watch_package_managers() {
	local program

	for program in "$root"/usr/local/bin/{apt,apt-get,dpkg,dnf,yum,pacman,sudo}; do
		# shellcheck disable=SC2016 # the mock expands these
		install -D /dev/stdin "$program" <<<$'#!/bin/sh\necho "$0 $*" >>/mock/called'
		at_exit rm "$program"
	done
}

no_package_manager_ran() {
	[[ ! -e $root/mock/called ]] || fail "these ran: $(<"$root/mock/called")"
}

# add_kernel RELEASE [MISSING_OPTION]: headers whose kbuild makes an empty module, and names the
# compiler as the real one does.
add_kernel() {
	local headers=$root/lib/modules/$1/build

	mkdir -p "$headers/include"
	touch "$root/lib/modules/$1"/modules.{order,builtin,builtin.modinfo}
	printf 'CONFIG_%s=y\n' "${OPTIONS[@]}" | grep -v "_${2-none}=" >"$headers/.config"
	cat >"$headers/Makefile" <<'END'
CC = gcc
modules:
	@echo 'compiling with $(CC)'
	@$(CC) -c -xc /dev/null -o $(M)/pmc.ko
clean:
END
}

# built_for RELEASE...: DKMS has installed the module for those kernels, and for no other.
built_for() {
	equal "$(cd "$root/lib/modules" && find . -name 'pmc.ko*' | cut -d / -f 2 | sort | xargs)" "$*"
}

test_what_is_missing_is_named_and_not_installed() {
	local target

	watch_package_managers
	hide /usr/include/perfmon/pfmlib.h /usr/lib/x86_64-linux-gnu/pkgconfig/json-c.pc \
		/usr/bin/rst2man
	for target in all tools install load deb; do
		exits 2 make_inside $target
		matches "$err" 'pfmlib\.h \(libpfm4-dev\).*json-c \(libjson-c-dev\).*installing\.rst'
		lacks "$err" 'libdw|smartcols'
	done
	matches "$err" 'rst2man.*debhelper'
	exits 2 make_inside man
	matches "$err" 'rst2man \(python3-docutils\)'
	exits 2 make_inside module
	matches "$err" 'no kernel headers'
	no_package_manager_ran
}

test_the_tools_build_without_a_warning() {
	watch_package_managers
	succeeds make_inside tools man "$STRICT"
	equal "$err" ''
	no_package_manager_ran
	succeeds inside env LIBPFM_FORCE_PMU=skl /build/pmcctl list uops_issued.any
	matches "$out" UOPS_ISSUED.ANY
}

test_the_compiler_reaches_kbuild() {
	add_kernel 6.1.0-1
	succeeds make_inside module KDIR=/lib/modules/6.1.0-1/build CC='cc -DWORD'
	equal "$err" 'compiling with cc -DWORD'
	succeeds inside env CC=cc make -C /src module KDIR=/lib/modules/6.1.0-1/build
	equal "$err" 'compiling with gcc'
}

test_installs_beside_kernels_that_it_cannot_run_on() {
	watch_package_managers
	add_kernel 4.19.0-1
	add_kernel 5.9.0-1
	add_kernel 5.10.0-1
	add_kernel 6.2.0-1 PREEMPT_NOTIFIERS
	succeeds make_inside install
	no_package_manager_ran
	built_for 5.10.0-1 6.1.0-1
}

test_modprobe_reads_the_rule() {
	succeeds inside modprobe --set-version 6.1.0-1 --showconfig
	matches "$out" 'install pmc .*/usr/local/libexec/pmc/pmc-watchdog pause'
}

# kernel_installs RELEASE [MISSING_OPTION]: run what the kernel's packages run.
kernel_installs() {
	add_kernel "$@"
	succeeds inside /etc/kernel/postinst.d/dkms "$1"
	succeeds inside /etc/kernel/header_postinst.d/dkms "$1"
	lacks "$out$err" 'Error!'
}

test_later_kernels_install() {
	kernel_installs 5.4.0-1
	kernel_installs 6.3.0-1 TRACEPOINTS
	kernel_installs 10.0.0-1
	built_for 10.0.0-1 5.10.0-1 6.1.0-1
}

test_uninstalls() {
	succeeds make_inside uninstall
	built_for
	equal "$(find "$root/usr" -path '*/modprobe.d/pmc.conf')" ''
}

# The package's postinst hands its sources to this script.
test_the_package_installs_beside_them_too() {
	local sources

	succeeds make_inside install PREFIX=/usr DESTDIR=/
	sources=("$root"/usr/src/pmc-*)
	succeeds inside /usr/lib/dkms/common.postinst pmc "${sources[0]##*/pmc-}"
	built_for 10.0.0-1 5.10.0-1 6.1.0-1
}

test_the_key_to_enrol_is_named() {
	install -D /dev/stdin "$root/sys/kernel/security/lockdown" <<<'[none] integrity'
	exits 1 inside /src/dist/pmc-setup explain
	equal "$err" ''
	echo 'none [integrity]' >"$root/sys/kernel/security/lockdown"
	exits 1 inside /src/dist/pmc-setup explain
	matches "$err" 'mokutil --import /var/lib/dkms/mok\.pub'
	install -D /dev/null "$root/var/lib/shim-signed/mok/MOK.der"
	exits 1 inside /src/dist/pmc-setup explain
	matches "$err" 'mokutil --import /var/lib/shim-signed/mok/MOK\.der'
}

# mock_package NAME [FIELD]: add it to the archive in /mock.
mock_package() {
	local fields=("Package: $1" 'Version: 1' 'Architecture: all' 'Maintainer: none' \
		'Description: none' "${@:2}")

	mkdir -p "$1/DEBIAN"
	printf '%s\n' "${fields[@]}" >"$1/DEBIAN/control"
	succeeds dpkg-deb -Zgzip --build "$1" "$root/mock/$1.deb"
	printf '%s\n' "${fields[@]}" "Filename: $1.deb" "Size: $(stat -c %s "$root/mock/$1.deb")" \
		"SHA256: $(sha256sum <"$root/mock/$1.deb" | cut -c -64)" '' >>"$root/mock/Packages"
}

packages_are() {
	# shellcheck disable=SC2016 # dpkg expands these
	equal "$(inside dpkg-query -W -f '${db:Status-Abbrev}${Package}\n' | sed -n 's/^ii //p' |
		xargs)" "$*"
}

test_the_test_targets_install_packages_and_remove_none() {
	echo 'deb [trusted=yes] file:/mock ./' >"$root/etc/apt/sources.list"
	# The namespace has no other user.
	echo 'APT::Sandbox::User "root";' >"$root/etc/apt/apt.conf"
	mock_package clang
	mock_package libclang-rt-dev
	mock_package libpapi-dev 'Conflicts: clang'
	mock_package linux-perf
	succeeds inside /src/scripts/need fuzz
	packages_are clang libclang-rt-dev
	exits 1 inside /src/scripts/need bench
	matches "$err" 'REMOVED.* clang.*apt did not install libpapi-dev'
	packages_are clang libclang-rt-dev
}

test_the_test_machine_is_refused_in_one_sentence() {
	local target

	watch_package_managers
	for target in run test shell; do
		exits 2 inside script -qec "make -s -C /src $target" /dev/null
		matches "$out" $'^pmc: the test machine needs Debian 12 or later[^\n]*\nmake: [^\n]*$'
	done
	no_package_manager_ran
}

# musl-gcc sees none of the system's headers, so give it those of the kernel and of the libraries.
test_it_builds_on_musl() {
	local musl=(BUILD=/musl CC=musl-gcc CPPFLAGS=-idirafter/mock/include 'CFLAGS=-O0 -Werror')
	local objects

	mkdir "$root/mock/include"
	ln -s -t "$root/mock/include" /usr/include/{linux,asm-generic,x86_64-linux-gnu/asm} \
		/usr/include/{perfmon,elfutils,dwarf.h,libelf.h,gelf.h,libiberty,json-c,libsmartcols}
	mapfile -t objects < <(cd "$root/src/tools" &&
		find pmcctl -name '*.c' | sed 's|^|/musl/obj/tools/|; s/c$/o/')
	succeeds inside make --silent --keep-going -C /src/tools "${musl[@]}" lib "${objects[@]}"

	succeeds inside musl-gcc -o /musl/late /src/selftests/install/load-libpmc.c
	succeeds inside /musl/late /musl/libpmc.so.1
	matches "$out" '^cannot publish sites after dlopen'
	succeeds inside env LD_PRELOAD=/musl/libpmc.so.1 /musl/late /musl/libpmc.so.1
	matches "$out" '^$|module|/dev/pmc'
}

suite=${1-}
steps=(what_is_missing_is_named_and_not_installed the_tools_build_without_a_warning
	the_compiler_reaches_kbuild installs_beside_kernels_that_it_cannot_run_on
	modprobe_reads_the_rule later_kernels_install uninstalls
	the_package_installs_beside_them_too)
case $suite in
bullseye)	steps+=(the_test_machine_is_refused_in_one_sentence) ;;
bookworm)	steps+=(the_test_targets_install_packages_and_remove_none the_key_to_enrol_is_named) ;;
trixie)		steps+=(the_test_targets_install_packages_and_remove_none it_builds_on_musl) ;;
*)		fail "usage: $0 bullseye|bookworm|trixie" ;;
esac

# The changes are in memory, and go with the namespace.
work=$INPUTS/mount
root=$work/root
mkdir -p "$work"
mount -t tmpfs work "$work" && make_root || exit
run_tests "${steps[@]}"
