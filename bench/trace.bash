# trace --probe beside perf's four steps, bpftrace, and a bare uprobe.
# shellcheck shell=bash
gcc -O2 -g "$BENCH/hot.c" -o hot
spec='hot seq name req->id req->size'
group=sonde_bench_$$

# The probe is removed before the hits are printed, so that all four steps count.
perf_steps() {
	"$PERF" probe -q -x hot "$group:hot=${spec/name/name:string}"
	"$PERF" record -q -e "$group:hot" -o hot.data ./hot 12
	"$PERF" script -i hot.data >hot.txt
	"$PERF" probe -q -d "$group:hot"
	cat hot.txt
}

program='uprobe:./hot:hot { printf("seq=%d %s %ld %d\n", arg0, str(arg1), *(int64 *)arg2, *(int32 *)(arg2 + 8)); }'
ours=$(first_hit seq= "$SONDE" trace --probe "$spec" ./hot 12)
row "trace: to the first hit, beside perf's four steps" s "$ours" "$(first_hit seq= perf_steps)" 5
row 'trace: to the first hit, beside 50 ms' s "$ours" 0.05 1
row 'trace: to the first hit, beside bpftrace' s "$ours" "$(first_hit seq= bpftrace -e "$program" -c './hot 12')" 1

# The bare uprobe has the very fetches that sonde defines, and perf only copies its hits.
ours=$(per_hit "$SONDE" trace --engine tracefs --probe "$spec" ./hot 200000)
"$SONDE" trace --engine tracefs -v --probe "$spec" ./hot 1 2>&1 |
	sed -n "s|^Writing event: p:[^ ]*|p:$group/same|p" >>/sys/kernel/tracing/uprobe_events
bare() { "$PERF" record -q -m 16M -e "$group:$1" -o hot.data ./hot 200000; }
row 'tracefs: a hit, beside a bare uprobe with the same fetches' us "$ours" "$(per_hit bare same)" 0.91
"$SONDE" probe -q -d "$group:*"

# The first has no cheap instruction to slide to. The second starts with endbr64 and a push.
theirs() { per_hit bpftrace -e "$1" -c './hot 200000'; }
row 'trace: a hit that cannot slide, beside bpftrace' us \
	"$(per_hit "$SONDE" trace --probe "$spec" ./hot 200000)" "$(theirs "$program")" 1
gcc -O0 -g -fcf-protection "$BENCH/hot.c" -o hot
row 'trace: a hit that slides, beside bpftrace' us \
	"$(per_hit "$SONDE" trace --probe "$spec" ./hot 200000)" "$(theirs "$program")" 3
row 'trace: one that a condition drops, beside bpftrace' us \
	"$(per_hit "$SONDE" trace --probe "$spec" --filter 'name == "none"' ./hot 200000)" \
	"$(theirs "${program/ \{/ /str(arg1) == \"none\"/ \{}")" 3
