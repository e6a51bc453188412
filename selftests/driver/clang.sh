#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Build the module with clang, allowing no warning, and run the tests of its hot paths against it.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../scripts/lib.sh"

# Debian 12's default clang lacks an option that the kernel needs.
CLANG=clang-16

# Debian's kernel was configured for gcc, so correct the choices that depend on the compiler.
SETTINGS=(CONFIG_CC_IS_GCC= CONFIG_CC_IS_CLANG=y CONFIG_FTRACE_MCOUNT_USE_CC=
	  CONFIG_CC_IMPLICIT_FALLTHROUGH=-Wimplicit-fallthrough)

install_packages $CLANG
module=$(BUILD=$BUILD/clang "$TOP/selftests/vm/kernel" module 6.1 CC=$CLANG \
	KCFLAGS='-Werror -Wno-unknown-warning-option' "${SETTINGS[@]}")
readelf --string-dump .comment "$module" | grep -q clang || die "$module was not built by clang"

# shellcheck disable=SC2016 # the guest expands this
"$TOP/selftests/vm/run" --no-build --no-load -- sh -c 'insmod "$1" &&
	selftests/run structs count fast_path page sample' sh "$module"
