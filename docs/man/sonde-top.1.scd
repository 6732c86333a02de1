sonde-top(1)

# NAME

sonde-top - show where time is going, live

# SYNOPSIS

*sonde top* [_OPTION_...] [*-a* | *-p* _PID_]

*sonde top* [_OPTION_...] [*--*] _COMMAND_ [_ARG_...]

# DESCRIPTION

Samples a command, some processes or, by default, the whole system, and shows the
browser of *sonde-report*(1), kept up to date. Its keys are the same, and *f* pauses
the view. Without a terminal, or with *--stdio*, it prints a table at each update.

At each update every count fades by an eighth, so the view follows what is happening
now. Memory is bounded: at 65536 distinct stacks, the rarest lose their callers.
Past 48 MiB, it lets go of the symbols and debug info that it has not needed lately.
A file that is slow to load, and was needed again, is kept for longer.
What stays is a few hundred bytes for each address that it has seen. If *top* cannot keep up,
2 MiB of samples wait for each CPU, from 8 to 256 MiB, besides those in its rings. Later
ones are counted as lost. A ring has at most 8 MiB unless *-m* gives more, so a stack is
copied up to 2 MiB.

When the command ends, the last table is printed, and the exit status is the command's.
Leaving *top* ends the command. Under the browser, the command's standard input and
output are _/dev/null_.

# OPTIONS

*-a*, *-C*, *-p*, *--descendants*, *-t*, *-u*, *-G*, *-i*, *-e*, *--filter*, *--all-user*, *--all-kernel*, *-F*, *-c*, *-m*
	Whom to watch, the events and their rate, as in *sonde-record*(1).

*--wall*
	Show all of each thread's time, whether it runs or waits, as in *sonde-record*(1).

*-g*, *--call-graph* _MODE_, *--max-stack* _N_
	Take stacks, as in *sonde-record*(1).

*--interpreter-frames*
	Keep the native frames that only run Python's, such as \_PyEval_EvalFrameDefault.

*-d*, *--delay* _SECONDS_
	The time between updates, from 0.1. The default is 2.

*-z*, *--zero*
	Forget all at each update.

*-E*, *--entries* _N_
	Show this many rows. A printed table has as many as fit the terminal, or 20.

*-K*, *--hide_kernel_symbols*; *-U*, *--hide_user_symbols*
	Hide the functions of the kernel; or those of programs.

*-s*, *--fields*, *-n*, *--show-total-period*, *--no-children*, *--no-inline*, *--inline-self*, *-w*
	The columns, as in *sonde-report*(1).

*--comms*, *--dsos*, *--symbols*, *--state*, *--percent-limit*, *--percentage*
	Filters, as in *sonde-report*(1).

*--focus*, *--ignore*, *--fold* _REGEX_; *--short-names*
	Narrowing, as in *sonde-report*(1).

*-k*, *--kallsyms*, *--symfs*, *--debug-dir*, *--source-map*, *--no-demangle*, *--force*, *-v*
	Names, as in *sonde-report*(1).

# EXAMPLES

One program, with its stacks:

```
sonde top -g ./shop
```

Who writes to which descriptor, on the whole system, for two seconds:

; kernel
```
sonde top -a -e syscalls:sys_enter_write -s comm,fd -n -- sleep 2
```

# DIFFERENCES FROM PERF

- It can start a command. System-wide, it also sorts by command.
- *--stdio* prints the table of *report*, does not clear the screen, and reads no keys.
- *--call-graph* takes only the way to record, not a layout.
- Not taken: branch sampling, *--hierarchy*, *--count-filter*, *--dump-symtab*,
  *--realtime*, *--overwrite*, *--namespaces*, *--all-cgroups*, *--ignore-callees*,
  *--switch-on* and *--switch-off*, and the flags for the disassembler. Each is refused
  by name.

# SEE ALSO

*sonde-report*(1), *sonde-record*(1)
