/* probe/requests.h: specs as they are given, each with the -x or -m that holds for it. */
#pragma once

#include "base/vec.h"

struct probe_request {
	const char *text; /* a spec, or a filter of names */
	const char *condition; /* or NULL */
	const char *path, *module; /* at most one of them */
	bool is_watch;
	struct question *question; /* of `trace` and `record` */
	bool ends_span; /* it is the --until of the request before it */
};

/* A zeroed one is empty. It borrows the strings. */
struct probe_requests {
	struct probe_request *at;
	size_t count, capacity;
	const char *path, *module; /* the latest -x or -m */
	bool file_is_unused; /* no request has followed that */
};

void probe_requests_drop(struct probe_requests *requests);

void probe_requests_set_file(struct probe_requests *requests, const char *name, bool is_module);
void probe_requests_add(struct probe_requests *requests, const char *text);
/* A -x or -m that comes last holds for the requests before it that have none. False if it then
 * holds for no request at all. */
bool probe_requests_finish(struct probe_requests *requests);

static inline bool probe_request_has_file(const struct probe_request *request)
{
	return request->path || request->module;
}
