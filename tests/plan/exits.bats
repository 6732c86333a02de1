# Each call is seen once, with its own result, however it ends. Guests of other architectures run
# this too.
# bats file_tags=engines
# shellcheck disable=SC2016 # $retval and its like are sonde's
load ../support/helpers
load ../support/probed

endings() { build endings gcc -O2 -g endings.c; }

# On an emulated s390x, exits must be asked for.
trace() { sonde trace --json --return-probes exits "$@"; }

# calls ARG...: for each function its name, and each call's arguments and result.
calls() {
	trace -q --duration 0 "$@" | jq -sr 'group_by(.event)[] |
		[.[0].event] + (map([.args[], .result]) | sort | map(map(tostring) | join(">"))) | join(" ")'
}

# bats test_tags=arch
@test "calls end in cold parts, on conditions, and after tail calls of every kind" {
	need_uprobes
	run -0 calls --probe 'descend n' --probe 'ping n' --probe 'pong n' --probe 'with_cold_part n' \
		--probe 'early n' --probe 'to_early n' --probe 'to_library n' --probe 'to_ifunc n' \
		--probe 'to_pointer n' "$(endings)"
	[[ $output == 'descend 0>0 1>1 2>2
early 1>-6 1>-6 2>2 3>3
ping 0>100 1>200 2>100 3>200
pong 0>200 1>100 2>200
to_early 0>-6 1>2 2>3
to_ifunc four>4
to_library 42>42
to_pointer 1>-6
with_cold_part 0>1 1>2 2>-7' ]]
}

# bats test_tags=long
@test "so they do in a stripped program" {
	need_uprobes
	strip -o stripped "$(build endings-exported gcc -O2 -rdynamic endings.c)"
	run -0 calls --probe 'ping $arg1:s32' --probe 'with_cold_part $arg1:s32' ./stripped
	[[ $output == 'ping 0>0x64 1>0xc8 2>0x64 3>0xc8
with_cold_part 0>0x1 1>0x2 2>0x'*fff9 ]]
}

# bats test_tags=long
@test "recursion is followed to any depth, but the kernel's return probe stops at 64" {
	need_uprobes
	trace -m 16M -o calls --duration 0 --probe 'descend n' "$(endings)" 10000
	[[ $(jq -sc 'map(.result == .args.n) | [length, all]' calls) == '[10001,true]' ]]
	run -0 trace -o calls --return-probes kernel --duration 0 --probe 'descend n' "$(endings)" 99
	has '36 of 100 calls were not seen to return'
	[[ $(jq -sc 'map(.result == .args.n) | [length, all]' calls) == '[64,true]' ]]
}

@test "a tail call through a pointer is followed once its caller, by pointer too, is known" {
	need_uprobes
	run -0 trace -o calls --max-events 5 --duration 0 --probe 'to_pointer n' --filter 'n > 1' \
		"$(endings)" 0 on
	# ppc64le's compiler makes a plain call of it.
	[[ $HOSTTYPE == powerpc64le ]] || has 'tail call through a pointer'
	[[ $(jq -sc 'map(.result == .args.n) | [length, all]' calls) == '[5,true]' ]]
}

@test "a loop at the entry is one call" {
	need_uprobes
	trace -o hits --probe 'last node->id' --probe 'last%return $retval->id' "$(endings)"
	[[ $(jq -c '[.event, .args[]]' hits | xargs) == '[last,0] [last__return,4]' ]]
}

# bats test_tags=once,long
@test "a result that the compiler never computed is not shown" {
	need_uprobes
	run -0 calls --probe 'twice n' "$(endings)"
	matches '^twice 1>(1002|null) 2>(1004|null)$'
}

# bats test_tags=once,long
@test "a coroutine is hit where it is called, and not at each resumption" {
	need_uprobes
	local compiler
	for compiler in g++ clang++; do
		run -0 json .args.first --probe 'count_from first' \
			"$(build "exits-$compiler" "$compiler" -std=c++20 -O2 -g exits.cpp)"
		[[ $output == 1 ]]
	done
}

@test "a Go function's result is its own, though its stack moves" {
	need_uprobes
	[[ -e ${SONDE_PREBUILT:-/none}/unruly-go ]] || need_command go
	run -3 trace -q -o calls --probe 'main.work%return n $retval' "$(build unruly-go go_build unruly.go)"
	[[ $(jq -sc 'map(.args.retval == 2 * .args.n + 1) | [length, all]' calls) == '[84,true]' ]]
}

# bats test_tags=once
@test "a function is entered once, though each of its blocks has a section and a symbol" {
	need_uprobes
	need_x86
	need_command clang
	run -0 calls --probe 'pin* n' "$(build endings-blocks clang -O1 -g -Wno-unknown-attributes \
		-fno-inline -fbasic-block-sections=all endings.c)"
	[[ $output == 'ping 0>100 1>200 2>100 3>200' ]]
}
