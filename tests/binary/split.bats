#!/usr/bin/env bats
# Debug info that -gsplit-dwarf left in .dwo files, and the packages that are made of those.
# shellcheck disable=SC2016 # $vars and its like are sonde's
load ../support/helpers
load ../support/live
load ../support/located
load ../support/probed

LINE=two_units.cpp:40

# make_units COMPILER [ARG...]: builds ./units, with its .dwo files in objects/.
make_units() {
	rm -rf objects units units.dwp
	mkdir objects
	local unit
	for unit in 1 2; do
		(cd objects && "$@" -O2 -DUNIT=$unit -c "$PROGRAMS/two_units.cpp" -o $unit.o)
	done
	gcc objects/[12].o -o units
}

pack() { "$1" objects/[12].dwo -o units.dwp && rm objects/[12].dwo; }

definitions() {
	sonde probe -x units -D 'second order->item.weight order->kind extra total' -D 'add amount' \
		-D "$LINE sum" -D 'first%return $retval' 2>&1
}

# reads_alike PACKER COMPILER [ARG...]: whole, split and packed, it gives the same probes.
reads_alike() {
	need_command "$1"
	need_command "$2"
	make_units "${@:2}"
	run -0 definitions
	has 'weight=+4(%di):s32'
	local whole=$output
	make_units "${@:2}" -gsplit-dwarf
	diff <(echo "$whole") <(definitions)
	pack "$1"
	diff <(echo "$whole") <(definitions)
}

@test "gcc's .dwo files and packages, with type units" {
	reads_alike dwp g++ -gdwarf-4 -fdebug-types-section
	make_units g++ -gdwarf-5 -fdebug-types-section -gsplit-dwarf
	run -0 definitions
	has 'weight=+4(%di):s32'
}

@test "clang's .dwo files and packages, with type units and inlined calls in skeletons" {
	reads_alike llvm-dwp clang++ -gdwarf-5 -fdebug-types-section
	reads_alike llvm-dwp clang++ -gdwarf-4 -fdebug-types-section -fsplit-dwarf-inlining
}

@test "values come from a package, with types that another unit brought" {
	need_uprobes
	need_command dwp
	make_units g++ -gdwarf-4 -fdebug-types-section -gsplit-dwarf
	pack dwp
	run -0 json .args -q --probe 'second *order extra' ./units
	[[ $output == '{"order":{"id":1,"item":{"weight":5},"kind":"RUSH"},"extra":7}' ]]
}

@test "a package is found under --debug-dir, and one of another build is not used" {
	need_command dwp
	make_units g++ -gdwarf-4 -gsplit-dwarf -Dextra=other
	pack dwp
	mv units.dwp stale
	make_units g++ -gdwarf-4 -gsplit-dwarf
	pack dwp
	install -D units.dwp given/units.dwp
	mv stale units.dwp
	run ! sonde probe -x units -D 'second extra'
	has 'split debug info 2.dwo is missing or of another build, and not in units.dwp'
	run -0 sonde probe -x units --debug-dir given -D 'second extra'
	has 'extra=%si:s32'
}

@test "without its .dwo file a line can be probed, but has no variables" {
	make_units g++ -g -gsplit-dwarf
	local place
	place=$(sonde probe -x units -D $LINE)
	rm objects/*.dwo
	run -0 sonde probe -x units -D $LINE
	has "$place"
	run ! sonde probe -x units -D "$LINE sum"
}

@test "a recording shows inlined frames from a package" {
	need_command dwp
	gcc -O1 -gdwarf-4 -gsplit-dwarf -c "$PROGRAMS/located.c"
	gcc located.o -o app
	dwp located.dwo -o app.dwp
	rm located.dwo
	record_app
	shows_source
	rm app
	shows_source
}
