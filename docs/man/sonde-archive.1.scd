sonde-archive(1)

# NAME

sonde-archive - pack a recording with the files that it needs, or unpack one

# SYNOPSIS

*sonde archive* [_OPTION_...] [_RECORDING_]

*sonde archive --unpack* [*-f*] [_ARCHIVE_]

# DESCRIPTION

Makes one file to take from a server to another machine, of any architecture. It
holds the recording (default perf.data), each binary that a sample or a caller is in,
their debug files, the kernel's symbols, and the names of generated code. A file that
is no longer at hand is left out, with a warning. The archive is private to its owner,
since a recording can hold memory.

*--unpack* puts the recording in the current folder and the binaries in the build-id
cache, and prints the command that reads them. Files without a build id go in
_RECORDING_.files, for *--symfs*.

No name in an archive leads anywhere else. Its links, devices and FIFOs are passed
over, a binary must have the build id that it is filed under, and the one file that
lands in the current folder must be a recording.

# OPTIONS

*-i*, *--input* _FILE_
	The same as giving _FILE_ as the argument.

*-o*, *--output* _FILE_
	Instead of _RECORDING_.tar.bz2.

*-z*, *--zstd*
	Compress with zstd, to _RECORDING_.tar.zst. It takes a small part of bzip2's time.

*--with-vmlinux*
	Pack the vmlinux and modules too, for the kernel's inlined frames and lines.

*--symfs* _FOLDER_
	Look for files under this root too.

*--unpack*
	Unpack _ARCHIVE_ (default perf.data.tar.bz2, or else perf.data.tar.zst), in either
	compression.

*-f*, *--force*
	Pack another user's recording; when unpacking, replace files that exist.

*-v*, *--verbose*
	Say which files are passed over.

# EXAMPLES

```
sonde record -g ./shop
sonde archive
mkdir laptop && cd laptop
sonde archive --unpack ../perf.data.tar.bz2
sonde report
```

# DIFFERENCES FROM PERF

- The recording and the debug files are always packed; *--all* is accepted.
- perf reads the files after *tar xf* _ARCHIVE_ *-C ~/.debug*. sonde unpacks perf's
  plain archives, but not the nested ones of *perf archive --all*.

# SEE ALSO

*sonde-buildid-cache*(1), *sonde-record*(1), *sonde-script*(1)
