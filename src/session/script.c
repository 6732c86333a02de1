#include "session/script.h"

#include <inttypes.h>

#include "base/log.h"
#include "profile/record_counts.h"
#include "text/header.h"

static bool is_in_wanted_place(const struct focus *focus, struct machine *machine,
			       const struct record *sample)
{
	const struct strings *symbols = &focus->symbols, *files = &focus->dsos;
	if (!symbols->count && !files->count)
		return true;
	const struct place *place = machine_frame(machine, sample).place;
	return (!symbols->count || (place->symbol && strings_contain(symbols, place->symbol))) &&
	       (!files->count || strings_contain(files, place->object->short_name) ||
		strings_contain(files, place->object->path));
}

static void take_record(const struct view *view, struct machine *machine, struct script *script,
			const struct record *record)
{
	if (record->type == PERF_RECORD_SAMPLE) {
		const char *comm = machine_comm(machine, record->tid);
		if (filter_accepts(&view->window, record, NULL) &&
		    filter_accepts(&view->threads, record, comm) &&
		    is_in_wanted_place(&view->display.ranking.focus, machine, record))
			script_add_sample(script, record, comm);
		return;
	}
	machine_apply(machine, record);
	/* As in perf, only the choice of CPUs filters the other records. */
	if (filter_accepts(&(struct filter){ .cpus = view->window.cpus }, record, NULL))
		script_add_side_band(script, record);
}

struct error *script_run(struct source *source, struct view *view,
			 const struct script_request *request, struct output *output)
{
	if (request->header)
		header_print(source->recording, &output->text);
	if (request->header_only)
		return output_flush(output);
	TRY(filter_prepare(&view->window, source->recording));
	AUTO(machine) *machine = machine_new(source->recording, &view->machine);
	struct script_options format = request->format;
	format.max_stack = view->profile.max_stack;
	format.inlining = view->profile.inlining;
	AUTO(script) *script = NULL;
	TRY(script_open(source->recording, machine, &format, &output->text, &script));

	AUTO(record_counts) counts = { 0 };
	AUTO(error) *err = NULL;
	for (const struct record *record; !(err = source->next(source, &record)) && record;) {
		bool is_idle = record->type == RECORD_IDLE;
		if (!is_idle)
			take_record(view, machine, script, record);
		if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES)
			record_counts_add(&counts, record);
		/* On a terminal, warnings must come at their place among the samples. */
		TRY(is_idle || output->is_terminal ? output_flush(output) : output_drain(output));
	}
	TRY(output_flush(output));
	if (record_counts_lost(&counts))
		log_warning("lost %" PRIu64 " events while recording", record_counts_lost(&counts));
	return TAKE(err);
}
