#!/usr/bin/env bats
# Names from outside stay text in listings.
load ../support/helpers
load ../support/live

@test "no listing prints a name's escape bytes" {
	local name=$'hits\e[2J' words
	objcopy --add-symbol $'odd\e[2Jname=.text:0,global,function' "$(hits)" "$name"
	sonde buildid-cache -a "$name"
	for words in '-D hit' '-F *' '-V hit' '-L hit'; do
		run -0 sonde probe -x "$name" "${words% *}" "${words#* }"
		lacks $'\e'
	done
	run -0 sonde probe -x "$name" -D hit
	has 'hits\x1b[2J:0x'
	run -0 sonde buildid-cache -l
	has 'hits\x1b[2J'
}
