#!/usr/bin/env bats
# C++'s library types, against values known by construction and against gdb's pretty-printers.
# `make test-toolchains` runs this with newer compilers and libraries in SONDE_TOOLCHAIN.
load ../support/helpers
load ../support/probed

BIN=${SONDE_TOOLCHAIN:+$SONDE_TOOLCHAIN/bin/}
FLAGS=(-std=c++20 -g ${SONDE_TOOLCHAIN:+"-Wl,-rpath,$SONDE_TOOLCHAIN/lib"})

with_gcc() { build standard-gcc "${BIN}g++" "${FLAGS[@]}" standard_types.cpp; }
with_libcxx() {
	build standard-libcxx "${BIN}clang++" "${FLAGS[@]}" -stdlib=libc++ -gsimple-template-names \
		standard_types.cpp
}

# Addresses change from run to run.
steady() { sed -E 's/0x[0-9a-f]{5,}/pointer/g'; }

# The order of a hash table is its library's own.
SORTED='(.. | .hashed? | arrays) |= sort'

shows_all() {
	need_bpf
	sonde trace --json=v2 --max-items 4 --probe 'wrappers w' --probe 'sequences s' \
		--probe 'tables t' --probe 'draw *shape type(shape)' --probe 'turn right' \
		--probe 'report type(e)' "$1" | steady | jq -S "[.args, .cut] | $SORTED" >found
	jq -S . "$BATS_TEST_DIRNAME/cxx.json" | diff - found
}

follows_paths() {
	need_bpf
	run -0 shown --probe 'wrappers a=*w.unique b=w.shared->y c=w.null->x d=w.several[2]
		e=*w.some f=*w.none g=w.place->x h=w.point.y i=w.number.y j=w.couple.first
		k=w.tuple[2] l=w.counter+1 m=w.current->x n=type(w.point) o=len(w.word)' \
		--probe 'sequences a=s.long_deque[i] b=s.deque[i] c=s.long_deque[923..926] d=s.bits[2]
		e=len(s.long_deque) f=len(s.list) g=len(s.forward) h=s.span[1] j=s.route[0]' \
		--probe 'tables a=len(t.large) b=len(t.places) t.ages t.rows' \
		--probe 'draw shape->size' --filter 'type(shape) ~ "[LD]*"' -q "$1"
	diff - <(echo "$output") <<-'END'
		a={x = 1, y = 2} b=4 c=<behind a null pointer> d=9 e=0 f=<behind nullopt> g=5 h=8 i=<not in the variant or type that is there now> j=1 k="two" l=-11 m=1 n="Point" o=3
		a=2600 b=<out of range> c=[1023, 1024, 1025] d=true e=2900 f=2 g=3 h=6 j=1
		a=200 b=2 ages={"ann": 30, "bob": 41} rows={1: [], 2: [3, 4]}
		size=12
		size=4
	END
}

@test "libstdc++'s types are shown by what they hold" { shows_all "$(with_gcc)"; }
@test "libc++'s are too, with -gsimple-template-names" { shows_all "$(with_libcxx)"; }
@test "paths lead into libstdc++'s types" { follows_paths "$(with_gcc)"; }
@test "paths lead into libc++'s types" { follows_paths "$(with_libcxx)"; }

@test "conditions look into pointers, optionals and variants, on both engines" {
	need_bpf
	local engine holds='w.unique && !w.null && w.null == nullptr && w.current == w.unique &&
		w.some && !w.none && w.some == 0 && w.none != 0 && w.none == nullopt &&
		w.some != std::nullopt && w.some != w.none && w.none == w.none && w.word ~ "y*" &&
		w.colour == Green && w.number == 5 && 4 < w.number && w.text == "five" && w.text != 5 &&
		w.counter < 0 && w.flag'
	local fails='w.none == 0 || w.none < 1 || w.some == nullopt || w.word == nullopt ||
		w.number == "five" || w.text == 5 || w.null || w.some == w.none'
	for engine in bpf tracefs; do
		run -0 shown --engine $engine --probe 'wrappers holds=1' --filter "$holds" \
			--probe 'wrappers fails=1' --filter "$fails" \
			--probe 'wrappers fails_not=1' --filter "!($fails)" "$(with_gcc)"
		[[ $(sort <<<"$output") == $'fails_not=1\nholds=1' ]]
	done
}

@test "a ring or a wild pointer in a container gives a reason" {
	need_bpf
	local program ring='<in a container that is damaged or changing: its links form a ring>'
	for program in "$(with_gcc)" "$(with_libcxx)"; do
		run -0 shown --probe 'damaged list set' "$program"
		[[ $output == "list=[1, 2, $ring] set=[1, 2, $ring]
list=[1, 2, <behind a bad pointer>] set=[1, 2, <behind a bad pointer>]" ]]
	done
}

@test "on tracefs, what needs a loop says so" {
	need_uprobes
	run -0 shown --engine tracefs --probe 'tables t.set len(t.set)' --probe 'draw *shape' "$(with_gcc)"
	matches '^set=<[^>]*needs BPF[^>]*> len=3'
	has 'shape={name = "tag", id = 1, size = 12}'
}

@test "plain --json and --members keep to the members, and the last --json counts" {
	need_uprobes
	local probe=(--probe 'wrappers w.couple w.word w.counter._M_i' "$(with_gcc)")
	run -0 json '.args | [.couple, .word._M_payload._M_engaged, ._M_i]' "${probe[@]}"
	[[ $output == '[{"first":1,"second":"one"},true,-12]' ]]
	run -0 json '.args | [.couple, .word, ._M_i]' --json=v2 "${probe[@]}"
	[[ $output == '[[1,"one"],"yes",-12]' ]]
	run -0 json .args.couple.first --json=v2 --json "${probe[@]}"
	[[ $output == 1 ]]
	run -0 shown --members "${probe[@]}"
	has 'couple={first = 1, second = "one"} word={_M_payload = {'
	run ! sonde trace --json=v3 "${probe[@]}"
	has "--json takes v1 or v2, not 'v3'"
}

@test "containers and dynamic types are as gdb prints them" {
	need_bpf && need_command gdb
	local printers=/usr/share/gcc/python place probes=() commands=()
	[[ -d $printers ]] || skip "needs libstdc++'s pretty-printers"
	[[ ! ${SONDE_TOOLCHAIN:-} ]] || printers=$(echo "$SONDE_TOOLCHAIN"/share/gcc-*/python)
	for place in 'wrappers w.'{unique,null,some,none,word,place,text,point,couple} \
		'sequences s.'{array,bits,deque,queue,list,aligned,lists,forward,route} 'tables t' \
		'draw *shape'; do
		probes+=(--probe "${place/ / v=}") commands+=(-ex "json-at $place")
	done
	gdb -nx -batch -iex 'set auto-load off' -ex "python sys.path.insert(0, '$printers')" \
		-ex 'python from libstdcxx.v6 import printers; printers.register_libstdcxx_printers(None)' \
		-x "$ROOT/tests/oracle/printers.py" "${commands[@]}" -ex run "$(with_gcc)" |
		sed -n 's/^json: //p' | jq -cS . | sort >expected
	(($(wc -l <expected) == 25))
	json .args.v --json=v2 --max-items 200 "${probes[@]}" "$(with_gcc)" | steady | jq -cS . | sort |
		diff expected -
}

@test "a class that a unit only declares is found in another unit, or in a library" {
	need_uprobes
	local compile program
	for compile in "${BIN}g++" "${BIN}clang++ -gsimple-template-names"; do
		$compile "${FLAGS[@]}" -c -fPIC -DDEFINES "$PROGRAMS/declared.cpp" -o defines.o
		$compile "${FLAGS[@]}" -c "$PROGRAMS/declared.cpp" -o uses.o
		$compile "${FLAGS[@]}" uses.o defines.o -o units
		$compile "${FLAGS[@]}" -shared defines.o -o libdefines.so
		$compile "${FLAGS[@]}" uses.o "$PWD/libdefines.so" -o library
		for program in ./units ./library; do
			run -0 shown --probe 'audit *account type(account) *small *real' "$program"
			[[ $output == 'account={balance = 250} type="(anonymous namespace)::Savings" small={held = -3} real={held = 2.5}' ]]
		done
	done
}

@test "an object whose class is one too many is shown as its base, and marked as cut" {
	need_uprobes
	cat >many.cpp <<-END
		struct Base { virtual ~Base() {} int id = 1; };
		$(seq 300 | sed 's/.*/struct Class& : Base { int own = &; };/')
		extern "C" void use(Base *object) {}
		int main() { use(new Base); $(seq 300 | sed 's/.*/use(new Class&);/') }
	END
	"${BIN}g++" "${FLAGS[@]}" many.cpp -o many
	shown --probe 'use type(object) *object' ./many >found
	[[ $(head -1 found) == 'type="Base" object={id = 1}' ]]
	local whole cut
	whole=$(grep -c '^type="Class\([0-9]*\)" object={id = 1, own = \1}$' found)
	cut=$(grep -c '^type="Class[0-9]*" object={id = 1, \.\.\.}$' found)
	((whole >= 250 && whole + cut == 300))
}
