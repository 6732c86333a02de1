#include "session/script.h"

#include <inttypes.h>

#include "base/log.h"
#include "process/fan_out.h"
#include "profile/record_counts.h"
#include "text/header.h"

/* A sample's text is some ten times its record, and should stay in the processor's cache. */
#define BATCH_SIZE 48

/* The printing that helper threads do. */
struct printing {
	struct sample_job job;
	const struct view *view;
	const struct recording *recording;
	const struct script_options *format;
	struct output *output;
	struct script *scripts[MAX_HELPERS];
	struct text texts[MAX_SLOTS];
};

static void printing_drop(struct printing *printing)
{
	for (size_t i = 0; i < MAX_HELPERS; i++)
		script_free(printing->scripts[i]);
	for (size_t i = 0; i < MAX_SLOTS; i++)
		text_drop(&printing->texts[i]);
}

static bool is_in_wanted_place(const struct row_filter *filter, struct machine *machine,
			       const struct record *sample)
{
	const struct strings *symbols = &filter->symbols, *files = &filter->dsos;
	if (!symbols->count && !files->count)
		return true;
	const struct place *place = machine_frame(machine, sample).place;
	return (!symbols->count || (place->symbol && strings_contain(symbols, place->symbol))) &&
	       (!files->count || strings_contain(files, place->object->short_name) ||
		strings_contain(files, place->object->path));
}

static void take_record(const struct view *view, struct machine *machine, struct script *script,
			const struct record *record, struct text *out)
{
	if (record->type == PERF_RECORD_SAMPLE) {
		const char *comm = machine_comm(machine, record->tid);
		if (filter_accepts(&view->window, record, NULL) &&
		    filter_accepts(&view->threads, record, comm) &&
		    is_in_wanted_place(&view->display.ranking.filter, machine, record))
			script_add_sample(script, record, comm, out);
		return;
	}
	machine_apply(machine, record);
	/* As in perf, only the choice of CPUs filters the other records. */
	if (filter_accepts(&(struct filter){ .cpus = view->window.cpus }, record, NULL))
		script_add_side_band(script, record, out);
}

static void print_batch(struct sample_job *job, size_t helper, size_t slot, struct machine *machine,
			struct sample_batch *batch)
{
	struct printing *printing = CONTAINER_OF(job, struct printing, job);
	struct script **script = &printing->scripts[helper];
	/* The same has been opened before, so it does not fail. */
	if (!*script)
		error_tolerate(script_open(printing->recording, machine, printing->format, script));
	struct text text =
		printing->texts[slot]; /* a copy shares no cache line with other threads */
	text.count = 0;
	for (const struct record *sample; (sample = sample_batch_next(batch));)
		take_record(printing->view, machine, *script, sample, &text);
	printing->texts[slot] = text;
}

static struct error *write_batch(struct sample_job *job, size_t helper UNUSED, size_t slot)
{
	struct printing *printing = CONTAINER_OF(job, struct printing, job);
	return output_write(printing->output, &printing->texts[slot]);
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
	TRY(script_open(source->recording, machine, &format, &script));
	if (script_prints_stacks(script))
		view_prepare_stacks(view, machine);
	AUTO(printing) printing = {
		{ BATCH_SIZE, print_batch, write_batch }, view, source->recording, &format, output
	};
	AUTO(source) *spread = script_can_be_split(script) && !output->is_terminal
				       ? fan_out_wrap(source, machine, &printing.job)
				       : NULL;
	source = spread ?: source;

	AUTO(record_counts) counts = { 0 };
	AUTO(error) *err = NULL;
	for (const struct record *record; !(err = source->next(source, &record)) && record;) {
		bool is_idle = record->type == RECORD_IDLE;
		if (!is_idle)
			take_record(view, machine, script, record, &output->text);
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
