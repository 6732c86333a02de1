#!/usr/bin/env bats
# Each format of export, read back by a program that is not ours where there is one.
load ../support/helpers
load ../support/live
load ../support/views

sum_of_counts() { awk '{ sum += $NF } END { print sum }'; }

pprof() {
	need_command go
	go tool pprof -symbolize=none "$@"
}

@test "folded stacks hold every sample, under its thread's name" {
	use_pages
	run -0 sonde export
	matches $'(^|\n)pages;_start;[^\n]*;main;heavy;touch 300\n'
	has $';main;light;helper;touch 100'
	[[ $(sum_of_counts <<<"$output") == $(samples) ]]
	run -0 sonde export --no-inline --inverted --comms pages
	matches $'touch;light;main;[^\n]*;pages 100'
}

@test "odd names stay one frame of a folded stack" {
	use_pages
	run -0 grep -F 'touch 50' <(sonde export)
	[[ $output == "${ODD_THREAD//;/:};"*";${ODD_FUNCTION//;/:};touch 50" ]]
}

@test "folded counts are samples, unless periods are asked for" {
	need_perf_events
	sonde record -q -e page-faults:u -c 10 "$(pages)"
	[[ $(sonde export | sum_of_counts) == $(samples) ]]
	[[ $(sonde export --period | sum_of_counts) == $(($(samples) * 10)) ]]
}

@test "every format holds every sample of other machines' recordings" {
	need_shared corpus/public
	local name path count
	for name in armv7-3.4 callchain-3.8 pipe-tracepoints-6.6; do
		path=$SHARED/corpus/public/$name.data
		count=$(awk -F'\t' -v file="$name.data" '$1 == file { print $10 }' "${path%/*}/expected.tsv")
		[[ $(sonde export -qf -i "$path" | sum_of_counts) == "$count" ]]
		sonde export -qf -i "$path" --format svg | grep -F "<title>all ($count samples"
		[[ $(sonde export -qf -i "$path" --format firefox |
			jq '[.threads[].samples.data[]] | length') == "$count" ]]
		sonde export -qf -i "$path" -o out.pb.gz
		pprof -top -sample_index=samples out.pb.gz | grep " of $count total"
	done
}

@test "the format follows the output's name, and a failure spoils no file" {
	use_pages
	sonde export -o "a b.SVG"
	grep -q '^<svg' "a b.SVG"
	sonde export -o a.json
	jq -e .meta a.json >/dev/null
	sonde export -o a.pprof
	gzip -t <a.pprof
	run ! sonde export -o a.png
	has "--format takes"
	run ! sonde export --format folded -o perf.data
	has "is the recording"
	run ! sonde export -o a.json --comms nobody
	has "no sample"
	jq -e .meta a.json >/dev/null
	run ! sonde export -o /dev/full --format svg
	has "No space left"
}

@test "the flame graph zooms, searches and tells details in Chromium" {
	need_command chromium
	use_pages
	sonde export --format svg | sed '$d' >used.svg
	printf '<script><![CDATA[{%s}]]></script></svg>' "$(<"$PROGRAMS/flame_user.js")" >>used.svg
	run -0 --separate-stderr chromium --headless --no-sandbox --disable-gpu --no-first-run \
		--disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' \
		--dump-dom "file://$PWD/used.svg"
	has $'heavy over light 3.0\n'
	has $'details inlined: helper (100 samples, '
	has $'zoomed 1 0\nreset 3.0\nmarked true false\nmatched 450\nscripts 2\nroot below'
}

# Prints the kind, colour, height and tooltip of each frame, as an XML parser sees them.
frames() {
	python3 -c '
import sys, xml.etree.ElementTree as xml
for frame in xml.parse(sys.stdin.buffer).find(".//*[@id=\"frames\"]"):
    print(frame.get("class"), frame[1].get("fill"), frame[1].get("y"), frame[0].text)'
}

@test "the flame graph tells kinds of frame apart, and keeps odd names as text" {
	use_pages
	run -0 frames < <(sonde export --format svg --title '<b>&')
	matches "program #[0-9a-f]{6} [0-9]+ heavy \(300 samples"
	matches "inlined #[0-9a-f]{6} [0-9]+ helper \(100 samples"
	matches "library #[0-9a-f]{6} [0-9]+ __libc_start"
	has " $ODD_THREAD ("
	has " $ODD_FUNCTION (50 samples"
	[[ -z $(cut -d' ' -f1,2 <<<"$output" | sort -u | cut -d' ' -f2 | sort | uniq -d) ]]
}

@test "the first samples in the kernel get the same names as the later ones" {
	need_tracepoints
	sonde record -q --call-graph fp -m 8M -e raw_syscalls:sys_enter "$(hits)" 1500
	# The kernel passes through __traceiter only while the tracepoint has another listener.
	# shellcheck disable=SC2016 # for awk
	run -0 awk '/;_*getppid;/ { sub(/;__traceiter[^; ]*/, ""); sum[$1] += $2 }
		END { for (stack in sum) print stack, sum[stack] }' <(sonde export)
	[[ ${#lines[@]} == 1 && $output == *" 1500" && $output != *kallsyms* ]]
	run -0 frames < <(sonde export --format svg)
	matches "kernel #[0-9a-f]{6} [0-9]+ [a-zA-Z_0-9]+ \(1500 samples"
}

@test "an inverted flame graph hangs from the innermost frames" {
	use_pages
	run -0 frames < <(sonde export --format svg --inverted)
	has " 64 all ("
	has " 80 touch (450 samples"
	has " 96 heavy (300 samples"
}

@test "--diff colours what grew red, and what shrank blue" {
	use_pages
	run -0 frames < <(sonde export --diff "$(pages_recording 50 100)")
	matches "#f[0-9a-f][4-9][0-9a-f]{3} [0-9]+ heavy \(300 samples, [0-9.]+%; \+"
	matches "#[4-9a-c][0-9a-f]{3}[ef][0-9a-f] [0-9]+ light \(100 samples, [0-9.]+%; -"
	run -0 sonde export --format folded --diff "$(pages_recording 50 100)"
	has "heavy;touch 50 300"
}

@test "pprof reads build ids, lines, inlined frames and odd names" {
	use_pages
	sonde export -o out.pb.gz
	run -0 pprof -top -cum -lines -sample_index=samples -nodefraction=0 out.pb.gz
	has "Build ID: $(readelf -n "$(pages)" | sed -n 's/.*Build ID: //p')"
	has " of $(samples) total"
	local line
	line=$(grep -n "helper's call" "$PROGRAMS/pages.c" | cut -d: -f1)
	matches " 100 +[0-9.]+% +helper [^ ]*pages.c:$line \(inline\)"
	run -0 pprof -raw out.pb.gz
	has "comm:[$ODD_THREAD]"
	has "$ODD_FUNCTION"
}

@test "the Firefox profile has a timeline for each thread" {
	use_pages
	sonde export -o out.json
	jq -rf "$PROGRAMS/firefox_folded.jq" out.json >stacks
	[[ $(wc -l <stacks) == $(samples) ]]
	[[ $(grep -c 'main (in pages) > heavy (in pages) > touch (in pages)$' stacks) == 300 ]]
	[[ $(grep -cF "$ODD_FUNCTION (in pages) > touch" stacks) == 50 ]]
	jq -e '(.threads | length) == 2 and all(.threads[].samples.data | map(.[1]); . == sort)' out.json
	jq -e --argjson line "$(grep -n "helper's call" "$PROGRAMS/pages.c" | cut -d: -f1)" '
		all(.threads[]; .processName == "pages") and (.meta.sampleUnits | not) and
		[.threads[] | .stringTable as $names | .frameTable.data[]
			| select($names[.[0]] == "helper (in pages)")[4]] == [$line]' out.json
	iconv -f UTF-8 -t UTF-8 out.json >/dev/null
}

@test "hits are markers in the Firefox profile, with their values and stacks" {
	need_tracepoints
	sonde record -q -g -m 8M -e "$HIT" -e page-faults "$(hits)" 7 2
	sonde export -o out.json
	jq -e --arg hit "$HIT" '[.threads[] | . as $thread | [.markers.data[]
		| select($thread.stringTable[.[0]] == $hit and .[5].stack.samples.data[0][0] != null)]
		| length] == [7, 7]' out.json
}
