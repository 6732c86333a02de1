# What names mean in trace: files, thread-locals, errno, $caller and a marker's arguments.
# shellcheck disable=SC2016 # $caller and its like are sonde's
load ../support/helpers
load ../support/live
load ../support/probed

# args ARG...: the values of all hits, on one line.
args() { sonde trace -q --json "$@" | jq -c '[.args[]]' | paste -sd' '; }

# library NAME [COMPILER-ARG...]
library() { build "$1" gcc -O2 -g -fPIC -shared -DLIBRARY "${@:2}" locals.c; }

# Makes ./linked, which needs ./libwork.so.1.
make_linked() {
	cp "$(library libwork.so.1 -Wl,-soname,libwork.so.1)" .
	gcc -O2 -g -pthread -DLINKED "$PROGRAMS/locals.c" libwork.so.1 -Wl,-rpath,"$PWD" -o linked
}

@test "-x takes the short name of a file of the target" {
	need_uprobes
	make_linked
	mkdir elsewhere && cp libwork.so.1 elsewhere/libwork.so.2 && cd elsewhere
	run -0 args -x libwork --probe 'library_work number' -x libwork.so.1 --probe 'library_work number' \
		-x linked --probe 'try_open number' ../linked
	[[ $output == '[1] [1] [1] [2] [2] [2]' ]]
	run -0 args -x libwork.so.2 --probe library_work ../linked
	[[ -z $output ]]
	run -255 sonde trace -x libwor --probe library_work ../linked
	has "no program or library named 'libwor'" && has 'libwork.so.1, linked'
	cp "$(library libwork-plain.so)" ../libwork.so.4
	ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD="${PWD%/*}/libwork.so.4" \
		run -255 sonde trace -x libwork --probe library_work ../linked
	matches "'libwork' could be .*libwork.so.4 or .*libwork.so.1"
}

@test "--debug-dir gives a probe its variables" {
	need_uprobes
	cp "$(probed)" app
	mkdir symbols && objcopy --only-keep-debug app symbols/app.debug && strip app
	run -0 args --debug-dir symbols --probe 'say after' ./app strings
	has '[1] [2]'
}
