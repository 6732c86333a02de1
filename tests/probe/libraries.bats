#!/usr/bin/env bats
# What sonde lists it also takes, on samples of real libraries; and it opens only plain files.
# shellcheck disable=SC2016 # $params and $vars are sonde's
load ../support/helpers

library() { realpath "$(g++ -print-file-name="$1")"; }

# Keeps about $1 lines, evenly spaced.
sample() { awk -v most="$1" '{ all[NR] = $0 } END { for (i = 1; i <= NR; i += int(NR / most) + 1) print all[i] }'; }

# defines_all BINARY SUFFIX: each line of the input, with the suffix, gives a definition.
defines_all() {
	local point arguments=()
	while read -r point; do
		arguments+=(-D "e${#arguments[@]}=$point$2")
	done
	((${#arguments[@]} > 20))
	sonde probe -q -x "$1" --max-probes 10000 "${arguments[@]}" >definitions
	(($(cut -d' ' -f1 definitions | sort -u | wc -l) == ${#arguments[@]} / 2))
}

@test "libc's exported functions take \$params by their public names" {
	local libc
	libc=$(library libc.so.6)
	need_libc_debug_info
	nm -D --defined-only "$libc" | awk '$2 ~ /[TWi]/ { sub(/@.*/, "", $3); print $3 }' | sort -u |
		sample 60 | defines_all "$libc" ' $params'
	(($(grep -c = definitions) > 40))
}

@test "a header's inline copy and an IFUNC's assembler take the parameters' names" {
	local libc
	libc=$(library libc.so.6)
	need_libc_debug_info
	run -0 sonde probe -x "$libc" -D 'getc_unlocked fp'
	run -0 sonde probe -x "$libc" -D 'strspn $params'
	matches '^(p:[^ ]+ [^ ]+ [a-z]+=%[^ ]+ [a-z]+=%[^ ]+.?)+$'
}

@test "names that -F lists are accepted: C, C++ and Rust" {
	local binary binaries=("$(library libc.so.6)" "$(library libstdc++.so.6)")
	! has_rust || binaries+=("$(build containers-rs rustc -g containers.rs)")
	for binary in "${binaries[@]}"; do
		sonde probe -x "$binary" -F | sample 30 | defines_all "$binary" ''
		sonde probe -x "$binary" -F --no-demangle --filter '*' | sample 15 | defines_all "$binary" ''
	done
}

@test "lines that -L numbers take a probe" {
	local compiler program
	for compiler in g++ clang++; do
		program=$(build "containers-$compiler-O2" "$compiler" -std=c++17 -g -O2 containers.cpp)
		sonde probe -x "$program" -L basic_string.h |
			awk '/^ ? ? ? ? ? ?[0-9]+  / { print "basic_string.h:" $1 }' | sample 30 |
			defines_all "$program" ' $vars'
	done
}

@test "a FIFO in place of a .dwo file is not opened" {
	mkdir objects
	(cd objects && gcc -g -gsplit-dwarf -c "$PROGRAMS/located.c" && gcc located.o -o ../program)
	run -0 sonde probe -x program -L main
	local place
	for place in located.dwo objects/located.dwo; do
		rm -f located.dwo objects/located.dwo
		mkfifo "$place"
		run timeout 20 "$SONDE" probe -x program -V main
		((status != 124))
		has 'split debug info located.dwo is missing'
	done
	mkfifo program.dwp
	run timeout 20 "$SONDE" probe -x program -V main
	has 'not in program.dwp'
}

@test "split debug info gives the same lines and variables" {
	local flags
	for flags in 'gcc -gdwarf-4' 'gcc -gdwarf-5' 'clang -gdwarf-4' 'clang -gdwarf-5'; do
		$flags -O2 -c "$PROGRAMS/stacks.c" -o whole.o
		$flags -O2 -c "$PROGRAMS/stacks.c" -o split.o -gsplit-dwarf
		gcc whole.o -o whole
		gcc split.o -o split
		sonde probe -x whole --max-probes 1000 -V 'stacks.c;*' >expected
		(($(wc -l <expected) > 100))
		sonde probe -x split --max-probes 1000 -V 'stacks.c;*' | diff expected -
	done
}
