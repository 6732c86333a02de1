#!/usr/bin/env bats
# Code that programs make as they run.
load ../support/helpers

jit() {
	[[ $HOSTTYPE == x86_64 ]] || skip "the generated code is x86-64's"
	JIT=$(build jit gcc -O2 jit.c)
}

clean_up() { [[ ! ${map:-} ]] || rm -f "$map"; }

# Each caller of generated code, with the name and line of what it called.
callees() {
	sonde script -F ip,sym,srcline | awk '{ word[NR] = $NF }
		$NF ~ /^runs_/ && word[NR - 2] !~ /^(mem|_|\*ABS)/ { print $NF, word[NR - 2], word[NR - 1] }' |
		grep -v 'made.src:[12]0$' | grep -E 'made.src|JIT|\]$' | sort -u | xargs
}

BY_TIME='runs_first first made.src:11 runs_moved second made.src:21 runs_second second made.src:21'

@test "an address of a jitdump file has the name and line that held at the sample's time" {
	jit
	local clock
	for clock in '' --clockid=realtime --clockid=monotonic; do
		sonde record -q -g -e cpu-clock:u ${clock:+"$clock"} "$JIT"
		rm jit-*.dump
		[[ $(callees) == "$BY_TIME" ]]
	done
	run -0 sonde top --stdio -e cpu-clock:u -s sym "$JIT"
	has '[.] first'
	has '[.] second'
	need_perf
	run -0 "$PERF" report --stdio
	has runs_second
}

@test "perf's recording takes the jitdump file as it is, and names nothing by a guess" {
	jit
	need_perf
	"$PERF" record -q -k mono --call-graph dwarf -e cpu-clock:u "$JIT"
	[[ $(callees) == "$BY_TIME" ]]
	sonde archive
	tar -tf perf.data.tar.bz2 | grep -q 'jit-.*\.dump'
	"$PERF" record -q --call-graph dwarf -e cpu-clock:u "$JIT"
	run -0 sonde export --format folded
	has 'runs_moved;second '
	has 'runs_first;[JIT]'
	has 'runs_second;[JIT]'
}

@test "a map is kept with the recording" {
	jit
	map=$(sonde record -q -g -e cpu-clock:u "$JIT" map)
	sed -i s/first/other/ "$map"
	run -0 sonde export --format folded
	has 'runs_first;first '
	rm "$map"
	run -0 sonde archive
	lacks Warning
}

@test "the names of a container outlast it" {
	jit
	need_root
	cp "$JIT" jit
	# shellcheck disable=SC2016 # for the inner shell
	local container=(unshare -mpf sh -c 'mount -t tmpfs none /tmp && exec 3<jit && cd /tmp &&
		cat <&3 >jit && chmod +x jit && exec ./jit "$0"')
	sonde record -q -g -e cpu-clock:u "${container[@]}" map
	run -0 sonde export --format folded
	has 'runs_first;first '
	sonde record -q -g -e cpu-clock:u "${container[@]}" dump
	[[ $(callees) == "$BY_TIME" ]]
}

@test "node's functions have lines, or one hint says how to name them" {
	need_command node
	printf '%s\n' 'function spin(n) {' ' let s = 0; for (let i = 0; i < n; i++) s += i % 7;' \
		' return s; }' 'for (let i = 0; i < 300; i++) spin(200000);' >spin.js
	run -0 sonde record -g -F 999 -e cpu-clock:u node spin.js
	[[ $(grep -c 'hint.*--perf-basic-prof' <<<"$output") == 1 ]]
	run -0 sonde record -g -F 999 -e cpu-clock:u node --perf-prof spin.js
	lacks --perf-basic-prof
	run -0 sonde report --stdio --no-children -g none -s sym,srcline
	matches '\*spin [^ ]*spin.js:1:14 +spin.js:2'
}

@test "Java's stacks are whole without frame pointers, and skip no method" {
	need_command javac
	[[ $HOSTTYPE == x86_64 ]] || skip "the generated code is x86-64's"
	javac -d . "$BATS_TEST_DIRNAME/../programs/Compiled.java"
	sonde record -q -g -F 999 -e cpu-clock:u java -XX:-Inline -Xbatch \
		-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit Compiled
	map=/tmp/perf-$(sonde script -G -F pid | awk 'NR == 1 { print $1 }').map
	sonde export --format folded | grep -F 'Compiled.inner' >stacks
	local whole='call_helper[^;]*;[^;]*;Interpreter;[^;]*(work|Interpreter)[^;]*;[^;]*(outer|Interpreter)[^;]*;[^;]*inner'
	grep -qE "$whole" stacks
	run ! grep -vE "$whole|stack cut" stacks
}

@test "a sample in the copy of a probed instruction is unwound from the instruction's own place" {
	need_uprobes
	need_bpf
	[[ $HOSTTYPE == x86_64 ]] || skip "the generated code is x86-64's"
	local program probe
	program=$(build stepped gcc -O2 -g -fno-omit-frame-pointer stepped.c)
	for probe in 'leaf+0' 'leaf%return'; do
		run -0 sonde record -g -e cpu-clock -F 10000 --engine bpf --probe "$probe n" \
			--filter 'n < 0' "$program" 4000
		lacks 'return probe'
		lacks 'copy of a probed'
		sonde export -q --format folded | grep -F ';main;' >stacks
		grep -q 'main;caller;leaf' stacks
		run ! grep -E 'uprobes|main;leaf|\[stepped\]' stacks
	done
	run -0 sonde record --call-graph true,8192 -e cpu-clock -F 10000 --probe 'leaf+0 n' \
		--filter 'n < 0' "$program" 4000
	lacks 'return probe'
}
