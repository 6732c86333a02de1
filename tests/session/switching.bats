#!/usr/bin/env bats
# sonde record's rotation of files, and its flight recorder.
# shellcheck disable=SC2016 # the commands under test expand their own variables
load ../support/helpers
load ../support/live

STAMP='perf\.data\.[0-9]{16}'

clean_up() { [[ ! ${recorder:-} ]] || kill "$recorder" 2>/dev/null || true; }

# start ARG...: records the program requests.c, which `ask` then talks to.
start() {
	local program
	program=$(build requests gcc -O2 -g requests.c)
	mkfifo input
	"$SONDE" record "$@" "$program" <input >served 2>log 3>&- &
	recorder=$!
	exec 7>input
}

# ask COUNT MS TOTAL
ask() { echo "$1 $2" >&7 && await grep -qx "served $3" served; }
finish() { exec 7>&- && wait "$recorder" && recorder=; }
has_dumps() { (($(grep -c 'perf record: Dump' log) >= $1)); }
numbers() { sonde script -G -i "$1" | sed -n 's/.* number=\([0-9]*\).*/\1/p'; }
range() { numbers "$1" | sed -n '1p;$p' | xargs; }

@test "rotation by size loses no sample, and each file has names and stacks" {
	need_uprobes
	need_perf
	run -0 sonde record -g -z --probe 'hit number' --switch-output=2K "$(hits)" 300 2 2
	sonde record -q -g -o plain --probe 'hit number' --switch-output=40K "$(hits)" 300 2 2
	lacks lost
	matches "Dump $STAMP ]
\[ perf record: Captured and wrote [0-9.]+ MB perf.data.<timestamp> ]$"
	[[ ! -e perf.data ]]
	local name file files=(plain.*)
	((${#files[@]} >= 3))
	for name in perf.data plain; do
		for file in "$name".*; do
			sonde script -i "$file" -F comm,ip,sym >>"ours-$name"
			"$PERF" script -i "$file" -F comm,ip,sym >>"theirs-$name"
		done
	done
	for file in ours-* theirs-*; do
		[[ $(grep -c '^hits' "$file") == 1200 && $(grep -c ' work$' "$file") == 1200 ]]
	done
}

@test "SIGUSR2 ends a file after all that came before it, and only the latest files stay" {
	need_uprobes
	start --probe 'serve number' --switch-output --switch-max-files 2
	ask 3 0 3 && kill -USR2 "$recorder" && await has_dumps 1
	ask 4 0 7 && kill -USR2 "$recorder" && await has_dumps 2
	ask 2 0 9 && finish
	local files=(perf.data*)
	[[ ${#files[@]} == 2 && $(range "${files[0]}") == '3 6' && $(range "${files[1]}") == '7 8' ]]
	grep -Eq '^\[ perf record: dump data: Woken up [0-9]+ times ]$' log
}

@test "files are switched by time though nothing happens, and by an event that is not recorded" {
	need_tracepoints
	start -e cpu-clock --switch-output=50ms
	await has_dumps 2 && finish
	rm input perf.data.*
	start --switch-output-event syscalls:sys_enter_write --filter 'count == 10'
	ask 1 0 1 && ask 9 0 10 && await has_dumps 1 && finish
	local files=(perf.data.*)
	[[ ${#files[@]} == 2 ]]
	run -0 sonde evlist -i "${files[0]}"
	matches '^(cycles|cpu-clock)[^ ]*$'
}

@test "--timestamp-filename names the one file" {
	need_perf_events
	run -0 sonde record --timestamp-filename true
	matches "Dump $STAMP ].*MB perf.data.<timestamp> \([0-9]+ samples\) ]$"
	[[ $(echo perf.data*) =~ ^$STAMP$ ]]
}

@test "--overwrite writes nothing until asked, and then the latest events with their names" {
	need_uprobes
	need_perf
	start -g --probe 'serve number' --overwrite --keep 16K
	ask 1000 0 1000
	[[ $(echo perf.data*) == 'perf.data*' ]]
	kill -USR2 "$recorder" && await has_dumps 1
	ask 10 0 1010 && finish
	[[ $(range perf.data.*) == [89]??' 999' && $(range perf.data) == [89]??' 1009' ]]
	local count
	count=$(samples -i perf.data.*)
	[[ $(sonde script -i perf.data.* -F comm,ip,sym | grep -c '^requests\| main$') == $((2 * count)) ]]
	[[ $("$PERF" script -i perf.data.* -F comm,ip,sym | grep -c '^requests\| main$') == $((2 * count)) ]]
}

@test "a snapshot names the code of a process that has since run another program" {
	need_tracepoints
	sonde record -q -g -e "$HIT" --keep 16K bash -c '"$0" 2000; exec "$0" 5' "$(hits)"
	run -0 sonde script -F comm,ip,sym
	(($(grep -c '^hits' <<<"$output") > 50))
	[[ $(grep -c '^hits' <<<"$output") == "$(grep -c ' hit$' <<<"$output")" ]]
}

@test "--snapshot-on writes the time before a slow call, and its --duration is its own" {
	need_uprobes
	start --keep 1h --probe 'serve number' --snapshot-on 'slow=serve ms' --duration 250 --filter 'ms > 0'
	ask 5 0 5 && ask 1 260 6 && await has_dumps 1
	ask 5 0 11 && finish
	[[ $(echo perf.data.*) =~ ^$STAMP$ && $(range perf.data.*) == '0 5' ]]
	[[ $(sonde script -i perf.data.* | grep -c 'ms=') == 1 ]]
}

@test "--keep forgets what is older, and --snapshot-on alone samples the CPU too" {
	need_uprobes
	start --keep 100ms --snapshot-on 'serve number' --filter 'number % 2 == 0'
	ask 1 0 1 && await has_dumps 1
	ask 1 200 2 && ask 1 0 3 && await has_dumps 2 && finish
	local files=(perf.data.*)
	[[ ${#files[@]} == 2 && $(numbers "${files[0]}") == 0 && $(numbers "${files[1]}") == 2 ]]
	run -0 sonde evlist
	matches '^(cycles|cpu-clock)'
}

@test "what cannot be cut into files is refused" {
	local flags message
	while IFS='|' read -r flags message; do
		# shellcheck disable=SC2086 # several words
		run -129 sonde record $flags true
		has "$message"
	done <<-'EOF'
		--switch-output=10|takes signal, a time or a size
		--keep 0s|takes a time or a size
		--keep 0K|takes a time or a size
		--switch-output -o -|name of a regular file
		--timestamp-filename -o /dev/null|name of a regular file
		--overwrite --max-size 1M|give the size to --keep
		--overwrite -e {cpu-clock,cs}:S|need one whole file
	EOF
}

@test "--wall goes with snapshots and with an event that switches, and waits have names" {
	need_bpf
	need_tracepoints
	start --wall --keep 5s --snapshot-on 'serve ms' --duration 200 --switch-output-event "$HIT"
	ask 1 300 1 && await has_dumps 1 && finish
	local files=(perf.data.*)
	run -0 sonde evlist -i "${files[0]}"
	[[ $output != *getppid* && $output != *cycles* && $output != *cpu-clock* ]]
	run -0 sonde export -i "${files[0]}" -e wall-clock --format folded
	matches 'requests;[^ ]*main;serve;'
}
