# shellcheck shell=bash
# record --wall: what it costs a server that switches 50,000 times a second, and idle threads.

gcc -O2 -g -pthread "$BENCH/switching.c" -o switching

# The microseconds of one request, at best, in runs with and without sonde by turns.
for _ in 1 2 3 4; do
	./switching 1 8 0 >>alone
	"$SONDE" record -q -N --wall ./switching 1 8 0 >>recorded
done
request_us() { sort -n "$1" | awk 'END { print 1e6 / $1 }'; }
row "--wall: a request at $(sort -n alone | awk 'END { print $2 }') switches/s (peer: no sonde)" us \
	"$(request_us recorded)" "$(request_us alone)" 0.95

# peak_mb SECONDS: sonde's own, attached to the server for that long.
peak_mb() {
	./switching 20 8 0 >/dev/null &
	sleep 0.3
	/usr/bin/time -o peak -f %M "$SONDE" record -q -N --wall -p $! sleep "$1"
	kill $!
	awk '{ print $1 / 1024 }' peak
}
row "--wall: memory after 6 s (peer: after 1 s)" MB "$(peak_mb 6)" "$(peak_mb 1)" 0.9

./switching 20 0 1000 >/dev/null &
idle=$!
sleep 0.5
"$SONDE" record -q -N --wall -p "$idle" sleep 5 &
cpu_ms() { cat /proc/"$1"/task/*/schedstat | awk '{ ns += $1 } END { printf "%d\n", ns / 1e6 }'; }
sleep 1.5
before=$(cpu_ms $!)
sleep 3
row "--wall: CPU in 3 s of 1,000 idle threads (peer: 1%)" ms $(($(cpu_ms $!) - before)) 30 1
wait $!
kill "$idle"
