#!/usr/bin/env bats
# Results and parameters whose places depend on more than their sizes.
# shellcheck disable=SC2016 # $retval is the probe language's
load ../support/helpers
load ../support/probed

@test "a C++ class is found in registers, or behind its address if it is not trivial" {
	need_bpf
	local compiler
	for compiler in g++ clang++; do
		run -0 shown -q --probe 'give_*%return $retval' --probe 'take plain.id owner' \
			--probe 'guard number' "$(build "passed-$compiler" $compiler -std=c++17 -O2 -g passed.cpp)"
		diff - <(echo "$output") <<-'END'
			retval=1
			retval=(2, true)
			retval={id = 3}
			retval={id = 4}
			retval={parts = [{id = 5}]}
			retval={a = 6, b = 7, c = 8}
			id=9 owner={id = 4}
			number=11
		END
	done
}

rust_build() { rustc --edition 2021 -O -g -C linker=cc passed.rs "${@: -2}"; }

@test "Rust's options and results are found, or said to be in doubt" {
	need_bpf
	need_x86
	need_command rustc
	run -0 shown -q --probe 'passed::give_*%return $retval' --probe 'passed::take last' \
		"$(build passed-rust rust_build "$(rustc --version)")"
	diff - <(echo "$output") <<-'END'
		retval=Some(7)
		retval=Some("text")
		retval=Some(8)
		retval=Err(9)
		retval=Ok(())
		retval=Ok("10")
		retval=<returned in a way that its type does not settle>
		retval=<returned in a way that its type does not settle>
		last="last"
	END
}
