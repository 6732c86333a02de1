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

loader() { build locals gcc -O2 -g -pthread locals.c; }
marked() { build marked gcc -O2 -g marked.c; }

@test "a program's thread-locals and errno are each thread's own, and are read at the exit" {
	need_bpf
	local program
	for program in "$(loader)" "$(build locals-static gcc -O2 -g -pthread -static -DSTATIC locals.c)"; do
		run -0 args --probe 'try_open%return own_number small errno' "$program"
		[[ $output == '[1,"b",2] [2,"c",20]' ]]
	done
	run -0 args --probe 'try_open number errno@return' --filter 'errno@return == ENOTDIR' "$(loader)"
	[[ $output == '[2,20]' ]]
}

@test "errno needs no debug info, and is found from any file" {
	need_bpf
	make_linked
	strip -g linked libwork.so.1
	run -0 args --probe 'try_open%return errno' --probe 'library_work%return errno' ./linked
	[[ $output == '[2] [31] [20] [32]' ]]
	run -0 args -x libc --probe 'open64%return errno' --filter 'errno != ENOENT' ./linked
	[[ $output == '[20]' ]]
	run -0 sonde trace --probe 'try_open%return errno' ./linked
	has 'errno=2 <ENOENT>'
	run ! sonde trace --probe 'try_open%return errno' --filter '$retval < 0' ./linked
	has 'never holds'
}

@test "a library's thread-locals are found under each model, and are unavailable until allocated" {
	need_bpf
	local model path
	for model in global-dynamic initial-exec descriptors; do
		local flag=-ftls-model=$model
		[[ $model != descriptors ]] || flag=-mtls-dialect=gnu2
		[[ $model != descriptors || $HOSTTYPE == x86_64 ]] || continue
		path=$(library "lib$model.so" "$flag")
		run -0 args -x "$path" --probe 'library_idle shared_count own_state.depth' "$(loader)" "$path"
		if [[ $model == global-dynamic ]]; then
			[[ $output == '[null,null] [101,201] [null,null] [102,202]' ]]
		else
			[[ $output == '[7,0] [101,201] [7,0] [102,202]' ]]
		fi
	done
	GLIBC_TUNABLES=glibc.rtld.optional_static_tls=0 run -0 args -x "$path" \
		--probe 'library_idle shared_count' --filter number "$(loader)" "$path"
	[[ $output == '[101] [102]' ]]
}

@test "another file's variables are found by name" {
	need_bpf
	make_linked
	run -0 args --probe 'finish shared_count shared_total' ./linked
	[[ $output == '[101,55] [102,55]' ]]
}

@test "without BPF, a thread-local is unavailable, and the reason says so" {
	need_uprobes && need_x86
	run -0 sonde trace --engine tracefs --probe 'finish own_number errno' "$(loader)"
	matches 'own_number=<[^>]*BPF[^>]*> errno=<[^>]*BPF'
}

@test "a marker's arguments are text where they are strings, and take casts" {
	need_uprobes
	local engine
	for engine in auto tracefs; do
		run -0 args --engine $engine --probe '%sdt_marked:start' "$(marked)"
		matches '^\["x",[0-9]+,1,"backup"\] \["SELECT 1",[0-9]+,8,"backup"\]$'
	done
	run -0 args --probe '%sdt_marked:start ((struct job *)$arg2)->letter n=(arg4 - arg4 + 3)' \
		--filter 'arg1 ~ "SEL*" && arg4 == "backup"' "$(marked)"
	[[ $output == '[65,3]' ]]
	strip -o bare "$(marked)"
	run -0 args --probe '%sdt_marked:start arg1 arg2 (char *)$arg1 arg4:x64' ./bare
	matches '^\[[0-9]+,[0-9]+,"x","0x[0-9a-f]+"\] \["SELECT 1",[0-9]+,"SELECT 1","0x'
	run -255 sonde trace --probe '%sdt_marked:start $arg5' ./bare
	has 'has 4 arguments'
}

@test "\$caller of an inlined copy is the function that it was inlined into" {
	need_uprobes
	run -0 args --probe 'leaf number $caller' --probe 'outer $caller' "$(marked)"
	has '["main"]' && has '[1,"middle"]' && has '[2,"outer"]'
}

@test "the first calls that end through a pointer or an IFUNC have their results" {
	need_uprobes
	gcc -O2 -g "$PROGRAMS/tail_calls.c" -o whole
	gcc -O2 -g -DLIBRARY -shared -fPIC "$PROGRAMS/tail_calls.c" -o libapply.so
	gcc -O2 -g -DCALLER "$PROGRAMS/tail_calls.c" ./libapply.so -o by-stub
	gcc -O2 -g -DCALLER -fno-plt "$PROGRAMS/tail_calls.c" ./libapply.so -o by-slot
	local program
	for program in whole by-stub by-slot; do
		run -0 args --probe 'apply%return $retval' --probe 'measure%return $retval' \
			--probe 'strdup%return $retval:string' ./$program
		[[ $output == '[2] [7] ["copied"] [6]' ]]
	done
}
