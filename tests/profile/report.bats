#!/usr/bin/env bats
# report's tables and its browser, and diff.
# shellcheck disable=SC2016 # the commands under test expand their own variables
load ../support/helpers
load ../support/live
load ../support/views

clean_up() { close_terminal; }

# Prints the samples of each row of touch().
touches() { sonde report -q -F sample -S touch -g none "$@" | awk 'NF { print $1 }' | xargs; }

@test "a caller's share is the sum of what it called" {
	use_pages
	run -0 sonde report -s sym -g none -S touch,heavy,light,helper --percentage relative \
		--comms pages
	[[ $(rows <<<"$output") == "100.00% 100.00% [.] touch
75.00% 0.00% [.] heavy
25.00% 0.00% [.] light
25.00% 0.00% [.] helper (inlined)" ]]
}

@test "call graphs go from callers or callees, with or without inlined calls" {
	use_pages
	local only=(-q --no-children -S touch --comms pages)
	run -0 sonde report "${only[@]}" -g folded,callee,count
	has $'\n300 touch;heavy;main;'
	has $'\n100 touch;helper (inlined);light;main;'
	run -0 sonde report "${only[@]}" -g folded,caller,count --no-inline
	matches $'\n100 _start;[^\n]*;main;light;touch'
	run -0 sonde report "${only[@]}" -g folded,callee,count --no-inline --inline --max-stack 2
	matches $'\n100 touch;helper .inlined.;light(\n|$)'
	run -0 sonde report "${only[@]}" -g graph,callee --percentage relative --percent-limit 30
	has "--75.00%--heavy"
	lacks light
}

@test "samples are counted by thread, library and line" {
	use_pages
	[[ $(touches -s sym) == 450 ]]
	[[ $(touches -s pid) == "400 50" ]]
	run -0 sonde report -n --no-children -g none -s dso,srcline
	matches " 450 +pages +pages.c:$(grep -n 'the fault' "$PROGRAMS/pages.c" | cut -d: -f1)"
}

@test "--fields orders the rows from left to right" {
	use_pages
	[[ $(sonde report -q -F comm,sample -S touch -g none | awk 'NF { print $NF }' | xargs) == "50 400" ]]
	sonde report -q -F time,overhead,sym --time-quantum 100us -g none | awk 'NF { print $1 }' | sort -cn
}

@test "filters keep a command, a library, a part of a name or a time" {
	use_pages
	[[ $(touches -s sym --comms pages) == 400 ]]
	[[ $(touches -s sym --dsos pages) == 450 && -z $(touches -s sym --dsos libc.so.6) ]]
	[[ $(sonde report -g none -s sym eav | rows) == *"% [.] heavy" ]]
	local start
	start=$(sonde script --ns -F time,ip,sym | awk '/:/ { time = $1 } /light/ { print time; exit }')
	[[ $(touches -s sym --time "${start%:},") -le 150 ]]
	(($(touches -s sym --time 0%-50%) + $(touches -s sym --time 50%-100%) == 450))
}

@test "hits are counted by the values of a probe's arguments" {
	need_uprobes
	local program offset
	program=$(hits)
	offset=$(objdump -dF "$program" | sed -n 's/^[0-9a-f]* <hit> (File Offset: \(.*\)):$/\1/p')
	[[ $(uname -m) == x86_64 ]] || skip "names a register of x86-64"
	echo "p:$GROUP/hit $program:$offset number=%di:s64" >>"$TRACEFS/uprobe_events"
	sonde record -q -e "$GROUP:hit" sh -c "'$program' 3 2; '$program' 1 2"
	local key
	for key in number hit.number; do
		[[ $(sonde report -n -s "$key" | rows) == $'50.00% 4 0\n25.00% 2 1\n25.00% 2 2' ]]
	done
	[[ $(sonde report | rows) == "50.00% ("*") number=0"$'\n'* ]]
	run ! sonde report -s numbr
	has "Unknown --sort key: \`numbr'"
	has number
}

@test "waits are ranked by how long they were" {
	need_tracepoints
	sonde record -q --off-cpu -g "$(build waits gcc -O2 -g -pthread waits.c)"
	run -0 sonde report -s sym -g none -S long_wait,short_wait
	matches "offcpu-time.*long_wait.*short_wait"
	run -0 sonde export --format svg -e offcpu-time
	matches "long_wait \(1 sample, ([2-9][0-9]{2}|[0-9]{4})\.[0-9]{3} ms"
}

@test "odd names stay one name, and reach no terminal raw" {
	use_pages
	run -0 sonde report -g graph
	has "  $ODD_THREAD  "
	has "[.] $ODD_FUNCTION"
	lacks $'\033'
	iconv -f UTF-8 -t UTF-8 <<<"$output" >/dev/null
	run -0 sonde report -q -t ';' -F sample,comm,sym -S touch,heavy -g none
	[[ $(awk -F';' 'NF { print NF }' <<<"$output" | sort -u) == 3 ]]
}

# same_as_perf ARG...: all but the closing tip, blank lines, and the order of equal rows.
same_as_perf() {
	diff <("$PERF" "$@" 2>/dev/null | grep -vE '^(#? *$|# \((Tip|Cannot))' | sed 's/ *$//' | sort) \
		<(as_perf "$@" 2>/dev/null | grep -vE '^#? *$' | sed 's/ *$//' | sort) ||
		{ echo "differs: $*" && false; }
}

# Records only the faults of touch(), whose every frame has one name.
record_for_perf() {
	need_perf_events
	need_perf
	local program
	program=$(build pages-plain gcc -O0 -g -pthread -static pages.c)
	"$PERF" record -q -N -e page-faults:u -c 1 -g -o "$1" "$program" "${@:2}"
}

@test "tables and call graphs are perf's, line for line" {
	record_for_perf perf.data
	local flags only=(--stdio -c pages-plain -S "touch,heavy,light,main")
	while read -ra flags; do
		same_as_perf report "${only[@]}" "${flags[@]}"
	done <<-END
		-s sym
		-s sym -n --show-total-period
		-s sym --no-children
		-s sym --no-children -g graph,caller
		-s sym -g graph,callee
		-s sym --no-children -g fractal
		-s sym --no-children -g flat
		-s sym --no-children -g folded,count
		-s sym -g none --percent-limit 30
		-s sym -g none --show-cpu-utilization
		-s sym -g none -t ,
		-s sym --no-children -g none --percentage relative
		-s sym --no-children -g none --time 0%-50%
		-F overhead,sample,sym -g none
	END
	same_as_perf report --stats
}

@test "shares are perf's on the recordings of other machines" {
	need_shared corpus/public
	need_perf
	local name
	for name in armv7-3.4 i686-3.4 callchain-3.8 group-4.14 multi-process-3.16 plain-6.16; do
		same_as_perf report --stdio -f -i "$SHARED/corpus/public/$name.data" -n -s comm -g none
	done
}

@test "--header-only and --stats describe a recording" {
	use_pages
	run -0 sonde report --header-only
	has "# os release : $(uname -r)"
	lacks Overhead
	run -0 sonde report --stats
	matches "SAMPLE events: +$(samples) "
}

@test "bad options are refused by name" {
	use_pages
	local flags
	for flags in "-g sideways" "--percent-limit 101" "--time soon" "--percentage most" --gtk; do
		# shellcheck disable=SC2086 # a flag and its value
		run ! sonde report $flags
		has "${flags##* }"
	done
}

@test "damaged recordings end in a result or an error" {
	use_pages
	local size seed status view
	size=$(stat -c %s perf.data)
	for seed in {1..6}; do
		RANDOM=$seed
		head -c $((seed % 3 ? size : RANDOM % size)) perf.data >bad.data
		for _ in {1..6}; do
			printf '\377\377' | dd of=bad.data bs=1 seek=$((RANDOM * 32 % size + RANDOM % 32)) \
				conv=notrunc status=none
		done
		for view in "report -s comm,sym,srcline" "export --format "{svg,pprof,firefox}; do
			status=0
			# shellcheck disable=SC2086 # a command and its flags
			timeout 60 "$SONDE" $view -i bad.data >/dev/null 2>&1 || status=$?
			((status < 124 || status > 159)) || { echo "$seed, $view: $status" && false; }
		done
	done
}

@test "a closed pipe ends a report without a word" {
	use_pages
	run -0 bash -c 'exec 3> >(:); wait $!; "$SONDE" report -q >&3; echo $?'
	[[ $output == 141 ]]
}

@test "the browser unfolds callers and callees, and searches" {
	use_pages
	in_terminal "$SONDE" report
	shows '^\+ .*\[\.\] touch'
	press / l i g h t Enter
	shows 'Search: light'
	hides '\] touch'
	press Enter
	shows 'callees'
	shows '% +helper \(inlined\)'
	shows '% +main'
	press Enter
	hides 'callees'
	press Escape
	shows '\] touch'
	press '?'
	shows 'zoom to this'
	press q q
	ends_cleanly 0
}

@test "the browser zooms to a thread and to a library" {
	use_pages
	in_terminal "$SONDE" report
	shows 'libc\.so'
	press / a l e r t Enter t Escape
	shows '^Thread: a b;<i>"&\\xff\\x1b\[7m \([0-9]+\), Samples'
	hides heavy
	press Escape
	shows heavy
	press / h e a v y Enter d Escape
	shows '^DSO: pages, Samples'
	hides 'libc\.so'
}

@test "the browser shows a function's source, with each line's share" {
	use_pages
	in_terminal "$SONDE" report
	shows touch
	press / m a i n Enter Escape / h e a v y Enter s
	shows "(100\.00|9[0-9]\.[0-9]+)% +0\.00% +[0-9]+ .*heavy's call"
	tmux -S tmux.socket resize-window -x 20 -y 3
	tmux -S tmux.socket resize-window -x 100 -y 30
	press q
	shows 'Search: heavy'
}

@test "signals end the browser, and leave the terminal as it was" {
	use_pages
	local signal
	for signal in INT TERM HUP; do
		in_terminal "$SONDE" report
		shows touch
		kill -"$signal" "$(<pid)"
		ends_cleanly $((128 + $(kill -l "$signal")))
		close_terminal
		rm -f tmux.socket
	done
}

@test "a terminal that cannot show the browser gets the table" {
	use_pages
	in_terminal env TERM=dumb "$SONDE" report -g none --percent-limit 20
	shows '^# Children'
	ends_cleanly 0
}

@test "diff gives the change of each share" {
	need_perf_events
	cp "$(pages_recording 300 100)" perf.data.old
	cp "$(pages_recording 50 100)" perf.data
	run -0 sonde diff -s comm -S touch --percentage relative
	[[ $(rows <<<"$output" | sort) == "11.11% +13.89% $ODD_THREAD"$'\n88.89% -13.89% pages' ]]
	run -0 sonde diff -c ratio -s sym -S touch perf.data.old perf.data
	matches "0\.444444 +\[\.\] touch"
	run ! sonde diff perf.data absent.data
	has absent.data
}

@test "diff compares the nameless code of an object as a whole" {
	need_perf_events
	strip -o stripped "$(pages)"
	sonde record -q -e page-faults:u -c 1 ./stripped
	[[ $(sonde diff -d stripped perf.data perf.data | rows) == *"% +0.00% stripped [.] [unknown]" ]]
	[[ $(sonde diff -d stripped perf.data perf.data | rows | wc -l) == 1 ]]
}

@test "diff's table is perf's" {
	record_for_perf old.data
	record_for_perf new.data 50
	local how
	for how in delta delta-abs ratio wdiff:1,2; do
		same_as_perf diff -c "$how" -s sym -S touch old.data new.data
	done
}
