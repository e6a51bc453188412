# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034 # the tests use the variables
#
# Where prepare puts its products on the host, and how the tests use them in the guest.

INPUTS=${PMC_BUILD:-$BUILD}/install
DOWNLOADED=$INPUTS/downloaded
ROOTS=$INPUTS/roots
DKMS_TREE=$INPUTS/dkms

# Compiling the module under emulation is very slow. So prepare compiles it where DKMS will and as
# DKMS will, and the guest's compiler finds the objects through ccache. Whatever differs, the guest
# compiles for itself.
export CCACHE_DIR=$INPUTS/ccache CCACHE_MAXSIZE=200M
export CCACHE_SLOPPINESS=file_stat_matches,include_file_ctime,include_file_mtime,locale

# set_guest_up RELEASE...: make it seem that those kernels are installed, with their headers.
set_guest_up() {
	local release

	[[ -e /run/vm/share/.vm ]] || fail "this test wrecks the system; run it in the test machine"
	rm -rf /lib/modules
	for release; do
		mkdir -p "/lib/modules/$release"
		ln -s "$PMC_KERNEL_DIR/build" "/lib/modules/$release"
		touch "/lib/modules/$release"/modules.{order,builtin,builtin.modinfo}
	done
	tar -C /run -xf "$INPUTS/dpkg.tar"
	export DPKG_ADMINDIR=/run/dpkg
}
