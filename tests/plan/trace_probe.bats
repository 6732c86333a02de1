# sonde trace --probe and record --probe.
# shellcheck disable=SC2016 # $retval and its like are sonde's
# bats file_tags=engines
load ../support/helpers
load ../support/live
load ../support/probed

left_behind() { grep -s "^[pr]:sonde_[0-9a-f]*_$1_" "$TRACEFS/uprobe_events"; }
hot() { build hot gcc -O2 -g -pthread ../../bench/hot.c; }

@test "a function is found in the command's libraries, and shown with its stack" {
	need_uprobes && need_libc_debug_info && need_command ping
	own_libc
	run sonde trace -g --probe 'inet_pton af src' -- ping -6 -c1 -W1 ::1
	matches 'ping/[0-9]+ inet_pton \(inet_pton.c:[0-9]+\) af=10 src="::1"'
	matches $'\tgetaddrinfo at getaddrinfo.c:[0-9]+ \(libc.so.6\)'
	run -255 sonde trace --probe inet_ptno ping
	has "Probe point 'inet_ptno' not found"
	has 'did you mean: inet_pton'
}

@test "structs, enums, floats and text read as in the source" {
	need_uprobes
	run -0 shown --probe 'visit *node' "$(probed)" pointers
	matches '^node=\{id = 1, name = "alpha", next = 0x[0-9a-f]+, colour = RED, weight = 2.5, code = "x"\}'
	has 'node={id = 2, name = "beta", next = 0x0, colour = GREEN, weight = -0.5, code = "abcd"}'
	run -0 shown --depth 1 --probe 'on_conn *c' "$(values)"
	has 'window = [...], routes = [...]'
}

@test "a bad pointer gives no stale or zero number" {
	need_uprobes
	run -0 shown --probe 'visit node->id n=node->next->id node->name' "$(probed)" pointers
	[[ $output == 'id=1 n=2 name="alpha"
id=2 n=<behind a null pointer> name="beta"
id=<behind a null pointer> n=<behind a null pointer> name=<behind a null pointer>
id=3 n=<behind a bad pointer> name=<behind a bad pointer>
id=0 n=<behind a null pointer> name=0x0' ]]
	run -0 shown --probe 'visit *node' --probe 'say text' "$(probed)" edges
	has '{id = 9, name = 0x0, next = <behind a bad pointer>, colour = <behind a bad pointer>'
	has 'text="end"'
}

@test "an inlined function's parameter is not read from a slot that is still empty" {
	need_uprobes
	run -0 shown --probe 'lend number' "$(probed)" lend
	matches '^number=(42|<[a-z ]+.*>)$'
}

@test "text stays text, and is marked where it is cut" {
	need_uprobes
	run -0 shown --probe 'say text after $comm' "$(probed)" strings
	[[ ${lines[0]} == 'text="" after=1 comm="probed"' ]]
	has 'text="tab\t\"quote\" \x1b[31m \xff" after=2'
	matches 'text="x{64,}"\.\.\. after=3'
	has 'text=0x0 after=4'
	run -0 json '.args.text' --probe 'say text' "$(probed)" strings
	has '"tab\t\"quote\" \u001b[31m \\xff"'
}

@test "C++ strings, views and vectors, of libstdc++ and libc++" {
	need_uprobes
	local program
	local clang=(clang++ -O2 -g -std=c++17 orders.cpp)
	for program in "$(orders)" "$(build orders-clang "${clang[@]}")" \
		"$(build orders-libcxx "${clang[@]}" -stdlib=libc++)"; do
		run -0 shown --probe 'shop::file order note tags many' --probe 'Order::total id tax' "$program"
		has 'order={id = 1, owner = "a\x00b", sizes = [1, -2, 3]} note="view" tags=["one", "two"] many=[7, 7,'
		has '7, ...]'
		matches 'owner = "z{256}"\.\.\., sizes = \[\]\} note="" tags=\[\] many=\[\]'
		has 'id=1 tax=2'
	done
}

@test "Rust strings, slices and vectors, in both manglings" {
	need_uprobes && need_rust
	local program
	for program in "$(build shelves rustc -O -g shelves.rs)" \
		"$(build shelves-v0 rustc -O -g -C symbol-mangling-version=v0 shelves.rs)"; do
		run -0 shown --probe 'store::Shelf::fill self note counts' "$program"
		[[ $output == 'self={label = "tea", sizes = [250, 500]} note="größe" counts=[-1, 2, 3]' ]]
	done
}

@test "Rust enums show their variant and its fields, and crowd out no other value" {
	need_uprobes && need_rust
	local program
	program=$(build variants rustc -O -g variants.rs)
	run -0 shown --probe 'variants::draw shape parsed nested' "$program"
	[[ ${lines[0]} == 'shape=Point parsed=Ok(-4) nested=None' ]]
	[[ ${lines[1]} == 'shape=Circle(1.5) parsed=Err("bad") nested=Some(None)' ]]
	[[ ${lines[2]} == 'shape=Rect{w = 7, h = -9} parsed=Ok(0) nested=Some(Some(true))' ]]
	[[ ${lines[3]} == 'shape=Named("tea", Some(3)) parsed=Ok(1) nested=Some(Some(false))' ]]
	run -0 shown --probe 'variants::pick count word tagged only' "$program"
	[[ ${lines[0]} == 'count=Some(5) word=None tagged=Low(1) only=One(1, 2)' ]]
	[[ ${lines[1]} == 'count=None word=Some("hi") tagged=High(2) only=One(1, 2)' ]]
	run -0 json .args --probe 'variants::draw shape parsed' --filter 'parsed == Err || shape == "Point"' "$program"
	[[ ${lines[0]} == '{"shape":"Point","parsed":{"Ok":[-4]}}' ]]
	[[ ${lines[1]} == '{"shape":{"Circle":[1.5]},"parsed":{"Err":["bad"]}}' ]]
	((${#lines[@]} == 2))
	run -0 json .args.after --probe 'variants::crowd wide after' "$program"
	[[ $output == '"kept"' ]]
}

# bats test_tags=once
@test "unoptimised, LLVM's parameters by hidden reference are read at entry too" {
	need_uprobes
	clang++ -g -xc++ - -o by_value <<-'END'
		#include <string>
		int take(int n, std::string s) { return s.size() + n; }
		int main() { take(3, "ab"); }
	END
	[[ $(shown --probe 'take n s' ./by_value) == 'n=3 s="ab"' ]]
	need_rust
	rustc -g - -o by_value <<<'fn eat(s: String) -> usize { s.len() } fn main() { eat("cd".into()); }'
	[[ $(shown --probe 'eat s' ./by_value) == 's="cd"' ]]
	run -0 sonde trace --json --probe eat --filter 's == "cd"' --by s ./by_value
	has '"key":{"s":"cd"},"count":1'
}

@test "a condition keeps only some hits" {
	need_uprobes
	kept() { json .args.id -q --probe 'visit node->id' --filter "$1" "$(probed)" pointers | xargs; }
	[[ $(kept 'node->id > 1 && node->name == "beta"') == 2 ]]
	[[ $(kept 'node->colour == GREEN || id == 3') == '2 3' ]]
	[[ $(kept 'node->weight < 0') == 2 ]]
	[[ $(kept 'node == NULL') == null ]]
	run -0 sonde trace --probe visit --filter 'node->weight != 1' "$(probed)" pointers
	has '1 hits were left out'
	run -255 sonde trace --probe visit --filter 'node->name > 3 || nod' "$(probed)"
	has 'did you mean: node'
}

@test "a condition on plain values runs in the kernel" {
	need_uprobes
	run -0 sonde trace -m 1 --probe 'fib n' --filter 'n == 10' "$(probed)" threads
	[[ ${#lines[@]} == 4 ]]
	lacks LOST
}

@test "calls are paired under recursion and threads" {
	need_uprobes
	sonde trace --json --duration 0 --probe 'fib n' "$(probed)" threads >calls
	run -0 jq -sc '[length, (map([.args.n, .result]) | unique | map(.[1]))]' calls
	[[ $output == '[708,[0,1,1,2,3,5,8,13,21,34,55]]' ]]
}

@test "calls are paired across tail calls and longjmp" {
	need_uprobes
	[[ $(json '[.event, .args.n, .result]' --duration 0 --probe 'tail n' --probe 'last n' "$(probed)" tail | xargs) == \
		'[last,10,11] [tail,5,11] [last,20,21]' ]]
	run -0 shown --duration 0 --probe 'maybe_jump n' "$(probed)" jumps
	has 'n=0 -> 0 in'
	has 'n=2 -> 2 in'
	has 'n=4 -> 4 in'
	lacks 'n=1'
	has '2 of 5 calls were not seen to return'
}

@test "--duration keeps the slow calls, and -S counts all" {
	need_uprobes
	run -0 sonde trace --duration 250 -S --probe 'nap ms' "$(probed)" naps
	has 'ms=300 -> -300 in'
	has 'nap: 3 calls'
	run -0 sonde trace -s --probe note "$(clones)"
	has 'only counted'
	has 'note: 2 hits'
}

@test "a return probe shows the parameters as they were passed" {
	need_uprobes
	[[ $(shown --probe 'lookup%return key $retval' --filter '$retval > 0' "$(values)" | xargs) == 'key=11 retval=22 key=50 retval=100' ]]
}

@test "a stack is whole under a return probe on a caller" {
	need_uprobes
	run -0 json '[.event, .stack[0:3][].function]' -g --probe 'outer%return' --probe last "$(probed)" tail
	has '["last","last","outer","main"]'
	has '["outer__return","outer","main",'
}

@test "record --probe keeps the same values, for script and for perf" {
	need_uprobes
	sonde record -q -g --probe 'visit node->name node->colour' --probe 'say%return after' -e cpu-clock "$(probed)" pointers
	run -0 sonde script
	matches 'probe_probed:visit: \([0-9a-f]+\) name="beta" colour=GREEN'
	has 'name=<behind a null pointer>'
	has ' main+0x'
	[[ $(sonde evlist | grep -v '^#' | xargs) == 'cpu-clock probe_probed:visit probe_probed:say__return' ]]
	need_perf
	run -0 "$PERF" script
	has 'name="beta" colour=GREEN'
}

@test "a running process is probed, though its file is gone" {
	need_uprobes
	cp "$(probed)" running
	./running loop &
	local pid=$!
	await grep -q /running "/proc/$pid/maps"
	rm running
	run -0 sonde trace -p "$pid" --max-events 2 --probe 'say text'
	kill "$pid"
	[[ $(grep -c 'text="again"' <<<"$output") == 2 ]]
}

@test "a container's processes are probed in a file that only they can see" {
	need_uprobes && need_command unshare
	mkdir box
	unshare --mount --pid --fork sh -c "mount -t tmpfs none box && cp $(hits) box && exec box/hits 100 2 1 gate" &
	local box=$!
	await pgrep -x -P "$box" hits
	sonde trace --json -o groups -p "$(pgrep -P "$box")" --probe hit --by '$caller' --measure number 2>log &
	local tracer=$!
	await grep -q tracing log
	touch gate
	wait "$box" "$tracer"
	[[ $(jq -c '[.key.caller, .count, .sum]' groups) == '["work",200,9900]' ]]
}

@test "a marker's semaphore is raised" {
	need_uprobes
	run -0 sonde trace --json --probe %sdt_shop:sale "$(probed)" sale
	[[ $(jq .args.arg1 <<<"$output") == -2 ]]
}

@test "a killed run is swept by the next, and a living one is left alone" {
	need_uprobes
	cp "$(probed)" running
	./running loop 3>&- &
	local target=$! killed living
	await grep -q /running "/proc/$target/maps"
	"$SONDE" trace --engine "${ENGINE:-auto}" -q -p "$target" -o killed.log --probe say &
	killed=$!
	"$SONDE" trace --engine "${ENGINE:-auto}" -q -p "$target" -o living.log --probe say &
	living=$!
	await test -s killed.log -a -s living.log
	kill -KILL "$killed"
	wait "$killed" || true
	sonde trace --probe 'lookup key' "$(values)" >/dev/null
	run ! left_behind "$killed"
	left_behind "$living"
	kill "$living"
	wait "$living" || true
	kill "$target"
	run ! left_behind "$living"
}

@test "a closed pipe ends the trace, and leaves no probe" {
	need_uprobes
	run -0 bash -c "{ echo \$BASHPID; exec '$SONDE' trace --engine ${ENGINE:-auto} --probe say '$(probed)' loop; } | head -2"
	run ! left_behind "${lines[0]}"
}

@test "an interrupt leaves no probe, whenever it comes" {
	need_uprobes
	local program command signal pid
	program=$(probed)
	for command in trace record; do
		for signal in TERM QUIT; do
			env --default-signal "$SONDE" "$command" --engine "${ENGINE:-auto}" -o out \
				-x "$program" --probe say sleep 60 &
			pid=$!
			until left_behind "$pid" >/dev/null; do kill -0 "$pid"; done
			kill "-$signal" "$pid"
			wait "$pid" || (($? > 128))
			run ! left_behind "$pid"
		done
	done
}

@test "a variable that the loader has moved is read there, by any of its names" {
	need_uprobes && need_libc_debug_info
	run -0 json '[.args[]] | [(unique | length), .[0] != "0x0"]' \
		--probe 'exit environ __environ _environ' env -C /absent true
	has '[1,true]'
}

@test "-C warns that it may pair a return with another call's entry" {
	need_uprobes
	run -0 sonde trace -C 0 -p $$ --duration 0 -x "$(probed)" --probe say true
	has 'paired with the entry of an earlier call'
}

# bats test_tags=once
@test "too few file descriptors are named as the cause" {
	need_uprobes
	run -255 sh -c 'exec 3>&- 4>&-; ulimit -n 4; exec "$0" trace --probe exit true' "$SONDE"
	has 'Too many open files'
}

@test "no hit is lost or doubled" {
	need_uprobes
	for _ in 1 2 3 4 5; do
		[[ $(sonde trace --probe hot "$(hot)" 12 | wc -l) == 12 ]]
	done
	sonde trace -m 64M -o hits --probe 'hot seq name req->id req->size' "$(hot)" 200000
	run -0 awk 'BEGIN { split("alpha beta gamma delta", names) }
		{ i = NR - 1 }
		$5 " " $6 " " $7 " " $8 != "seq=" i " name=\"" names[i % 4 + 1] "\" id=" 3 * i " size=" i % 4096 { wrong++ }
		END { print NR, wrong + 0 }' hits
	[[ $output == '200000 0' ]]
}

@test "hits that are lost are counted" {
	need_uprobes
	sonde trace --json -q -m 1 -o hits --probe 'hot *req' "$(hot)" 20000
	[[ $(jq -s 'map(if .kind == "lost" then .count else 1 end) | add' hits) == 20000 ]]
}

@test "the functions of a pattern keep their own names and values, in few kernel events" {
	need_uprobes
	local i expected=''
	for i in {1..40}; do
		echo "__attribute__((noipa)) int step$i(int n, const char *s$i) { return n + $i; }"
		expected+="${expected:+$'\n'}[\"step$i\",{\"n\":$i,\"s$i\":\"s$i\"},$((2 * i))]"
	done >steps.c
	# The program shows the kernel's events while it is being traced.
	echo "int system(const char *); int main(void) { $(for i in {1..40}; do echo "step$i($i, \"s$i\");"; done)
		return system(\"grep -F $PWD/steps $TRACEFS/uprobe_events >defined\"); }" >>steps.c
	gcc -O2 -g steps.c -o steps
	run -0 json '[.event, .args, .result]' --duration 0 --probe 'step* $params' ./steps
	[[ $output == "$expected" ]]
	(($(cut -d ' ' -f 1 defined | sort -u | wc -l) <= 2))
}
