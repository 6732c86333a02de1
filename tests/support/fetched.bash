# What the tests of the tracefs back end share, with what tests/programs/fetched.c passes.
# shellcheck shell=bash

fetched() { build fetched gcc -O2 -g -pthread fetched.c; }

# values_of ARG...: each hit's first value, or the reason for its absence, on one line.
values_of() {
	sonde trace -q --engine tracefs "$@" |
		sed -E 's/^[^=]*=//; s/<behind a (.*) pointer>/\1/; s/"x{256}"/256/' | paste -sd ' '
}

# The texts of `fetched edges`, as values_of gives them.
edge_texts() {
	local size texts='"" ""' text=''
	for ((size = 1; size <= 17; size++)); do
		text+=x
		texts+=" \"$text\""
	done
	echo "$texts 256 256... bad \"xxx\"..."
}
