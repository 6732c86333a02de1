sonde-diff(1)

# NAME

sonde-diff - compare the shares of two or more recordings

# SYNOPSIS

*sonde diff* [_OPTION_...] [[_OLD_] _NEW_ [_NEWER_...]]

# DESCRIPTION

Prints, for each event of _OLD_, each function's own share there and how that changed
in the other recordings. _OLD_ is _perf.data.old_ by default and _NEW_ is _perf.data_,
so after two runs of *sonde record* it needs no operand.

Rows are matched by name, so the programs may have been rebuilt. An object's code
that has no name is one row, *[unknown]*. *sonde export --diff* draws the change of
whole stacks.

# OPTIONS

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
sonde diff -c ratio perf.data.old perf.data
```

# DIFFERENCES FROM PERF

- A row that is gone shows the loss of its whole share, and is ranked by it.
- *--time* takes one time for all recordings.
- Not taken: *-c cycles*, *--cycles-hist*, *--stream*, *--formula*, *-D* and *-m*.

# SEE ALSO

*sonde-report*(1), *sonde-export*(1)
