sonde-check(1)

# NAME

sonde-check - tell a script whether this build has a feature

# SYNOPSIS

*sonde check feature* [*-q*] _NAME_,...

# DESCRIPTION

Prints a line for each feature. The exit status is 0 if this build has them all, and 1
if it lacks one or a name is unknown. A name is one of perf's, such as *dwarf* or
*HAVE_DWARF_SUPPORT*, in either case. *sonde version --build-options* lists them.

# OPTIONS

*-q*, *--quiet*
	Answer by the exit status alone.

# EXAMPLES

```
sonde check feature -q libtraceevent,dwarf && echo yes
```

# DIFFERENCES FROM PERF

- The lines go to standard output.
- *zydis* is accepted, and is always off: sonde decodes instructions itself.

# SEE ALSO

*sonde-version*(1), *sonde-doctor*(1)
