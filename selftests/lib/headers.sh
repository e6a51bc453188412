#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The public headers under strict compilers, and the exported copies of their inline functions.

PATH=${PMC_BUILD:-$(realpath "${0%/*}/../../build")}:$PATH

# shellcheck source=selftests/cli/lib.sh
. "${0%/*}/../cli/lib.sh"

TOP=$HERE/../..
STRICT=(-fsyntax-only -pedantic -Wall -Wextra -Wshadow -Werror -I"$TOP/tools/lib" -I"$TOP/uapi")

test_each_header_stands_alone_in_c_and_cxx() {
	local header

	for header in "$TOP"/tools/lib/libpmc*.h "$TOP"/uapi/linux/*.h; do
		echo "#include \"$header\"" >use.c
		succeeds gcc -std=c11 "${STRICT[@]}" use.c
		succeeds g++ -std=c++17 "${STRICT[@]}" -x c++ use.c
	done
}

# cxx.cc is built as strictly, with exceptions.
test_the_cxx_header_without_exceptions() {
	echo '#include <libpmc.hpp>
		int main() { return pmc::measure("cycles", [] { return 1; }).exact; }' >use.cc
	succeeds g++ -std=c++17 -fno-exceptions "${STRICT[@]}" use.cc
}

test_every_declared_function_is_exported() {
	printf '#include "%s"\n' "$TOP"/tools/lib/libpmc*.h >use.c
	succeeds gcc -aux-info declared "${STRICT[@]}" use.c
	sed -nE 's/.*libpmc[a-z_]*\.h:.*[ *](pmc_[a-z_]+) \(.*/\1/p' declared | sort -u >wanted
	holds wanted pmc_page_read
	nm --dynamic --defined-only "${PMCCTL%/*}/libpmc.so" | sed 's/.* //; s/@.*//' | sort >exported
	equal "$(comm -23 wanted exported)" ''
}

run_tests "$@"
