#!/usr/bin/env bats
# A file that someone cuts short while sonde has it mapped.
load ../support/helpers
load ../support/live

# cut_while_printing FILE: script stalls on the full pipe until the file has been emptied.
cut_while_printing() {
	sonde script -F ip,sym,srcline | { read -r && : >"$1" && cat >/dev/null; }
	return "${PIPESTATUS[0]}"
}

@test "a recording that is cut short is named in an error" {
	need_tracepoints
	sonde record -q -m 1024 -e "$HIT" -- "$(hits)" 20000
	run -234 cut_while_printing perf.data
	has "$PWD/perf.data was cut short"
}

@test "a program that is cut short is named in an error" {
	need_tracepoints
	# What lies under usr counts as packaged, and is mapped however small it is.
	install -D "$(hits)" usr/hits
	# The wait comes last, at an address that has not been looked up before. The ring holds
	# every sample, so that this one cannot be lost.
	sonde record -q -N -m 16M --call-graph true,1024 -e "$HIT,syscalls:sys_enter_wait4" -- usr/hits 10000
	run -234 cut_while_printing usr/hits
	has "$PWD/usr/hits was cut short"
}
