#!/usr/bin/env bats
# trace with kprobes, and of the whole system.
load ../../support/helpers
load ../../support/live

@test "a kprobe gives whole path names, and is removed" {
	local path
	path=$(printf '%0200d/' 1 2 3 4 5)
	run -1 sonde trace -e openat,renameat2 env LC_ALL=C sh -c "touch a; mv a b; cat $path"
	has "filename: \"$path\""
	has 'oldname: "a", newdfd: CWD, newname: "b"'
	run ! grep sonde_path_name "$TRACEFS/kprobe_events"
}

@test "trace -a sees other processes, and not itself" {
	"$(hits)" 6 1 1 gate &
	local target=$!
	sonde trace -a -o log -e getppid,poll,write -- sh -c "touch gate; tail --pid=$target -s 0.1 -f /dev/null"
	[[ $(grep -c "hits/$target getppid()" log) == 6 ]]
	run ! grep ' sonde/' log
}

# bats test_tags=long
@test "a probe in a file, with no command and no -p, says that it traces the whole machine" {
	local command tracer
	for command in trace record; do
		"$SONDE" "$command" -x "$(hits)" --probe hit 2>log &
		tracer=$!
		await grep -q 'traces the whole machine' log
		kill "$tracer"
		wait "$tracer" || true
	done
	run -0 sonde trace -a -x "$(hits)" --probe hit true
	lacks 'whole machine'
}
