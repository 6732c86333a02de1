#include "kernel/uprobe_strings.h"

#include "base/words.h"

bool fetches_user_string(const struct definition *site)
{
	AUTO(arena) scratch = { 0 };
	AUTO(strings) arguments = { 0 };
	string_split(&scratch, site->arguments, " ", &arguments);
	vec_each (argument, &arguments) {
		const char *type = strrchr(*argument, ':');
		bool is_bounded = strstr(*argument, "$comm") || strstr(*argument, "\\\"");
		if (site->kind == PROBE_USER && type && strstr(type, "string") && !is_bounded)
			return true;
	}
	return false;
}

bool release_bounds_user_strings(const char *release)
{
	static const struct {
		const char *series, *first;
	} fixed[] = { { "", "6.11.6" }, { "6.6.", "6.6.59" }, { "6.1.", "6.1.118" } };
	for (size_t i = 0; i < COUNT(fixed); i++) {
		if (starts_with(release, fixed[i].series) &&
		    strverscmp(release, fixed[i].first) >= 0)
			return true;
	}
	return false;
}
