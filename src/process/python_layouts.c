/* tests/process/python.bats checks each table against its version's headers. */
#include "process/python_file.h"

/* clang-format off */
static const struct python_layout layouts[] = {
	[11] = {
		.runtime_interpreters = 40, .interpreter_next = 0, .interpreter_threads = 16,
		.thread_next = 8, .thread_id = 152, .thread_frame = 56, .thread_size = 160,
		.cframe_frame = 8, .cframe_previous = 16,
		.frame_code = 32, .frame_previous = 48, .frame_instruction = 56, .frame_owner = 69,
		.frame_is_entry = 68, .frame_size = 72,
		.code_first_line = 72, .code_file = 112, .code_name = 128, .code_lines = 136,
		.code_first_traceable = 168, .code_size = 184,
		.ascii_size = 48, .compact_size = 72,
	},
	[12] = {
		.runtime_interpreters = 40, .interpreter_next = 0, .interpreter_threads = 72,
		.thread_next = 8, .thread_id = 136, .thread_frame = 56, .thread_size = 144,
		.cframe_frame = 0, .cframe_previous = 8,
		.frame_code = 0, .frame_previous = 8, .frame_instruction = 56, .frame_owner = 70,
		.frame_is_entry = PYTHON_ABSENT, .frame_size = 72,
		.code_first_line = 68, .code_file = 112, .code_name = 128, .code_lines = 136,
		.code_first_traceable = 176, .code_size = 192,
		.ascii_size = 40, .compact_size = 56,
	},
	[13] = {
		.thread_next = 8, .thread_id = 152, .thread_frame = 72, .thread_size = 160,
		.cframe_frame = PYTHON_ABSENT, .cframe_previous = PYTHON_ABSENT,
		.frame_code = 0, .frame_previous = 8, .frame_instruction = 56, .frame_owner = 70,
		.frame_is_entry = PYTHON_ABSENT, .frame_size = 72,
		.code_first_line = 68, .code_file = 112, .code_name = 128, .code_lines = 136,
		.code_first_traceable = 184, .code_size = 200,
		.ascii_size = 40, .compact_size = 56,
	},
	[14] = {
		.thread_next = 8, .thread_id = 152, .thread_frame = 72, .thread_size = 160,
		.cframe_frame = PYTHON_ABSENT, .cframe_previous = PYTHON_ABSENT,
		.frame_code = 0, .frame_previous = 8, .frame_instruction = 56, .frame_owner = 74,
		.frame_is_entry = PYTHON_ABSENT, .frame_size = 80,
		.code_first_line = 68, .code_file = 112, .code_name = 128, .code_lines = 136,
		.code_first_traceable = 192, .code_size = 208,
		.ascii_size = 40, .compact_size = 56,
	},
};
/* clang-format on */

const struct python_layout *python_layout_of(unsigned minor)
{
	return minor < COUNT(layouts) && layouts[minor].code_size ? &layouts[minor] : NULL;
}
