/* What the fuzzers of whole recordings share. */
#pragma once

#include "input_file.h"
#include "process/machine.h"

typedef void sink(struct source *source, struct machine *machine, struct output *output);

/* No binary is found: they have fuzzers of their own. */
static const struct machine_options no_binaries = { .search = { .symfs = "/nonexistent",
								.kallsyms = "/nonexistent" } };

static inline void read_with(const char *path, sink *take)
{
	AUTO(source) *source = NULL;
	if (!error_tolerate(reader_open(&(struct reader_options){ .path = path }, &source)))
		return;
	AUTO(machine) *machine = machine_new(source->recording, &no_binaries);
	AUTO_FD null = open("/dev/null", O_WRONLY | O_CLOEXEC);
	AUTO(output) output = output_on(null, "/dev/null");
	take(source, machine, &output);
}
