#!/usr/bin/env bats
# Values that each architecture passes in its own way. tests/run-arch runs these on the others.
# shellcheck disable=SC2016 # $retval is the probe language's
load ../support/helpers

# A probe, and its values in tests/programs/abi.c.
ROWS=(
	'narrow c u s w i global' 'c=-5 u=250 s=-300 w=65000 i=-70000 global=-77'
	'stacked a h tiny number little' 'a=1 h=8 tiny=-9 number=-100000 little=-11'
	'mixed first second' 'first=-21 second=22'
	'small_structs b=two.b:u8 a=three.a:u8 x=pair.x:u32 after' 'b=32 a=33 x=36 after=38'
	'large_structs y=triple.y:u32 z=triple.z:u32 last=large.last after' 'y=42 z=43 last=-45 after=46'
	'hidden_floats between after' 'between=47 after=48'
	'bitfields flags->low flags->three flags->straddling flags->wide'
	'low=1 three=5 straddling=2748 wide=78187493530'
	'bitfields_by_value three=flags.three wide=flags.wide' 'three=5 wide=78187493530'
	'give_char%return r=$retval:s8' 'r=-51'
	'give_int%return r=$retval:s32 global' 'r=-52 global=-77'
	'give_text%return r=$retval:string' 'r="result"'
	'give_large n' 'n=53'
	'chosen n' 'n=54'
)

abi() { build "abi-$1" gcc "-$1" -g abi.c; }

# Prints each line of NAME=VALUE words with its numbers in decimal.
in_decimal() {
	local words word line
	while read -ra words; do
		line=()
		for word in "${words[@]}"; do
			[[ $word != *=0x* ]] || word=${word%%=*}=$((${word#*=}))
			[[ $word != *=* ]] || line+=("$word")
		done
		echo "${line[*]}"
	done
}

# same_lines EXPECTED: as $output, in any order.
# shellcheck disable=SC2154 # run sets output
same_lines() { diff <(sort <<<"$1") <(sort <<<"$output"); }

check_probes() {
	local i probes=() expected=''
	for ((i = 0; i < ${#ROWS[@]}; i += 2)); do
		probes+=(-a "$GROUP:row$i=${ROWS[i]}")
		expected+=${expected:+$'\n'}${ROWS[i + 1]}
	done
	sonde probe -x "$1" "${probes[@]}"
	sonde record -q -N -e "$GROUP:*" "$1"
	output=$(sonde script -F trace | in_decimal)
	same_lines "$expected"
}

# bats test_tags=arch
@test "probe reads arguments, structs, bitfields and results of optimised code" {
	need_uprobes
	check_probes "$(abi O2)"
}

# bats test_tags=long
@test "probe reads the same at -O0, before the prologue has stored anything" {
	need_uprobes
	check_probes "$(abi O0)"
}

# bats test_tags=arch
@test "trace reads whole structs, signed bitfields and typed results" {
	need_uprobes
	local level probe probes=()
	for probe in 'stacked tiny number little' 'small_structs three pair' \
		'large_structs triple large' 'bitfields_by_value flags' 'bitfields n=flags->negative' \
		'give_char%return r=$retval' 'give_int%return r=$retval' 'give_text%return r=$retval'; do
		probes+=(--probe "$probe")
	done
	for level in O2 O0; do
		output=$(sonde trace --json "${probes[@]}" "$(abi $level)" | jq -c .args)
		same_lines '{"tiny":-9,"number":-100000,"little":-11}
{"three":{"a":33,"b":34,"c":-35},"pair":{"x":36,"y":-37}}
{"triple":{"x":41,"y":42,"z":43},"large":{"first":44,"middle":[0,0,0],"last":-45}}
{"flags":{"low":1,"three":5,"negative":-3,"straddling":2748,"wide":78187493530}}
{"n":-3}
{"r":-51}
{"r":-52}
{"r":"result"}'
	done
}

@test "ms_abi, regparm and register parameters are read where they are" {
	need_uprobes
	[[ $(uname -m) == x86_64 ]] || skip "these conventions are x86's"
	local compiler level program
	for compiler in gcc i686-linux-gnu-gcc; do
		need_command $compiler
		for level in O0 O2; do
			program=$(build "conventions-$compiler-$level" $compiler -$level -g -static conventions.c)
			"$program" || skip "needs a kernel that runs 32-bit programs"
			output=$(sonde trace --json --probe 'unusual $params' --probe 'shuffled $params' "$program" |
				jq -c .args)
			same_lines '{"a":1,"b":2,"c":3,"d":4,"e":5}
{"a":6,"b":7,"c":8}'
		done
	done
}

@test "a 32-bit library's variable, which the loader may move, is not read where it was" {
	[[ $(uname -m) == x86_64 ]] || skip "needs x86's 32-bit programs"
	need_command i686-linux-gnu-gcc
	i686-linux-gnu-gcc -g -O2 -shared -fPIC -xc - -o level.so <<<'int level; int get(void) { return level; }'
	run ! sonde probe -x level.so -D 'get level'
	has 'behind a 32-bit pointer'
}
