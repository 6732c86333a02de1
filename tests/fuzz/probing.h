/* All that `sonde probe` and `sonde trace` do with a spec before they turn to the kernel. */
#pragma once

#include "backend/tracefs/events.h"
#include "plan/planner.h"
#include "probe/listings.h"

/* NOLINTNEXTLINE(readability-redundant-declaration): input_file.h may have come first */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* NULL if sonde refuses the file. */
static inline struct probe_binary *probe_binary_of_image(struct bytes image)
{
	AUTO(probe_binary) *probed = NEW(struct probe_binary);
	probed->name = "input";
	if (!error_tolerate(binary_open_image(probed->name, image,
					      &(struct search){ .offline = true }, &probed->bin)) ||
	    binary_is_relocatable(probed->bin) || !(probed->arch = binary_arch(probed->bin)))
		return NULL;
	probed->program.types.word_size = probed->arch->word_size;
	return TAKE(probed);
}

static inline void check_definitions(const struct definitions *definitions)
{
	vec_each (definition, definitions) {
		AUTO(text) line = { 0 };
		definition_print(definition, &line);
		/* tracefs would take the rest for a definition of its own. */
		if (memchr(line.at, '\n', line.count))
			abort();
	}
}

static inline void try_planning(struct probe_binary *probed, struct arena *arena,
				const struct spec *spec)
{
	AUTO(probe_binaries) binaries = { 0 };
	struct plan_options options = { { DEFAULT_MAX_SITES }, .timing = TIME_IF_POSSIBLE };
	AUTO(planner) planner = { arena, &options, &binaries, &(struct strings){ 0 } };
	struct probe_order order = { probed, spec, .question = &(struct question){ 0 } };
	if (!error_tolerate(planner_add(&planner, &order)))
		return;
	planner_finish(&planner);
	AUTO(text) shown = { 0 };
	plan_add_text(&planner.plan, &shown);
	struct tracefs_events events = { 0 };
	AUTO(definitions) definitions = { 0 };
	vec_each (breakpoint, &planner.plan.breakpoints)
		tracefs_events_place(arena, &events, 0, fetches_plan(arena, *breakpoint, 0));
	vec_each (event, &events)
		tracefs_event_define(arena, *event, "fuzz", &definitions);
	check_definitions(&definitions);
}

static inline void try_spec(struct probe_binary *probed, const char *text)
{
	AUTO(arena) arena = { 0 };
	AUTO(text) listing = { 0 };
	AUTO(probe_events) events = { 0 };
	struct spec spec;
	if (error_tolerate(spec_parse_lines(&arena, text, &spec)))
		error_tolerate(list_lines(probed, &spec, &listing));
	if (!error_tolerate(spec_parse(&arena, text, &spec)))
		return;
	struct variable_listing options = { { DEFAULT_MAX_SITES, .only_to_list = true },
					    .with_globals = true,
					    .with_ranges = true };
	if (error_tolerate(name_filter_parse(&arena, "*", &options.filter)))
		error_tolerate(list_variables(probed, &spec, &options, &listing));
	if (!error_tolerate(probe_events_find(
		    probed, &arena, &spec, &(struct site_options){ DEFAULT_MAX_SITES }, &events)))
		return;
	AUTO(definitions) definitions = { 0 };
	vec_each (event, &events)
		error_tolerate(probe_event_define(&arena, event, false, &definitions));
	check_definitions(&definitions);
	try_planning(probed, &arena, &spec);
}
