# Groups that are counted in the kernel, beside bpftrace's maps.
# shellcheck shell=bash disable=SC2016 # $duration is sonde's
gcc -O0 -g -fcf-protection "$BENCH/hot.c" -o hot
row 'groups: a hit counted by text, beside bpftrace' us \
	"$(per_hit "$SONDE" trace --probe hot --by name ./hot 100000)" \
	"$(per_hit bpftrace -e 'uprobe:./hot:hot { @[str(arg1)] = count(); }' -c './hot 100000')" 2.5

# counted CALLS KEYS: the millions of hits that the groups hold, of so many in each of 16 threads.
counted() {
	command time -f %M -o "kilobytes$1" "$SONDE" trace -q --json --probe serve --by 'job->name' \
		--measure 'job->size % 2' ./counted crowd "$1" 16 "$2" |
		awk -F '"count":' '/"kind":"group"/ { sum += $2 } END { print sum / 1e6 }'
}

gcc -O2 -g -pthread "$BENCH/../tests/programs/counted.c" -o counted
row 'groups, 16 threads: the hits, beside those counted' M 4 "$(counted 250000 100)" 1
counted 25000 100 >/dev/null
row 'groups, 16 threads: memory, beside a tenth of the hits' MB "$(<kilobytes250000)e-3" "$(<kilobytes25000)e-3" 0.9
row 'groups, 16 threads, 200,000 keys: the hits, beside counted' M 3.2 "$(counted 200000 200000)" 1
