#!/usr/bin/env bats
# The BPF back end in the kernel, and on the whole system. It needs only the kernel's BTF.
# shellcheck disable=SC2016 # $retval and its like are sonde's
load ../../support/helpers
load ../../support/emitted
load ../../support/live

# `emitted cold` writes ten bytes, "untouched" and a NUL.
# bats test_tags=arch
@test "a kernel function's calls have their arguments, results and stacks, in the command alone" {
	need_bpf
	"$(emitted)" serve < <(while echo; do sleep 0.1; done) >/dev/null &
	local other=$!
	run -0 answers '[.args[], .result, .stack[0].function, any(.stack[]; .function == "main")]' \
		-g --duration 0 --probe 'vfs_write text=buf:ustring count third=$arg3:u64' "$(emitted)" cold
	kill "$other"
	[[ $output == '["untouched",10,10,10,"vfs_write",true]' ]]
}

@test "the sites of one event are told apart, at entries and at returns" {
	need_bpf
	run -0 answers .event --probe 'ksys_write' --probe 'vfs_write' --probe 'vfs_write%return' \
		--probe 'ksys_write%return' "$(emitted)" cold
	[[ $output == '"ksys_write" "vfs_write" "vfs_write__return" "ksys_write__return"' ]]
}

@test "a kernel probe's condition follows pointers, and waits for the result" {
	need_bpf
	run -0 answers '[.args[]]' --probe 'vfs_write%return name=file->f_path.dentry->d_name.name r=$retval' \
		--filter 'name ~ "memfd:c*" && r == 10 && $comm == "emitted"' "$(emitted)" cold
	[[ $output == '["memfd:cold",10]' ]]
}

@test "a kernel probe may fire while a user probe's program holds a lock" {
	need_bpf
	grep -q ' _raw_spin_unlock_irqrestore$' /proc/kallsyms || skip "needs unlocking out of line"
	run -0 answers 'select(.event == "say__return") | .args.text' \
		--probe '_raw_spin_unlock_irqrestore' \
		-x "$(emitted)" --probe 'say%return text' "$(emitted)" cold
	[[ $output == '"untouched"' ]]
}

@test "a kernel function's calls are counted in the kernel, by text and with their results" {
	need_bpf
	run -0 answers '[.key[], .count, .sum]' --probe vfs_write --by 'file->f_path.dentry->d_name.name' \
		--measure '$retval@return' dd if=/dev/zero of=/dev/null bs=3 count=500 status=none
	[[ $output == '["null",500,1500]' ]]
}

@test "a kernel probe that passes --max-overhead is removed" {
	"$SONDE" trace --max-overhead 0.01 --probe vfs_write --by count \
		dd if=/dev/zero of=/dev/null bs=1 2>log >out &
	local tracer=$!
	await grep -q 'removed vfs_write' log
	kill "$tracer" # a background job ignores SIGINT, and dd would go on
	wait "$tracer" || true
	grep -q 'vfs_write: [0-9]* hits' out
}

# bats test_tags=long
@test "-a, -C and -G choose among all processes" {
	need_bpf
	local probe=(-x "$(emitted)" --probe 'say text')
	run -0 answers .args.text -a "${probe[@]}" "$(emitted)" family
	[[ $output == '"main" "thread" "child"' ]]
	run -0 answers .args.text -C 0 "${probe[@]}" taskset -c 0 "$(emitted)" cold
	[[ $output == '"untouched"' ]]
	mountpoint -q /sys/fs/cgroup || mount -t cgroup2 none /sys/fs/cgroup
	echo +pids >/sys/fs/cgroup/cgroup.subtree_control
	mkdir "/sys/fs/cgroup/$GROUP"
	run -0 answers .args.text -a "${probe[@]}" -G "$GROUP" \
		sh -c '"$0" family; echo $$ >/sys/fs/cgroup/$GROUP/cgroup.procs; exec "$0" cold' "$(emitted)"
	rmdir "/sys/fs/cgroup/$GROUP"
	[[ $output == '"untouched"' ]]
}
