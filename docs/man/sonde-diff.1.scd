sonde-diff(1)

# NAME

sonde-diff - compare two or more recordings

# SYNOPSIS

*sonde diff* [_OPTION_...] [[_OLD_] _NEW_ [_NEWER_...]]

# DESCRIPTION

Prints, for each event of _OLD_, each function's own share there and how that changed
in the other recordings. _OLD_ is _perf.data.old_ by default and _NEW_ is _perf.data_,
so after two runs of *sonde record* it needs no operand.

Rows are matched by name, so the programs may have been rebuilt. An object's code
that has no name is one row, *[unknown]*. *sonde export --diff* draws the change of
whole stacks.

A function that has a symbol in one recording and is only inlined in another keeps its
row: in every recording, the samples of its inlined copies count for it.

# OPTIONS

*--absolute*
	Compare times, or counts of events, in place of shares: the old amount, its change,
	and that in percent of the old amount. This shows what shares hide, as when
	everything got faster. It is fair only if the runs did the same work. Implies *--noise*.

*--noise*
	Print each recording's total, and mark with *~* the changes that sampling alone could
	have made: those within three standard deviations. Two runs also differ for other
	reasons, such as a busy machine. Waits, and events counted one by one, are never marked.

*--inline-self*, *--no-inline*
	Give every inlined function its own samples, in one row with any copy that is not
	inlined; or none of them, which needs no debug info.

*-c*, *--compute* _HOW_
	*delta-abs*, the default, gives the change of share, largest first. *delta* gives the
	same, from growth to shrinkage. *ratio* gives the new period over the old.
	*wdiff:*_W1_,_W2_ gives the new period times _W2_, less the old times _W1_.

*-s*, *--sort* _KEY_,...
	What to match by, as in *sonde-report*(1). The default is *dso,sym*.

*-o*, *--order* _N_
	Sort by the change in recording _N_, where _NEW_ is 1. 0 sorts by the old shares.

*-b*, *--baseline-only*
	Show only the rows that _OLD_ has.

*-p*, *--period*
	Add columns of summed periods.

*-C*, *--comms*; *-d*, *--dsos*; *-S*, *--symbols*; *--cpu*, *--pid*, *--tid*, *--time*, *--state*, *--percentage*
	Filters, as in *sonde-report*(1). They apply to every recording.

*--focus*, *--ignore*, *--fold* _REGEX_; *--short-names*
	Narrowing, as in *sonde-report*(1).

*-t*, *--kallsyms*, *--symfs*, *--debug-dir*, *--no-demangle*, *-f*, *-q*, *-v*
	As in *sonde-report*(1).

# EXAMPLES

```
sonde record ./shop 1 && sonde record ./shop 2 && sonde diff -s sym
sonde diff --absolute --short-names
sonde diff -c ratio perf.data.old perf.data
```

# DIFFERENCES FROM PERF

- A row that is gone shows the loss of its whole share, and is ranked by it.
- Inlined functions are matched with their symbols, except through a link named *perf*.
- *--time* takes one time for all recordings.
- Not taken: *-c cycles*, *--cycles-hist*, *--stream*, *--formula*, *-D* and *-m*.

# SEE ALSO

*sonde-report*(1), *sonde-export*(1)
