sonde-script(1)

# NAME

sonde-script - print a recording's samples, with their values and stacks

# SYNOPSIS

*sonde script* [_OPTION_...]

# DESCRIPTION

Prints each sample in time order, in the layout of *perf script*, which flame graph
scripts, the Firefox Profiler and speedscope import. A sample is one line; if it has
a stack, a line for each frame and an empty line follow.

```
ping   13421 [001]  3163.952090: probe_libc:inet_pton: (7f11d4590870) af=10
	    7f11d4590870 inet_pton+0x0 (/usr/lib/x86_64-linux-gnu/libc.so.6)
	    7f11d455889f text_to_binary_address+0xc2f (inlined)
	    7f11d455889f gaih_inet+0xc2f (inlined)
	    7f11d455889f getaddrinfo+0xc2f (/usr/lib/x86_64-linux-gnu/libc.so.6)
	    562f2e1f1e49 [unknown] (/usr/bin/ping)
```

Inlined calls have the address and offset of the physical frame that holds them,
which comes after them. A stack that is known to end before its root ends in the
frame *[truncated]*. A string that a probe could not read is *(fault)*. Control
characters in names and strings are escaped.

It reads what sonde and perf write, on any machine: files, pipes, compressed
recordings and the folders of *perf record --threads*. A recording that is cut short
gives its whole samples and a warning. Lost events are counted in a warning, and
hardware traces are skipped with a notice. When the output is not the terminal, long
work shows its progress there.

Names come from the files that were recorded, found by build id in ~/.debug or at
their paths. A file that has changed since is not used, and a warning says so.

The exit status is 0 if the samples were printed, with or without warnings; 129 for a
bad option; and 255 if the recording cannot be opened or lacks a field.

# OPTIONS

## Input

*-i*, *--input* _FILE_
	The recording; *-* is standard input. The default is standard input if that is
	a pipe, and otherwise perf.data.

*-f*, *--force*
	Read a recording, or a JIT's map, that belongs to another user.

*--debug-dir* _FOLDER_
	Look for debug files in this folder too, as in *sonde-probe*(1).

*--symfs* _FOLDER_
	Look for binaries and debug files under this folder, such as a copy of the
	recorded machine's root.

*-k*, *--vmlinux* _FILE_; *--kallsyms* _FILE_
	Where the kernel's names are, if it is not the one that runs.

*-v*, *--verbose*
	Say which files are looked for, and why they are not used.

## What to print

*-F*, *--fields* [_TYPE_:]_FIELD_,...
	The fields, which always print in the order of *FIELDS* below. With *+* or *-*
	before each, they change the default. _TYPE_ limits the choice to the events of
	one type: *hw*, *sw*, *trace*, *raw* or *break*. May be repeated.

*-G*, *--hide-call-graph*
	Print no stacks.

*--max-stack* _N_
	Print the innermost _N_ physical frames.

*--no-inline*
	Leave out inlined calls.

*--no-demangle*
	Show names as the symbol table has them.

*--full-source-path*; *--show-kernel-path*
	Show the folders of source files; the files of all kernel modules.

*--ns*; *--reltime*; *--deltatime*
	Show times to the nanosecond; from the first sample; from the sample before.

*--header*, *--header-only*
	Print what the recording says of itself, before the samples or alone.

*--show-lost-events*, *--show-mmap-events*, *--show-task-events*, *--show-switch-events*
	Also print losses; mappings; forks, new names and exits; context switches.

## Which samples

In a list of names, *file://*_PATH_ stands for the lines of that file.

*-c*, *--comms* _NAME_,...; *--pid* _PID_,...; *--tid* _TID_,...
	Those of these threads or processes.

*-C*, *--cpu* _LIST_
	Those on these CPUs, such as *0,2-5*.

*-S*, *--symbols* _NAME_,...; *--dsos* _FILE_,...
	Those whose own address is in these functions, or binaries.

*--time* _START_,_STOP_
	Those in this span, in seconds as they print. Either end may be left out, and
	spaces separate several spans. Or shares of the recording, separated by commas:
	*10%/2* is the second tenth, and *0%-25%* the first quarter.

# FIELDS

The default is *comm,tid,cpu,time,period,event,ip,sym,symoff,dso*, less what was not
recorded. Tracepoints and probes have *trace* in place of *period*, and the last four
only if they have stacks.

*comm*, *pid*, *tid*, *cpu*
	The thread's name, its process, its id, its CPU.

*misc*
	*K* in the kernel, *U* in user space.

*tod*, *time*
	The time of day, which takes *record -k*; the time in seconds.

*period*, *event*, *trace*
	What the sample stands for; its event; a tracepoint's or probe's values.

*addr*, *data_src*, *weight*, *ins_lat*, *retire_lat*
	A data address, and what the processor says of the access.

*ip*
	The address, or the stack. *sym* adds the function, *symoff* the offset in it,
	*dso* the binary, *dsoff* the offset in that, and *srcline* the source line.

*iregs*, *uregs*, *brstack*, *phys_addr*, *data_page_size*, *code_page_size*
	Registers, branches and pages, in recordings that have them.

# LIMITS

A recording may have 65536 events and 256 MiB of tracepoint formats. A record has at
most 64 KiB, and a compressed one may expand to 256 MiB. Past these, reading stops
with an error. Memory follows the number of distinct addresses, not that of samples.

# EXAMPLES

Each frame's source line:

```
sonde record -g -- ls /usr/lib
sonde script -F +srcline
```

Samples as they come:

```
sonde record -e cpu-clock -o - -- ls /usr/lib | sonde script -F time,ip,sym
```

# DIFFERENCES FROM PERF

- Inlined calls are shown in every stack. Through a link named *perf*, they are shown
  only where perf shows them: in samples with stack copies.
- A physical frame always has its symbol and its file. perf marks it *(inlined)* if
  the debug info has another name for the function.
- Of several names for one address the public one is shown: *free*, not *cfree*.
- A caller has the name and line of its call, not of the instruction after it.
- Stacks are not limited to 127 frames, and a cut one ends in *[truncated]*.
- An address outside every symbol, in a changed file, or in another kernel is
  *[unknown]*. perf may give it a name that is wrong.
- *-F* with *+* or *-* keeps the stacks of tracepoints.
- A probe's signed values keep their sign, and its strings are escaped.
- The header leaves out the topology and caches, and there is no *-I*.
- Scripts (*-s*, *-g*, *--dlfilter*), hardware trace decoding (*--itrace* and its
  fields), raw dumps (*-D*), guests, *--per-event-dump*, *--switch-on* and the other
  *--show-* options are refused by name, as are the fields not listed here.

# SEE ALSO

*sonde-record*(1), *sonde-evlist*(1), *sonde-report*(1), *sonde-export*(1)
