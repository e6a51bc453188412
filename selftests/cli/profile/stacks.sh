# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Composing profiles from stacks.

# shellcheck source=lib.sh
. "${BASH_SOURCE[0]%/*}/lib.sh"

# profile FILE [EVENT [PERIOD]]: from lines of "SAMPLES THREAD;OUTERMOST;...;INNERMOST". The
# functions are generated code.
profile() {
	awk -v event="${2:-cycles}" -v period="${3:-1000}" '
		BEGIN { print "event 0 1 0", period, ":" event }
		{
			depth = split(substr($0, length($1) + 2), name, ";")
			if (!(name[1] in tid))
				print "comm 0 1 50", tid[name[1]] = 50 + threads++, ":" name[1]
			for (i = 2; i <= depth; i++)
				if (!(name[i] in start))
					print "symbol", start[name[i]] = 4096 * ++functions, 1, 50, 16, ":" name[i]
			sample = "sample " start[name[depth]] " 2 50 " tid[name[1]] " 0 1 0"
			for (i = depth - 1; i > 1; i--)
				sample = sample " " start[name[i]] + 8
			for (i = 0; i < $1; i++)
				print sample
		}' | "$PROGRAMS/compose" "$1"
}

# split_profile FILE PROGRAM THREAD SEVENS THREES: of a copy of split, whose main() calls both.
split_profile() {
	nm --radix=d "$SPLIT" | awk -v program="$2" -v thread="$3" -v sevens="$4" -v threes="$5" '
		{ at[$3] = 4194304 + $1 }
		END {
			print "event 0 1 0 1000 :cycles"
			print "comm 0 1 50 50 :" thread
			print "map 4194304 1 50 0x100000 0 1 :" program
			for (i = 0; i < sevens + threes; i++)
				print "sample", at[i < sevens ? "seven" : "three"] + 40, "2 50 50 0 1 0", at["main"] + 9
		}' | "$PROGRAMS/compose" "$1"
}

# rows: the table in out, without its heading and with single spaces.
rows() {
	sed -n 's/^ *\([0-9.]*%\)/\1/p' out | tr -s ' ' | sed 's/ $//'
}
