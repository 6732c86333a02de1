/* Probe specs and name filters, on the program that spec.seeds leaves in HOME. */
#include "base/file.h"
#include "probing.h"

static struct text program;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(arena) arena = { 0 };
	if (!program.count &&
	    !error_tolerate(
		    file_read(arena_printf(&arena, "%s/program", getenv("HOME")), &program)))
		abort();
	AUTO(probe_binary) *probed =
		probe_binary_of_image((struct bytes){ (const uint8_t *)program.at, program.count });
	const char *text = arena_strndup(&arena, (const char *)data, size);
	try_spec(probed, text);
	const struct name_filter *filter;
	AUTO(text) listing = { 0 };
	if (error_tolerate(name_filter_parse(&arena, text, &filter))) {
		name_filter_accepts_event(filter, "probe_shop", "weigh");
		error_tolerate(list_functions(probed, filter, size % 2, false, &listing));
	}
	return 0;
}
