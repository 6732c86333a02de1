/* From a function's name, as a user gives it, to the functions of a profile. */
#include "annotation/annotator_state.h"
#include "base/words.h"
#include "binary/short_name.h"
#include "binary/symbols.h"

DEFINE_NUMBER_TABLE(seen_pointers, bool)

struct function_search {
	const char *wanted;
	struct text short_wanted, short_name;
	struct seen_pointers seen;
	struct profile_functions *out;
};

static void function_search_drop(struct function_search *search)
{
	text_drop(&search->short_wanted);
	text_drop(&search->short_name);
	seen_pointers_drop(&search->seen);
}

static bool is_meant(struct function_search *search, const char *name)
{
	if (!name || ends_with(name, "@plt") != ends_with(search->wanted, "@plt"))
		return false;
	search->short_name.count = 0;
	short_name_add(name, &search->short_name);
	const char *whole = text_string(&search->short_name);
	const char *end = text_string(&search->short_wanted);
	if (!ends_with(whole, end))
		return strcmp(name, search->wanted) == 0;
	size_t scopes = search->short_name.count - search->short_wanted.count;
	return (!scopes || strchr(":./", whole[scopes - 1])) &&
	       (strcmp(end, search->wanted) == 0 || strstr(name, search->wanted));
}

static void add_once(struct function_search *search, const struct profile_function *function)
{
	bool added;
	seen_pointers_insert(&search->seen, (uintptr_t)function, &added);
	if (added)
		vec_push(search->out, function);
}

static void find_inlined(struct annotator *annotator, const struct holder *holder,
			 struct function_search *search)
{
	vec_each (frame, &holder->frames) {
		const struct object *object = (*frame)->place->object;
		struct logical_frames calls = holders_inlined_at(&annotator->holders, *frame);
		vec_each (call, &calls) {
			if (is_meant(search, call->function))
				add_once(search,
					 annotator_inlined(annotator, object, call->function));
		}
	}
}

void annotator_find(struct annotator *annotator, const char *name, struct profile_functions *out)
{
	const struct rows *rows = &annotator->holders.ranking->rows;
	AUTO(function_search) search = { .wanted = name, .out = out };
	if (!annotator->options.no_demangle)
		search.wanted = demangle(&annotator->arena, name, DEMANGLE_SIGNATURE);
	short_name_add(search.wanted, &search.short_wanted);
	vec_each (row, rows) {
		if (is_meant(&search, row->frame->function->name))
			add_once(&search, row->frame->function);
	}
	if (search.seen.count)
		return;
	vec_each (row, rows) {
		const struct holder_list *holders = holders_by_function_find(
			&annotator->holders.by_function, row->frame->function->id);
		for (size_t i = 0; holders && i < holders->count; i++)
			find_inlined(annotator, holders->at[i], &search);
	}
}
