sonde-probe(1)

# NAME

sonde-probe - define probes on functions and lines, with their variables

# SYNOPSIS

*sonde probe* [_OPTION_...] [*-a*] _SPEC_

*sonde probe* [_OPTION_...] *-d* [_GROUP_:]_EVENT_

*sonde probe* [_OPTION_...] *-l* | *-F* | *-L* _FUNC_ | *-V* _PLACE_ | *-D* _SPEC_

# DESCRIPTION

Adds an event to the kernel that fires at a place in a program or in the kernel, and
carries the values named. It stays until it is removed, for *sonde-record*(1) or any other
tool. Several probes are added all or not at all. For probes that need no adding and
removing, and values of any type, see *sonde-trace*(1).

# OPTIONS

Only one kind of the first seven may be given, but as often as needed.

*-a*, *--add* _SPEC_
	Add a probe. The operands, joined by spaces, are a spec too; a first operand that is
	an absolute path stands for *-x*, or for *-m* if it is a module.

*-d*, *--del* _FILTER_
	Remove the events that match, as _EVENT_ or _GROUP_:_EVENT_. One that is in use stays.

*-l*, *--list* [_FILTER_]
	List the probes that the kernel has.

*-D*, *--definition* _SPEC_
	Print a probe's definition for tracefs, and add nothing.

*-L*, *--line* _FUNC_[@_FILE_][:_LINES_] | _FILE_[:_LINES_]
	Show source, and number the lines that take a probe. _LINES_ is _FIRST_,
	_FIRST_-_LAST_ or _FIRST_+_COUNT_.

*-V*, *--vars* _PLACE_
	List the variables that a probe there can fetch. *--externs* adds globals. *--range*
	adds those that are live elsewhere in the function, and the offsets where each is.

*-F*, *--funcs* [_FILTER_]
	List functions; by default those that do not start with an underscore. With
	*--no-demangle*, as the file spells them. A filter that starts with *%* lists SDT markers.

*-x*, *--exec* _FILE_; *-m*, *--module* _NAME_|_FILE_
	The program, library or kernel module that the following options are about. One that
	comes last holds for those before it. Without either, it is the kernel. _FILE_ is a
	path: it is not looked for in *PATH* or among the libraries.

*--target-ns* _PID_
	Take the path of *-x* as this process sees it, in its container.

*-k*, *--vmlinux* _FILE_; *-s*, *--source* _FOLDER_; *--symfs* _FOLDER_
	The kernel's debug file; the source tree; a root under which to look for debug files.

*--debug-dir* _FOLDER_
	Look for debug files in this folder too; may be repeated. They may lie in it directly,
	by build id as in _.build-id/ab/cdef.debug_, or under the paths of their binaries. It may
	also be the root of an unpacked debug package. In a folder of more than 64 files, one
	must be named after its binary, its debug link or its build id. A file is used only if
	its build id matches, or for a binary without one, the checksum of the debug link.

*--filter* _FILTER_
	With *-V*, *-F* or *-l*: only these names. A filter is globs, joined by *!*, *&*, *|* and
	parentheses.

*--no-inlines*
	Leave out inlined copies of a function.

*--max-probes* _N_
	Allow a spec this many sites; 128 by default.

*-f*, *--force*
	If the event's name is taken, add a number to it.

*-n*, *--dry-run*
	Change nothing in the kernel.

*-v*, *--verbose*; *-q*, *--quiet*
	Say which files are read and what is written; or print only errors.

# SPECS

```
[[GROUP:]EVENT=]PLACE [[NAME=]VALUE[:TYPE][@user]]...
```

A _PLACE_ is _FUNC_[@_FILE_], alone or followed by *%return*, :_LINE_, +_OFFSET_ or
\;_PATTERN_; or _FILE_:_LINE_, _FILE_;_PATTERN_, an address, or %sdt\_PROVIDER:NAME.
_FUNC_ may be a glob, or a C++ or Rust name. A function's lines count from its own, which is 0.

A _VALUE_ is a variable followed by any of *->*, *.* and *[*_N_*]*; *$params*, *$vars*,
*$retval*, *$comm*, *$argN*, *$stack*[_N_], a register, or any other of the kernel's fetch
arguments. A _TYPE_ is one of the kernel's, such as *s32*, *x8[16]* or *string*.

The kernel does not flag a failed read of a number: behind a bad pointer it reads as zero, or
as it did at the last hit. *sonde trace* tells the difference.

A *string* in a program can harm the kernel. The kernel fetches all of a hit's values into one
page, and a string is as long as the program makes it. Without the fix for CVE-2024-50067, which
is in Linux 6.1.118, 6.6.59, 6.11.6 and later series, the kernel writes past that page. With the
fix it cuts the strings, but may log a warning and be tainted. *sonde probe* warns if the running
release may lack the fix; it cannot tell whether a distribution has added it. An array such as
*x8[64]* has a fixed size and is safe, and so is all text that *sonde trace* shows.

*%return* in a program can harm that program, and *sonde probe* warns of it. It adds the kernel's
return probe, which replaces the return address on the stack while the function runs. A program
that switches stacks meanwhile, for a fiber or a signal handler, may be killed. An exception or a
panic that passes through the function ends the program, and *pthread_exit* skips the clean-up
handlers above it. Go functions are refused, as are those that return twice, such as *setjmp*.
*sonde trace --probe* and *sonde record --probe* probe the function's return instructions instead,
and leave the stack alone.

probes.md, among sonde's documents, has the whole language with examples and limits.

# EXIT STATUS

234 for a spec that is wrong, 237 if the place is not found, 239 if the name is taken, 240 if
the event is in use, 243 without permission, 249 for too many sites, and 254 if a file, a
variable or debug info is missing or the kernel bars the place.

# EXAMPLES

```
sonde probe -x shop -L charge
sonde probe -x shop -V charge:3
sonde probe -x shop 'charge order->item:string order->count'
sonde record -e probe_shop:charge ./shop && sonde script
sonde probe -d probe_shop:charge
```

# DIFFERENCES FROM PERF

- A name means each call once: inlined copies, clones, aliases, versions and the
  implementations behind an IFUNC, and never a second hit in a .part or .cold.
- A line means its first statement in each copy of it, and *-L* numbers all such lines.
- A value that the kernel cannot fetch exactly, at every site, is refused. *-V* leaves it out.
- *$retval* and arrays have their types, and a type never reads past its variable.
- *%di:string* is the text that the register points at, and *$argN* and *@*_symbol_ work in
  programs too.
- *@user* applies to the last pointer only.
- A name is taken only by an event of the same group.
- An SDT marker is added like any probe. There is no cache: *--cache* is refused, as is
  *--bootconfig*. *--demangle-kernel* changes nothing.

# SEE ALSO

*sonde-trace*(1), *sonde-record*(1), *sonde-list*(1)
