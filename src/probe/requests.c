#include "probe/requests.h"

void probe_requests_drop(struct probe_requests *requests)
{
	free(requests->at);
	*requests = (struct probe_requests){ 0 };
}

void probe_requests_set_file(struct probe_requests *requests, const char *name, bool is_module)
{
	requests->path = is_module ? NULL : name;
	requests->module = is_module ? name : NULL;
	requests->file_is_unused = true;
}

void probe_requests_add(struct probe_requests *requests, const char *text)
{
	vec_push(requests, (struct probe_request){ .text = text,
						   .path = requests->path,
						   .module = requests->module });
	requests->file_is_unused = false;
}

bool probe_requests_finish(struct probe_requests *requests)
{
	if (!requests->file_is_unused)
		return true;
	vec_each (request, requests) {
		if (probe_request_has_file(request))
			continue;
		request->path = requests->path;
		request->module = requests->module;
		requests->file_is_unused = false;
	}
	return !requests->file_is_unused;
}
