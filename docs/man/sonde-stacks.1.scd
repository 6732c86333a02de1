sonde-stacks(1)

# NAME

sonde-stacks - print the stack of every thread of a process or a core file

# SYNOPSIS

*sonde stacks* [_OPTION_...] _PID_++
*sonde stacks* [_OPTION_...] _CORE-FILE_

# DESCRIPTION

Prints what each thread is doing now: its state, the system call that it waits in,
and its stack, with inlined calls and source lines. Threads that are alike are shown
once, with their number. An operand that is a number is a process; write *./123* for
a file of that name. The frames are those that gdb shows, but for the ones that it infers for
tail calls, which are not on the stack.

The states are *running*, *runnable* (waiting for a CPU), *sleeping*,
*uninterruptible* (mostly waiting for I/O), *stopped* and *exited*. Without the right
to load BPF programs, a runnable thread is shown as running.

A thread that waits for one of glibc's pthread mutexes names the thread that holds it.
A cycle of such waits, none of which has a timeout, is announced first as a deadlock.

The functions of CPython 3.11 to 3.14 are shown among the native ones, in a core file
too. For a running thread that takes BPF, or *--stop any*.

# THE PROCESS IS NOT STOPPED

sonde reads a sleeping thread's stack in place, and then checks that the thread has
not run meanwhile. It samples a running thread once. Each stack is therefore true, but
those of busy threads are from slightly different moments.

That takes the right to trace the process, as a debugger needs it. Two cases are left,
in which a stack ends in *[truncated]* unless its thread is stopped with ptrace:

- A running thread's stack is over 64 KiB (4 MiB with BPF), or
  *kernel.perf_event_paranoid* forbids sampling.
- Without BPF (Linux 6.1, and root or CAP_BPF with CAP_PERFMON), only two registers
  of a sleeping thread are known. They do not suffice past *alloca*, in code without
  unwind tables, or on architectures with a link register.

*--stop* says which of these threads are stopped. sonde warns of every stop.

# CORE FILES

A core may come from the kernel or from *gcore*. Its program and libraries are found
by path and checked by build id, as those of a recording are. A core has no states
and no names of threads. System calls and mutexes are known for x86 cores, read on x86.

# OPTIONS

*-p*, *--pid* _PID_|_NAME_,...; *--descendants*
	These processes; and their children, and theirs, as in *sonde-record*(1). Threads that
	are alike are shown once, whichever process they are in. A deadlock is found only within
	one process.

*--json*
	Print one object a line for each thread. It has *pid*, *tid*, *comm*, *state*,
	*syscall* and *stack*, whose frames are those of *sonde trace --json*. Where they
	apply, it also has *stack_cut*, *mutex*, *holder*, *deadlock* and *signal*.

*--stop* *none*|*safe*|*any*
	Which threads may be stopped for a moment, if their stacks cannot be had whole
	otherwise. The default, *safe*, means those that wait in a call which the kernel
	restarts, such as *futex* or *poll*. With *any*, a call such as *epoll_wait* may
	fail with EINTR.

*--no-inline*, *--no-lines*
	Leave out inlined calls, or source lines. With both, no debug info is read.

*--interpreter-frames*
	Keep the native frames that only run Python's, such as \_PyEval_EvalFrameDefault.

*--no-demangle*
	Show names as the symbol table has them.

*--symfs* _FOLDER_
	Look for a core's binaries under this folder.

*-q*, *--quiet*; *-v*, *--verbose*
	Print no warnings; say more of what is done.

# EXAMPLES

```
sleep 5 & sonde stacks $!
sonde stacks --json $! | jq -r '.state, .syscall'; kill $!
```

# SEE ALSO

*sonde-record*(1), whose *--wall* shows the same over time; *sonde-trace*(1)
