#!/usr/bin/env bats
# In a guest of another architecture. What is left in GUEST_OUT is for across.bats.
# bats file_tags=arch
# shellcheck disable=SC2154 # run sets output
load ../../support/helpers
load queries

@test "sonde test passes whole, stripped" {
	run -0 sonde test
	lacks Skip
}

@test "inet_pton's stack is true, whether the recorder or the reader unwinds it" {
	local libc frame='\+0x[0-9a-f]+ \([^ ]*/libc.so.6\)' mode
	libc=$(echo /usr/lib/*/libc.so.6)
	sonde probe -q -x "$libc" "$GROUP:inet_pton=inet_pton af src:string"
	for mode in plain: 'dwarf:call-graph=dwarf,'; do
		# A stack copy holds the environment. Some guests' pings get no reply.
		run env -i PATH="$PATH" HOME="$HOME" "$SONDE" record -o "$GUEST_OUT/${mode%:*}.data" \
			-e "$GROUP:inet_pton/${mode#*:}max-stack=4/" ping -6 -c1 -W1 ::1
		sonde script -i "$GUEST_OUT/${mode%:*}.data" >"$GUEST_OUT/${mode%:*}.txt"
		output=$(grep -vF '(inlined)' "$GUEST_OUT/${mode%:*}.txt" | sed -E 's/^\s+\w+//' | tr -d '\n')
		matches "af=10 src_string=\"::1\" inet_pton$frame (gaih_inet[.a-z0-9]*$frame )?getaddrinfo$frame [^ ]+ \(/usr/bin/ping\)"
	done
}

@test "stacks are whole through libc, a signal, a noreturn call, a thread and the vDSO" {
	# shellcheck disable=SC2016 # for the inner shell
	sonde record -q -N -e page-faults:u -c1 -g sh -c \
		'for scene in callback signalled fatal deep thread vdso; do "$0" $scene; done' \
		"$SONDE_PREBUILT/stacks-plain"
	output=$(sonde script --no-inline -F ip,sym |
		awk 'NF { printf "%s ", $2; next } { print "" }' | grep -E '^here| vdso ')
	lacks truncated
	matches "here compare [^ ]*sort[^ ]* qsort_r (qsort )?callback main "
	matches "here handler [^ ]+ crash signalled main "
	has "here die fatal main "
	matches "here (descend ){40}deep main "
	has "here inner worker start_thread "
	matches "[^ ]+ clock_gettime[^ ]* vdso main "
}

@test "a tracepoint's stack has no false frame in the kernel" {
	sonde record -q -N -e sched:sched_switch -g sleep 0.1
	run -0 sonde script --no-inline -F ip,sym,dso
	matches "schedule .*nanosleep .*libc"
	lacks "[unknown] ([unknown])"
}

@test "probe finds each implementation behind libc's IFUNCs" {
	local libc
	libc=$(echo /usr/lib/*/libc.so.6)
	sonde probe -q -x "$libc" "$GROUP:move=memchr"
	sonde record -q -N -e "$GROUP:move" grep -c root /etc/passwd
	run -0 sonde script -F ip,sym
	has memchr
	lacks ifunc
}

@test "probe defines and lists what it will be asked from afar" {
	program_queries >"$GUEST_OUT/queries.txt"
}

# bats test_tags=long
@test "archive packs a recording with kernel frames and a stack copy" {
	sonde record -q -e context-switches -c1 --call-graph dwarf sleep 0.1
	sonde script --no-inline >"$GUEST_OUT/archived.txt"
	sonde archive -o "$GUEST_OUT/archive.tar.bz2"
}

@test "thread-locals and errno are found in a program and in a library that it loads" {
	need_bpf
	local model
	for model in global-dynamic initial-exec; do
		local library=$SONDE_PREBUILT/lib$model.so
		output=$(sonde trace -q --json -x locals --probe 'try_open%return own_number small errno' \
			-x "$library" --probe 'library_work%return shared_count own_state.depth errno' \
			"$SONDE_PREBUILT/locals" "$library" | jq -c '[.args[]]' | paste -sd' ')
		has '[1,"b",2] [101,201,31] [2,"c",20] [102,202,32]'
	done
}
