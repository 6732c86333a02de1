# Probes in the kernel and its modules, with and without debug info.
# shellcheck disable=SC2016 # $retval and its like are sonde's
load ../../support/helpers
load ../../support/probed

VMLINUX=/usr/lib/debug/boot/vmlinux-$(uname -r)

# Runs sonde as on a machine with no debug package.
stock() { unshare --mount sh -c 'mount -t tmpfs none /usr/lib/debug && exec "$@"' _ "$SONDE" "$@"; }

# bats test_tags=long
@test "-V lists a kernel function's variables, and -v names the vmlinux" {
	run -0 sonde probe -v -V icmp_rcv -V memcpy_orig
	has "Using $VMLINUX for symbols"
	has $'Available variables at icmp_rcv\n\t@<icmp_rcv+0>'
	has $'\t\tstruct sk_buff*\tskb'
	has 'written in assembler'
}

@test "a line of getname_flags gives path names, and -l names that line" {
	local line
	line=$(sonde probe -s "$GUEST_KERNEL_SOURCE" -L getname_flags | awk '/result->aname = NULL/ { print $1 }')
	sonde probe -q "$GROUP:vfs_getname=getname_flags:$line pathname=result->name:string"
	run -0 hits_of vfs_getname touch "$PWD/made"
	has "pathname=\"$PWD/made\""
	run -0 sonde probe -l
	matches "\(on getname_flags:$line@.*fs/namei.c with pathname\)"
	run -0 sonde probe -d "$GROUP:vfs_getname"
	has "Removed event: $GROUP:vfs_getname"
}

@test "blacklisted, start-up and unknown functions are refused, each with its cause" {
	local name
	for name in "$(awk '/asm_/ { print $2; exit }' /sys/kernel/debug/kprobes/blacklist)" do_int3; do
		run -254 sonde probe "$GROUP:a=$name"
		has "$name is blacklisted function, skip it."
	done
	run -254 sonde probe "$GROUP:a=start_kernel"
	has 'start_kernel is out of .text, skip it.'
	run -234 sonde probe "$GROUP:a=vfs_read pcpu_hot.cpu_number"
	has per-CPU
	lacks 'sonde trace'
	[[ -z $(own_probes) ]]
}

# bats test_tags=long
@test "a vmlinux of another kernel is refused for adding, and allowed for looking" {
	local other
	other=$(probed)
	run -234 sonde probe -k "$other" "$GROUP:a=say"
	has 'does not match the kernel'
	run -0 sonde probe -k "$other" -D 'say after'
	[[ $output == 'p:probe/say say+0 after=%si:s32' ]]
}

@test "a module is probed by name or by path, loaded or not" {
	sonde probe -q -m "$(modinfo -n brd)" "$GROUP:early=brd_submit_bio size=bio->bi_iter.bi_size:u32"
	modprobe brd rd_nr=3
	sonde probe -q "$GROUP:late=brd_submit_bio rd_nr"
	run -0 hits_of '*' dd if=/dev/zero of=/dev/ram0 bs=8k count=1 oflag=direct
	has size=8192
	has rd_nr=3
	run -0 sonde probe -l "$GROUP:early"
	matches 'on brd_submit_bio@.*brd.c in brd with size'
	remove_own_probes
	rmmod brd
}

@test "without a debug package, BTF gives parameters, members and results" {
	stock probe -q -a "$GROUP:opened=do_filp_open dfd path=pathname->name:string" \
		-a "$GROUP:opened=do_sys_openat2%return fd=\$retval filename:ustring"
	run -0 hits_of 'opened*' sh -c 'cat /nowhere || true'
	has 'dfd=-100 path="/nowhere"'
	has 'fd=-2 filename_ustring="/nowhere"'
	run -0 stock probe -D getname_flags
	has 'partly inlined'
	run -254 stock probe do_filp_open:3
	has "linux-image-$(uname -r)-dbg"
	run -254 stock probe 'do_filp_open nd'
	has 'BTF has only parameters'
	has "linux-image-$(uname -r)-dbg"
}

# bats test_tags=long
@test "hidden kernel addresses do not stop a probe" {
	run -0 sh -c 'echo 2 >/proc/sys/kernel/kptr_restrict; "$@"; status=$?; echo 0 >/proc/sys/kernel/kptr_restrict; exit $status' \
		_ "$SONDE" probe "$GROUP:a=vfs_write:0 count:u64"
	run -0 hits_of a dd if=/dev/zero of=/dev/null bs=4321 count=1
	has count_u64=4321
}

@test "trace shows typed kernel values, durations, and one stack into user space" {
	run sonde trace -g --duration 0 --probe 'do_filp_open pathname->name op->open_flag system_state' \
		--filter 'name == "/nowhere"' cat /nowhere
	matches 'name="/nowhere" open_flag=[0-9]+ system_state=SYSTEM_RUNNING -> 0xfffffffffffffffe in'
	matches $'\tdo_sys_openat2 at open.c.*\(inlined\).*\(libc.so.6\)'
	run -1 stock trace --probe 'do_filp_open op->open_flag n=pathname->aname->name_len' --filter 'pathname->name == "/nowhere"' cat /nowhere
	matches 'open_flag=[0-9]+ n=<behind a null pointer>'
	run ! grep sonde_ "$TRACEFS/kprobe_events"
}

# bats test_tags=long
@test "the recipe for a kernel function" {
	PATH=${SONDE%/*}:$PATH "$ROOT/tests/support/examples" "$ROOT/docs/recipes.md" kernel
}
