# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# Completion for pmcctl. Commands, options and events are asked of pmcctl itself.

# Offer the lines of standard input that start with $cur after the prefix $1, in either case.
_pmcctl_offer()
{
	local word typed=${cur#"${1-}"}

	while read -r word; do
		[[ ${word,,} != "${typed,,}"* ]] || COMPREPLY+=("${1-}$word")
	done
}

# _pmcctl_names PMCCTL events|metrics: complete the last name of a list with commas.
_pmcctl_names()
{
	_pmcctl_offer "${cur%"${cur##*[,\{]}"}" < <("$1" list --all -x $'\t' 2>/dev/null |
		awk -F '\t' -v want="$2" '$3 != "no" && ($2 ~ /^metric/) == (want == "metrics") {
			print $1
			for (n = split($5, aliases, /[", ]+/); n; n--)
				if (aliases[n]) print aliases[n]
		}')
	__ltrim_colon_completions "$cur"
}

# Print each option in the help of command $2 on a line, followed by '=' if it takes a value.
_pmcctl_options()
{
	"$1" "$2" --help 2>/dev/null | sed -En '
		s/^ +(-.), (--[a-z-]+) [^ ].*/\1=\n\2=/p
		s/^ +(-.), (--[a-z-]+).*/\1\n\2/p
		s/^ +(--[a-z-]+) [^ ].*/\1=/p
		s/^ +(--[a-z-]+)([ [].*)?$/\1/p'
}

_pmcctl_value()
{
	case $prev in
	-e | --event | --explain)
		_pmcctl_names "$1" events ;;
	-M | --metrics)
		_pmcctl_names "$1" metrics ;;
	--call-graph)
		_pmcctl_offer <<<$'fp\ndwarf' ;;
	--by)
		_pmcctl_offer < <(printf '%s\n' function line address object thread region site) ;;
	-s | --sort)
		_pmcctl_offer "${cur%"${cur##*,}"}" < <(printf '%s\n' comm pid tid dso symbol srcline) ;;
	--td-level)
		_pmcctl_offer <<<$'1\n2' ;;
	--regions)
		_pmcctl_offer <<<$'flat\nnet\nflat,net' ;;
	--readable-by)
		_pmcctl_offer < <(compgen -g) ;;
	-G | --cgroup | --for-each-cgroup)
		_pmcctl_offer < <(cd /sys/fs/cgroup && compgen -d -- "$cur") ;;
	-p | --pid | -t | --tid)
		_pids ;;
	*)
		[[ $2 != *"$prev "@(FILE|COMMAND)* && $2 != *"$prev, --"+([a-z-])" FILE"* ]] ||
			_filedir ;;
	esac
}

# If the command to be counted has begun, hand over to its own completion.
_pmcctl_hand_over()
{
	local i offset

	for ((i = 2; i <= cword; i++)); do
		if [[ ${words[i]} != -* || ${words[i - 1]} == -- ]]; then
			# Bash has split the words at colons and equals signs too.
			for ((offset = i; offset < COMP_CWORD; offset++)); do
				[[ ${COMP_WORDS[offset]} != "${words[i]}" ]] || break
			done
			_command_offset "$offset"
			return 0
		fi
		[[ $1 != *$'\n'"${words[i]}="* ]] || ((i++))
	done
	return 1
}

_pmcctl()
{
	local cur prev words cword split options pmcctl=${1/#\~/$HOME}

	_init_completion -s -n : || return
	if ((cword == 1)) && [[ $cur == -* ]]; then
		_pmcctl_offer <<<$'--help\n--version'
		return
	elif ((cword == 1)) || [[ ${words[1]} == help ]]; then
		_pmcctl_offer < <("$pmcctl" --help | awk '/^  [a-z]/ { print $1 }')
		return
	fi

	options=$'\n'$(_pmcctl_options "$pmcctl" "${words[1]}")
	if [[ ${words[1]} == @(stat|record) ]] && _pmcctl_hand_over "$options"; then
		return
	elif [[ $split == true || $options == *$'\n'"$prev="* ]]; then
		_pmcctl_value "$pmcctl" "$("$pmcctl" "${words[1]}" --help 2>/dev/null)"
	elif [[ $cur == -* ]]; then
		_pmcctl_offer < <(grep -e ^-- <<<"${options//=/}"$'\n--help')
	elif [[ ${words[1]} == list ]]; then
		_pmcctl_names "$pmcctl" events
	elif [[ ${words[1]} == @(show|stop) ]]; then
		_pmcctl_offer < <(command ls /sys/class/misc/pmc/sets 2>/dev/null)
	elif [[ ${words[1]} == @(compare|report|dump) ]]; then
		_filedir
	fi
}

complete -F _pmcctl pmcctl
