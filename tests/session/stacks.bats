#!/usr/bin/env bats
# sonde stacks, on tests/programs/hung.c and on its core files.
# shellcheck disable=SC2016 # jq's and gdb's variables
# shellcheck disable=SC2030,SC2031 # each test sets its own PID
load ../support/helpers
load ../support/live

optimised() { build hung gcc -O2 -g -pthread hung.c; }
with_frame_pointers() { build hung-fp gcc -O0 -g -pthread hung.c; }

# Each thread has named itself or been named, and at most $1 are awake.
has_settled() {
	grep -q ready said && (($(cat /proc/"$PID"/task/*/syscall | grep -c running) <= $1))
}

# hang AWAKE COMMAND...: sets PID.
hang() {
	"${@:2}" >said 3>&- &
	PID=$!
	await has_settled "$1"
}

hang_as_nobody() {
	need_root
	cp "$2" hung
	as_nobody true
	hang "$1" setpriv --reuid=65534 --regid=65534 --clear-groups ./hung "${@:3}"
}

clean_up() { [[ -z ${PID:-} ]] || kill -KILL "$PID" 2>/dev/null || true; }

# Both print "TID FUNCTION LINE" for each frame in hung.c, innermost first.
own_frames() {
	jq -r '.tid as $tid | .stack[] | select(.file // "" | endswith("hung.c"))
		| "\($tid) \(.function) \(.line)"' | sort -s -n -k1,1
}

gdb_frames() {
	DEBUGINFOD_URLS='' gdb -nx -batch -ex 'set width 0' -ex 'thread apply all bt' "$@" 2>/dev/null | awk '
		/^Thread / { match($0, /LWP [0-9]+/); tid = substr($0, RSTART + 4, RLENGTH - 4) }
		tid && /^#.* at hung.c:/ { sub(/.*:/, "", $NF); print tid, ($3 == "in" ? $4 : $2), $NF }' |
		sort -s -n -k1,1
}

# thread NAME FILTER: applies it to that thread's object in threads.json.
thread() { jq -r --arg name "$1" "select(.comm == \$name) | $2" threads.json; }

@test "every thread has gdb's frames, and no call is disturbed" {
	need_root
	need_command gdb
	hang 0 "$(optimised)" 2
	sonde stacks --json "$PID" >threads.json
	[[ $(<said) == ready ]]
	run -1 grep stack_cut threads.json
	own_frames <threads.json >ours
	(($(wc -l <ours) > 55))
	gdb_frames -p "$PID" | diff - ours
}

@test "threads that are alike are shown once, with their state and call" {
	need_root
	hang 1 "$(optimised)" 20 spin
	run -0 sonde stacks "$PID"
	has "20 threads, sleeping in futex:"
	has " and 12 more"
	has "(deep), sleeping in epoll_wait:"
	has $'\ttake at hung.c:29 (inlined)\n\tcross at hung.c:37 (hung)'
	matches $'\\(spin\\), runn(ing|able):\n\tspin at hung.c'
	(($(grep -c 'idle at' <<<"$output") == 1))
	kill -STOP "$PID"
	await grep -q '^State:.T' "/proc/$PID/status"
	run -0 sonde stacks -p "$PID"
	has "Thread $PID (hung), stopped"
}

@test "a mutex's holder is named, and only a cycle is a deadlock" {
	need_root
	hang 0 "$(optimised)" 1
	sonde stacks --json "$PID" >threads.json
	[[ $(thread left .holder) == "$(thread right .tid)" ]]
	[[ $(thread right .holder) == "$(thread left .tid)" ]]
	local kind
	for kind in robust inheriting timed; do
		[[ $(thread "$kind" .holder) == "$PID" ]]
	done
	[[ $(thread idle .holder) == null ]]
	[[ $(jq -r 'select(.deadlock) | .comm' threads.json | xargs) == "left right" ]]
	run -0 sonde stacks "$PID"
	(($(grep -c Deadlock <<<"$output") == 1))
	matches "\(left\) waits for mutex 0x[0-9a-f]+, held by thread $(thread right .tid) \(right\)"
}

@test "the threads of several processes are shown together, and each has its own holders" {
	need_root
	hang 0 "$(optimised)" 2
	local first=$PID
	hang 0 "$(optimised)" 3
	run sonde stacks -p "$first,$PID"
	sonde stacks --json -p "$first,$PID" >threads.json || true
	kill -KILL "$first"
	has "5 threads, sleeping in futex:"
	(($(grep -c Deadlock <<<"$output") == 2))
	[[ $(thread robust '.holder == .pid' | xargs) == "true true" ]]
}

@test "holders are found in another pid namespace" {
	need_root
	unshare --pid --mount-proc --fork --kill-child "$(optimised)" >said 3>&- &
	await grep -q ready said
	PID=$(pgrep -P $!)
	await has_settled 0
	sonde stacks --json "$PID" >threads.json
	[[ $(thread robust .holder) == "$PID" && $(thread left .deadlock) == true ]]
}

@test "an ordinary user needs a stop only for a frame of varying size, and is told" {
	need_command gdb
	hang_as_nobody 0 "$(with_frame_pointers)"
	run -0 --separate-stderr as_nobody ./sonde stacks --json --stop none "$PID"
	[[ $(jq -r 'select(.stack_cut) | .comm' <<<"$output") == stretchy ]]
	[[ ${stderr:?} == *"1 thread must be stopped"* ]]
	as_nobody ./sonde stacks --json "$PID" 2>warning | own_frames >ours
	grep -q "stopped 1 thread for a moment with ptrace" warning
	[[ $(<said) == ready ]]
	gdb_frames -p "$PID" | diff - ours
}

@test "an ordinary user gets a running thread's stack from a sample" {
	(($(</proc/sys/kernel/perf_event_paranoid) == 2)) || skip "needs kernel.perf_event_paranoid=2"
	hang_as_nobody 1 "$(optimised)" 0 spin
	as_nobody ./sonde stacks -q --json --stop none "$PID" >threads.json
	[[ $(thread spin '"\(.state) \(.stack[0].function) \(.stack_cut)"') == "running spin null" ]]
	run -243 as_nobody ./sonde stacks $$
	has "cannot look into process $$"
}

@test "a core file gives gdb's frames, and its deadlock" {
	need_root
	need_command gdb
	hang 0 "$(optimised)" 1
	gdb -nx -batch -p "$PID" -ex 'gcore core' &>/dev/null
	sonde stacks --json core >threads.json
	own_frames <threads.json >ours
	(($(wc -l <ours) > 55))
	gdb_frames "$(optimised)" core | diff - ours
	[[ $HOSTTYPE != x86_64 ]] || (($(grep -c '"deadlock":true' threads.json) == 2))
	head -c 3000 core >short
	run -234 sonde stacks short
	has "cut short"
}

@test "a core's program is not taken from a file that has been rebuilt" {
	need_root
	need_command gdb
	cp "$(optimised)" hung
	hang 0 ./hung
	gdb -nx -batch -p "$PID" -ex 'gcore core' &>/dev/null
	rm hung && cp "$(with_frame_pointers)" hung
	run -0 sonde stacks core
	has "no names or stacks in $PWD/hung"
	lacks hung.c
}

@test "what is neither a process nor a core is refused" {
	run -129 sonde stacks
	run -254 sonde stacks 2147483647
	has "there is no process 2147483647"
	run -234 sonde stacks "$SONDE"
	has "is not a core file"
	run -129 sonde stacks --stop sometimes 1
}
