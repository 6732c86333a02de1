#!/usr/bin/env bats
# `sonde test`, `doctor` and `buildid-list` on a kernel with probes and debug info.
load ../../support/helpers
load ../../support/live
load ../../support/selftest

@test "the tests of kernel probes pass, on a line of the source" {
	cd "$GUEST_KERNEL_SOURCE"
	passes 3 4 5 6 7
	has "pathname=result->name:string"
}

# Has the tests run where the kernel has no debug package.
hide_debug_info() {
	mkdir empty
	# shellcheck disable=SC2016 # for the inner shell
	echo 'mount --bind empty /usr/lib/debug && exec "$SONDE" "$@"' >inner
	printf '%s\n' '#!/bin/sh' 'exec unshare --mount sh inner "$@"' >bare
	chmod +x bare
	export TESTED=./bare
}

# bats test_tags=long
@test "they pass with BTF alone" {
	hide_debug_info
	passes 4 5 6 7
	has "pathname=filename:ustring"
}

# bats test_tags=long
@test "each of them can fail" {
	hide_debug_info
	fails_with_swap 3 pathname= other=
	has "expected: the text: with pathname"
	fails_with_swap 4 /absent/ /another/
	has 'expected: the text: pathname="/absent/'
	run -0 ./bare test -v 5
	[[ $output =~ :refused=([a-z0-9_]+) ]]
	fails_with_swap 5 "${BASH_REMATCH[0]}" :refused=vfs_read
	has "expected: a refusal"
	fails_with_swap 6 no_such_variable count
	has "expected: a refusal"
	fails_with_swap 7 no_such_member f_flags
	has "expected: a refusal"
}

# bats test_tags=long
@test "buildid-list finds the vmlinux of the running kernel" {
	run -0 sonde buildid-list --vmlinux-path
	[[ $output == "/usr/lib/debug/boot/vmlinux-$(uname -r)" ]]
	[[ $(sonde buildid-list -i "$output") == "$(sonde buildid-list -k)" ]]
}

# bats test_tags=long
@test "doctor finds what root has, and its fixes work for a user" {
	run -0 sonde doctor
	matches "Probes in the kernel +yes"
	matches "Kernel debug info +yes"
	local before
	before=$(sysctl kernel.{perf_event_paranoid,kptr_restrict,perf_event_mlock_kb})
	sysctl -q kernel.perf_event_paranoid=3 kernel.kptr_restrict=1
	ulimit -l 64
	run -0 as_nobody ./sonde doctor
	for check in 'your own programs' 'ring buffers' 'Profile the kernel' 'Kernel symbols' \
		'all processes'; do
		[[ $output =~ $check\ +no:[^$'\n']*$'\n'\ +fix:\ sudo\ sysctl\ ([^$'\n']*) ]]
		xargs sysctl -q <<<"${BASH_REMATCH[1]}"
		run -0 as_nobody ./sonde doctor
		matches "$check +yes"
	done
	sysctl -q -p - <<<"$before"
}
