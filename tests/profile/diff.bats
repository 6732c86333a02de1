#!/usr/bin/env bats
# What diff and export --diff say beyond shares: amounts, noise, and inlined functions.
load ../support/helpers
load ../support/live
load ../support/views

@test "--absolute shows a change that shares hide, with both totals" {
	need_perf_events
	cp "$(pages_recording 300 100)" perf.data.old
	cp "$(pages_recording 240 80)" perf.data
	local narrow=(--focus touch --comms pages --fold touch)
	[[ $(sonde diff "${narrow[@]}" --percentage relative -s sym | rows) == *"+0.00% [.] heavy"* ]]
	run -0 sonde diff "${narrow[@]}" --percentage relative -s sym --absolute
	has $'# Total of perf.data.old: 400 in 400 samples\n# Total of perf.data: 320 in 320 samples, -20.00%\n'
	matches ' 300 +-60 +-20.00% +\[\.\] heavy'
	run -0 sonde export "${narrow[@]}" --diff perf.data.old --absolute
	has "<title>heavy (240 samples, period 240, 75.00%; -20.00% from period 300)"
	has "total: period 320, -20.00% from period 400<"
}

@test "a change that sampling could have made is marked" {
	need_perf_events
	sonde record -q -g -e page-faults:u -c 10 "$(pages)" 300 100
	sonde record -q -g -e page-faults:u -c 10 "$(pages)" 3000 120
	run -0 sonde diff --absolute --fold touch -s sym
	matches '% +\[\.\] heavy'
	matches '% +~ +\[\.\] light'
	run -0 sonde export --diff perf.data.old --absolute
	matches '<title>heavy \([^)]*[0-9]\)'
	matches '<title>light \([^)]*, within noise\)'
}

compile_inlined_pages() {
	sed 's/static OPAQUE void touch/static inline __attribute__((always_inline)) void touch/' pages.c |
		gcc -O0 -g -pthread -x c - "$@"
}

@test "a function that became inlined has not vanished, nor has a program that was renamed" {
	need_perf_events
	objcopy --redefine-sym touch=touch.isra.0 "$(pages)" program
	sonde record -q -g -m 32M -e page-faults:u -c 1 ./program
	sonde record -q -g -m 32M -e page-faults:u -c 1 "$(build pages-inlined compile_inlined_pages)"
	run -0 sonde diff --absolute -s sym
	matches ' 450 +\+0 +\+0.00% +\[\.\] touch.isra.0'
	run -0 sonde diff --absolute -s sym --inline-self --short-names
	matches ' 450 +\+0 +\+0.00% +\[\.\] touch'$'\n'
	run -0 sonde export --diff perf.data.old --absolute
	matches 'class="inlined"><title>touch.isra.0 \(300 samples, period 300, [0-9.]+%; \+0.00% '
}
