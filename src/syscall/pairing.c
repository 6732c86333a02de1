#include "syscall/pairing.h"

#include "base/clock.h"
#include "base/cursor.h"
#include "syscall/copies.h"
#include "syscall/files.h"
#include "syscall/pointees.h"
#include "syscall/values.h"
#include "value/event_fields.h"

#define BLOCKED_NS (500 * NS_PER_MS)
#define SCAN_INTERVAL_NS (100 * NS_PER_MS)

DEFINE_VEC(syscall_forms, const struct syscall_form *)
DEFINE_VEC(open_syscalls, struct open_syscall *)

struct syscall_pairing {
	struct syscall_events *events;
	struct machine *machine;
	struct item_listener *listener;
	struct pairing_options options;
	struct arena arena, scratch;
	struct thread_states *threads;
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
		AUTO(pointer_rules) rules = { 0 };
		if (p->events->has_copies)
			pointer_rules_find(call->name, call->is_32_bit, p->events->limits, &rules);
		vec_each (rule, &rules)
			vec_push_in(&p->arena, &form.pointers, *rule);
		p->forms.at[call->index] = ARENA_COPY(&p->arena, &form, 1);
	}
	return p->forms.at[call->index];
}

static const struct syscall *call_of(const struct syscall_pairing *p,
				     const struct open_syscall *open)
{
	return p->events->table.all.at[open->index];
}

struct syscall_pairing *syscall_pairing_new(struct syscall_events *events, struct machine *machine,
					    struct thread_states *threads,
					    struct item_listener *listener,
					    struct pairing_options options)
{
	struct syscall_pairing *p = NEW(struct syscall_pairing);
	*p = (struct syscall_pairing){ events, machine, listener, options, .threads = threads };
	/* A close that went unseen would leave a wrong name. */
	p->follows_files = options.sees_all_threads && !events->table.has_choice;
	return p;
}

void syscall_pairing_free(struct syscall_pairing *p)
{
	if (!p)
		return;
	for (size_t i = 0; i < COUNT(p->spellings); i++)
		text_drop(&p->spellings[i]);
	syscall_forms_drop(&p->forms);
	event_fields_drop(&p->enums);
	open_files_drop(&p->files);
	arena_drop(&p->scratch);
	arena_drop(&p->arena);
	free(p);
}

static void keep_string(struct open_syscall *open, size_t argument,
			const struct syscall_string *string)
{
	uint8_t bit = (uint8_t)(1 << argument);
	open->strings[argument].count = 0;
	text_add_bytes(&open->strings[argument], string->text.at, string->text.size);
	open->known_strings |= bit;
	open->cut_strings =
		(uint8_t)(string->is_cut ? open->cut_strings | bit : open->cut_strings & ~bit);
}

static void forget_memory(struct open_syscall *open)
{
	open->known_strings = 0;
	open->copies.count = 0;
}

/* Strings join those that have come in other ways. */
static void follow_pointers(struct syscall_pairing *p, struct open_syscall *open,
			    const struct hit *hit, struct pointee *out)
{
	const struct syscall_form *form = form_of(p, call_of(p, open));
	struct copied_call call = { { (const uint8_t *)open->copies.at, open->copies.count },
				    .rules = &form->pointers,
				    .limits = p->events->limits,
				    .is_brief = p->options.is_brief,
				    .arguments = hit->arguments,
				    .argument_count = hit->argument_count,
				    .result = hit->result };
	arena_clear(&p->scratch);
	pointees_read(&call, &p->scratch, out);
	vec_each (rule, &form->pointers) {
		const struct value *value = &out[(*rule)->argument].value;
		if ((*rule)->layout->kind == LAYOUT_STRING && value->kind == VALUE_TEXT)
			keep_string(open, (*rule)->argument,
				    &(struct syscall_string){ .text = value->text,
							      .is_cut = value->is_cut });
	}
}

/* Gives a pointer its string, or an enum its name. */
static void spell_argument(struct syscall_pairing *p, const struct open_syscall *open, size_t i,
			   struct value *value)
{
	if (open->known_strings >> i & 1 && value->number) {
		value->kind = VALUE_TEXT;
		value->text = (struct bytes){ (const uint8_t *)open->strings[i].at,
					      open->strings[i].count };
		value->is_cut = open->cut_strings >> i & 1;
	} else if (value->kind == VALUE_SIGNED) {
		event_fields_name_enum(&p->enums, call_of(p, open)->arguments[i].type, value);
	}
}

/* `exit` is NULL if the call has not returned. */
static void show(struct syscall_pairing *p, struct open_syscall *open, enum call_part part,
		 const struct record *exit, uint64_t returned)
{
	const struct syscall *call = call_of(p, open);
	const struct syscall_form *form = form_of(p, call);
	struct value arguments[SYSCALL_MAX_ARGUMENTS], result;
	const char *files[SYSCALL_MAX_ARGUMENTS] = { 0 };
	struct pointee pointees[SYSCALL_MAX_ARGUMENTS];
	struct hit hit = { .probe_index = call->index,
			   .event = call->name,
			   .arguments = arguments };
	struct trace_item item = { ITEM_SYSCALL, &hit,		open->time, open->pid,
				   open->tid,	 open->cpu,	open->comm, exit,
				   .part = part, .files = files };
	if (part != PART_ONLY_RETURN)
		hit.argument_count = syscall_used_arguments(call, form, open->registers);
	for (size_t i = 0; i < hit.argument_count; i++) {
		p->spellings[i].count = 0;
		arguments[i] =
			syscall_argument_value(call, form, i, open->registers[i], &p->spellings[i]);
	}
	if (exit) {
		result = syscall_result_value(call, form, returned, &item.error);
		hit.result = &result;
		hit.is_call = part != PART_ONLY_RETURN;
		hit.duration_ns = exit->time - MIN(open->time, exit->time);
	}
	if (form->pointers.count) {
		item.pointees = memset(pointees, 0, sizeof pointees);
		follow_pointers(p, open, &hit, pointees);
	}
	for (size_t i = 0; i < hit.argument_count; i++) {
		spell_argument(p, open, i, &arguments[i]);
		if (form->arguments[i].is_fd)
			files[i] = open_files_name(&p->files, open->pid, arguments[i].number,
						   open->time);
		else if (!arguments[i].number && arguments[i].kind != VALUE_ENUM)
			item.plain_zeros |= 1u << i;
	}
	p->listener->take(p->listener, &item);
}

/* The call under way will not be seen to return. */
static void abandon_call(struct syscall_pairing *p, struct open_syscall *open)
{
	if (!open->is_open)
		return;
	if (!open->was_shown)
		show(p, open, PART_ONLY_ENTRY, NULL, 0);
	open->is_open = false;
	forget_memory(open);
}

/* Also notes the word size of its program, which an exec may have changed. */
static struct thread_state *thread_of(struct syscall_pairing *p, const struct record *sample)
{
	struct thread_state *thread = &thread_states_insert(p->threads, sample->tid, NULL)->value;
	if (sample->sample.user_regs.abi != PERF_SAMPLE_REGS_ABI_NONE)
		thread->is_32_bit = sample->sample.user_regs.abi == PERF_SAMPLE_REGS_ABI_32;
	return thread;
}

/* False if it is not among the chosen calls. */
static bool begin_call(struct syscall_pairing *p, struct thread_state *thread,
		       const struct record *sample, int64_t number)
{
	const struct syscall *call =
		syscall_by_number(&p->events->table, number, thread->is_32_bit);
	if (!call->is_chosen || number == -1)
		return false;
	p->start_time = p->start_time ?: sample->time;
	struct open_syscall *open = &thread->syscall;
	open->is_open = true;
	open->index = call->index;
	open->pid = sample->pid;
	open->tid = sample->tid;
	open->cpu = sample->cpu;
	open->comm = machine_comm(p->machine, sample->tid);
	open->time = sample->time;
	open->noticed_ns = 0;
	open->was_shown = false;
	return true;
}

static void take_entry(struct syscall_pairing *p, const struct record *sample)
{
	struct thread_state *thread = thread_of(p, sample);
	struct open_syscall *open = &thread->syscall;
	abandon_call(p, open);
	int64_t number = syscall_events_read_entry(p->events, sample, open->registers);
	if (!begin_call(p, thread, sample, number))
		forget_memory(open);
	else if (form_of(p, call_of(p, open))->never_returns)
		abandon_call(p, open);
}

static char *opened_name(const struct open_syscall *open)
{
	for (size_t i = 0; i < COUNT(open->strings); i++) {
		const struct text *string = &open->strings[i];
		if (open->known_strings >> i & 1)
			return memory_printf("%.*s%s", (int)string->count, string->at,
					     open->cut_strings >> i & 1 ? "..." : "");
	}
	return NULL;
}

static void follow_files(struct syscall_pairing *p, const struct open_syscall *open,
			 const struct record *exit, uint64_t returned)
{
	enum fd_effect effect = form_of(p, call_of(p, open))->fd_effect;
	if (effect == FDS_ONE_OPENED && (int32_t)returned >= 0)
		open_files_add(&p->files, open->pid, (uint32_t)returned, exit->time,
			       opened_name(open));
	else if (effect == FDS_FIRST_CLOSED || effect == FDS_SECOND_CLOSED)
		open_files_close(&p->files, open->pid,
				 (uint32_t)open->registers[effect == FDS_SECOND_CLOSED],
				 open->time);
	else if (effect == FDS_ANY_CLOSED)
		open_files_forget(&p->files, open->pid);
}

static void take_exit(struct syscall_pairing *p, const struct record *sample)
{
	struct thread_state *thread = thread_of(p, sample);
	struct open_syscall *open = &thread->syscall;
	uint64_t returned;
	int64_t number = syscall_events_read_exit(p->events, sample, &returned);
	if (open->is_open &&
	    (call_of(p, open)->number == number || form_of(p, call_of(p, open))->changes_number)) {
		show(p, open, open->was_shown ? PART_RETURN : PART_WHOLE, sample, returned);
		if (p->follows_files)
			follow_files(p, open, sample, returned);
	} else {
		abandon_call(p, open);
		if (begin_call(p, thread, sample, number)) {
			show(p, open, PART_ONLY_RETURN, sample, returned);
			if (form_of(p, call_of(p, open))->fd_effect != FDS_KEPT)
				open_files_forget(&p->files, open->pid);
		}
	}
	open->is_open = false;
	forget_memory(open);
}

/* The kernel copied a string: it is that of each argument that has its address. */
static void take_path(struct syscall_pairing *p, const struct record *sample)
{
	struct thread_state *thread = thread_states_find(p->threads, sample->tid);
	struct open_syscall *open = thread ? &thread->syscall : NULL;
	struct syscall_string string;
	if (!open || !open->is_open || !syscall_events_read_path(p->events, sample, &string))
		return;
	const struct syscall_form *form = form_of(p, call_of(p, open));
	for (size_t i = 0; i < call_of(p, open)->argument_count; i++) {
		uint64_t address =
			thread->is_32_bit ? (uint32_t)open->registers[i] : open->registers[i];
		if (address == string.address && form->arguments[i].kind == VALUE_HEX)
			keep_string(open, i, &string);
	}
}

/* This may come just before the call's entry, or just after. */
static void take_own_entry(struct syscall_pairing *p, const struct record *sample)
{
	struct open_syscall *open = &thread_of(p, sample)->syscall;
	struct syscall_string string;
	for (size_t i = 0; i < SYSCALL_MAX_ARGUMENTS; i++) {
		if (syscall_events_read_string(p->events, sample, i, &string))
			keep_string(open, i, &string);
	}
}

static void take_copies(struct syscall_pairing *p, const struct record *sample)
{
	struct cursor c = cursor_over(sample->sample.raw, false);
	struct copies_header header;
	header.size = cursor_u32(&c);
	header.begins_call = cursor_u32(&c);
	struct bytes pieces = cursor_bytes(&c, header.size);
	struct thread_state *thread = header.begins_call
					      ? thread_of(p, sample)
					      : thread_states_find(p->threads, sample->tid);
	if (!thread || (!header.begins_call && !thread->syscall.is_open))
		return;
	if (header.begins_call) {
		abandon_call(p, &thread->syscall);
		forget_memory(&thread->syscall);
	}
	text_add_bytes(&thread->syscall.copies, pieces.at, pieces.size);
}

static int compare_starts(struct open_syscall *const *a, struct open_syscall *const *b)
{
	return COMPARE((*a)->time, (*b)->time);
}

DEFINE_SORT(sort_by_start, struct open_syscall *, compare_starts)

/* Oldest first. */
static struct open_syscalls open_calls(struct syscall_pairing *p)
{
	struct open_syscalls list = { 0 };
	table_each (entry, p->threads) {
		if (entry->value.syscall.is_open)
			vec_push(&list, &entry->value.syscall);
	}
	sort_by_start(list.at, list.count);
	return list;
}

static void show_blocked_calls(struct syscall_pairing *p)
{
	uint64_t now = clock_now_ns();
	if (now < p->next_scan_ns || !p->options.with_blocked_calls)
		return;
	p->next_scan_ns = now + SCAN_INTERVAL_NS;
	AUTO(open_syscalls) list = open_calls(p);
	vec_each (each, &list) {
		struct open_syscall *open = *each;
		if (!open->noticed_ns)
			open->noticed_ns = now;
		if (open->was_shown || now - open->noticed_ns < BLOCKED_NS)
			continue;
		show(p, open, PART_ENTRY, NULL, 0);
		open->was_shown = true;
	}
}

static void end_thread(struct syscall_pairing *p, const struct record_task *task)
{
	struct thread_state *thread = thread_states_find(p->threads, task->tid);
	if (thread)
		abandon_call(p, &thread->syscall);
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
	case SYSCALL_PATH_PROBE:
		take_path(p, record);
		return true;
	case SYSCALL_OWN_ENTRY:
		take_own_entry(p, record);
		return true;
	case SYSCALL_COPIES:
		take_copies(p, record);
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
	AUTO(open_syscalls) list = open_calls(p);
	vec_each (open, &list)
		abandon_call(p, *open);
	table_each (entry, p->threads)
		forget_memory(&entry->value.syscall);
	open_files_drop(&p->files);
}

/* A loss is told just after the first sample that follows it. If that is an entry whose copies were
 * lost, it may have those of an earlier call whose entry was. */
void syscall_pairing_note_loss(struct syscall_pairing *p)
{
	table_each (entry, p->threads)
		entry->value.syscall.copies.count = 0;
	syscall_pairing_flush(p);
}
