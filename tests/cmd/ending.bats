#!/usr/bin/env bats
# However record and trace end, short of SIGKILL, they leave no probe behind.
load ../support/helpers
load ../support/live

has_probes() { grep -qs "^[pr]:sonde_[0-9a-f]*_$1_" "$TRACEFS/uprobe_events"; }
is_running() { [[ -s pid ]]; }

# Starts sonde with a probe, on a command that hits it three times and then waits. Sets `tracer`.
start() {
	rm -f pid
	"$SONDE" "$@" -x "$(hits)" --probe 'hit number' -- sh -c "$(hits) 3; echo \$\$ >pid; exec sleep 30" &>log 3>&- &
	tracer=$!
	await is_running
	has_probes "$tracer"
}

@test "SIGUSR2 does not end a recording, and other signals end it in good order" {
	need_uprobes
	local signal status
	for signal in USR1 ALRM RTMIN+1; do
		start record
		kill -USR2 "$tracer"
		kill -"$signal" "$tracer"
		wait "$tracer" || status=$?
		((status == 143)) # that of the command, which sonde ended
		grep '(3 samples)' log
		[[ $(samples 2>warnings) == 3 && ! -s warnings ]]
		run ! has_probes "$tracer"
	done
}

@test "a fault or an abort leaves no probe, and is still the cause of death" {
	need_uprobes
	ulimit -c 0
	local signal status
	for signal in ABRT BUS SYS; do
		start trace
		kill -"$signal" "$tracer"
		wait "$tracer" || status=$?
		kill "$(<pid)"
		[[ $(kill -l "$status") == "$signal" ]]
		run ! has_probes "$tracer"
	done
}

@test "running out of memory leaves no probe" {
	need_uprobes
	! ldd "$SONDE" | grep -q 'lib[at]san' || skip "needs a build whose memory can be limited"
	ulimit -c 0
	# Nobody reads the output, so hits pile up in memory.
	mkfifo unread && exec 7<>unread
	"$SONDE" trace -o unread --probe 'hit number' -- "$(hits)" 1000000000 1 1 gate 2>log 3>&- &
	local tracer=$! command status
	await grep -q . "/proc/$tracer/task/$tracer/children"
	await has_threads "$tracer" 2
	command=$(<"/proc/$tracer/task/$tracer/children")
	prlimit --pid "$tracer" --data=$(($(awk '/^VmData/ { print $2 }' "/proc/$tracer/status") << 10))
	touch gate
	wait "$tracer" || status=$?
	kill "${command% }"
	((status == 134))
	grep 'out of memory' log
	run ! has_probes "$tracer"
}
