#include "process/sampled_objects.h"

DEFINE_VEC(seen_objects, bool)

static void note(const struct frame *frame, struct seen_objects *seen, struct sampled_objects *out)
{
	const struct object *object = frame->place->object;
	vec_grow_to(seen, object->index + 1);
	if (!seen->at[object->index] && object->kind != OBJECT_UNKNOWN &&
	    object->kind != OBJECT_SOURCE)
		vec_push(out, object);
	seen->at[object->index] = true;
}

struct error *sampled_objects_collect(struct source *source, struct machine *machine, bool callers,
				      struct sampled_objects *out)
{
	AUTO(seen_objects) seen = { 0 };
	for (;;) {
		const struct record *record;
		TRY(source->next(source, &record));
		if (!record)
			return NULL;
		machine_apply(machine, record);
		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		struct frame own = machine_frame(machine, record);
		note(&own, &seen, out);
		if (!callers)
			continue;
		struct stack stack = machine_full_stack(machine, record);
		vec_each (frame, &stack)
			note(frame, &seen, out);
	}
}
