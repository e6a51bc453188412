# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034 # the tests use the variables

# shellcheck source=../lib.sh
. "${BASH_SOURCE[0]%/*}/../lib.sh"

PROGRAMS=${PMCCTL%/*}/selftests/profile
SPLIT=$PROGRAMS/split
unset DEBUGINFOD_URLS

# share REGEX [FILE]: in hundredths of a percent, the sum of the rows that match in a report.
share() {
	local line sum=0

	while IFS= read -r line; do
		[[ $line =~ $1 && $line =~ ^\ *([0-9]+)\.([0-9]{2})%\  ]] || continue
		sum=$((sum + 10#${BASH_REMATCH[1]}${BASH_REMATCH[2]}))
	done <"${2:-out}"
	echo $sum
}

# seven_to_three [FIRST SECOND]: demand those shares of the report in out, within one point.
seven_to_three() {
	between "$(share "${1:- seven }")" 6900 7100
	between "$(share "${2:- three }")" 2900 3100
}

# spin_line FUNCTION: the line of split.c on which that function spins.
spin_line() {
	sed -n "/void $1(void)/{n;n;=}" "$HERE/profile/split.c"
}
