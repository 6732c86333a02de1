/* cmd/probe_flags.h: --probe and the flags that go with it, for `trace` and `record`. */
#pragma once

#include "cmd/session_flags.h"
#include "session/probes.h"

/* clang-format off */
#define PROBE_FLAGS \
	{ FLAG_PROBE, "probe", "SPEC", "probe this place, and show these values: 'FUNC[:LINE] VALUE...'" }, \
	{ FLAG_WATCH, "watch", "VARIABLE", "show each write to this variable, and who made it" }, \
	{ FLAG_WATCH_READS, "watch-reads", NULL, "with --watch, show reads too" }, \
	{ 'x', "exec", "FILE", "the program or library of the next --probe: a path, or a name like libssl" }, \
	{ FLAG_UNTIL, "until", "SPEC", "make spans, from the --probe before it to this place" }, \
	{ FLAG_KEY, "key", "VALUE", "pair the ends of a span by this, not by thread" }, \
	{ FLAG_WITHIN, "within", "FUNC", "keep only the hits of the --probe that are called from there" }, \
	{ FLAG_DURATION, "duration", "MS", "time calls, and keep those that take at least this long" }, \
	{ FLAG_TREE, "tree", NULL, "time calls, and show them one within another" }, \
	{ FLAG_MODULE, "module", "NAME|FILE", "the kernel module that the next --probe is in" }, \
	{ FLAG_VMLINUX, "vmlinux", "FILE", "the kernel's debug file" }, \
	DEBUG_DIR_FLAG, \
	{ FLAG_SOURCE, "source", "FOLDER", "where the source is, for FUNC;PATTERN" }, \
	{ FLAG_DEPTH, "depth", "N", "open this many levels of structs and arrays (default 4)" }, \
	{ FLAG_MAX_SITES, "max-probes", "N", "allow a --probe this many sites (default 16384)" }, \
	{ FLAG_NOT_INLINED, "no-inlines", NULL, "leave out inlined copies of a probed function" }, \
	{ FLAG_MAX_BYTES, "max-bytes", "N", "show this many bytes of a text" }, \
	{ FLAG_MAX_ITEMS, "max-items", "N", "show this many items of a list" }, \
	{ FLAG_MAX_OVERHEAD, "max-overhead", "PERCENT", "remove a --probe that takes more of the target's time" }, \
	{ FLAG_ENGINE, "engine", "NAME", "what reads the values: auto (default), bpf or tracefs" }, \
	{ FLAG_RETURN_PROBES, "return-probes", "WAY", "how calls are seen to end: exits (default) or kernel" }
/* clang-format on */

/* A --filter belongs to the --probe before it, if any. Other flags go on to session_flag. */
MUST_USE struct error *probe_flag(struct session_probes *probes, struct session *session,
				  const struct given_flag *given);
