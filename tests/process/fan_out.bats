# Reading on several threads gives what one thread gives, byte for byte.
load ../support/helpers
load ../support/live
load ../support/views

# Many short processes, so that batches hold mappings, forks and the kernel's samples too.
record_crowd() {
	need_perf_events
	sonde record -q -m 32M -e page-faults -c 1 "$@" \
		sh -c "for i in 1 2 3 4 5 6 7 8; do $(pages) 3000 \$i; ls / >/dev/null; done"
}

reads_alike() {
	local threads
	SONDE_THREADS=1 sonde "$@" >alone 2>/dev/null
	[[ -s alone ]]
	for threads in 2 4; do
		SONDE_THREADS=$threads sonde "$@" 2>/dev/null | cmp - alone
	done
}

@test "text, tables, graphs and exports are the same on any number of threads" {
	record_crowd -g
	(($(sonde script -F tid -G | wc -l) > 24000))
	reads_alike script
	reads_alike report --stdio -n -s pid,sym
	reads_alike report --stdio -g fractal,0,callee --comms pages
	reads_alike export --format pprof
	reads_alike report --json --focus main --ignore light --fold 'touch|fault' --short-names
}

@test "so are those of compressed stack copies, and of a file that is cut short" {
	record_crowd -z --call-graph dwarf,1024
	reads_alike export --format svg
	head -c $(($(stat -c %s perf.data) * 3 / 4)) perf.data >cut.data
	reads_alike script -i cut.data --symbols touch
}
