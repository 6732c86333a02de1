#!/usr/bin/env bats
# trace: system calls, tracepoints, and how the traced program is treated.
# shellcheck disable=SC2016 # the commands under test expand their own variables
load ../support/helpers
load ../support/live
load json

calls() { build calls gcc -O2 -g calls.c; }

need_paths() {
	need_tracepoints
	[[ -e /sys/kernel/btf/vmlinux || -e $TRACEFS/kprobe_events ]] ||
		grep -q __filename_val "$TRACEFS/events/syscalls/sys_enter_openat/format" ||
		skip "needs BTF, kprobes, or system calls' tracepoints with strings"
}

@test "system calls come with their arguments, path names, errors and times" {
	need_paths
	run -0 --separate-stderr sonde trace "$(calls)" "made é"
	[[ -z $stderr ]]
	matches ' +[0-9]+\.[0-9]{3} \( *[0-9]+\.[0-9]{3} ms\): calls/[0-9]+ openat\('
	matches 'openat\(dfd: CWD, filename: "made é", flags: CREAT\|TRUNC\|WRONLY, mode: IRUSR\|IWUSR\|IRGRP\) = [0-9]+'
	matches 'lseek\(fd: [0-9]+<made é>, offset: 12, whence: SET\) += 12'
	matches 'offset: -99, whence: CUR\) += -1 EINVAL \(Invalid argument\)'
	matches 'lseek\(fd: [0-9]+, offset: 34, whence: END\) += -1 EBADF'
	matches 'unlinkat\(dfd: CWD, pathname: 0x8\) += -1 EFAULT'
	matches 'syscall_1000\(arg0: 0x7\) += -1 ENOSYS'
	matches 'kill\(pid: [0-9]+, sig: USR1\) += 0'
	matches 'rt_sigreturn\(\) += 0'
	matches 'exit_group\(\) += \?$'
}

@test "trace sees the calls that perf sees" {
	need_tracepoints
	need_perf
	names() { sed -n 's/^.*ms): [^ ]* \([a-z0-9_]*\)(.*/\1/p' "$1" | grep -vE '^syscall_|sigreturn'; }
	perf_agrees() {
		"$PERF" trace --sort-events -o theirs "$(calls)" file
		diff <(names theirs) <(names ours)
	}
	sonde trace -o ours "$(calls)" file
	(($(names ours | wc -l) > 30))
	# Now and then perf leaves out a call that was made.
	perf_agrees || perf_agrees || perf_agrees
}

@test "-e picks calls by name and glob, or leaves them out" {
	need_tracepoints
	names() { sonde trace --json "$@" | sed 's/.*"event":"\([^"]*\)".*/\1/' | uniq -c | xargs; }
	[[ $(names -e 'ls?ek, kill' -e rt_sigreturn "$(calls)" file) == "3 lseek 1 kill 1 rt_sigreturn" ]]
	run -0 names -e '!lseek,close' "$(calls)" file
	has kill
	has syscall_1000
	lacks lseek
	lacks close
}

@test "--failure and --duration keep only such calls" {
	need_tracepoints
	run -0 sonde trace --failure -e lseek "$(calls)" file
	((${#lines[@]} == 2))
	run -0 --separate-stderr sonde trace --json --duration 99.5 "$(calls)" file
	json '"clock_nanosleep" in [row["event"] for row in rows] and
		all(row["duration_ns"] >= 99500000 for row in rows)'
}

@test "every call of every thread and process is shown once" {
	need_tracepoints
	run -0 --separate-stderr sonde trace -e getppid "$(hits)" 2000 3 2
	[[ $(grep -c 'getppid() *= [0-9]' <<<"$output") == 12000 && ${#lines[@]} == 12000 ]]
}

@test "a summary counts calls and errors by thread" {
	need_tracepoints
	run -0 sonde trace -s -e getppid "$(hits)" 7 2
	[[ $(grep -cE '^   getppid +7 +0 ' <<<"$output") == 2 ]]
	matches ' hits \([0-9]+\), 14 events, 50.0%'
	lacks "getppid("
	run -0 sonde trace -S --errno-summary -e lseek "$(calls)" file
	matches 'lseek\(.* lseek +3 +2 .*EBADF: 1.*EINVAL: 1'
	run -0 --separate-stderr sonde trace -s --json -e lseek,sched:sched_process_exit "$(calls)" file
	json '[(row["event"], row["count"]) for row in rows] == [("lseek", 3), ("sched:sched_process_exit", 1)] and
		sum(bucket["count"] for bucket in rows[0]["histogram"]) == 3 and
		rows[0]["errors"] == {"EBADF": 1, "EINVAL": 1}'
}

@test "any bytes in a name or a string give valid JSON, and cannot steer a terminal" {
	need_tracepoints
	local path=$'./a\e[2J"\xff\n'
	cp "$(hits)" "$path"
	run -0 sonde trace -e sched:sched_process_exec "$path"
	has 'a\x1b[2J"\xff\n/'
	has '"./a\x1b[2J\"\xff\n"'
	run -0 --separate-stderr sonde trace --json -e sched:sched_process_exec "$path"
	json 'rows[0]["args"]["filename"] == "./" + rows[0]["comm"] == "./a\x1b[2J\"\\xff\n"'
}

@test "a long path is whole, or marked as cut" {
	need_paths
	run -0 --separate-stderr sonde trace --json -e openat "$(calls)" "$(printf %0200d 0)"
	json '(len(rows[-1]["args"]["filename"]), rows[-1].get("cut")) in [(200, None), (63, ["filename"])]'
}

@test "-g gives a call's stack, from the program down" {
	need_tracepoints
	run -0 --separate-stderr sonde trace --json -g -e openat "$(calls)" file
	json '[(frame["function"], frame["line"]) for frame in rows[-1]["stack"] if frame["object"].endswith("calls")][:2] ==
		[("create", 18), ("main", 27)] and "libc" in rows[-1]["stack"][0]["object"]'
	run -0 sonde trace --max-stack 2 -e getppid "$(hits)"
	matches $'getppid\\(\\) += [0-9]+\n.*getppid.*\n +hit \\([^\n]*/hits\\)$'
}

@test "a tracepoint shows its fields, and takes a filter and terms" {
	need_tracepoints
	run -0 sonde trace -e syscalls:sys_enter_lseek --filter 'offset == 34' "$(calls)" file
	matches '^ +0.000 calls/[0-9]+ syscalls:sys_enter_lseek\(.*offset: 34, whence: 2\)$'
	run -129 sonde trace --probe main --expr getppid --filter 'offset == 34' true
	has 'must follow the -e of a tracepoint'
	run -0 sonde trace --no-syscalls -e "$HIT/max-stack=2/,sched:sched_process_exec" "$(hits)"
	matches 'sched_process_exec\(filename: "[^"]*/hits", pid'
	((${#lines[@]} == 4))
}

@test "a 32-bit program's calls have their own names" {
	need_tracepoints
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	local program
	program=$(build calls32 gcc -m32 -nostdlib -static calls32.S)
	run "$program"
	((status == 3)) || skip "needs a kernel that runs i386 programs"
	run -3 sonde trace "$program"
	matches 'execve\(\)\) += 0.*close\(fd: -5\) += -1 EBADF.*getpid\(\).*exit\(error_code: 3\)'
	run -3 sonde trace -e writev,close "$program"
	((${#lines[@]} == 1))
	has "close("
}

@test "input, output, exit status and a fatal signal pass through" {
	need_tracepoints
	run -7 --separate-stderr sonde trace -o log -e exit_group sh -c 'cat; echo err >&2; exit 7' <<<in
	[[ $output == in && $stderr == err ]]
	grep -q 'exit_group(error_code: 7)' log
	run -138 sonde trace -e kill sh -c 'kill -USR1 $$'
	has "sig: USR1"
}

@test "a blocked call is shown while it blocks, and sonde's signal goes to the command" {
	need_tracepoints
	env --default-signal=HUP "$SONDE" trace -o log -e '*nanosleep' sleep 30 &
	local tracer=$! status=0
	await grep -qs 'nanosleep(.* \.\.\.$' log
	kill -HUP "$tracer"
	wait "$tracer" || status=$?
	((status == 129))
}

@test "-p follows a running process until it ends" {
	need_tracepoints
	"$(hits)" 5 2 1 gate &
	local target=$!
	await has_threads "$target" 2
	"$SONDE" trace -o log -p "$target" &
	await grep -qs access log
	touch gate
	wait $!
	[[ $(grep -c 'getppid()' log) == 10 ]]
}

@test "--max-events stops the trace, and is no failure" {
	need_tracepoints
	run -0 sonde trace --max-events 3 -e getppid "$(hits)" 1000000000
	((${#lines[@]} >= 3 && $(grep -c getppid <<<"$output") == 3))
}

@test "what is lost is counted" {
	need_tracepoints
	run -0 --separate-stderr sonde trace --json -m 1 -e "$HIT" --filter 'comm == "hits"' \
		sh -c 'kill -STOP $PPID; "$0" 5000; kill -CONT $PPID' "$(hits)"
	json 'sum(row.get("count", 1) for row in rows) == 5000 and any(row["kind"] == "lost" for row in rows)'
	[[ $stderr == *"lost "* ]]
}

@test "a closed pipe ends the trace and its command" {
	need_tracepoints
	run -0 bash -c '"$SONDE" trace -e getppid "$0" 1000000000 | head -1' "$(hits)"
	((${#lines[@]} == 1))
}

has_no_events() { ! find "/proc/$1/fd" -lname '*perf_event*' | grep -q .; }

ends_on_signal() { has_ended "$1" || { kill -TERM "$1" && false; }; }

@test "signals end a trace that outlives its command, stuck on a full pipe" {
	need_tracepoints
	local program tracer
	program=$(hits)
	mkfifo pipe
	"$SONDE" trace -e getppid sh -c '"$0" 5000; touch ran' "$program" 1<>pipe &
	tracer=$!
	await test -e ran
	await has_no_events "$tracer"
	await ends_on_signal "$tracer" || { kill -KILL "$tracer" && false; }
}

@test "under perf's name, the trace goes to standard error" {
	need_tracepoints
	run -0 --separate-stderr as_perf trace -e exit_group echo out
	[[ $output == out && $stderr == *"exit_group()"* ]]
}

@test "bad requests are refused by name" {
	run -129 sonde trace -e opnat true
	has "no system call or event 'opnat'"
	has "did you mean: openat"
	run -129 sonde trace --duration soon true
	has "--duration takes a number"
	run -129 sonde trace --no-syscalls true
	has "nothing to trace"
	run -129 sonde trace -e openat --filter 'x == 1' true
	has "--filter must follow"
	run -129 sonde trace record true
	has "no 'trace record'"
	run ! sonde trace --pf all true
	has "--pf"
}
