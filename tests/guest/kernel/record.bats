#!/usr/bin/env bats
# System-wide record and stat. They watch every process, so they run in a guest only.
# shellcheck disable=SC2016 # the commands under test expand their own variables
load ../../support/helpers
load ../../support/live

OURS='comm == "hits"'

@test "record -a names a process that was already running, and the kernel" {
	"$(hits)" 20 2 1 gate &
	local target=$!
	await has_threads "$target" 2
	sonde record -q -a -g -e "$HIT" --filter "$OURS" -e sched:sched_process_exit -- \
		sh -c 'touch gate; tail --pid="$0" -s 0.1 -f /dev/null' "$target"
	run -0 sonde script -F comm,ip,sym
	[[ $(grep -cw hit <<<"$output") == 40 ]]
	has do_exit
}

# bats test_tags=long
@test "record with no target takes the whole system until it is interrupted" {
	"$SONDE" record -q -e "$HIT" --filter "$OURS" &
	local recorder=$! status
	await test -e perf.data
	"$(hits)" 15
	kill -INT "$recorder"
	wait "$recorder" || status=$?
	((status == 130 && $(samples) == 15))
}

# bats test_tags=long
@test "record -C keeps to its CPUs" {
	sonde record -q -C 0 -e "$HIT" --filter "$OURS" taskset -c 0 "$(hits)" 9
	[[ $(sonde script -F cpu | uniq -c | xargs) == "9 [000]" ]]
	run -255 sonde record -C 4000 true
	has "CPU 4000 is not online"
}

# bats test_tags=long
@test "record -u keeps to a user's processes" {
	cp "$(hits)" hits
	as_nobody ./hits 11 1 1 gate &
	await pgrep -u 65534 -x hits
	sonde record -q -u 65534 -e "$HIT" sh -c './hits 5; touch gate; exec sleep 60' || (($? == 143))
	(($(samples) == 11))
}

# bats test_tags=long
@test "-G keeps to a cgroup" {
	mountpoint -q /sys/fs/cgroup || mount -t cgroup2 none /sys/fs/cgroup
	# Until some controller is enabled, as an init system does, groups lack perf_event too.
	echo +pids >/sys/fs/cgroup/cgroup.subtree_control
	mkdir "/sys/fs/cgroup/$GROUP"
	local work='"$0" 3; echo $$ >/sys/fs/cgroup/$GROUP/cgroup.procs; exec "$0" 8'
	sonde record -q -a -e "$HIT" -G "$GROUP" sh -c "$work" "$(hits)"
	run -0 sonde stat -x, -a -e "$HIT" -G "$GROUP" sh -c "$work" "$(hits)"
	rmdir "/sys/fs/cgroup/$GROUP"
	(($(samples) == 8))
	matches "^8,,$HIT,$GROUP,"
}

# bats test_tags=long
@test "a module is mapped where it was loaded" {
	modprobe loop || skip "needs the loop module"
	sonde record -q -e cpu-clock true
	run -0 sonde script --show-mmap-events
	matches "$(awk '$1 == "loop" { print $6 }' /proc/modules)\([^]]*\][^
]*loop"
}

# bats test_tags=long
@test "an ordinary user is told what -a takes" {
	sysctl -q kernel.perf_event_paranoid=2
	run -255 as_nobody ./sonde record -a true
	has "kernel.perf_event_paranoid=0"
}

# bats test_tags=long
@test "stat -a counts all processes, together or by CPU" {
	run -0 sonde stat -a -e "$HIT" --filter "$OURS" "$(hits)" 10 2 2
	has "for 'system wide'"
	matches " 40 +$HIT"
	run -0 sonde stat -C 0 -A -x, -e "$HIT" --filter "$OURS" taskset -c 0 "$(hits)" 10
	matches "^CPU0,10,,$HIT"
}
