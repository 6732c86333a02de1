/* Compares sonde's table with the headers of the Python that it is compiled against. */
#define Py_BUILD_CORE 1
#include <Python.h>
#include <internal/pycore_frame.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#endif

#include "ebpf/python_layout.h"

const struct python_layout *python_layout_of(unsigned minor);

static int faults;

static void same(const char *name, size_t ours, size_t theirs)
{
	if (ours != theirs)
		faults += printf("%s is %zu, but the headers have %zu\n", name, ours, theirs) > 0;
}

#define SAME(ours, theirs) same(#ours, ours, theirs)

static void check_frames(const struct python_layout *is)
{
#if PY_MINOR_VERSION <= 12
	SAME(is->thread_frame, offsetof(PyThreadState, cframe));
	SAME(is->cframe_frame, offsetof(_PyCFrame, current_frame));
	SAME(is->cframe_previous, offsetof(_PyCFrame, previous));
	SAME(is->frame_code, offsetof(_PyInterpreterFrame, f_code));
	SAME(is->frame_instruction, offsetof(_PyInterpreterFrame, prev_instr));
#else
	SAME(is->thread_frame, offsetof(PyThreadState, current_frame));
	SAME(is->cframe_frame, PYTHON_ABSENT);
	SAME(is->frame_code, offsetof(_PyInterpreterFrame, f_executable));
	SAME(is->frame_instruction, offsetof(_PyInterpreterFrame, instr_ptr));
	SAME(PYTHON_DESCRIBED_FREE_THREADED, offsetof(_Py_DebugOffsets, free_threaded));
	SAME(PYTHON_DESCRIBED_INTERPRETERS,
	     offsetof(_Py_DebugOffsets, runtime_state.interpreters_head));
	SAME(PYTHON_DESCRIBED_NEXT, offsetof(_Py_DebugOffsets, interpreter_state.next));
	SAME(PYTHON_DESCRIBED_THREADS, offsetof(_Py_DebugOffsets, interpreter_state.threads_head));
#endif
#if PY_MINOR_VERSION == 11
	SAME(is->frame_is_entry, offsetof(_PyInterpreterFrame, is_entry));
#else
	SAME(is->frame_is_entry, PYTHON_ABSENT);
	SAME(PYTHON_OWNED_BY_C, FRAME_OWNED_BY_FRAME_OBJECT + 1);
#endif
	SAME(PYTHON_OWNED_BY_GENERATOR, FRAME_OWNED_BY_GENERATOR);
	SAME(is->frame_previous, offsetof(_PyInterpreterFrame, previous));
	SAME(is->frame_owner, offsetof(_PyInterpreterFrame, owner));
	SAME(is->frame_size, offsetof(_PyInterpreterFrame, localsplus));
}

static uint8_t state_of(PyASCIIObject string)
{
	return ((uint8_t *)&string)[PYTHON_STRING_STATE];
}

static void check_objects(const struct python_layout *is)
{
	SAME(is->code_first_line, offsetof(PyCodeObject, co_firstlineno));
	SAME(is->code_file, offsetof(PyCodeObject, co_filename));
	SAME(is->code_name, offsetof(PyCodeObject, co_qualname));
	SAME(is->code_lines, offsetof(PyCodeObject, co_linetable));
	SAME(is->code_first_traceable, offsetof(PyCodeObject, _co_firsttraceable));
	SAME(is->code_size, offsetof(PyCodeObject, co_code_adaptive));
	SAME(is->ascii_size, sizeof(PyASCIIObject));
	SAME(is->compact_size, sizeof(PyCompactUnicodeObject));
	SAME(PYTHON_TYPE, offsetof(PyObject, ob_type));
	SAME(PYTHON_LENGTH, offsetof(PyVarObject, ob_size));
	SAME(PYTHON_LENGTH, offsetof(PyASCIIObject, length));
	SAME(PYTHON_BYTES, offsetof(PyBytesObject, ob_sval));
	SAME(PYTHON_KIND_MASK << PYTHON_KIND_SHIFT, state_of((PyASCIIObject){ .state.kind = 7 }));
	SAME(PYTHON_IS_COMPACT, state_of((PyASCIIObject){ .state.compact = 1 }));
	SAME(PYTHON_IS_ASCII, state_of((PyASCIIObject){ .state.ascii = 1 }));
}

int main(void)
{
	const struct python_layout *is = python_layout_of(PY_MINOR_VERSION);
#if PY_MINOR_VERSION <= 12
	SAME(is->runtime_interpreters, offsetof(_PyRuntimeState, interpreters.head));
	SAME(is->interpreter_next, offsetof(PyInterpreterState, next));
	SAME(is->interpreter_threads, offsetof(PyInterpreterState, threads.head));
#endif
	SAME(is->thread_next, offsetof(PyThreadState, next));
	SAME(is->thread_id, offsetof(PyThreadState, thread_id));
	SAME(is->thread_size, offsetof(PyThreadState, thread_id) + sizeof(long));
	check_frames(is);
	check_objects(is);
	return faults;
}
