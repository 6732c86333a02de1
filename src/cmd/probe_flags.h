/* cmd/probe_flags.h: --probe and the flags that go with it, for `trace` and `record`. */
#pragma once

#include "cmd/session_flags.h"
#include "session/probes.h"

enum {
	FLAG_PROBE = FLAG_FIRST_LONG + 0x500,
	FLAG_MODULE,
	FLAG_VMLINUX,
	FLAG_SOURCE,
	FLAG_DEPTH,
	FLAG_MAX_SITES,
	FLAG_NOT_INLINED
};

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

/* Whether the flag is one of the above, or a --filter that follows a --probe. Ask for each. */
bool one_shot_takes(struct one_shot *probes, const struct given_flag *given);
MUST_USE struct error *one_shot_flag(struct one_shot *probes, const struct given_flag *given);
