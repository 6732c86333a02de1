#include "backend/backend.h"
#include "backend/bpf/backend.h"
#include "backend/tracefs/backend.h"

/* The best comes first. */
static const struct backend *const backends[] = {
	&backend_bpf,
	&backend_tracefs,
};

struct error *backend_choose(struct arena *arena, const char *name, const struct plan *plan,
			     const struct backend **out, const char **why)
{
	bool is_auto = strcmp(name, "auto") == 0;
	const char *obstacle = NULL;
	*why = NULL;
	for (size_t i = 0; i < COUNT(backends); i++) {
		if (!is_auto && strcmp(name, backends[i]->name) != 0)
			continue;
		*why = obstacle;
		*out = backends[i];
		obstacle = backends[i]->obstacle(arena, plan);
		if (!obstacle)
			return NULL;
	}
	if (!obstacle)
		return error_new(ERR_USAGE, "--engine takes auto, bpf or tracefs, not '%s'", name);
	return error_new(ERR_UNSUPPORTED, "the %s engine cannot run here: %s", (*out)->name,
			 obstacle);
}
