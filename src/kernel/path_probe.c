#include "kernel/path_probe.h"

#include "kernel/probes.h"

/* The function that copies a path name in goes by one of these names: where the compiler has split
 * it, some callers enter the second part directly. It returns a struct filename, which starts
 * with the copy. Return probes know the arguments since Linux 6.9; in older kernels, the struct's
 * second member has the same address. */
const char *path_probe_add(struct tracefs *tracefs, struct arena *arena)
{
	static const char *const functions[] = { "do_getname.part.0", "do_getname",
						 "getname_flags.part.0", "getname_flags" };
	static const char *const arguments[] = {
		" from=$arg1:x64 text=+0(+0($retval)):string",
		" from=+8($retval):x64 text=+0(+0($retval)):string",
	};
	if (!tracefs_has(tracefs, "kprobe_events"))
		return NULL;
	for (size_t f = 0; f < COUNT(functions); f++) {
		for (size_t a = 0; a < COUNT(arguments); a++) {
			struct definition probe = { PROBE_KERNEL,
						    true,
						    probes_own_group(arena),
						    "sonde_path_name",
						    .place = functions[f],
						    .arguments = arguments[a] };
			if (error_tolerate(
				    probes_add(tracefs, &(struct definitions){ &probe, 1, 1 })))
				return arena_printf(arena, "%s:%s", probe.group, probe.event);
		}
	}
	return NULL;
}
