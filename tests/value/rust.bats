# The types of Rust's library. `make test-toolchains` runs these with another release of Rust.
# shellcheck disable=SC2016 # $params is sonde's, and $n is jq's
# bats file_tags=engines
load ../support/helpers
load ../support/live
load ../support/probed
load ../support/values

rust_build() { rustc --edition 2021 -g -C linker=cc library.rs "${@: -2}"; }
library() { build library rust_build "$(rustc --version)"; }
need_rustc() { need_uprobes && need_command rustc; }

@test "Rust's boxes, counted pointers, cells and locks are seen through" {
	need_rustc
	run -0 shown --probe 'wrappers w other' "$(library)"
	is 'w={boxed = {x = 1, y = 2}, number = 10, counted = [3, 4], shared = "guarded", locked = -5, cell = 6, atomic = 7, name = "name", row = [8, 9], wide = -1180591620717411303424} other={value = 1}'
	run -0 shown --probe 'wrappers w.boxed.y w.counted[1] len(w.shared) w.row[2]' \
		--filter 'w.number == 10 && w.shared == "guarded" && w.cell < w.atomic' "$(library)"
	is 'y=2 counted=4 len=7 row=<out of range>'
}

@test "Rust's paths, system strings and Cows are text" {
	need_rustc
	run -0 shown --probe 'texts t' \
		--filter 't.path_buf ~ "/etc/*" && t.borrowed == "lent" && len(t.c_str) == 3' "$(library)"
	is 't={path_buf = "/etc/hosts", path = "/tmp", os_string = "os", os_str = "str", c_string = "c", c_str = "nul", borrowed = "lent", owned = "kept", numbers = [1, 2]}'
}

@test "plain JSON keeps Rust's members, pointers and variants" {
	need_rustc
	run -0 args_as --json '[.owned, .c_string]' --probe 'texts t->owned t->c_string' \
		--filter 'owned == Owned && t->numbers != "Borrowed"' "$(library)"
	is '[{"Owned":["kept"]},{"inner":[99,0]}]'
	run -0 args_as --json '[(.a | type), .b, .c]' \
		--probe 'wrappers a=w->boxed b=w->boxed[0] c=w->cell' "$(library)"
	is '["string",{"x":1,"y":2},{"value":{"value":6}}]'
}

# bats test_tags=once
@test "Rust's collections show their items" {
	need_rustc && need_bpf
	run -0 shown --probe 'queue q q[2]' --probe 'hashed m s' --probe 'sorted m s len(s)' "$(library)"
	is 'q=[] q_1=<out of range>
q=[1, 2, 3, 4] q_1=3
m={} s=[]
m={"one": 1} s=[5]
m={} s=[] len=0
m={1: 10, 2: 20} s=["a", "b"] len=2'
	run -0 args_as --json=v2 '(.tree | length) as $n | [$n, (.hash | sort) == .tree,
		.tree == [range(0; 300; 300 / $n) | [., . + 1]]]' \
		--max-items 300 --probe 'grown hash tree' "$(library)"
	is $'[300,true,true]\n[6,true,true]'
}

@test "a Rust trait object shows its concrete type" {
	need_rustc
	run -0 shown --probe 'dynamic $params type(shape)' --filter 'shared.radius == 9' "$(library)"
	is 'shape={x = 3, y = 4} boxed={radius = 2} shared={radius = 9} type="library::Point"'
}
