# Expressions at a probe, as a user types them.
# bats file_tags=engines
# shellcheck disable=SC2016 # $pid and its like are sonde's
load ../support/helpers
load ../support/probed

jobs_program() { build jobs gcc -O2 -g jobs.c; }
# seen ARG...: the program tells of itself in the file "told".
seen() { shown "$@" "$(jobs_program)" 2>told; }

@test "casts, container_of, sizeof and C's arithmetic" {
	need_uprobes
	run -0 seen --probe 'run ((struct job *)context)->name (enum state)n sizeof(struct job)
		container_of(entry, struct job, queue)->id at=((char *)&head->queue - (char *)head)
		which=(n == 1 ? "one" : head->name)' \
		--probe 'parse left=(end - pos) words[2] len(pos) half=((double)count / 2)'
	local size
	size=$(jq .size told)
	[[ ${lines[0]} == "name=\"first\" n=BUSY sizeof=$size id=2 at=16 which=\"one\"" ]]
	[[ ${lines[1]} == "name=\"second\" n=DEAD sizeof=$size id=3 at=16 which=\"second\"" ]]
	[[ ${lines[2]} == 'left=5 words=9 len=14 half=1.5' ]]
}

@test "a slice is text or a list, without its end" {
	need_uprobes
	[[ $(seen --probe 'parse pos[0..end - pos] words[1..count]') == 'pos="GET\x01/" words=[-8, 9]' ]]
}

@test "conditions have the same language" {
	need_uprobes
	run -0 seen --probe 'run n' --filter '((struct job *)context)->name[0..3] == "sec" &&
		container_of(entry, struct job, queue)->id * 2 == 6 && $caller == "main" && (enum state)n == DEAD'
	[[ $output == n=2 ]]
}

@test "who and where, and the names of functions" {
	need_uprobes
	run -0 seen --probe 'run $pid $tid $cpu $caller head->done'
	matches "^$(jq -r '"pid=\(.pid) tid=\(.pid) cpu=\(.cpu)"' told) caller=\"main\" done=0x[0-9a-f]+ <finish>"
	json '[.args.done[0:2], .functions]' --probe 'run head->done *head' "$(jobs_program)" >hits
	[[ $(xargs <hits) == '[0x,{done:finish,head.done:finish}] [0x,null]' ]]
}

@test "what a pointer pointed to at entry is marked so" {
	need_uprobes
	[[ $(seen --probe 'fill%return *out buffer *out@user $retval') == \
		'out=10 (at entry) buffer="before" (at entry) out_1=10 (at entry) retval=3' ]]
}

# bats test_tags=once
@test "@return reads at the exit, through the pointer of the entry" {
	need_bpf
	run -0 seen --probe 'fill before=*out *out@return buffer[0..$retval]' --filter '*out@return == *out + 5'
	matches '^before=10 out=15 buffer="o\\x00k" -> 3 in '
	ENGINE=tracefs run -0 seen --probe 'fill *out@return'
	matches '^out=<.*needs BPF.*> -> 3 in '
}

# bats test_tags=once
@test "an index may be computed" {
	need_bpf
	[[ $(seen --probe 'parse words[count - 1] *(end - count)') == "words=9 arg2='T'" ]]
}

# bats test_tags=once
@test "a chain ends at a null link, or where its ring closes" {
	need_bpf
	json '.args | [[.chain[].id], .len]' --probe 'run chain(head, next) len(chain(head, next))' \
		"$(jobs_program)" >hits
	[[ $(xargs <hits) == '[[1,2,3],3] [[2,3,1],3]' ]]
}

# bats test_tags=once
@test "text and lists are cut and marked, at limits that can be raised" {
	need_bpf
	local probe='bulk text numbers[0..1024] chain(head, next)'
	run -0 seen --probe "$probe"
	matches '^text="x{4096}"\.\.\. numbers=\[0, .*, 63, \.\.\.\] chain=\[\{id = 0, .*\}, \.\.\.\]$'
	json '.args | [(.text | length), .numbers == [range(1024)], [.chain[].id] == .numbers]' \
		--max-bytes 64K --max-items 1024 --probe "$probe" "$(jobs_program)" >hits
	[[ $(<hits) == '[65536,true,true]' ]]
}

# bats test_tags=once
@test "C's own types need no debug info, and arguments keep their numbers" {
	need_uprobes
	objcopy --strip-debug "$(jobs_program)" bare
	run -0 sonde trace --probe 'parse $arg4:s32 text=(char *)$arg1 word=((int16_t *)$arg3)[1]' ./bare
	has 'arg4=3 text="GET\x01/ and more" word=-8'
}

# bats test_tags=once
@test "a mistake gets a caret and a hint, and the program is not run" {
	need_uprobes
	local value culprit hint before
	while IFS='|' read -r value culprit hint; do
		run ! sonde trace --probe "run $value" "$(jobs_program)"
		before=${value%%"$culprit"*}
		has "$(printf '  run %s\n      %*s^\n  hint: %s' "$value" ${#before} '' "$hint")"
		lacks '"pid"'
	done <<-'END'
		((struct jobb *)context)->name|struct|did you mean: job
		((struct nothing *)context)->name|struct|the debug info has only the types
		((struct job *)context)->nmae|nmae|did you mean: name
		contxt|contxt|did you mean: context
		context->id|context|say what it points to
		chain(head, nxt)|chain|did you mean: next
		chain(head)|)|write chain(POINTER, MEMBER)
		head->name[0:3]|3|a slice is written [FROM..TO]
		strlen(head->name)|strlen|its own are len
		n@return|n|@return is for what a pointer points to
	END
}

# bats test_tags=once
@test "record obeys or refuses -c beside a probe" {
	need_uprobes
	run ! sonde record -q -c 100 --probe 'run n' "$(jobs_program)"
	has '-c'
}

@test "random expressions come to what the compiler makes of them" {
	need_uprobes
	[[ ${ENGINE:-} ]] || need_bpf
	python3 "$ROOT/tests/oracle/expressions.py" 1 'gcc -O1' "$SONDE" --engine "${ENGINE:-bpf}"
	python3 "$ROOT/tests/oracle/expressions.py" 2 'clang -O0' "$SONDE" --engine "${ENGINE:-bpf}"
}
