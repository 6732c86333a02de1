#include "cmd/probe_flags.h"

struct error *one_shot_flag(struct one_shot *probes, struct session *session,
			    const struct given_flag *given)
{
	uint64_t number = 0;
	switch (given->id) {
	case 'e':
		probes->takes_filter = false;
		return session_flag(session, given);
	case FLAG_PROBE:
		probes->takes_filter = true;
		probe_requests_add(&probes->shots, given->value);
		break;
	case FLAG_FILTER: {
		if (!probes->takes_filter)
			return session_flag(session, given);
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
	case FLAG_NOT_INLINED:
		probes->sites.no_inlines = true;
		break;
	default:
		return session_flag(session, given);
	}
	return NULL;
}
