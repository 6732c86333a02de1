#!/usr/bin/env bats
# Programs whose code was folded, or moved after it was linked.
# shellcheck disable=SC2016 # $retval and its like are sonde's
load ../support/helpers
load ../support/live
load ../support/located
load ../support/probed

folded_by() { build "folded_$1" gcc -O2 -g -fno-ipa-sra -fno-ipa-icf -ffunction-sections -fuse-ld="$1" -Wl,--icf=all folded.c; }

@test "a function that was folded has its own parameters, and the sharing is told of" {
	local linker
	for linker in gold lld; do
		need_command "ld.$linker"
		run -0 sonde probe -x "$(folded_by $linker)" -D 'count_basket basket->pears'
		has 'pears=+0(%di):x32'
		matches 'count_[a-z]+ and count_[a-z]+.* share their code'
		run ! sonde probe -x "$(folded_by $linker)" -D 'count_basket crate'
		run -0 sonde probe -x "$(folded_by $linker)" -D 'folded.c:23 $vars'
		lacks crate=
		lacks sack=
	done
	run -0 sonde probe -x "$(folded_by gold)" -D 'folded.c:23 $vars'
	has basket=
	run -0 sonde probe -x "$(folded_by gold)" -D 'count_sack sack'
	matches 'count_sack and .* share their code'
}

@test "so has one that gcc folded, but an alias is no other function" {
	local program
	program=$(build folded gcc -O2 -g -fno-ipa-sra folded.c)
	run -0 sonde probe -x "$program" -D 'count_sack sack->pears' -D 'count_crate crate->apples'
	has 'pears=+0(%di):x32'
	has 'apples=+0(%di):s32'
	run -0 sonde probe -x "$program" -D 'weigh_too grams'
	has 'grams=%di:s32'
	lacks Warning
}

@test "a recording keeps its names when patchelf moves the code under the same build id" {
	need_command patchelf
	need_perf_events
	make_app -no-pie
	cp app before
	patchelf --set-rpath "/$(printf 'x%.0s' {1..9000})" --output after app
	chmod +x after
	sonde record -q -N -e cpu-clock:u -c 1000000 -- \
		sh -c 'for one in before after; do rm app; cp $one app; ./app; done'
	local one
	for one in before after; do
		cp $one app
		run -0 sonde script -F pid,ip,sym
		[[ $(awk '/hidden_spin/ { print $1 }' <<<"$output" | sort -u | wc -l) == 2 ]]
	done
}

@test "BOLT's output has variables, inlined calls, results and stacks" {
	local bolt
	bolt=$(compgen -c llvm-bolt | grep -E '^llvm-bolt(-[0-9]+)?$' | head -1) || true
	[[ $bolt ]] || skip "needs llvm-bolt"
	need_uprobes
	local compiler unit
	for compiler in g++ clang++; do
		for unit in 1 2; do
			$compiler -O2 -gdwarf-4 -DUNIT=$unit -c "$PROGRAMS/two_units.cpp" -o $unit.o
		done
		gcc -Wl,--emit-relocs [12].o -o before
		"$bolt" before -o units -update-debug-sections >/dev/null
		run -0 json '[.args.extra, .result]' -q --duration 0 --probe 'second extra' ./units
		[[ $output == '[7,8]' ]]
		run -0 json .kind -q --probe add ./units
		((${#lines[@]} == 3))
		run -0 sonde trace -g --probe first ./units
		matches 'second.*main'
	done
}
