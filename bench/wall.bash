# shellcheck shell=bash
# record --wall: what it costs a server that switches 50,000 times a second, and idle threads.

gcc -O2 -g -pthread "$BENCH/switching.c" -o switching

# The microseconds of one request, at best, in runs with and without sonde by turns.
for _ in 1 2 3; do
	./switching 1 8 0 >>alone
	"$SONDE" record -q -N --wall ./switching 1 8 0 >>recorded
done
request_us() { sort -n "$1" | awk 'END { print 1e6 / $1 }'; }
row "--wall: a request at $(sort -n alone | awk 'END { print $2 }') switches/s (peer: no sonde)" us \
	"$(request_us recorded)" "$(request_us alone)" 0.95

# cost SECONDS PAIRS IDLE: sonde's own CPU seconds and peak MB, attached for that long.
cost() {
	./switching 20 "$2" "$3" >/dev/null &
	sleep 0.3
	/usr/bin/time -o cost -f '%U %S %M' "$SONDE" record -q -N --wall -p $! sleep "$1"
	kill $!
	awk '{ print $1 + $2, $3 / 1024 }' cost
}
read -r _ short < <(cost 1 8 0)
read -r _ long < <(cost 8 8 0)
row "--wall: memory after 8 s (peer: after 1 s)" MB "$long" "$short" 0.9
read -r short _ < <(cost 1 0 1000)
read -r long _ < <(cost 5 0 1000)
row "--wall: CPU a second, 1,000 idle threads (peer: 1%)" ms \
	"$(awk "BEGIN { ms = ($long - $short) * 250; print (ms < 1 ? 1 : ms) }")" 10 1
