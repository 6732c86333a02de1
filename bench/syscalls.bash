# shellcheck shell=bash
# trace: its start-up, and what showing each system call costs.

compare "trace true" 1 trace -o calls.log true
compare "trace of 200,000 system calls" 1 \
	trace -o calls.log dd if=/dev/zero of=/dev/null bs=1 count=100000

# dd_seconds [TRACER...]: how long dd's copying takes by its own clock, at the least.
dd_seconds() {
	for _ in 1 2 3; do
		LC_ALL=C "$@" dd if=/dev/zero of=/dev/null bs=64 count=100000 2>&1 |
			sed -n 's/.* copied, \([0-9.]*\) s.*/\1/p'
	done | sort -g | head -1
}

if command -v strace >/dev/null; then
	bare=$(dd_seconds env)
	added() { awk -v all="$(dd_seconds "$@")" -v bare="$bare" 'BEGIN { print all - bare }'; }
	row "200,000 calls with data: the program's time, beside strace" s \
		"$(added "$SONDE" trace -o calls.log)" "$(added strace -f -o calls.log)" 5
fi
