/* probe/probe_binaries.h: the programs, kernel and modules that one command looks at, each opened
 * once. */
#pragma once

#include "probe/events.h"

DEFINE_VEC(probe_binary_list, struct probe_binary *)

struct probe_binaries {
	struct probe_binary_options options; /* for all of them, but the path and the module */
	struct probe_binary_list opened;
	struct arena arena;
};

void probe_binaries_drop(struct probe_binaries *binaries);

/* With neither a path nor a module, the kernel. The strings must outlive `binaries`. */
MUST_USE struct error *probe_binaries_get(struct probe_binaries *binaries, const char *path,
					  const char *module, struct probe_binary **out);
/* The first of `files` that has the spec's place; or else the kernel, or one of its modules. */
MUST_USE struct error *probe_binaries_search(struct probe_binaries *binaries,
					     const struct strings *files, const struct spec *spec,
					     struct probe_binary **out);
/* As probe_events_find, but what the kernel lacks is looked for in its loaded modules. */
MUST_USE struct error *probe_binaries_find_events(struct probe_binaries *binaries,
						  struct probe_binary *probed, struct arena *arena,
						  const struct spec *spec,
						  const struct site_options *options,
						  struct probe_events *out);
