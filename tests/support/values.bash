# What the tests of each language's values share.
# shellcheck shell=bash

# shown ARG...: the values of each hit.
shown() { sonde trace "$@" | sed -En 's/^ *[0-9.]+ [^ ]+ [^ ]+ (\([^ )]*\) )?//p'; }
# args_as FLAG FILTER ARG...: jq's filter over the values of each hit.
args_as() { sonde trace "$1" "${@:3}" | jq -cS ".args | $2"; }
# filled FILE: the probe point of the line that says "filled".
filled() { echo "$1:$(grep -n filled "$PROGRAMS/$1" | cut -d: -f1)"; }

# shellcheck disable=SC2154 # bats sets output
is() { [[ $output == "$1" ]] || { echo "expected: $1" && false; }; }
