#include "text/stacks_text.h"

#include <inttypes.h>

#include "base/words.h"
#include "text/frames.h"
#include "text/json.h"

#define MOST_NAMES_SHOWN 8

/* Threads that are alike. */
struct crowd {
	const struct dumped_thread *first;
	struct numbers members; /* indexes in the dump */
};

struct crowds {
	struct crowd *at;
	size_t count, capacity;
};

static void crowds_drop(struct crowds *crowds)
{
	vec_each (crowd, crowds)
		numbers_drop(&crowd->members);
	free(crowds->at);
}

static bool are_alike(const struct dumped_thread *a, const struct dumped_thread *b)
{
	if (a->state != b->state || !string_equal(a->syscall, b->syscall) ||
	    a->mutex.address != b->mutex.address || a->mutex.holder != b->mutex.holder ||
	    a->holder != b->holder || a->stack.count != b->stack.count ||
	    a->stack.cut != b->stack.cut)
		return false;
	for (size_t i = 0; i < a->stack.count; i++) {
		if (a->stack.at[i].place != b->stack.at[i].place)
			return false;
	}
	return true;
}

static uint64_t hash_likeness(const struct dumped_thread *thread)
{
	uint64_t hash = hash_number(thread->mutex.address);
	vec_each (frame, &thread->stack)
		hash = hash_pair(hash, frame->place_index);
	return hash;
}

DEFINE_TABLE(crowd_indexes, const struct dumped_thread *, size_t, hash_likeness, are_alike)

static void find_crowds(const struct process_dump *dump, struct crowds *out)
{
	AUTO(crowd_indexes) indexes = { 0 };
	for (size_t i = 0; i < dump->count; i++) {
		bool is_new;
		size_t *index = &crowd_indexes_insert(&indexes, &dump->at[i], &is_new)->value;
		if (is_new) {
			*index = out->count;
			vec_push(out, (struct crowd){ &dump->at[i] });
		}
		vec_push(&out->at[*index].members, i);
	}
}

static void add_thread_name(const struct dumped_thread *thread, struct text *out)
{
	text_printf(out, "%u (", thread->tid);
	text_add_name(out, thread->comm);
	text_add_char(out, ')');
}

static void add_mutex(const struct dumped_thread *thread, struct text *out)
{
	text_printf(out, "mutex 0x%" PRIx64 ", held by thread ", thread->mutex.address);
	if (thread->holder)
		add_thread_name(thread->holder, out);
	else
		text_printf(out, "%u, which has ended or is in another process",
			    thread->mutex.holder);
	text_add_char(out, '\n');
}

static bool leads_its_deadlock(const struct dumped_thread *thread)
{
	const struct dumped_thread *other = thread->holder;
	while (thread->is_deadlocked && other > thread)
		other = other->holder;
	return thread->is_deadlocked && other == thread;
}

static void add_deadlock(const struct dumped_thread *first, struct text *out)
{
	text_add(out, "Deadlock:\n");
	const struct dumped_thread *thread = first;
	do {
		text_add(out, "\tthread ");
		add_thread_name(thread, out);
		text_add(out, " waits for ");
		add_mutex(thread, out);
		thread = thread->holder;
	} while (thread != first);
	text_add_char(out, '\n');
}

static void add_members(const struct process_dump *dump, const struct crowd *crowd,
			struct text *out)
{
	size_t count = crowd->members.count, shown = MIN(count, MOST_NAMES_SHOWN);
	text_add(out, "  ");
	for (size_t i = 0; i < shown; i++) {
		text_add(out, i ? ", " : "");
		add_thread_name(&dump->at[crowd->members.at[i]], out);
	}
	if (shown < count)
		text_printf(out, " and %zu more", count - shown);
	text_add_char(out, '\n');
}

static void add_heading(const struct process_dump *dump, const struct crowd *crowd,
			struct text *out)
{
	const struct dumped_thread *thread = crowd->first;
	if (crowd->members.count > 1) {
		text_printf(out, "%zu threads", crowd->members.count);
	} else {
		text_add(out, "Thread ");
		add_thread_name(thread, out);
	}
	if (thread->state != THREAD_UNKNOWN)
		text_printf(out, ", %s", run_state_name(thread->state));
	if (thread->syscall)
		text_printf(out, " in %s", thread->syscall);
	text_add(out, ":\n");
	if (crowd->members.count > 1)
		add_members(dump, crowd, out);
	if (thread->mutex.address) {
		text_add(out, "  waiting for ");
		add_mutex(thread, out);
	}
}

void stacks_add_text(const struct process_dump *dump, struct machine *machine,
		     struct frame_detail detail, struct text *out)
{
	if (dump->signal) {
		text_add(out, "Thread ");
		add_thread_name(dump->at, out);
		text_printf(out, " got signal %d (%s).\n\n", dump->signal, strsignal(dump->signal));
	}
	vec_each (thread, dump) {
		if (leads_its_deadlock(thread))
			add_deadlock(thread, out);
	}
	AUTO(frame_printer) *printer = frame_printer_new(
		machine, &(struct frame_style){ .form = FRAMES_SOURCE, .detail = detail });
	AUTO(crowds) crowds = { 0 };
	find_crowds(dump, &crowds);
	vec_each (crowd, &crowds) {
		text_add(out, crowd == crowds.at ? "" : "\n");
		add_heading(dump, crowd, out);
		frame_print_stack(printer, crowd->first->stack, out);
	}
}

void stacks_add_json(const struct process_dump *dump, struct machine *machine,
		     struct frame_detail detail, struct text *out)
{
	AUTO(frame_printer) *printer = frame_printer_new(
		machine, &(struct frame_style){ .form = FRAMES_JSON, .detail = detail });
	vec_each (thread, dump) {
		text_printf(out, "{\"pid\":%u,\"tid\":%u,", thread->pid, thread->tid);
		json_add_member(out, "comm", thread->comm);
		text_add_char(out, ',');
		json_add_member(out, "state", run_state_name(thread->state));
		text_add_char(out, ',');
		json_add_member(out, "syscall", thread->syscall);
		if (dump->signal && thread == dump->at)
			text_printf(out, ",\"signal\":%d", dump->signal);
		if (thread->mutex.address)
			text_printf(out, ",\"mutex\":\"0x%" PRIx64 "\",\"holder\":%u",
				    thread->mutex.address,
				    thread->holder ? thread->holder->tid : thread->mutex.holder);
		if (thread->is_deadlocked)
			text_add(out, ",\"deadlock\":true");
		text_add(out, ",\"stack\":[");
		frame_print_stack(printer, thread->stack, out);
		text_add(out, thread->stack.cut ? "],\"stack_cut\":true}\n" : "]}\n");
	}
}
