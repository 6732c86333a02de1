#include "text/trace_sink.h"

#include <inttypes.h>
#include <sys/ioctl.h>

#include "text/group_text.h"
#include "text/pending_text.h"
#include "text/trace_json.h"
#include "text/trace_summary.h"
#include "text/trace_text.h"

#define CLEAR_SCREEN "\033[H\033[J"
#define TABLE_MARGIN ((size_t)7) /* the lines of a table of groups that are no rows */

struct trace_sink {
	struct trace_options options;
	struct machine *machine;
	struct text *out;
	struct trace_style style;
	struct frame_printer *frames, *perf_frames;
	struct trace_summary *summary; /* or NULL */
	uint64_t taken;
	bool redraws; /* the tables of each interval, on a terminal */
	size_t rows;
};

static bool wants_colour(const struct output *output)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
	return output->is_terminal && !(refusal && *refusal) && terminal &&
	       strcmp(terminal, "dumb") != 0;
}

struct trace_sink *trace_sink_new(const struct trace_options *options, struct machine *machine,
				  struct output *output)
{
	struct frame_style own = { options->json ? FRAMES_JSON : FRAMES_SOURCE,
				   { .inlined = true, .lines = true } };
	struct frame_style as_perf = { FRAMES_PERF_TRACE, { .inlined = !options->as_perf } };
	struct trace_sink *sink = NEW(struct trace_sink);
	*sink = (struct trace_sink){
		.options = *options,
		.machine = machine,
		.out = &output->text,
		.style = { .colour = wants_colour(output), .has_durations = options->has_syscalls },
		.frames = frame_printer_new(machine, &own),
		.perf_frames = frame_printer_new(machine, &as_perf),
		.summary =
			options->with_summary || options->only_summary ? trace_summary_new() : NULL,
	};
	struct winsize size;
	sink->redraws =
		output->is_terminal && !options->json && ioctl(output->fd, TIOCGWINSZ, &size) == 0;
	sink->rows = sink->redraws ? size.ws_row : 0;
	return sink;
}

void trace_sink_free(struct trace_sink *sink)
{
	if (!sink)
		return;
	frame_printer_free(sink->frames);
	frame_printer_free(sink->perf_frames);
	trace_summary_free(sink->summary);
	free(sink);
}

void trace_sink_start_clock(struct trace_sink *sink, uint64_t time)
{
	if (!sink->style.origin && !sink->options.absolute_times)
		sink->style.origin = time;
}

void trace_sink_add_probe(struct trace_sink *sink, size_t probe_index, const char *event,
			  uint64_t unfinished)
{
	if (sink->summary)
		trace_summary_add_probe(sink->summary, probe_index, event,
					trace_sink_is_full(sink) ? 0 : unfinished);
}

bool trace_sink_is_full(const struct trace_sink *sink)
{
	return sink->options.max_events && sink->taken == sink->options.max_events;
}

static bool is_wanted(const struct trace_options *options, const struct trace_item *item)
{
	if (item->kind != ITEM_SYSCALL)
		return !item->hit->is_call || item->hit->duration_ns >= options->least_duration_ns;
	return (item->error || !options->only_failures) &&
	       item->hit->duration_ns >= options->least_duration_ns;
}

static void print(struct trace_sink *sink, const struct trace_item *item)
{
	bool has_stack = item->stack || trace_item_has_chain(item);
	struct stack stack = item->stack ? *item->stack : (struct stack){ 0 };
	if (has_stack && !item->stack)
		stack = machine_stack(sink->machine, item->sample, SIZE_MAX);
	if (sink->options.json) {
		trace_add_json(item, has_stack ? &stack : NULL, sink->frames, sink->out);
		return;
	}
	trace_sink_start_clock(sink, item->time);
	trace_add_text(&sink->style, item, sink->out);
	frame_print_stack(item->kind == ITEM_PROBE ? sink->frames : sink->perf_frames, stack,
			  sink->out);
}

bool trace_sink_count(struct trace_sink *sink, const struct trace_item *item)
{
	if (trace_sink_is_full(sink))
		return false;
	if (sink->summary && (item->kind != ITEM_PROBE || item->part == PART_WHOLE))
		trace_summary_add(sink->summary, item);
	if (!is_wanted(&sink->options, item))
		return false;
	sink->taken += item->part != PART_ENTRY;
	return true;
}

void trace_sink_add(struct trace_sink *sink, const struct trace_item *item)
{
	if (trace_sink_count(sink, item) && !sink->options.only_summary)
		print(sink, item);
}

void trace_sink_add_groups(struct trace_sink *sink, const struct groups *groups, uint64_t top,
			   uint64_t interval)
{
	if (interval && !sink->options.json)
		text_printf(sink->out, "%s Interval %" PRIu64 "%s\n",
			    sink->redraws ? CLEAR_SCREEN : "\n", interval,
			    groups->tables.count ? "" : ": no hits");
	if (interval && sink->redraws && !top)
		top = MAX(sink->rows / MAX(groups->tables.count, 1), 2 * TABLE_MARGIN) -
		      TABLE_MARGIN;
	groups_add_text(groups,
			&(struct group_style){ sink->options.json, top, interval, sink->frames },
			sink->out);
}

void trace_sink_add_pending(struct trace_sink *sink, struct pending_items *pending, uint64_t now)
{
	uint64_t oldest = now;
	vec_each (kept, pending)
		oldest = MIN(oldest, (*kept)->item.time);
	if (!sink->options.absolute_times && (!sink->style.origin || oldest < sink->style.origin))
		sink->style.origin = oldest;
	pending_add_text(pending, now, sink->options.json ? NULL : &sink->style, sink->frames,
			 sink->out);
}

bool trace_sink_shows_entries(const struct trace_sink *sink)
{
	const struct trace_options *options = &sink->options;
	return !options->json && !options->only_failures && !options->least_duration_ns;
}

void trace_sink_add_loss(struct trace_sink *sink, uint64_t count)
{
	if (trace_sink_is_full(sink))
		return;
	if (sink->options.json)
		text_printf(sink->out, "{\"kind\":\"lost\",\"count\":%" PRIu64 "}\n", count);
	else if (!sink->options.only_summary)
		text_printf(sink->out, "LOST %" PRIu64 " events!\n", count);
}

void trace_sink_finish(struct trace_sink *sink)
{
	if (sink->summary && sink->options.json)
		trace_summary_json(sink->summary, sink->out);
	else if (sink->summary)
		trace_summary_text(sink->summary, sink->options.errno_summary, sink->out);
}
