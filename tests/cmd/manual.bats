# The examples of the README and the manual do what they show.
load ../support/helpers
load ../support/probed

examples_of() {
	need_uprobes && need_x86
	PATH=${SONDE%/*}:$PATH "$ROOT/tests/support/examples" "$ROOT/$1" "${@:2}"
}

@test "the README's example" {
	need_libc_debug_info
	ping -6 -c1 -W1 ::1 >/dev/null || skip "needs IPv6"
	own_libc
	examples_of README.md
}

@test "the probe language's examples" { examples_of docs/probes.md; }
@test "the recipes" { need_command jq && examples_of docs/recipes.md; }
@test "the recipe for node" { need_command node && examples_of docs/recipes.md node; }
@test "the recipe for Go" { need_command go && examples_of docs/recipes.md go; }

@test "the recipe for Java" {
	need_command javac
	examples_of docs/recipes.md java
	rm "/tmp/perf-$(sonde script -G -F pid | awk 'END { print $1 }').map"
}

@test "the examples for those who come from perf" { examples_of docs/from-perf.md; }

@test "the examples of the manual pages" {
	need_uprobes && need_x86
	local page runs=() failures=0
	# They mostly wait, so they run side by side.
	while read -r page; do
		mkdir "${page##*/}"
		(cd "${page##*/}" && HOME=$PWD examples_of "$page" >log 2>&1) &
		runs+=($!)
	done < <(cd "$ROOT" && grep -l '^# EXAMPLES' docs/man/*.scd)
	for page in "${runs[@]}"; do
		wait "$page" || ((++failures))
	done
	tail -n 40 ./*/log
	((${#runs[@]} > 0 && failures == 0))
}

@test "the demo shows the values and the stack twice, and cleans up" {
	need_uprobes && need_libc_debug_info && need_command ping
	run -0 "$ROOT/scripts/demo" "$SONDE"
	matches 'af=10 src="::1".*getaddrinfo at .*af=10 src_string="::1".*getaddrinfo\+0x'
	run ! grep demo_ "$TRACEFS/uprobe_events"
}

@test "links between the pages lead somewhere" {
	local page link
	for page in "$ROOT"/README.md "$ROOT"/docs/*.md; do
		while read -r link; do
			[[ -e ${page%/*}/$link ]] || { echo "$page: $link" && false; }
		done < <(grep -oP '\]\(\K(?!http)[^)#]+' "$page")
	done
}
