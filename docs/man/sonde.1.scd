sonde(1)

# NAME

sonde - probe, trace and profile Linux programs and the kernel

# SYNOPSIS

*sonde* [*--buildid-dir* _FOLDER_] _COMMAND_ [_OPTION_...]

*sonde help* [_COMMAND_]

# DESCRIPTION

sonde puts a probe on any function or line of a program or of the kernel, reads its
variables, and gives the true call stack. It takes the commands, flags and files of
perf 6.12. A flag of perf's that it lacks is refused by name, never ignored.

*sonde doctor* says what this machine allows, and *sonde test* checks that it works.

# COMMANDS

Each has a page of its own, such as *sonde-probe*(1).

*trace*
	Show probe hits and system calls as they happen.

*probe*
	Add, list and remove probes; list functions, lines and variables.

*record*, *stat*, *list*
	Record events in perf.data; count them; list those that the machine has.

*script*, *report*, *export*, *diff*, *evlist*
	Print a recording's samples; sum them up; convert them for a viewer; compare
	two recordings; list a recording's events.

*annotate*
	Show a function's source and instructions, with their samples.

*top*
	Show a live profile.

*stacks*
	Print the stack of every thread of a process or a core file.

*archive*, *buildid-list*, *buildid-cache*
	Pack a recording with the files that it needs; list those files; keep them.

*test*, *doctor*, *check*, *version*
	Check sonde, the machine and the build.

# OPTIONS

A command's long option may be shortened to any beginning that only it has. A short form that one
release accepts keeps its meaning in later ones, even when new options begin the same way.

*--buildid-dir* _FOLDER_
	The build-id cache, instead of ~/.debug.

*--no-pager*
	Accepted: sonde never starts a pager.

*-h*, *--help*; *-v*, *--version*
	List the commands; show the version.

# UNDER THE NAME PERF

Called through a link named *perf*, sonde serves scripts that match on perf's output.
It leaves out its hints, adds perf's closing line to errors, and shows inlined frames
only where perf does.

# DEBUG FILES

A file's debug info is looked for in the file itself, then by build id under
/usr/lib/debug/.build-id and in the build-id cache, then by its debug link (beside the
file, in .debug beside it, and under /usr/lib/debug), and last on debuginfod servers.
A file whose build id differs is never used; without a build id, the link's checksum
must match. *-v* shows which files are passed over.

sonde reads sections compressed with zlib or zstd, GNU dwz files, the symbols in
.gnu_debugdata, and modules compressed with xz, zstd or gzip. It refuses the files of
*dwz --dwarf-5* by name. Compressed data may grow to 64 times its size plus 64 MiB.

With *-gsplit-dwarf*, a unit is looked for in the package _FILE_.dwp, in the same places
as a debug link. Then its .dwo file is looked for where it was compiled, beside the
program, and in *--debug-dir*. The build-id cache and *sonde archive* keep neither.
Without them, source lines can still be shown and probed as _FILE_:_LINE_, but there
are no variables or inlined calls.

# REWRITTEN PROGRAMS

A linker's *--icf*, and some compilers, keep one copy of functions whose code is the
same. A probe on one is then hit by calls of all, and sonde warns of that. The values
have the names and types of the function that you asked for. lld and gcc leave only one
of the functions described; the others have just their parameters, at the entry. A
profile shows shared code under one of its names.

BOLT keeps debug info if it is given *-update-debug-sections*. It does not record where
an inlined call now begins, so sonde probes the first of its blocks.

patchelf may move a program's code within the file and keep the build id. A recording
can be read with the file from before or after that.

# ENVIRONMENT

*PERF_BUILDID_DIR*
	The build-id cache. /dev/null turns it off.

*DEBUGINFOD_URLS*
	Servers to ask for debug files and binaries, separated by spaces. Asking
	tells the server the file's build id. It needs libdebuginfod.so.1.

*SONDE_THREADS*
	How many threads read a recording or unwind stacks, from 1 to 8. The default is one for
	each CPU that sonde may use. The output is the same with any number.

*SONDE_VERIFIER_LOG*
	If set, *-v* shows why the kernel refused a BPF program. This is for bug reports.

*SONDE_NO_RESUME_HOOK*
	If set, *--wall* works as it must before Linux 6.16. This is for tests.

*SONDE_MISS_ARRIVALS*
	If set, *--wall* does not see the switches that put a thread on a CPU. This is for tests.

# EXIT STATUS

As perf's: 0 on success, 1 for an unknown command, 129 for bad usage, and above 160
for other failures. A command's page says where it differs.

If a recording or a program is cut short while sonde reads it, sonde names the file and
exits at once with 234.

# INSTALLING

*make install* honours *PREFIX* and *DESTDIR*, and *make deb* builds a Debian package.
Both bring these pages and completion for bash, zsh and fish, which covers commands,
flags, events, and the functions of the kernel or of the file given with *-x*.

*make static* builds build/static/sonde, one file to copy to a server. It leaves out
debuginfod, and user names that are not in /etc/passwd.

# DIFFERENCES FROM PERF

- The commands and features that sonde lacks are listed in from-perf.md.
- *--help* prints a summary, not the manual page.

# FILES

/usr/share/doc/sonde, or the same under another prefix
	The rest of the manual: recipes.md, probes.md, from-perf.md and more. Also
	shop.c, the program of the examples: *gcc -O2 -g shop.c -o shop*.

# SEE ALSO

*sonde-trace*(1), *sonde-probe*(1), *sonde-record*(1), *sonde-report*(1), *sonde-doctor*(1)
