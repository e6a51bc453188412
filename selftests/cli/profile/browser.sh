#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The interactive flame graph in Chromium, which takes clicks and keys through its DevTools protocol
# on a pair of pipes. The page is a local file, and the browser has no network.
# shellcheck source=stacks.sh
. "${0%/*}/stacks.sh"

# call METHOD PARAMETERS: set $reply. No dialog or exception may come before it.
call() {
	printf '{"id":%d,"method":"%s","params":%s%s}\0' $((++calls)) "$1" "$2" "$session" >&"$to"
	while IFS= read -r -d '' -t 120 -u "$from" reply; do
		lacks "$reply" '"method":"(Page.javascriptDialogOpening|Runtime.exceptionThrown)"'
		[[ $reply != "{\"id\":$calls,"* ]] || break
	done
	matches "$reply" "^\{\"id\":$calls,\"result\""
}

# ask EXPRESSION: set $answer to its value in the page. frame(NAME) is a frame's element.
ask() {
	local frame='name => [...document.querySelectorAll("g")].find(
		g => g.firstChild.textContent.startsWith(name + " ("))'

	call Runtime.evaluate "$(jq -nc --arg e "(frame => $1)($frame)" '{expression: $e}')"
	lacks "$reply" exceptionDetails
	answer=$(jq -r .result.result.value <<<"$reply")
}

has_loaded() {
	ask 'location.protocol + document.readyState'
	[[ $answer == file:complete ]]
}

# open_graph ARGUMENT...: of the report. The window is as wide as the graph, and has no scale.
open_graph() {
	pmcctl report --interactive -o graph.svg "$@"
	mkfifo commands replies
	HOME=$PWD chromium --headless --no-sandbox --disable-gpu --remote-debugging-pipe \
		--user-data-dir="$PWD/browser" --no-first-run --disable-background-networking \
		--disable-component-update --disable-sync --host-resolver-rules='MAP * ~NOTFOUND' \
		3<commands 4>replies >err 2>&1 &
	exec {to}>commands {from}<replies
	calls=0 session=
	call Target.createTarget '{"url":"about:blank"}'
	call Target.attachToTarget "$(jq -c '.result + {flatten: true}' <<<"$reply")"
	session=,\"sessionId\":$(jq .result.sessionId <<<"$reply")
	call Page.enable {}
	call Runtime.enable {}
	call Emulation.setDeviceMetricsOverride \
		'{"width":1200,"height":800,"deviceScaleFactor":1,"mobile":false}'
	call Page.navigate "{\"url\":\"file://$PWD/graph.svg\"}"
	await has_loaded
}

close_graph() {
	session=
	call Browser.close {}
	wait
}

click() {
	local type

	ask "(box => '\"x\":' + (box.x + box.width / 2) + ',\"y\":' + (box.y + 5))(
		$1.querySelector('rect').getBoundingClientRect())"
	for type in mousePressed mouseReleased; do
		call Input.dispatchMouseEvent "{\"type\":\"$type\",$answer,\"button\":\"left\",\"clickCount\":1}"
	done
}

# press KEY [TEXT]
press() {
	call Input.dispatchKeyEvent "{\"type\":\"keyDown\",\"key\":\"$1\",\"text\":\"${2-}\"}"
}

type_text() {
	call Input.insertText "$(jq -nc --arg text "$1" '{$text}')"
}

# shows TEXT: the captions and widths of the frames that can be seen.
shows() {
	ask '[...document.querySelectorAll("g")].filter(g => g.getClientRects().length).map(g =>
		(g.querySelector("text")?.textContent ?? "") + " " +
		Math.ceil(g.querySelector("rect").getBoundingClientRect().width)).join()'
	equal "$answer" "$1"
}

# finds NUMBER TEXT: that many frames have the colour of a match, and the search says this.
finds() {
	ask '[...document.querySelectorAll("g rect")].filter(rect =>
		getComputedStyle(rect).fill == "rgb(224, 112, 224)").length + " " +
		document.getElementById("matched").textContent'
	equal "$answer" "$*"
}

test_zoom_and_search() {
	local whole='all 1180,prog 1180,main 1180,parse 885,walk 590,walk 295,sort 295, 12'

	profile pmc.data <<-EOF
		25 prog;main;parse
		25 prog;main;parse;walk
		25 prog;main;parse;walk;walk
		24 prog;main;sort
		1 prog;main;sort;compare_two_rows
	EOF
	open_graph
	shows "$whole"
	click 'frame("sort")'
	shows 'all 1180,prog 1180,main 1180,sort 1180,comp… 47'
	click 'frame("compare_two_rows")'
	shows 'all 1180,prog 1180,main 1180,sort 1180,compare_two_rows 1180'
	click 'frame("main")'
	shows "$whole"
	click 'frame("walk")'
	shows 'all 1180,prog 1180,main 1180,parse 1180,walk 1180,walk 590'
	press / /
	type_text ' WAL'
	finds 2 '50.00% match'
	type_text x
	finds 0 'no match'
	press Escape
	finds 0 ''
	shows "$whole"
	close_graph
}

test_names_stay_text() {
	local name='"><script>alert(1)</script>]]><img src=x onerror=alert(2)> &amp (.*'

	profile old.data <<<"10 prog;main;$name"
	profile pmc.data <<-EOF
		50 prog;main;$name
		50 prog;main;other
	EOF
	open_graph --base old.data
	click 'document.querySelectorAll("g")[3]'
	shows "all 1180,prog 1180,main 1180,$name 1180"
	press / /
	type_text '(.*'
	finds 1 '50.00% match'
	ask 'document.querySelectorAll("script").length + " " + document.querySelectorAll("img").length'
	equal "$answer" '1 0'
	close_graph
}

run_tests "$@"
