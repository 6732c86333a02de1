# The tracefs back end, with user probes. Long texts are tried in a guest.
load ../support/helpers
load ../support/fetched

# bats test_tags=arch
@test "a true zero is told from memory that is unmapped, forbidden or beyond the program's" {
	need_uprobes
	run -0 values_of --probe 'number *at' "$(fetched)" numbers
	[[ $output == '7 0 7 bad 7 bad 7 null 7 bad 7 0 0 bad' ]]
}

@test "a text is whole where it ends with its mapping" {
	need_uprobes
	run -0 values_of --probe 'text at' "$(fetched)" edges
	[[ $output == "$(edge_texts)" ]]
	run -0 values_of --probe 'text at' --filter 'at == "xxxxxxxxxxx"' "$(fetched)" edges
	[[ ${lines[0]} == '"xxxxxxxxxxx"' ]]
}

@test "no string is fetched, whose size the program would decide" {
	need_uprobes
	run -0 sonde trace -v --engine tracefs --probe 'text at' --probe 'many *texts' "$(fetched)"
	matches 'Writing event: p:.*x(64|8)\['
	lacks ':string'
}

@test "no call is paired across lost hits" {
	need_uprobes
	(($(nproc) > 1)) || skip "needs two CPUs"
	sonde trace -q --engine tracefs --json -m 16 --duration 0 -o calls --probe 'call id' "$(fetched)" losses
	run -0 jq -sc 'map(select(.result and .args.id) | .result - .args.id) | [unique, length >= 10]' calls
	[[ $output == '[[1000000],true]' ]]
	grep -q '"lost"' calls
}

@test "a list has as many items, and a text as many bytes, as were asked for" {
	need_uprobes
	sonde trace -q --engine tracefs --json -o hits --max-bytes 3000B --max-items 700 \
		--probe 'sized text numbers[0..count]' "$(fetched)" sized
	run -0 jq -c '.args | [.text == "y" * 3000, .numbers == [range(700)]]' hits
	[[ $output == '[true,true]' ]]
}
