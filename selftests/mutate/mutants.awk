# SPDX-License-Identifier: GPL-2.0-only
#
# awk -v seed=N -f mutants.awk FILE...
#
# Print each small change that can be made to a line of these files, which are in kernel style:
#
#   RANK <tab> LINE <tab> NAME <tab> NEW TEXT
#
# NAME is FILE FUNCTION KIND: OLD TEXT. RANK is a hash of the seed and the name, so a seed draws the
# same changes after the code around them has been edited.

BEGIN {
	NOT_BEHAVIOUR = "(assert|WARN|BUG|pr_(info|warn|err)|cond_resched|cpu_relax)"
	# Only a race or a leak shows that one of these is missing. That is the debug kernel's job.
	ORDER_OR_MEMORY = "(lock|barrier|smp_|synchronize_|preempt_|local_irq_|free|(^|_)put(_|\\()|mmput)"
	DECLARATION = "^[a-z_][a-z_0-9]*( [a-z_0-9]+)*( \\*+| )[a-z_]"

	split(" < | <= | > | >= | + 1| - 1", BOUNDS, "|")
	split(" <= | < | >= | > | + 0| - 0", MOVED, "|")
	for (i = 32; i < 127; i++)
		CODE[sprintf("%c", i)] = i
}

function hash(name,	i, sum) {
	sum = seed
	for (i = 1; i <= length(name); i++) {
		sum = (sum + CODE[substr(name, i, 1)]) % 67108859
		sum = (sum * sum + i) % 67108859
	}
	return sum
}

function emit(kind, changed,	name) {
	name = FILENAME " " function_name " " kind ": " text
	if (seen[name]++)
		name = name " (" seen[name] ")"
	printf "%d\t%d\t%s\t%s\n", hash(name), FNR, name, changed
}

function is_balanced(code) {
	return gsub(/\(/, "", code) == gsub(/\)/, "", code)
}

function replace(kind, old, new,	at) {
	at = index(text, old)
	if (at && substr(text, at + length(old) - 1, 2) !~ /^1[0-9.]/)
		emit(kind, substr(text, 1, at - 1) new substr(text, at + length(old)))
}

function flip(	changed) {
	changed = text
	if (is_balanced(text) && sub(/^(} else )?if \(/, "&!(", changed)) {
		sub(/\)( \{)?$/, ")&", changed)
		emit("flip", changed)
	} else if (index(text, " == ")) {
		replace("flip", " == ", " != ")
	} else {
		replace("flip", " != ", " == ")
	}
}

function move_bounds(	i) {
	for (i = 1; i in BOUNDS; i++)
		replace("off-by-one", BOUNDS[i], MOVED[i])
}

# Without its last return, a function's value would be undefined.
function is_droppable() {
	if (text !~ /;$/ || !is_balanced(text) || !starts_statement || text ~ ORDER_OR_MEMORY)
		return 0
	if (text ~ /^(return|goto) /)
		return /^\t\t/
	return text !~ DECLARATION && text !~ /^(}|for |while |[A-Z_]+\()/ || text ~ /^WRITE_ONCE/
}

/^[a-z].*\(/ && !in_function {
	function_name = $0
	sub(/__attribute__\(\([^ ]*/, "", function_name)
	sub(/\(.*/, "", function_name)
	sub(/.*[ *]/, "", function_name)
}
/^\{/		{ in_function = starts_statement = 1; next }
/^\}/		{ in_function = 0 }
!in_function || /^#/ || /^\t*(\/\*| \*)/ || !NF { next }

{
	text = $0
	sub(/^[\t ]+/, "", text)
	gsub(/\t+/, " ", text)
	if (text !~ NOT_BEHAVIOUR && text !~ /"|\/\*/) {
		flip()
		move_bounds()
		if (is_droppable())
			emit("drop", ";")
	}
	starts_statement = text ~ /([;{})]|else|\*\/)$/ || text ~ /^(case .*|[a-z_]+):$/
}
