/* cmd/probe.h: what the parts of `sonde probe` share. */
#pragma once

#include "probe/listings.h"
#include "probe/probe_binaries.h"
#include "probe/requests.h"

struct probe_job {
	struct arena arena;
	struct probe_requests requests;
	struct probe_binaries binaries;
	struct variable_listing listing;
	bool force, dry_run, no_demangle, as_perf;
	const char *filter;
};

MUST_USE struct error *probe_add(struct probe_job *job);
MUST_USE struct error *probe_print_definitions(struct probe_job *job);
MUST_USE struct error *probe_delete(struct probe_job *job);
MUST_USE struct error *probe_list(struct probe_job *job);
