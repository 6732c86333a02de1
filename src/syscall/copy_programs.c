#include "syscall/copy_programs.h"

#include <elf.h>

#include "ebpf/current_task.h"
#include "ebpf/kernel_objects.h"
#include "syscall/copies.h"

/* No piece starts past this. With the largest one, a sample stays under its limit of 64 KiB. */
#define PIECES_LIMIT (24 << 10)
#define STRING_ROOM (MOST_STRING_BYTES + 2) /* so that one byte too many can be told */
#define MOST_EVENTS_PASSED 16 /* of other tracers of the same thread */
#define X86_COMPAT_CALL 2 /* in thread_info.status */
#define MOST_KEYS_IN_TURN 4
#define KEEP_SAMPLE 1

/* The functions of a program. Each STEP returns 0 when its list is over. */
enum {
	FUNCTION_MAIN,
	FUNCTION_ENTRY_RULES, /* returns 0 if the call has no rules at all */
	FUNCTION_RETURN_RULES,
	FUNCTION_BYTES,
	FUNCTION_STRING,
	FUNCTION_STRINGS,
	FUNCTION_IOVECS,
	FUNCTION_MESSAGES,
	STEP_STRING,
	STEP_IOVEC,
	STEP_MESSAGE,
	FUNCTION_COUNT,
};

/* A CPU runs one such program at a time. */
struct copy_workspace {
	uint64_t key, registers[SYSCALL_MAX_ARGUMENTS], result;
	uint64_t moment, has_missed;
	uint64_t address, size; /* of the next piece */
	uint64_t source; /* where a string is read, if that is not at its address */
	struct list_position {
		uint64_t at, left;
	} list, messages;
	uint64_t message_size;
	uint64_t data_left; /* of what was received */
	union {
		uint64_t pointer;
		uint32_t length;
		struct iovec iovec;
		struct mmsghdr message;
	} seen;
	struct copies_header header;
};

#define WORKSPACE R6
#define WS(member) CELL(WORKSPACE, struct copy_workspace, member)
#define CONTEXT R7 /* in the main function */
#define CALL R8 /* likewise */

struct keyed_call {
	uint64_t key;
	struct pointer_rules rules; /* those of the moment that is being written */
	struct label start; /* of the code for them */
};

DEFINE_VEC(keyed_calls, struct keyed_call)

static uint32_t largest_piece(struct copy_limits limits)
{
	return MAX(MAX(STRING_ROOM, limits.data_bytes),
		   limits.list_items * (uint32_t)sizeof(struct mmsghdr));
}

uint32_t copy_workspace_size(struct copy_limits limits)
{
	return ROUND_UP(sizeof(struct copy_workspace) + PIECES_LIMIT + sizeof(struct copy_piece) +
				largest_piece(limits),
			8);
}

static uint64_t key_of(int64_t number, bool is_32_bit)
{
	return ((uint64_t)number + 1) << 1 | is_32_bit;
}

/* Only x86 numbers the calls of 32-bit programs quite differently. Elsewhere they get the copies of
 * the 64-bit call of that number, which serve if they are of the right addresses. */
static bool has_32_bit_keys(void)
{
	return arch_host()->elf_machine == EM_X86_64;
}

static struct cell register_cell(size_t argument)
{
	return word_at(WORKSPACE, (int)(offsetof(struct copy_workspace, registers) +
					argument * sizeof(uint64_t)));
}

static void emit_start(struct code *code, struct label *leave)
{
	asm_if_constant(code, R1, BPF_JEQ, 0, leave);
	asm_move(code, WORKSPACE, R1);
}

static void emit_end(struct code *code, struct label *leave)
{
	asm_place(code, leave);
	asm_return(code, 0);
}

static void emit_call(struct code *code, unsigned function)
{
	asm_move(code, R1, WORKSPACE);
	asm_call(code, function);
}

static void emit_lower(struct code *code, enum bpf_register reg, uint64_t most)
{
	asm_set(code, R5, most);
	asm_limit(code, reg, R5);
}

static void emit_piece(struct code *code, struct copy_limits limits, bool is_string)
{
	struct label leave = { 0 }, was_read = { 0 };
	emit_start(code, &leave);
	asm_if_cell(code, WS(address), BPF_JEQ, 0, &leave);
	asm_load(code, R7, WS(header.size));
	asm_if_constant(code, R7, BPF_JGT, PIECES_LIMIT, &leave);
	asm_op(code, BPF_ADD, R7, WORKSPACE);
	asm_point(code, R7, R7, sizeof(struct copy_workspace));
	asm_copy(code, CELL(R7, struct copy_piece, address), WS(address));
	asm_copy(code, CELL(R7, struct copy_piece, moment), WS(moment));
	asm_store_constant(code, CELL(R7, struct copy_piece, is_string), is_string);
	asm_point(code, R1, R7, sizeof(struct copy_piece));
	if (is_string) {
		asm_set(code, R2, STRING_ROOM);
		asm_load(code, R3, WS(source));
		asm_helper(code, BPF_FUNC_probe_read_user_str);
		/* For an empty string, older kernels do not count the NUL. */
		asm_set(code, R8, 1);
		asm_if_constant(code, R0, BPF_JEQ, 0, &was_read);
		asm_move(code, R8, R0);
	} else {
		asm_load(code, R8, WS(size));
		asm_if_constant(code, R8, BPF_JEQ, 0, &leave);
		asm_if_constant(code, R8, BPF_JGT, largest_piece(limits), &leave);
		asm_move(code, R2, R8);
		asm_load(code, R3, WS(address));
		asm_helper(code, BPF_FUNC_probe_read_user);
	}
	asm_if_constant(code, R0, BPF_JSGE, 0, &was_read);
	asm_store_constant(code, WS(has_missed), true);
	asm_set(code, R8, 0);
	asm_place(code, &was_read);
	asm_store(code, CELL(R7, struct copy_piece, size), R8);
	asm_op_constant(code, BPF_ADD, R8, sizeof(struct copy_piece) + 7);
	asm_op_constant(code, BPF_AND, R8, ~UINT64_C(7));
	asm_load(code, R0, WS(header.size));
	asm_op(code, BPF_ADD, R0, R8);
	asm_store(code, WS(header.size), R0);
	emit_end(code, &leave);
}

static void emit_string_at(struct code *code, struct cell address)
{
	asm_copy(code, WS(address), address);
	asm_copy(code, WS(source), address);
	emit_call(code, FUNCTION_STRING);
}

/* Reads R2 bytes into `seen`. */
static void emit_look(struct code *code, struct cell address, struct label *failed)
{
	asm_point(code, R1, WORKSPACE, offsetof(struct copy_workspace, seen));
	asm_load(code, R3, address);
	asm_helper(code, BPF_FUNC_probe_read_user);
	asm_if_constant(code, R0, BPF_JNE, 0, failed);
}

/* Copies the next item of a list, which has R8 bytes, and leaves it in `seen` too. */
static void emit_next_item(struct code *code, struct cell at, struct cell left, struct label *over)
{
	asm_if_cell(code, left, BPF_JEQ, 0, over);
	asm_update(code, BPF_SUB, left, 1);
	asm_load(code, R0, at);
	asm_store(code, WS(address), R0);
	asm_op(code, BPF_ADD, R0, R8);
	asm_store(code, at, R0);
	asm_store(code, WS(size), R8);
	emit_call(code, FUNCTION_BYTES);
	asm_move(code, R2, R8);
	emit_look(code, WS(address), over);
}

static void emit_string_step(struct code *code)
{
	struct label over = { 0 };
	emit_start(code, &over);
	asm_set(code, R8, sizeof(char *));
	emit_next_item(code, WS(list.at), WS(list.left), &over);
	asm_if_cell(code, WS(seen.pointer), BPF_JEQ, 0, &over);
	asm_if_cell(code, WS(list.left), BPF_JEQ, 0, &over);
	emit_string_at(code, WS(seen.pointer));
	asm_return(code, 1);
	emit_end(code, &over);
}

static void emit_iovec_step(struct code *code, struct copy_limits limits)
{
	struct label over = { 0 };
	emit_start(code, &over);
	asm_set(code, R8, sizeof(struct iovec));
	emit_next_item(code, WS(list.at), WS(list.left), &over);
	asm_load(code, R1, WS(seen.iovec.iov_len));
	asm_load(code, R2, WS(data_left));
	asm_limit(code, R1, R2);
	asm_op(code, BPF_SUB, R2, R1);
	asm_store(code, WS(data_left), R2);
	emit_lower(code, R1, limits.data_bytes);
	asm_store(code, WS(size), R1);
	asm_copy(code, WS(address), WS(seen.iovec.iov_base));
	emit_call(code, FUNCTION_BYTES);
	asm_return(code, 1);
	emit_end(code, &over);
}

static void emit_message_step(struct code *code)
{
	struct label over = { 0 }, has_length = { 0 };
	emit_start(code, &over);
	asm_load(code, R8, WS(message_size));
	asm_if_constant(code, R8, BPF_JGT, sizeof(struct mmsghdr), &over);
	emit_next_item(code, WS(messages.at), WS(messages.left), &over);
	asm_if_constant(code, R8, BPF_JNE, sizeof(struct mmsghdr), &has_length);
	asm_if_cell(code, WS(moment), BPF_JNE, COPIED_ON_RETURN, &has_length);
	asm_copy(code, WS(data_left), WS(seen.message.msg_len));
	asm_place(code, &has_length);
	asm_copy(code, WS(address), WS(seen.message.msg_hdr.msg_name));
	asm_load(code, R1, WS(seen.message.msg_hdr.msg_namelen));
	emit_lower(code, R1, sizeof(struct sockaddr_storage));
	asm_store(code, WS(size), R1);
	emit_call(code, FUNCTION_BYTES);
	asm_copy(code, WS(list.at), WS(seen.message.msg_hdr.msg_iov));
	asm_copy(code, WS(list.left), WS(seen.message.msg_hdr.msg_iovlen));
	emit_call(code, FUNCTION_IOVECS);
	asm_return(code, 1);
	emit_end(code, &over);
}

static void emit_steps(struct code *code, unsigned step, uint32_t most)
{
	struct label over = { 0 };
	emit_start(code, &over);
	for (uint32_t i = 0; i < most; i++) {
		emit_call(code, step);
		asm_op_constant(code, BPF_AND, R0, 1);
		asm_if_constant(code, R0, BPF_JEQ, 0, &over);
	}
	emit_end(code, &over);
}

/* Into R1. It may be too large, if the upper half of an int's register holds anything. */
static void emit_count(struct code *code, struct item_count count, struct label *unknown)
{
	if (count.source == COUNT_SINGLE || count.source == COUNT_PAIR) {
		asm_set(code, R1, count.source == COUNT_PAIR ? 2 : 1);
	} else if (count.source == COUNT_POINTED_AT) {
		asm_set(code, R2, sizeof(uint32_t));
		emit_look(code, register_cell(count.argument), unknown);
		asm_load(code, R1, WS(seen.length));
	} else {
		asm_load(code, R1, register_cell(count.argument));
	}
	if (count.source == COUNT_RESULT) {
		asm_load(code, R2, WS(result));
		asm_limit(code, R1, R2);
	}
}

static void emit_conditions(struct code *code, const struct pointer_rule *rule, struct label *unmet)
{
	if (rule->moment == ON_SUCCESS || rule->moment == ON_POSITIVE_RESULT)
		asm_if_cell(code, WS(result), rule->moment == ON_SUCCESS ? BPF_JSLT : BPF_JSLE, 0,
			    unmet);
	else if (rule->moment == ON_INTERRUPTION)
		asm_if_cell(code, WS(result), BPF_JNE, (uint64_t)-ERESTART_RESTARTBLOCK, unmet);
	if (!rule->only_if.mask)
		return;
	asm_load(code, R1, register_cell(rule->only_if.argument));
	asm_op_constant(code, BPF_AND, R1, rule->only_if.mask);
	asm_if_constant(code, R1, BPF_JNE, rule->only_if.value, unmet);
}

/* R1 is the count. */
static void emit_items(struct code *code, const struct pointer_rule *rule,
		       struct copy_limits limits)
{
	const struct layout *layout = rule->layout;
	struct cell address = register_cell(rule->argument);
	if (layout->kind == LAYOUT_IOVEC || layout->kind == LAYOUT_MESSAGE) {
		bool is_message = layout->kind == LAYOUT_MESSAGE;
		asm_store(code, is_message ? WS(messages.left) : WS(list.left), R1);
		asm_copy(code, is_message ? WS(messages.at) : WS(list.at), address);
		asm_store_constant(code, WS(message_size), layout->size);
		if (pointer_rule_is_of_entry(rule))
			asm_store_constant(code, WS(data_left), -1);
		else
			asm_copy(code, WS(data_left), WS(result));
		emit_call(code, is_message ? FUNCTION_MESSAGES : FUNCTION_IOVECS);
		return;
	}
	if (rule->count.source != COUNT_SINGLE)
		emit_lower(code, R1, layout_most_items(layout, limits));
	if (layout->kind == LAYOUT_FD_SET) {
		asm_op_constant(code, BPF_ADD, R1, 63);
		asm_op_constant(code, BPF_RSH, R1, 6);
		asm_op_constant(code, BPF_LSH, R1, 3);
	} else if (layout->size > 1) {
		asm_op_constant(code, BPF_MUL, R1, layout->size);
	}
	asm_store(code, WS(size), R1);
	asm_copy(code, WS(address), address);
	emit_call(code, FUNCTION_BYTES);
}

static void emit_rule(struct code *code, const struct pointer_rule *rule, struct copy_limits limits)
{
	struct label done = { 0 };
	emit_conditions(code, rule, &done);
	if (rule->layout->kind == LAYOUT_STRING) {
		emit_string_at(code, register_cell(rule->argument));
	} else if (rule->layout->kind == LAYOUT_STRINGS) {
		/* One more pointer tells whether the list goes on. */
		asm_copy(code, WS(list.at), register_cell(rule->argument));
		asm_store_constant(code, WS(list.left), (int32_t)limits.list_items + 1);
		emit_call(code, FUNCTION_STRINGS);
	} else {
		emit_count(code, rule->count, &done);
		emit_items(code, rule, limits);
	}
	asm_place(code, &done);
}

static int compare_keys(const struct keyed_call *a, const struct keyed_call *b)
{
	return COMPARE(a->key, b->key);
}

DEFINE_SORT(sort_by_key, struct keyed_call, compare_keys)

static void list_calls(const struct copy_setup *setup, enum copy_site site, bool of_entry,
		       struct keyed_calls *out)
{
	vec_each (each, &setup->table->all) {
		const struct syscall *call = *each;
		AUTO(pointer_rules) rules = { 0 };
		if (call->is_chosen && (!call->is_32_bit || has_32_bit_keys()) &&
		    (site != COPY_AT_EXEC || syscall_is_exec(call)))
			pointer_rules_find(call->name, call->is_32_bit, setup->limits, &rules);
		struct keyed_call keyed = { key_of(call->number, call->is_32_bit) };
		vec_each (rule, &rules) {
			if (pointer_rule_is_of_entry(*rule) == of_entry)
				vec_push(&keyed.rules, *rule);
		}
		/* An entry is noted for the sake of its return too. */
		if (site == COPY_AT_ENTRY ? rules.count : keyed.rules.count)
			vec_push(out, keyed);
	}
	sort_by_key(out->at, out->count);
}

/* Calls with the same rules share their code, which saves the verifier time. */
static struct keyed_call *first_like(const struct keyed_calls *calls, const struct keyed_call *call)
{
	struct keyed_call *first = calls->at;
	size_t size = call->rules.count * sizeof(const struct pointer_rule *);
	while (first->rules.count != call->rules.count ||
	       (size && memcmp(first->rules.at, call->rules.at, size) != 0))
		first++;
	return first;
}

/* Among those from `first` up to `end`, for the call whose key is in R7. */
static void emit_search(struct code *code, const struct keyed_calls *calls, size_t first,
			size_t end, struct label *absent)
{
	struct label upper = { 0 };
	size_t middle = first + (end - first) / 2;
	if (end - first <= MOST_KEYS_IN_TURN) {
		for (size_t i = first; i < end; i++)
			asm_if_constant(code, R7, BPF_JEQ, calls->at[i].key,
					&first_like(calls, &calls->at[i])->start);
		asm_goto(code, absent);
		return;
	}
	asm_if_constant(code, R7, BPF_JGE, calls->at[middle].key, &upper);
	emit_search(code, calls, first, middle, absent);
	asm_place(code, &upper);
	emit_search(code, calls, middle, end, absent);
}

static void emit_rules(struct code *code, const struct copy_setup *setup, enum copy_site site,
		       bool of_entry)
{
	struct label absent = { 0 };
	AUTO(keyed_calls) calls = { 0 };
	list_calls(setup, site, of_entry, &calls);
	emit_start(code, &absent);
	asm_load(code, R7, WS(key));
	emit_search(code, &calls, 0, calls.count, &absent);
	vec_each (call, &calls) {
		asm_place(code, &call->start);
		vec_each (rule, &call->rules)
			emit_rule(code, *rule, setup->limits);
		asm_return(code, 1);
		pointer_rules_drop(&call->rules);
	}
	emit_end(code, &absent);
}

/* Heeding the session's perf event gives the program all of perf's ways to say whom to watch. */
static void emit_watch_test(struct code *code, const struct copy_setup *setup,
			    struct label *unwatched)
{
	struct label watched = { 0 };
	int32_t mark = kernel_offset(setup->types, "perf_event.attr.config2") -
		       kernel_offset(setup->types, "perf_event.hlist_entry");
	emit_cpu_offset(code, COPY_MAP_PER_CPU, setup->per_cpu_value, unwatched);
	asm_op_constant(code, BPF_ADD, R0, setup->active_events);
	for (int i = 0; i < MOST_EVENTS_PASSED; i++) {
		emit_kernel_number(code, 0, sizeof(uint64_t));
		asm_if_constant(code, R0, BPF_JEQ, 0, unwatched);
		asm_move(code, R8, R0);
		emit_kernel_number(code, mark, sizeof(uint64_t));
		asm_if_constant(code, R0, BPF_JEQ, setup->mark, &watched);
		asm_move(code, R0, R8);
	}
	asm_goto(code, unwatched);
	asm_place(code, &watched);
}

static void emit_workspace(struct code *code, enum copy_moment moment, struct label *absent)
{
	struct cell cpu = { FRAME, -8, sizeof(uint32_t) };
	asm_helper(code, BPF_FUNC_get_smp_processor_id);
	asm_store(code, cpu, R0);
	asm_lookup(code, COPY_MAP_WORKSPACES, cpu, absent);
	asm_move(code, WORKSPACE, R0);
	asm_store_constant(code, WS(moment), (int32_t)moment);
	asm_store_constant(code, WS(has_missed), false);
	asm_store_constant(code, WS(header.size), 0);
	asm_store_constant(code, WS(header.begins_call), moment == COPIED_ON_ENTRY);
}

static void emit_call_lookup(struct code *code, bool creates, struct label *absent)
{
	asm_helper(code, BPF_FUNC_get_current_task_btf);
	asm_task_lookup(code, COPY_MAP_CALLS, R0, creates, absent);
	asm_move(code, CALL, R0);
}

static struct cell kept_register_cell(size_t argument)
{
	return word_at(CALL, (int)(offsetof(struct call_under_way, registers) +
				   argument * sizeof(uint64_t)));
}

#define KEPT(member) CELL(CALL, struct call_under_way, member)

static void emit_key(struct code *code, const struct copy_setup *setup)
{
	asm_set(code, R0, 0);
	if (has_32_bit_keys()) {
		emit_current_member(code, setup->types, "task_struct.thread_info.status");
		asm_op_constant(code, BPF_DIV, R0, X86_COMPAT_CALL);
		asm_op_constant(code, BPF_AND, R0, 1);
	}
	asm_load(code, R1, word_at(CONTEXT, setup->number_offset));
	asm_op_constant(code, BPF_AND, R1, UINT32_MAX);
	asm_op_constant(code, BPF_ADD, R1, 1);
	asm_op_constant(code, BPF_LSH, R1, 1);
	asm_op(code, BPF_OR, R1, R0);
	asm_store(code, WS(key), R1);
}

static void emit_entry(struct code *code, const struct copy_setup *setup, struct label *done)
{
	struct label kept = { 0 };
	emit_watch_test(code, setup, done);
	emit_workspace(code, COPIED_ON_ENTRY, done);
	emit_key(code, setup);
	for (size_t i = 0; i < SYSCALL_MAX_ARGUMENTS; i++)
		asm_copy(code, register_cell(i),
			 word_at(CONTEXT, setup->registers_offset + (int)(i * sizeof(uint64_t))));
	emit_call(code, FUNCTION_ENTRY_RULES);
	asm_op_constant(code, BPF_AND, R0, 1);
	asm_if_constant(code, R0, BPF_JEQ, 0, done);
	emit_call_lookup(code, true, &kept);
	asm_copy(code, KEPT(key), WS(key));
	for (size_t i = 0; i < SYSCALL_MAX_ARGUMENTS; i++)
		asm_copy(code, kept_register_cell(i), register_cell(i));
	asm_store_constant(code, KEPT(missed_in), 0);
	asm_if_cell(code, WS(has_missed), BPF_JEQ, false, &kept);
	emit_current_member(code, setup->types, "task_struct.mm");
	asm_store(code, KEPT(missed_in), R0);
	asm_place(code, &kept);
}

/* After an exec, all that is left of its arguments is the file's name, which the kernel puts after
 * the new program's environment. This serves kernels that have no COPY_AT_EXEC. */
static void emit_exec_name(struct code *code, const struct copy_setup *setup)
{
	struct label is_execve = { 0 }, done = { 0 };
	vec_each (call, &setup->table->all) {
		if (strcmp((*call)->name, "execve") == 0)
			asm_if_cell(code, WS(key), BPF_JEQ,
				    key_of((*call)->number, (*call)->is_32_bit), &is_execve);
	}
	asm_goto(code, &done);
	asm_place(code, &is_execve);
	emit_kernel_member(code, setup->types, "mm_struct.env_end");
	asm_store(code, WS(source), R0);
	asm_copy(code, WS(address), register_cell(0));
	emit_call(code, FUNCTION_STRING);
	asm_place(code, &done);
}

static void emit_second_try(struct code *code, const struct copy_setup *setup, struct label *done)
{
	struct label same_program = { 0 }, tried = { 0 };
	emit_call_lookup(code, false, done);
	asm_if_cell(code, KEPT(key), BPF_JEQ, 0, done);
	emit_workspace(code, COPIED_LATE, done);
	asm_copy(code, WS(key), KEPT(key));
	for (size_t i = 0; i < SYSCALL_MAX_ARGUMENTS; i++)
		asm_copy(code, register_cell(i), kept_register_cell(i));
	asm_load(code, R9, KEPT(missed_in));
	asm_if_constant(code, R9, BPF_JEQ, 0, &tried);
	asm_store_constant(code, KEPT(missed_in), 0);
	emit_current_member(code, setup->types, "task_struct.mm");
	asm_if(code, R0, BPF_JEQ, R9, &same_program);
	emit_exec_name(code, setup);
	asm_goto(code, &tried);
	asm_place(code, &same_program);
	emit_call(code, FUNCTION_ENTRY_RULES);
	asm_place(code, &tried);
}

static void emit_return(struct code *code, const struct copy_setup *setup)
{
	struct label is_wide = { 0 };
	asm_store_constant(code, KEPT(key), 0);
	asm_store_constant(code, WS(moment), COPIED_ON_RETURN);
	asm_load(code, R1, word_at(CONTEXT, setup->result_offset));
	asm_load(code, R2, WS(key));
	asm_op_constant(code, BPF_AND, R2, 1);
	asm_if_constant(code, R2, BPF_JEQ, 0, &is_wide);
	asm_op_constant(code, BPF_LSH, R1, 32);
	asm_op_constant(code, BPF_ARSH, R1, 32);
	asm_place(code, &is_wide);
	asm_store(code, WS(result), R1);
	emit_call(code, FUNCTION_RETURN_RULES);
}

static void emit_output(struct code *code, struct copy_limits limits, struct label *done)
{
	asm_load(code, R9, WS(header.size));
	asm_if_constant(code, R9, BPF_JEQ, 0, done);
	asm_if_constant(code, R9, BPF_JGT,
			copy_workspace_size(limits) - sizeof(struct copy_workspace), done);
	asm_move(code, R1, CONTEXT);
	asm_map(code, R2, COPY_MAP_OUTPUT);
	asm_set(code, R3, BPF_F_CURRENT_CPU);
	asm_point(code, R4, WORKSPACE, offsetof(struct copy_workspace, header));
	asm_point(code, R5, R9, sizeof(struct copies_header));
	asm_helper(code, BPF_FUNC_perf_event_output);
}

/* Only a thread that was watched at its call's entry has a call under way. */
static void emit_main(struct code *code, const struct copy_setup *setup, enum copy_site site)
{
	struct label done = { 0 };
	asm_move(code, CONTEXT, R1);
	if (site == COPY_AT_ENTRY)
		emit_entry(code, setup, &done);
	else
		emit_second_try(code, setup, &done);
	if (site == COPY_AT_RETURN)
		emit_return(code, setup);
	emit_output(code, setup->limits, &done);
	asm_place(code, &done);
	asm_return(code, KEEP_SAMPLE);
}

struct error *copy_program_load(const struct copy_setup *setup, enum copy_site site, int *out)
{
	struct copy_limits limits = setup->limits;
	struct code functions[FUNCTION_COUNT] = { 0 };
	emit_main(&functions[FUNCTION_MAIN], setup, site);
	emit_rules(&functions[FUNCTION_ENTRY_RULES], setup, site, true);
	if (site == COPY_AT_RETURN)
		emit_rules(&functions[FUNCTION_RETURN_RULES], setup, site, false);
	emit_piece(&functions[FUNCTION_BYTES], limits, false);
	emit_piece(&functions[FUNCTION_STRING], limits, true);
	emit_steps(&functions[FUNCTION_STRINGS], STEP_STRING, limits.list_items + 1);
	emit_steps(&functions[FUNCTION_IOVECS], STEP_IOVEC, limits.list_items);
	emit_steps(&functions[FUNCTION_MESSAGES], STEP_MESSAGE, limits.list_items);
	emit_string_step(&functions[STEP_STRING]);
	emit_iovec_step(&functions[STEP_IOVEC], limits);
	emit_message_step(&functions[STEP_MESSAGE]);
	struct program_parts parts = { BPF_PROG_TYPE_TRACEPOINT, .functions = functions,
				       .function_count = COUNT(functions), .maps = setup->maps,
				       .workspace_size = copy_workspace_size(limits) };
	struct error *err = kernel_types_check(setup->types) ?: loader_load(&parts, out);
	for (size_t i = 0; i < COUNT(functions); i++)
		code_drop(&functions[i]);
	return err;
}
