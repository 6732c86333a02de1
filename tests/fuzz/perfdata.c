/* A recording, as `script` prints it. */
#include "perfdata/attr.h"
#include "recordings.h"
#include "session/script.h"
#include "text/header.h"

static void describe(const struct recording *recording)
{
	AUTO(text) text = { 0 };
	header_print(recording, &text);
	vec_each (event, &recording->events)
		attr_describe(*event, ": ", &text);
	recording_free(recording_copy(recording));
}

/* Every field that the recording can give, but for `trace`: it forks, and has its own fuzzer. */
static void choose_fields(const struct recording *recording, struct script_fields *out)
{
	static const char *const extras[] = {
		"-trace",    "+pid",	"+misc",    "+tod",	  "+addr",
		"+data_src", "+weight", "+ins_lat", "+dsoff",	  "+srcline",
		"+iregs",    "+uregs",	"+brstack", "+phys_addr", "+data_page_size",
	};
	for (size_t i = 0; i < COUNT(extras); i++) {
		struct script_fields more = *out;
		AUTO(numbers) masks = { 0 };
		if (error_tolerate(script_fields_parse(&more, extras[i])) &&
		    error_tolerate(script_fields_resolve(&more, recording, true, &masks)))
			*out = more;
	}
}

static void print_all(struct source *source, struct machine *machine UNUSED, struct output *output)
{
	AUTO(view) view = view_defaults(false);
	view.machine = no_binaries;
	struct script_request request = { .format.side_bands = ~0U };
	choose_fields(source->recording, &request.format.fields);
	error_free(script_run(source, &view, &request, output));
	describe(source->recording);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_with(input_file(data, size), print_all);
	return 0;
}
