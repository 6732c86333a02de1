/* syscall/pointees.h: makes values of the copies of what a system call's arguments point at. */
#pragma once

#include "process/trace_item.h"
#include "syscall/pointers.h"

struct copied_call {
	struct bytes pieces; /* as in syscall/copies.h */
	const struct pointer_rules *rules;
	struct copy_limits limits;
	bool is_brief; /* for people: leave out the lesser members of large structs */
	const struct value *arguments; /* as numbers */
	size_t argument_count;
	const struct value *result; /* NULL until it has returned */
};

/* Sets one for each argument. They borrow from the pieces and the arena. */
void pointees_read(const struct copied_call *call, struct arena *arena, struct pointee *out);
