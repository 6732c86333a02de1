/* syscall/values.h: the arguments and the result of a system call as values. */
#pragma once

#include "syscall/names.h"
#include "syscall/pointers.h"
#include "syscall/table.h"
#include "value/value.h"

/* How to read one argument. */
struct argument_form {
	enum value_kind kind;
	bool is_narrow; /* only the low 32 bits of its register count */
	bool is_fd;
	const struct name_set *names;
};

/* What a call does to its process's descriptors. */
enum fd_effect { FDS_KEPT, FDS_ONE_OPENED, FDS_FIRST_CLOSED, FDS_SECOND_CLOSED, FDS_ANY_CLOSED };

struct syscall_form {
	struct argument_form arguments[SYSCALL_MAX_ARGUMENTS];
	enum fd_effect fd_effect;
	bool returns_address, never_returns;
	bool changes_number; /* it may return under another */
	bool is_futex;
	size_t mode_argument; /* of an open, where it counts only if a file is made; or 0 */
	struct pointer_rules pointers; /* left to whoever knows the limits */
};

/* `call` must have been described. */
struct syscall_form syscall_form_of(const struct syscall *call);
/* Whether the kernel may read a string through this argument. */
bool syscall_takes_string(const struct syscall *call, size_t argument);

/* Gives how many arguments this use of the call has: the registers of others hold anything. */
size_t syscall_used_arguments(const struct syscall *call, const struct syscall_form *form,
			      const uint64_t *registers);
/* A name's text is put in `spelling`, which must be empty. */
struct value syscall_argument_value(const struct syscall *call, const struct syscall_form *form,
				    size_t argument, uint64_t number, struct text *spelling);
/* A failure is a negative errno, which also goes to `*error`. */
struct value syscall_result_value(const struct syscall *call, const struct syscall_form *form,
				  uint64_t number, int *error);
