# What text and timing add to a hit of the tracefs engine.
# shellcheck shell=bash
gcc -O2 -g "$BENCH/hot.c" -o hot

# cpu_per_call OPTION...: the least of three runs' microseconds, by the program's own CPU clock.
cpu_per_call() {
	for _ in 1 2 3; do
		"$SONDE" trace -q --engine tracefs -m 16M "$@" ./hot 50000 2>&1 >/dev/null |
			sed -n 's/.*cpu_ns_per_call=//p'
	done | sort -g | awk 'NR == 1 { print $1 / 1000 }'
}

entry=$(cpu_per_call --probe 'hot seq')
row 'tracefs: what a text adds to a hit, beside 3.5 us' us \
	"$(awk "BEGIN { print $(cpu_per_call --probe 'hot seq name') - $entry }")" 3.5 1
# A return instruction is stepped, and a probe with no values needs no entry.
stepped=$(cpu_per_call --probe 'hot%return')
row 'tracefs: a timed call, beside its entry and a stepped hit' us \
	"$(cpu_per_call --duration 0 --probe 'hot seq')" "$(awk "BEGIN { print $entry + $stepped }")" 0.91
