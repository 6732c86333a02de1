#!/usr/bin/env bats
# On Debian's 5.10 and 6.1, each feature works, or says what the kernel lacks.
# shellcheck disable=SC2016 # $retval and its like are sonde's
load ../../support/helpers
load ../../support/live

has_new_bpf() { [[ $(uname -r) != 5.* ]]; }

@test "a probe has its values and stack, on the engine that the kernel allows" {
	run -0 sonde trace -v -g --max-stack 2 --probe 'hit%return number' --filter 'number == 1' "$(hits)" 3
	if has_new_bpf; then has 'engine: bpf'; else has 'engine: tracefs'; fi
	has number=1 && lacks number=2 && has 'work at hits.c'
}

@test "a recording has whole stacks, and its groups their counts" {
	run -0 sonde record -N -g -e "$HIT" -e '{cpu-clock/call-graph=no/,faults/call-graph=no/}:S' "$(hits)" 2
	has 'following them takes Linux 6.12'
	run -0 sonde script --no-inline -F event,ip,sym
	[[ $(grep -cP '^\t.* _start$' <<<"$output") == 2 ]] && has faults/
}

# bats test_tags=long
@test "doctor tells the two kernels apart" {
	run -0 sonde doctor
	matches 'Probes in programs +yes' && matches 'Follow children fully +no: '
	local check
	for check in 'Python stacks' 'under --wall' "calls' data"; do
		if has_new_bpf; then matches "$check +yes"; else matches "$check +no: "; fi
	done
}

# bats test_tags=long
@test "hits are counted in groups, and calls are held until their end" {
	run -0 sonde trace --probe 'hit%return' --by 'number & 1' "$(hits)" 6
	has '6 hits in 2 groups'
	run -0 sonde trace --probe 'hit%return number' --filter '$duration > 0 && number == 2' "$(hits)" 4
	has number=2 && lacks number=1
}

# bats test_tags=long
@test "system calls have their paths, and with BPF their data" {
	echo content >file
	run -0 sonde trace -e openat,read cat file
	has 'filename: "file"'
	if has_new_bpf; then has 'buf: "content\n"'; else has 'Linux 5.17'; fi
}

# bats test_tags=long
@test "a sleeping thread's stack is whole, in stacks and under --wall" {
	run -0 sonde record --wall sleep 0.5
	if has_new_bpf; then lacks 'without BPF'; else has 'Linux 6.1'; fi
	run -0 sonde script --no-inline -F ip,sym
	has nanosleep && has __libc_start_call_main
	sleep 1000 3>&- &
	await grep -q '^230 ' "/proc/$!/syscall" # clock_nanosleep
	run -0 sonde stacks -p $!
	kill $!
	has nanosleep && has __libc_start_call_main
}

# bats test_tags=long
@test "the tests of kernel probes pass" {
	run -0 sonde test vfs_getname blacklisted
	[[ $(grep -c ': Ok$' <<<"$output") == 3 ]]
}

# bats test_tags=long
@test "the cache leaves a file of an overlay in its layer" {
	local before
	before=$(stat -c '%d %i %h' /usr/bin/tac)
	sonde buildid-cache -a /usr/bin/tac
	[[ $(stat -c '%d %i %h' /usr/bin/tac) == "$before" ]]
}

# bats test_tags=long
@test "tracefs is found under debugfs by one who may not mount it" {
	run -0 unshare --mount sh -c 'umount "$1" && setpriv --bounding-set=-sys_admin "$2" list "sched:*"' \
		- "$TRACEFS" "$SONDE"
	has sched:sched_switch
}

# bats test_tags=long
@test "CAP_BPF and CAP_PERFMON give profiles, and probes once tracefs can be reached" {
	cp "$(hits)" hits
	with() { as_nobody --inh-caps="$1" --ambient-caps="$1" ./sonde "${@:2}"; }
	sysctl -q kernel.perf_event_paranoid=3
	run -255 with +bpf,+perfmon record true
	has 'run as root, or: sysctl kernel.perf_event_paranoid=2'
	run -255 setpriv --bounding-set=-sys_admin "$SONDE" record true
	has 'it takes CAP_SYS_ADMIN'
	run setpriv --bounding-set=-sys_admin "$SONDE" doctor
	has '--cap-add SYS_ADMIN'
	sysctl -q kernel.perf_event_paranoid=2
	run -0 with +bpf,+perfmon record -N -a -g -F 100 true
	run -255 with +bpf,+perfmon trace --probe 'hit number' ./hits
	has 'Permission denied' && has 'or with CAP_DAC_OVERRIDE'
	run -0 with +bpf,+perfmon,+dac_override trace -v --probe 'hit number' ./hits
	has number=0
	! has_new_bpf || has 'engine: bpf'
}
