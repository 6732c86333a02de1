#!/usr/bin/env bats
# --wall on the whole system. It watches every process, so it runs in a guest only.
load ../../support/helpers
load ../../support/live

clean_up() { [[ -z ${PID:-} ]] || kill "$PID"; }

@test "record --wall -a has a process that was already there, its states and its wakers" {
	"$(build shares gcc -O2 -g -pthread shares.c)" 1000 400000 >/dev/null 3>&- &
	PID=$!
	await has_threads "$PID" 3
	run -0 sonde record -N --wall -F 97 -a sleep 3
	lacks "without BPF"
	run -0 sonde export --format folded --no-inline -c shares
	matches ';hibernate;pause;\[sleeping in (pause|ppoll)\] [0-9]{10}' # arm64 has no pause
	matches ';main;nap;[^ ]*\[sleeping in clock_nanosleep\]'
	matches ';main;compute;[^ ]*\[running\]'
	run -0 sonde report --wakers --no-inline -c shares
	matches $' nap\n[^%]*woken by timer'
	matches $' ask\n[^%]*woken by thread shares [0-9]+\n[^%]* answer\n'
}

# This kernel tells perf of an exit before the thread's clock is last reported.
# bats test_tags=arch
@test "record --wall counts a thread's last wait once, with its stack" {
	run -0 sonde record -N --wall -F 97 sleep 0.5
	lacks "without BPF"
	run -0 sonde export --format folded --no-inline
	matches 'nanosleep[^ ]*;\[sleeping in clock_nanosleep\]'
	lacks '[unknown];[sleeping'
	lacks '[state unknown]'
	run -0 sonde script --show-task-events -G
	[[ ${output##*$'\n'} == *PERF_RECORD_EXIT* ]]
}
