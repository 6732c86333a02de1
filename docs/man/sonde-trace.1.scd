sonde-trace(1)

# NAME

sonde-trace - show probe hits with their values, or system calls, as they happen

# SYNOPSIS

*sonde trace* [*--probe* _SPEC_]... [_OPTION_...] [*--*] _COMMAND_ [_ARG_...]

*sonde trace* [_OPTION_...] *-p* _PID_ | *-a* [*--* _COMMAND_ [_ARG_...]]

# DESCRIPTION

Prints a line for each hit of a probe, each system call or each other event, until the
command or the watched processes end or sonde is interrupted. With no *--probe* and no
*-e*, it traces all system calls. The trace goes to standard output and notices to
standard error. There is colour on a terminal, unless *NO_COLOR* is set.

The command keeps sonde's input and output, gets the SIGINT, SIGTERM, SIGHUP or SIGQUIT
that sonde gets, and its exit status or fatal signal is sonde's. SIGUSR2 does nothing.
After a signal other than SIGINT, an output that nobody reads for two seconds is given up.
Any other signal that would kill sonde ends the trace, and the command with SIGTERM.
The probes are removed even if sonde crashes or runs out of memory. Only after SIGKILL
do they stay in tracefs, switched off, until the next *--probe*.

If events come faster than they can be shown, the kernel drops some. A line
*LOST* _N_ *events!* marks each gap, and a warning gives the total.

# OPTIONS

*--probe* _SPEC_
	Probe this place while sonde runs, and show these values. Places are written as in
	*sonde-probe*(1), and values as in C; see *VALUES*. The place
	is looked for in the command or the watched processes, then in their libraries,
	then in the kernel. May be repeated.

*--watch* _VARIABLE_, *--watch-reads*
	Show each write to this variable, or each read too. May be repeated. See
	*WATCHPOINTS*.

*-x*, *--exec* _FILE_; *--module* _NAME_|_FILE_
	The program, library or kernel module that the next *--probe* is in. With *-p*, it
	is the file of that name that the process runs, even if it has been replaced or
	deleted. With no command and no *-p*, every process that runs the file is
	traced, and a warning says so.

	_FILE_ is a path, or the short name of the target's program or of one of its
	libraries: *postgres*, *libssl*, *libssl.so.3*. A file of that name in the current
	folder comes first. A library that is loaded later needs its path. When the whole
	system is watched, the name is also looked for in *PATH* and the loader's cache.

*--depth* _N_
	Open this many levels of structs and arrays; 4 by default.

*--max-bytes* _N_, *--max-items* _N_
	Show this many bytes of a text, up to 1M, and items of a list, up to 65,536. The defaults
	depend on the type. For system calls, see *SYSTEM CALLS*.

*--engine* *auto*|*bpf*|*tracefs*
	What reads the values. *auto* takes BPF where the kernel allows, from Linux 6.0. On tracefs,
	a value that needs a loop, a thread-local or a computed address is unavailable, and says so.

*--return-probes* *exits*|*kernel*
	How a call in a program is seen to end. By default sonde probes the function's return
	instructions. The kernel's return probe needs no decoding of the function, but can kill a
	program that uses fibers, signal stacks or exceptions.

*--vmlinux* _FILE_, *--debug-dir* _FOLDER_, *--source* _FOLDER_, *--max-probes* _N_, *--no-inlines*
	As in *sonde-probe*(1).

*--max-overhead* _PERCENT_
	Remove a *--probe* whose hits take more than this share of the target's time, and say
	so. The trace goes on. See *OVERHEAD*.

*-e*, *--event* _NAME_,...
	System calls, by name, glob or group, and events as in *sonde-record*(1), with their
	terms. After a *!*, the calls in the rest of the list are left out and all others
	traced. If only events are named, no system call is traced. The group *%file* has the
	calls that take a path name, *%net* those of sockets, and *%process* those that start,
	signal, wait for or end processes.

*--filter* _CONDITION_
	Keep only such hits. After *--probe*, see *CONDITIONS*. After the *-e* of a
	tracepoint, it is a filter in the kernel's syntax.

*--syscalls*, *--no-syscalls*
	Trace system calls besides probes and events; or insist that none are.

*--duration* _MS_
	Show only calls that take at least this long, such as *0.5*; *0* shows all. A probe
	on a function then pairs its entry with its return, and misses inlined copies.

*--by* _VALUE_, *--measure* _VALUE_, *--top* _N_, *--interval* _SECONDS_
	Count hits in groups instead of showing each. See *GROUPS*.

*--until* _SPEC_, *--key* _VALUE_, *--pending*
	Time from one place to another, and list what never ended. See *SPANS*.

*--within* _FUNCTION_, *--tree*
	Keep the hits on one path; or show calls one within another. See *PATHS AND TREES*.

*--failure*
	Of system calls, show only those that fail.

*-a*, *-C*, *-p*, *--descendants*, *-t*, *-u*, *-G*, *--no-inherit*, *-D*, *-m*
	Whom to watch, from when, and with what ring buffers, as in *sonde-record*(1).

*--wait*
	With *-p* _NAME_, wait for such a process, and follow it through restarts. See *WAITING*.

*--filter-pids* _PID_,...
	Leave out these processes. sonde leaves out itself, and the process that runs its
	terminal when it shows the system calls of the whole machine there.

*-g*, *--max-stack* _N_, *--call-graph* _MODE_
	Show the stack of each, as in *sonde-record*(1). That of a system call is taken as
	it returns, and has the kernel's frames only with *--kernel-syscall-graph*. Under
	the BPF engine, that of a probe has Python's frames.

*--interpreter-frames*
	Keep the native frames that only run Python's, such as \_PyEval_EvalFrameDefault.

*--json*[=_VERSION_]
	Print one object a line. *--json=v2* shows the types of libraries by what they hold.
	Plain *--json* is *v1*. The last one counts. See *JSON*.

*--members*
	Show the types of libraries as their members, except for strings and vectors.

*-o*, *--output* _FILE_
	Write the trace to this file.

*-T*, *--time*
	Count times from boot, not from the first event.

*-s*, *--summary*; *-S*, *--with-summary*
	End with counts and times, instead of the trace or after it: for each probe with a
	histogram of its calls' times, and for each thread by system call. A function that is
	inlined, or whose exits cannot be probed, is timed only with *--duration*. They include
	what *--duration* and *--failure* hide. *--errno-summary* counts each error too.

*--max-events* _N_
	Stop after _N_, end the command with SIGTERM, and exit with status 0.

*-q*, *--quiet*; *-v*, *--verbose*
	Print no notices or warnings; or say more.

# HITS

```
     0.000 server/812 lookup (table.c:41) key="beta" req={id = 7, size = 512} -> -4 in 12.30 us
	lookup at table.c:41 (server)
	route at server.c:88 (inlined)
	main at server.c:120 (server)
```

A line has the time in milliseconds, the thread, the event, its source line and its
values. A timed call is shown at the time of its return, with its arguments at entry, its
result and how long it took. What is unavailable is its reason in angle brackets, such as
*<optimised out>*. Three dots mark a string, array or struct that goes on, and
*[truncated]* a stack that does. Control characters and bytes that are not UTF-8 are
escaped.

# VALUES

```
'handle req->size ((struct job *)context)->name left=(end - pos) data[0..size]'
'parse *out@return buf[0..$retval]@return errno@return chain(head, next) $caller'
```

A value is an expression of C, in parentheses if it has spaces. It can also have slices,
*len*, *type*, *chain*, *container_of* and *@return*, and the names *$retval*, *$params*,
*$vars*, *$duration*, *$comm*, *$pid*, *$tid*, *$cpu*, *$caller* and *$goid*. A mistake is
reported before anything is attached.

Among sonde's documents, probes.md is the reference for places, values, returns and engines,
and values.md for the types of C, C++, Rust, Go, Fortran, Ada and Pascal.

# CONDITIONS

```
req->size > 4096 && (name == "beta" || name ~ "*.conf")
```

A condition is written as a value is, and its operands need not be among those shown.
Literals are C's integers, floats, characters and strings, enumerators, error numbers such as
*ENOENT*, *true*, *false*, *NULL* and *nil*. From the tightest to the loosest, the operators
are:

[[ *! ~ -*
:[ with casts, and the \* and & of pointers
|  \* */ %*, then *+ -*, then *<< >>*
:  arithmetic, as in C
|  *&*, then *^*, then *|*
:  bits; unlike in C, _flags & 4 == 4_ needs no parentheses
|  *== != < <= > >= ~*
:  comparisons; *~* matches text against a glob
|  *&&*, then *||*, then *?:*
:  and, or, choice

Numbers compare by their mathematical values, signed or not. Text compares by its bytes,
and an enum compares with text by its name. A comparison that needs an unavailable value,
or the rest of a cut string, is neither true nor false; *&&* and *||* still decide where
their other side is enough. A hit that fails is dropped in the kernel, as far as the engine
can decide it there. The hits that stay undecided are left
out, and counted in a warning. A condition has at most 512 parts.

# GROUPS

```
$ sonde trace --probe handle --by 'r->verb' --measure 'r->size' ./server

 handle: 1000 hits in 3 groups, measuring size

   count   share     sum    mean   p50   p90   p99   max  histogram           verb
     300   30.0%  300000  1000.0  1000  1000  1000  1000  |               #|  "PUT"
     700   70.0%  180200   257.4   248   528   592   600  |.......::--+*#: |  "GET"
```

*--by* counts the hits that have the same value as one group, and prints the groups at
the end. It may be repeated, for a key of several values. *--by '$caller'* groups by the
calling function; with *-g*, each whole stack is a group. *--measure* sums an integer
for each group, and shows its spread. *$duration* is the time of the call or span, in
nanoseconds. Without *--by* there is one group.

Both belong to the *--probe* or *-e* before them, and take any value that a probe can
show, with an optional name: *--by 'big=r->size > 500'*. After the *-e* of system calls or
tracepoints, their operands are the names that the trace would show, *$retval* and
*$duration*.

Groups come largest first: by their sums if there is a measure, else by their counts.
The share is of the sum, or of the count if a measure is negative. *--top* keeps the first _N_.
*--interval* prints the groups so often, and starts them afresh; on a terminal the table is
redrawn in place. With either, a probe that has no *--by* is one group.

Counts, sums and extremes are exact. A percentile is off by at most 3.2%. A hit whose key is
unavailable is grouped by the reason, and one whose measure is unavailable is counted but not
measured. After 262,144 groups, further keys share one group, which is marked.

With the BPF engine, from Linux 6.1, a probe's groups are counted in the kernel. Only the first
hit of each key is sent to sonde (with a measure, the first of each size), so a fast program
loses none. Each hit is still sent for spans, watchpoints, *-g*, *--within*, *--tree*,
*--pending*, *-s*, *-S*, *--max-events* and *--filter-pids*; for a key that is a list; for a
condition on *$caller*; and for the calls of a function that makes a tail call through a pointer,
or to itself. *-v* says which way each probe goes. A call is also sent if its key has over 300
bytes from its entry, and so are new keys once the kernel holds 524,288 counts. The answers are
the same either way.

# SPANS

```
$ sonde trace --probe 'submit ticket' --until 'complete ticket status' --key ticket --pending ./server
    21.023 server/812 submit (server.c:44) ticket=5 until complete ticket=5 status=200 in 21.02 ms

 1 pending of submit:
     0.000 server/811 submit (server.c:44) ticket=2 pending for 21.25 ms
```

A span lasts from a hit of a *--probe* to the next hit of the *--until* after it, and is
shown when it ends. Without *--key*, both must be in one thread, and the latest span that is
open there ends first. With *--key*, both must have the same value of the key, in any thread of one
process, or in any process if either place is in the kernel. The key is a value that both specs
name, or an expression that holds at both places. If a key begins a second span before its first
has ended, the first is dropped and counted in a warning.

*--duration*, *--by* and *--measure* apply to spans, and can use the values of both ends. A
*--filter* belongs to the end that it follows. The stack of a span is that of its start.

*--pending* ends the trace with the spans that are still open, oldest first. In text they are
gathered by their stacks, which makes this a search for leaks:

```
sonde trace -g -s --probe 'malloc%return size=bytes p=$retval' --until 'free p=mem' --key p --pending ./server
```

Without *--until*, it lists the calls that have not ended: what is stuck. Only what began
while sonde was tracing is known. A span or call that was open when events were lost is marked
as doubtful, since its true end may have been among them.

# PATHS AND TREES

*--within* _FUNCTION_ keeps the hits of the *--probe* before it that are called from that
function, however indirectly. If it is repeated, all of the functions must be on the path. An
inlined function counts, and so does one that has left by a tail call. A hit whose stack is
cut before the function is found is left out, and counted in a warning.

```
$ sonde trace --tree --probe 'parse_* $params' --probe 'lookup key' ./server
     0.000 server/812 parse_line (server.c:112) words=2 -> 5 in 32.79 ms
     0.005 server/812   parse_word (server.c:105) key=1 -> 2 in 2.58 ms
     0.007 server/812     lookup (server.c:88) key=1 -> 1 in 2.62 us
     2.609 server/812   parse_word (server.c:105) key=2 -> 3 in 30.17 ms
```

*--tree* times the calls of all probes, and shows them in the order in which they began,
indented within their thread or goroutine. So a call is shown only once the outermost one
around it has ended, or once 500,000 calls are waiting. *--duration* leaves out the shorter
calls. A call's time includes the cost of the probes within it.

*sonde record* takes *--until*, *--key*, *--within*, *--duration* and *--tree* too, and
*sonde-export*(1) makes a timeline of such a recording.

# WATCHPOINTS

```
$ sonde trace --watch balance --filter 'balance < 0' ./bank
     0.019 bank/812 balance by withdraw (bank.c:53) balance=-20
```

*--watch* takes a global or static variable of the program or of a library, or a member or
element of one, such as *config.limit* or *slots[3]*. Further values after it are shown
too. Without debug info, name a symbol and its type: *count=@count:s32*. *-x*, *--filter*
and *-g* work as for a *--probe*, but only globals and statics have names there.

A hit has the function and line that made the access, in any thread or child, and the value
after it. The program runs at full speed between hits, since the CPU's debug registers do
the watching. Most CPUs have four. Each covers 1, 2, 4 or 8 bytes at a multiple of that
size. sonde refuses what does not fit, and what has no fixed address: a local or
thread-local variable, or anything behind a pointer.

A command is stopped briefly with *ptrace*(2) once its libraries are loaded, before any
constructor runs. All tracing starts there, and addresses stay random. A watchpoint ends
where a process runs another program. It needs Linux 5.13, and no root without the values.

- The value is read in the kernel before the thread goes on, which takes the BPF engine.
  Without it, and on arm64, where the trap comes before the write, the value is unavailable.
- If threads write without a lock between them, another thread's write can land in the
  microsecond before the value is read.
- What the kernel writes, as in *read*(2), is not seen.
- The hardware does not tell a read from a write, so neither does a hit.

# WAITING

```
$ sonde trace -s --wait -p server --probe handle
waiting for server to start
server: process 812; what happened in the first 0.02 s, before sonde attached, is not seen
waiting for server to start again
```

With *--wait*, the trace goes on until it is interrupted, or until a _COMMAND_ ends. Each
time that a process of the name appears, sonde plans its probes anew, so the program may have
been rebuilt. Summaries and groups run on across restarts. No other process pays anything,
since sonde only looks in */proc*. So it attaches some tens of milliseconds late, and says how
late; to see a program's start, run it as the command without *--wait*.

If no file of the process has the place of a probe, sonde warns, and traces nothing until a
library that has it is loaded. With *-x* _PATH_, and after a restart, the probe is in place
before the library is. If another process of the name starts beside those that are traced, or
one of them loads a new build, sonde attaches to them all anew, and says how long a gap that
left. A new build in which a glob matches other functions is not traced, with a warning.

# SYSTEM CALLS

```
     0.359 ( 0.009 ms): cat/4547 openat(dfd: CWD, filename: "notes", flags: RDONLY) = 3
     0.413 ( 0.004 ms): cat/4547 read(fd: 3<notes>, buf: "milk\\n", count: 832)        = 5
```

A call is shown when it returns, with the time at which it began. One that blocks for half
a second is shown at once with *...* for its result, and later as *[continued]*. The
result is *?* for a call that was not seen to return. Arguments that are zero are left
out, unless zero has a name or is a descriptor. When all calls are traced, a descriptor
that was seen to be opened has its path name beside it.

A pointer is shown as what it points at: path names and other strings, the data that is read,
written, sent or received, the arguments of *execve* but not its environment, socket
addresses, and structs such as *stat*, *timespec*, *pollfd*, *epoll_event*, *rlimit* and
signal sets. What the kernel fills in is shown as it is at the return, and only if the call
filled it. Text has the main members of a large struct, and JSON more. In *--by* and
*--measure* too, an argument stands for what it points at, as in *--by uservaddr.port* or
*--measure statbuf.st_size*.

*Data can hold passwords, keys and other secrets.* Its first 32 bytes are shown.
*--max-bytes* changes that, up to 32K; with *--max-bytes 0* no data is copied at all, though
strings and the arguments of *execve* still are. A list has 32 items, or up to 256 with
*--max-items*. Strings are cut at 4,096 bytes, and one call carries about 24K in all.

sonde does not bring a program's pages into memory. What it cannot read at a call's entry it
tries again at the return, unless the kernel may have written over it. What cannot be had is
shown as its address, and JSON has the reason. Of a 32-bit program, only strings, plain data,
socket addresses and the structs that do not depend on the word size are shown. The arguments
of *socketcall*, through which the C library uses sockets on s390x and i386, are not followed.

All this takes BPF. Without it, or with *--engine tracefs*, there are only strings. Path names
are then read by a kprobe, which sonde adds and removes. Other strings, and path names where
no kprobe can be added, come from the calls' own tracepoints if the kernel is new enough to
put them there, with dots for control characters and cut at 63 bytes by default.

On a kernel with full preemption, a process that is stopped while it uses a BPF map keeps BPF
programs from running on its CPU, and the calls made there meanwhile are missing. From
Linux 6.7 on, sonde warns of that at the end.

A call that is newer than the headers that sonde was built with is named
*syscall\_*_NUMBER_. The calls of 32-bit programs have their own names, except on arm64.
A 32-bit call made by a 64-bit program, with *int 0x80*, is taken for the 64-bit call of
that number.

# JSON

New scripts should use *--json=v2*. There a string of any language is a string, and a
sequence, a set or a tuple is an array. A map with text keys is an object, and any other
map an array of pairs. An optional or a variant is what it holds, and an empty optional
is *"nullopt"*. A map whose keys are cut or unavailable is an array of pairs too.

Plain *--json* has the same keys, and keeps the shapes that older scripts rely on: apart
from the strings and vectors of C++ and Rust, a library's type is an object of its
members. Of several *--json*, the last counts.

Each object has a *kind*. Those of kind *probe*, *syscall* and *event* have these keys:

*time*, *pid*, *tid*, *comm*, *cpu*, *event*
	When, as in the text but in seconds since boot; where; and its name.

*function*, *file*, *line*
	Of a probe; *null* if unknown.

*args*
	Each value by its name. A struct is an object, an enum or a set of flags its name, a
	character a string, and what is unavailable *null*. Pointers, and floats that are not
	finite, are strings. A byte that is not UTF-8 becomes the four characters \\xNN.

*contents*
	Of a system call, if there are any: what its arguments point at, by their names. Their
	addresses stay in *args*; only a string, such as a path name, is there in place of its
	address. Paths into this start with *contents*, as in *contents.buf*.

*result*, *duration_ns*, *error*
	Of a call that returned. A system call that failed has the negative number of its
	error as *result*, and its name as *error*.

*unavailable*, *cut*
	Present if there are any: an object from the path of each unavailable value, such as
	*req.peer[2]* or *$retval*, to its reason; and a list of the paths of those that go on.

*functions*
	Present if there are any: an object from the path of each pointer to a function, to its name.

*stack*, *stack_cut*
	If asked for: the frames, innermost first, each with *function*, *file*, *line*,
	*inlined*, *object* and the *address* in that object. *stack_cut* is present if the
	stack ends before its root.

An object of kind *span* has the keys of its start's hit, with *end_event*, *end_args* and
*duration_ns*. One of kind *pending* has its age as *duration_ns*. Either has *doubtful* if
events were lost meanwhile. Under *--tree*, a call has its *depth*, from 0, and *unfinished* if
it was not seen to return.

An object of kind *group* has *event*, *count*, and *key*: an object with a member for each
*--by*, named as values are. With a measure it has *sum*, *min*, *max*, *p50*, *p90*, *p99*, a
*histogram* of *from*, *below* and *count*, and *unmeasured* if some hits had no measure. It
has *stack* under *-g*, the number of its *interval* under *--interval*, and *rest* if it is
the group of all further keys.

An object of kind *lost* has the *count* of events that are missing there. One of kind
*summary* has *event* and *count*; for timed calls *total_ns*, *min_ns*, *max_ns* and a
*histogram* of *from_ns*, *below_ns* and *count*; and for a system call *pid*, *tid*,
*comm* and *errors*.

Where members of one object share a name, as a C++ class and its base may, the last
keeps the name and the others become _NAME_*#1*, _NAME_*#2* and so on.

# OVERHEAD

Each hit stops its thread for up to several microseconds, also if a condition drops it or the
kernel only counts it. sonde warns once if its probes together take over a quarter of the
target's time. With *--max-overhead* it instead removes each *--probe* that passes the limit by
itself. All functions of a pattern go together, as do the two ends of a span, and probes that are
at the same place. With *--wait*, they are back after a restart.

The share is an estimate, made every half second, or less often with thousands of sites. The
kernel's count of each site's hits is multiplied by the cost of a hit. That is the cost of the
trap, which sonde measures by probing itself, and a fixed amount for each value, text and stack
that is read. The result is divided by the target's CPU time, or by the elapsed time if that is
longer. A probe in the kernel fires in every process, so all its hits count, at 0.2
microseconds a trap, against the time of all CPUs.

The estimate is too low for long lists and texts, and leaves out watchpoints and sonde's own work.
It is too high if another tracer probes the same place in other processes. No probe is removed
while sonde waits for a full pipe.

# PROGRAMS THAT DEFEAT PROBES

sonde warns of each of these.

- The kernel stops watching a program that gains privileges as it starts: one that is
  setuid or setgid, or has file capabilities. As root, attach with *-p* once it runs,
  or use *-a*.
- A probe is in one copy of a file. If the file is replaced during the trace, processes
  that run the other copy give no hits.
- Some programs copy their code to anonymous memory, usually for huge pages. A probe added
  after that is never hit. One added before is copied as a bare breakpoint, which kills
  the program with SIGTRAP. sonde explains such a death of the command or of a *-p*
  process, but does not learn how their children end.

# EXAMPLES

```
sonde trace -g --probe 'charge *order' --filter 'order->count < 0' ./shop
sonde trace --duration 100 --probe 'charge order->item' ./shop
sonde trace --probe charge --by 'order->item' --measure '$duration' ./shop
sonde trace --tree --probe 'sell item' --probe charge ./shop
sonde trace -e openat,write ./shop
sonde trace -e openat --by filename ./shop
```

# DIFFERENCES FROM PERF

- The trace goes to standard output. Through a link named *perf*, it goes to standard
  error, as perf's does.
- The exit status is the command's.
- Path names need no set-up, and *probe:vfs_getname* is not used.
- Events are always in order, and a call is not split in two when another thread's event
  falls within it.
- Through a link named *perf*, the only pointers that are followed are those to strings.
- Fewer rare constants have names. A process id has no name after it.
- A tracepoint's fields are shown even when they are zero.
- The groups of calls for *-e* are named as in strace: *%file*, not *file*.
- There is no *trace record*: use *sonde record -e 'raw_syscalls:\*'*.
- These flags are refused: *-f*, *-F*, *-i*, *--force-btf*, *--libtraceevent_print*,
  *--min-stack*, *--no-comm*, *--print-sample*, *--proc-map-timeout*, *--sched*,
  *--show-on-off-events*, *--switch-off*, *--switch-on* and *--tool_stats*.

# SEE ALSO

*sonde-probe*(1), *sonde-record*(1), *sonde-list*(1)
