# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034 # the tests use the variables
#
# Compiling the module under emulation takes minutes. So prepare compiles it on the host, where DKMS
# will and as DKMS will, and the guest's compiler finds the objects through ccache. Whatever
# differs, the guest compiles for itself.

INPUTS=${PMC_BUILD:-$BUILD}/install
DOWNLOADED=$INPUTS/downloaded
DKMS_TREE=$INPUTS/dkms

export CCACHE_DIR=$INPUTS/ccache CCACHE_MAXSIZE=200M
export CCACHE_SLOPPINESS=file_stat_matches,include_file_ctime,include_file_mtime,locale
