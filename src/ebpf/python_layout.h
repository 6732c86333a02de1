/* ebpf/python_layout.h: where one version of CPython keeps what a thread's frames are found by.
 * All are offsets or sizes in bytes, on a 64-bit machine. process/python_layouts.c has the values.
 */
#pragma once

#include <stdint.h>

#define PYTHON_ABSENT UINT8_MAX /* as an offset: this version has no such member */

struct python_layout {
	uint16_t runtime_interpreters; /* _PyRuntimeState */
	uint16_t interpreter_next, interpreter_threads; /* PyInterpreterState */
	/* PyThreadState. Where there are C frames, `thread_frame` leads to the latest of those. */
	uint8_t thread_next, thread_id, thread_frame, thread_size; /* as much as is read */
	uint8_t cframe_frame, cframe_previous; /* _PyCFrame */
	/* _PyInterpreterFrame */
	uint8_t frame_code, frame_previous, frame_instruction, frame_owner, frame_is_entry,
		frame_size;
	/* PyCodeObject. The instructions follow its other members. */
	uint8_t code_first_line, code_file, code_name, code_lines, code_first_traceable, code_size;
	uint8_t ascii_size, compact_size; /* of the two headers of a string */
};

/* What all the versions share. */
enum {
	PYTHON_TYPE = 8, /* of any object */
	PYTHON_LENGTH = 16, /* of a string, of bytes, and of code */
	PYTHON_BYTES = 32,
	PYTHON_STRING_STATE = 32,
	PYTHON_POINTER_TAGS = 3,
	PYTHON_OWNED_BY_GENERATOR = 1,
	/* From this owner on, a frame stands for no call: it marks an entry from C, on the C stack.
	 */
	PYTHON_OWNED_BY_C = 3,
};

/* From 3.13 on, _PyRuntime starts with a description of the build, for debuggers. It has the three
 * offsets in the large structs, which change with a patch release or a platform. */
enum {
	PYTHON_DESCRIBED_FREE_THREADED = 16,
	PYTHON_DESCRIBED_INTERPRETERS = 40,
	PYTHON_DESCRIBED_NEXT = 64,
	PYTHON_DESCRIBED_THREADS = 72,
};

/* Bit fields in a string's state. Its kind is the size of a character. */
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
enum { PYTHON_KIND_SHIFT = 3, PYTHON_IS_COMPACT = 0x04, PYTHON_IS_ASCII = 0x02 };
#else
enum { PYTHON_KIND_SHIFT = 2, PYTHON_IS_COMPACT = 0x20, PYTHON_IS_ASCII = 0x40 };
#endif
#define PYTHON_KIND_MASK 7

/* The limits of what is read. */
enum {
	PYTHON_MOST_FRAMES = 2048,
	PYTHON_MOST_THREADS = 8192,
	PYTHON_LONGEST_NAME = 1024, /* in characters */
	PYTHON_LONGEST_LINE_TABLE = 16384,
};
