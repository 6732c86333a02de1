# Arrays with bounds of their own, and C's wide numbers.
# shellcheck disable=SC2016 # $retval and its like are sonde's
load ../support/helpers
load ../support/live
load ../support/probed
load ../support/values

# These compilers leave files where they run. The last two arguments are -o and the program.
in_folder() { (cd "$(dirname "${*: -1}")" && "$@"); }
free_pascal() { fpc "$1" "-FE$(dirname "$3")" "-o$3" bounds.pas; }
fortran() { build bounds_fortran in_folder gfortran -g "$PROGRAMS/bounds.f90"; }
wide() { build wide gcc -g wide.c; }

@test "Fortran's arrays and strings follow their bounds and descriptors" {
	need_bpf && need_command gfortran
	local at
	at=$(filled bounds.f90)
	run -0 shown --probe "$at low heap never none p name fixed grown z" "$(fortran)"
	is 'low=[1, 2, 3, 4, 5] heap=[[1, 2], [3, 4]] never=<not allocated> none=[] p={x = 4, weights = [0.5, 1.5]} name="hello" fixed="abc  " grown="grown" z={re = 1.5, im = -2}'
	run -0 shown --probe "$at low(-2) low[2] heap(0,1) auto(3,2) a=len(grid) b=grid(2,1)" \
		--filter 'grid(n-2,n) == 23 && name == "hello"' "$(fortran)"
	is 'low=1 low_1=5 heap=2 auto=22 a=3 b=<out of range>'
	run -0 shown --probe 'show open grid n' "$(fortran)"
	is 'open=[8, 6, 4, 2] grid=[[11, 21], [12, 22], [13, 23]] n=3'
	run ! sonde trace --probe "$at grid(1)" "$(fortran)"
	has 'has too few subscripts'
	run -0 shown --probe "$at name grown" \
		"$(build bounds_dwarf4 in_folder gfortran -gdwarf-4 "$PROGRAMS/bounds.f90")"
	is 'name="hello" grown="grown"'
}

@test "Fortran's elements are those that gdb finds" {
	need_bpf && need_command gfortran && need_command gdb
	local at element asked=() values=''
	at=$(filled bounds.f90)
	for element in 'grid(0,2)' 'grid(1,3)' 'auto(2,3)' 'heap(-1,2)' 'low(-1)'; do
		asked+=(-ex "print $element")
		values+=" $element"
	done
	run -0 shown --probe "$at$values" "$(fortran)"
	diff <(tr ' ' '\n' <<<"$output" | cut -d= -f2) \
		<(gdb -nx -batch -ex "break $at" -ex run "${asked[@]}" "$(fortran)" | sed -n 's/^\$.* = //p')
}

@test "Ada's arrays and strings follow their bounds" {
	need_bpf && need_command gnatmake
	local at program
	at=$(filled bounds.adb)
	program=$(build bounds_ada in_folder gnatmake -q -g "$PROGRAMS/bounds.adb")
	run -0 shown --probe "$at v name m r fixed copy s one u heap nowhere packed" "$program"
	is 'v=[5, 6] name="hello" m=[[1, 2, 3], [4, 5, 6]] r={n = 2, s = "hi"} fixed=[30, 40, 50, 60] copy=[5, 6] s=-3 one="a" u="grown" heap="heap" nowhere=<a null access> packed=<in an array that is packed by bits>'
	run -0 shown --probe "$at v(-1) m(2,1) fixed(3) copy(1)" --filter 'u == "grown"' "$program"
	is 'v=5 m=4 fixed=30 copy=<out of range>'
	run -0 args_as --json '.name | keys' --probe "$at name" "$program"
	is '["P_ARRAY","P_BOUNDS"]'
}

@test "an optimised function's parameters are not read from where they will only be later" {
	need_bpf && need_x86 && need_command gnatmake
	run -0 shown --probe 'spilled__show v s last' "$(build spilled in_folder gnatmake -q -g -O2 \
		-fno-ipa-sra -fno-ipa-cp "$PROGRAMS/spilled.adb")"
	has 'v=[2, 3, 4] s="world" last=<not yet in its place in the frame>'
}

@test "Pascal's arrays and strings read alike from both forms of debug info" {
	need_uprobes && need_command fpc
	local form
	for form in -gw2 -gw3; do
		run -0 shown --probe "$(filled bounds.pas) OPEN DYN NAME SHORT GRID NONE GRID[0,1] DYN[2]" \
			"$(build "bounds$form" free_pascal "$form")"
		is 'OPEN=[4, 5, 6] DYN=[7, 8] NAME="hello" SHORT="short" GRID=[[1, 2], [3, 4]] NONE=[] GRID_1=3 DYN_1=<out of range>'
	done
}

@test "C's wide and complex numbers are shown in full" {
	need_uprobes
	run -0 shown --probe 'show *n' "$(wide)"
	has '{big = 1267650600228229401496703205376, huge = 340282366920938463463374607431768211455, real = 0.1, quad = 2.5, z = {re = 1.5, im = -2}}'
	has '{big = -18446744073709551616, huge = 7, real = -1e+400, quad = -inf,'
	has '{big = -5, huge = 0, real = 0, quad = 0,'
	run -0 shown --probe 'show%return $retval' "$(wide)"
	is $'retval=1267650600228229401496703205376\nretval=-18446744073709551616\nretval=-5'
}

@test "C's wide and complex numbers can be compared" {
	need_uprobes
	run -0 args_as --json '[.[]]' --probe 'show a=n->big>5 b=n->big<-5 c=n->huge>n->big d=n->real==0.1 e=n->quad>2 f=n->z.im<0 g=(int)n->huge' "$(wide)"
	is '[true,false,true,true,true,true,-1]
[false,true,true,null,null,false,7]
[false,false,true,false,false,false,0]'
	run -0 shown --probe 'show n->huge' --filter 'n->big < 0 && n->huge' "$(wide)"
	is 'huge=7'
}

@test "a C array of variable length has its length, and a flexible one takes a slice" {
	need_bpf
	run -0 shown --probe "$(filled wide.c) squares squares[3] rows[2][0] packet->items[0..packet->count]" "$(wide)"
	is 'squares=[0, 1, 4] squares_1=<out of range> rows=4 items=[10, 11, 12]'
}
