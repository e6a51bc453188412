# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What the build scripts share: messages, the cache, and Debian's archive.

set -euo pipefail
shopt -s inherit_errexit

TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
BUILD=${BUILD:-$TOP/build}
CACHE=${XDG_CACHE_HOME:-~/.cache}/pmc # the tilde works without HOME too

say() {
	echo "pmc: $*" >&2
}

die() {
	say "$*"
	exit 1
}

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Print each file that the module is built from, relative to $TOP.
module_sources() (
	cd "$TOP"
	find Kbuild version.h driver uapi -name Kbuild -o -name '*.[ch]'
)

# is_picked REGEX PATTERN: does PATTERN, as run-suites reads it, pick a test in selftests/REGEX?
is_picked() {
	grep -qE "selftests/$1" < <("$TOP/selftests/vm/run-suites" --list test-all "$2")
}

# Print a short digest of standard input.
digest() {
	sha256sum | cut -c1-16
}

# locked PATH COMMAND...: run COMMAND while no other script works on PATH.
locked() (
	mkdir -p "$(dirname "$1")"
	exec 9>"$1.lock"
	if ! flock --nonblock 9; then
		flock --wait 5 9 || {
			say "waiting for another build of $1"
			flock 9
		}
	fi
	"${@:2}"
)

# cached PATH COMMAND...: unless PATH exists, have COMMAND make it in the directory added as its
# last argument. PATH appears only when it is whole, so readers need no lock.
cached() {
	[[ -e $1 ]] || locked "$1" fill_cache "$@"
}

fill_cache() {
	[[ -e $1 ]] && return
	rm -rf "$1.new"
	mkdir "$1.new"
	"${@:2}" "$1.new"
	mv "$1.new" "$1"
}

# quietly COMMAND...: show COMMAND's output only if it fails.
quietly() {
	local output

	output=$("$@" 2>&1) || {
		echo "$output" >&2
		return 1
	}
}

# The test machine is made of Debian's packages, and its programs need Debian 12's C library.
can_host_test_machine() {
	[[ $(uname -m) == x86_64 ]] && grep -qsx ID=debian /etc/os-release &&
		! grep -qE '^VERSION_ID="([0-9]|1[01])"' /etc/os-release
}

require_test_machine_host() {
	can_host_test_machine ||
		die "the test machine needs Debian 12 or later on x86-64: run this in a container" \
		    "of that, or count on this CPU with 'make load' and 'sudo build/pmcctl stat'"
}

# install_packages PACKAGE...: install those that this machine lacks, and remove none.
install_packages() {
	local installed missing

	require_test_machine_host
	installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
	mapfile -t missing < <(printf '%s\n' "$@" |
		grep -vxFf <(sed -n 's/^installed //p' <<<"$installed"))
	((${#missing[@]})) || return 0

	say "installing ${missing[*]}"
	locked "$CACHE/apt/system" apt_install "${missing[@]}"
}

apt_install() {
	quietly as_root apt-get update --quiet || say "some package lists could not be refreshed"
	quietly as_root env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-remove \
		--no-install-recommends -o DPkg::Lock::Timeout=600 "$@" ||
		die "apt did not install $*; settle what it reports above, and try again"
}

# The address of the Debian archive, or of its security archive, as this machine's apt knows it.
mirror() {
	# shellcheck disable=SC2016 # apt expands this
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sort -u | sed -n 1p | grep . ||
		die "apt lists no '$1' archive: add one to its sources and run apt-get update"
}

# suite_apt 'SUITE...' PROGRAM ARGUMENT...: run apt-get or apt-cache on those suites alone, with
# lists of its own and an empty package database. The system's sources stay as they are.
suite_apt() {
	local state=$CACHE/apt/${1// /+}
	local options=(
		-o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=/dev/null
		-o "Dir::State::Lists=$state/lists" -o Dir::State::Status=/dev/null
		-o "Dir::Cache=$state" -o Acquire::Languages=none -o Acquire::Retries=3
		-o "APT::Sandbox::User=$(id -un)"
	)

	locked "$state" refresh_lists "$state" "$1" "${options[@]}"
	"$2" "${options[@]}" "${@:3}"
}

# Old versions leave the archive, so lists are good for an hour only.
refresh_lists() {
	local state=$1 suite label signed='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'

	[[ -n $(find "$state/fresh" -mmin -60 2>/dev/null) ]] && return
	mkdir -p "$state/lists/partial" "$state/archives/partial"
	for suite in $2; do
		label=Debian
		[[ $suite == *-security ]] && label=Debian-Security
		if [[ $suite == source:* ]]; then
			echo "deb-src $signed $(mirror $label) ${suite#source:} main"
		else
			echo "deb $signed $(mirror $label) $suite main"
		fi
	done >"$state/sources.list"
	quietly apt-get "${@:3}" update --error-on=any
	touch "$state/fresh"
}

# dependencies SUITES PATTERN ARGUMENT...: those that apt-cache depends lists and PATTERN matches.
dependencies() {
	suite_apt "$1" apt-cache depends --important "${@:3}" |
		sed -n 's/^ *Depends: //p' | grep -E "$2" | sort -u
}

# unpack_packages 'SUITE...' DIR PACKAGE...: download them and unpack them, installing nothing.
unpack_packages() (
	local deb

	mkdir -p "$2/debs"
	cd "$2/debs"
	quietly suite_apt "$1" apt-get download "${@:3}"
	for deb in *.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink -C ..
	done
	rm -r ../debs
)
