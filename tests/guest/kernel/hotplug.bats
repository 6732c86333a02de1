#!/usr/bin/env bats
# CPUs that go and come while sonde runs. That affects every process, so it is done in a guest only.
load ../../support/helpers
load ../../support/live

export SWITCH=/sys/devices/system/cpu/cpu1/online

need_second_cpu() { [[ -e $SWITCH ]] || skip "needs a second CPU"; }
clean_up() { [[ ! -e $SWITCH ]] || echo 0 >"$SWITCH"; }

# run_late COMMAND...: for a command under sonde. It brings the CPU up, and runs that there. sonde
# looks at the CPUs forty times a second.
run_late() {
	sleep 0.5
	echo 1 >"$SWITCH"
	sleep 0.5
	taskset -c 1 "$@"
}

@test "with -a, a CPU is watched from when it comes online, and again after a pause" {
	need_second_cpu
	export -f run_late
	echo 0 >"$SWITCH"
	run -0 sonde record -a -g -e "$HIT" --filter 'comm == "hits"' -e sched:sched_process_exit -- \
		bash -c "run_late $(hits) 5; echo 0 >$SWITCH; run_late $(hits) 6"
	lacks Warning
	[[ $(sonde script -G -F cpu,event | grep "$HIT" | uniq -c | xargs) == "11 [001] $HIT:" ]]
	[[ $(sonde script -F ip,sym | grep -cw hit) == 11 ]]
}

@test "a command's stacks are whole on a CPU that was offline at the start" {
	need_second_cpu
	export -f run_late
	echo 0 >"$SWITCH"
	sonde record -q -g -e page-faults:u -c 1 \
		bash -c "run_late $(build pages-plain gcc -O0 -g -pthread pages.c) 200"
	sonde export --format folded --no-inline -o - | grep -E '^pages-plain;_start;.*;main;heavy;touch 200$'
}

@test "a CPU that went and came back while sonde stood still, as in a suspend, is watched again" {
	need_second_cpu
	echo 1 >"$SWITCH"
	sonde record -q -a -e "$HIT" --filter 'comm == "hits"' -- bash -c "kill -STOP \$PPID
		echo 0 >$SWITCH; echo 1 >$SWITCH; kill -CONT \$PPID; sleep 2; taskset -c 1 $(hits) 8"
	(($(samples) == 8))
}
