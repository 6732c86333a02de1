sonde-doctor(1)

# NAME

sonde-doctor - say what this machine allows, and how to fix each lack

# SYNOPSIS

*sonde doctor* [*-v*]

# DESCRIPTION

Tries each thing that sonde needs, as the user who runs it, and answers *yes* or *no*.
A *no* has its cause, and under it a *fix:* line with the command or setting that mends
it. It changes nothing and downloads nothing. The exit status is 0 whatever it finds.

[[ *Check*
:[ *Needed for*
|  Profile your own programs
:  record, stat and top on a command or process
|  Profile the kernel
:  kernel frames, and *--off-cpu*
|  Watch all processes
:  *-a*, *-C* and *-G*
|  Hardware counters
:  cycles, instructions and cache events
|  Large ring buffers
:  whole stacks at high rates
|  Count every lost sample
:  the count of those lost at the very end of a run
|  Follow children fully
:  groups with *:S*, and every hit of a probe in related processes
|  Deep and Python stacks
:  *-g* past 64 KiB of stack, and Python's frames
|  Wakers under --wall
:  who woke a thread, and how long it then waited for a CPU
|  Tracepoints
:  static events, and system calls in trace
|  System calls' data
:  the buffers and structs that their arguments point to
|  Probes in programs
:  probes in a program or a library
|  Probes in the kernel
:  probes in the kernel or a module
|  Kernel symbols
:  the names of kernel frames
|  Kernel types (BTF)
:  a kernel function's parameters and result
|  Kernel debug info
:  its lines, locals and inlined copies
|  Debug info for libc
:  variables and inlined frames in libc
|  Downloads from debuginfod
:  debug info without its package
|  Build-id cache
:  reading a recording after a rebuild

The last line names the engine that *--engine auto* takes for a probe in a program, *bpf*
or *tracefs*, and why. kernels.md, in the rest of the manual, has the release of Linux
that each feature needs.

# OPTIONS

*-v*, *--verbose*
	Say which files are passed over.

# SEE ALSO

*sonde*(1), *sonde-test*(1)
