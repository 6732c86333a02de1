#!/usr/bin/env bats
# Python's frames, against calls known by construction. `make test-toolchains` sets SONDE_PYTHON.
load ../support/helpers
load ../support/live

PYTHON=${SONDE_PYTHON:-/usr/bin/python3}
SCENES=$PROGRAMS/scenes.py

need_python() {
	need_bpf
	need_command "$PYTHON"
}

clean_up() { [[ -z ${STAYING:-} ]] || kill "$STAYING"; }

setting() { "$PYTHON" -S -c "import sysconfig; print(sysconfig.get_config_var('$1'))"; }

line() { grep -n "# line: $1$" "$SCENES" | cut -d: -f1; }

# Each stack through here(), outermost first, with one * for each run of native frames.
stacks() {
	sonde script -F ip,sym,dso --no-inline | awk -v RS= -F '\n' '
		/ here \(/ {
			text = ""
			for (i = 1; i <= NF; i++) {
				split($i, word, " ")
				name = word[1] == "0" || word[2] == "[truncated]" ? word[2] : "*"
				if (name != "*" || text !~ /^\*/)
					text = name " " text
			}
			print text
		}' | sort -u
}

take() { with_python_seen record -N -e page-faults:u -c1 -g "$@"; }

# scene NAME [PYTHON...]: sets $output to its stacks.
scene() {
	local python=("${@:2}")
	take -- "${python[@]:-$PYTHON}" -S "$SCENES" "$1"
	output=$(stacks)
	echo "$output"
}

@test "the layout is that of the version's own headers" {
	need_command "$PYTHON"
	gcc -I"$ROOT/src" -I"$(setting INCLUDEPY)" -D_GNU_SOURCE= "$PROGRAMS/python_layout.c" \
		"$ROOT/src/process/python_layouts.c" -o check
	./check
}

@test "functions have their qualified names, files and lines, and perf reads the native frames" {
	need_python
	scene plain
	has '* <module> plain Shop.total Shop.total.<locals>.größe_函数 here *'
	run -0 sonde script -F ip,sym,dso --no-inline
	has "here ($SCENES:$(line here))"
	has "plain ($SCENES:$(line plain))"
	has _PyEval_EvalFrameDefault
	need_perf
	diff <("$PERF" script -F ip --no-inline) <(sonde script -F ip --no-inline | grep -v '^\s* 0$\|f\{16\}')
}

@test "the interpreter's own frames are hidden unless asked for" {
	need_python
	take -z "$PYTHON" -S "$SCENES" plain
	run -0 sonde export --format folded --no-inline -o -
	has '<module>;plain;Shop.total;'
	[[ $(grep ';here' <<<"$output") != *_PyEval_* ]]
	run -0 sonde export --format folded --no-inline --interpreter-frames -o -
	matches '_PyEval_EvalFrameDefault[^;]*;<module>;plain;'
}

@test "Python under C, generators, coroutines, threads and forked children are in their places" {
	need_python
	scene callback
	has '* <module> callback * key here *'
	scene generator
	matches '\* <module> generator (\* )?produce here \*'
	scene coroutine
	matches '\* <module> coroutine \* outer (\* )?inner here \*'
	scene threads
	matches '\* Thread._bootstrap Thread._bootstrap_inner (\* )?Thread.run (\* )?plain Shop.total '
	lacks '<module>'
	scene forked
	has '* <module> forked here *'
	scene deep
	matches '\* <module> deep (descend ){901}here \*'
}

@test "code that reuses the memory of freed code has its own name, file and line" {
	need_python
	take "$PYTHON" -S "$SCENES" reused
	diff <(sonde script -F ip,sym,dso --no-inline | grep -o 'made.*' | sort -u) \
		<(for ((i = 100; i < 300; i++)); do echo "made$i (file$i:$((i + 1)))"; done)
}

@test "a stripped interpreter in a container, and one in a library, have their frames" {
	need_python
	objcopy --strip-all --remove-section .note.gnu.build-id "$(realpath "$PYTHON")" stripped
	PYTHONHOME=$(setting base) LD_LIBRARY_PATH=$(setting LIBDIR) \
		scene callback unshare --pid --mount --fork ./stripped
	has '* <module> callback * key here *'
	gcc "$PROGRAMS/embeds_python.c" -o app -L"$(setting LIBDIR)" -Wl,-rpath="$(setting LIBDIR)" \
		-l"python$(setting VERSION)"
	PYTHONHOME=$(setting base) scene callback ./app
	has '* <module> callback * key here *'
}

@test "stacks are whole through the stubs of -X perf" {
	need_python
	# Before 3.12 the option does nothing.
	scene plain "$PYTHON" -X perf
	rm -f "/tmp/perf-$(sonde script -G -F pid | tail -1 | tr -d ' ').map"
	matches '\* <module> (\* )?plain (\* )?Shop.total .* here \*'
	lacks truncated
}

@test "a probe's stack names the Python line, and so does the wall clock" {
	need_python
	run -0 with_python_seen trace -g --engine bpf -x libc --probe getppid -- "$PYTHON" -S "$SCENES" forked
	matches "here at scenes.py:$(line getppid) .python.[[:space:]]+forked at "
	[[ $(uname -r) != 6.0.* ]] || return 0
	with_python_seen record -N --wall "$PYTHON" -S "$SCENES" nap
	run -0 sonde export --format folded --no-inline -o -
	matches '<module>;nap;[^ ]*\[sleeping'
}

has_whole_dump() {
	output=$(sonde stacks --no-inline "$STAYING")
	[[ $output == *"wait at scenes.py:$(line wait) "* ]]
}

@test "a process that runs already has its frames in record and in stacks" {
	need_python
	"$PYTHON" -S "$SCENES" stay </dev/null 3>&- &
	STAYING=$!
	await test -e ready
	await has_whole_dump
	matches 'spin at scenes.py:[0-9]+ .python.[[:space:]]+stay at '
	sonde record -q -N -g -e cpu-clock -p "$STAYING" --max-size 20K
	run -0 sonde export --format folded --no-inline -o -
	has '<module>;stay;spin'
	[[ $(grep -v ';stay;spin' <<<"$output") != *Py_BytesMain* ]]
	run -0 sonde report --stdio --no-children --no-inline -g none
	matches 'scenes.py +\[\.\] spin'
	lacks _PyEval_
}

@test "without BPF, or with an unknown version, there are native frames and a notice" {
	need_python
	run -0 sonde record -N -e page-faults:u -c1 --call-graph true,32768 "$PYTHON" -S -c pass
	has "have only native frames"
	as_perf record -q -N -e page-faults:u -c1 -g "$PYTHON" -S "$SCENES" plain </dev/null
	[[ -z $(stacks) ]]
	gcc -rdynamic -x c -o future - <<-'EOF'
		char PyCode_Type[8], _PyRuntime[8], page[1 << 20];
		const unsigned long Py_Version = 0x036300f0;
		void PyEval_EvalCode(void) { page[1 << 19] = 1; }
		int main(void) { PyEval_EvalCode(); }
	EOF
	run -0 sonde record -N -e page-faults:u -c1 -g ./future
	has "future has only native frames: sonde reads those of CPython 3.11 to"
}

@test "stacks from before sonde has seen the interpreter are counted, and only those" {
	need_python
	export -f await has_stopped
	# shellcheck disable=SC2016
	run -0 sonde record -N -m 16M -e page-faults:u -c1 -g bash -c \
		'kill -STOP $PPID; await has_stopped $PPID; "$@"; kill -CONT $PPID' - \
		"$PYTHON" -S "$SCENES" plain </dev/null
	local early
	early=$(sonde script -F ip,sym --no-inline | awk -v RS= '/ _PyEval_EvalFrameDefault(\n|$)/' ORS='\0' |
		grep -zc '')
	has " has only native frames in $early of its stacks: sonde had not yet seen it start"
	[[ -z $(stacks) ]]
}

@test "annotate keeps namesakes in two files apart, and says which file was edited since" {
	need_python
	mkdir a b
	printf 'def f():\n    return bytearray(b"x") * 9000000\n' | tee a/__init__.py >b/__init__.py
	take "$PYTHON" -S -c 'open(0).read(); import a, b; kept = a.f(); b.f()'
	touch -d tomorrow b/__init__.py
	run -0 sonde annotate --stdio --children f
	lacks 'cannot annotate'
	[[ $(grep -c ' in __init__.py: f$' <<<"$output") == 2 ]]
	[[ $(grep Warning: <<<"$output") == *'b/__init__.py is newer than the recording'* ]]
	lacks 'a/__init__.py is newer'
}
