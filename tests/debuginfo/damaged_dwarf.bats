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
