# Go's values. `make test-toolchains` runs these with another release of Go.
# shellcheck disable=SC2016 # $retval and its like are sonde's
# bats file_tags=engines
load ../support/helpers
load ../support/live
load ../support/probed
load ../support/values

go_build() { GOCACHE=${GOCACHE:-$BATS_RUN_TMPDIR/go-cache} go build "${@: -2}" values.go; }
gopher() { build gopher go_build "$(go version)"; }
need_go() { need_uprobes && need_command go; }

@test "Go's strings and slices are values, and a dot follows pointers and embedded fields" {
	need_go
	run -0 shown --probe 'main.basics who numbers words data b.label b.Y words[1] len(data) numbers[3]' \
		--filter 'who ~ "go*" && numbers[len(words)] == 4 && b != nil' "$(gopher)"
	is 'who="gopher" numbers=[3, 1, 4] words=["a", "bc"] data=[104, 105] label="lid" Y=2 words_1="bc" len=2 numbers_1=<out of range>'
	run -0 args_as --json '[(.who | keys), .len]' --probe 'main.basics who who.len' "$(gopher)"
	is '[["len","str"],6]'
}

# bats test_tags=once
@test "Go's maps show their items" {
	need_go && need_bpf
	run -0 args_as --json=v2 '[.m, .len]' --probe 'main.named m len(m)' "$(gopher)"
	is $'[{"one":1,"two":2},2]\n[{},0]\n[{},0]'
	run -0 args_as --json=v2 '.m[0] | [.[0], .[1][19]]' --probe 'main.bulky m' "$(gopher)"
	is '[5,9]'
	run -0 args_as --json '.m | type' --probe 'main.bulky m' "$(gopher)"
	is '"string"'
}

# bats test_tags=once
@test "a Go map is whole while it grows, and once most of it is deleted" {
	need_go && need_bpf
	# Buckets are being moved at 54 and at 105 items, and a table has split by 2000.
	run -0 args_as --json=v2 '.len as $n | [$n, (.m | sort) == [range($n) | [., 0 - .]]]' \
		--max-items 2000 --probe 'main.numbered m len(m)' \
		--filter 'len(m) == 8 || len(m) == 10 || len(m) == 54 || len(m) == 105 || len(m) == 2000' \
		"$(gopher)" 2000
	is $'[8,true]\n[10,true]\n[54,true]\n[105,true]\n[2000,true]\n[10,true]'
}

# bats test_tags=once
@test "a Go interface shows what it holds, and type() names that" {
	need_go && need_bpf
	run -0 shown --probe 'main.anything v type(v)' "$(gopher)"
	has $'v=nil type="nil"\nv=42 type="int"\nv="text" type="string"\nv=2.5 type="float64"'
	matches 'v=(-4|\("main.celsius", 0x[0-9a-f]+\)) type="main.celsius"'
	has $'v={X = 1, Y = 2} type="main.point"\nv=[1] type="[]int"'
	run -0 shown --probe 'main.measure s.label' --filter 'type(s) == "*main.box"' "$(gopher)"
	is 'label="lid"'
}

@test "a Go error is its message, or its fields" {
	need_go
	run -0 shown --probe 'main.failed err' "$(gopher)"
	is 'err=nil
err="EOF"
err="at 7"
err="read: EOF"
err={Op = "open", Path = "/no/such/file", Err = 2}'
	run -0 shown --probe 'main.failed inner=err.err' --filter 'nil != err && err ~ "read:*" && err.data != nil' "$(gopher)"
	is 'inner="EOF"'
}

@test "Go's results have names and positions, in registers and on the stack" {
	need_go
	run -0 shown --probe 'main.divide%return quotient second=$retval.1' --filter 'err != nil' "$(gopher)"
	is 'quotient=-1 second="division by zero"'
	run -0 shown --duration 0 --probe main.unnamed --probe main.single --probe 'main.spilled first' \
		--probe 'main.deferring n doubled' "$(gopher)"
	has '-> ("odd", true) in'
	has '-> "on" in'
	has 'first=[1, 2] -> (5, [7, 8], [1, 2, 3], "last") in'
	has 'n=4 doubled=8 -> (8, nil) in'
	run -0 shown --probe 'main.spilled pair' "$(gopher)"
	is "pair=<not set until the function's body runs>"
}

@test "\$goid is the number that Go gives the goroutine" {
	need_go
	run -0 args_as --json '.id == .goid' --probe 'main.whoami id $goid' --filter '$goid > 1' "$(gopher)"
	is $'true\ntrue'
	run ! sonde trace --probe 'show $goid' "$(build wide gcc -g wide.c)"
	has 'only in functions written in Go'
}
