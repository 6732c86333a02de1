#!/usr/bin/env bats
# sonde stat and sonde list, on programs that the tests start.
# shellcheck disable=SC2016 # the commands under test expand their own variables
load ../support/helpers
load ../support/live

# The layout without its figures, or the noise that they bring.
shape() { sed -E 's/ *\( \+-.*//; s/ *[0-9][0-9.]*/ N/g; s|[KMG]?/sec|/sec|; s/ +$//; s/\(null\)//'; }

@test "stat counts every hit of every thread and process" {
	need_tracepoints
	run -0 sonde stat -e "$HIT" "$(hits)" 1000 3 2
	matches " 6000 +$HIT"
	run -0 sonde stat -x, -i -e "{$HIT,syscalls:sys_exit_getppid}" "$(hits)" 1000 3 2
	matches "^1000,,$HIT,[0-9]+,100.00,,
1000,,syscalls:sys_exit_getppid,"
	run -0 sonde stat -j -r 3 -e "$HIT" "$(hits)" 10
	jq -e '(."counter-value" | tonumber) == 10 and .variance == 0' <<<"$output"
}

@test "a process keeps its probe when its child exits, for stat and for record" {
	need_uprobes
	printf '%s\n' 6.12 "$(uname -r)" | sort -CV || skip "needs Linux 6.12"
	local relay count
	relay=$(build relay gcc -O2 -g relay.c)
	sonde probe -q -x "$relay" "$GROUP:hit=hit"
	# The fault needs three generations, and an odd number of switches.
	for _ in 1 2 3 4 5; do
		run -0 sonde stat -x, -e "$GROUP:hit" sh -c '"$0" 100; exit' "$relay"
		matches "^200,"
		sonde record -q -N -e "$GROUP:hit" sh -c '"$0" 100; exit' "$relay"
		count=$(samples)
		((count == 200))
	done
}

@test "stat has perf's layouts" {
	need_root
	need_perf
	local flags events=task-clock,cs,faults,cycles:u,duration_time
	for flags in '' '-x;' -j '-r 2' '-r 2 -x,' '-r 2 -j' '-I 300' '-I 300 -x,' '-I 300 -j'; do
		# shellcheck disable=SC2086 # several words
		diff <(sonde stat $flags -e $events sleep 0.01 2>&1 | shape) \
			<("$PERF" stat $flags -e $events sleep 0.01 2>&1 | shape)
	done
	# On some virtual machines, perf first complains of its own default events.
	diff <(sonde stat true 2>&1 | shape | grep -A5 Performance) \
		<("$PERF" stat true 2>&1 | shape | grep -A5 Performance)
}

@test "stat passes the status through, and names a command that cannot run" {
	need_perf_events
	run -3 --separate-stderr sonde stat sh -c 'echo out; exit 3'
	[[ $output == out ]]
	run -255 sonde stat ./absent
	has "cannot run './absent'"
	run -129 sonde stat -A true
	has "needs -a or -C"
}

@test "an event that the machine lacks is not supported, and the others are counted" {
	need_perf_events
	run -0 sonde stat -x, -e 'software/config=999/,task-clock' true
	matches '^<not supported>,,software/config=999/'
	matches '[0-9.]+,msec,task-clock'
}

@test "intervals add up to the whole" {
	need_tracepoints
	sonde stat -I 50 -x, -o counts -e "$HIT" --filter 'comm == "hits"' sh -c '"$0" 30
		until [ "$(grep -cs getppid counts)" -ge 2 ]; do sleep 0.02; done; "$0" 12' "$(hits)"
	[[ $(awk -F, '/getppid/ { sum += $2; n++ } END { print sum, (n >= 3) }' counts) == "42 1" ]]
	run -0 sonde stat -I 20 --interval-count 2 -x, -e cs sleep 30
	[[ $(grep -c ,cs, <<<"$output") == 2 ]]
}

@test "stat -p counts each thread, and ends with the process" {
	need_tracepoints
	"$(hits)" 100 3 1 gate &
	local target=$!
	await has_threads "$target" 3
	run -0 sonde stat -x, --per-thread -e "$HIT" -p "$target" sh -c 'touch gate; exec sleep 30'
	[[ $(grep -cE "^hits-[0-9]+,100,,$HIT" <<<"$output") == 3 ]]
}

@test "an interrupt still prints the counts" {
	need_perf_events
	run -130 sonde stat -e task-clock sh -c 'kill -INT $PPID; exec sleep 30'
	has "seconds time elapsed"
}

@test "duration_time leaves out the delay" {
	run -0 sonde stat -x, -D 2000000 -e duration_time true
	has "<not counted>,ns,duration_time"
}

@test "a signal during the delay ends stat" {
	need_perf_events
	"$SONDE" stat -D 2000000 -e cs -p $$ &
	local counter=$!
	await awaits_signals "$counter"
	kill -TERM "$counter"
	await has_ended "$counter" || { kill -KILL "$counter" && false; }
}

@test "-o replaces its file, and --append adds to it" {
	need_perf_events
	sonde stat -o counts -e cs true
	sonde stat -o counts -e cs true
	sonde stat -o counts --append -e cs true
	ln -s counts link
	sonde stat -o link --append -e cs true
	[[ $(grep -c '^# started on' counts) == 3 ]]
}

@test "-o and --append do not write through another user's link" {
	need_root
	echo precious >target
	ln -s target counts && chown -h 65534 counts
	run sonde stat --append -o counts true
	ln -sf target counts && chown -h 65534 counts
	sonde stat -o counts true
	[[ $(<target) == precious && ! -L counts ]]
}

@test "stat ends its command on a closed pipe, and names a lack of descriptors" {
	need_perf_events
	sonde stat -I 10 -e cs sh -c 'echo $$ >pid; exec sleep 30' 2>&1 |
		{ await test -s pid && head -n 3; }
	((PIPESTATUS[0] == 141))
	[[ ! -e /proc/$(<pid) ]]
	local limit
	for limit in 6 8 10; do
		run -255 prlimit --nofile=$limit "$SONDE" stat -e cs,faults,cs,faults,cs,faults touch ran
		has "Too many open files"
	done
	[[ ! -e ran ]]
}

@test "list selects by kind, glob or part of a name" {
	need_tracepoints
	run -0 sonde list sw
	has "  context-switches OR cs                             [Software event]"
	lacks Tracepoint
	run -0 sonde list 'syscalls:sys_enter_getpp*'
	[[ $output == "  $HIT                         [Tracepoint event]" ]]
	run -0 sonde list --raw-dump getppid
	[[ $output == "$HIT syscalls:sys_exit_getppid " ]]
	run -0 sonde list 'no_such_group:*'
	[[ -z $output ]]
	sonde list -j | jq -e 'map(.EventName) | contains(["cpu-clock", env.HIT])'
}

@test "every event that list shows can be named" {
	need_root
	local event
	for event in $(sonde list --raw-dump hw sw cache pmu); do
		sonde record --dry-run -e "$event"
	done
}
