#include "syscall/pairing.h"

#include "base/clock.h"
#include "syscall/files.h"
#include "syscall/values.h"
#include "value/event_fields.h"

#define BLOCKED_NS (500 * NS_PER_MS)
#define SCAN_INTERVAL_NS (100 * NS_PER_MS)

struct thread {
	uint32_t pid, tid, cpu;
	const char *comm;
	bool is_32_bit;
	/* The call under way, or NULL. */
	const struct syscall *call;
	uint64_t time, registers[SYSCALL_MAX_ARGUMENTS];
	uint64_t noticed_ns; /* by our clock, when a scan first found it blocked; or 0 */
	bool was_shown;
	/* A bit for each argument. */
	uint8_t known_strings, cut_strings;
	struct text strings[SYSCALL_MAX_ARGUMENTS];
};

DEFINE_NUMBER_TABLE(threads_by_id, struct thread)
DEFINE_VEC(syscall_forms, const struct syscall_form *)
DEFINE_VEC(thread_list, struct thread *)

struct syscall_pairing {
	struct syscall_events *events;
	struct machine *machine;
	struct item_listener *listener;
	struct pairing_options options;
	struct arena arena;
	struct threads_by_id threads;
	struct syscall_forms forms; /* by the calls' indexes */
	struct event_fields enums;
	bool follows_files;
	struct open_files files;
	struct text spellings[SYSCALL_MAX_ARGUMENTS];
	uint64_t start_time, next_scan_ns;
};

static const struct syscall_form *form_of(struct syscall_pairing *p, const struct syscall *call)
{
	vec_grow_to(&p->forms, call->index + 1);
	if (!p->forms.at[call->index]) {
		syscall_describe(&p->events->table, p->events->table.all.at[call->index]);
		struct syscall_form form = syscall_form_of(call);
		p->forms.at[call->index] = ARENA_COPY(&p->arena, &form, 1);
	}
	return p->forms.at[call->index];
}

struct syscall_pairing *syscall_pairing_new(struct syscall_events *events, struct machine *machine,
					    struct item_listener *listener,
					    struct pairing_options options)
{
	struct syscall_pairing *p = NEW(struct syscall_pairing);
	*p = (struct syscall_pairing){ events, machine, listener, options };
	/* A close that went unseen would leave a wrong name. */
	p->follows_files = options.sees_all_threads && !events->table.has_choice;
	return p;
}

static void thread_drop(struct thread *thread)
{
	for (size_t i = 0; i < COUNT(thread->strings); i++)
		text_drop(&thread->strings[i]);
}

void syscall_pairing_free(struct syscall_pairing *p)
{
	if (!p)
		return;
	table_each (entry, &p->threads)
		thread_drop(&entry->value);
	for (size_t i = 0; i < COUNT(p->spellings); i++)
		text_drop(&p->spellings[i]);
	threads_by_id_drop(&p->threads);
	syscall_forms_drop(&p->forms);
	event_fields_drop(&p->enums);
	open_files_drop(&p->files);
	arena_drop(&p->arena);
	free(p);
}

static struct value argument_value(struct syscall_pairing *p, const struct thread *thread,
				   const struct syscall_form *form, size_t i)
{
	const struct syscall *call = thread->call;
	p->spellings[i].count = 0;
	struct value value =
		syscall_argument_value(call, form, i, thread->registers[i], &p->spellings[i]);
	if (thread->known_strings >> i & 1 && value.number) {
		value.kind = VALUE_TEXT;
		value.text = (struct bytes){ (const uint8_t *)thread->strings[i].at,
					     thread->strings[i].count };
		value.is_cut = thread->cut_strings >> i & 1;
	} else if (value.kind == VALUE_SIGNED) {
		event_fields_name_enum(&p->enums, call->arguments[i].type, &value);
	}
	return value;
}

/* `exit` is NULL if the call has not returned. */
static void show(struct syscall_pairing *p, const struct thread *thread, enum call_part part,
		 const struct record *exit, uint64_t returned)
{
	const struct syscall *call = thread->call;
	const struct syscall_form *form = form_of(p, call);
	struct value arguments[SYSCALL_MAX_ARGUMENTS], result;
	const char *files[SYSCALL_MAX_ARGUMENTS] = { 0 };
	struct hit hit = { .probe_index = call->index,
			   .event = call->name,
			   .arguments = arguments };
	struct trace_item item = { ITEM_SYSCALL, &hit,		thread->time, thread->pid,
				   thread->tid,	 thread->cpu,	thread->comm, exit,
				   part,	 .files = files };
	if (part != PART_ONLY_RETURN)
		hit.argument_count = syscall_used_arguments(call, form, thread->registers);
	for (size_t i = 0; i < hit.argument_count; i++) {
		arguments[i] = argument_value(p, thread, form, i);
		if (form->arguments[i].is_fd)
			files[i] = open_files_name(&p->files, thread->pid, arguments[i].number,
						   thread->time);
		else if (!arguments[i].number && arguments[i].kind != VALUE_ENUM)
			item.plain_zeros |= 1u << i;
	}
	if (exit) {
		result = syscall_result_value(call, form, returned, &item.error);
		hit.result = &result;
		hit.is_call = part != PART_ONLY_RETURN;
		hit.duration_ns = exit->time - MIN(thread->time, exit->time);
	}
	p->listener->take(p->listener, &item);
}

/* The call under way will not be seen to return. */
static void abandon_call(struct syscall_pairing *p, struct thread *thread)
{
	if (!thread->call)
		return;
	if (!thread->was_shown)
		show(p, thread, PART_ONLY_ENTRY, NULL, 0);
	thread->call = NULL;
	thread->known_strings = 0;
}

static struct thread *thread_of(struct syscall_pairing *p, const struct record *sample)
{
	return &threads_by_id_insert(&p->threads, sample->tid, NULL)->value;
}

static void note_abi(struct thread *thread, const struct record *sample)
{
	if (sample->sample.user_regs.abi != PERF_SAMPLE_REGS_ABI_NONE)
		thread->is_32_bit = sample->sample.user_regs.abi == PERF_SAMPLE_REGS_ABI_32;
}

/* False if it is not among the chosen calls. */
static bool begin_call(struct syscall_pairing *p, struct thread *thread,
		       const struct record *sample, int64_t number)
{
	const struct syscall *call =
		syscall_by_number(&p->events->table, number, thread->is_32_bit);
	if (!call->is_chosen || number == -1)
		return false;
	p->start_time = p->start_time ?: sample->time;
	thread->call = call;
	thread->pid = sample->pid;
	thread->tid = sample->tid;
	thread->cpu = sample->cpu;
	thread->comm = machine_comm(p->machine, sample->tid);
	thread->time = sample->time;
	thread->noticed_ns = 0;
	thread->was_shown = false;
	return true;
}

static void take_entry(struct syscall_pairing *p, const struct record *sample)
{
	struct thread *thread = thread_of(p, sample);
	abandon_call(p, thread);
	note_abi(thread, sample);
	int64_t number = syscall_events_read_entry(p->events, sample, thread->registers);
	if (!begin_call(p, thread, sample, number))
		thread->known_strings = 0;
	else if (form_of(p, thread->call)->never_returns)
		abandon_call(p, thread);
}

static char *opened_name(const struct thread *thread)
{
	for (size_t i = 0; i < COUNT(thread->strings); i++) {
		const struct text *string = &thread->strings[i];
		if (thread->known_strings >> i & 1)
			return memory_printf("%.*s%s", (int)string->count, string->at,
					     thread->cut_strings >> i & 1 ? "..." : "");
	}
	return NULL;
}

static void follow_files(struct syscall_pairing *p, const struct thread *thread,
			 const struct record *exit, uint64_t returned)
{
	enum fd_effect effect = form_of(p, thread->call)->fd_effect;
	if (effect == FDS_ONE_OPENED && (int32_t)returned >= 0)
		open_files_add(&p->files, thread->pid, (uint32_t)returned, exit->time,
			       opened_name(thread));
	else if (effect == FDS_FIRST_CLOSED || effect == FDS_SECOND_CLOSED)
		open_files_close(&p->files, thread->pid,
				 (uint32_t)thread->registers[effect == FDS_SECOND_CLOSED],
				 thread->time);
	else if (effect == FDS_ANY_CLOSED)
		open_files_forget(&p->files, thread->pid);
}

static void take_exit(struct syscall_pairing *p, const struct record *sample)
{
	struct thread *thread = thread_of(p, sample);
	uint64_t returned;
	int64_t number = syscall_events_read_exit(p->events, sample, &returned);
	note_abi(thread, sample);
	if (thread->call &&
	    (thread->call->number == number || form_of(p, thread->call)->changes_number)) {
		show(p, thread, thread->was_shown ? PART_RETURN : PART_WHOLE, sample, returned);
		if (p->follows_files)
			follow_files(p, thread, sample, returned);
	} else {
		abandon_call(p, thread);
		if (begin_call(p, thread, sample, number)) {
			show(p, thread, PART_ONLY_RETURN, sample, returned);
			if (form_of(p, thread->call)->fd_effect != FDS_KEPT)
				open_files_forget(&p->files, thread->pid);
		}
	}
	thread->call = NULL;
	thread->known_strings = 0;
}

static void keep_string(struct thread *thread, size_t argument, const struct syscall_string *string)
{
	uint8_t bit = (uint8_t)(1 << argument);
	thread->strings[argument].count = 0;
	text_add_bytes(&thread->strings[argument], string->text.at, string->text.size);
	thread->known_strings |= bit;
	thread->cut_strings =
		(uint8_t)(string->is_cut ? thread->cut_strings | bit : thread->cut_strings & ~bit);
}

/* The kernel copied a string: it is that of each argument that has its address. */
static void take_copy(struct syscall_pairing *p, const struct record *sample)
{
	struct thread *thread = threads_by_id_find(&p->threads, sample->tid);
	struct syscall_string string;
	if (!thread || !thread->call || !syscall_events_read_copy(p->events, sample, &string))
		return;
	const struct syscall_form *form = form_of(p, thread->call);
	for (size_t i = 0; i < thread->call->argument_count; i++) {
		uint64_t address =
			thread->is_32_bit ? (uint32_t)thread->registers[i] : thread->registers[i];
		if (address == string.address && form->arguments[i].kind == VALUE_HEX)
			keep_string(thread, i, &string);
	}
}

/* This may come just before the call's entry, or just after. */
static void take_own_entry(struct syscall_pairing *p, const struct record *sample)
{
	struct thread *thread = thread_of(p, sample);
	struct syscall_string string;
	for (size_t i = 0; i < SYSCALL_MAX_ARGUMENTS; i++) {
		if (syscall_events_read_string(p->events, sample, i, &string))
			keep_string(thread, i, &string);
	}
}

static int compare_threads(struct thread *const *a, struct thread *const *b)
{
	return COMPARE((*a)->time, (*b)->time);
}

DEFINE_SORT(sort_threads, struct thread *, compare_threads)

/* Oldest first. */
static struct thread_list threads_in_calls(struct syscall_pairing *p)
{
	struct thread_list list = { 0 };
	table_each (entry, &p->threads) {
		if (entry->value.call)
			vec_push(&list, &entry->value);
	}
	sort_threads(list.at, list.count);
	return list;
}

static void show_blocked_calls(struct syscall_pairing *p)
{
	uint64_t now = clock_now_ns();
	if (now < p->next_scan_ns || !p->options.with_blocked_calls)
		return;
	p->next_scan_ns = now + SCAN_INTERVAL_NS;
	AUTO(thread_list) list = threads_in_calls(p);
	vec_each (each, &list) {
		struct thread *thread = *each;
		if (!thread->noticed_ns)
			thread->noticed_ns = now;
		if (thread->was_shown || now - thread->noticed_ns < BLOCKED_NS)
			continue;
		show(p, thread, PART_ENTRY, NULL, 0);
		thread->was_shown = true;
	}
}

static void end_thread(struct syscall_pairing *p, const struct record_task *task)
{
	struct thread *thread = threads_by_id_find(&p->threads, task->tid);
	if (thread) {
		abandon_call(p, thread);
		thread_drop(thread);
		threads_by_id_remove(&p->threads, task->tid);
	}
	if (task->tid == task->pid)
		open_files_forget(&p->files, task->pid);
}

bool syscall_pairing_take(struct syscall_pairing *p, const struct record *record)
{
	if (record->type == RECORD_IDLE)
		show_blocked_calls(p);
	else if (record->type == PERF_RECORD_EXIT)
		end_thread(p, &record->task);
	if (record->type != PERF_RECORD_SAMPLE)
		return false;
	switch (syscall_events_role(p->events, record->event)) {
	case SYSCALL_ENTRY:
		take_entry(p, record);
		return true;
	case SYSCALL_EXIT:
		take_exit(p, record);
		return true;
	case SYSCALL_COPY:
		take_copy(p, record);
		return true;
	case SYSCALL_OWN_ENTRY:
		take_own_entry(p, record);
		return true;
	default:
		return false;
	}
}

uint64_t syscall_pairing_start_time(const struct syscall_pairing *p)
{
	return p->start_time;
}

void syscall_pairing_flush(struct syscall_pairing *p)
{
	AUTO(thread_list) list = threads_in_calls(p);
	vec_each (thread, &list)
		abandon_call(p, *thread);
	table_each (entry, &p->threads)
		entry->value.known_strings = 0;
	open_files_drop(&p->files);
}
