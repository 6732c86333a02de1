#!/usr/bin/env bats
# The DWARF of tests/programs/tangled.S must cost neither the stack, nor much time or memory.
# shellcheck disable=SC2016 # $vars is the probe language's
load ../support/helpers

# A sanitizer needs more addresses than any useful limit leaves.
limited() (
	ulimit -t 20 -s 1024
	! (ulimit -v 1000000 && sonde version) &>/dev/null || ulimit -v 1000000
	sonde probe -x "$(build tangled gcc tangled.S)" "$@"
)

# The variable beside the damage is still read.
survives() {
	run -0 limited -V "$1" --externs
	has sound
	run -0 limited -D "$1 \$vars"
	has 'sound=\7:s32'
}

@test "types and abstract origins that lead back to themselves" {
	survives circles
	run -234 limited -D 'circles in_itself.absent'
	has 'has no member absent'
}

@test "a parameter of countless empty arrays" {
	survives wide
}

@test "packs and blocks that are nested without end" {
	survives deep
}

@test "entries that are both children and siblings" {
	survives siblings
}

@test "a location of many pieces that points at itself" {
	survives pieces
}

@test "a long chain of pointer types has names of a bounded size" {
	local i stars
	stars=$(printf '*%.0s' {1..50})
	{
		echo 'extern int v0;'
		for i in {1..200}; do echo "extern __typeof__(v$((i - 1))) $stars v$i;"; done
		echo "int f($(for i in {1..200}; do echo "__typeof__(v$i) p$i,"; done) int n) { return n; }"
		echo 'int main(void) {}'
	} >chain.c
	gcc -w -g chain.c -o chain
	run -0 sonde probe -x chain -V f
	has "int$stars	p1"
	has '*...	p200'
	(($(wc -L <<<"$output") < 4200))
}

@test "many units that share one long table of abbreviations" {
	cat >shared.s <<'END'
	.section .debug_abbrev
table:	.byte 1, 0x11, 1, 0, 0, 2, 0x34, 0, 3, 8, 0x49, 0x11, 0x1c, 0xb, 0, 0
	.byte 3, 0x24, 0, 3, 8, 0xb, 0xb, 0x3e, 0xb, 0, 0, 4, 0x2e, 0
	.rept 200000
	.byte 0x3b, 0xb
	.endr
	.byte 0, 0, 0
	.macro unit name
	.long 2f - 1f
1:	.short 4
	.long table
	.byte 8, 1, 3
	.asciz "int"
	.byte 4, 5, 2
	.asciz "\name"
	.byte 12, 42, 0
2:
	.endm
	.section .debug_info
	.rept 30000
	unit other
	.endr
	unit wanted
END
	gcc -g "$PROGRAMS/located.c" shared.s -o shared
	run -0 bash -c 'ulimit -t 20 && exec "$@"' - "$SONDE" probe -x shared -D 'main wanted'
	has 'wanted=\42:s32'
}
