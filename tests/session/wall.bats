#!/usr/bin/env bats
# record --wall, and the views of its recordings, on tests/programs/shares.c.
# shellcheck disable=SC2016 # awk's and jq's variables
load ../support/helpers
load ../support/live

shares() { build shares gcc -O2 -g -pthread shares.c; }

need_clock_programs() {
	need_bpf
	[[ $(uname -r) != 6.0.* ]] || skip "needs Linux 6.1"
}

clean_up() { [[ -z ${PID:-} ]] || { kill -KILL "$PID" && wait "$PID"; } 2>/dev/null || true; }

without_bpf() { setpriv --bounding-set=-bpf,-sys_admin "$@"; }

folded() { sonde export -q -f --format folded "$@"; }

# The nanoseconds of the stacks that match.
time_in() { folded "${@:2}" | awk -v wanted="$1" '$0 ~ wanted { sum += $NF } END { printf "%.0f\n", sum }'; }

# near A B TOLERANCE
near() { echo "$1 against $2, within $3" && (($1 - $2 <= $3 && $2 - $1 <= $3)); }

# Each share is within 2 points of what the program measured, but for the rare wait whose end the
# kernel did not report.
check_shares() {
	local compute nap ask life unknown
	read -r compute nap ask life <measured
	unknown=$(time_in 'state unknown')
	((unknown <= life / 10))
	near "$(time_in ';main;compute')" "$compute" $((life / 50))
	near "$(time_in ';main;nap')" "$nap" $((life / 50 + unknown))
	near "$(time_in ';main;ask')" "$ask" $((life / 50 + unknown))
}

# The samples of each thread that was started add up to its life, within 1%.
check_lives() {
	sonde script -f -G --show-task-events --ns -F tid,time,period,event | awk '
		{ sub(/:/, "", $2) }
		/PERF_RECORD_FORK/ { split($0, ids, /[():]+/); born[ids[3]] = $2 }
		/PERF_RECORD_EXIT/ { ended[$1] = $2 }
		$4 == "wall-clock:" { sum[$1] += $3 / 1e9; last[$1] = $2 }
		END {
			for (tid in born) {
				print tid, life = ended[tid] - born[tid], sum[tid], last[tid] - born[tid]
				# A thread that exits on a busy machine waits for a CPU after its last sample.
				life = last[tid] - born[tid]
				if (life > 0.3 && ++checked && (sum[tid] < 0.99 * life || sum[tid] > 1.01 * life))
					exit 1
			}
			exit checked < 2
		}'
}

check_states_and_wakers() {
	(($(time_in ';nap;.*\\[sleeping in clock_nanosleep\\]') >= 200000000))
	(($(time_in 'hibernate.*\\[uninterruptible in (vfork|clone)\\]') >= 40000000))
	(($(time_in ';compute.*\\[running\\]') > 0 && $(time_in ';compute.*\\[sleeping') == 0))
	run -0 sonde report --wakers --no-inline -S nap
	matches $' nap\n[^%]*woken by timer'
	lacks answer
	run -0 sonde report --wakers --no-inline -S ask
	matches $' ask\n[^%]*woken by thread shares [0-9]+\n[^%]* answer\n'
}

@test "--wall splits time by stack and state, and tells who ended each wait" {
	need_clock_programs
	sonde record -N --wall "$(shares)" 15 40000 >measured
	check_shares
	check_lives
	check_states_and_wakers
}

@test "--wall is right on kernels that have no hook where a thread resumes" {
	need_clock_programs
	SONDE_NO_RESUME_HOOK=1 sonde record -N --wall "$(shares)" 15 40000 >measured
	check_shares
	check_lives
	check_states_and_wakers
}

@test "--wall never counts a sleep as running where it misses the switch back to a CPU" {
	need_clock_programs
	local hook compute life
	for hook in '' SONDE_NO_RESUME_HOOK=1; do
		env SONDE_MISS_ARRIVALS=1 $hook "$SONDE" record -N --wall "$(shares)" 15 40000 >measured
		read -r compute _ _ life <measured
		# Of 300 ms. A thread that is preempted as it resumes loses the stack of that sleep.
		(($(time_in ';nap;.*sleeping in clock_nanosleep') >= 200000000))
		(($(time_in ';nap;.*\\[running') <= life / 20))
		(($(time_in ';main;compute') <= compute + life / 50))
		check_lives
	done
}

@test "--wall without BPF has the shares, and says what is missing" {
	need_events_without_admin
	without_bpf "$SONDE" record -N --wall "$(shares)" 15 40000 >measured 2>said
	grep 'wakers are not known' said
	check_shares
	check_lives
}

@test "--wall gives an ordinary user all of the time, and the stacks of long waits" {
	need_root
	(($(</proc/sys/kernel/perf_event_paranoid) == 2)) || skip "needs kernel.perf_event_paranoid=2"
	cp "$(shares)" shares
	run -0 as_nobody ./sonde record -N --wall ./shares 15 40000
	has kernel.perf_event_paranoid
	check_lives
	(($(time_in ';hibernate;pause;\\[sleeping in pause\\]') > 0))
}

has_paused() { sonde stacks "$PID" | grep -q pause; }

# Without BPF two registers are known, which do not suffice in the vDSO where the program computes.
stops_in_a_call() {
	kill -STOP "$PID"
	await has_stopped "$PID"
	grep -q '^[0-9]' /proc/"$PID"/syscall || { kill -CONT "$PID" && false; }
}

@test "--wall has threads that sleep throughout, and wakes none" {
	need_clock_programs
	need_events_without_admin
	"$(shares)" 1000 1000000 >/dev/null 3>&- &
	PID=$!
	await has_paused
	await stops_in_a_call
	local before means
	before=$(grep ctxt /proc/"$PID"/task/*/status)
	for means in env without_bpf; do
		$means "$SONDE" record -q -N --wall -p "$PID" sleep 0.3
		(($(time_in '^shares;[_a-z0-9]*clone3?;start_thread;hibernate;pause;\\[sleeping') >= 250000000))
		(($(time_in '_start;.*;main;') >= 250000000 && $(time_in 'running|unknown|cut') == 0))
	done
	[[ $(grep ctxt /proc/"$PID"/task/*/status) == "$before" ]]
	run -0 sonde report --wakers
	has "still waiting at the end"
	run -0 sonde top --wall --state sleeping --stdio -d 60 -p "$PID" sleep 0.1
	matches 'shares +sleeping .* hibernate'
}

@test "--wall gives time whose records were lost to no stack" {
	need_clock_programs
	# The recorder stands still while the program runs, and its small rings overflow.
	run -0 env SONDE_NO_RESUME_HOOK=1 "$SONDE" record -N --wall -m 16 \
		sh -c 'kill -STOP $PPID; "$0" 10 40000 >measured; kill -CONT $PPID' "$(shares)"
	has "of the time that threads waited has no stack"
	local life
	read -r _ _ _ life <measured
	(($(time_in '^shares;\\[unknown\\]') > life))
	(($(time_in ';main;(nap|ask)') < life / 2))
}

@test "--wall counts the wait for a CPU" {
	need_clock_programs
	local spin='i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done'
	sonde record -q -N --wall taskset -c 0 sh -c "for n in 1 2 3; do ($spin) & done; wait"
	(($(time_in . --state runnable) > $(time_in . --state running)))
}

@test "every view of --wall weighs by time, and picks states" {
	need_clock_programs
	sonde record -q -N --wall "$(shares)" 5 40000
	local all asleep
	all=$(time_in .) asleep=$(time_in '\\[sleeping')
	(($(time_in . --state sleeping) == asleep))
	(($(time_in . --state running,runnable,uninterruptible,unknown) == all - asleep))
	near $(($(time_in . --time 0%-50%) + $(time_in . --time 50%-100%))) "$all" $((all / 10))
	run -0 sonde report --stdio --no-children -g none -s state,syscall --show-total-period
	has "Event count (approx.): $all"
	matches "sleeping +clock_nanosleep"
	lacks wall-waker
	run -0 sonde diff --state sleeping perf.data perf.data
	has nanosleep
	lacks compute
	run -0 sonde export --format svg
	matches 'class="sleeping"><title>\[sleeping in read\] \([0-9]+ samples?, [0-9.]+ ms'
	run -0 sonde script -G
	has "wall-clock: state=sleeping syscall=clock_nanosleep waker=timer"
	sonde export --format pprof | gunzip | grep -a 'wall.*nanoseconds\|nanoseconds.*wall'

	sonde export -o profile.json
	near "$(jq '[.threads[].samples.data[]] | length' profile.json)" $((all / 1000000)) 4
	near "$(jq '[.threads[].samples.data[][3]] | add / 1000000 | floor' profile.json)" \
		$(($(sonde export --state running | awk '{ sum += $NF } END { printf "%.0f", sum }') / 1000000)) 10
	jq -e '[.threads[] | .stringTable[.markers.data[][0]]] | index("sleeping")' profile.json
	jq -e 'all(.threads[].samples.data | map(.[1]); . == sort)' profile.json
	sonde export --format timeline >slices
	near "$(jq '[.traceEvents[] | select(.name == "sleeping").dur] | add | floor' slices)" $((asleep / 1000)) 2
}

@test "perf reads a recording of --wall" {
	need_clock_programs
	need_perf
	sonde record -q -N --wall "$(shares)" 2 40000
	run -0 "$PERF" report --stdio --no-children -g none
	has "Event count (approx.): $(time_in .)"
	has nanosleep
}

@test "--wall, --state and --wakers refuse what they cannot do" {
	need_perf_events
	run -129 sonde record --wall -C 0 true
	has "--wall cannot be used with -C"
	run -129 sonde record --wall --off-cpu true
	run -129 sonde report --state dozing
	has "unknown state 'dozing'"
	sonde record -q -N -e cpu-clock true
	run -129 sonde report --state running
	has "taken with --wall"
	run -129 sonde report --wakers
	run -129 sonde report -s state
}
