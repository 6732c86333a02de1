#!/usr/bin/env bats
# --focus, --ignore, --fold and --short-names in each command, and report's other layouts.
load ../support/helpers
load ../support/live
load ../support/views

clean_up() { close_terminal; }

# Prints the own samples of the functions that pages.c faults in.
selves() {
	sonde report --json -s sym "$@" |
		jq -r '[.events[].rows[] | select(.self.samples >= 50) | "\(.symbol)=\(.self.samples)"] | join(" ")'
}

@test "--focus keeps stacks and --ignore drops them, by inlined functions too" {
	use_pages
	[[ $(selves --focus '^heavy$' --fold fresh) == touch=300 ]]
	[[ $(selves --focus heavy --focus helper --no-children) == touch=400 ]]
	[[ $(selves --focus '^touch' --ignore 'heavy|helper') == touch=50 ]]
	sonde report --json --focus helper | jq -e --argjson all "$(samples)" '.events[0].samples == $all'
	sonde report --json --focus helper --percentage relative | jq -e '.events[0].samples == 100'
}

@test "--fold gives a function's samples to its caller" {
	use_pages
	[[ $(selves --focus touch --comms pages --fold touch) == "heavy=300 light=100" ]]
	[[ $(selves --focus helper --fold touch --inline-self) == helper=100 ]]
	[[ $(selves --focus helper --fold 'touch|light') == main=100 ]]
	[[ $(sonde export --focus helper --fold .) == "pages;_start 100" ]]
}

@test "export, diff and top are narrowed alike" {
	use_pages
	local narrow=(--focus helper --fold 'touch|helper')
	[[ $(sonde export "${narrow[@]}") == *";main;light 100" ]]
	sonde export "${narrow[@]}" --format firefox | jq -rf "$PROGRAMS/firefox_folded.jq" >stacks
	[[ $(uniq -c stacks) == *" 100 "*"main (in pages) > light (in pages)" ]]
	[[ $(sonde export --focus helper --format timeline | grep -c page-faults) == 100 ]]
	run -0 sonde diff "${narrow[@]}" -s sym -c ratio "$(pages_recording 300 50)" perf.data
	[[ $(rows <<<"$output") == *"% 2.000000 [.] light" ]]
	run -0 sonde top --stdio -g -m 32M -e page-faults:u -c 1 -d 100 -n --no-children "${narrow[@]}" "$(pages)"
	matches '% +100 +pages +\[\.\] light'
	lacks heavy
	need_command go
	sonde export --focus helper --fold 'touch|light' -o out.pb.gz
	run -0 go tool pprof -symbolize=none -traces -sample_index=samples out.pb.gz
	matches $'100 +helper\n +main\n'
}

@test "a pattern that is wrong, or matches nothing, is named" {
	use_pages
	run ! sonde report --fold 'a('
	has "--fold 'a(' is not a regular expression"
	run -0 sonde report --ignore absent
	has "--ignore 'absent' matches no function"
}

@test "short names merge a function's variants, and label the flame graph" {
	need_perf_events
	objcopy --redefine-sym heavy=_Z4workIiEvT_ --redefine-sym light=_Z4workIlEvT_ "$(pages)" variants
	sonde record -q -g -m 32M -e page-faults:u -c 1 ./variants
	local narrow=(--focus touch --comms variants --fold touch)
	[[ $(selves "${narrow[@]}") == "void work<int>(int)=300 void work<long>(long)=100" ]]
	[[ $(selves "${narrow[@]}" --short-names) == work=400 ]]
	[[ $(selves --focus '^work$') == touch=400 ]]
	[[ $(selves --focus 'work<long>') == touch=100 ]]
	sonde export --format svg | grep '<title>void work&lt;int&gt;(int) (300 .*>work</text>'
}

@test "--hierarchy sums each level, and --json has the keys as values" {
	use_pages
	run -0 sonde report -H -n -s dso,comm -S touch -g none --percentage relative
	has $'Shared Object / Command\n#\n   100.00%           450  pages\n       88.89%           400  pages\n       11.11%            50  '"$ODD_THREAD"
	sonde report --json -s pid,sym -S helper | jq -e '.events[0].rows | length == 1 and (.[0] |
		.pid == .tid and .comm == "pages" and .inlined and .children.samples == 100 and .self.samples == 0)'
}

rows_are() { [[ $(screen | grep -oE 'main|light' | xargs) == "$1" ]]; }

@test "the browser orders its rows by Self or by Children" {
	use_pages
	in_terminal "$SONDE" report -s sym -S main,light --focus touch --fold touch
	await rows_are "main light"
	press o
	shows 'By Self'
	await rows_are "light main"
}
