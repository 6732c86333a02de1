sonde-export(1)

# NAME

sonde-export - write a flame graph, folded stacks, a timeline, or a pprof or Firefox profile

# SYNOPSIS

*sonde export* [*--format* folded|svg|pprof|firefox|timeline] [*-i* _FILE_] [*-o* _FILE_] [_OPTION_...]

# DESCRIPTION

Converts a recording. Every format holds every sample: one without a stack gets a
stack of its own function. A stack that was cut short starts at the frame
*[stack cut]*. Control characters and bad UTF-8 in names are written as escapes, such
as *\\x1b*.

Without *--format*, the ending of the output's name decides. On standard output the
default is *folded*, or *svg* with *--diff*.

# FORMATS

*folded* (.folded, .collapsed, .txt)
	A line for each stack: the thread's name and the frames from the root, joined by
	semicolons, then a space and the number of samples. A semicolon in a name becomes a
	colon. A function with no name is called *0x3a40[libz.so.1]*, by its address and
	file, or *[libz.so.1]* if it has no unwind tables. If several events have samples,
	each stack starts with its event's name.

*svg* (.svg)
	A flame graph of those stacks, in one file that needs no other. Colours tell
	program, library, kernel, inlined and generated code apart. Frames are labelled with
	short names, and their tooltips have the whole ones. In a browser, click a
	frame to zoom, press */* to search for a name or a regular expression, and Esc to
	reset both. *?s=*_TEXT_ after the address searches at once. Frames too narrow to
	draw appear on zooming in. If there are waits (*record --off-cpu*), widths are
	periods, so that a long wait is wide.

*pprof* (.pprof, .pb.gz, .pprof.gz, .pb)
	The gzipped protocol buffer that *pprof*, Pyroscope and Parca read, with build ids,
	files, lines and inlined frames. It has a value for samples and one for each event's
	periods, and the labels *comm* and, with several events, *event*.

*firefox* (.json)
	For the Firefox Profiler, in version 27 of its Gecko format: a timeline for each
	thread, under its process's name. Samples of a clock, or of cycles at a rate, give the
	graph of CPU use. Categories tell program, library, kernel, interpreted and
	generated code apart. Frames have their lines, but the format takes a file's name only
	for interpreted ones. Hits of probes and tracepoints are markers, with their values and stacks,
	and waits are intervals. This format alone needs memory for each sample: 24 bytes.

*timeline* (.trace, .perfetto; also called *perfetto* and *chrome*)
	The hits of probes and tracepoints with their values, in the JSON of the Trace Event
	Format, which Perfetto opens. Calls from *record --tree* or *--duration* are nested
	slices of their threads, and spans from *--until* have tracks of their own.

Every format weighs a recording of *record --wall* by time. Folded stacks end in
nanoseconds. There, in flame graphs and for Firefox, each stack has one more frame,
such as *[sleeping in read]*, in its state's colour. pprof has the labels *state*
and *syscall*. Firefox gets a sample for each millisecond, or at most two million
in all, and a marker for each wait; *timeline* gets a slice for each state.

# OPTIONS

*-i*, *--input* _FILE_; *-o*, *--output* _FILE_
	The recording, by default _perf.data_; and where to write, by default standard
	output. The output is opened only once the recording has been read.

*-e*, *--event* _NAME_,...
	Keep these events. A name may be a glob.

*-c*, *-C*, *--pid*, *--tid*, *--time*, *--state*, *--max-stack*, *--no-inline*
	Filters, as in *sonde-report*(1).

*--focus*, *--ignore*, *--fold* _REGEX_; *--short-names*
	Narrowing, as in *sonde-report*(1). *timeline* has no stacks, and takes only the first two.

*--interpreter-frames*
	Keep the native frames that only run Python's, such as \_PyEval_EvalFrameDefault.

*--weight*, *-k*, *--kallsyms*, *--symfs*, *--debug-dir*, *--no-demangle*, *-f*, *-q*, *-v*
	As in *sonde-report*(1).

## For folded and svg

*--period*
	Sum periods instead of counting samples.

*--inverted*
	Merge stacks from their innermost frames, and draw from the top.

*--diff* _OLD_
	Compare with an earlier recording. The graph has the new widths; a frame is red if
	its share grew, blue if it shrank, and grey if the change is within sampling noise. Both
	totals are above it. A function is the same whether it is inlined or not, and the
	graph matches the two busiest commands if each name is in only one recording.
	What only _OLD_ has is not drawn: swap the
	two, or see *sonde-diff*(1). Folded lines end in the old count and the new.

*--absolute*
	With *--diff*, compare times or counts in place of shares. Implies *--period*.

## For svg

*--icicle*
	Draw from the top, with the root first.

*--title* _TEXT_
	The heading. The default is the event's name.

# EXAMPLES

```
sonde record -g ./shop && sonde export -o flame.svg
sonde record -g --off-cpu ./shop 2
sonde export --diff perf.data.old -o change.svg
sonde export -e offcpu-time -o waits.svg
sonde export -o cpu.pb.gz   # for go tool pprof
sonde record -g --tree --probe 'sell item' --probe charge ./shop
sonde export -o calls.trace   # for Perfetto
sonde export -e '*:charge' --weight '$duration' -o time.svg
```

# DIFFERENCES FROM PERF

perf has no such command.

# SEE ALSO

*sonde-record*(1), *sonde-report*(1), *sonde-diff*(1)
