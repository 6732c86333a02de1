#!/usr/bin/env bats
# `sonde test`: its interface, and that each test passes, can fail, and cleans up.
load ../support/helpers
load ../support/live
load ../support/selftest

@test "tests are listed, and chosen by number or by part of a name" {
	run -0 sonde test list
	[[ ${#lines[@]} == 7 && ${lines[0]} == "  1: Test dwarf unwind" ]]
	run -0 sonde test list VFS_getname 1
	[[ $(cut -d : -f 1 <<<"$output" | xargs) == "1 3 4" ]]
	run -0 sonde test -s bogus,5 5 6
	[[ $(grep -c ': Skip (user override)$' <<<"$output") == 2 ]]
	run -129 sonde test 8
	has "no test matches '8'"
	run -0 --separate-stderr as_perf test list
	# shellcheck disable=SC2154 # bats sets stderr
	[[ ! $output && $stderr == *unwind* ]]
}

@test "the unwind test passes, stripped too, and fails on a stack that is cut" {
	need_perf_events
	passes unwind
	strip -o stripped "$SONDE"
	TESTED=./stripped passes unwind
	fails_with_swap 1 =dwarf =dwarf,512
	has "expected: sonde_chain_leaf, sonde_chain_large_frame, sonde_chain_grown_frame"
}

@test "the unwind test fails without call frame information" {
	need_perf_events
	[[ $(objdump --disassemble=sonde_chain_plain "$SONDE") != *%rsp,%rbp* ]] ||
		skip "this build keeps frame pointers"
	objcopy --strip-all -R .eh_frame -R .eh_frame_hdr "$SONDE" stripped
	TESTED=./stripped fails unwind
}

@test "the inet_pton test passes, and fails on a short stack or with no hit" {
	need_uprobes
	need_command ping
	passes inet_pton
	fails_with_swap 2 max-stack=6 max-stack=1
	matches "actual: _*inet_pton in libc"
	mkdir bin
	cp /bin/true bin/ping
	PATH=$PWD/bin:$PATH fails 2
	has "expected: a hit"
}

@test "the bogus tests pass, and fail if the bogus name is taken or the true one is not" {
	need_uprobes
	need_libc_debug_info
	[[ ! -e $TRACEFS/kprobe_events ]] || skip "tests/guest/kernel has the case of kernel probes"
	passes variable member
	fails_with_swap 6 no_such_variable hints
	has "expected: a refusal"
	fails_with_swap 7 no_such_member ai_family
	has "expected: a refusal"
	fails_with_swap 7 ai_flags nothing
	has "expected: status 0"
}

@test "a test is skipped, with the reason, for what the user may not do" {
	need_root
	run -0 as_nobody ./sonde test inet_pton
	matches ': Skip \(.*(Permission denied|not permitted)\)'
}

@test "a signal ends the tests, and their probes go" {
	need_uprobes
	mkdir bin
	# shellcheck disable=SC2016 # for the script
	printf '%s\n' '#!/bin/sh' '[ "$1" = -V ] || { touch waiting; exec sleep 60; }' >bin/ping
	chmod +x bin/ping
	TMPDIR=$PWD PATH=$PWD/bin:$PATH "$SONDE" test -v 2 >log 2>&1 3>&- &
	local tester=$! status
	await test -e waiting
	kill "$tester"
	wait "$tester" || status=$?
	output=$(<log)
	((status == 143))
	has "Added new event"
	left_nothing
}
