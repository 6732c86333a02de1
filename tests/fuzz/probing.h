/* All that `sonde probe` and `sonde trace` do with a spec before they turn to the kernel. */
#pragma once

#include "capture/outlets.h"
#include "probe/listings.h"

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

static inline void plan_event(struct arena *arena, struct probe_event *event)
{
	AUTO(definitions) definitions = { 0 };
	AUTO(outlets) outlets = { 0 };
	struct watch watch;
	if (error_tolerate(watch_plan(arena, event, event->spec,
				      &(struct watch_options){ .depth = DEFAULT_DEPTH }, &watch)))
		outlets_plan(arena, &(struct watches){ &(struct watch *){ &watch }, 1 }, "fuzz",
			     &outlets, &definitions);
	error_tolerate(probe_event_define(arena, event, false, &definitions));
	vec_each (definition, &definitions) {
		AUTO(text) line = { 0 };
		definition_print(definition, &line);
		/* tracefs would take the rest for a definition of its own. */
		if (memchr(line.at, '\n', line.count))
			abort();
	}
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
	vec_each (event, &events)
		plan_event(&arena, event);
}
