# shellcheck shell=bash
# record -g on Python, rustc and clang: what it costs them at 1 kHz, and how true the stacks are.

sampled() { "$SONDE" record -q -N -e cpu-clock -F 1000 -o sampled.data "$@"; }

# on_cpu FLAG... -- COMMAND...: the command's milliseconds on the first CPU, interrupts included.
on_cpu() {
	local flags=()
	while [[ $1 != -- ]]; do flags+=("$1") && shift; done
	# shellcheck disable=SC2016 # for the inner shell
	sampled "${flags[@]}" taskset 1 "$PERF" stat -x, -e task-clock --log-fd 3 -- \
		sh -c 'exec "$@" >/dev/null 2>&1' - "${@:2}" 3>&1 | cut -d, -f1
}

# cost TITLE TARGET COMMAND...: the points that -g adds to a bare sampling event. A machine's speed
# drifts by more than that between two runs, so the two share one CPU at the same time.
cost() {
	for _ in 1 2 3 4 5; do
		(mkdir -p beside && cd beside && on_cpu -- "${@:3}") >bare.ms &
		on_cpu -g -- "${@:3}" >stacks.ms
		wait $!
		paste bare.ms stacks.ms
	done | awk '{ print 100 * ($2 / $1 - 1) }' | sort -g | xargs | awk -v title="$1: cost of -g" -v target="$2" '
		{ printf "%-58s %9.2f points (target %s; from %.1f to %.1f)\n", title, $3, target, $1, $5 }'
}

# whole TITLE: of the last recording.
whole() {
	"$SONDE" script -i sampled.data --no-inline --max-stack 4096 -F ip,sym 2>/dev/null |
		awk -v RS= -v title="$1: whole stacks" '{ all++ } !/\[truncated\]/ { whole++ }
			END { printf "%-58s %9.2f %% (target 99)\n", title, 100 * whole / all }'
}

# From folded stacks: each function's share of those that it is in. py-spy's names have no class.
shares() {
	sed -E 's/ \([^;]*\)//g; s/[^; ]*\.//g' | awk '
		{
			all += $NF
			split("", seen)
			for (i = split($1, names, ";"); i; i--)
				if (!seen[names[i]]++)
					sum[names[i]] += $NF
		}
		END { for (name in sum) print name, 100 * sum[name] / all }' | sort
}

# Each has a run of its own, since py-spy pauses the program.
agreement() {
	local spy=$XDG_CACHE_HOME/sonde-py-spy work=(/usr/bin/python3 "$BENCH/rewrite.py" 60)
	[[ -x $spy/bin/py-spy ]] || micromamba create -q -y -p "$spy" -c conda-forge py-spy >&2 || return 0
	sampled -g "${work[@]}"
	# It can fail to wait for its child, after it has written all.
	"$spy/bin/py-spy" record -r 500 -F -f raw -o spy.folded "${work[@]}" &>/dev/null || [[ -s spy.folded ]]
	join <(shares <spy.folded) <("$SONDE" export -i sampled.data --format folded --no-inline -o - | shares) |
		awk '{ gap = $2 > $3 ? $2 - $3 : $3 - $2; most = gap > most ? gap : most }
			END { printf "%-58s %9.2f points (target 3)\n", "Python: largest gap to py-spy, of " NR " functions", most }'
}

cost "gzip" 0.5 gzip -c /usr/bin/python3
cost "Python" 1 /usr/bin/python3 "$BENCH/rewrite.py" 2
agreement
if command -v rustc >/dev/null; then
	crate=(--edition 2018 --crate-type lib --out-dir . /usr/share/cargo/registry/regex-syntax-*/src/lib.rs)
	cost "rustc --emit=metadata" 5 rustc --emit=metadata "${crate[@]}"
	whole "rustc --emit=metadata"
	cost rustc 5 rustc -C codegen-units=1 "${crate[@]}"
	whole rustc
fi
sampled -g clang++ -std=c++17 -O1 -c "$BENCH/workload.cpp" -o workload.o
whole clang
