#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# What make install and make deb produce, seen without installing it on the system.

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/../cli/lib.sh"
# shellcheck source=selftests/install/inputs.sh
. "${0%/*}/inputs.sh"

STAGED=$INPUTS/staged/usr/local

# staged TARGET [SETTING...]
staged() {
	env -u BUILD make -C "$INPUTS/clone" KDIR=/nonexistent DESTDIR="$PWD/a root" "$@"
}

test_prefix_and_destdir_are_honoured() {
	local file

	umask 077
	succeeds staged install PREFIX=/opt/x/
	cd 'a root'
	equal "$(echo ./* opt/*)" './opt opt/x'
	for file in bin/pmcctl lib/libpmc.{a,so,so.1} include/{libpmc,linux/pmc,linux/pmc_record}.h \
		lib/udev/rules.d/60-pmc.rules share/man/{man1/pmcctl.1,man3/libpmc.3,man4/pmc.4}; do
		[[ -s opt/x/$file ]] || fail "$file is missing"
	done
	equal "$(find . ! -perm -o=r)" ''
	! grep -rlIE 'a root|@[A-Z]+@' . || fail "DESTDIR or a placeholder is in those files"
	matches "$(<opt/x/lib/modprobe.d/pmc.conf)" '[^a-z]/opt/x/libexec/pmc/pmc-watchdog pause'
	matches "$(pkg-config --cflags --libs opt/x/lib/pkgconfig/libpmc.pc)" \
		'^-I/opt/x/include -L/opt/x/lib -lpmc'
}

test_uninstall_removes_only_its_own() {
	mkdir -p 'a root'/usr/local/{bin,src}
	touch 'a root/usr/local/bin/other'
	find 'a root' | sort >before
	succeeds staged install VERSION=0.1
	succeeds staged install
	[[ ! -e 'a root/usr/local/src/pmc-0.1' ]] || fail "the older version is still there"
	succeeds staged uninstall
	equal "$(find 'a root' | sort)" "$(<before)"
	succeeds staged uninstall
	matches "$err" 'has put nothing under'
}

test_dkms_follows_added_and_removed_sources() {
	cp -a "$INPUTS/clone" .
	mkdir clone/driver/new
	touch clone/driver/new/added.c
	succeeds staged install
	rm clone/driver/core/quota.c
	succeeds staged install -C "$PWD/clone"
	succeeds diff --recursive --brief clone/driver 'a root'/usr/local/src/pmc-*/driver
}

test_the_event_data_is_found_under_the_prefix() {
	local program

	cp -a "$INPUTS/clone" .
	cp "$PMC_BUILD/events.dat" clone/build
	succeeds env -u BUILD make -C clone install PREFIX="$PWD/prefix"
	rm -r clone
	cmp "$PMC_BUILD/events.dat" prefix/share/pmc/events.dat
	cat >advice.c <<'END'
#include <libpmc.h>
#include <stdio.h>
int main(void) { puts(pmc_event_data_advice() ?: ""); }
END
	succeeds cc -Iprefix/include -o static advice.c prefix/lib/libpmc.a
	succeeds cc -Iprefix/include -o shared advice.c prefix/lib/libpmc.so -Wl,-rpath,"$PWD/prefix/lib"
	for program in static shared; do
		lacks "$(./$program)" 'events\.dat'
	done
	rm prefix/share/pmc/events.dat
	for program in ./static ./shared 'prefix/bin/pmcctl stat -e nonsense true'; do
		matches "$($program 2>&1)" " $PWD/prefix/share/pmc/events\\.dat is missing"
	done
}

test_the_event_data_is_a_package_that_pmcctl_recommends() {
	dpkg-deb --fsys-tarfile "$PMC_BUILD"/deb/pmc-event-data_*.deb |
		tar -xO ./usr/share/pmc/events.dat | cmp - "$PMC_BUILD/events.dat"
	matches "$(dpkg-deb --field "$PMC_BUILD"/deb/pmcctl_*.deb Recommends)" pmc-event-data
	dpkg-deb --extract "$PMC_BUILD"/deb/pmcctl_*.deb .
	grep -qaF /usr/share/pmc/events.dat usr/bin/pmcctl
}

test_a_bad_prefix_is_refused() {
	local prefix

	for prefix in relative '/two words' '/a;b'; do
		exits 2 staged install PREFIX="$prefix"
		matches "$err" 'PREFIX must be an absolute path'
	done
	[[ ! -e 'a root' ]] || fail "something was installed"
}

test_every_header_compiles_alone() {
	local header

	for header in "$STAGED"/include/{,linux/}*.h; do
		succeeds cc -fsyntax-only -Wall -Werror -I"$STAGED/include" -include "$header" \
			-xc /dev/null
	done
}

# The staged tree is not where its prefix says, so this also shows that the package can be moved.
test_a_cmake_project_finds_the_package() {
	cat >CMakeLists.txt <<-'END'
		cmake_minimum_required(VERSION 3.10)
		project(user CXX)
		set(CMAKE_CXX_STANDARD 17)
		find_package(pmc ${WANTED} REQUIRED)
		add_executable(shared user.cc)
		add_executable(static user.cc)
		target_link_libraries(shared pmc::pmc)
		target_link_libraries(static pmc::static)
	END
	echo '#include <libpmc.hpp>
		int main() { pmc::region all("all"); std::puts(pmc_status_name(0)); }' >user.cc
	exits 1 cmake -B build -DCMAKE_PREFIX_PATH="$STAGED" -DWANTED=99
	succeeds cmake -B build -DCMAKE_PREFIX_PATH="$STAGED" -DWANTED=1.0
	succeeds cmake --build build
	equal "$(build/shared) $(build/static)" 'exact exact'
	matches "$(ldd build/shared)" "libpmc.so.1 => $(realpath "$STAGED")/lib/"
	lacks "$(ldd build/static)" libpmc
}

# completes LINE WORD...: what Tab offers at the end of the line.
completes() {
	local offered

	offered=$(PATH=$STAGED/bin:$PATH bash -c '
		. /usr/share/bash-completion/bash_completion
		. "$0/share/bash-completion/completions/pmcctl"
		COMP_LINE=$1 COMP_POINT=${#1}
		read -ra COMP_WORDS <<<"${1//=/ = }"
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
		_pmcctl pmcctl 2>/dev/null
		printf "%s\n" "${COMPREPLY[@]}" | sort -u | paste -sd " "' "$STAGED" "$1")
	equal "$offered" "${*:2}"
}

test_completion() {
	touch old.json
	completes 'pmcctl sta' start stat
	completes 'pmcctl --v' --version
	completes 'pmcctl stat --rot' --rotate
	completes 'pmcctl stat -a -e context-s' context-switches
	completes 'pmcctl stat -e cycles,CONTEXT-S' cycles,context-switches
	completes 'pmcctl stat -e {cycles,cpu-mig' '{cycles,cpu-migrations'
	completes 'pmcctl stat --event=context-s' context-switches
	completes 'pmcctl stat -M context-s'
	completes 'pmcctl stat -e cycles sha256su' sha256sum
	completes 'pmcctl stat -o ol' old.json
	completes 'pmcctl stat -r ol'
	completes 'pmcctl compare --baseline ol' old.json
	completes 'pmcctl compare --expl' --explain
	completes 'pmcctl compare --explain=context-s' context-switches
	completes 'pmcctl stat --regions=n' net
	completes 'pmcctl record --call-graph d' dwarf
	completes 'pmcctl report --sort comm,s' comm,srcline comm,symbol
	completes 'pmcctl report --base ol' old.json
}

test_lintian_finds_no_fault() {
	succeeds lintian --fail-on error "$PMC_BUILD"/deb/*.changes
}

run_tests "$@"
