#include "cmd/trace_choice.h"

#include "base/words.h"

/* Up to the next comma that is not among an event's terms or in a group. */
static size_t item_size(const char *list)
{
	bool in_terms = false, in_group = false;
	size_t size = 0;
	for (; list[size] && (list[size] != ',' || in_terms || in_group); size++) {
		in_terms ^= list[size] == '/' && !starts_with(list, "mem:");
		in_group = list[size] == '{' || (in_group && list[size] != '}');
	}
	return size;
}

static struct error *unknown_name(const struct syscall_table *table, const char *name)
{
	if (*name == '%')
		return error_hint(
			error_new(ERR_USAGE, "there is no group of system calls '%s'", name),
			"the groups are %s", SYSCALL_GROUPS);
	struct near_names near = { .wanted = name };
	vec_each (call, &table->all) {
		if (!(*call)->is_32_bit)
			near_names_offer(&near, (*call)->name);
	}
	return near_names_hint(&near,
			       error_new(ERR_USAGE, "there is no system call or event '%s'", name));
}

struct error *trace_choose(struct session *session, struct syscall_table *table, const char *list)
{
	size_t first_event = session->requests.count;
	bool leave_out = false; /* as in perf, a ! holds for the rest of its list */
	for (const char *at = list;; at++) {
		size_t size = item_size(at);
		const char *name = string_trim(&session->arena, at, size);
		bool is_negated = *name == '!';
		leave_out |= is_negated;
		name += is_negated;
		if (!syscall_table_choose(table, name, leave_out)) {
			AUTO(error) *err = session_add_events(session, name);
			if (err)
				return strpbrk(name, ":/{") ? TAKE(err) : unknown_name(table, name);
			if (is_negated)
				return error_new(
					ERR_USAGE,
					"only system calls can be left out with '!', and '%s' is an event",
					name);
		}
		at += size;
		if (!*at)
			break;
	}
	session->latest_events = first_event;
	return NULL;
}
