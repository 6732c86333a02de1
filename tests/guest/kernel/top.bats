#!/usr/bin/env bats
# top and report on the whole system. They watch every process, so they run in a guest only.
load ../../support/helpers
load ../../support/live

SETTINGS=/proc/sys/kernel/perf_event

clean_up() {
	[[ -n ${usual_depth:-} ]] || return 0
	echo "$usual_rate" >"${SETTINGS}_max_sample_rate"
	echo "$usual_depth" >"${SETTINGS}_max_stack"
}

@test "top -a names a process that was already running, and the kernel" {
	local program
	program=$(build spin gcc -O1 -g spin.c)
	"$program" &
	local target=$!
	run -0 sonde top -a -g -F 200 -d 60 -E 500 --no-inline --percent-limit 1 -- dd if=/dev/zero of=/dev/null bs=1M count=500
	kill "$target"
	matches "spin +spin +\[\.\] before"
	matches "dd +\[kernel.kallsyms\] +\[k\] vfs_read"
}

# bats test_tags=long
@test "perf's own test of report passes through a link named perf" {
	[[ -d ${SONDE_PERF_TESTS:-} ]] || skip "needs perf's tests (tools/peer-perf --tests)"
	as_perf version
	mkdir suite
	cp -r "$SONDE_PERF_TESTS"/{perftool-testsuite_report.sh,base_report,common} suite
	# On an emulated CPU, the script's patterns take minutes to search full call graphs.
	usual_rate=$(<"${SETTINGS}_max_sample_rate") usual_depth=$(<"${SETTINGS}_max_stack")
	echo 100 >"${SETTINGS}_max_sample_rate"
	echo 4 >"${SETTINGS}_max_stack"
	PATH=$BATS_FILE_TMPDIR/link:$PATH run -0 suite/perftool-testsuite_report.sh
	lacks FAIL
	has "symbol filter"
}

# bats test_tags=long
@test "the manual page's example for the whole system" {
	PATH=${SONDE%/*}:$PATH "$ROOT/tests/support/examples" "$ROOT/docs/man/sonde-top.1.scd" kernel
}
