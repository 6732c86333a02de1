#include "syscall/table.h"

#include <asm/unistd.h>
#include <inttypes.h>

#include "base/words.h"
#include "syscall/pointers.h"

#define MAX_FILTER_TERMS 200 /* a filter must fit in a page */

/* These have the same numbers on all machines, so rules for their pointers need no header. */
#define FIRST_NEW_CALL 452
#define LAST_NEW_CALL 469

static const struct {
	const char *name;
	int number;
	bool is_32_bit;
} known_calls[] = {
#define SYSCALL(name) { #name, __NR_##name, false },
#define SYSCALL_32(name, number) { #name, number, true },
#include <syscall_list.inc>
};

static const struct tracepoint_field nameless_arguments[SYSCALL_MAX_ARGUMENTS] = {
	{ "arg0", "void *" }, { "arg1", "void *" }, { "arg2", "void *" },
	{ "arg3", "void *" }, { "arg4", "void *" }, { "arg5", "void *" },
};

static struct syscall **slot_of(struct syscall_table *table, int64_t number, bool is_32_bit)
{
	return &syscalls_by_number_insert(&table->by_number, (uint64_t)number << 1 | is_32_bit,
					  NULL)
			->value;
}

static struct syscall *add_call(struct syscall_table *table, const char *name, int64_t number,
				bool is_32_bit)
{
	struct syscall call = { table->all.count, name, number, is_32_bit,
				table->unknown_are_chosen };
	vec_push(&table->all, ARENA_COPY(&table->store->arena, &call, 1));
	return *slot_of(table, number, is_32_bit) = *vec_last(&table->all);
}

const char *syscall_name(int64_t number, bool is_32_bit)
{
	for (size_t i = 0; i < COUNT(known_calls); i++) {
		if (known_calls[i].number == number && known_calls[i].is_32_bit == is_32_bit)
			return known_calls[i].name;
	}
	return NULL;
}

void syscall_table_init(struct syscall_table *table)
{
	*table = (struct syscall_table){ NEW(struct recording), .unknown_are_chosen = true };
	for (size_t i = 0; i < COUNT(known_calls); i++)
		add_call(table, known_calls[i].name, known_calls[i].number,
			 known_calls[i].is_32_bit);
	for (int64_t number = FIRST_NEW_CALL; number <= LAST_NEW_CALL; number++)
		syscall_by_number(table, number, false);
}

void syscall_table_drop(struct syscall_table *table)
{
	recording_free(table->store);
	syscalls_drop(&table->all);
	syscalls_by_number_drop(&table->by_number);
}

#define NETWORK_CALLS                                                                          \
	"accept accept4 bind connect getpeername getsockname getsockopt listen recv recvfrom " \
	"recvmmsg recvmmsg_time64 recvmsg send sendfile sendfile64 sendmmsg sendmsg sendto "   \
	"setsockopt shutdown socket socketcall socketpair"
#define PROCESS_CALLS                                                               \
	"clone clone3 execve execveat exit exit_group fork kill pidfd_send_signal " \
	"rt_sigqueueinfo rt_tgsigqueueinfo tgkill tkill vfork wait4 waitid waitpid"

static bool is_meant(const char *pattern, const char *call)
{
	if (strcmp(pattern, "%file") == 0)
		return syscall_takes_path(call) || strcmp(call, "getcwd") == 0;
	if (is_among_words(pattern, "%net %network"))
		return is_among_words(call, NETWORK_CALLS);
	if (strcmp(pattern, "%process") == 0)
		return is_among_words(call, PROCESS_CALLS);
	return glob_matches(pattern, call);
}

bool syscall_table_choose(struct syscall_table *table, const char *pattern, bool leave_out)
{
	bool matches = false;
	vec_each (call, &table->all)
		matches |= is_meant(pattern, (*call)->name);
	if (!matches)
		return false;
	if (!table->has_choice)
		table->unknown_are_chosen = leave_out;
	vec_each (call, &table->all) {
		if (is_meant(pattern, (*call)->name))
			(*call)->is_chosen = !leave_out;
		else if (!table->has_choice)
			(*call)->is_chosen = leave_out;
	}
	table->has_choice = true;
	return true;
}

/* The kernel does not say which kind of program made a call, so either meaning will do. */
static bool is_number_chosen(const struct syscall_table *table, int64_t number)
{
	bool has_32_bit = known_calls[COUNT(known_calls) - 1].is_32_bit;
	for (uint64_t is_32_bit = 0; is_32_bit <= has_32_bit; is_32_bit++) {
		struct syscall **call = syscalls_by_number_find(&table->by_number,
								(uint64_t)number << 1 | is_32_bit);
		if (call ? (*call)->is_chosen : table->unknown_are_chosen)
			return true;
	}
	return false;
}

const char *syscall_table_filter(const struct syscall_table *table, struct arena *arena)
{
	bool lists_chosen = !table->unknown_are_chosen;
	AUTO(numbers) listed = { 0 };
	vec_each (each, &table->all) {
		const struct syscall *call = *each;
		if (is_number_chosen(table, call->number) == lists_chosen)
			vec_push(&listed, (uint64_t)call->number);
		if (lists_chosen && call->is_chosen && ends_with(call->name, "sigreturn")) {
			/* It returns as number -1, which s390 does not extend to 64 bits. */
			vec_push(&listed, UINT64_MAX);
			vec_push(&listed, UINT32_MAX);
		}
	}
	numbers_sort_unique(&listed);
	if (!listed.count || listed.count > MAX_FILTER_TERMS)
		return NULL;
	AUTO(text) filter = { 0 };
	vec_each (number, &listed) {
		if (filter.count)
			text_add(&filter, lists_chosen ? " || " : " && ");
		text_printf(&filter, "id %s %" PRId64,
			    lists_chosen ? "==" : "!=", (int64_t)*number);
	}
	return arena_strdup(arena, text_string(&filter));
}

struct syscall *syscall_by_number(struct syscall_table *table, int64_t number, bool is_32_bit)
{
	struct syscall *call = *slot_of(table, number, is_32_bit);
	return call ? call
		    : add_call(table,
			       arena_printf(&table->store->arena, "syscall_%" PRId64, number),
			       number, is_32_bit);
}

static const struct tracepoint *read_entry(struct syscall_table *table, const char *prefix,
					   const char *name, const char *suffix)
{
	AUTO_FREE char *path =
		memory_printf("events/syscalls/sys_enter_%s%s%s/format", prefix, name, suffix);
	AUTO(text) format = { 0 };
	const struct tracepoint *entry = NULL;
	if (tracefs_has(table->tracefs, path) &&
	    error_tolerate(tracefs_read(table->tracefs, path, &format)))
		error_tolerate(
			tracepoint_parse(table->store, "syscalls", text_string(&format), &entry));
	return entry;
}

/* Tracepoints go by the names of the kernel's functions, which differ for a few old calls. */
static const struct tracepoint *find_entry(struct syscall_table *table, const char *name)
{
	name += *name == '_';
	const struct tracepoint *entry = read_entry(table, "new", name, "");
	entry = entry ? entry
		      : read_entry(table, "", strcmp(name, "umount2") == 0 ? "umount" : name, "");
	entry = entry ? entry : read_entry(table, "", name, "64");
	entry = entry ? entry : read_entry(table, "", name, "_64");
	return entry ? entry : read_entry(table, "old_", name, "");
}

/* Tracefs describes only native calls. A 32-bit one splits a 64-bit argument in two. */
static bool fits_32_bit(const struct syscall *call, const struct tracepoint *entry)
{
	for (size_t i = 0; i < entry->field_count; i++) {
		const char *type = entry->fields[i].type;
		if (!strchr(type, '*') && (strstr(type, "loff_t") || strstr(type, "64")))
			return false;
	}
	static const char *const laid_out_otherwise[] = { "mmap", "select", "clone", "umount" };
	for (size_t i = 0; i < COUNT(laid_out_otherwise); i++) {
		if (strcmp(call->name, laid_out_otherwise[i]) == 0)
			return false;
	}
	return true;
}

void syscall_describe(struct syscall_table *table, struct syscall *call)
{
	if (call->arguments)
		return;
	call->arguments = nameless_arguments;
	call->argument_count = COUNT(nameless_arguments);
	const struct tracepoint *entry = find_entry(table, call->name);
	const struct tracepoint_field *number =
		entry ? tracepoint_field(entry, "__syscall_nr") : NULL;
	if (!number || (call->is_32_bit && !fits_32_bit(call, entry)))
		return;
	call->entry = entry;
	call->arguments = number + 1;
	size_t most = MIN((size_t)(entry->fields + entry->field_count - call->arguments),
			  SYSCALL_MAX_ARGUMENTS);
	call->argument_count = 0;
	while (call->argument_count < most && !call->arguments[call->argument_count].is_dynamic)
		call->argument_count++;
}

const struct tracepoint_field *syscall_string_field(const struct syscall *call, size_t argument)
{
	if (!call->entry || call->is_32_bit)
		return NULL;
	AUTO_FREE char *name = memory_printf("__%s_val", call->arguments[argument].name);
	AUTO_FREE char *use = memory_printf("__get_str(%s)", name); /* else it is a buffer */
	return strstr(call->entry->print_format, use) ? tracepoint_field(call->entry, name) : NULL;
}
