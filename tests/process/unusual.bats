#!/usr/bin/env bats
# Processes whose code is not where it usually is.
load ../support/helpers
load ../support/live

unusual() { build unusual gcc -O2 -g -pthread unusual.c; }
clean_up() { [[ ! ${pid:-} ]] || kill "$pid"; }

# start WAY: from a copy that is then deleted, so that only the process leads to it.
start() {
	install "$(unusual)" "app$$"
	"./app$$" "$1" >said 3>&- &
	pid=$!
	await test -s said
	rm "app$$"
}

has_samples() { (($(samples 2>/dev/null) >= 20)); }

record_some() {
	"$SONDE" record -q -g -e cpu-clock:u -p "$pid" 3>&- &
	await has_samples
	kill -INT $! && { wait $! || true; }
}

names_burn() {
	run -0 sonde export --format folded
	has 'work;burn '
	lacks JIT
}

@test "a process whose first thread has exited is found by name, recorded, probed and looked into" {
	need_uprobes
	start leaves
	await has_ended "$pid"
	record_some && names_burn
	run -0 sonde trace -p "app$$" --max-events 1 --probe 'burn turns'
	has turns=1000000
	run -0 sonde trace -p "$pid" --max-events 1 --watch count
	has 'count by work'
	run -0 sonde stacks "$pid"
	has 'work at unusual.c'
	has exited
}

@test "a program that runs from a memfd has its names" {
	need_uprobes
	start memfd
	record_some && names_burn
	run -0 sonde trace -p "$pid" --max-events 1 --probe 'burn turns'
	has turns=1000000
	run -0 sonde stacks "$pid"
	has 'work at unusual.c'
}

@test "code that was moved to anonymous memory keeps its names, attached or from the start" {
	need_perf_events
	sonde record -q -g -e cpu-clock:u "$(unusual)" copies 20
	names_burn
	rm perf.data
	start copies
	record_some && names_burn
}

@test "other code in the place of a file's does not get the file's names" {
	need_perf_events
	start replaces
	record_some
	run -0 sonde export --format folded
	has JIT
	lacks burn
}
