#!/usr/bin/env bats
# This kernel may add the offset of @+OFFSET twice, which the host's may not.
load ../../support/helpers

@test "a program's global variable is right at a call and at a return" {
	run -0 sonde trace --json --probe 'narrow global' --probe 'give_int%return global' \
		"$(build abi-O2 gcc -O2 -g abi.c)"
	[[ $(grep -cF '"global":-77' <<<"$output") == 2 ]]
}
