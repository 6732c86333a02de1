#include "cmd/probe_flags.h"

#include "base/clock.h"
#include "base/words.h"

#define MAX_DURATION_MS 1e12
#define LEAST_OVERHEAD 0.01

static struct error *set_duration(const struct given_flag *given, uint64_t *out)
{
	double ms;
	if (!string_to_real(given->value, 0, MAX_DURATION_MS, &ms))
		return error_new(ERR_USAGE,
				 "--duration takes a number of milliseconds, such as 0.5, not '%s'",
				 given->value);
	*out = (uint64_t)(ms * (double)NS_PER_MS);
	return NULL;
}

/* After a --snapshot-on it is that probe's alone, so that the others still record every hit. */
static struct error *take_duration(struct session_probes *probes, const struct given_flag *given)
{
	struct question *latest =
		probes->takes_filter ? vec_last(&probes->requests)->question : NULL;
	if (latest && latest->takes_snapshots) {
		latest->has_own_duration = true;
		return set_duration(given, &latest->least_duration_ns);
	}
	probes->options.timing = TIME_ALWAYS;
	return set_duration(given, &probes->least_duration_ns);
}

/* One of the flags that add to the latest --probe. */
static struct error *extend_probe(struct session_probes *probes, const struct given_flag *given)
{
	if (!probes->takes_filter)
		return error_new(ERR_USAGE, "--%s must follow the --probe that it is for",
				 given->flag->name);
	struct question *question = vec_last(&probes->requests)->question;
	if (given->id == FLAG_KEY)
		return question_add(question, &probes->arena, FOR_SPAN, given->value);
	if (given->id == FLAG_WITHIN) {
		vec_push_in(&probes->arena, &question->within,
			    string_trim(&probes->arena, given->value, strlen(given->value)));
		return NULL;
	}
	if (question->has_spans)
		return error_new(ERR_USAGE, "a --probe takes one --until");
	question->has_spans = true;
	probe_requests_add(&probes->requests, given->value);
	vec_last(&probes->requests)->question = question;
	vec_last(&probes->requests)->ends_span = true;
	return NULL;
}

struct error *probe_flag(struct session_probes *probes, struct session *session,
			 const struct given_flag *given)
{
	uint64_t number = 0;
	switch (given->id) {
	case 'e':
		probes->takes_filter = false;
		return session_flag(session, given);
	case FLAG_PROBE:
	case FLAG_SNAPSHOT_ON:
	case FLAG_WATCH:
		probes->takes_filter = true;
		probe_requests_add(&probes->requests, given->value);
		vec_last(&probes->requests)->question = ARENA_NEW(&probes->arena, struct question);
		vec_last(&probes->requests)->is_watch = given->id == FLAG_WATCH;
		vec_last(&probes->requests)->question->takes_snapshots =
			given->id == FLAG_SNAPSHOT_ON;
		break;
	case FLAG_WATCH_READS:
		probes->options.sites.watches_reads = true;
		break;
	case FLAG_UNTIL:
	case FLAG_KEY:
	case FLAG_WITHIN:
		return extend_probe(probes, given);
	case FLAG_DURATION:
		return take_duration(probes, given);
	case FLAG_TREE:
		probes->options.timing = TIME_ALWAYS;
		probes->as_tree = true;
		break;
	case FLAG_FILTER: {
		if (!probes->takes_filter)
			return session_flag(session, given);
		const char **condition = &vec_last(&probes->requests)->condition;
		*condition = *condition ? arena_printf(&probes->arena, "(%s) && (%s)", *condition,
						       given->value)
					: given->value;
		break;
	}
	case 'x':
	case FLAG_MODULE:
		probe_requests_set_file(&probes->requests, given->value, given->id == FLAG_MODULE);
		break;
	case FLAG_VMLINUX:
		probes->binaries.options.vmlinux = given->value;
		break;
	case FLAG_DEBUG_DIR:
		return flag_folder(given, &session->arena, &session->debug_folders);
	case FLAG_SOURCE:
		probes->binaries.options.source_tree = given->value;
		break;
	case FLAG_DEPTH:
		TRY(flag_number(given, 1, MAX_DEPTH, &number));
		probes->options.limits.depth = (unsigned)number;
		break;
	case FLAG_MAX_BYTES:
		if (!string_to_unsigned(given->value, &number))
			TRY(flag_size(given, &number));
		if (!number || number > MAX_TEXT_BYTES)
			return error_new(ERR_USAGE,
					 "--max-bytes takes a size from 1 to 1M, not '%s'",
					 given->value);
		probes->options.limits.bytes = (uint32_t)number;
		break;
	case FLAG_MAX_ITEMS:
		TRY(flag_number(given, 1, MAX_ITEMS, &number));
		probes->options.limits.items = (uint32_t)number;
		break;
	case FLAG_MAX_OVERHEAD:
		if (!string_to_real(given->value, LEAST_OVERHEAD, 100, &probes->most_overhead))
			return error_new(
				ERR_USAGE,
				"--max-overhead takes a percentage from %g to 100, not '%s'",
				LEAST_OVERHEAD, given->value);
		break;
	case FLAG_ENGINE:
		probes->engine = given->value;
		break;
	case FLAG_RETURN_PROBES:
		probes->options.kernel_returns = strcmp(given->value, "kernel") == 0;
		probes->insists_on_exits = strcmp(given->value, "exits") == 0;
		if (!probes->options.kernel_returns && !probes->insists_on_exits)
			return error_new(ERR_USAGE,
					 "--return-probes takes exits or kernel, not '%s'",
					 given->value);
		break;
	case FLAG_MAX_SITES:
		TRY(flag_number(given, 1, MOST_SITES, &number));
		probes->options.sites.most = number;
		break;
	case FLAG_NOT_INLINED:
		probes->options.sites.no_inlines = true;
		break;
	default:
		return session_flag(session, given);
	}
	return NULL;
}
