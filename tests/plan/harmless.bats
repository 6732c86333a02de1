# A program behaves under every kind of probe as it does alone, and sonde counts what it counts.
# bats file_tags=engines
# shellcheck disable=SC2016 # $retval is sonde's
load ../support/helpers
load ../support/probed

# unharmed PROGRAM COMMAND ARG...: leaves what sonde wrote in the file "out".
unharmed() {
	local status=0
	sonde "$2" -q -o out "${@:3}" "$1" >traced || status=$?
	diff bare traced
	((status == 3))
}

counted() {
	local got
	got=$(jq -sc "$1" out)
	[[ $got == "$2" ]] || { echo "$1 is $got, and not $2" && false; }
}

# check PROGRAM FUNCTION: the program prints how many calls began, and how many returned. Each
# calls action(n), and gives 2n + 1. FORKS calls return twice.
check() {
	local begun returned
	"$1" >bare || true
	read -r begun returned _ <bare

	unharmed "$1" trace --json --probe "entry=$2 n" --probe "line=$2;action(n)*"
	counted 'group_by(.event) | map(length)' "[$begun,$begun]"
	unharmed "$1" trace --json -g --probe "$2%return \$retval"
	counted 'map(select(.args.retval % 2 == 1 and (.stack | length) > 1)) | length' "$returned"
	unharmed "$1" trace --json --duration 0 --probe "$2 n"
	counted 'map(.result == 2 * .args.n + 1) | [length, all]' "[$returned,true]"
	unharmed "$1" trace --json -s --probe "$2"
	counted 'map([.count, .unfinished])' "[[$begun,$((begun - returned + ${FORKS:-0}))]]"
	unharmed "$1" record -N -g --probe "entry=$2" --probe "$2%return n"
	[[ $(sonde script -i out -G -F event | sort | uniq -c | awk '{ print $1 }' | xargs) == "$begun $returned" ]]
}

@test "C: fibers, signal stacks, longjmp, ending threads, fork, vfork, exec and seccomp" {
	need_uprobes
	FORKS=1 check "$(build unruly gcc -O2 -g -pthread unruly.c)" work
}

@test "C++: exceptions, and pthread_exit through destructors" {
	need_uprobes
	check "$(build unruly-cpp g++ -O2 -g -pthread unruly.cpp)" work
}

@test "Rust: panics" {
	need_uprobes && need_rust
	check "$(build unruly-rust rustc -O -g unruly.rs)" unruly::work
}

@test "Go: goroutines that move, grow their stacks, panic and exit" {
	need_uprobes && need_command go
	check "$(build unruly-go go_build unruly.go)" main.work
}
