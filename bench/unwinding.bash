# shellcheck shell=bash
# What a sample costs each of record's threads, which tells how many cores they can serve.

# The command says when its work is done, and later what its recorder's first two threads have spent.
cat >spent <<'END'
"$@" >/dev/null
: >worked
sleep 1
for thread in $(ls "/proc/$PPID/task" | sort -n | head -2); do
	cut -d ' ' -f 1 "/proc/$PPID/task/$thread/schedstat"
done >threads.ns
END

# per_sample THREADS COMMAND...: microseconds of the main and the draining thread. With more than one,
# nothing is read from the recorder until the work is done, so that it falls behind.
per_sample() {
	rm -f worked
	SONDE_THREADS=$1 "$SONDE" record -N -g -e cpu-clock -F 15000 -o - bash spent "${@:2}" 2>notices | {
		while (($1 > 1)) && [[ ! -e worked ]]; do sleep 0.1; done
		cat >/dev/null
	}
	awk -v samples="$(sed -n 's/.*(\([0-9]*\) samples).*/\1/p' notices)" \
		'{ printf "%.1f ", $1 / 1000 / samples }' threads.ns
}

thread_costs() {
	local alone draining helped
	read -r alone draining <<<"$(per_sample 1 "${@:2}")"
	read -r helped _ <<<"$(per_sample 8 "${@:2}")"
	echo "record -g on $1, us a sample: draining $draining, the main thread alone $alone, with helpers $helped"
}

workload workload -fomit-frame-pointer
thread_costs C++ ./workload 5
thread_costs Python /usr/bin/python3 "$BENCH/rewrite.py" 8
