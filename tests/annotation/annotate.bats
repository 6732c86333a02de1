#!/usr/bin/env bats
load ../support/helpers
load ../support/live
load ../support/views

clean_up() {
	close_terminal
	[[ -z ${server:-} ]] || kill "$server"
}

# use_annotated COMPILER: the program says that it was compiled in /gone. Its source is in ./src.
use_annotated() {
	need_perf_events
	need_command "$1"
	mkdir src
	cp "$PROGRAMS/annotated.cpp" src
	touch -d 2001-01-01 src/annotated.cpp
	cp "$(build "annotated-$1" "$1" -O1 -gdwarf-5 -Wl,--build-id \
		"-fdebug-prefix-map=$PROGRAMS=/gone" annotated.cpp)" app
	sonde record -q -g -m 32M -e page-faults:u -c 1 ./app
}

# sample_in LIBRARY FUNCTION: writes one.data, with a sample at the function's start.
sample_in() {
	python3 "$PROGRAMS/one_sample.py" "$PWD/$1" "0x$(nm "$1" | sed -n "s/ T $2\$//p")" >one.data
}

annotate() { sonde annotate --source-map /gone=src "$@"; }

@test "lines and instructions have their samples, with inlined calls, labels and callees" {
	use_annotated g++
	run -0 annotate fill
	lacks Warning
	has "(400 samples) in app: void store::fill<int>(char volatile*, int)"
	matches "Hottest lines
 +75.00 \| annotated.cpp:29  \*page = 1; // fill's fault
 +25.00 \| annotated.cpp:31  mark\(page\);"
	matches "within inlined calls
 +25.00 \| annotated.cpp:16 .*\[inlined (store::)?mark"
	matches "mark's fault  \[inlined [^]]*\]
( +0.00 :[^
]*
)* +25.00 : +[0-9a-f]+:  [a-z]"
	local address label
	read -r address label < <(sed -n 's/.*0x\([0-9a-f]*\) <\(L[0-9]*\)>$/\1 \2/p' <<<"$output")
	[[ $(sed -n "/: $label:\$/,\$p" <<<"$output" | grep -m1 '^ *[0-9]') == *" $address:"* ]]

	run -0 annotate --children -n -l -P -s 'store::fill<int>'
	matches " 100 +0 : [^
]*# most samples in <store::far\(char volatile\*\)> // /gone/annotated.cpp:32"
	run -0 annotate --children --no-source main
	matches " 0.00 : [^
]*<void store::fill<int>"
	lacks annotated.cpp
}

@test "instructions are where objdump has them, and have the samples that script shows" {
	use_annotated g++
	local name=_ZN5store4fillIiEEvPVcT_ start
	annotate -n --no-source "$name" | awk '$3 ~ /^[0-9a-f]+:$/ { print $3, $1 }' >ours
	diff <(cut -d ' ' -f 1 ours) <(objdump --disassemble="$name" --insn-width=16 app |
		awk '/^ +[0-9a-f]+:/ { print $1 }')
	start=0x$(head -n 1 ours | cut -d : -f 1)
	diff <(grep -v ' 0$' ours) <(sonde script -G -F ip,sym,symoff --no-demangle |
		sed -n "s/.*$name+//p" | sort | uniq -c | while read -r count offset; do
		printf '%x: %d\n' $((start + offset)) "$count"
	done | sort)
}

@test "--source-only, an inlined function by name, and all functions by heat" {
	use_annotated g++
	run -0 annotate --source-only --children store::fill
	matches "60.00% +60.00% +29 +\*page = 1"
	matches "20.00% +0.00% +31 +mark\(page\)"
	matches "20.00% +0.00% +32 +hook\("
	lacks Disassembly
	run -0 annotate mark
	matches "\(100 samples\) in app: .*mark.* \(inlined\)"
	has ": in <void store::fill<int>"
	lacks "fill's fault"
	run -0 annotate -d app --percent-limit 5
	[[ $(grep -o '[0-9]* samples) in app: [a-z :]*' <<<"$output" | xargs) == \
		"400 samples) in app: void store::fill 100 samples) in app: store::far" ]]
}

@test "narrowing chooses among a function's samples, and folds callees into their calls" {
	use_annotated g++
	run -0 annotate -n --ignore mark fill
	has "(300 samples)"
	run -0 annotate -n --fold far fill
	has "(500 samples)"
	matches " 100 : +[0-9a-f]+:  (call|bl|bctrl|basr)"
	run -0 annotate --short-names --children main
	has "<store::fill>"
}

@test "a source file that is missing, newer or different is said to be" {
	use_annotated clang++
	run -0 sonde annotate fill
	has "Warning: /gone/annotated.cpp was not found"
	matches $'75.00 \\| annotated.cpp:29\n'
	run -0 sonde annotate --source-map /go=src fill
	has "was not found"
	touch -d tomorrow src/annotated.cpp
	run -0 annotate fill
	lacks Warning
	cp -r src original
	sed -i $'s/fill.s fault/\033[7m/' src/annotated.cpp
	run -0 annotate fill
	has "Warning: src/annotated.cpp differs from the file that was compiled"
	has '// \x1b[7m'
	run -0 annotate --source-map /gone/=original fill
	lacks Warning

	rm -r src
	use_annotated g++
	touch -d tomorrow src/annotated.cpp
	run -0 annotate fill
	has "Warning: src/annotated.cpp is newer than the program"
}

@test "debuginfod gives the source, if the one at hand differs" {
	use_annotated clang++
	local folder
	folder=served/buildid/$(id_of app)/source/gone
	mkdir -p "$folder"
	cp src/annotated.cpp "$folder"
	echo >src/annotated.cpp
	serve
	run -0 annotate -d app fill
	has "fill's fault"
	lacks Warning
}

@test "what cannot be annotated is refused, with the reason" {
	use_annotated g++
	run -254 sonde annotate fil
	has "perf.data has no samples in 'fil'"
	run -129 sonde annotate --objdump x
	has "--objdump"
	run -129 sonde annotate --source-map /gone
	run -129 sonde annotate -M motorola
	rm -r app .debug
	run -254 sonde annotate -d app
	has "no samples in a known function"
}

@test "a recording of any architecture is annotated" {
	local triple
	for triple in i686 aarch64 powerpc64le s390x; do
		need_command "$triple-linux-gnu-gcc"
	done
	printf '%s\n' 'static __attribute__((noinline)) void step(volatile int *p) { ++*p; }' \
		'void loop(volatile int *p) { while (*p) step(p); *p = 1; }' >loop.c
	for triple in i686:calll aarch64:bl powerpc64le:bl s390x:brasl; do
		"${triple%:*}-linux-gnu-gcc" -O1 -g -shared -fPIC -nostdlib loop.c -o loop.so
		sample_in loop.so loop
		run -0 sonde annotate -i - loop <one.data
		has "100.00 | loop.c:2  void loop("
		matches " ${triple#*:} +[^<]*<step[+>]"
		matches "0x[0-9a-f]+ <L1>"
	done
}

@test "a variable is named, but no number that only looks like its address" {
	[[ $HOSTTYPE == x86_64 ]] || skip "needs x86-64"
	echo 'static char table[1 << 16]; char *get(void) { return table; }
		long scale(long n) { return n * 8 + 0x8000; }' >data.c
	gcc -O1 -g -shared -fPIC -nostdlib "-fdebug-prefix-map=$PWD=build" data.c -o data.so
	mkdir -p moved/build && mv data.c moved/build
	sample_in data.so get
	run -0 sonde annotate -i - --source-map .=moved <one.data
	has "# <table>"
	has "static char table"
	sample_in data.so scale
	run -0 sonde annotate -i - --no-source <one.data
	has 0x8000
	lacks table
}

@test "the browser annotates a row, and leads into callees and back" {
	use_annotated g++
	in_terminal "$SONDE" report --source-map /gone=src -d app -S main
	shows 'a annotate'
	press a
	shows '^[0-9.]+% of .* in app: main'
	press Enter
	shows 'in app: void store::fill<int>'
	shows '60.00 +60.00 : '
	press s
	shows "60.00% +60.00% +29 .*fill's fault"
	press Down Down Enter
	shows 'in app: .*mark.* \(inlined\)'
	press q Down Enter
	shows 'in app: store::far'
	press Enter
	shows 'calls nothing that has samples'
	press q q q
	shows 'a annotate'
	press q
	ends_cleanly 0
}

@test "on a terminal, annotate opens the function, and leaving it quits" {
	use_annotated g++
	in_terminal "$SONDE" annotate fill
	shows '75.00 : '
	press q
	ends_cleanly 0
}
