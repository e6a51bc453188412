#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# libpmc keeps its soname and every released symbol, and its man page names them all. Add lines
# to abi.symbols, but never change one.

here=$(dirname "$0")
library=${PMC_BUILD:-$here/../../build}/libpmc.so
status=0

# verdict NUMBER NAME FAULTS
verdict() {
	if [[ $3 ]]; then
		echo "# ${3//$'\n'/$'\n'# }"
		echo -n "not "
		status=1
	fi
	echo "ok $1 $2"
}

exported() {
	nm --dynamic --defined-only "$library" | awk '$2 != "A" { print $3 }'
}

echo "TAP version 13"
echo "1..3"
soname=$(objdump -p "$library" | awk '$1 == "SONAME" { print $2 }')
verdict 1 the_soname_is_as_released "$([[ $soname == libpmc.so.1 ]] || echo "it is '$soname'")"
verdict 2 no_released_symbol_is_gone "$(grep -vxF -f <(exported) "$here/abi.symbols" 2>&1)"
verdict 3 the_man_page_names_every_symbol "$(exported | sed 's/@.*//' |
	grep -vxF -f <(grep -o 'pmc_[a-z_]*' "$here/../../Documentation/library.rst"))"
exit "$status"
