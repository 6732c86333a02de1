sonde-record(1)

# NAME

sonde-record - record samples and probe hits in perf.data

# SYNOPSIS

*sonde record* [_OPTION_...] [*--*] _COMMAND_ [_ARG_...]

*sonde record* [_OPTION_...] *-p* _PID_ | *-a* [*--* _COMMAND_ [_ARG_...]]

# DESCRIPTION

Samples events and writes them to a file that *sonde script*, *sonde report* and
perf read. It follows forks, threads, exec and dlopen. With no *-e* it samples CPU
cycles, or *cpu-clock* where the machine cannot count cycles, and then says so. An
event that *-e* names is never replaced by another. With no command and
no other target it watches the whole system. With both, the command only sets how
long to record.

It ends when the command or the watched processes do, or on SIGINT, SIGTERM or
another signal that would kill it. SIGUSR2 does nothing, unless an option below uses it.
A command that still runs then gets SIGTERM. The exit status is the
command's; if a signal ended the command, or else the session, sonde ends by it.
Another signal, two seconds or more after the first, ends sonde at once.
After a signal other than SIGINT, an output that nobody reads for two seconds is given up.
A bad option or event gives 129, and any other failure 255.

The file can be read up to its last whole record whenever the writing stops, be it
by *kill -9* or a full disk. An older file is renamed to _FILE_.old, but only once
the command is running. Lost samples and cut stacks are counted and reported.

An ordinary user can record their own programs; with *kernel.perf_event_paranoid*
at 2, events are kept to user space and their names get *:u*.

# OPTIONS

## What to record

*-e*, *--event* _EVENT_,...
	The events, as described in *sonde-list*(1). May be repeated.

*--probe* _SPEC_
	A probe that lasts only as long as the recording. It goes with *-x*, *--module*,
	*--depth*, *--vmlinux*, *--debug-dir*, *--source*, *--max-probes*, *--no-inlines*,
	*--max-bytes*, *--max-items*, *--engine* and *--return-probes*, as in *sonde-trace*(1). Values are kept with their
	types, up to 16 KiB for one hit; what passes that is cut and marked.

*--duration* _MS_, *--tree*, *--until* _SPEC_, *--key* _VALUE_, *--within* _FUNCTION_
	Record timed calls, spans, or the hits on one path, as in *sonde-trace*(1). A call or
	span is one sample, at its end. *--tree* is *--duration 0* here.

*--max-overhead* _PERCENT_
	Remove a *--probe* that takes more of the target's time, as in *sonde-trace*(1).

*--watch* _VARIABLE_, *--watch-reads*
	Record each write to this variable, or each read too, as in *sonde-trace*(1).

*--filter* _CONDITION_
	Keep only the hits for which the condition holds, of the tracepoints or probes
	in the *-e* or *--probe* before it: *'count > 4096 && comm == "cat"'*.

*-F*, *--freq* _HZ_|*max*
	Samples a second; 4000 by default. Tracepoints, probes and breakpoints are by
	default sampled at every hit. A rate above *kernel.perf_event_max_sample_rate*
	is lowered with a warning, or refused with *--strict-freq*.

*-c*, *--count* _N_
	One sample every _N_ events. A *--probe* records every hit: *-c* is refused
	unless there are other events for it to apply to.

*-g*
	The true call stack of each sample, with no need for frame pointers. The stack
	is copied, unwound at once, and stored as a short list of addresses. As root, it
	also has the functions, files and lines of CPython 3.11 to 3.14.

*--call-graph* *fp*[,_DEPTH_] | *dwarf*[,_SIZE_] | *true*[,_SIZE_]
	*fp* is the kernel's walk of frame pointers. *dwarf* stores up to _SIZE_ bytes
	of stack, to be unwound by the reader. *true* is *-g*; with a _SIZE_, the kernel
	copies the stack, and BPF is not used.

*--max-stack* _N_
	Keep the innermost _N_ physical frames. Alone, it implies *-g*.

*--wall*
	Record all of each thread's time, whether it runs or waits, as the event
	*wall-clock*. It implies *-g*. See WALL-CLOCK TIME.

*--off-cpu*
	Also record the event *offcpu-time*: one sample for each time that a thread
	blocked, with its user stack, and the nanoseconds until it ran again as the
	period. Being preempted is not blocking. A wait that began before the recording
	is not seen; one that outlasts it counts up to the end. It takes the right to
	watch the kernel.

*--all-user*, *--all-kernel*
	Keep every event to user space, or to the kernel.

*--switch-events*
	Record each context switch.

*-R*, *--raw-samples*; *-d*, *--data*; *-P*, *--period*; *-W*, *--weight*; *--sample-cpu*
	Add to each sample its raw data and CPU; its data address; its period; its
	weight; its CPU.

*-s*, *--stat*
	Record each thread's counts as it ends.

*-k*, *--clockid* _CLOCK_
	Time records by *monotonic*, *monotonic_raw*, *realtime*, *boottime* or *tai*.
	*sonde script -F tod* can then show the time of day. The kernel allows the last three
	only for software events, such as *cpu-clock*.

## Whom to watch, and when

*-a*, *--all-cpus*; *-C*, *--cpu* _LIST_
	All processes, on all CPUs or on these, such as *0,2-3*.

*-p*, *--pid* _PID_|_NAME_,...
	These processes, and those that they start from now on. A _NAME_ means every process
	that *ps*(1) shows by that name, or whose program or script has it as its file's name;
	with a slash, it is the path of the program. sonde says which processes it took, and
	never takes itself.

*--descendants*
	With *-p*, also the children that those processes have already, their children and so
	on, as for a server with workers. One that is born while sonde attaches is taken too.

*--wait*
	With *-p* _NAME_, wait for such a process, and follow it through restarts into one
	recording. See *WAITING* in *sonde-trace*(1).

*-t*, *--tid* _TID_,...; *-u*, *--uid* _USER_
	These threads alone, or this user's processes.

*-G*, *--cgroup* _NAME_,...
	With *-a* or *-C*, only this cgroup. Names go to the events before the option,
	in order; a single name holds for all events.

*-i*, *--no-inherit*
	Do not follow new threads and processes.

*--exclude-perf*
	Leave out the samples of sonde itself.

*-D*, *--delay* _MS_ | _FROM_-_TO_,...
	Start sampling after this many milliseconds, or sample only in these spans.

## The file

*-o*, *--output* _FILE_
	Instead of perf.data. With *-*, the recording goes to standard output and the
	command's output to standard error.

*-z*, *--compression-level*[=_LEVEL_]
	Compress with zstd, at level 1 (the default) to 22.

*--max-size* _SIZE_
	Stop once the file has this size, given with B, K, M or G.

*-m*, *--mmap-pages* _PAGES_|_SIZE_
	The size of each CPU's ring buffer, rounded up to a power of two.

*-N*, *--no-buildid-cache*; *-B*, *--no-buildid*
	Do not copy the files that were hit to ~/.debug; nor list them in the header.

*--dry-run*
	Check the options and events, and stop.

*-q*, *--quiet*; *-v*, *--verbose*
	Print no notices and warnings, or more.

*-T*, *--sample-identifier*, *--buildid-mmap*, *--no-bpf-event*, *--no-no-buildid* and
*--no-no-buildid-cache* are accepted: they ask for what sonde does anyway.

## Several files, and the flight recorder

Each file is complete: it can be read alone, with stacks and names. It is written as
_FILE_, and then renamed to _FILE_._TIMESTAMP_, such as perf.data.2025013109150042, which
is the local time to a hundredth of a second. A _TIME_ ends in ms, s, m, h or d, and a
_SIZE_ in B, K, M or G.

*--switch-output*[=*signal*|_SIZE_|_TIME_]
	Go on in a new file on SIGUSR2 (the default), at this size, or this often. Every
	sample is in exactly one file. With *--overwrite*, write a snapshot instead.

*--switch-output-event* _EVENT_,...
	Also switch when this event comes, or on SIGUSR2. The event is not recorded.
	A *--filter* may follow it.

*--switch-max-files* _N_
	Remove the oldest of this run's files with a timestamp, so that _N_ are left.

*--timestamp-filename*
	Give the last or only file a timestamp too. The first two options imply it.

*--overwrite*
	Keep only the latest events, in memory. SIGUSR2 writes a snapshot of them to a file
	with a timestamp, while recording goes on. At the end they are written to _FILE_.

*--keep* _TIME_|_SIZE_
	How much to keep; implies *--overwrite*. The default is 64M. A _TIME_ is kept within
	256M, unless another *--keep* gives a size; sonde warns if it did not fit.
	While a snapshot is being written, memory can reach twice the size.

*--snapshot-on* _SPEC_
	Write a snapshot when this probe hits; implies *--overwrite*. It is recorded as a
	*--probe* is, and takes the same options after it, such as *--filter*. A *--duration*
	after it holds for this probe alone: the snapshot is taken when a call that long
	returns. With no *-e* and no *--probe*, the CPU is sampled as usual.

A file ends 50 ms after the hit or event that asked for it, so that a burst makes one file.
Snapshots are spaced so that they write at most 20 MB a second on average; a request that
comes sooner is put off, not dropped. A snapshot that cannot be written gives a warning.
A wait of *--off-cpu* is in the file in which it ends, while *--wall* records a long one in
parts. Groups with *:S* are refused. However long it runs, sonde keeps nothing of processes that
have gone, but for each distinct program, library and name of a thread.

# WALL-CLOCK TIME

With *--wall*, each thread's samples add up to its life within the recording. A
sample's period is nanoseconds, and it has one of these states:

[[ *running*
:< on a CPU
|  *runnable*
:  waiting for a CPU: preempted, or woken and not yet running
|  *sleeping*
:  waiting for a lock, a timer, a socket or the like; or stopped
|  *uninterruptible*
:  mostly waiting for a disk

A wait has the user stack, the system call, and what ended it.
Threads that sleep throughout are there too. No thread is stopped or woken.

Each thread has a clock that ticks 997 times a second, or as *-F* says, and a wait is
recorded if a tick falls into it. Long waits are thus right to a tick, and short ones
are sampled without bias. Running code is sampled at half that rate. While many threads
are busy the ticks slow down, by up to 256 times, so that there are about as many
samples as a CPU profile has. A wait that goes on is written in pieces: once a second,
or more often if a file holds less time.
Time whose stack was lost or not seen has none, and a warning gives its share.

Shares of waits that are shorter than a tick are estimates, which take some thousands
of samples to come within a point or two. Running time in the scheduler, where the
timer cannot interrupt, goes to the thread's other running stacks.

What can be had depends on your rights:

- As root, on Linux 6.1 or later with BTF, BPF programs keep the clocks. They add
  a little to each context switch on the machine. Before Linux 6.16 a stack is also
  copied at each switch of the target, which costs some microseconds. If such a
  kernel fails to report the switch that ends a wait, the state of the next moments
  is *unknown*.
- Without BPF, wakers are not known, and a woken thread is *sleeping* until it runs.
  If kernel.perf_event_paranoid is 1 or less, a stack is copied at each switch, but
  the system call is not known, and an uninterruptible wait is *sleeping*.
- If it is 2, sonde looks into waiting threads some 40 times a second, which takes
  the right to trace them. Running time in the kernel goes to the thread's other
  stacks, and waiting for a CPU has no stack.

The kernel's own threads and sonde's are left out. Other events and probes may be
recorded too, but *--wall* cannot be used with *-C*, *-G*, *-D*, *--off-cpu*,
*--switch-events*, *--all-user*, *--all-kernel*, *--call-graph dwarf* or another
clock than *monotonic*.

# LIMITS

As root, on Linux 5.17 or later, BPF copies up to 4 MiB of a stack, and reads Python's
frames. Otherwise, and at tracepoints, the kernel copies at most 64 KiB. Past that, *-g* goes on by frame
pointers where it can, and otherwise marks the stack as cut. A stack that ends in
generated code is marked too.

Code that a program has moved to huge pages keeps its names and stacks. So does a program
that runs from a memfd, if it has a build id and *-N* is not given: the copy in ~/.debug is all
that is left of it.

The kernel stops watching a setuid or setgid program, or one with file capabilities,
and sonde warns of that. See *PROGRAMS THAT DEFEAT PROBES* in *sonde-trace*(1).

Ring buffers have from 512 KiB to 64 MiB for each CPU, depending on the events, and
256 MiB together. Under a lower limit on locked memory they shrink, and below 512 KiB
so do stack copies. Once 256 MiB of records wait to be processed,
the kernel drops samples, and counts them. Kernels before 6.0 do not count
those dropped at the very end.

Mappings and threads have ring buffers of their own, so that dropped samples do not
spoil the names in the others.

The kernel takes about 50 ms to close each probe or tracepoint, so a run with hundreds
of them takes seconds to end.

# EXAMPLES

Where does a program spend its time, running and waiting?

```
sonde record -g --off-cpu ./shop
sonde report
```

What puts a running process to sleep, in the next second?

```
./shop 300 >/dev/null &
sonde record -g -e syscalls:sys_enter_clock_nanosleep -p $! -- sleep 1
sonde script
kill $!
```

# DIFFERENCES FROM PERF

- *-g*, and the term *max-stack* alone, give the true stack, not that of frame pointers.
- *--call-graph dwarf* copies up to 64 KiB, not 8, and stores only the part in use.
  There is no mode *lbr*.
- Without *-o* the recording goes to perf.data, even if standard output is a pipe.
- Without hardware counters the fall-back is always *cpu-clock*, never *task-clock*.
- *--off-cpu* needs no BPF, and gives each wait when it ends, not sums at the end.
- There is no *dummy* event in the file, and no *-D -1*.
- A command that outlives SIGTERM by three seconds is left running, with a warning.
- *--overwrite* keeps what *--keep* says, not what fits in *-m*. A snapshot does not empty
  it, so two that are close in time overlap.
- *--switch-output* still lists and caches build ids, unless *-B* or *-N* is given.
- Branch stacks, hardware traces, *--snapshot*, *--control* and *--threads* are refused by name.

# SEE ALSO

*sonde-list*(1), *sonde-script*(1), *sonde-report*(1), *sonde-probe*(1)
