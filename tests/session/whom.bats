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

ticker() { build ticker gcc -O2 -g ticker.c; }
rebuilt() { build ticker_rebuilt gcc -O0 -g -DREBUILT ticker.c; }
plugin() { build libplugin.so gcc -O2 -g -shared -fPIC -DLIBRARY ticker.c; }

# wait_for COMMAND [OPTION...]: starts sonde, with its notices in the file log.
wait_for() {
	"$SONDE" "$1" --wait -p "$NAME" "${@:2}" >out 2>log 3>&- &
	SONDE_PID=$!
	STARTED+=("$SONDE_PID")
	await grep -q 'waiting for' log
}

has_attached() { (($(grep -c "^$NAME: process" log) >= $1)); }
attached() { await has_attached "$1" >&2; }
has_idled() { (($(grep -c 'start again' log) >= $1)); }

stop_waiting() {
	await has_idled "$1"
	kill -INT "$SONDE_PID"
	wait "$SONDE_PID" || true
	cat log
}

@test "--wait follows restarts, also of a rebuilt file, and the summary runs on" {
	need_uprobes
	local engine
	for engine in auto tracefs; do
		install "$(ticker)" "$NAME"
		wait_for trace --engine "$engine" -g -S --json --probe 'tick number'
		{ attached 1 && echo 1; } | "./$NAME" >/dev/null
		install "$(rebuilt)" "$NAME"
		{ attached 2 && echo 2; } | "./$NAME" >/dev/null
		await has_idled 2
		cp "$(ticker)" "$NAME" # the same inode
		{ attached 3 && echo 3; } | "./$NAME" >/dev/null
		stop_waiting 3
		[[ $(jq -r '.args.number // .count' out | xargs) == '1 2 3 3' ]]
		[[ $(jq -r '.stack[0:2][]?.function' out | xargs) == 'tick main tick main tick main' ]]
		[[ $(grep -c 'before sonde attached, is not seen' log) == 3 ]]
	done
}

@test "--wait takes in a library that is loaded later, and after a restart from its first call" {
	need_uprobes
	install "$(ticker)" "$NAME"
	wait_for trace --json --probe 'plugged number'
	{ await grep -q 'until more is loaded' log && echo 1 && attached 1 && echo 2; } | "./$NAME" "$(plugin)"
	{ attached 2 && echo 3; } | "./$NAME" "$(plugin)"
	stop_waiting 2
	[[ $(jq .args.number out | xargs) == '2 3' ]]
}

@test "--wait takes in a second process of the name, and records all in one file" {
	need_uprobes
	install "$(ticker)" "$NAME"
	wait_for record --probe 'tick number'
	{ attached 1 && echo 1 && attached 2 && echo 2; } | "./$NAME" >first &
	await test -s first
	{ attached 2 && echo 3; } | "./$NAME" >/dev/null
	stop_waiting 1
	grep -q 'attaching anew missed' log
	[[ $(sonde script | grep -o 'number=.*' | sort | xargs) == 'number=1 number=2 number=3' ]]
}

@test "--wait ends with a command, and refuses at once what can never work" {
	need_uprobes
	run -255 sonde trace --wait -p "$NAME" --probe tick true
	has "the wait for $NAME ended before anything was traced"
	run -129 sonde trace --wait -p 1 --probe tick
	has 'needs -p with the name'
	run ! sonde trace --wait -p "$NAME" --probe 'tick number['
	install "$(ticker)" "$NAME"
	# shellcheck disable=SC2016 # for the inner shell
	run -7 sh -c '"$0" trace --wait -p "$1" --probe "tick number" -- sh -c "{ until grep -q attached log; do sleep 0.02; done; echo 5; } | ./$1; exit 7" 2>log' "$SONDE" "$NAME"
	has number=5
}
