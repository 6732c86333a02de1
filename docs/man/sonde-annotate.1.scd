sonde-annotate(1)

# NAME

sonde-annotate - show a function's source and instructions, with their samples

# SYNOPSIS

*sonde annotate* [_OPTION_...] [_FUNCTION_]

# DESCRIPTION

Shows where in _FUNCTION_ the samples of a recording fell. Without one, it shows every
function that has samples, hottest first. On a terminal it opens the browser of
*sonde-report*(1) at the function's hottest instruction.

_FUNCTION_ may leave out scopes, template arguments, parameters and a suffix such as
.cold; all that fit are shown. If none has samples, functions of that name that were
inlined are shown, in each copy that has samples.

Each function starts with its hottest lines. A line of the function itself has the
samples of the calls that were inlined there; the lines within those are listed after.
Then come the instructions, each below its line and the inlined calls that lead to it:

```
         : L2:
         : table.c:31  sum += slots[hash(key)];
         :   table.c:12  return key * 31 % SIZE;  [inlined hash]
   61.20 :       1160:  imull   $0x1f, %edi, %eax
    0.40 :       1163:  jne     0x1160 <L2>
    0.00 :       1165:  callq   0x1040 <puts@plt>
```

A share is of the function's samples. A sample usually falls on the instruction after
the one that was slow. Jumps lead to labels, and calls and variables are named. An
indirect call is given the function that most of its samples were in, if stacks are used.

The recording may be of any architecture that sonde supports.

# SOURCE FILES

Lines need debug info. A source file is sought through *--source-map*, under *--symfs*,
where it was compiled, and then from the servers in *DEBUGINFOD_URLS*.

If the debug info has the file's checksum, as DWARF 5 from clang does, the
file that fits it is taken. If none does, a warning says that the one shown differs.
Without a checksum, there is a warning if the file is newer than the program or, for a
script, than the recording.

# OPTIONS

*-i*, *--input* _FILE_
	The recording (default perf.data); - is standard input.

*-s*, *--symbol* _FUNCTION_
	The same as giving _FUNCTION_ as the argument.

*--stdio*
	Print, even on a terminal.

*--source-only*
	Show the source without the instructions. Children has a line's inlined calls, and
	Self has not.

*--no-source*
	Show the instructions without the source. No debug info is read, unless *-l* is given.

*--source-map* _OLD_=_NEW_
	Source that was compiled under the folder _OLD_ is now under _NEW_. It may be
	repeated. For the relative paths of a distribution's package, _OLD_ is a dot.

*-l*, *--print-line*
	Put FILE:LINE after each instruction that has samples.

*-P*, *--full-paths*
	Show source files with their folders.

*--asm-raw*
	Show each instruction's bytes too.

*-M*, *--disassembler-style* att|intel
	The syntax of x86 instructions (default att).

*--children*
	Use the stacks too: each call gets the samples of what it called, in a column of its own.

*-n*, *--show-nr-samples*; *--show-total-period*
	Show counts of samples, or their summed periods, in place of shares.

*--percent-type* _TYPE_
	Shares are of the function (local-period, the default) or of the whole event
	(global-period). With local-hits or global-hits they count samples, not periods.

*--percent-limit* _PERCENT_
	Without _FUNCTION_, leave out the functions below this share.

*-d*, *--dsos*; *-c*, *--comms*; *-C*, *--cpu*; *--pid*; *--tid*; *--time*
	Filters, as in *sonde-report*(1).

*--focus*, *--ignore*, *--fold* _REGEX_; *--short-names*
	Narrowing, as in *sonde-report*(1). *--focus* shows a function under one of its callers.

*-k*, *--vmlinux*; *--kallsyms*; *--symfs*; *--debug-dir*; *--no-demangle*
	Files and names, as in *sonde-report*(1).

*-f*, *--force*; *-q*, *--quiet*; *-v*, *--verbose*
	Read another user's files; print no warnings; say which files are tried.

# LIMITS

- The text of instructions comes from Capstone, whose library is loaded when it is needed.
  An instruction that it does not know is shown as its bytes. For Capstone 4 those
  are much of AVX-512, arm64's atomics and SVE, and many from POWER8 and z13 on.
- Code is read from files. The kernel's needs its vmlinux, and lacks the patches that the
  running kernel makes to itself. Interpreted and generated code shows only its source.
- A function may have up to 4 MiB of code.

# EXAMPLES

```
sonde record -g ./shop && sonde annotate audit
sonde annotate --stdio --children --source-only main
sonde annotate --stdio --percent-limit 5 --source-map /build=.
```

# DIFFERENCES FROM PERF

- The summary of lines is always there, and source lines are given with their files.
- A function that cannot be annotated is passed over, with one warning for each cause.
- Not taken: *--data-type*, *--type-stat*, *--insn-stat*, *--group*, *--stdio2*, *--gtk*,
  *--itrace*, *-D*, *-m*, *--ignore-vmlinux*, *--demangle-kernel*, *--objdump* and
  *--addr2line*; nor *--prefix* and *--prefix-strip*, for which there is *--source-map*.
  Each is refused by name.

# SEE ALSO

*sonde-record*(1), *sonde-report*(1), *sonde-top*(1)
