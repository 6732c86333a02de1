#!/usr/bin/env bats
# CPUs with counters and older kernels, as tests/programs/other_machine.c plays them.
load ../support/helpers
load ../support/live

# on MACHINE COMMAND...
on() {
	local library
	library=$(build other_machine.so gcc -D_GNU_SOURCE -shared -fPIC other_machine.c)
	MACHINE=$1 LD_PRELOAD=$library ASAN_OPTIONS=verify_asan_link_order=0 "${@:2}"
}

need_mounts() { unshare --mount true 2>/dev/null || skip "needs root"; }

# mounted SOURCE PLACE COMMAND...
# shellcheck disable=SC2016 # the inner shell expands these
mounted() { unshare --mount sh -c 'mount --bind "$1" "$2" && shift 2 && exec "$@"' - "$@"; }

@test "an event is as precise as the CPU allows, whatever else the kernel lacks" {
	need_perf_events
	on 'pmu precise=2 no-lost no-ksymbol' sonde record -q true
	run -0 sonde evlist -v
	matches '^cycles:P' && has 'precise_ip: 2' && has 'exclude_guest: 1' && lacks LOST && lacks ksymbol
	on 'pmu precise=1 no-build-id' sonde record -q true
	run -0 sonde evlist -v
	has 'precise_ip: 1' && has 'ksymbol: 1' && lacks build_id
}

@test "a stack is copied only with the registers of its own moment" {
	need_perf_events
	local stacks
	for stacks in -g --call-graph={true,dwarf},8192; do
		run -0 on 'pmu precise=3' sonde record "$stacks" true
		lacks precision
		run -0 sonde evlist -v
		matches '^cycles' && lacks precise_ip
	done
	run -0 on 'pmu precise=3' sonde record -g -e cycles:upp true
	has 'cycles:upp is sampled without precision'
	run -0 sonde evlist -v
	matches '^cycles:u:' && lacks precise_ip
	on 'pmu precise=3' sonde record -q --call-graph fp -e cycles:upp true
	run -0 sonde evlist -v
	has 'precise_ip: 2'
}

@test "only the default event becomes the clock, and says so" {
	need_perf_events
	run -0 on '' sonde record true
	matches 'sampled cpu-clock(:u)?, since this machine cannot count cycles'
	run -255 on '' sonde record -e cycles true
	has 'The cycles event is not supported'
	run -255 on pmu sonde record -e cycles:pp true
	has 'without the p modifier'
	on '' as_perf record -q -e cycles true
	run -255 on pmu as_perf record -e cycles:pp true
}

@test "a group that reads its counts works on a kernel that cannot pass it on to children" {
	need_perf_events
	run -0 on no-inherited-read sonde record -c 1 -e '{page-faults,minor-faults}:uS' true
	[[ $(grep -c 'leaves out threads and processes that start later' <<<"$output") == 1 ]]
	[[ $(sonde script -F event | tr -d " " | sort -u | xargs) == "minor-faults: page-faults:" ]]
}

@test "a count is scaled by the time that it ran, on all kinds of core together" {
	need_mounts
	mkdir -p {one,two}/cpu_core two/cpu_atom
	echo 4 | tee {one,two}/cpu_core/type
	echo 0 | tee {one,two}/cpu_core/cpus
	echo 10 >two/cpu_atom/type
	echo 1 >two/cpu_atom/cpus
	counted() {
		on "pmu counts $1" mounted "$2" /sys/bus/event_source/devices \
			"$SONDE" stat -x, "${@:3}" true 2>&1 | cut -d, -f1,3,5 | xargs
	}
	[[ $(counted '' one -e cycles) == 2000,cycles,30.00 ]]
	[[ $(counted '' two -e '{cycles,branches}') == "1400,cycles,50.00 1400,branches,50.00" ]]
	[[ $(counted '' two -e cycles --no-scale) == 700,cycles,50.00 ]]
	[[ $(counted one-kind two -e cycles) == 600,cycles,30.00 ]]
}

@test "a CPU that was offline at the start is watched, and one that was not even there is told of" {
	need_mounts
	need_tracepoints
	(($(nproc) > 1)) || skip "needs two CPUs"
	local online=/sys/devices/system/cpu/online
	echo 0 >online
	mounted online "$online" "$SONDE" record -e "$HIT" bash -c \
		"$(declare -f await); taskset -c 1 $(hits) 7; echo 0-1,4000 1<>online; await grep -q 4000 notices" 2>notices
	[[ $(sonde script -F comm,cpu | grep -c 'hits .001') == 7 ]]
	[[ $(grep online notices) == *'CPU 4000 came online after the start, and what runs there is left out'* ]]
}

@test "a command's end and status are seen without pidfd_open" {
	need_perf_events
	run -3 on no-pidfd sonde record -q sh -c 'exit 3'
	run -3 on no-pidfd sonde stat -r 2 -e faults sh -c 'exit 3'
}

@test "with -k, samples have their time of day" {
	need_perf_events
	local before=$EPOCHSECONDS first
	sonde record -q -k monotonic_raw -e faults -c 1 true
	first=$(date +%s -d "$(sonde script -F tod | sed -n 1p)")
	((before - 1 <= first && first <= EPOCHSECONDS + 1))
}

@test "a clock that an event cannot use is named as the cause" {
	need_tracepoints
	run -255 sonde record -k boottime -e "$HIT" true
	has 'the clock of -k'
}
