/* syscall/layouts.h: how the things that system calls take pointers to lie in memory.
 * They are those of this machine's 64-bit programs. */
#pragma once

#include <sys/socket.h>

#include "syscall/names.h"

enum layout_kind {
	/* One item is `size` bytes. */
	LAYOUT_SIGNED,
	LAYOUT_UNSIGNED,
	LAYOUT_HEX,
	LAYOUT_CHARS, /* up to a NUL */
	LAYOUT_SIGNALS,
	LAYOUT_WAIT_STATUS,
	LAYOUT_STRUCT,
	LAYOUT_HIDDEN, /* copied only for what it tells about another */
	LAYOUT_IOVEC, /* with its data */
	LAYOUT_MESSAGE, /* a msghdr or an mmsghdr, with its address and data */

	/* Items are bytes, which make one value together. */
	LAYOUT_DATA,
	LAYOUT_TEXT, /* a name that comes with its length */
	LAYOUT_SOCKET_ADDRESS,
	LAYOUT_SOCKET_OPTION,

	LAYOUT_FD_SET, /* items are bits */

	/* These end by themselves. */
	LAYOUT_STRING,
	LAYOUT_STRINGS,
};

struct layout {
	enum layout_kind kind;
	uint16_t size;
	bool suits_32_bit; /* it is the same in a 32-bit program */
	const struct name_set *names; /* of a number; or NULL */
	const struct layout_member *members; /* they end with one that has no name */
	size_t brief_count; /* the members that are worth a line of text; 0 for all */
};

struct layout_member {
	const char *name;
	uint16_t offset;
	const struct layout *layout;
};

#define MOST_STRING_BYTES 4096
#define MOST_DATA_BYTES 32768
#define MOST_LIST_ITEMS 256

struct copy_limits {
	uint32_t data_bytes, list_items; /* at most the above */
	bool only_strings;
};

/* How many items are copied at most. */
uint32_t layout_most_items(const struct layout *layout, struct copy_limits limits);

extern const struct layout layout_path, layout_string, layout_strings, layout_data, layout_text,
	layout_int, layout_unsigned, layout_long, layout_signals, layout_wait_status, layout_fd_set,
	layout_socket_address, layout_socket_option, layout_iovec, layout_msghdr, layout_mmsghdr,
	layout_hidden_msghdr, layout_hidden_mmsghdr, layout_timespec, layout_timeval,
	layout_itimerspec, layout_itimerval, layout_stat, layout_statx, layout_statfs,
	layout_asked_pollfd, layout_pollfd, layout_epoll_event, layout_rlimit, layout_rlimit64,
	layout_rusage, layout_sigaction, layout_signal_stack, layout_siginfo, layout_child_siginfo,
	layout_utsname, layout_sysinfo, layout_flock, layout_winsize, layout_open_how,
	layout_clone_args;
