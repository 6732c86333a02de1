#!/usr/bin/env bats
# This kernel may add the offset of @+OFFSET twice, which the host's may not.
load ../../support/helpers

@test "a program's global variable is right at a call and at a return" {
	run -0 sonde trace --json --probe 'narrow global' --probe 'give_int%return global' \
		"$(build abi-O2 gcc -O2 -g abi.c)"
	[[ $(grep -cF '"global":-77' <<<"$output") == 2 ]]
}

# Runs sonde as on a machine with no debug package.
stock() { unshare --mount sh -c 'mount -t tmpfs none /usr/lib/debug && exec "$@"' _ "$SONDE" "$@"; }

# shellcheck disable=SC2016 # $caller is sonde's
@test "without a vmlinux there are callers, symbols, and casts to the kernel's types" {
	local engine probe='$caller name=((struct task_struct *)&@init_task)->comm'
	for engine in bpf tracefs; do
		run -0 stock trace --engine $engine --probe "ksys_sync $probe" sync
		matches 'caller="[a-z0-9_]*sys_sync" name="swapper/0"'
		# The return probe may have replaced the return address before the other probe runs.
		run -0 stock trace --engine $engine --probe 'ksys_sync $caller' --probe 'ksys_sync%return $caller' sync
		matches 'ksys_sync caller=(<|"[a-z0-9_]*sys_sync").*return caller="[a-z0-9_]*sys_sync"'
	done
	run -255 stock trace --probe 'ksys_sync @no_such_symbol' sync
	has "no symbol named 'no_such_symbol'"
}

@test "a per-CPU variable is this CPU's, and a module's globals are where it was loaded" {
	run -0 sonde trace --probe 'ksys_sync name=runqueues.curr->comm' sync
	has 'name="sync"'
	modprobe brd rd_nr=3 max_part=2
	local engine
	for engine in bpf tracefs; do
		run -0 sonde trace --engine $engine --module brd --probe 'brd_submit_bio rd_nr max_part n=@rd_nr:s32' \
			dd if=/dev/zero of=/dev/ram0 bs=8k count=1 oflag=direct
		has 'rd_nr=3 max_part=2 n=3'
	done
}

clean_up() { [[ ! -e /sys/module/brd/initstate ]] || rmmod brd; }
