#!/usr/bin/env bats
# The tracefs back end, where a mistake would harm the kernel, and with kernel probes.
# shellcheck disable=SC2016 # $arg2 is sonde's
load ../../support/helpers
load ../../support/fetched

address_of() { awk -v name="$1" '$3 == name { print $1; exit }' /proc/kallsyms; }
# of_reads VALUE MODE...: that value of vfs_read, for the program's own reads.
of_reads() { values_of --probe "vfs_read $1" --filter 'count == 4242' "$(fetched)" "${@:2}"; }

@test "twenty long texts overflow no buffer, and each is its own hit's" {
	sonde trace -q --engine tracefs --json -o hits --probe 'many turn *texts' "$(fetched)" long
	run -0 jq -sc 'map(.args | .turn as $turn | [.texts[]] | to_entries[]
		| .value[:256] == ([97 + (.key + $turn) % 26] | implode) * 256) | [length, all]' hits
	[[ $output == '[520,true]' ]]
}

@test "a struct that points at thousands of bytes other than zero overflows no buffer" {
	run -0 values_of --probe 'text first=*at again=*at' "$(fetched)" long
	((${#lines[@]} == 1))
	matches "^('m'|'z').* ('m'|'z')"
}

@test "a kernel probe's record is not dropped for its long texts" {
	local long
	long=$(printf 'a%.0s' {1..4000})
	sonde trace -q --engine tracefs --json -o hits \
		--probe 'do_filp_open *pathname a=pathname->name b=pathname->name+1 c=pathname->uptr:ustring d=pathname->name+2 e=pathname->name+3 f=pathname->uptr+1:ustring' \
		--filter 'pathname->name ~ "aaaa*"' sh -c "for i in 1 2 3; do cat $long 2>/dev/null; done; true"
	run -0 jq -c '.args | [.pathname.name, .pathname.uptr, .a, .b, .c, .d, .e, .f] | map(.[:256] == "a" * 256) | all' hits
	[[ ${lines[*]} == 'true true true' ]]
}

@test "a kernel probe tells a true zero from a bad pointer" {
	local banner
	banner=$(address_of linux_banner)
	# An error number, a list's poison, and a user address that is not mapped.
	local addresses=("$banner" "$(address_of empty_zero_page)" "$banner" ffffffffffffffea
		"$banner" dead000000000100 "$banner" 12345678 0)
	run -0 of_reads '+0($arg2):u8' addresses "${addresses[@]}"
	[[ $output == '76 0 76 bad 76 bad 76 bad null' ]]
	run -0 of_reads '+0($arg2):string' addresses "${addresses[@]:0:4}"
	matches '^"Linux version .*" "" "Linux version .*" bad$'
}

@test "a kernel probe reads a program's text up to the end of its mapping" {
	run -0 of_reads 'buf:ustring' edges
	[[ $output == "$(edge_texts)" ]]
}

@test "a kernel probe's values come whole from several records" {
	local i values=''
	for i in {1..10}; do values+=" t$i=+$i(\$arg2):string"; done
	sonde trace -q --engine tracefs --json -o hits --probe "vfs_read$values" --filter 'count == 4242' \
		"$(fetched)" addresses "$(address_of linux_banner)" dead000000000100
	run -0 jq -r '[.args[] | (. // "-")[:1]] | add' hits
	[[ ${lines[*]} == 'inux versi ----------' ]]
}
