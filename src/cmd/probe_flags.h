/* cmd/probe_flags.h: --probe and the flags that go with it, for `trace` and `record`. */
#pragma once

#include "cmd/session_flags.h"
#include "session/probes.h"

/* clang-format off */
#define ONE_SHOT_FLAGS \
	{ FLAG_PROBE, "probe", "SPEC", "probe this place, and show these values: 'FUNC[:LINE] VALUE...'" }, \
	{ 'x', "exec", "FILE", "the program or library that the next --probe is in" }, \
	{ FLAG_MODULE, "module", "NAME|FILE", "the kernel module that the next --probe is in" }, \
	{ FLAG_VMLINUX, "vmlinux", "FILE", "the kernel's debug file" }, \
	{ FLAG_SOURCE, "source", "FOLDER", "where the source is, for FUNC;PATTERN" }, \
	{ FLAG_DEPTH, "depth", "N", "open this many levels of structs and arrays (default 4)" }, \
	{ FLAG_MAX_SITES, "max-probes", "N", "allow a --probe this many sites (default 1024)" }, \
	{ FLAG_NOT_INLINED, "no-inlines", NULL, "leave out inlined copies of a probed function" }
/* clang-format on */

/* A --filter belongs to the --probe before it, if any. Other flags go on to session_flag. */
MUST_USE struct error *one_shot_flag(struct one_shot *probes, struct session *session,
				     const struct given_flag *given);
