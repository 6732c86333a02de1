#!/usr/bin/env bats
# What in a target defeats the events is said, or worked around.
load ../support/helpers
load ../support/live

moves_text() { build moves_text gcc -O2 -g moves_text.c; }
runs() { [[ $(readlink "/proc/$1/exe") == */"$2" ]]; }

@test "a setuid program is warned of, as the command or as its child" {
	need_uprobes
	[[ $(findmnt -no OPTIONS -T .) != *nosuid* ]] || skip "needs a file system that honours setuid"
	(($(</proc/sys/fs/suid_dumpable) != 1)) || skip "needs fs.suid_dumpable other than 1"
	install -o 65534 -m 4755 "$(hits)" raised
	install -g 65534 -m 2755 "$(hits)" grouped
	run -0 sonde trace --probe 'hit number' ./raised
	has 'Warning: nothing is seen of raised'
	run -0 sonde record sh -c './grouped; ./grouped; true'
	[[ $(grep -c 'nothing is seen of grouped' <<<"$output") == 1 ]]
	install -m 4755 "$(hits)" unchanged
	run -0 sonde trace --probe 'hit number' ./unchanged
	has number=0 && lacks Warning
}

@test "-x with -p probes the file that the process runs, though it was replaced or deleted" {
	need_uprobes
	local change target
	for change in "install $(moves_text) app" 'rm app'; do
		rm -f gate && install "$(hits)" app
		./app 2 1 1 gate &
		target=$!
		await runs "$target" app
		$change
		run -0 sonde trace -p "$target" -x app --probe 'hit number' -- sh -c "touch gate; tail --pid=$target -s 0.02 -f /dev/null"
		has number=1 && has "Warning: process $target runs another file"
	done
}

@test "a probed file that is not loaded, or is replaced meanwhile, is warned of" {
	need_uprobes
	install "$(hits)" app
	"$(hits)" 1 1 1 gate &
	await runs $! hits
	run -0 sonde trace -p $! -x app --probe hit -- touch gate
	has "no watched process has $PWD/app loaded"
	run -0 sonde trace -x app --probe hit -- sh -c 'cp app new && mv new app && ./app'
	has "$PWD/app has been replaced"
}

@test "a program that copies a breakpoint along with its text is told what killed it" {
	need_uprobes
	ulimit -c 0
	run -133 sonde trace --probe moved "$(moves_text)" 1 . .
	has 'the command was killed by SIGTRAP'
	# Its parent never collects it, so that the status stays in /proc.
	sh -c "$(moves_text) 1 gate . & echo \$! >pid; exec sleep 30" &
	local parent=$!
	await test -s pid
	await runs "$(<pid)" moves_text
	run -0 sonde trace -p "$(<pid)" --probe moved -- sh -c 'touch gate; exec sleep 30'
	kill "$parent"
	has "process $(<pid) was killed by SIGTRAP"
}

@test "text that was moved before the probe came is warned of" {
	need_uprobes
	"$(moves_text)" 1 . gate >said &
	await grep -q moved said
	run -0 sonde trace -p $! --probe moved -- touch gate
	wait $!
	has "process $! has moved the probed code"
}
