#include "session/call_paths.h"

#include "probe/function_name.h"
#include "process/logical_frames.h"

void call_paths_drop(struct call_paths *paths)
{
	table_each (thread, &paths->calls)
		path_calls_drop(&thread->value);
	path_calls_by_thread_drop(&paths->calls);
	verdicts_by_place_drop(&paths->verdicts);
}

void call_paths_follow(struct call_paths *paths, const struct paired_hit *paired, uint32_t tid)
{
	const struct hit *hit = paired->hit;
	struct path_calls *calls = &path_calls_by_thread_insert(&paths->calls, tid, NULL)->value;
	if (hit->phase == HIT_BEGINNING) {
		while (calls->count &&
		       vec_last(calls)->height >= hit->position.height + hit->position.is_tail_call)
			calls->count--; /* left by an exception or a jump */
		vec_push(calls,
			 (struct path_call){ hit->position.id, paired->return_address.number,
					     paired->action->probe->path, hit->position.height });
		return;
	}
	while (calls->count && vec_last(calls)->id >= hit->position.id)
		calls->count--;
	if (!calls->count) {
		path_calls_drop(calls);
		path_calls_by_thread_remove(&paths->calls, tid);
	}
}

static bool lies_in(struct call_paths *paths, const struct place *place, const char *function)
{
	bool is_new;
	bool *verdict =
		&verdicts_by_place_insert(&paths->verdicts,
					  hash_pair(place->index, (uintptr_t)function), &is_new)
			 ->value;
	if (!is_new)
		return *verdict;
	AUTO(arena) scratch = { 0 };
	struct function_name wanted = function_name_parse(&scratch, function, is_glob(function));
	struct logical_frames frames =
		logical_frames_at(paths->machine, place, (struct frame_detail){ .inlined = true });
	vec_each (frame, &frames)
		*verdict |= frame->function &&
			    (function_name_fits_symbol(&wanted, frame->function) ||
			     function_name_fits_entry(&wanted, frame->function, NULL));
	return *verdict;
}

static bool has_handed_over(struct call_paths *paths, const char *function,
			    const struct record *sample)
{
	const struct path_calls *calls = path_calls_by_thread_find(&paths->calls, sample->tid);
	for (size_t i = 0; calls && i < calls->count; i++) {
		vec_each (address, &sample->sample.chain) {
			if (calls->at[i].function == function &&
			    *address == calls->at[i].return_address)
				return true;
		}
	}
	return false;
}

bool call_paths_admit(struct call_paths *paths, const struct strings *functions,
		      const struct record *sample)
{
	struct stack stack = machine_full_stack(paths->machine, sample);
	vec_each (function, functions) {
		bool is_within = has_handed_over(paths, *function, sample);
		for (size_t i = 0; i < stack.count && !is_within; i++)
			is_within = lies_in(paths, stack.at[i].place, *function);
		if (!is_within) {
			paths->undecided += stack.cut;
			return false;
		}
	}
	return true;
}
