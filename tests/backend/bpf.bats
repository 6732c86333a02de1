#!/usr/bin/env bats
# The BPF back end, with user probes. tests/run-arch runs these on the other architectures.
# shellcheck disable=SC2016 # $retval and its like are sonde's
load ../support/helpers
load ../support/emitted
load ../support/live
load ../support/probed

@test "a page that the program has not touched yet is read" {
	need_bpf
	run -0 answers .args.text --probe 'say text' "$(emitted)" cold
	[[ $output == '"untouched"' ]]
}

@test "later threads and children are followed, with the ids of sonde's pid namespace" {
	need_bpf
	need_command unshare
	local query='[.args.text, .pid == .args.p, .tid == .args.t, .pid == .tid, .pid < 50]'
	run -0 unshare --pid --fork --mount-proc "$SONDE" trace --engine bpf --json \
		--probe 'say text p=$pid t=$tid' "$(emitted)" family
	run -0 jq -c "$query" <<<"$output"
	[[ ${lines[*]} == '["main",true,true,true,true] ["thread",true,true,false,true] ["child",true,true,true,true]' ]]
}

@test "--no-inherit leaves out threads and children, and -D what comes too early" {
	need_bpf
	run -0 answers .args.text --no-inherit --probe 'say text' "$(emitted)" family
	[[ $output == '"main"' ]]
	run -0 answers .args.text -D 100000 --probe 'say text' "$(emitted)" family
	[[ $output == '' ]]
}

@test "a process that is not traced has no breakpoint, and another trace's hits are not shown" {
	need_bpf
	local program plain
	program=$(emitted)
	plain=$("$program" serve <<<'')
	mkfifo lines
	"$SONDE" trace --engine bpf -o first --probe 'say text' "$program" serve <lines >traced &
	local tracer=$! writer
	exec {writer}>lines
	echo >&"$writer"
	await test -s traced
	[[ $(<traced) != "$plain" && $("$program" serve <<<'') == "$plain" ]]
	run -0 answers .args.text --probe 'say text' "$program" cold
	[[ $output == '"untouched"' ]]
	exec {writer}>&-
	wait "$tracer"
	[[ $(grep -o 'text=.*' first) == 'text="served"' ]]
}

@test "texts pass 64 KiB and lists 1,024 items, and what finds no room says so" {
	need_bpf
	local options=(--max-items 1500 --probe 'list text items=chain(first,next)' "$(emitted)" large)
	run -0 answers '.args | [.text == "0123456789" * 10000, (.items | map(.number) == [range(1500)]),
		.items[1499].name]' --max-bytes 100000B "${options[@]}"
	[[ $output == '[true,true,"odd"]' ]]
	run -0 answers '[.cut, .unavailable.items]' --max-bytes 1M "${options[@]}"
	[[ $output == '[["text"],"past the most that one hit can carry"]' ]]
}

@test "a hit that fails its condition takes no room in the ring" {
	need_bpf
	run -0 answers '[.kind, .args.number]' -m 1 --probe 'look_up number' \
		--filter 'key ~ "s*n?h" || number * 2 == 18' "$(emitted)" unheard
	[[ $output == '["probe",7] ["probe",9]' ]]
}

@test "nor does a call that fails it at its entry, or at its end" {
	need_bpf
	local probe='look_up%return key number twice=*found@return'
	run -0 answers .args -m 1 --probe "$probe" --filter 'key == "seventh"' "$(emitted)" unheard
	[[ $output == '{"key":"seventh","number":7,"twice":14}' ]]
	run -0 answers .args -m 1 --probe "$probe" --filter '$retval < 0' "$(emitted)" unheard
	[[ $output == '{"key":"other","number":1500,"twice":3000}' ]]
}

@test "a call whose entry waited in the kernel is counted if it never ends" {
	need_bpf
	run -0 sonde trace --engine bpf --probe 'look_up%return key' --filter '$retval < 0' \
		"$(emitted)" abandoned
	has '2 of 2 calls were not seen to return'
}

@test "no entry waits in the kernel for a tree, and none that waited is missing from a summary" {
	need_bpf
	local program engine options
	program=$(build questions gcc -O2 -g -pthread questions.c)
	for engine in bpf tracefs; do
		options=(--engine "$engine" --probe 'parse_*' --filter '$retval@return > 2' --probe lookup)
		run -0 answers '[.depth, .event, .result]' --tree "${options[@]}" "$program" parse
		[[ $output == '[0,"parse_line",5] [2,"lookup",1] [1,"parse_word",3] [2,"lookup",2]' ]]
		run -0 answers '[.kind, .event]' --engine "$engine" --pending --duration 60000 \
			--probe 'look_up key' --filter '$retval@return < 0' "$(emitted)" abandoned
		[[ $output == *'["pending","look_up"]' ]]
		run -0 sonde trace -s "${options[@]}" "$program" parse
		has 'parse_word: 1 call'
		has 'parse_line: 1 call'
		lacks 'not seen to return'
	done
}

@test "lost calls are counted exactly, and the others have their own results" {
	need_bpf
	sonde trace -q --engine bpf --json -o calls -m 1 --duration 0 --probe 'look_up number' \
		"$(emitted)" unheard
	run -0 jq -sc '[(map(.count // 1) | add), any(.kind == "lost"),
		(map(select(.args) | .result - .args.number) | unique)]' calls
	[[ $output == '[3000,true,[0]]' ]]
}

# bats test_tags=arch
@test "registers, the stack's words, globals and errno are those of the hit" {
	need_bpf
	run -0 answers '.args | [.a, .same, .global, .errno]' \
		--probe 'look_up%return a=$arg2:s32 same=($stack0 == *(long *)$stack) global errno' \
		--filter '$retval < 0' "$(emitted)" unheard
	[[ $output == '[1500,true,-77,2]' ]]
}

@test "stacks are whole in each thread, however they are taken" {
	need_bpf
	local mode
	for mode in true dwarf; do
		run -0 answers '[.stack[:3][].function]' --call-graph "$mode" --probe say "$(emitted)" family
		[[ $output == '["say","middle","outer"] ["say","middle","outer"] ["say","middle","outer"]' ]]
	done
	run -0 sonde record --engine bpf -g --probe say "$(emitted)" family
	lacks 'cut short'
}

@test "a 32-bit program has its values, its errno and its stack" {
	need_bpf
	[[ $(uname -m) == x86_64 ]] || skip "needs x86's 32-bit programs"
	need_command i686-linux-gnu-gcc
	local program
	program=$(build emitted32 i686-linux-gnu-gcc -O2 -g -static -pthread emitted.c)
	"$program" || skip "needs a kernel that runs 32-bit programs"
	run -0 answers '[.args[], .stack[0].function]' -g --probe 'look_up%return key errno' \
		--filter 'number == 1500' "$program" unheard
	[[ $output == '["other",2,"look_up"]' ]]
}

@test "without the right to load BPF programs, tracefs serves" {
	need_bpf
	need_events_without_admin
	need_command setpriv
	local without=(setpriv '--bounding-set=-bpf,-sys_admin' "$SONDE" trace)
	run -255 "${without[@]}" --engine bpf --probe 'say text' "$(emitted)" family
	has 'CAP_BPF'
	run -0 "${without[@]}" --probe 'say text' "$(emitted)" family
	has 'text="child"'
}
