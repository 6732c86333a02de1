/* syscall/copies.h: the pieces of a program's memory that BPF programs send about one system call.
 *
 * They come as samples of their own, just before that of the call's entry or return, and in the
 * same ring. Each piece only says what was at an address at a moment. */
#pragma once

#include <stdint.h>

enum copy_moment {
	COPIED_ON_ENTRY,
	/* A program at a tracepoint cannot bring a page in. So if it misses anything at the entry,
	 * it tries again once the kernel has read the arguments itself. */
	COPIED_LATE,
	COPIED_ON_RETURN,
};

/* A sample's raw data starts with this. Pieces follow. */
struct copies_header {
	uint32_t size; /* of the pieces */
	uint32_t begins_call;
};

/* Its bytes follow, padded to eight. */
struct copy_piece {
	uint64_t address;
	uint32_t size; /* 0 if the read failed */
	uint16_t moment;
	uint16_t is_string; /* its last byte is a NUL, even if it goes on */
};
