# Probes at thousands of sites, and stacks from many threads.
# shellcheck shell=bash
gcc -O0 -g -fcf-protection "$BENCH/hot.c" -o hot
for ((i = 0; i < 5000; i++)); do echo "int site$i(int n) { return n + $i; }"; done >sites.c
echo 'int main(void) { return site0(0); }' >>sites.c
gcc -O1 -fno-inline -g sites.c -o sites
row 'trace: 5,000 sites, attached and removed, beside a second' s \
	"$(seconds 3 "$SONDE" trace --max-probes 5000 --probe 'site* n' ./sites)" 1 1

gcc -O2 -g -pthread "$BENCH/../tests/programs/hits.c" -o hits
# Into a file: among 16 busy threads, the reader of a pipe would be what falls behind.
command time -f %M -o kilobytes "$SONDE" trace -q -g -o hits.txt --probe 'hit number' ./hits 62500 16
shown=$(grep -c number= hits.txt)
row 'trace -g, 16 threads: the hits, beside those shown' M 1 "${shown}e-6" 0.99
row 'trace -g, 16 threads: memory, beside 150 MB' MB "$(<kilobytes)e-3" 150 1

# uftrace patches the program's code, so its calls need no trap.
sed 3001,5000d sites.c | gcc -O1 -fno-inline -g -fpatchable-function-entry=5 -x c - -o tree
row 'trace --tree: 3,000 functions, first hit, beside a second' s \
	"$(first_hit site0 "$SONDE" trace --tree --probe 'site*' ./tree)" 1 1
row 'trace --tree: 3,000 functions, in all, beside uftrace' s \
	"$(seconds 1 "$SONDE" trace --tree --probe 'site*' ./tree)" \
	"$(seconds 3 uftrace --no-pager -P 'site.*' ./tree)" 0
row 'trace --tree: a call, beside uftrace' us \
	"$(per_hit "$SONDE" trace --tree --probe hot --probe drive ./hot 50000)" \
	"$(per_hit uftrace --no-pager --no-libcall -P hot -P drive ./hot 50000)" 0
