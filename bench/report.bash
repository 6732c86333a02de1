# report and export, on perf's own recordings of the workload.
# shellcheck shell=bash
dwarf_recording
fp_recording
[[ -e flat.data ]] ||
	"$PERF" record -q -e cpu-clock -F 20000 -m 1024 -o flat.data ./workload-fp 12 >/dev/null

compare "report --stdio, DWARF call graphs" 35 report --stdio -i dwarf.data
compare "report --stdio, frame-pointer call graphs" 18 report --stdio -i fp.data
compare "report --stdio, flat" 6 report --stdio -i flat.data
PERF_BUILDID_DIR=/dev/null compare "  the same, with no copy of kallsyms in the cache" 6 report --stdio -i flat.data

ours=$(seconds 5 "$SONDE" export --format svg -i dwarf.data)
theirs=$(seconds 3 "$PERF" script -i dwarf.data)
row "flame graph beside perf script alone, DWARF" s "$ours" "$theirs" 35
ours=$(seconds 5 "$SONDE" export --format svg -i fp.data)
theirs=$(seconds 3 "$PERF" script -i fp.data)
row "flame graph beside perf script alone, frame pointers" s "$ours" "$theirs" 18

# Cores that share a cache, or are halves of one, do not run even two separate programs twice as fast.
mapfile -t cpus < <(python3 -c 'import os; print(*sorted(os.sched_getaffinity(0)), sep="\n")')
for command in script 'report --stdio'; do
	((${#cpus[@]} > 1)) || break
	# shellcheck disable=SC2086 # a command is several words
	set -- "$SONDE" $command -i fp.data
	alone=$(seconds 9 taskset -c "${cpus[0]}" "$@")
	row "$command, frame pointers: on two cores, beside one" s \
		"$(seconds 9 taskset -c "${cpus[0]},${cpus[1]}" "$@")" "$alone" 1.5
	# shellcheck disable=SC2016 # bash expands these
	row "  the ceiling: half of two runs at once, a core each" s "$(seconds 9 bash -c \
		'taskset -c "$0" "${@:2}" & taskset -c "$1" "${@:2}"; wait' "${cpus[@]:0:2}" "$@" |
		awk '{ print $1 / 2 }')" "$alone" 1.5
done
