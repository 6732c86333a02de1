# Groups, spans, trees, paths and weights. The answers are known from tests/programs/questions.c.
# shellcheck disable=SC2016 # $duration and its like are sonde's
load ../support/helpers
load ../support/live
load ../support/probed

server() { build questions gcc -O2 -g -pthread questions.c; }
# asked FILTER ARG...: jq's lines on one, which both engines must agree on.
asked() {
	local answer
	answer=$(sonde trace -q --json "${@:2}" | jq -c "$1" | xargs)
	[[ $answer == "$(sonde trace -q --json --engine tracefs "${@:2}" | jq -c "$1" | xargs)" ]] && echo "$answer"
}

@test "groups come largest first, with exact counts and sums" {
	need_uprobes
	[[ $(asked '[.kind, .key.verb, .count]' --probe handle --by 'r->verb' --top 2 "$(server)" requests) == \
		'[group,GET,600] [group,PUT,300]' ]]
	[[ $(asked '[.key[], .sum, .min, .max, ([.histogram[].count] | add)]' --probe handle --by 'r->verb' \
		--by '$caller' --measure 'r->size' "$(server)" requests) == \
		'[PUT,requests,300000,1000,1000,300] [GET,requests,180300,1,600,600] [DEL,by_night,-100,-1,-1,100]' ]]
	[[ $(asked '[.key, .count, .min > 0]' --probe handle --filter 'r->size < 0' --measure '$duration' \
		"$(server)" requests) == '[{},100,true]' ]]
	run -0 sonde trace --probe handle --by 'big=r->size > 500' --measure 'r->size' "$(server)" requests
	has 'handle: 1000 hits in 2 groups, measuring size'
	matches 'count +share +sum +mean +p50 +p90 +p99 +max +histogram +big'
	matches ' 400 +40.0% +355050 .*\| +true'
}

@test "with -g, a group is a whole stack" {
	need_uprobes
	run -0 sonde trace --json -g --probe handle --by '$caller' "$(server)" requests
	[[ $(jq -c '[.count, .stack[1].function]' <<<"$output" | xargs) == '[900,requests] [100,by_night]' ]]
}

@test "intervals add up to the whole" {
	need_uprobes
	sonde trace --json -o groups --interval 0.2 --probe handle "$(server)" slow
	[[ $(jq -sc '[(map(.count) | add), length > 1, (map(.interval) | . == unique)]' groups) == '[6,true,true]' ]]
}

@test "system calls and tracepoints are grouped by their own values" {
	need_uprobes
	sonde trace --json -o groups -e write --by fd --measure '$retval' sh -c 'echo abc; echo de >&2; echo f' >/dev/null 2>&1
	[[ $(jq -c '[.event, .key.fd, .count, .sum]' groups) == '["write",1,3,9]' ]]
	sonde trace --json -o groups -e syscalls:sys_enter_write --by 'count > 2' sh -c 'echo abc; echo de; echo f' >/dev/null
	[[ $(jq -c '[.key[], .count]' groups | xargs) == '[true,2] [false,1]' ]]
	run -0 sonde trace -e write --by fdd sh -c 'echo'
	has "not among its values: 'fdd'"
}

@test "spans pair by key across threads, and those still open come oldest first" {
	need_uprobes
	local span=(--probe 'submit ticket' --until 'complete ticket status' --key ticket)
	[[ $(asked '[.kind, .args.ticket, .end_args.status, .duration_ns >= 2e7]' "${span[@]}" --pending "$(server)" tickets) == \
		'[span,5,200,true] [span,3,404,true] [span,1,200,true] [pending,2,null,true] [pending,4,null,true]' ]]
	[[ $(asked '[.key.status, .count]' "${span[@]}" --by status --measure '$duration' "$(server)" tickets | tr ' ' '\n' | sort | xargs) == \
		'[200,2] [404,1]' ]]
	[[ -z $(sonde trace --duration 60000 "${span[@]}" "$(server)" tickets) ]]
	# Without a key, the other thread ends none of them.
	[[ $(asked .kind --probe submit --until complete --pending "$(server)" tickets) == 'pending pending pending pending pending' ]]
}

@test "leaks are gathered by their stacks, after the process is gone" {
	need_uprobes && need_libc_debug_info
	own_libc
	run -0 sonde trace -s -g --probe 'malloc%return size=bytes p=$retval' --filter 'size >= 7000' \
		--until 'free p=mem' --key p --pending "$(server)" leaks
	has '3 pending of malloc__return from one stack'
	matches 'size=7100 .*size=7108 .*size=7116 .*leak at questions.c'
	has 'malloc__return: 20 calls'
}

@test "--within knows callers that have left by a tail call, and those left by a jump" {
	need_uprobes
	[[ $(asked '[.args.key, .stack]' --probe 'lookup key' --within from_disk "$(server)" paths) == '[2,null] [-4,null]' ]]
	[[ $(asked .args.key --probe 'lookup key' --within from_tape "$(server)" paths) == 3 ]]
	[[ $(asked .args.key --probe 'lookup key' --within paths "$(server)" paths) == '1 2 3 -4 5' ]]
	run ! sonde trace --probe lookup --within from_disc "$(server)" paths
	has 'did you mean: from_disk'
}

@test "a tree has calls in the order in which they began" {
	need_uprobes
	[[ $(asked '[.depth, .event, .result]' --tree --probe 'parse_*' --probe lookup "$(server)" parse) == \
		'[0,parse_line,5] [1,parse_word,2] [2,lookup,1] [1,parse_word,3] [2,lookup,2]' ]]
	run -0 sonde trace --tree --duration 25 --probe 'parse_* $params' "$(server)" parse
	matches $'[0-9] parse_line [^\n]* words=2 -> 5 in .*[0-9]   parse_word [^\n]* key=2 -> 3 in'
	[[ $(asked '[.depth, .args.key, .unfinished]' --tree --probe 'from_* key' --probe 'lookup key' "$(server)" paths) == \
		'[0,1,null] [0,2,null] [1,2,null] [0,3,null] [1,3,null] [0,-4,true] [1,-4,true] [0,5,null]' ]]
}

@test "a call that was left by a jump is not pending, and one that never returned is" {
	need_uprobes
	[[ $(asked 'select(.kind == "pending") | [.event, .args[], .doubtful]' --duration 0 --pending \
		--probe from_disk --probe lookup --probe 'hang code' "$(server)" paths) == '[hang,0,null]' ]]
}

@test "recorded calls and spans make a timeline, and weigh a flame graph" {
	need_uprobes
	sonde record -q -g --tree -x "$(server)" --probe 'handle r->size' --probe 'submit ticket' \
		--until 'complete ticket' --key ticket sh -c "$(server) requests; $(server) tickets"
	sonde export -o calls.trace
	[[ $(jq -c '[.traceEvents[].ph] | group_by(.) | map([.[0], length] | select(.[0] != "M"))' calls.trace) == '[["X",1000],["b",3],["e",3]]' ]]
	run -0 sonde export -e probe_questions:handle --weight size
	matches 'main;requests;handle 480300'
	has '103 of 1003 samples were left out'
	run -0 sonde report --stdio --no-children -g none --weight '$duration'
	has submit
	run ! sonde export --weight sise
	has "not among its values: 'sise'"
	need_perf
	run -0 "$PERF" script -G
	matches 'ticket=5 until complete ticket=5 duration_ns=[0-9]+'
}

@test "a question that makes no sense is refused before anything runs" {
	need_uprobes
	refused() {
		run ! sonde trace "${@:2}" "$(server)"
		has "$1"
	}
	refused 'must follow the --probe' --until complete
	refused 'has none' --probe submit --key ticket
	refused 'is not an integer' --probe handle --measure 'r->verb'
	refused "--key at complete: Failed to find 'tickt'" --probe submit --until complete --key tickt
	refused 'known only of a call or a span' --probe handle:1 --measure '$duration'
	refused 'needs a --probe' --tree
}
