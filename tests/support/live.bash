# What the tests of live sessions share.
# shellcheck shell=bash

# Fires once for each call of hit() in tests/programs/hits.c.
export HIT=syscalls:sys_enter_getppid

need_tracepoints() {
	need_root
	[[ -e $TRACEFS/events/${HIT/://} ]] || skip "needs the tracepoints of system calls"
}

# Above 2, Debian's kernels want CAP_SYS_ADMIN for any event.
need_events_without_admin() {
	need_root
	(($(</proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "needs kernel.perf_event_paranoid of 2 or less"
}

need_perf_events() {
	((EUID == 0 || $(</proc/sys/kernel/perf_event_paranoid) <= 2)) ||
		skip "needs kernel.perf_event_paranoid of 2 or less"
}

hits() { build hits gcc -O2 -g -pthread -no-pie hits.c; }

# samples [ARG...]: how many the recording has.
samples() { sonde script -G -F tid "$@" | wc -l; }

# await COMMAND...: retries it for up to twenty seconds.
await() {
	local try
	for ((try = 0; try < 1000; try++)); do
		"$@" && return
		sleep 0.02
	done
	echo "never happened: $*" && false
}

# with_python_seen COMMAND ARG...: runs sonde, with its messages in ./notices. Its input ends once
# it has seen Python start, so a script that first reads that has all its frames on any machine.
# shellcheck disable=SC2094
with_python_seen() {
	: >notices
	await grep -q "reading Python's frames" notices | sonde "$1" -v "${@:2}" 2>>notices &&
		((PIPESTATUS[0] == 0)) && return
	cat notices >&2 && false
}

threads_of() { find "/proc/$1/task" -mindepth 1 -maxdepth 1 | wc -l; }
has_threads() { [[ $(threads_of "$1") == "$2" ]]; }

awaits_signals() { find "/proc/$1/fd" -lname '*signalfd*' | grep -q .; }

has_stopped() { ! grep -q '^State:.[^T]' "/proc/$1/task/"*/status; }

has_ended() { ! grep -qs '^State:.[^Z]' "/proc/$1/status"; }

# as_nobody COMMAND...: in the test's folder, where ./sonde is a copy that it may run.
as_nobody() {
	cp "$SONDE" sonde
	chmod a+x "$BATS_RUN_TMPDIR" && chmod a+rwx .
	setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
}

# serve [SECONDS]: a debuginfod on loopback for ./served, which takes so long over each file.
# The test ends $server.
# shellcheck disable=SC2034,SC2120
serve() {
	[[ $(/sbin/ldconfig -p) == *libdebuginfod.so.1* ]] || skip "needs libdebuginfod"
	[[ $(readelf -l "$SONDE") == *INTERP* ]] || skip "a static build cannot load libdebuginfod"
	python3 "$PROGRAMS/file_server.py" served "${1:-0}" >port 2>requests 3>&- &
	server=$!
	await test -s port
	DEBUGINFOD_URLS=http://127.0.0.1:$(<port)
	export DEBUGINFOD_URLS DEBUGINFOD_CACHE_PATH=$PWD/downloads no_proxy=127.0.0.1
}
