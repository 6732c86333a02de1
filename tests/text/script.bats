#!/usr/bin/env bats
# sonde script and evlist, line by line beside perf.
# shellcheck disable=SC2016,SC2154 # commands under test expand their own variables; run sets stderr
load ../support/helpers
load ../support/live

stacks() { build stacks-for-script gcc -O2 -g -fno-omit-frame-pointer -pthread stacks.c; }

perf_record() { "$PERF" record -q -N -m 1024 --no-bpf-event "$@"; }

# Of several names for one function, sonde picks the public one. So only our program's count.
without_library_names() { sed -E '/\/usr\/lib\//s/([0-9a-f]{8} ).* \(\//\1NAME (\//'; }

# same_as_perf COMMAND [ARG...]
same_as_perf() {
	echo "comparing: $*"
	"$PERF" "$@" </dev/null | without_library_names >theirs
	as_perf "$@" </dev/null | without_library_names >ours
	[[ -s theirs ]]
	diff theirs ours
}

@test "each option and field prints as in perf" {
	need_perf_events
	need_perf
	perf_record -e faults:u -c 1 -g -d -k monotonic --sample-cpu --switch-events --user-regs=ip,sp \
		--data-page-size --code-page-size -- sh -c '"$0" thread; "$0" forked' "$(stacks)"
	local times pid tid cpu options
	mapfile -t times < <(sonde script --ns -F time | tr -d ' :')
	IFS='/[] ' read -r pid tid cpu < <(sonde script -F pid,tid,cpu | tail -n 1 | xargs)
	while read -ra options; do
		same_as_perf script "${options[@]}"
	done <<-EOF
		--demangle
		-G --ns --reltime
		--deltatime --max-stack 2
		--max-stack 0
		-F comm,pid,tid,cpu,time,period,event,ip,dso
		-F +pid,+misc,+tod,-period -F -cpu
		-G -F +dsoff
		-F -ip
		-F sw:tid,uregs,data_src,data_page_size,code_page_size
		-F addr,ip
		-G -F +misc --show-mmap-events --show-task-events --show-switch-events
		-c sh,none
		--pid $pid
		--tid $tid,1
		-C $((10#$cpu))
		--time ${times[10]},${times[20]}
		--time 10%/1,10%/10
		--time 0%-30%
		-S here -F +srcline --max-stack 1
		-S here -G -F ip,srcline --full-source-path
		--dsos stacks-for-script
	EOF
	same_as_perf evlist
	same_as_perf evlist -F
	same_as_perf evlist -v
}

@test "the header is perf's, less the parts that only -I shows" {
	need_perf_events
	need_perf
	perf_record -e '{faults,cs}:u' true
	diff <("$PERF" script --header-only | grep -v 'use -I to display') <(sonde script --header-only)
	diff <(sonde script --header-only && sonde script) <(sonde script --header)
	same_as_perf evlist -g
}

@test "stack copies give perf's frames, and inlined ones where perf has them" {
	need_perf_events
	need_perf
	perf_record -e faults:u -c 1 --call-graph dwarf,16384 "$(stacks)" inlined
	same_as_perf script -S here --no-inline --max-stack 4
	same_as_perf script -S here --max-stack 2 --inline -F ip,dso
	run -0 as_perf script -S here
	has "(inlined)"

	sonde record -q -e faults:u -c 1 -g "$(stacks)" inlined
	same_as_perf script -S here
	run -0 sonde script -S here
	has "(inlined)"
}

@test "tracepoints and probes print as in perf, whichever of the two recorded them" {
	need_tracepoints
	need_uprobes
	need_perf
	"$PERF" probe -q -x "$(hits)" "$GROUP:hit=hit number low=number:u8 hex=number:x32 who=\$comm"
	"$PERF" probe -q -x "$(hits)" "$GROUP:left=hit%return"
	local events=(-e "$GROUP:hit/call-graph=fp,max-stack=1/" -e "$GROUP:left__return" -e "$HIT" -e 'task:*'
		-e 'sched:sched_process_*' -e sched:sched_switch -e signal:signal_generate)
	perf_record "${events[@]}" "$(hits)" 3 2 2
	same_as_perf script -G
	same_as_perf script -F trace:comm,event,trace
	same_as_perf evlist --trace-fields
	sonde record -q "${events[@]}" "$(hits)" 3 2 2
	same_as_perf script -G
	same_as_perf script -F comm,tid,event,trace,ip,dso
	run -0 sonde script -G
	[[ $(grep -c 'number=2 low=2 hex=0x2 who="hits"' <<<"$output") == 4 ]]
}

@test "pipes, compression and folders go both ways" {
	need_perf_events
	need_perf
	local job=(-e faults:u -c 1 "$(stacks)" thread) form
	for form in "-z" "--threads" "--threads -z"; do
		# shellcheck disable=SC2086 # a form is several words
		perf_record $form -o "perf$form" "${job[@]}"
		same_as_perf script -i "perf$form"
	done
	sonde record -q -z "${job[@]}"
	same_as_perf script
	perf_record -o - "${job[@]}" | tee from-perf | sonde script >piped
	diff piped <(sonde script -i from-perf)
	same_as_perf script -i from-perf
	sonde record -q -z -o - "${job[@]}" | tee from-sonde | "$PERF" script -i - -F tid,time,ip >piped
	diff piped <(sonde script -i - -F tid,time,ip <from-sonde)
}

@test "a sample that comes down a pipe is printed before the recording ends" {
	need_tracepoints
	mkfifo gate
	sonde record -q -e "$HIT" --filter 'comm == "hits"' -o - sh -c '"$0" 1; read -r _ <gate' "$(hits)" |
		sonde script >seen 3>&- &
	await grep -q "$HIT" seen
	echo >gate
	wait $!
}

@test "long work shows its progress on a terminal, unless a pager has that" {
	need_command script
	export KEPT=$ROOT/tests/recordings/0.1/pipe.data SHELL=/bin/sh
	local slowly='{ head -c -400 "$KEPT"; sleep 1.2; tail -c 400 "$KEPT"; } | "$SONDE" script -F tid >rows'
	script -qec "stty -icanon; $slowly" /dev/null >paged </dev/null &
	run -0 script -qec "$slowly" /dev/null </dev/null
	has "Reading: "
	wait $!
	[[ $(<paged) != *Reading* ]]
}

@test "--symfs finds a program that has moved" {
	need_perf_events
	cp "$(stacks)" program
	sonde record -q -N -e faults:u -c 1 ./program plain
	mkdir -p "root/$PWD" && mv program "root/$PWD"
	run -0 sonde script -F ip,sym
	lacks here
	has "no names or stacks in $PWD/program"
	run -0 sonde script -F ip,sym --symfs root
	has here
}

@test "names cannot steer the terminal" {
	need_perf_events
	cp "$(stacks)" $'a\e[2J\nb'
	sonde record -q -e faults:u -c 1 -g $'./a\e[2J\nb' plain
	run -0 sonde script --header --show-mmap-events --show-task-events -F +srcline
	has 'a\x1b[2J\nb'
	lacks $'\e'
}

@test "what cannot be printed is refused with its cause" {
	local kept=$ROOT/tests/recordings/0.1/plain.data status options expected
	echo 'some words, and no recording' >words
	mkfifo fifo
	touch empty
	while IFS='|' read -r status options expected; do
		# shellcheck disable=SC2086 # a row is several words
		run "-$status" sonde script -f -i "$kept" $options
		has "$expected"
	done <<-'EOF'
		255|-i absent|failed to open absent: No such file
		255|-i words|not a recording
		255|-i empty|empty is empty
		255|-i fifo|not a regular file
		255|-F addr|do not have ADDR attribute
		255|-F ip,symoff|symbol is not selected
		255|-F tod|missing clock data
		129|-F tme|time
		129|-F insn|not supported
		129|-F comm,+tid|Cannot mix
		129|-F fast:comm|Invalid event type
		234|--time 2,1|2,1
		129|--pid x|x
		129|--reltime --deltatime|cannot be used together
		129|-s script.py|not supported
	EOF
}

@test "a recording of another user is read only with -f" {
	need_root
	install -o 65534 "$ROOT/tests/recordings/0.1/plain.data" perf.data
	run -255 sonde script
	has "not owned by current user or root"
	(($(samples -f) == 6))
}

@test "script ends at once on a signal, a closed pipe, a full disk or too few descriptors" {
	local kept=$ROOT/tests/recordings/0.1/pipe.data reader status=0
	mkfifo endless
	"$SONDE" script -i - <endless >seen &
	reader=$!
	exec 7>endless
	cat "$kept" >&7
	await test -s seen
	kill -TERM "$reader"
	wait "$reader" || status=$?
	exec 7>&-
	((status == 143))

	run -141 bash -c 'exec 7> >(:); wait $!; "$0" script -f -F tid -i "$1" >&7' "$SONDE" "$kept"
	[[ -z $output ]]
	run ! sh -c '"$0" script -f -i "$1" >/dev/full' "$SONDE" "$kept"
	has "No space left"
	run -255 sh -c 'exec 3>&- 4>&- 5>&-; ulimit -n 4; exec "$0" script -f -i "$1"' "$SONDE" "$kept"
	has "Too many open files"
}
