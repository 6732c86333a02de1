#include "process/python_file.h"

#include "base/cursor.h"
#include "binary/linkage.h"

#define CODE_TYPE "PyCode_Type"
#define FINAL_RELEASE 0xf0

#define FIRST_DESCRIBED 13

static uint64_t word_in(struct binary *bin, uint64_t address)
{
	struct cursor c = cursor_over(binary_bytes_at(bin, address), false);
	return cursor_u64(&c);
}

static bool heed_description(struct binary *bin, struct python_file *file)
{
	struct python_layout *layout = &file->layout;
	layout->runtime_interpreters =
		(uint16_t)word_in(bin, file->runtime + PYTHON_DESCRIBED_INTERPRETERS);
	layout->interpreter_next = (uint16_t)word_in(bin, file->runtime + PYTHON_DESCRIBED_NEXT);
	layout->interpreter_threads =
		(uint16_t)word_in(bin, file->runtime + PYTHON_DESCRIBED_THREADS);
	return layout->runtime_interpreters &&
	       !word_in(bin, file->runtime + PYTHON_DESCRIBED_FREE_THREADED);
}

static bool find_layout(struct binary *bin, struct python_file *file)
{
	const struct arch *arch = binary_arch(bin);
	struct linked_symbol runtime, variable;
	if (!arch || arch->word_size != sizeof(uint64_t) || binary_is_swapped(bin) ||
	    !binary_exported_variable(bin, "_PyRuntime", &runtime) ||
	    !binary_exported_variable(bin, "Py_Version", &variable))
		return false;
	uint64_t version = word_in(bin, variable.value);
	unsigned minor = version >> 16 & UINT8_MAX;
	const struct python_layout *layout = python_layout_of(minor);
	if (version >> 24 != 3 || (version & UINT8_MAX) != FINAL_RELEASE || !layout)
		return false;
	file->layout = *layout;
	file->runtime = runtime.value;
	return minor < FIRST_DESCRIBED || heed_description(bin, file);
}

struct python_file python_file_examine(struct binary *bin)
{
	struct python_file file = { PYTHON_NONE };
	/* Every mapped file is looked at, and this spares nearly all an index of their symbols. */
	struct bytes names = binary_section_bytes(bin, ".dynstr");
	struct linked_symbol code_type, code, loop;
	if (!names.size || !memmem(names.at, names.size, CODE_TYPE, sizeof CODE_TYPE) ||
	    !binary_exported_variable(bin, CODE_TYPE, &code_type) ||
	    !binary_exported_function(bin, "PyEval_EvalCode", &code) ||
	    !binary_address_to_offset(bin, code.value, &file.code_offset))
		return file;
	file.code_type = code_type.value;
	file.code_address = code.value;
	binary_exported_function(bin, "_PyEval_EvalFrameDefault", &loop);
	file.loop_address = loop.value;
	file.loop_size = loop.size;
	file.support = find_layout(bin, &file) ? PYTHON_KNOWN : PYTHON_UNKNOWN;
	return file;
}

bool python_file_bias(const struct python_file *file, uint64_t start, uint64_t size,
		      uint64_t offset, uint64_t *out)
{
	*out = start + (file->code_offset - offset) - file->code_address;
	return file->code_offset - offset < size;
}
