# What the tests of the BPF back end share.
# shellcheck shell=bash

emitted() { build emitted gcc -O2 -g -pthread -fno-omit-frame-pointer emitted.c; }

# answers QUERY ARG...: traces, and prints the query's result for each object, all on one line.
answers() { sonde trace -q --engine bpf --json "${@:2}" | jq -c "$1" | paste -sd ' '; }
