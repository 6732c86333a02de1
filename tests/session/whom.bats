#!/usr/bin/env bats
# Processes by name, their descendants, and waiting for them.
load ../support/helpers
load ../support/live

# Other runs of these tests may be going on, so a program's name has this one's id in it.
NAME=app$$
STARTED=()

clean_up() {
	touch gate
	((!${#STARTED[@]})) || kill "${STARTED[@]}" 2>/dev/null || true
}

runs() { [[ $(readlink "/proc/$1/exe") == */"$2" ]]; }

# start NAME [ARG...]: runs a copy of hits under that name.
start() {
	[[ -e $1 ]] || install "$(hits)" "$1"
	"./$1" "${@:2}" 3>&- &
	STARTED+=($!)
	await runs $! "$1"
}

RELEASE=(-- sh -c 'touch gate; exec sleep 20')

@test "-p takes every process of a name, and says which" {
	need_uprobes
	start "$NAME" 2 1 1 gate
	start "$NAME" 3 1 1 gate
	start "${NAME}x" 7 1 1 gate
	run -0 sonde trace -p "$NAME" --probe 'hit number' "${RELEASE[@]}"
	matches "$NAME: processes (${STARTED[0]} and ${STARTED[1]}|${STARTED[1]} and ${STARTED[0]})"
	[[ $(grep -c number= <<<"$output") == 5 ]]
}

@test "a name may be long, a path, or a script's, and may stand beside an id" {
	need_perf_events
	local long=a-name-of-over-15-bytes-$$
	start "$long" 1 1 1 gate
	start "$long-too" 1 1 1 gate
	run -0 sonde stat -e task-clock -p "$long" true
	has "$long: process ${STARTED[0]}"
	run -0 sonde record -p "./$long-too,${STARTED[0]}" true
	has "./$long-too: process ${STARTED[1]}"
	printf '#!/bin/sh\ntouch began\nuntil [ -e gate ]; do sleep 0.05; done\n' >"$long.sh"
	chmod +x "$long.sh"
	"./$long.sh" 3>&- &
	await test -e began
	run -0 sonde stat -e task-clock -p "$long.sh" true
	matches "$long.sh: process(es)? [0-9, and]*$!"
}

@test "sonde does not find itself, and a name that nothing has is an error" {
	cp "$SONDE" "$NAME"
	run -129 "./$NAME" stat -p "$NAME"
	has "no process is called '$NAME'"
	run -129 sonde stat --descendants true
	has '--descendants needs -p'
}

@test "--descendants takes in the children that were there before" {
	need_uprobes
	start "$NAME" 2 1 3 gate
	three() { [[ $(pgrep -cx "$NAME") == 3 ]]; }
	await three
	run -0 sonde trace -p "${STARTED[0]}" --descendants --probe 'hit number' "${RELEASE[@]}"
	matches 'descendants: processes [0-9]+ and [0-9]+'
	[[ $(grep -c number= <<<"$output") == 6 ]]
}

@test "a process that is born while sonde attaches is seen, and just once" {
	need_uprobes
	"$(build brood gcc -O2 -g brood.c)" gate >count 3>&- &
	await runs $! brood
	run -0 sonde trace -p $! --descendants --probe hit --json -o hits "${RELEASE[@]}"
	await test -s count
	[[ $(jq .pid hits | wc -l) == "$(<count)" && $(jq .pid hits | sort -u | wc -l) == "$(<count)" ]]
}
