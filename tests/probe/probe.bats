# sonde probe, in user space. cases.bats and tests/debuginfo/gdb.bats check the values.
# shellcheck disable=SC2016 # $params and its like are sonde's
load ../support/helpers
load ../support/probed

@test "the main job: libc's inet_pton under ping, with its arguments and its stack" {
	need_uprobes && need_libc_debug_info && need_command ping
	own_libc
	run -0 sonde probe -x libc.so.6 "$GROUP:inet_pton=inet_pton af src:string"
	has "Added new event"
	has "(on inet_pton in $PWD/libc.so.6 with af src:string)"
	sonde record -e "$GROUP:inet_pton/max-stack=3/" ping -6 -c1 -W1 ::1 || true
	run -0 sonde script
	matches "^ping +[0-9]+ \[[0-9]+\] +[0-9.]+: $GROUP:inet_pton: \([0-9a-f]+\) af=10 src_string=\"::1\""
	matches " inet_pton\+0x[0-9a-f]+ \($PWD/libc.so.6\).* getaddrinfo\+0x[0-9a-f]+ \($PWD/libc.so.6\).*ping\)"
	run -0 sonde probe -d "$GROUP:inet_pton"
	[[ $output == "Removed event: $GROUP:inet_pton" && -z $(own_probes) ]]
}

@test "-D prints perf's definition, with perf's names" {
	need_x86
	run -0 sonde probe -x "$(values)" -D 'on_conn c c->fd c->name:string c->peer->port p=c->prio %si $comm'
	matches '^p:probe_values/on_conn /.*/values:0x[0-9a-f]+ c=%di:x64 fd=\+0\(%di\):s32 name=\+0\(\+8\(%di\)\):string port=\+14\(\+16\(%di\)\):x16 p=\+32\(%di\):b3@1/8 %si \$comm$'
	run -0 sonde probe -x "$(values)" -D 'lookup%return $retval' -D shadow:4 -D 'counter calls calls'
	matches '^r:probe_values/lookup__return .* \$retval:s32'
	has 'p:probe_values/shadow_L4 '
	matches ' calls=[^ ]+:s32 calls_1='
}

@test "-D agrees with perf on the address" {
	need_perf && need_x86
	local spec
	for spec in on_conn 'lookup%return' shadow:4 values.c:84 eight+3; do
		[[ $(sonde probe -x "$(values)" -D "$spec" | cut -d' ' -f2) == $("$PERF" probe -x "$(values)" -D "$spec" | cut -d' ' -f2) ]]
	done
}

@test "-L numbers the lines that take a probe" {
	run -0 sonde probe -x "$(values)" -L shadow
	matches $'^<shadow@/.*/values.c:0>\n      0  KEEP void shadow'
	has $'         \t{\n      4  \t\tint level'
	run -0 sonde probe -x "$(values)" -L shadow:4+2
	[[ ${#lines[@]} == 3 ]]
	run -0 sonde probe -x "$(values)" -L values.c:82-83
	has $'values.c:82>\n     82  '
	run -234 sonde probe -x "$(values)" -L shadow:5-2
	has 'Semantic error'
}

@test "-s finds source that has moved, saved with CRLF" {
	mkdir -p built 'new tree'
	cp "$ROOT"/tests/cases/{values.c,keep.h} built
	gcc -O2 -g "$PWD/built/values.c" -o moved
	sed 's/$/\r/' built/values.c >'new tree/values.c'
	rm -r built
	run -254 sonde probe -x moved -L shadow
	has 'Failed to find source file path'
	has '-s'
	run -0 sonde probe -x moved -s 'new tree' -L shadow
	has $'      2  \tuse(level);\n'
	run -0 sonde probe -x moved -s 'new tree' -D 'shadow;*use(level+1);*'
	[[ ${#lines[@]} == 1 ]]
}

@test "-V lists what a probe there can read" {
	run -0 sonde probe -x "$(values)" -V on_conn
	[[ $output == $'Available variables at on_conn\n\t@<on_conn+0>\n\t\tstruct conn*\tc' ]]
	run -0 sonde probe -x "$(values)" -V on_conn --externs
	has $'\t\tint\trequests'
	lacks worker_id
	run -0 sonde probe -x "$(values)" -V gone:4 --range
	has $'[INV]\tint\tscratch'
	run -0 sonde probe -x "$(clones)" -V note
	has '@<first_caller+'
	has '@<second_caller+'
}

@test "-F lists functions, and each is accepted" {
	run -0 sonde probe -x "$(orders)" -F 'shop*'
	has 'shop::Order::total(int) const'
	has 'shop::Order::operator<(shop::Order const&) const'
	run -0 sonde probe -x "$(orders)" -F --no-demangle --filter '_ZNK4shop* & !*total*'
	[[ $output == _ZNK4shop5OrderltERKS0_ ]]
	local name
	while read -r name; do
		sonde probe -x "$(orders)" -D "$name" >/dev/null
	done < <(sonde probe -x "$(orders)" -F '!_*')
}

@test "-l names the line that was asked for, and -d takes globs" {
	need_uprobes
	sonde probe -q -x "$(values)" -a "$GROUP:a=derived:1" -a "$GROUP:b=derived:4 n" -a "$GROUP:c=lookup%return" -a "${GROUP}_2:d=eight+3"
	run -0 sonde probe -l "$GROUP*:*"
	matches "$GROUP:b +\(on derived:4@/[^ ]*/values.c in $(values) with n\)"
	has '(on lookup%return@'
	has '(on eight+3@'
	run -0 sonde probe -d "$GROUP:[ab]" -d "${GROUP}_2:*"
	[[ ${#lines[@]} == 3 && $(own_probes | wc -l) == 1 ]]
	run -254 sonde probe -d "$GROUP:a"
	has 'does not hit any event'
}

@test "-d with an empty name removes nothing" {
	run -129 sonde probe -n -d ''
	has 'needs the name of an event'
}

@test "a name that is taken is refused, or numbered with -f; -n adds nothing" {
	need_uprobes
	run -0 sonde probe -n -x "$(values)" "$GROUP:a=lookup"
	has 'Added new event'
	[[ -z $(own_probes) ]]
	sonde probe -q -x "$(values)" "$GROUP:a=lookup"
	run -239 sonde probe -x "$(values)" "$GROUP:a=lookup"
	has 'event "a" already exists'
	run -0 sonde probe -f -x "$(values)" "$GROUP:a=lookup"
	has "$GROUP:a_1"
}

@test "several probes are added all or not at all" {
	need_uprobes
	run -254 sonde probe -x "$(values)" -a "$GROUP:a=lookup" -a "$GROUP:b=on_conn nothing"
	run -234 sonde probe -x "$(clones)" -a "$GROUP:a=note" -a "$GROUP:b=verify %nothing"
	has 'Invalid register name'
	[[ -z $(own_probes) ]]
}

@test "an event that is in use keeps all its sites" {
	need_uprobes
	sonde probe -q -x "$(clones)" "$GROUP:a=note code"
	run -0 sonde record -q -e "$GROUP:a" sh -c "'$SONDE' probe -d $GROUP:a; '$(clones)'"
	has 'is in use'
	[[ $(sonde script | wc -l) == 2 && $(own_probes | wc -l) == 2 ]]
}

@test "each refusal gives one cause and a way forward" {
	refused() {
		run "-$1" sonde probe -x "$(values)" -D "$2"
		has "$3"
		has "$4"
		lacks 'Error: Failed'
	}
	refused 254 'on_conn BOGUS->name' "Failed to find 'BOGUS' in this function" 'has here: c'
	lacks optimi
	refused 254 'on_conn request' "'request'" 'did you mean: requests'
	refused 234 'on_conn c->nmae' 'has no member nmae' 'did you mean: name'
	lacks 'Failed to find'
	refused 234 'on_conn c.fd' 'struct conn*' "by '->'"
	refused 234 'on_conn c->window[4]' 'has 4 elements' '[4]'
	refused 234 'on_conn c->fd:string' 'of type int' 'not a string'
	refused 234 'on_conn c->bias' 'signed bitfield' 'sonde trace'
	refused 234 'spent:4 ticket' 'what the function was called with' 'live on these lines of spent: 0-2'
	refused 254 'scale d' 'float or vector register' "'d'"
	refused 254 'in_thread worker_id' thread-local 'sonde trace'
	refused 234 'on_conn strlen(c->name)' 'never calls' 'its own are'
	refused 237 on_con "Probe point 'on_con' not found" 'did you mean: on_conn'
	refused 237 shadow:3 'no code begins on that line' 'nearest lines with code are 2 and 4'
	refused 237 shadow:84 'no code begins' 'write values.c:84'
	refused 237 requests 'not found' 'a variable, not a function'
	refused 237 pthread_create 'not found' 'name the library'
	refused 237 other.c:3 'no code from a source file named other.c' values
	refused 234 'on_conn c->fd:u33' 'column 15' $'\n                ^'
	refused 234 'lookup $retval' 'only at a' 'lookup%return'
	refused 254 'use%return $retval' 'returns no value' use
	refused 234 on_conn+9999 'past the end' on_conn
}

@test "what people mistype or paste is named" {
	refused() {
		run "-$1" sonde probe -x "$(values)" -D "$2"
		has "$3"
	}
	refused 234 'lookup %return' 'no space may come before'
	refused 234 'lookup % return' 'no space may come before'
	refused 234 'on_conn c -> fd' 'column 10: a space ends'
	refused 234 'on_conn c->name :string' 'a space ends'
	refused 234 'on_conn fd = c->fd' 'a space ends'
	refused 234 'on_conn c, c->fd' 'column 10: spaces separate values'
	refused 237 $'on_conn\xc2\xa0c' 'no-break space'
	refused 237 $'\xef\xbb\xbfon_conn' 'byte order mark'
	refused 254 $'on_conn c\xc2\xa0' 'no-break space'
	refused 234 $'on_conn c->fd\xe2\x80\x99' 'curly quote'
	refused 254 'lookup%return retval' 'did you mean $retval'
	refused 254 'lookup arg1' 'did you mean $arg1'
	sonde probe -x "$(values)" -D 'on_conn text=\"a,b"'
	run -254 sonde probe -x libc.so.6 -F
	has '-x takes a path'
}

@test "a hint's command can be pasted" {
	cp "$(values)" "it's mine"
	run -237 sonde probe -x "it's mine" -D shadow:3
	run -0 eval "${output##*list them with: }"
	has '<shadow@'
}

@test "a row of an array whose length is known only at run time is not taken for the first" {
	echo 'int cell(int n, int m[][n]) { return m[1][1]; } int main(void) {}' >rows.c
	gcc -g rows.c -o rows
	run -0 sonde probe -x rows -D 'cell x=m[0][1]'
	run -254 sonde probe -x rows -D 'cell x=m[1][1]'
	has 'whose bounds are not known'
}

@test "under the name perf, hints give way to perf's closing line" {
	run -254 as_perf probe -x "$(values)" -D 'on_conn cc'
	[[ $output == $'Failed to find \'cc\' in this function.\n  Error: Failed to add events.' ]]
	run -129 as_perf probe -a x -l
	has "Error: switch \`l' cannot be used with switch \`a'"
	run -129 as_perf probe -V
	has "Error: switch \`V' requires a value"
	run -129 as_perf probe
	has 'Usage: perf probe'
}

@test "\$params leaves out what cannot be fetched, and says so" {
	run -0 --separate-stderr sonde probe -x "$(probed)" -D 'mixed $params'
	matches ' count=[^ ]*:s32$'
	lacks ratio
	# shellcheck disable=SC2154 # bats sets it
	[[ $stderr == *"'ratio' is left out"*"float or vector register"* ]]
}

@test "a probe moves past a vector instruction, unless a jump lands there" {
	need_x86
	local program name
	program=$(build vectors gcc vectors.S)
	for name in main oversized; do
		run -0 timeout 20 "$SONDE" probe -x "$program" -D "$name"
		has "$(printf ':%#x' $((0x$(nm "$program" | sed -n "s/ T $name\$//p") + 4)))"
	done
	run ! sonde probe -x "$program" -D looping
	has 'cannot probe the instruction at looping+0'
}

@test "an offset inside an instruction is refused, with the nearest boundaries" {
	need_x86
	run -234 sonde probe -x "$(values)" -D eight+1
	has instruction
	has 'eight+0 and eight+3'
	local address
	address=$(nm "$(values)" | awk '$3 == "eight" { print $1 }')
	run -0 sonde probe -x "$(values)" -D "0x$address a"
	has "/abs_$(printf %x "0x$address") "
	has a=%di:s64
	run -234 sonde probe -x "$(values)" -D "$(printf %#x $((0x$address + 1)))"
	has instruction
}

@test "a return probe says what it can break, and one on Go is refused" {
	run -0 sonde probe -x "$(values)" -D 'lookup%return' -D 'shadow%return'
	[[ $(grep -c 'Warning: .*fibers.*sonde trace --probe' <<<"$output") == 1 ]]
	run -0 sonde probe -x "$(values)" -D lookup
	[[ $output != *Warning* ]]
	run -0 sonde probe -x "$(orders)" -D 'shop::file%return'
	has 'Warning: an exception'
	need_command go
	GOCACHE=$BATS_RUN_TMPDIR/go go build -o go-program "$PROGRAMS/stacks.go"
	run -161 sonde probe -x go-program -D 'main.main%return'
	has 'Go code'
	sonde probe -x go-program -D main.main
}

@test "globs, --no-inlines and --max-probes" {
	run -0 sonde probe -x "$(clones)" -D '*_caller n'
	has probe_clones/first_caller
	has probe_clones/second_caller
	run -237 sonde probe -x "$(clones)" --no-inlines -D note
	has 'only inlined'
	run -249 sonde probe -x "$(clones)" --max-probes 1 -D note
	has '--max-probes 2'
	run -0 sonde probe -x "$(clones)" -D 'setup@clones_b.c'
	[[ ${#lines[@]} == 1 ]]
}

@test "without debug info, symbols and registers still work" {
	need_uprobes && need_x86
	strip --strip-debug "$(probed)" -o bare
	run -254 sonde probe -x bare 'say text'
	has 'has no debug information'
	has '-g'
	sonde probe -q -x bare "$GROUP:say=say text=%di:string n=\$arg2:s32 low=@sink:u8"
	run -0 hits_of say ./bare edges
	matches '^text="end" n=1 low=[0-9]+$'
}

@test "parameters are right at entry in -O0 code" {
	need_uprobes
	local compiler
	for compiler in gcc clang; do
		sonde probe -q -x "$(build "values-O0-$compiler" "$compiler" -O0 -g ../cases/values.c)" "$GROUP:$compiler=eight a f h"
		[[ $(hits_of "$compiler" "$BATS_RUN_TMPDIR/programs/values-O0-$compiler") == 'a=1 f=6 h=88' ]]
	done
}

@test "memcmp, an IFUNC, is hit once for each call" {
	need_uprobes && need_libc_debug_info
	own_libc
	sonde probe -q -x libc.so.6 "$GROUP:memcmp=memcmp size=\$arg3:u64"
	[[ $(hits_of memcmp "$(probed)" compare | grep -c '^size=777$') == 10 ]]
}

@test "an SDT marker gives its arguments, and raises its semaphore" {
	need_uprobes
	run -0 sonde probe -x "$(probed)" -F '%*'
	[[ $output == %sdt_shop:sale ]]
	run -0 sonde probe -x "$(probed)" -D %sdt_shop:sale
	matches '^p:sdt_shop/sale .*\(0x[0-9a-f]+\) arg1=.*:s32 arg2=.*:x64 arg3=\\5:s32$'
	sonde probe -q -x "$(probed)" "$GROUP:sale=%sdt_shop:sale arg1 what=arg2:string"
	[[ $(hits_of sale "$(probed)" sale) == 'arg1=-2 what="sale"' ]]
}

@test "a path with spaces, '#' and other letters works" {
	need_uprobes
	mkdir 'à #1'
	cp "$(values)" 'à #1/my prog'
	sonde probe -q -x 'à #1/my prog' $'  '"$GROUP"$':a=lookup   key\r\n'
	[[ $(hits_of a './à #1/my prog' | head -1) == key=4 ]]
	run -0 sonde probe -l "$GROUP:a"
	has "in $PWD/à #1/my prog with key"
	sonde probe -q -x 'à #1/my prog' "$GROUP:b=main"
	sonde probe -q -d "$GROUP:a"
	run -0 sonde probe -l "$GROUP:b"
	has "in $PWD/à #1/my prog)"
	sonde probe -q -d "$GROUP:b"
	[[ ! $(find /run/sonde -lname "$PWD/*") ]]
}

@test "a source file may be named like a function or a symbol" {
	local name
	for name in 'shop (1).c' 'a@b+c.c'; do
		cp "$ROOT/docs/shop.c" "$name"
		gcc -g "$name" -o shop
		run -0 sonde probe -x shop -D "${name//[ @+]/\\&}:27 total"
		has 'charge_L27 '
	done
}

@test "a symbol's name cannot steer the terminal through -V" {
	objcopy --redefine-sym lookup=$'look\e[2Jup' "$(values)" renamed
	run -0 sonde probe -x renamed -V lookup --range
	has 'key	@<look\x1b[2Jup+['
	lacks $'\e'
}

@test "a program with .ko inside its name is not taken for a module" {
	cp "$(values)" org.kolab
	run -0 sonde probe "$PWD/org.kolab" -D lookup
	has " $PWD/org.kolab:0x"
}

@test "--target-ns takes the path as a container sees it" {
	need_uprobes
	mkdir inside
	mkfifo ready go
	unshare --mount sh -c "mount -t tmpfs none inside && cp '$(values)' inside/real && ln -s $PWD/inside/real inside/link &&
		ln -s ../inside/link inside/relative && ln -s loop inside/loop &&
		echo >ready && read -r _ <go && exec inside/link" &
	local pid=$!
	read -r _ <ready
	run -254 sonde probe -x "$PWD/inside/link" -D lookup
	run -0 sonde probe --target-ns "$pid" -x "/../..$PWD/inside/relative" -D lookup
	has "/proc/$pid/root$PWD/inside/real:"
	run ! sonde probe --target-ns "$pid" -x "$PWD/inside/loop" -D lookup
	has 'Too many levels'
	sonde probe -q --target-ns "$pid" -x "$PWD/inside/link" "$GROUP:a=lookup key"
	sonde record -q -e "$GROUP:a" -p "$pid" sh -c 'echo >go; exec sleep 60' || true
	[[ $(sonde script | grep -c key=) == 3 ]]
}

@test "an ordinary user is told what is lacking, and can still look" {
	need_uprobes
	load ../support/live
	cp "$(values)" values
	run -243 as_nobody ./sonde probe -x values lookup
	has 'run as root'
	as_nobody ./sonde probe -x values -V lookup
}
