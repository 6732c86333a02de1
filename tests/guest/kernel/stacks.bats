#!/usr/bin/env bats
# One stack from the kernel and a module into user space.
load ../../support/helpers

# Records the page that the RAM disk allocates for its first write.
setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	modprobe brd
	HOME=$PWD sonde record -q -g -e kmem:mm_page_alloc -- \
		dd if=/dev/zero of=/dev/ram0 bs=64k count=1 oflag=direct status=none
}

teardown_file() { modprobe -r brd; }

# write_stack SCRIPT-COMMAND...: one line of "NAME(FILE)" for that write.
write_stack() {
	HOME=$BATS_FILE_TMPDIR "$@" -i "$BATS_FILE_TMPDIR/perf.data" -F ip,sym,dso |
		awk 'BEGIN { RS = "" } /brd_submit_bio/ { print; exit }' |
		awk '{ sub(/.*\//, "(", $3); printf "%s%s ", $2, $3 }'
}

without_debug_files() {
	unshare --mount sh -c 'mount -t tmpfs none /usr/lib/debug && exec "$@"' sh "$@"
}

KERNEL='\(\[kernel.kallsyms\]\)'
# shellcheck disable=SC2154 # run sets output
is_whole() {
	matches " brd_submit_bio\(brd.ko[^ ]* .* vfs_write$KERNEL ksys_write$KERNEL "
	matches "$KERNEL [^ ]*write[^ ]*\(libc.so.6\) .*\(dd\) .*__libc_start_main[^ ]* [^ ]*"
	lacks truncated
}

@test "kallsyms alone names a stack from a module through the kernel into a program" {
	run -0 write_stack without_debug_files "$SONDE" script
	is_whole
	lacks "(inlined)"
}

# bats test_tags=long
@test "the kernel's and the module's debug files add inlined frames" {
	run -0 write_stack sonde script
	has " brd_do_bvec(inlined) brd_submit_bio("
	has " new_sync_write(inlined) vfs_write("
}

# bats test_tags=long
@test "a module keeps its names once it has been loaded elsewhere, or unloaded" {
	modprobe -r brd
	run -0 write_stack sonde script --no-inline
	is_whole
	modprobe -a loop brd
	run -0 write_stack without_debug_files "$SONDE" script
	is_whole
}
