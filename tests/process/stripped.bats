#!/usr/bin/env bats
# Functions that have no symbol.
load ../support/helpers

# Sets FIRST and SECOND to the names that the functions get once the program is stripped.
make_stripped() {
	need_command strip
	local full
	full=$(build nameless gcc -O2 nameless.c)
	strip -o bare "$full"
	FIRST=$(printf '0x%x[bare]' "0x$(nm "$full" | awk '$3 == "first" { print $1 }')")
	SECOND=$(printf '0x%x[bare]' "0x$(nm "$full" | awk '$3 == "second" { print $1 }')")
}

@test "a function without a symbol is one row and one box, but not for script or perf" {
	make_stripped
	sonde record -q -g -e cpu-clock:u ./bare 8000000
	run -0 sonde report --stdio --no-children -g none -s sym -d bare
	[[ $(grep -cF -e "$FIRST" -e "$SECOND" <<<"$output") == 2 ]]
	# The C runtime's few instructions have no entry in .eh_frame, and so stay addresses.
	awk '/\] 0x0000/ { share += $1 } END { exit share >= 1 }' <<<"$output"
	run -0 sonde export --format folded
	has "[bare];$FIRST "
	has "[bare];$SECOND "
	run -0 sonde report --stdio -U -s sym -g none
	lacks "$FIRST"
	run -0 sonde script
	has '[unknown] ('
	lacks '[bare]'
	run -0 as_perf report --stdio --no-children -g none -s sym
	has '[.] 0x0000'
	lacks '[bare]'
}

@test "its name can be probed, in that file alone" {
	need_uprobes
	make_stripped
	run -0 sonde trace --probe "$SECOND%return \$retval:s32" ./bare
	has 42
	run -0 sonde trace --probe "$FIRST" --by "\$caller" ./bare
	matches '1 +100.0% +"0x[0-9a-f]+\[bare\]"'
	run -0 sonde probe -x bare -D "$FIRST"
	has "p:probe_bare/abs_${FIRST:2:-6} $PWD/bare:0x"
	local definition=$output
	sonde record -q -e cpu-clock:u ./bare 1000000
	run -0 sonde probe -D "$FIRST"
	[[ $output == "$definition" ]]

	cp bare other
	run ! sonde probe -x other -D "$FIRST"
	has 'is not in'
	run ! sonde probe -x bare -D "$FIRST+100000"
	has 'past the end'
	run ! sonde trace --probe "$(printf '0x%x[bare]' $((${FIRST%[*} + 4)))" ./bare
	has 'no function starts at'
}
