sonde-report(1)

# NAME

sonde-report - show where the samples of a recording fell

# SYNOPSIS

*sonde report* [_OPTION_...] [_PART-OF-A-NAME_]

# DESCRIPTION

Sums the samples of a recording by command, library and function, or by the keys of
*-s*, and ranks the rows. On a terminal it opens a browser. Otherwise, or with
*--stdio*, it prints a table for each event, with each row's call graph.

A share is a sum of periods over the event's total. *Self* counts the samples taken
in the row's own code. *Children* counts those with the row anywhere in their stack,
once each. For _offcpu-time_ (*record --off-cpu*), shares are of the time spent blocked.
For _wall-clock_ (*record --wall*), they are of the time of all threads together.

Lost samples and stacks that were cut short are counted on standard error. Memory
follows the number of distinct stacks, and a stack keeps its innermost 8192 frames.

# OPTIONS

*-i*, *--input* _FILE_
	The recording. The default is _perf.data_, and *-* is standard input.

*-f*, *--force*; *-q*, *--quiet*; *-v*, *--verbose*
	Read another user's file; print no headings or warnings; say more.

*--header*, *--header-only*
	Describe the recording, before the table or instead of it.

*--stats*
	Only count the records, by type.

## Columns

*-s*, *--sort* _KEY_,...
	What tells rows apart: *comm*, *pid*, *dso*, *sym*, *symoff*, *srcline*, *srcfile*,
	*cpu*, *time*, or *trace* for the whole text of a hit. An argument of a probe, or a
	field of a tracepoint, is a key too: _NAME_, _EVENT_._NAME_, or *trace_fields* for
	all of them. A leading *+* adds to the default, which is *comm,dso,sym*, or *trace*
	if every event is a probe or tracepoint. A recording made with *--wall* also has the
	keys *state* and *syscall*, and its default is *comm,state,syscall,dso,sym*.

*-F*, *--fields* _KEY_,...
	The columns, in order: sort keys, and *overhead*, *overhead_children*,
	*overhead_sys*, *overhead_us*, *sample* and *period*. Rows follow them from left to
	right, so *-F time,overhead,sym* ranks each slice of time.

*-n*, *--show-nr-samples*; *--show-total-period*; *--show-cpu-utilization*
	Add a column of samples; of periods; or split *Self* into kernel and user.

*--no-children*
	Count a sample only for its own function.

*--inline-self*
	Count a sample in inlined code as the *Self* of the innermost inlined function.
	Without it, that goes to the function that holds the code.

*-H*, *--hierarchy*
	Print the rows nested by their keys, with the sums of *Self* at each level. *Children* is
	left out, as those shares do not add up.

*--json*
	Print one JSON object, with *lost_samples*, *cut_stacks* and *events*. An event has
	*event*, *samples*, *period* and *rows*. A row has *self* and, with stacks, *children*,
	each with *samples*, *period* and *percent*. It also has its keys, under their
	names. *sym* gives *symbol* (null, with an *address*, if it has no name), *inlined*
	and *kernel*; *symoff* adds *offset*; *pid* gives *pid*, *tid* and *comm*; *time* gives
	*time_ns*; and a probe's values are texts in *fields*. There are no call graphs.

*--group*, *--no-group*
	Show all events side by side; or show a group's events one by one.

*--time-quantum* _TIME_
	The step of *-s time*. The default is 100ms.

*-t*, *--field-separator* _TEXT_; *-w*, *--column-widths* _N_,...
	Put _TEXT_ between columns, and a dot in its place within them; fix their widths.

## Call graphs

*-g*, *--call-graph* _WORD_,...
	A layout: *graph* (the default), *fractal*, *flat*, *folded* or *none*. The smallest
	share to show (0.5), then the most branches under one frame. An order: *caller*
	starts at the root, and *callee* at the sample; the default is *caller*, or *callee*
	with *--no-children*. What tells frames apart: *function*, *srcline* or *address*.
	What to show: *percent*, *period* or *count*.

*-G*, *--inverted*
	The same as *-g caller*.

*--max-stack* _N_
	Use the innermost _N_ frames of each stack, not counting inlined ones.

*--weight* _VALUE_
	Weigh each sample by this value of it, in place of its period: a value of a probe or
	tracepoint, *$retval*, *$duration*, or an expression over them. A sample in which it is
	negative or unavailable is left out, and counted in a warning.

*--no-inline*
	Leave out inlined calls.

*--interpreter-frames*
	Keep the native frames that only run Python's, such as \_PyEval_EvalFrameDefault.

## Filters

*-c*, *--comms*; *-d*, *--dsos*; *-S*, *--symbols* _NAME_,...
	Keep these commands, programs and libraries, or functions. *file://*_PATH_ reads
	names from a file, one a line.

*--symbol-filter* _TEXT_; *-U*, *--hide-unresolved*
	Keep the functions whose names hold _TEXT_, as the operand does; or those that
	have a name.

*--pid*, *--tid* _ID_,...; *-C*, *--cpu* _LIST_
	Keep these processes, threads or CPUs.

*--time* _START_,_STOP_
	Keep this time, in seconds as *sonde script* prints them; either end may be left
	out. *10%/2* is the second tenth of the recording, and *0%-25%* its first quarter.
	Of a wait that *record --wall* saw, the part within this time counts.

*--state* _STATE_,...
	Of *record --wall*, keep the time in these states: *running*, *runnable*,
	*sleeping*, *uninterruptible*, or *unknown* where records were lost.

*--percent-limit* _PERCENT_
	Hide smaller rows and branches.

*--percentage* absolute|relative
	Whether shares are of all samples (the default), or of those that filters keep.
	Samples outside *--time*, *--state* and *--cpu* never count.

## Narrowing

*--focus* _REGEX_, *--ignore* _REGEX_
	Keep only the samples that have a matching function in their stack; or drop those.
	Shares stay shares of all samples, unless *--percentage relative* is given.

*--fold* _REGEX_
	Take matching functions out of the stacks, so that their samples count as their
	callers' own. *--focus* and *--ignore* still see them. If all frames of a stack match,
	the outermost stays.

*--short-names*
	Drop return types, template arguments, parameters, hashes, symbol versions and
	suffixes such as _.isra.0_. A file's functions with one short name become one.

_REGEX_ is an extended regular expression, as for *grep -E*, and each flag may be given
several times. It is sought in the short name, so *^std::* does not match a function for
returning a _std::string_. One that holds *<* or *\\(* is sought in the whole name, unless
*--short-names* is given. Inlined functions count. A function with no name is called
*0x3a40[libz.so.1]*, or *[libz.so.1]* if it has no unwind tables.

## Wakers

*--wakers*
	In place of the table, list the waits of *record --wall*, longest first, each with
	its stack and what ended it: a thread, a timer, the network, a disk or another
	interrupt. A thread has its stack too if it was being recorded, and its id unless
	several of that name did the waking. Data over TCP comes from the network, even
	on one machine. *-S*, *-d* and the operand keep the waits with such a frame
	anywhere in their stack. *-g none* leaves the stacks out, and *--percent-limit*
	(here 0.5 by default) the small waits.

## Names

*--debug-dir* _FOLDER_
	Look for debug files in this folder too, as in *sonde-probe*(1).

*--symfs* _FOLDER_; *-k*, *--vmlinux* _FILE_; *--kallsyms* _FILE_
	Where the binaries, the kernel's image and the kernel's symbols are.

*--source-map* _OLD_=_NEW_
	For the browser: source that was compiled under _OLD_ is now under _NEW_.

*--no-demangle*
	Show names as the symbol table has them.

# THE BROWSER

[[ *Key*
:< *Action*
|  Up Down j k
:  Move. PgUp, PgDn, Home and End move further, and < and > sideways.
|  Enter + e
:  Unfold or fold the callees and callers of this line.
|  Right Left
:  Unfold; fold, go to the parent line, or undo a zoom.
|  E C
:  Unfold or fold everything.
|  /
:  Show only the functions whose names hold a text.
|  t d
:  Zoom to this line's thread, or to its program or library; or back out.
|  o
:  Order the rows by Self, or by Children again.
|  Esc
:  Undo the search, and then the zooms.
|  a s
:  Annotate the function: its instructions and source, or its source alone.
|  Tab
:  Go to the next event.
|  ? q
:  Help; quit.

In an annotation, which is as in *sonde-annotate*(1), Enter goes into the function that
a line calls, or to a jump's target. Esc or q goes back, H goes to the hottest line, and
s hides or shows the instructions.

# EXAMPLES

```
sonde record -g ./shop && sonde report
sonde report --stdio --no-children -g folded,callee -s sym
sonde report --stdio -n -s srcline --percent-limit 1 -g none
sonde report --stdio --focus '^sell$' --fold '^charge$' --hierarchy -g none
```

Count the calls of a function by one of its values:

```
sonde record --probe 'charge order->count' ./shop
sonde report -n -s count
```

# DIFFERENCES FROM PERF

- Inlined calls are shown in every stack. Through a link named *perf* they are shown
  only in samples with stack copies, as perf does.
- A function with no name is one row, such as *0x3a40[libz.so.1]*. Without unwind tables,
  each address is a row, by its offset in the file. perf gives callers by their run-time address.
- Long names are not cut, and control characters and bad UTF-8 in them are escaped.
  Of several names for one address, sonde may choose another.
- Rows with equal shares may come in another order. No tip is printed at the end, and
  the table has no colours.
- The browser unfolds callers and callees together. It has no menus.
- *--hierarchy* always prints, and its heading and spacing differ.
- Not taken: branch and memory modes (*-b*, *--branch-history*, *--mem-mode*,
  *--stitch-lbr*, *--total-cycles*), *--itrace*, *--parent*,
  *--exclude-other*, *--ignore-callees*, *--threads*, *--tasks*, *--mmaps*, *-D*, *-I*,
  *--gtk*, *--pretty*, *--raw-trace*, *--switch-on* and *--switch-off*, and the flags
  for the disassembler and for *addr2line*. Each is refused by name.

# SEE ALSO

*sonde-record*(1), *sonde-top*(1), *sonde-export*(1), *sonde-diff*(1)
