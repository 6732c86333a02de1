#!/usr/bin/env bats
# Stacks, against chains of calls known by construction and against gdb.
load ../support/helpers
load ../support/live

CC=${CC:-gcc}
MACHINE=$(uname -m)
# A libc without symbols has a nameless frame. ppc64's _start jumps, and leaves none.
ROOT_FRAMES='(\[unknown\] |__libc_start_call_main )(generic_start_main )?__libc_start_main[^ ]*( _start)?'

# program NAME [FLAG...]
program() { build "stacks-$1" "$CC" -O2 -g -pthread stacks.c "${@:2}"; }

# One line a sample: the given field of each of its frames.
frames() {
	sonde script -F ip,sym "${@:2}" |
		awk -v field="$1" 'NF { printf "%s ", $field; open = 1; next } open { print ""; open = 0 }' |
		sed 's/ $//'
}

take() { sonde record -e page-faults:u -c1 "${STACKS[@]:--g}" "$@"; }

# scene PROGRAM SCENE: sets $output to the names in the stack of `here`.
scene() {
	take -q -- "$@" >/dev/null
	output=$(frames 2 | grep '^here' | uniq)
	echo "$output"
}

every_scene() {
	scene "$1" plain && matches "^here inner plain main $ROOT_FRAMES$" &&
		scene "$1" callback && matches "^here compare .*qsort.* callback main $ROOT_FRAMES$" &&
		scene "$1" signalled && matches "^here handler [^ ]+ crash signalled main $ROOT_FRAMES$" &&
		scene "$1" fatal && matches "^here die fatal main $ROOT_FRAMES$" &&
		scene "$1" deep && matches "^here (descend ){40}deep main $ROOT_FRAMES$"
}

@test "stacks are whole without frame pointers" {
	every_scene "$(program plain -fomit-frame-pointer)"
}

@test "stacks are whole at -O0, by .debug_frame, in a static program and after lld" {
	every_scene "$(program O0 -O0)"
	every_scene "$(program debug-frame -fno-asynchronous-unwind-tables -fno-unwind-tables)"
	every_scene "$(program static -static)"
	need_command ld.lld
	[[ $MACHINE != s390x ]] || return 0 # lld 14 has no such target
	every_scene "$(program lld -fuse-ld=lld)"
}

@test "a 32-bit x86 program has whole stacks, through its own vDSO too" {
	need_command i686-linux-gnu-gcc
	local program libraries=/usr/i686-linux-gnu/lib
	program=$(CC=i686-linux-gnu-gcc program i386 -Wl,-rpath=$libraries,-I$libraries/ld-linux.so.2)
	"$program" plain || skip "needs a kernel that runs 32-bit programs"
	every_scene "$program"
	take -q "$program" vdso
	frames 2 | grep -E "clock_gettime[^ ]* vdso main $ROOT_FRAMES$"
}

@test "a stripped Go program has names and whole stacks" {
	need_command go
	export GOCACHE=$XDG_CACHE_HOME/go-build
	go build -ldflags='-s -w' -o app "$PROGRAMS/stacks.go"
	take -q ./app
	frames 2 | grep -Ex 'main.here main.inner main.worker (main.main[^ ]* )?runtime.goexit'
}

@test ".debug_frame is read from a separate debug file" {
	cp "$(program debug-frame -fno-asynchronous-unwind-tables -fno-unwind-tables)" app
	objcopy --only-keep-debug app app.debug
	objcopy --strip-all --add-gnu-debuglink=app.debug app
	scene ./app plain
	matches "^here inner plain main $ROOT_FRAMES$"
}

@test "code without CFI is unwound by frame pointers, and marked as cut without those" {
	local bare=(-g0 -fno-asynchronous-unwind-tables -fno-unwind-tables)
	[[ $MACHINE != s390x ]] || skip "s390x keeps no chain"
	scene "$(program bare-fp "${bare[@]}" -fno-omit-frame-pointer)" plain
	matches "^here inner plain main $ROOT_FRAMES$"
	[[ $MACHINE == x86_64 ]] || return 0
	scene "$(program bare "${bare[@]}" -fomit-frame-pointer)" plain
	matches '^here inner \[truncated\]$'
}

@test "inlined frames come with their lines, and leave the physical frames alone" {
	scene "$(program plain -fomit-frame-pointer)" inlined
	matches "^here inlined_inner inlined_outer inlined main "
	run frames 2 --no-inline
	has "here inlined main "
	run sonde script -F ip,sym,srcline
	has "stacks.c:$(grep -n 'line: inner' "$PROGRAMS/stacks.c" | cut -d: -f1)"
	has "stacks.c:$(grep -n 'line: outer' "$PROGRAMS/stacks.c" | cut -d: -f1)"
}

@test "stacks follow threads, fork and exec, and leave the vDSO" {
	local program
	program=$(program plain -fomit-frame-pointer)
	scene "$program" thread
	matches '^here inner worker [^ ]+ [^ ]+$'
	lacks truncated
	scene "$program" forked
	# s390x copies no page that the child has not touched yet.
	matches "^here inner forked (main $ROOT_FRAMES$([[ $MACHINE != s390x ]] || echo '|.*truncated.'))$"
	scene "$program" execed
	matches "^here inner plain main $ROOT_FRAMES$"
	take -q "$program" vdso
	sonde script -F ip,dso | grep -qF '[vdso]'
	frames 2 | grep -E "clock_gettime[^ ]* vdso main $ROOT_FRAMES$"
}

@test "in the kernel's own copy, a 32 KiB array does not cut a stack; a larger one does, visibly" {
	local program STACKS=(--call-graph "true,65528")
	program=$(program plain -fomit-frame-pointer)
	scene "$program" large
	matches "^here inner large_frame large main $ROOT_FRAMES$"
	[[ $MACHINE != ppc64le ]] || return 0 # all its code keeps a chain
	run take "$program" huge
	has "stacks cut short"
	has "let BPF copy"
	scene "$program" huge
	matches '^here inner huge_frame (huge )?(main .*)?\[truncated\]$'
}

@test "by BPF, neither megabytes nor untouched pages cut a stack, up to the limit" {
	need_bpf
	local program
	program=$(program plain -fomit-frame-pointer)
	# Only its last page fault is wanted: there is no time to copy megabytes at each of the others.
	sonde record -q -g --engine bpf --probe here "$program" vast
	frames 2 | grep -Ex "here inner vast_frame vast main $ROOT_FRAMES"
	scene "$program" untouched
	matches "^here inner untouched_frame untouched main $ROOT_FRAMES$"
	run -0 sonde record -g --engine bpf --probe here "$program" endless
	[[ $MACHINE == ppc64le ]] || has "over 4 MiB"
}

@test "a large frame is passed over only while it is there" {
	need_bpf
	sonde record -q -g --engine bpf --probe here "$(program plain -fomit-frame-pointer)" replaced
	output=$(frames 2 --max-stack 1000 | uniq -c | tr -s ' \n' ' ')
	matches "^ 20 here inner lasting_frame replaced main $ROOT_FRAMES 1 here (plunge ){400}replaced main $ROOT_FRAMES $"
}

@test "a fiber's stack is whole, and its root does not go on cutting the thread's own" {
	[[ $MACHINE == x86_64 ]] || skip "needs x86-64"
	scene "$(program plain -fomit-frame-pointer)" fiber
	matches '^here inner plain (__start_context|\[unknown\])$'
	need_bpf
	sonde record -q -g --engine bpf --probe here "$(program plain -fomit-frame-pointer)" false_root
	[[ $(frames 2 | head -1) == 'here slowly on_stack' ]]
	frames 2 | tail -1 | grep -Ex "here slowly false_root main $ROOT_FRAMES"
}

@test "past the copy, the kernel's chain goes on while functions keep frame pointers" {
	[[ $MACHINE != s390x ]] || skip "s390x keeps no chain"
	local program STACKS=(--call-graph "true,65528")
	program=$(program fp -fno-omit-frame-pointer)
	scene "$program" huge
	matches '^here inner huge_frame huge main '
	scene "$program" other_stack
	matches '^here handler [^ ]+ crash (other_stack main .*|(other_stack )?\[truncated\])$'
}

@test "a return probe on a caller gives the frames above it, or a mark" {
	need_uprobes
	local program
	for program in "$(program plain -fomit-frame-pointer)" "$(program fp -fno-omit-frame-pointer)"; do
		sonde probe -q -x "$program" "$GROUP:back=plain%return"
		sonde record -q -e page-faults/period=1/u -e "$GROUP:*" -g "$program" plain
		remove_own_probes
		output=$(frames 2 | grep '^here')
		matches "^here inner plain (main $ROOT_FRAMES|\[truncated\])$"
	done
}

@test "a rebuilt program is read from the cache, and never in its new form" {
	cp "$(program plain -fomit-frame-pointer)" app
	take -q ./app plain
	cp --remove-destination "$(program rebuilt -DREBUILT)" app
	frames 2 | grep '^here inner plain main'
	rm -r .debug
	run sonde script -F ip,sym
	has "no names or stacks in $PWD/app"
	lacks impostor
}

@test "a rebuilt program is noticed though it has no build id" {
	cp "$(program no-id -Wl,--build-id=none)" app
	scene ./app plain
	cp "$(program no-id-rebuilt -Wl,--build-id=none -DREBUILT)" app.new
	mv app.new app
	run sonde script -F ip,sym
	has "has been replaced"
	lacks impostor
}

@test "a program in another mount namespace keeps its names after that has gone" {
	need_root
	mkdir usr
	cp "$(program rebuilt -DREBUILT)" usr/app
	# The recorder maps files under usr/. The namespace lasts until then, even on a busy machine.
	# shellcheck disable=SC2016 # for the inner shell
	scene unshare -m sh -ec 'mount -t tmpfs none usr; cp "$0" usr/app; usr/app plain
		for _ in $(seq 100); do
			grep -q usr/app /proc/$PPID/maps && exit
			sleep 0.1
		done
		exit 1' "$(program plain -fomit-frame-pointer)"
	matches "^here inner plain main $ROOT_FRAMES$"
}

@test "JIT code is unwound and named, but not from a link" {
	[[ $MACHINE != s390x && $MACHINE != ppc64le ]] || skip "the copied code needs fixing up"
	local pid start size map program
	program=$(program plain -fomit-frame-pointer)
	# arm64's frame records do not give the stack pointer, so the caller needs a record too.
	[[ $MACHINE != aarch64 ]] || program=$(program fp -fno-omit-frame-pointer)
	read -r pid start size < <(take -q "$program" jit | cat)
	wait "$!"
	map=/tmp/perf-$pid.map
	printf '%s %s stale\n%s %s compiled\n' "$start" "$size" "${start#0x}" "$size" >map
	cp map "$map"
	run frames 2
	ln -sf "$PWD/map" "$map"
	frames 2 >linked 2>&1
	rm "$map"
	has "here inner compiled jit main "
	run ! grep compiled linked
}

is_asleep() { [[ -s pid ]] && grep -sqE 'nanosleep|select' "/proc/$(<pid)"/{stack,wchan}; }

# gdb attaches to the very process that is recorded. It cannot start one under QEMU's s390x.
same_as_gdb() {
	local expected
	gdb -nx -batch -ex 'python pass' || skip "needs gdb with Python"
	rm -f pid
	# shellcheck disable=SC2016 # for the inner shell
	sonde record -q -e context-switches -c1 -g -- sh -c 'echo $$ >pid; exec "$@"' - "$@" 3>&- &
	await is_asleep
	expected=$(gdb -nx -batch -iex 'set debuginfod enabled off' -p "$(<pid)" \
		-x "$PROGRAMS/frames.gdb" 2>&1 | sed -n 's/^frames: //p')
	kill "$(<pid)"
	wait $! || true
	[[ $expected ]]
	output=$(frames 1 --max-stack 1000 | sed 's, 0\b,,g' | uniq)$'\n'
	has " $expected"$'\n'
}

@test "the system's own programs have gdb's frames, after the kernel's" {
	need_root
	need_command gdb
	mkfifo silent
	same_as_gdb /bin/sleep 150
	same_as_gdb /bin/bash -c 'f() { for _ in 1; do read -t 150 <>silent || true; done; }; f'
	same_as_gdb /usr/bin/perl -e '@a = sort { select undef, undef, undef, 150 } 1, 2'
	same_as_gdb /usr/bin/python3 -c 'import time; sorted([150], key=lambda s: time.sleep(s))'
}

@test "sampled at any instruction, 99.5% of a C++ program's stacks reach their root" {
	local seconds=1
	[[ $MACHINE == x86_64 ]] || seconds=10 # emulated, and perhaps starved
	sonde record -q -e cpu-clock:u -F 2000 -g \
		"$(build workload g++ -std=c++17 -O2 -g -pthread ../../bench/workload.cpp)" "$seconds"
	frames 2 --no-inline --max-stack 4096 |
		awk '/truncated/ { cut++ } END { print cut + 0, NR; exit !(NR > 1000 && cut * 200 <= NR) }'
}

@test "a stack that stops in generated code is marked as cut" {
	need_uprobes
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	local program
	program=$(build generated gcc -O2 -g generated.c)
	run -0 sonde record -g --probe leaf "$program"
	has '1 of 1 stacks cut short: generated code'
	run -0 sonde script -F ip,sym
	matches 'leaf.*\[truncated\]'
}
