# annotate, on perf's recording of clang as it compiles the workload.
# shellcheck shell=bash
"$PERF" record -q -N -e cpu-clock:u -F 5000 -o clang.data \
	clang++ -std=c++17 -O2 -c "$BENCH/workload.cpp" -o /dev/null

# perf would take minutes over all of the thousands of functions.
ours=$(seconds 5 "$SONDE" annotate --stdio --percent-limit 0.08 -i clang.data)
theirs=$(seconds 1 "$PERF" annotate --stdio --percent-limit 0.08 -i clang.data)
row "annotate --stdio, clang's hottest functions" s "$ours" "$theirs" 10
