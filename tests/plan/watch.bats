#!/usr/bin/env bats
# Watchpoints, on a program whose writes are known by construction.
load ../support/helpers
load ../support/live

books() { build libbooks.so gcc -O2 -g -shared -fPIC -DLIBRARY -Wl,-soname,libbooks.so ledger.c; }
link_ledger() { gcc -O2 -g -pthread -pie -fPIE ledger.c -Wl,-rpath,"\$ORIGIN" "$(books)" "$@"; }
ledger() { books >/dev/null && build ledger link_ledger; }
runs() { [[ $(readlink "/proc/$1/exe") == */"$2" ]] && grep -q libbooks "/proc/$1/maps"; }

need_watchpoints() {
	need_root
	[[ $HOSTTYPE == x86_64 && -e /sys/bus/event_source/devices/breakpoint ]] ||
		skip "needs x86's hardware watchpoints"
	[[ -e /sys/kernel/btf/vmlinux ]] || skip "needs the kernel's BTF"
}

# watched QUERY [OPTION...]: sets output to the answer for each hit, on one line.
watched() {
	sonde trace --json -o hits "${@:2}" "$(ledger)"
	output=$(jq -r "$1" hits | xargs)
}

@test "a write has its function, its line and the value that it left, from the constructors on" {
	need_watchpoints
	watched '.function, .args[]' --watch balance --watch config.limit
	[[ $output == 'open_account 100 withdraw 99 withdraw 97 withdraw 94 main 94' ]]
	[[ $(jq -r '.args | keys[]' hits | uniq | xargs) == 'balance limit' ]]
	[[ $(jq -s '.[1].line' hits) == "$(grep -n 'the write' "$PROGRAMS/ledger.c" | cut -d: -f1)" ]]
	run -0 sonde trace --watch config.limit "$(ledger)"
	matches 'limit by main \(ledger.c:[0-9]+\) limit=94'
}

@test "statics, symbols and a library's variables are found, also where the loader moved them" {
	need_watchpoints
	watched '.function, .args[]' --watch audits --watch withdrawals -x "$(books)" --watch fees
	[[ $output == *'charge 5'* ]]
	watched '.function, .args[]' --watch audits --watch withdrawals --watch n=@spare:s64
	[[ $output == 'open_books 1 withdraw 1 withdraw 2 withdraw 3 charge 2 main 7' ]]
}

@test "every write of every later thread is seen once, with its own value" {
	need_watchpoints
	watched .args.total --watch total
	[[ $output == "$(seq 2000 | xargs)" && $(jq .tid hits | sort -u | wc -l) == 4 ]]
}

@test "--filter, -g and --watch-reads" {
	need_watchpoints
	watched '.args.balance, .stack[0:2][].function' -g --watch balance --filter 'balance < 95'
	[[ $output == '94 withdraw main' ]]
	watched .function --watch balance --watch-reads
	[[ $output == *'withdraw inspect' ]]
}

@test "-p finds the variable in each process, wherever that is loaded" {
	need_watchpoints
	local pids=() program
	program=$(ledger)
	for _ in 1 2; do
		"$program" gate 3>&- &
		pids+=($!)
		await runs $! ledger
	done
	sonde trace --json -o hits -p "${pids[*]}" --watch config.limit -- sh -c 'touch gate; exec sleep 20'
	[[ $(jq -r '"\(.pid) \(.args.limit)"' hits | sort) == "$(printf '%s 94\n' "${pids[@]}" | sort)" ]]
}

@test "a watchpoint stands beside probes, and is recorded" {
	need_watchpoints
	need_uprobes
	sonde record -q -g --probe 'withdraw amount' --filter 'amount == 2' --watch config.limit "$(ledger)"
	run -0 sonde script
	matches 'amount=2.*withdraw.*limit=94.* main'
}

@test "without BPF the writer is known, and the value is unavailable" {
	need_watchpoints
	watched '.function, .args.limit, .unavailable.limit' --engine tracefs --watch config.limit
	[[ $output == 'main null known at a watchpoint only to the BPF engine' ]]
	run -255 sonde trace --engine tracefs --watch balance --filter 'balance > 0' "$(ledger)"
	has 'only to the BPF engine'
}

@test "what the hardware cannot watch is refused, and the command does not run" {
	need_watchpoints
	local options expected
	while IFS='|' read -r options expected; do
		# shellcheck disable=SC2086 # several words
		run ! sonde trace $options "$(ledger)" never
		has "$expected"
	done <<-'EOF'
		--watch config|too wide: it has 24 bytes
		--watch packed.skewed|misaligned
		--watch config.flag|bitfield
		--watch cursor[0]|depends on another value
		--watch own|thread
		--watch amount|a local variable has no fixed address
		--watch balance --filter amount|no global 'amount'
		--watch balance --watch total --watch spare --watch fees --watch cursor|no hardware watchpoint left
		--watch-reads|needs a --watch
	EOF
	run ! sonde trace -x "$(ledger)" --watch balance true
	has 'no watched process has'
}
