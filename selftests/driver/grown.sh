#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Build the module as a later release might be, with a new field at the end of every struct that
# can grow, and run today's test programs against it. All their structs are then too short.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../scripts/lib.sh"

OUT=$BUILD/grown
HEADER=$TOP/uapi/linux/pmc.h

# The structs that can grow are those whose first size the header gives.
growable=$(sed -n 's/^#define PMC_\(.*\)_SIZE_VER0.*/\L\1/p' "$HEADER" | paste -sd '|')

mkdir -p "$OUT/uapi/linux"
sed -E "/^struct pmc_($growable) \{/,/^\};/ s/^\};/\t__aligned_u64 later;\n&/" "$HEADER" \
	>"$OUT/uapi/linux/pmc.h"
# The old time keeps kbuild from building the whole module again.
touch --reference "$HEADER" "$OUT/uapi/linux/pmc.h"
module=$(BUILD=$OUT "$TOP/selftests/vm/kernel" module 6.1 KCFLAGS="-I$OUT/uapi")

# shellcheck disable=SC2016 # the guest expands this
"$TOP/selftests/vm/run" --no-build --no-load -- sh -c 'insmod "$1" &&
	PMC_GROWTH=8 selftests/run structs malformed detect count rows publish sample_abi' sh "$module"
