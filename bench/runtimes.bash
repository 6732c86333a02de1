# shellcheck shell=bash
# record -g on Python, rustc and clang: what it costs them at 1 kHz, and how true the stacks are.

sampled() { "$SONDE" record -q -N -e cpu-clock -F 1000 -o sampled.data "$@"; }

# cost TITLE TARGET RUNS COMMAND...: the points that -g adds to a bare sampling event, by the
# command's own shortest time under each.
cost() {
	local run stacks
	for ((run = 0; run < $3; run++)); do
		for stacks in '' -g; do
			# shellcheck disable=SC2016 # for the inner shell
			sampled $stacks bash -c 'TIMEFORMAT="${0:-bare} %3R"; time "$@" &>/dev/null' "$stacks" "${@:4}"
		done
	done 2>&1 | awk -v title="$1: cost of -g" -v target="$2" '
		!($1 in least) || $2 < least[$1] { least[$1] = $2 }
		END { printf "%-58s %9.2f points (target %s)\n", title, 100 * (least["-g"] / least["bare"] - 1), target }'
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
	local spy=$XDG_CACHE_HOME/sonde-py-spy work=(/usr/bin/python3 "$BENCH/rewrite.py" 12)
	[[ -x $spy/bin/py-spy ]] || micromamba create -q -y -p "$spy" -c conda-forge py-spy >&2 || return 0
	sampled -g "${work[@]}"
	# It can fail to wait for its child, after it has written all.
	"$spy/bin/py-spy" record -r 500 -F -f raw -o spy.folded "${work[@]}" >/dev/null || [[ -s spy.folded ]]
	join <(shares <spy.folded) <("$SONDE" export -i sampled.data --format folded --no-inline -o - | shares) |
		awk '{ gap = $2 > $3 ? $2 - $3 : $3 - $2; most = gap > most ? gap : most }
			END { printf "%-58s %9.2f points (target 3)\n", "Python: largest gap to py-spy, of " NR " functions", most }'
}

cost "gzip" 0.5 4 gzip -c /usr/bin/python3
cost "Python" 1 4 /usr/bin/python3 "$BENCH/rewrite.py" 2
agreement
if command -v rustc >/dev/null; then
	cost rustc 5 3 rustc -O "$BENCH/../tests/programs/containers.rs" -o containers
	whole rustc
fi
sampled -g clang++ -std=c++17 -O1 -c "$BENCH/workload.cpp" -o workload.o
whole clang
