#!/usr/bin/env bats
# The C rows of tests/cases, in a guest of another architecture.
load ../../support/helpers

rows() {
	local -A first_argument=([aarch64]=x0 [ppc64le]=gpr3 [s390x]=r2)
	local edits=(-e '/\tnames\./d' -e "s/%di/%${first_argument[$(uname -m)]}/")
	[[ $(uname -m) != s390x ]] || edits+=(-e 's/ -fuse-ld=lld//') # lld 14 has no such target
	# Any uprobe on a compare loses its condition code in this guest, and `lookup` starts with one.
	[[ $(uname -m) != s390x ]] || edits+=(-e '/lookup%return/s/-O2/-O0/')
	[[ $(uname -m) != ppc64le ]] || edits+=(-e 's/ < _start//') # it jumps, and leaves no frame
	cp -r "$ROOT/tests/cases" .
	sed -i "${edits[@]}" cases/cases.tsv
	run -0 cases/run "$SONDE" cases "$1"
	matches $'\n[1-9][0-9]* passed, 0 failed$'
}

@test "values that the kernel can fetch are right" { rows val-; }
@test "values that sonde computes are right" { rows eval-; }
@test "LTO, split DWARF, dwz, debuglink and clang change no value" { rows build-; }
@test "a name means each call once" { rows site-; }
@test "the cases' stacks are true" { rows stack-; }
