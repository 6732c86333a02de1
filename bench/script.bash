# shellcheck shell=bash
# script, on perf's own recordings: of the workload, and of Ceph with its debug info.
dwarf_recording
fp_recording
compare "script, 20,000 DWARF samples" 35 script -i dwarf.data
compare "script, 250,000 frame-pointer samples" 18 script -i fp.data
compare "  without inlined frames, which perf has none of there" 10 script --no-inline -i fp.data

peak_megabytes() { /usr/bin/time -f %M "$@" 2>&1 >/dev/null | awk 'END { print $1 / 1024 }'; }

"$PERF" record -q -e cpu-clock -F 2000 -m 4096 --call-graph dwarf -o short.data ./workload 1 >/dev/null
awk -v long="$(peak_megabytes "$SONDE" script -i dwarf.data)" \
	-v short="$(peak_megabytes "$SONDE" script -i short.data)" 'BEGIN {
	printf "%-58s %9.3f x (%.0f MB over %.0f; target at most 1.5)%s\n",
		"script, peak memory on ten times the samples", long / short, long, short,
		(long > 1.5 * short ? "  MISSED" : "")
}'

# Ceph's packages are unpacked, not installed. Debug files are put where their links point.
ceph=$("$BENCH/../tools/guest" --with ceph-base,ceph-base-dbg,librados2-dbg --unpack)
mkdir ceph
cp -L "$ceph"/usr/bin/crushtool "$ceph"/usr/lib/*/ceph/libceph-common.so.2 ceph
for file in ceph/*; do
	id=$(readelf -n "$file" | awk '/Build ID/ { print $3 }')
	cp "$ceph/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug" ceph
done
crushtool=(env "LD_LIBRARY_PATH=$PWD/ceph$(printf ':%s' "$ceph"/usr/lib/*-linux-gnu)" ceph/crushtool)
"${crushtool[@]}" --build --num_osds 16000 -o map host straw2 8 rack straw2 20 root straw2 0 &>/dev/null
"${crushtool[@]}" --decompile map -o map.txt
"$PERF" record -q -e cpu-clock -F 2000 -m 4096 --call-graph dwarf,32768 -o ceph.data \
	"${crushtool[@]}" --compile map.txt -o map
ours=$(seconds 3 "$SONDE" script -i ceph.data)
# shellcheck disable=SC2016 # sh expands it
theirs=$(seconds 1 sh -c 'timeout 180 "$0" script -i ceph.data || [ $? = 124 ]' "$PERF")
row "script, Ceph's crushtool (C++); perf is stopped at 180 s" s "$ours" "$theirs" 15
