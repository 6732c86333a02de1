# The rows of tests/cases: small programs and probes whose right answers are known.
load ../support/helpers

rows() {
	need_uprobes
	[[ $(uname -m) == x86_64 ]] || skip "the rows name x86-64's registers"
	run -0 "$ROOT/tests/cases/run" "$SONDE" "$ROOT/tests/cases" "$1"
	matches $'\n[1-9][0-9]* passed, 0 failed$'
}

@test "values that the kernel can fetch are right" { rows val-; }
@test "values that sonde computes are right" { rows eval-; }
@test "LTO, split DWARF, dwz, debuglink and lld change no value" { rows build-; }
@test "a name means each call once" { rows site-; }
@test "C++ functions go by their names" { rows cxx-; }
@test "Rust functions go by their names" { need_rust && rows rust-; }
@test "stacks are true" { rows stack-; }
