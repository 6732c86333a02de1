# shellcheck shell=bash
# stacks: a process of 200 sleeping threads, against gdb and eu-stack.

gcc -O2 -g -pthread "$BENCH/../tests/programs/hung.c" -o hung
./hung 191 >/dev/null &
hung=$!
sleep 1
ours=$(seconds 9 "$SONDE" stacks "$hung")
row "stacks of 200 threads (peer: gdb)" s "$ours" \
	"$(seconds 3 gdb -nx -batch -ex 'thread apply all bt' -p "$hung")" 10
row "stacks of 200 threads (peer: eu-stack -i -s)" s "$ours" \
	"$(seconds 3 eu-stack -i -s -p "$hung")" 1
row "the same without debug info (peer: eu-stack)" s \
	"$(seconds 9 "$SONDE" stacks --no-inline --no-lines "$hung")" \
	"$(seconds 3 eu-stack -p "$hung")" 1
kill "$hung"
