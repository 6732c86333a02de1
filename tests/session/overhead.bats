#!/usr/bin/env bats
# What probes cost the target: the warning, and --max-overhead.
load ../support/helpers
load ../support/live
load ../support/probed

clean_up() { touch gate; }

# until_told TEXT ARG...: runs sonde on a program that calls often() until sonde has said that.
until_told() {
	rm -f gate log
	local program
	program=$(build busy gcc -O2 -g -fcf-protection=none busy.c)
	"$SONDE" "$2" -x "$program" "${@:3}" nice -n -20 "$program" gate 2>log >out &
	local tracer=$!
	await grep -q "$1" log
	touch gate
	wait "$tracer"
}

@test "a probe that passes --max-overhead is taken out of the program, and the others stay" {
	need_uprobes && need_x86
	local engine
	for engine in auto tracefs; do
		until_told 'removed often: .* --max-overhead is 0.1;' trace --engine "$engine" --max-overhead 0.1 \
			--probe often --filter 'number < 0' --probe 'seldom is_clean'
		[[ $(<out) == *is_clean=1 ]]
	done
	until_told 'removed often and 1 more probe with it' record --max-overhead 0.1 \
		--probe often --filter 'number < 0' --probe often --filter 'number < -1' --probe 'seldom is_clean'
	run -0 sonde script
	has is_clean=1
}

@test "hits that are only counted bring a warning, and the probe stays" {
	need_uprobes && need_x86
	until_told 'slow the target down: .* at often' trace --probe often --by 'number < 0' --probe 'seldom is_clean'
	grep -q is_clean=0 out
}

@test "--max-overhead takes a percentage, and a probe" {
	run ! sonde trace --max-overhead 0 --probe main true
	has 'takes a percentage'
	run ! sonde record --max-overhead 5 true
	has 'needs a --probe'
}
