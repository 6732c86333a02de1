#!/usr/bin/env bats
# For tests/run-packages. ENGINE is asked for, or else TAKES is the one that sonde must choose.
load ../../support/helpers
load ../../support/probed

@test "the README's first example" {
	need_uprobes && need_x86 && need_libc_debug_info
	[[ ${ENGINE:-} != bpf ]] || need_bpf
	ping -6 -c1 -W1 ::1 >/dev/null || skip "needs IPv6"
	own_libc
	mkdir bin
	cat >bin/sonde <<-END
		#!/bin/bash
		exec '$SONDE' "\$1" ${ENGINE:+--engine $ENGINE} "\${@:2}"
	END
	chmod +x bin/sonde
	PATH=$PWD/bin:$PATH "$ROOT/tests/support/examples" "$ROOT/README.md"
	run -0 bin/sonde trace -v --probe malloc true
	has "engine: ${ENGINE:-$TAKES}"
}
