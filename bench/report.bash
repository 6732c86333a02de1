# report and export, on perf's own recordings of the workload.
# shellcheck shell=bash
dwarf_recording
fp_recording
[[ -e flat.data ]] ||
	"$PERF" record -q -e cpu-clock -F 20000 -m 1024 -o flat.data ./workload-fp 12 >/dev/null

compare "report --stdio, DWARF call graphs" 35 report --stdio -i dwarf.data
compare "report --stdio, frame-pointer call graphs" 18 report --stdio -i fp.data
compare "report --stdio, flat" 6 report --stdio -i flat.data

ours=$(seconds 5 "$SONDE" export --format svg -i dwarf.data)
theirs=$(seconds 3 "$PERF" script -i dwarf.data)
row "flame graph beside perf script alone, DWARF" s "$ours" "$theirs" 35
ours=$(seconds 5 "$SONDE" export --format svg -i fp.data)
theirs=$(seconds 3 "$PERF" script -i fp.data)
row "flame graph beside perf script alone, frame pointers" s "$ours" "$theirs" 18

for command in script 'report --stdio'; do
	# shellcheck disable=SC2086 # a command is several words
	set -- "$SONDE" $command -i fp.data
	row "$command, frame pointers: on all cores, beside one" s "$(seconds 5 "$@")" \
		"$(seconds 5 taskset -c "$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)" "$@")" 1.5
done
