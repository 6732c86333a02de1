sonde-buildid-cache(1)

# NAME

sonde-buildid-cache - manage the cache of files that recordings need

# SYNOPSIS

*sonde buildid-cache* _OPTION_...

# DESCRIPTION

*sonde record* keeps each binary that it hits in the cache, so that a rebuild or an
upgrade does not spoil the recording. The cache is ~/.debug, or *PERF_BUILDID_DIR*.
It has perf's layout, and the two programs share it.

Options are carried out in the order given. Writing never follows a link inside the
cache. A new cache is private to its owner.

# OPTIONS

*-a*, *--add* _FILE_,...
	Keep these files, with their separate debug files.

*-u*, *--update* _FILE_,...
	Keep them afresh.

*-r*, *--remove* _FILE_,...
	Remove the entries of these files as they are now.

*-p*, *--purge* _FILE_,...
	Remove every entry for these paths, older builds too. The files need not exist.

*-P*, *--purge-all*
	Remove every entry.

*-l*, *--list*
	List each entry's build id and path.

*-M*, *--missing* _RECORDING_
	List the recording's files that the cache lacks.

*-f*, *--force*
	Read a recording that belongs to another user.

*-v*, *--verbose*
	Say what is done.

# EXAMPLES

```
sonde buildid-cache -a /bin/sh -l
sonde buildid-cache -r /bin/sh
```

# DIFFERENCES FROM PERF

- Only root's files in the system's folders are kept as hard links. Others are copied,
  since a rebuild in place would change a linked entry too. So are files on an overlay
  file system, which a link would move to another layer.
- The first file that cannot be added ends the command, with a failing status.
- There is no *-k*, *--debuginfod* or *--target-ns*. SDT markers are not cached.

# SEE ALSO

*sonde-buildid-list*(1), *sonde-archive*(1), *sonde-record*(1)
