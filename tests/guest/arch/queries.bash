# shellcheck shell=bash

# What probe says of a program must not depend on the machine that it is asked on.
program_queries() {
	local program=(probe -x "$SONDE_PREBUILT/abi-O2")
	# shellcheck disable=SC2016 # $retval is the probe language's
	sonde "${program[@]}" -D 'stacked a tiny number' -D 'bitfields flags->three global' \
		-D 'give_int%return $retval' -D 'chosen n'
	sonde "${program[@]}" -V small_structs
	sonde "${program[@]}" -L narrow
}
