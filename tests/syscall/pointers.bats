#!/usr/bin/env bats
# trace: what the arguments of system calls point at.
# shellcheck disable=SC2016 # the commands under test expand their own variables
load ../support/helpers
load ../support/live
load json

pointers() { build pointers gcc -O1 pointers.c; }

need_copies() {
	need_tracepoints
	need_bpf
}

@test "data is shown to its length, and only where the call has some" {
	need_copies
	run -0 --separate-stderr sonde trace -e read,write,readv,writev,pipe2 "$(pointers)" data
	[[ -z $stderr ]]
	matches 'pipe2\(fildes: \[[0-9]+, [0-9]+\]'
	matches 'read\(fd: 40, buf: 0x[0-9a-f]+, count: 100\) += -1 EAGAIN'
	has 'write(fd: 41, buf: "a\x00\xff\n", count: 4)'
	has 'read(fd: 40, buf: "a\x00\xff\n", count: 100)'
	has 'read(fd: 40, buf: "01234567890123456789012345678901"..., count: 100)'
	has '[{iov_base = "one", iov_len = 3}, {iov_base = "", iov_len = 0}, {iov_base = "two", iov_len = 3}]'
	has '[{iov_base = "on", iov_len = 2}, {iov_base = "etwo", iov_len = 50}, {iov_base = "", iov_len = 1}]'
}

@test "JSON keeps an address where it is, and the limits can be changed" {
	need_copies
	run -0 --separate-stderr sonde trace --json --max-bytes 4 --max-items 1 -e write,writev "$(pointers)" data
	json '[(row["contents"], row.get("cut")) for row in rows] == [({"buf": "a\0\\xff\n"}, None),
		({"buf": "0123"}, ["contents.buf"]), ({"vec": [{"iov_base": "one", "iov_len": 3}]}, ["contents.vec"])]
		and rows[0]["args"]["buf"].startswith("0x")'
	run -0 sonde trace --max-bytes 0 -e write,writev "$(pointers)" data
	matches 'write\(fd: 41, buf: 0x[0-9a-f]+, count: 40\).*iov_base = 0x[0-9a-f]+, iov_len = 3'
	lacks '"'
	run -129 sonde trace --max-bytes 0 -e "$HIT" true
	has "0 is only for system calls"
}

@test "sockets have their addresses and messages" {
	need_copies
	run -0 sonde trace -e %net "$(pointers)" sockets
	has 'bind(fd: 40, umyaddr: {family = LOCAL, path = "there"}'
	has '{msg_name = {family = LOCAL, path = "there"}, msg_iov = [{iov_base = "2nd", iov_len = 3}]'
	has '[{msg_name = {family = LOCAL, path = "here"}, msg_iov = [{iov_base = "first", iov_len = 20}]'
	has '{msg_iov = [{iov_base = "2nd", iov_len = 20}], msg_controllen = 0, msg_flags = 0, msg_len = 3}]'
	has 'msg: {msg_name = {family = LOCAL, path = "he"...}, msg_iov = [{iov_base = "first"'
	has 'ubuf: "th", size: 2, addr: {family = LOCAL, path = "he"...}'
	has '{family = INET, addr = "127.0.0.1", port = 8080}'
	has '{family = INET6, addr = "::1", port = 443}'
	has '{family = LOCAL, abstract = "ab"}'
	lacks 'openat('
}

@test "structs are shown as they were given, or as the kernel filled them" {
	need_copies
	run -0 sonde trace "$(pointers)" structs
	has '"made", statbuf: {st_mode = IFREG|IRUSR|IWUSR, st_size = 12345, ...}'
	has '"absent", statbuf: 0x'
	has 'filename: "", statbuf: 0x'
	has '[{fd = 40, events = IN, revents = 0}, {fd = 41, events = IN|OUT, revents = OUT}], nfds: 2, tsp: {tv_sec = 5, tv_nsec = 6}'
	has 'outp: {asked = [40, 41], ready = [41]}'
	has 'event: {events = OUT|ET, data = 0x1122334455667788}'
	has 'events: [{events = OUT, data = 0x1122334455667788}], maxevents: 3'
	has 'new_rlim: {rlim_cur = 55, rlim_max = 60}, old_rlim: {rlim_cur = 50, rlim_max = 60}'
	has 'sa_mask = [USR2, 40], sa_flags = NODEFER'
	has 'act: {sa_handler = IGN'
	has 'nset: [USR2, 40]'
	has 'rqtp: {tv_sec = 1000, tv_nsec = 0}'
	has 'rmtp: {tv_sec = 9'
	has 'stat_addr: {exited = 7}'
}

@test "a page that is not in memory is read later, or its content is unavailable" {
	need_copies
	run -0 --separate-stderr sonde trace --json -e chdir,write,rt_sigprocmask,execve "$(pointers)" cold
	has '"args":{"filename":"cold path"}'
	json '[row["contents"]["buf"] for row in rows if row["args"].get("fd") in (41, -1)] == ["cold data", None]'
	json '[(row["contents"]["nset"], list(row["unavailable"])) for row in rows if "how" in row["args"]] ==
		[(None, ["contents.nset"])]'
	json 'rows[-1]["args"]["filename"] == "/bin/true"'
	local argument=None
	[[ ! -e $TRACEFS/events/sched/sched_prepare_exec ]] || argument='"cold argument"'
	json "rows[-1]['contents'] == {'argv': ['true', $argument]}"
}

@test "a call that blocked shows its data when it returns" {
	need_copies
	mkfifo pipe
	"$SONDE" trace -o log -e read head -c 2 0<>pipe >/dev/null &
	await grep -qs 'read(fd: 0, .* \.\.\.$' log
	echo hi >pipe
	wait $!
	grep -F '[continued]: read(buf: "hi"))' log
}

@test "paths, data and sizes are those that strace shows" {
	need_copies
	need_command strace
	local calls=openat,read,write,newfstatat,readlinkat,execve
	mkdir files
	cp "$ROOT"/src/syscall/*.h files
	ln -s target files/link
	local command=(env tar -cf archive files)
	"${command[@]}"
	strace -o theirs -xx -e "$calls" "${command[@]}"
	sonde trace -o ours --json -e "$calls" "${command[@]}"
	python3 - <<-'END'
		import json, re
		def theirs(line):
		    texts = [bytes.fromhex(text.replace("\\x", "")) for text in re.findall(r'"(.*?)"', line)]
		    texts = [text.decode(errors="backslashreplace") for text in texts]
		    return texts, re.findall(r"st_size=(\d+)", line)
		def ours(row):
		    contents = row.get("contents", {})
		    texts = [row["args"].get("filename"), row["args"].get("pathname"), contents.get("buf")]
		    sizes = [str(contents["statbuf"]["st_size"])] if "statbuf" in contents else []
		    return [text for text in texts if text is not None] + contents.get("argv", []), sizes
		expected = [theirs(line) for line in open("theirs") if line[0].isalpha()][1:]
		got = [ours(json.loads(line)) for line in open("ours")][1:]
		assert len(expected) == len(got) > 50, (len(expected), len(got))
		assert expected == got, [pair for pair in zip(expected, got) if pair[0] != pair[1]]
	END
}

@test "--by and --measure take what arguments point at" {
	need_copies
	run -0 --separate-stderr sonde trace --json -e '*stat,newfstatat' --by filename \
		--measure 'statbuf.st_size + 1' "$(pointers)" structs
	json '{row["key"]["filename"]: row.get("sum") or 0 for row in rows}.items() >= {"made": 12346, "absent": 0}.items()'
	run -0 --separate-stderr sonde trace --json -e connect --by uservaddr.port "$(pointers)" sockets
	json '[row["key"]["port"] for row in rows] == [8080, 443, None]'
	run -0 --separate-stderr sonde trace -e execve --by 'argv[1]' env /bin/true again
	[[ -z $stderr ]]
	matches '1 +50.0% +"again"'
}

@test "groups choose calls" {
	need_tracepoints
	run -0 sonde trace -s -e %file,%process "$(pointers)" structs
	has openat
	has wait4
	lacks ppoll
	run -129 sonde trace -e %files true
	has "the groups are %file, %net and %process"
}

@test "a 32-bit program has its strings and data, and no struct of another layout" {
	need_copies
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	local program
	program=$(build pointers32 gcc -m32 -nostdlib -static pointers32.S)
	"$program" || skip "needs a kernel that runs i386 programs"
	run -0 sonde trace -e stat,write "$program"
	matches 'stat\(filename: "/", statbuf: 0x[0-9a-f]+\)'
	has 'write(fd: 1, buf: "/", count: 1)'
}

@test "under perf's name, and without BPF, data stays an address" {
	need_copies
	run -0 as_perf trace -e write,chdir "$(pointers)" cold
	has 'chdir(filename: "cold path")'
	lacks 'buf: "'
	run -0 --separate-stderr sonde trace --engine tracefs -e write "$(pointers)" data
	[[ -z $stderr ]]
	lacks '"'
	run -0 --separate-stderr setpriv --bounding-set=-bpf,-sys_admin "$SONDE" trace -e write "$(pointers)" data
	[[ $stderr == *"takes BPF"* && $stderr != *$'\n'* ]]
	has 'write(fd: 41, buf: 0x'
}
