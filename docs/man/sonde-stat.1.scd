sonde-stat(1)

# NAME

sonde-stat - count events and probe hits

# SYNOPSIS

*sonde stat* [_OPTION_...] [*--*] _COMMAND_ [_ARG_...]

*sonde stat* [_OPTION_...] *-p* _PID_ | *-a* [*--* _COMMAND_ [_ARG_...]]

# DESCRIPTION

Counts events while a command runs, or until the watched processes end or sonde is
interrupted, and prints the counts on standard error. The exit status is the
command's. As in perf, it is 0 if a signal killed the command; a line names the signal.

With no *-e* it counts CPU time, context switches, migrations, page faults, cycles,
instructions, branches and branch misses. An event that the machine lacks shows as
*<not supported>*, and one that never ran as *<not counted>*. An event that had to
share a hardware counter is scaled up to the whole time, and the share of the time
that it ran is shown in parentheses. There is no *--probe*: name with *-e* a probe that
*sonde-probe*(1) has added.

On a CPU with two kinds of core, *cycles* and the like are summed over both. An event or
group that a thread can have on only one kind, such as *cpu_core/slots/*, is not scaled.

# OPTIONS

*-e*, *--filter*, *-G*, *--all-user*, *--all-kernel*, *-a*, *-C*, *-p*, *--descendants*, *-t*, *-i*
	The events and whom to watch, as in *sonde-record*(1).

*-d*, *--detailed*
	Add cache events. Give it up to three times for more.

*-n*, *--null*
	Count nothing, and only take the time.

*-r*, *--repeat* _N_
	Run the command _N_ times, or until interrupted if _N_ is 0, and print each
	mean with its standard error.

*-S*, *--sync*
	Flush the file systems before each run.

*-I*, *--interval-print* _MS_; *--interval-count* _N_
	Print the counts of each interval; stop after _N_ of them.

*-D*, *--delay* _MS_; *--timeout* _MS_
	Start counting after this long; stop after counting this long.

*-A*, *--no-aggr*; *--per-thread*
	Give the counts of each CPU, with *-a* or *-C*; or of each thread that exists at
	the start, with *-p* or *-t*.

*--no-scale*
	Do not scale the counts of events that shared a counter.

*-x*, *--field-separator* _TEXT_
	Print a line of fields for each count: the interval's end, if any; the CPU or
	thread, if any; count; unit; event; cgroup, if any; error, with *-r*; nanoseconds
	that it ran; that as a share; metric; the metric's unit.

*-j*, *--json-output*
	Print a JSON object for each count, one a line.

*--no-big-num*
	Do not group digits as the locale does.

*-o*, *--output* _FILE_; *--append*; *--log-fd* _N_
	Write to a file; add to it; or write to a descriptor.

*-v*, *--verbose*
	Say why an event is not supported.

# EXAMPLES

```
sonde stat -r 2 ./shop
./shop 300 >/dev/null &
sonde stat -e 'syscalls:sys_enter_*sleep' -I 250 --interval-count 2 -p $!
kill $!
```

# DIFFERENCES FROM PERF

- There are no vendor metrics (*-M*, *--topdown*), no sums by core, socket or node,
  and no *stat record*. Cache events show a rate, not a miss ratio.
- *--pre* and *--post* are refused: sonde gives no text to a shell.
- In JSON, the unit of a missing metric is empty, not *(null)*.

# SEE ALSO

*sonde-list*(1), *sonde-record*(1)
