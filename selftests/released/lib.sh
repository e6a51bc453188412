# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034 # the tests use the variables
#
# A script here is written as ../cli/lib.sh says, but ends with: run_for_each_release "$@"
# Its tests find the release's files in $STATIC and $DYNAMIC, which prepare describes, and this
# tree's in $CURRENT.

# shellcheck source=selftests/cli/lib.sh
. "${BASH_SOURCE[0]%/*}/../cli/lib.sh"

CURRENT=${PMCCTL%/*}

run_for_each_release() {
	local releases result=0

	mapfile -t releases < <(grep -oE '^[0-9a-f]{7}' "$HERE/../released/commits")
	for RELEASE in "${releases[@]}"; do
		STATIC=$CURRENT/released/$RELEASE/static
		DYNAMIC=$CURRENT/released/$RELEASE/dynamic
		[[ -d $STATIC ]] || fail "the release $RELEASE is not built: run make released-programs"
		echo "# release $RELEASE"
		# Not in a condition, where bash would ignore the tests' set -e.
		run_tests "$@"
		result=$((result | $?))
	done
	return $result
}
