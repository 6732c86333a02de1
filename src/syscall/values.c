#include "syscall/values.h"

#include <fcntl.h>
#include <linux/futex.h>

#include "base/words.h"

#define MAX_ERRNO 4095

static bool counts_something(const char *name)
{
	return strstr(name, "len") || strstr(name, "size") || strstr(name, "count") ||
	       starts_with(name, "nr");
}

/* Tracefs gives every argument the size of a register, and no sign: only the type's name tells. */
static struct argument_form form_of_argument(const struct syscall *call,
					     const struct tracepoint_field *field)
{
	const char *name = field->name;
	const char *type =
		field->type + (starts_with(field->type, "const ") ? strlen("const ") : 0);
	if (strchr(type, '*') || starts_with(type, "cap_user_"))
		return (struct argument_form){ VALUE_HEX };
	struct argument_form form = { VALUE_UNSIGNED, .names = syscall_name_set(call->name, name) };
	form.is_fd =
		ends_with(name, "fd") || starts_with(name, "fd_") || strcmp(name, "fildes") == 0;
	bool is_int =
		form.is_fd || starts_with(type, "enum ") ||
		is_among_words(type,
			       "int __s32 pid_t clockid_t timer_t mqd_t key_t key_serial_t rwf_t");
	form.is_narrow = is_int || strcmp(type, "unsigned int") == 0 ||
			 is_among_words(type, "unsigned u32 __u32 uid_t gid_t qid_t umode_t");
	if (is_int || is_among_words(type, "long off_t loff_t"))
		form.kind = VALUE_SIGNED;
	else if ((strcmp(type, "unsigned long") == 0 && !counts_something(name)) ||
		 (strcmp(call->name, "ioctl") == 0 && form.names))
		form.kind = VALUE_HEX;
	return form;
}

static enum fd_effect fd_effect_of(const char *name)
{
	if (is_among_words(name, "open openat openat2 creat"))
		return FDS_ONE_OPENED;
	if (strcmp(name, "close") == 0)
		return FDS_FIRST_CLOSED;
	if (is_among_words(name, "dup2 dup3"))
		return FDS_SECOND_CLOSED;
	return is_among_words(name, "close_range execve execveat unshare") ? FDS_ANY_CLOSED
									   : FDS_KEPT;
}

struct syscall_form syscall_form_of(const struct syscall *call)
{
	const char *name = call->name;
	struct syscall_form form = {
		.fd_effect = fd_effect_of(name),
		.returns_address = is_among_words(name, "brk mmap mmap2 mremap shmat"),
		.never_returns = is_among_words(name, "exit exit_group"),
		.changes_number = is_among_words(name, "execve execveat sigreturn rt_sigreturn"),
		.is_futex = call->entry && strcmp(name, "futex") == 0,
		.mode_argument = call->entry && is_among_words(name, "open openat")
					 ? call->argument_count - 1
					 : 0,
	};
	for (size_t i = 0; i < call->argument_count; i++)
		form.arguments[i] = form_of_argument(call, &call->arguments[i]);
	return form;
}

bool syscall_takes_string(const struct syscall *call, size_t argument)
{
	const struct tracepoint_field *field = &call->arguments[argument];
	return !call->entry || (ends_with(field->type, "char *") && !strstr(field->name, "buf"));
}

size_t syscall_used_arguments(const struct syscall *call, const struct syscall_form *form,
			      const uint64_t *registers)
{
	if (form->mode_argument) {
		uint64_t flags = registers[form->mode_argument - 1];
		return form->mode_argument + (flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE);
	}
	int operation = (int)registers[1] & FUTEX_CMD_MASK;
	if (form->is_futex && (operation == FUTEX_WAIT || operation == FUTEX_WAKE))
		return operation == FUTEX_WAIT ? 4 : 3;
	return call->argument_count;
}

static uint64_t narrowed(uint64_t number, enum value_kind kind)
{
	return kind == VALUE_SIGNED ? (uint64_t)(int32_t)number : (uint32_t)number;
}

struct value syscall_argument_value(const struct syscall *call, const struct syscall_form *form,
				    size_t argument, uint64_t number, struct text *spelling)
{
	const struct argument_form *own = &form->arguments[argument];
	bool is_narrow = own->is_narrow || call->is_32_bit;
	struct value value = { own->kind, call->arguments[argument].name,
			       .number = is_narrow ? narrowed(number, own->kind) : number };
	if (own->names &&
	    name_set_spell(own->names, is_narrow ? (uint32_t)number : number, spelling)) {
		value.kind = VALUE_ENUM;
		value.text = (struct bytes){ (const uint8_t *)spelling->at, spelling->count };
	}
	return value;
}

struct value syscall_result_value(const struct syscall *call, const struct syscall_form *form,
				  uint64_t number, int *error)
{
	uint64_t as_signed = call->is_32_bit ? narrowed(number, VALUE_SIGNED) : number;
	*error = -as_signed <= MAX_ERRNO ? (int)-as_signed : 0;
	if (*error || !form->returns_address)
		return (struct value){ VALUE_SIGNED, .number = as_signed };
	return (struct value){ VALUE_HEX, .number = call->is_32_bit ? (uint32_t)number : number };
}
