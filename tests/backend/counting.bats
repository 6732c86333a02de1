#!/usr/bin/env bats
# Groups that the BPF back end counts in the kernel.
# shellcheck disable=SC2016 # $duration and its like are sonde's
load ../support/helpers
load ../support/emitted
load ../support/live
load ../support/probed

counted() { build counted gcc -O2 -g -no-pie -pthread counted.c; }

left_out() { awk '/(hits|calls) were/ { print $2, $NF }' <<<"$output"; }

# as_when_sent ARG...: the groups are the same, warnings and all, where --max-events has each hit sent.
as_when_sent() {
	run -0 sonde trace -v --json -o kept "$@" "$(counted)" odd
	has 'counted in the kernel'
	lacks 'is sent to be counted'
	local warnings
	warnings=$(left_out)
	run -0 sonde trace -v --json -o sent --max-events 100000 "$@" "$(counted)" odd
	lacks 'counted in the kernel'
	[[ $warnings == "$(left_out)" && -s kept ]]
	diff <(sort kept) <(sort sent)
}

@test "keys and measures of every kind give the answers that single hits do" {
	need_bpf
	as_when_sent --probe serve --by 'job->name' --measure 'job->size' \
		--probe serve --by 'job->kind' --by 'job->done' --by '$caller' --by '$comm' --measure 'job->huge' \
		--probe serve --by '6 / (turn % 3)' --by 'job->kind.weight * 3' --by 'job->name[0..2]' \
		--filter 'job->name != "one"'
	grep -q '"count":320,.*"sum":5902958103587056459200,' <(sonde trace --json --probe serve --measure 'job->huge' --filter job "$(counted)" odd)
}

@test "so do calls, with values from both ends, tail calls, jumps and forks" {
	need_bpf
	as_when_sent --probe serve --by 'job->name' --by '$retval@return' --by '$caller' --measure 'job->size' \
		--probe 'serve%return' --filter '$retval > 1 && turn > 9' --by 'job->kind.tag' --measure '$retval + turn' \
		--probe relay --by '$duration > 0' --probe split --by '$duration > 0'
	[[ $(jq 'select(.event == "split") | .count' kept) == 1 ]]
	[[ -z $(sonde trace -q --duration 60000 --probe serve --by turn "$(counted)" odd) ]]
}

@test "no hit is lost from many threads, though the ring has room for few" {
	need_bpf
	sonde trace --json -o groups -m 4 --probe serve --by 'job->name' --measure 'job->size % 4' \
		--probe serve --by 'job->name' --measure '$duration * 0' "$(counted)" crowd 3000 16 2
	[[ $(jq -c '[.key.name, .count, .sum, .min, .max]' groups | sort | xargs) == \
		'[key0,24000,0,0,0] [key0,24000,24000,0,2] [key1,24000,0,0,0] [key1,24000,48000,1,3]' ]]
}

@test "each hit falls into one interval" {
	need_bpf
	sonde trace --json -o groups --interval 0.01 --probe serve --by 'job->name' --measure 'job->size' \
		"$(counted)" crowd 40000 4 10
	[[ $(jq -sc '[(map(.count) | add), (map(.sum) | add), all(.count == ([.histogram[].count] | add))]' groups) == \
		'[160000,3199920000,true]' ]]
}

@test "what the kernel cannot count is sent, and -v says why" {
	need_bpf
	run -0 sonde trace -v --probe serve --by 'len(chain(job, next))' "$(counted)" odd
	has 'serve: the kernel cannot count its groups'
	has 'serve: 361 hits in 2 groups'
}
