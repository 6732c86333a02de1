#!/usr/bin/env bats
# The check that ends each test in a guest can itself say no.
load ../../support/helpers

@test "a warning in the kernel's log, and a new taint, are each noticed once" {
	echo 'WARNING: made up by a test' >/dev/kmsg
	run -1 kernel_is_unharmed
	has 'made up by a test'
	echo $(($(</run/guest/tainted) ^ 512)) >/run/guest/tainted
	run -1 kernel_is_unharmed
}
