# shellcheck shell=bash

# json EXPRESSION: asserts it in Python, where `rows` has the objects of $output.
# shellcheck disable=SC2154 # set by run
json() {
	python3 -c 'import json, sys
rows = [json.loads(line) for line in sys.stdin]
assert eval("(" + sys.argv[1] + ")"), rows' "$1" <<<"$output"
}
