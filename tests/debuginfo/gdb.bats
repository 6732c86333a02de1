#!/usr/bin/env bats
# Values against gdb's, and hits against what programs are known to do.
# For a wider run: SONDE_SEED=100 SONDE_SEEDS=20 BATS_TEST_TIMEOUT=3600 make test TESTS=gdb
load ../support/helpers

FIRST=${SONDE_SEED:-1}
COUNT=${SONDE_SEEDS:-1}

# check JOB ARG...: see oracle/check.py.
check() {
	need_uprobes
	need_command gdb
	run -0 python3 -B "$ROOT/tests/oracle/check.py" "$@"
}

# values_agree SEED COMPILER...
values_agree() {
	check values $((FIRST + $1)) "$COUNT" "${@:2}"
	matches '[0-9]{2} probe: equal'
	matches '[0-9]{3} trace: equal'
}

@test "values are gdb's: gcc -O0, DWARF 2" { values_agree 1000 gcc -O0 -gdwarf-2; }
@test "values are gdb's: gcc -O2, DWARF 5" { values_agree 2000 gcc -O2 -gdwarf-5; }
@test "values are gdb's: gcc -Os with LTO, DWARF 3" { values_agree 3000 gcc -Os -flto -gdwarf-3; }
@test "values are gdb's: clang -O1, DWARF 4, split" { values_agree 4000 clang -O1 -gdwarf-4 -gsplit-dwarf; }
@test "values are gdb's: clang -O3, DWARF 5" { values_agree 5000 clang -O3 -gdwarf-5; }

@test "values are gdb's: C++ strings, vectors and references" {
	local program
	program=$(build containers-cpp g++ -std=c++17 -g -O1 containers.cpp)
	check program "$program" 'weigh;* count;*' "$program"
	matches '[0-9]{3} trace: equal'
}

@test "values are gdb's: Rust strings, slices and vectors" {
	local program printers
	need_rust
	program=$(build containers-rs rustc -g containers.rs)
	printers=$(rustc --print sysroot)/lib/rustlib/etc
	PYTHONPATH=$printers check program "$program" 'containers::weigh;* containers::count;*' \
		"$program" -d "$printers" -iex "add-auto-load-safe-path $printers"
	matches '[0-9]{3} trace: equal'
}

# From -O2 on, a compiler may merge or unroll code and leave no record of a copy.
@test "each call and each line is hit once, with the values that were passed" {
	check lines "$FIRST" "$COUNT" gcc -g -O1
	has 'lines: counted'
	check lines "$FIRST" "$COUNT" clang -g -O0
	has 'parameters: shown'
}

@test "each call is hit once, in inlined, cloned and split functions" {
	check calls 5 1 gcc -g -O3
	has '6 calls: counted'
	check calls 4 1 gcc -g -O2 -flto
	has '6 calls: counted'
}

@test "a line is hit once in a clone that LTO left without statement marks" {
	check lines 1 1 gcc -g -O2 -flto
	has 'lines: counted'
}

@test "no parameter is read from where clang would have put it, had it kept the others" {
	need_uprobes
	cat >dropped.c <<-'END'
		void *volatile escaped;
		volatile int source = 5;
		__attribute__((noinline)) static int take(int unused, int kept, int other)
		{
			escaped = &kept;
			return other;
		}
		int main(void) { return take(1, source, source + 1) != 6; }
	END
	clang -g -O2 dropped.c -o dropped
	sonde trace --json -o hits --probe 'take kept other' -- ./dropped
	jq -e '.args | (.kept // 5) == 5 and .other == 6' hits
}

@test "parameters are right at entry, whatever is passed before them" {
	need_uprobes
	local compiler program
	for compiler in 'gcc -O0' 'gcc -O2' 'clang -O2' 'clang++ -xc++ -O0'; do
		# shellcheck disable=SC2086 # the compiler and its flags
		program=$(build "passing${compiler// /}" $compiler -g -w -Wno-psabi passing.c)
		sonde trace --json -o hits --probe 'all=[tlg][ai][ktv]e_* before after' -x "$program" -- "$program"
		run -0 jq -rs 'map(select(.args != {before: 11, after: 77}).function), length >= 55' hits
		[[ $output == $'[]\ntrue' ]]
	done
}

@test "a pair that Rust returns is not read as C would pack it" {
	need_uprobes
	need_rust
	cat >pair.rs <<-'END'
		#[inline(never)]
		fn both(n: u32) -> (u32, u32) { (n, n + 1) }
		fn main() { both(5); }
	END
	rustc -g pair.rs
	# shellcheck disable=SC2016 # $retval is sonde's
	sonde trace --json -o hits --probe 'pair::both%return $retval' -- ./pair
	jq -e '.args | has("retval") and (.retval.__1 // 6) == 6' hits
}
