#!/usr/bin/env bats
# Recordings that others made, that earlier sondes made, and that have been damaged.
# shellcheck disable=SC2016,SC2154 # $retval is sonde's; run sets stderr
load ../support/helpers

KEPT=$ROOT/tests/recordings
FIELDS=comm,pid,tid,cpu,time,event,trace,ip,dso

# Only a file's own content counts, not the binaries that this machine happens to have.
script_alone() { sonde script -f --symfs /nonexistent "$@"; }

@test "the public recordings give their expected rows" {
	need_shared corpus/public
	local folder=$SHARED/corpus/public file count sum rows=0
	while read -r file count sum; do
		echo "$file"
		sonde script -f --no-itrace -F tid,time,period -G -i "$folder/$file" >rows
		[[ $(wc -l <rows) == "$count" ]]
		[[ $(awk '{ $1 = $1; print }' rows | LC_ALL=C sort | sha256sum) == "$sum  -" ]]
		script_alone --header -i "$folder/$file" >/dev/null 2>&1
		((++rows))
	done < <(awk -F '\t' 'NR > 1 { print $1, $10, $11 }' "$folder/expected.tsv")
	((rows >= 26))
}

@test "hardware traces are skipped with a notice" {
	need_shared corpus/public
	run -0 --separate-stderr script_alone -i "$SHARED/corpus/public/intel-pt-4.14.data"
	[[ $stderr == *"bytes of hardware trace"* ]]
}

@test "branches, memory accesses, modules and tracepoints of other machines print as in perf" {
	need_shared corpus/public
	need_perf
	local file options
	while read -r file options; do
		echo "$file"
		# shellcheck disable=SC2086 # a row is several words
		set -- script -f -i "$SHARED/corpus/public/$file.data" $options
		diff <("$PERF" "$@" 2>/dev/null) <(as_perf "$@" 2>/dev/null)
	done <<-'EOF'
		branch-4.14 -F ip,brstack
		arm64-branch-hw-index-5.15 -F brstack
		weight-struct-5.17 -F addr,data_src,weight,ins_lat
		raw-callchain-branch-3.4 -F tid,time,ip,dso
		raw-callchain-branch-3.4 -F tid,time,ip,dso --show-kernel-path --tid 0
		switch-namespaces-4.14 -F tid,time --show-switch-events --show-task-events
		tracepoints-6.6 -F tid,event,trace
	EOF
}

@test "other architectures' recordings, big-endian too, print as they did there" {
	need_shared corpus/arch
	local arch
	for arch in arm64 ppc64el s390x; do
		diff <(grep probe_ "$SHARED/corpus/arch/$arch/fp.script.txt") \
			<(script_alone -i "$SHARED/corpus/arch/$arch/fp.data" 2>/dev/null | grep probe_)
	done
}

@test "what earlier sondes wrote reads as perf read it then" {
	local text
	for text in "$KEPT"/*/*.txt; do
		echo "$text"
		diff "$text" <(script_alone -F "$FIELDS" -i "${text%.txt}.data" | grep -vF '[truncated]')
	done
	[[ $(script_alone -i "$KEPT/0.1/cut-stacks.data" | grep -cF '[truncated]') == 6 ]]
	[[ $(script_alone -i "$KEPT/0.1/plain.data" | grep -cF '[truncated]') == 0 ]]
}

@test "version 0.2 keeps typed values, spans, states and the names of Python's and a JIT's code" {
	export_alone() { sonde export -q -f --symfs /nonexistent -i "$KEPT/0.2/$1.data" "${@:2}"; }
	run -0 export_alone calls --format timeline
	has '"args":{"r":{"verb":"GET","size":7},"$retval":247}'
	run -0 export_alone spans --format timeline
	has '"args":{"ticket":3,"status":404}'
	run -0 export_alone python
	matches '<module>;(.*;)?ask;'
	run -0 export_alone jit
	has $'jit;first 54\n'
	has 'jit;second 127'
	run -0 sonde report -q -f --symfs /nonexistent -i "$KEPT/0.2/wall.data" -s state -g none --no-children
	matches '56.21% +runnable.*36.42% +running.*5.53% +sleeping.*1.84% +uninterruptible'
}

@test "a killed recorder's file gives its samples and values, and a warning" {
	run -0 --separate-stderr script_alone -G -F comm,trace -i "$KEPT/0.1/killed.data"
	[[ $(grep -o 'number=.*' <<<"$output" | xargs) == \
		'number=0 who=hits number=1 who=hits number=2 who=hits' ]]
	[[ $stderr == *"its recorder did not finish"* ]]
}

@test "a file cut anywhere gives its first samples, and says that it is cut" {
	local form whole size
	for form in plain pipe; do
		whole=$(script_alone -G -i "$KEPT/0.1/$form.data")
		for ((size = $(stat -c %s "$KEPT/0.1/$form.data") - 3; size > 0; size -= 296)); do
			head -c "$size" "$KEPT/0.1/$form.data" >perf.data
			script_alone -G -i perf.data >part 2>said || [[ ! -s part ]]
			[[ $whole == "$(<part)"* ]]
			grep -Eq 'truncated|cut short' said
		done
	done
}

@test "no reader crashes or hangs on a recording with a few bytes changed" {
	"$ROOT/tests/support/damage" "$SONDE" 12 "$KEPT"/0.1/{plain,zstd,pipe}.data
}
