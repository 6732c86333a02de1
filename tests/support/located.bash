# What the tests of finding and keeping files share. Each works on ./app, from located.c.
# shellcheck shell=bash

# make_app [COMPILER-ARG...]
make_app() {
	local name="located$*"
	rm -f app
	cp "$(build "${name//[^a-zA-Z0-9]/_}" gcc -O1 -g "$@" located.c)" app
}

# record_app [ARG...]
record_app() {
	need_perf_events
	sonde record -q -g -e cpu-clock:u -c 1000000 "$@" ./app
}

# Moves app's symbols and DWARF to the file named.
split_app() {
	mkdir -p "$(dirname "$1")"
	objcopy --only-keep-debug app "$1"
	strip app
}

# These take the arguments of script.
# shellcheck disable=SC2120
shows_source() {
	run -0 sonde script -F ip,sym,srcline "$@"
	has hidden_spin && has inner_step && matches 'located\.c:1[56]'
}

# shellcheck disable=SC2120
shows_nothing() {
	run -0 sonde script -F ip,sym,srcline "$@"
	has '[unknown]' && lacks hidden_spin && lacks inner_step
}
