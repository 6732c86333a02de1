# Probes at thousands of sites, and stacks from many threads.
# shellcheck shell=bash
gcc -O0 -g -fcf-protection "$BENCH/hot.c" -o hot
for ((i = 0; i < 5000; i++)); do echo "int site$i(int n) { return n + $i; }"; done >sites.c
echo 'int main(void) { return site0(0); }' >>sites.c
gcc -O1 -fno-inline -g sites.c -o sites
row 'trace: 5,000 sites, attached and removed, beside a second' s \
	"$(seconds 3 "$SONDE" trace --max-probes 5000 --probe 'site* n' ./sites)" 1 1

gcc -O2 -g -pthread "$BENCH/../tests/programs/hits.c" -o hits
shown=$(command time -f %M -o kilobytes "$SONDE" trace -g --probe 'hit number' ./hits 62500 16 | grep -c number=)
row 'trace -g, 16 threads: the hits, beside those shown' M 1 "${shown}e-6" 0.99
row 'trace -g, 16 threads: memory, beside 150 MB' MB "$(<kilobytes)e-3" 150 1

# The same functions as a tree. uftrace patches the program's code, so its calls need no trap.
row 'trace --tree: 5,000 functions, to the first hit, beside 1 s' s \
	"$(first_hit site0 "$SONDE" trace --tree --probe 'site*' ./sites)" 1 1
row 'trace --tree: 5,000 functions, start to end, beside uftrace' s \
	"$(seconds 3 "$SONDE" trace --tree --probe 'site*' ./sites)" \
	"$(seconds 3 uftrace --no-pager -P 'site.*' ./sites)" 0
row 'trace --tree: a call, beside uftrace' us \
	"$(per_hit "$SONDE" trace --tree --probe hot --probe drive ./hot 50000)" \
	"$(per_hit uftrace --no-pager --no-libcall -P hot -P drive ./hot 50000)" 0
