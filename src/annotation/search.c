/* From a function's name, as a user gives it, to the functions of a profile. */
#include "annotation/annotator_state.h"
#include "base/words.h"
#include "binary/symbols.h"

DEFINE_NUMBER_TABLE(seen_pointers, bool)

/* After the template arguments that `at` may start with. */
static const char *skip_arguments(const char *at)
{
	for (unsigned depth = 0; *at == '<' || (depth && *at); at++)
		depth += *at == '<' ? 1 : *at == '>' ? -1u : 0;
	return at;
}

/* Whether `at` starts with `wanted`, but for template arguments, and goes on with no more than
 * parameters or a suffix. */
static bool starts_with_name(const char *at, const char *wanted)
{
	for (; *wanted; at++, wanted++) {
		at = *at == *wanted ? at : skip_arguments(at);
		if (*at != *wanted)
			return false;
	}
	at = skip_arguments(at);
	return !*at || (strchr("(.[@", *at) && !ends_with(at, "@plt") && !strstr(at, ")::"));
}

static bool name_means(const char *wanted, const char *name)
{
	unsigned depth = 0;
	for (const char *at = name; at && *at; at++) {
		bool starts_word = at == name || strchr(": ./", at[-1]);
		if (!depth && starts_word && starts_with_name(at, wanted))
			return true;
		depth += strchr("<(", *at) ? 1 : depth && strchr(">)", *at) ? -1u : 0;
	}
	return false;
}

static void add_once(struct seen_pointers *seen, const struct profile_function *function,
		     struct profile_functions *out)
{
	bool added;
	seen_pointers_insert(seen, (uintptr_t)function, &added);
	if (added)
		vec_push(out, function);
}

static void find_inlined(struct annotator *annotator, const struct holder *holder, const char *name,
			 struct seen_pointers *seen, struct profile_functions *out)
{
	vec_each (frame, &holder->frames) {
		struct logical_frames calls = holders_inlined_at(&annotator->holders, *frame);
		vec_each (call, &calls) {
			if (name_means(name, call->function))
				add_once(seen,
					 annotator_inlined(annotator, (*frame)->place->object,
							   call->function),
					 out);
		}
	}
}

void annotator_find(struct annotator *annotator, const char *name, struct profile_functions *out)
{
	const struct rows *rows = &annotator->holders.ranking->rows;
	AUTO(seen_pointers) seen = { 0 };
	if (!annotator->options.no_demangle)
		name = demangle(&annotator->arena, name, DEMANGLE_SIGNATURE);
	vec_each (row, rows) {
		if (name_means(name, row->frame->function->name))
			add_once(&seen, row->frame->function, out);
	}
	if (seen.count)
		return;
	vec_each (row, rows) {
		const struct holder_list *holders = holders_by_function_find(
			&annotator->holders.by_function, row->frame->function->id);
		for (size_t i = 0; holders && i < holders->count; i++)
			find_inlined(annotator, holders->at[i], name, &seen, out);
	}
}
