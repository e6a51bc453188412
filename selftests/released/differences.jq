# SPDX-License-Identifier: GPL-2.0-only
#
# Print a line for each value in $released that $current lacks or has changed. The arguments name
# the keys, and the events, whose values vary between runs.

def varies: . as $name | any($ARGS.positional[]; . == $name);

# Entries with a name are matched by it, so that a list may gain some.
def is_named: type == "object" and has("name");

def counterpart($old; $index):
	if $old | is_named then
		first(.[] | select(.name? == $old.name)) // null
	else
		.[$index]
	end;

def differences($old; $new; $path; $varying):
	if ($old | type) != ($new | type) then
		"\($path): \($old) became \($new)"
	elif ($old | type) == "object" then
		($old | keys[]) as $key |
		if $new | has($key) then
			differences($old[$key]; $new[$key]; "\($path).\($key)";
				    $varying or ($key | varies) or ($old.event | varies))
		else
			"\($path).\($key) is gone"
		end
	elif ($old | type) == "array" then
		(select(($old | length) != ($new | length) and ($old[0] | is_named | not)) |
		 "\($path): \($old | length) entries became \($new | length)"),
		(($old | keys[]) as $i |
		 differences($old[$i]; $new | counterpart($old[$i]; $i); "\($path)[\($i)]"; $varying))
	elif $old != $new and ($varying | not) then
		"\($path): \($old) became \($new)"
	else
		empty
	end;

if $released == [] then
	"the release wrote nothing"
else
	differences($released; $current; ""; false)
end
