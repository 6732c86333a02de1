#include "cmd/probe_flags.h"

bool one_shot_takes(struct one_shot *probes, const struct given_flag *given)
{
	if (given->id == 'e' || given->id == FLAG_PROBE)
		probes->takes_filter = given->id == FLAG_PROBE;
	return given->id == 'x' || (given->id >= FLAG_PROBE && given->id <= FLAG_NOT_INLINED) ||
	       (given->id == FLAG_FILTER && probes->takes_filter);
}

struct error *one_shot_flag(struct one_shot *probes, const struct given_flag *given)
{
	uint64_t number = 0;
	switch (given->id) {
	case FLAG_PROBE:
		probe_requests_add(&probes->shots, given->value);
		break;
	case FLAG_FILTER: {
		const char **condition = &vec_last(&probes->shots)->condition;
		*condition = *condition ? arena_printf(&probes->arena, "(%s) && (%s)", *condition,
						       given->value)
					: given->value;
		break;
	}
	case 'x':
	case FLAG_MODULE:
		probe_requests_set_file(&probes->shots, given->value, given->id == FLAG_MODULE);
		break;
	case FLAG_VMLINUX:
		probes->binaries.options.vmlinux = given->value;
		break;
	case FLAG_SOURCE:
		probes->binaries.options.source_tree = given->value;
		break;
	case FLAG_DEPTH:
		TRY(flag_number(given, 1, MAX_DEPTH, &number));
		probes->options.depth = (unsigned)number;
		break;
	case FLAG_MAX_SITES:
		TRY(flag_number(given, 1, MOST_SITES, &number));
		probes->sites.most = number;
		break;
	default:
		probes->sites.no_inlines = true;
	}
	return NULL;
}
