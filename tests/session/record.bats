#!/usr/bin/env bats
# sonde record, on programs that the tests start. tests/guest/kernel/record.bats has the system-wide part.
# shellcheck disable=SC2016 # the commands under test expand their own variables
load ../support/helpers
load ../support/live

SPIN='while :; do :; done'

has_samples() { (($(samples 2>/dev/null) >= $1)); }

lost_in_file() {
	sonde script --show-lost-events -G -F tid 2>/dev/null |
		awk '/PERF_RECORD_LOST/ { sum += $NF } END { print sum + 0 }'
}

@test "record passes input, output and exit status through, and ends with perf's lines" {
	need_perf_events
	run -7 --separate-stderr sonde record -e cpu-clock -- sh -c 'cat; exit 7' <<<hello
	[[ $output == hello ]]
	output=${stderr:?}
	matches '^\[ perf record: Woken up [0-9]+ times to write data \]
\[ perf record: Captured and wrote [0-9.]+ MB perf.data \([0-9]+ samples\) \]$'
	run -0 sonde record -q -o 'other ü.data' true
	[[ -z $output && -s 'other ü.data' ]]
	run -139 sonde record -q sh -c 'ulimit -c 0; kill -SEGV $$'
}

@test "the command inherits no descriptor, signal mask or limit from sonde" {
	need_perf_events
	# Signals above 32 are left out: glibc takes one for itself once there is a second thread.
	local show='ls /proc/$$/fd; sed -nE "s/^(Sig(Blk|Ign):.).{8}/\1/p" /proc/self/status; ulimit -n'
	run -0 sonde record -q bash -c "$show"
	[[ $output == "$(bash -c "$show")" ]]
}

@test "a session that cannot start leaves the old recording alone" {
	need_perf_events
	echo old >perf.data
	run -255 sonde record ./absent
	has "cannot run './absent': No such file"
	run -129 sonde record -e cpu-clok true
	has cpu-clock
	run -255 sonde record -p 2147483647
	has "No such process"
	run -255 sonde record -o absent/perf.data touch ran
	has "cannot write absent/perf.data"
	[[ $(<perf.data) == old && ! -e perf.data.old && ! -e ran ]]
	sonde record -q true
	[[ $(<perf.data.old) == old ]]
}

@test "a recording is private, and another user's link or FIFO is replaced, not followed" {
	need_root
	echo precious >target
	ln -s target link && ln -s target perf.data.old && mkfifo fifo
	echo old >perf.data
	chown -h 65534 link fifo perf.data perf.data.old
	local name
	for name in link fifo perf.data; do
		(umask 0 && sonde record -q -o "$name" true)
		[[ $(stat -c '%F %u %a' "$name") == "regular file 0 600" ]]
	done
	[[ $(<target) == precious ]]
	ln -s target own
	sonde record -q -o own true
	[[ -L own && $(stat -c %a target) == 600 ]]
}

@test "bad options are refused by name" {
	local row
	while IFS='|' read -r row expected; do
		# shellcheck disable=SC2086 # a row is several words
		run -129 sonde record $row true
		has "$expected"
	done <<-'EOF'
		-F 0|--freq takes a number
		-F 9 -c 9|cannot be used together
		-m 0|--mmap-pages
		-C 3-1|list of CPUs
		-p 0|--pid takes a number
		-k never|unknown clock
		-D 20-10|--delay
		--max-size 10|ends in B, K, M or G
		--call-graph lbr|no call graph mode 'lbr'
		--call-graph dwarf,70000|65528
		-e cs --filter x|must follow the -e of a tracepoint
		-G a|must follow an event
		-e duration_time|can only be counted
		--strict-freq -F 99999999|perf_event_max_sample_rate
		--snapshot|not supported
	EOF
}

@test "cycles are sampled, or the CPU clock where there is no PMU" {
	need_perf_events
	sonde record -q true
	run -0 sonde evlist
	if [[ $(sonde list hw) ]]; then matches '^cycles'; else matches '^cpu-clock'; fi
}

@test "every hit of every thread and process is kept once, in time order" {
	need_tracepoints
	sonde record -q -e "$HIT" "$(hits)" 5000 3 4
	sonde script --ns -F tid,time >all
	[[ $(awk '{ n[$1]++ } END { for (t in n) print n[t] }' all | uniq -c | xargs) == "12 5000" ]]
	awk '{ print $2 }' all | sort -c -n
	sonde record -q -i -e "$HIT" "$(hits)" 50 3 4
	(($(samples) == 50))
	sonde record -q -c 10 -e "$HIT" taskset -c 0 "$(hits)" 1000
	# Old kernels take two samples too many at the first hit.
	if printf '%s\n' 6.12 "$(uname -r)" | sort -CV; then
		(($(samples) == 100))
	fi
	sonde record -q -c 10 -e "$HIT" taskset -c 0 "$(hits)" 2000
	(($(samples) - $(samples -i perf.data.old) == 100 && $(samples) <= 202))
}

@test "very short runs lose no hit" {
	need_tracepoints
	for _ in {1..10}; do
		sonde record -q -g -e "$HIT" "$(hits)" 12
		(($(samples) == 12))
	done
}

@test "kept and lost samples add up to what happened" {
	need_tracepoints
	# The recorder is stopped during the first flood, and until the second is over.
	run -0 sonde record -m 2 -e "$HIT" --filter 'comm == "hits"' sh -c '
		kill -STOP $PPID; "$0" 3000; kill -CONT $PPID; sleep 0.2; "$0" 10; sleep 0.1
		kill -STOP $PPID; "$0" 3000; kill -CONT $PPID' "$(hits)"
	matches 'lost ([0-9]+) samples of 6010'
	local lost=${BASH_REMATCH[1]}
	((lost > 0 && $(lost_in_file) == lost && $(samples 2>/dev/null) + lost == 6010))
}

@test "-p follows all threads until the process ends, and -t just one" {
	need_tracepoints
	local flag expected target recorder
	for flag in -p:400 -t:100; do
		expected=${flag#*:}
		rm -f gate perf.data
		"$(hits)" 100 4 1 gate &
		target=$!
		await has_threads "$target" 4
		"$SONDE" record -q -g -e "$HIT" "${flag%:*}" "$target" &
		recorder=$!
		await test -e perf.data
		touch gate
		wait "$recorder"
		(($(sonde script -F comm,ip,sym | grep -cw hit) == expected))
	done
}

@test "each event has the stack that its terms ask for" {
	need_tracepoints
	sonde record -q -e "$HIT/max-stack=2,name=two/,$HIT/name=none/" -e "$HIT/call-graph=dwarf,name=dwarf/" "$(hits)" 1
	run -0 sonde evlist -v
	[[ $(grep ^two <<<"$output") == *CALLCHAIN* && $(grep ^two <<<"$output") != *STACK_USER* ]]
	[[ $(grep ^none <<<"$output") == *sample_type* ]]
	[[ $(grep ^none <<<"$output") != *CALLCHAIN* && $(grep ^dwarf <<<"$output") == *STACK_USER* ]]
	sonde record -q -e "$HIT/max-stack=2/" "$(hits)" 1
	[[ $(sonde script --no-inline -F ip,sym | grep -c .) == 2 ]]
}

@test "perf reads the same samples, in each mode" {
	need_tracepoints
	need_perf
	local mode hits
	for mode in -g --call-graph=dwarf '-g -z' '-g -R -d -s -k mono --switch-events' '-g -m 16'; do
		# shellcheck disable=SC2086 # a mode is several words
		sonde record -q $mode -e "{$HIT,page-faults}" "$(hits)" 20 2
		[[ $("$PERF" script -G -F tid,time,event | xargs) == "$(sonde script -G -F tid,time,event | xargs)" ]]
		"$PERF" script --no-inline -F ip,sym >theirs
		sonde script --no-inline -F ip,sym >ours
		hits=$(grep -cw hit theirs || true)
		((hits == $(grep -cw hit ours)))
		[[ $mode == *'-m 16' ]] || ((hits >= 40)) # such small rings may lose some
	done
}

@test "a leader's samples carry the counts of its group" {
	need_tracepoints
	sonde record -q -i -e "{$HIT/period=10/,syscalls:sys_exit_getppid}:S" taskset -c 0 "$(hits)" 100
	[[ $(sonde script -F event,period | awk '/exit/ { sum += $1 } END { print sum }') == 99 ]]
}

@test "a breakpoint samples each write" {
	need_root
	local address
	address=$(nm "$(hits)" | awk '$3 == "latest" { print $1 }')
	[[ -d /sys/bus/event_source/devices/breakpoint ]] || skip "needs hardware breakpoints"
	sonde record -q -e "mem:0x$address/8:w:u" "$(hits)" 25
	(($(samples) == 25))
}

@test "in pipe mode the command's output keeps out of the recording" {
	need_tracepoints
	sonde record -q -o - -e "$HIT" --filter 'comm == "hits"' sh -c 'echo noise; "$0" 30' "$(hits)" 2>noise |
		samples -i - >count
	[[ $(<count) == 30 && $(<noise) == noise ]]
}

@test "--filter keeps some hits, and a bad one lists the fields" {
	need_tracepoints
	sonde record -q -e syscalls:sys_enter_write --filter 'count > 2' --filter 'count < 5' \
		sh -c 'echo 1; echo 12; echo 123; echo 1234' >/dev/null
	(($(samples) == 2))
	run -255 sonde record -e syscalls:sys_enter_write --filter 'size > 2' true
	has "fd buf count"
}

@test "-D skips the start, yet names what was mapped in it" {
	need_tracepoints
	sonde record -q -D 2000000 -e "$HIT" "$(hits)" 7
	(($(samples) == 0))
	run -143 sonde record -q -D 100 --max-size 40K -g -e "$HIT" "$(hits)" 1000000000000
	(($(samples) > 10 && $(sonde script -F ip,sym | grep -cw hit) == $(samples)))
}

@test "--max-size stops the session" {
	need_perf_events
	run -143 sonde record --max-size 40K -e cpu-clock sh -c "$SPIN"
	has "size limit reached"
	(($(stat -c %s perf.data) < 60000 && $(samples) > 100))
}

@test "--off-cpu weighs each stack by its wait" {
	need_root
	sonde record -q --off-cpu "$(build waits gcc -O2 -g -pthread waits.c)" >measured
	sonde script -F event,period,ip,sym | awk '
		/:/ { ms = /offcpu-time/ ? $1 / 1e6 : 0 }
		$2 ~ /_wait$|^busy$/ { total[$2] += ms }
		END { printf "%d %d %d %d\n", total["long_wait"], total["short_wait"], total["endless_wait"], total["busy"] }' >waits
	local long short endless busy long_by_clock short_by_clock
	read -r long short endless busy <waits
	read -r long_by_clock short_by_clock <measured
	cat waits measured
	((long >= 195 && long <= long_by_clock + 1 && short >= 95 && short <= short_by_clock + 1))
	((endless >= 200 && busy == 0))
}

@test "--off-cpu warns that -C hides the ends of waits" {
	need_root
	run -0 sonde record -N --off-cpu -C 0 -p $$ true
	has "with -C, a wait lasts until"
}

@test "an ordinary user profiles their own program, with little locked memory" {
	need_root
	(($(</proc/sys/kernel/perf_event_paranoid) == 2)) || skip "needs kernel.perf_event_paranoid=2"
	run -0 as_nobody prlimit --memlock=0 ./sonde record -g -e cpu-clock \
		sh -c 'i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done'
	run -0 sonde script -f
	has "cpu-clock:u"
	has __libc_start
	as_nobody ./sonde record -q --call-graph fp -e cpu-clock:u true
	run -255 as_nobody ./sonde record -e cpu-clock:k true
	has kernel.perf_event_paranoid=1
	run -255 as_nobody ./sonde record -p $$
	has "another user's"
}

@test "SIGINT and SIGTERM end the session and its command, and the file is whole" {
	need_perf_events
	local signal recorder status
	for signal in INT TERM; do
		rm -f perf.data pid
		"$SONDE" record -e cpu-clock sh -c "echo \$\$ >pid; $SPIN" 2>log &
		recorder=$!
		await test -s pid
		await has_samples 10
		kill -"$signal" "$recorder"
		status=0
		wait "$recorder" || status=$?
		((status == 143)) # that of the command, as in perf
		[[ ! -e /proc/$(<pid) ]]
		grep "($(samples 2>warnings) samples)" log
		[[ ! -s warnings ]]
	done
}

@test "after kill -9 the samples so far can be read" {
	need_tracepoints
	"$SONDE" record -g -e "$HIT" --filter 'comm == "hits"' sh -c 'echo $$ >pid; "$0" 500; exec sleep 30' "$(hits)" &
	local recorder=$!
	await has_samples 500
	kill -KILL "$recorder" "$(<pid)"
	wait "$recorder" 2>/dev/null || true
	(($(sonde script -F ip,sym 2>/dev/null | grep -cw hit) == 500))
}

@test "a full disk is a failure that says so, and the samples so far can be read" {
	need_root
	mkdir small
	unshare --mount true || skip "needs a mount namespace"
	run -255 unshare --mount sh -c 'mount -t tmpfs -o size=64k none small
		"$0" record -e cpu-clock -o small/perf.data sh -c "$1"
		status=$?; cp small/perf.data .; exit $status' "$SONDE" "$SPIN"
	has "No space left"
	has_samples 500
}

@test "a closed pipe ends the session and its command" {
	need_perf_events
	sonde record -q -e cpu-clock -o - sh -c "echo \$\$ >pid; $SPIN" |
		{ await test -s pid && head -c 10000 >/dev/null; }
	((PIPESTATUS[0] == 141))
	[[ ! -e /proc/$(<pid) ]]
}

@test "too few descriptors are raised, or named as the cause" {
	need_perf_events
	prlimit --nofile=12:4096 "$SONDE" record -q -e cs,faults,cpu-clock,task-clock true 3>&- 4>&-
	local limit
	for limit in 6 8 10 12 14; do
		run -255 prlimit --nofile=$limit "$SONDE" record -e cs,faults,cpu-clock,task-clock,migrations true
		has "Too many open files"
	done
}

@test "the closing counts of --off-cpu are those of the file" {
	need_root
	# Small copies cut every stack, also those of preemptions, which are not kept.
	run -0 sonde record --off-cpu -e page-faults/call-graph=no/ --call-graph true,64 \
		taskset -c 0 "$(build waits gcc -O2 -g -pthread waits.c)"
	has "($(samples) samples)"
	has "$(sonde script | grep -c truncated) of $(sonde script -G -F event | grep -c offcpu) stacks cut short"
}

@test "-c is refused beside --probe alone, and said to hold only for other events" {
	need_uprobes
	run -129 sonde record -c 10 --probe hit "$(hits)" 20
	has '-c cannot be used with --probe'
	run -0 sonde record -c 10 -e "$HIT" --probe hit "$(hits)" 20
	has '-c does not apply to --probe'
}
