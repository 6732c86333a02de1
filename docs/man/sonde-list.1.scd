sonde-list(1)

# NAME

sonde-list - list the events that this machine has

# SYNOPSIS

*sonde list* [_OPTION_...] [*hw*|*sw*|*cache*|*pmu*|*tracepoint*|_GROUP_:_GLOB_|_TEXT_]...

# DESCRIPTION

Lists the events that *-e* takes: all, those of one kind, the tracepoints and probes
that match a glob, or those with _TEXT_ in their name. Listing tracepoints takes root.

# OPTIONS

*-j*, *--json*
	Print a JSON array.

*--raw-dump*
	Print only the names, on one line.

*-o*, *--output* _FILE_
	Write to a file.

# EVENT SYNTAX

*-e* takes events separated by commas. Each is one of:

*cycles*, *cpu-clock*, *L1-dcache-load-misses*
	A hardware, software or cache event.

*sched:sched_switch*, *probe_libc:\**
	A tracepoint or probe. Both parts may be globs.

*r1a8*
	A hardware event by its number, in hexadecimal.

*cpu/event=0xa8,umask=1/*, *msr/tsc/*
	An event of a PMU, by the terms and names in /sys/bus/event_source/devices.

*mem:*_ADDRESS_[/_SIZE_][:*rwx*]
	A hardware breakpoint.

*{cycles,instructions}*
	A group, whose events are counted over the same time.

Terms may follow an event between slashes, as in *cpu-clock/freq=99,max-stack=8/*:

*period=*_N_, *freq=*_HZ_
	Its own *-c* or *-F*.

*call-graph=true*|*fp*|*dwarf*|*no*, *stack-size=*_BYTES_, *max-stack=*_N_
	Its own kind of stack, size of stack copy, and depth.

*name=*_NAME_
	What to call it. Put a name with commas or slashes in single quotes.

*no-inherit*, *config=*_N_, *config1=*_N_, *config2=*_N_
	Its own *-i*; the kernel's raw settings.

Modifiers may follow an event or a group after a colon, as in *cycles:up*:

*u*, *k*, *h*, *G*, *H*, *I*
	Only user space, the kernel, the hypervisor, guests, the host; not while idle.

*p*, *pp*, *ppp*, *P*
	More precise addresses; the most precise that the hardware has. An event whose
	stacks are copied (*-g*, *--call-graph dwarf*) is not precise: the CPU would note
	the registers some time before the stack is copied.

*D*, *e*
	Always on the PMU; alone on it.

*S*
	Only a group's leader samples, and its samples carry the counts of the group.
	Before Linux 6.12 it leaves out threads and processes that start later.

# EXAMPLES

```
sonde list sw
sonde list 'sched:*'
```

# DIFFERENCES FROM PERF

- sonde has no tables of vendors' events and metrics: give such an event by its
  number. SDT markers are not listed.
- On a CPU with two kinds of core, *cycles* and the like are one event for both.
  *cpu_core/cpu-cycles/* is that of one kind.
- The modifier *W* is accepted, but a group that does not fit is not split.

# SEE ALSO

*sonde-record*(1), *sonde-stat*(1), *sonde-probe*(1)
