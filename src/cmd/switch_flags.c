#include "cmd/switch_flags.h"

#include "base/clock.h"
#include "base/words.h"
#include "cmd/probe_flags.h"
#include "session/record_files.h"

#define DEFAULT_KEEP_BYTES (UINT64_C(64) << 20)
#define DEFAULT_KEEP_BYTES_FOR_TIME (UINT64_C(256) << 20)
#define LEAST_SECONDS 0.01
#define MOST_SECONDS 1e9

static bool parse_time(const char *text, uint64_t *ns)
{
	static const struct {
		const char *suffix;
		double seconds;
	} units[] = { { "ms", 0.001 }, { "s", 1 }, { "m", 60 }, { "h", 3600 }, { "d", 86400 } };
	AUTO(arena) scratch = { 0 };
	size_t digits = strspn(text, "0123456789.");
	for (size_t i = 0; i < COUNT(units); i++) {
		double count, seconds = units[i].seconds;
		if (strcmp(text + digits, units[i].suffix) == 0 &&
		    string_to_real(arena_strndup(&scratch, text, digits), LEAST_SECONDS / seconds,
				   MOST_SECONDS / seconds, &count)) {
			*ns = (uint64_t)(count * seconds * (double)NS_PER_S);
			return true;
		}
	}
	return false;
}

/* Sets one of the two. As in perf, 1m is a minute and 1M a megabyte. */
static struct error *set_time_or_size(const struct given_flag *given, uint64_t *ns, uint64_t *bytes)
{
	if (parse_time(given->value, ns) ||
	    (!ends_with(given->value, "m") && error_tolerate(flag_size(given, bytes)) && *bytes))
		return NULL;
	return error_hint(
		error_new(ERR_USAGE, "--%s takes %sa time or a size, not '%s'", given->flag->name,
			  given->id == FLAG_SWITCH_OUTPUT ? "signal, " : "", given->value),
		"a time is 10ms or more, in ms, s, m, h or d; a size ends in B, K, M or G");
}

static struct error *add_triggers(struct recorder *recorder, const struct given_flag *given)
{
	struct session *session = &recorder->session;
	recorder->probes.takes_filter = false;
	TRY(session_add_events(session, given->value));
	for (size_t i = session->latest_events; i < session->requests.count; i++) {
		struct event_request *request = &session->requests.at[i];
		request->is_internal = true;
		request->stack = (struct stack_request){ STACK_NONE };
		request->attr.sample_period = request->attr.sample_period ?: 1;
	}
	return NULL;
}

struct error *switch_flag(struct recorder *recorder, const struct given_flag *given)
{
	struct output_options *output = &recorder->options.output;
	struct switch_options *switching = &recorder->options.switching;
	switch (given->id) {
	case FLAG_OVERWRITE:
		output->overwrites = true;
		return NULL;
	case FLAG_KEEP:
		output->overwrites = true;
		return set_time_or_size(given, &output->keep_ns, &output->keep_bytes);
	case FLAG_SNAPSHOT_ON:
		output->overwrites = output->switches = true;
		break;
	case FLAG_SWITCH_OUTPUT:
		output->switches = output->stamps_last = true;
		if (given->value && strcmp(given->value, "signal") != 0)
			return set_time_or_size(given, &switching->every_ns,
						&switching->every_bytes);
		switching->on_signal = true;
		return NULL;
	case FLAG_SWITCH_OUTPUT_EVENT:
		output->switches = output->stamps_last = switching->on_signal = true;
		return add_triggers(recorder, given);
	case FLAG_SWITCH_MAX_FILES:
		return flag_number(given, 0, INT32_MAX, &output->most_files);
	case FLAG_TIMESTAMP_FILENAME:
		output->stamps_last = true;
		return NULL;
	default:
		break;
	}
	return probe_flag(&recorder->probes, &recorder->session, given);
}

struct error *switch_flags_settle(struct recorder *recorder)
{
	struct output_options *output = &recorder->options.output;
	bool can_stamp = record_path_can_be_stamped(output->file.path);
	if (!can_stamp && (output->switches || output->stamps_last))
		return error_new(ERR_USAGE,
				 "files with timestamps need the name of a regular file, not '%s'",
				 output->file.path);
	if (!output->overwrites)
		return NULL;
	if (recorder->options.max_size)
		return error_hint(
			error_new(ERR_USAGE, "--max-size cannot be used with --overwrite"),
			"give the size to --keep");
	if (!output->keep_bytes)
		output->keep_bytes =
			output->keep_ns ? DEFAULT_KEEP_BYTES_FOR_TIME : DEFAULT_KEEP_BYTES;
	output->switches = recorder->options.switching.on_signal = can_stamp;
	return NULL;
}
