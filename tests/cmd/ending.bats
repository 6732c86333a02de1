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

have_run() { [[ $(wc -l <pids) == "$1" ]]; }

@test "one SIGTERM ends a session whose output nobody reads, with its command and its probes" {
	need_uprobes
	mkfifo full unopened && exec 7<>full && touch pids
	dd if=/dev/zero of=full oflag=nonblock bs=4096 2>/dev/null || true
	local command=(sh -c "$(hits) 1; echo \$\$ >>pids; exec sleep 300") sessions=() each
	"$SONDE" trace -x "$(hits)" --probe 'hit number' -o full "${command[@]}" 2>log 3>&- &
	sessions+=($!)
	"$SONDE" stat -I 10 "${command[@]}" &>full 3>&- &
	sessions+=($!)
	"$SONDE" record -o unopened "${command[@]}" &>full 3>&- &
	sessions+=($!)
	await have_run 3
	kill "${sessions[@]}"
	for each in "${sessions[@]}" $(<pids); do await has_ended "$each"; done
	grep 'nobody reads full' log
	run ! has_probes "${sessions[0]}"
}

@test "closed standard descriptors stay closed for the command, and get no file of sonde's" {
	need_perf_events
	# shellcheck disable=SC2016 # the command expands it
	sonde record sh -c 'for fd in 0 1 2; do [ ! -e /proc/$$/fd/$fd ] || exit 9; done' <&- >&- 2>&-
	run -1 grep -a 'perf record:' perf.data
	run -0 --separate-stderr sonde script
	[[ ! ${stderr?} ]]
}
