# What the tests of `sonde test` share.
# shellcheck shell=bash

# The output of -v names the groups that were used.
left_nothing() {
	local group
	# shellcheck disable=SC2154 # bats sets output
	while read -r group; do
		[[ ! -e $TRACEFS/events/$group ]] || { echo "$group is left" && return 1; }
	done < <(sed -nE 's/.*sonde probe.*[ '\'']([a-z0-9_]+):[a-z_]+=.*/\1/p' <<<"$output")
	[[ ! $(find . -name 'sonde-test.*') ]]
}

# passes TEST...
passes() {
	TMPDIR=$PWD run -0 "${TESTED:-$SONDE}" test -v "$@"
	[[ $(grep -cE '^ +[0-9]+: .* : Ok$' <<<"$output") == "$#" ]] && left_nothing
}

# fails TEST
fails() {
	TMPDIR=$PWD run -1 "${TESTED:-$SONDE}" test -v "$1"
	matches $': FAILED!\n +expected: .*\n +actual: ' && left_nothing
}

# fails_with_swap TEST FROM TO: when the commands that it runs get TO in place of FROM.
fails_with_swap() {
	local library
	library=$(build swap_words.so gcc -D_GNU_SOURCE -shared -fPIC swap_words.c)
	LD_PRELOAD=$library ASAN_OPTIONS=verify_asan_link_order=0 SWAP_FROM=$2 SWAP_TO=$3 fails "$1"
}
