#!/usr/bin/env bats
# top, on processes of our own. tests/guest/kernel/top.bats watches the whole system.
# shellcheck disable=SC2016 # sh expands what is in single quotes
load ../support/helpers
load ../support/live
load ../support/views

clean_up() {
	close_terminal
	[[ -z ${target:-} ]] || kill "$target"
}

spinner() { build spin gcc -O1 -g spin.c; }

start_spinner() {
	local program
	program=$(spinner)
	"$program" &
	target=$!
	await test "/proc/$target/exe" -ef "$program"
}

@test "top counts every sample of a command, and passes on its status" {
	need_perf_events
	run -0 sonde top -e page-faults:u -c 1 -d 100 -n --no-children "$(pages)"
	matches " 450 +pages +\[\.\] touch"
	run -3 sonde top -e page-faults:u sh -c 'exit 3'
}

@test "shares stay shares of the whole as counts fade, under a filter too" {
	need_perf_events
	local program
	program=$(pages)
	cp "$program" twin
	run -0 sonde top -e page-faults:u -c 1 -d 0.2 --comms twin -s comm \
		sh -c 'for _ in 1 2 3 4 5 6 7 8; do "$0"; done; ./twin; sleep 1' "$program"
	awk '/% +twin/ { share = $1 + 0 } END { exit !(share > 0 && share < 90) }' <<<"$output"
}

# With -z, an update may have no samples.
pause_showing() {
	press f
	shows Paused
	screen_has "$1" || { press f && hides Paused && false; }
}

@test "top -p follows what a process does now, and keys act on what is shown" {
	need_perf_events
	start_spinner
	in_terminal "$SONDE" top -g -d 0.2 -z -F 500 -p "$target"
	shows '\] before'
	await pause_showing '^\+ +[0-9.]+% +[0-9.]+% +spin +\[\.\] before'
	kill -USR1 "$target"
	sleep 1 # top forgets before()
	press / b e f o r e Enter Enter
	shows '% +main'
	press / a f t e r Enter f
	shows '\] after'
	hides '\] before'
	press q
	ends_cleanly 0
	kill -0 "$target"
}

@test "leaving top, by a key or a signal, ends its command and restores the terminal" {
	need_perf_events
	local way child
	for way in key INT TERM; do
		in_terminal "$SONDE" top -d 0.2 -F 500 "$(spinner)"
		shows '\] before'
		child=$(pgrep -P "$(<pid)")
		if [[ $way == key ]]; then press q; else kill -"$way" "$(<pid)"; fi
		ends_cleanly '[0-9]+'
		[[ ! -e /proc/$child ]]
		close_terminal
		rm -f tmux.socket
	done
}

@test "top ends when its terminal or its pipe is gone" {
	need_perf_events
	start_spinner
	sonde top -d 0.1 -F 500 -p "$target" | head -n 1
	in_terminal "$SONDE" top -d 0.2 -F 500 -p "$target"
	shows '\] before'
	close_terminal
	await has_ended "$(<pid)"
}

has_ended() { [[ $(ps -o state= -p "$1") != [RSD] ]]; }
