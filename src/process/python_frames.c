#include "process/python_frames.h"

#include "base/words.h"

#define CODE_UNIT 2 /* bytes */
#define LARGEST_FRAME 65536 /* of the interpreter's loop */
#define RECENT_COUNT 16
#define NO_LINE UINT32_MAX

/* Any offset of a layout lies within it. */
struct python_struct {
	uint8_t bytes[UINT8_MAX + 1 + sizeof(uint64_t)];
};

struct python_frame {
	uint64_t code, instruction;
	bool is_generator;
};

DEFINE_VEC(python_frame_list, struct python_frame)
DEFINE_NUMBER_TABLE(python_thread_set, bool)

struct python_walk {
	const struct loaded_python *python;
	const struct python_layout *layout;
	struct thread_memory *memory;
	struct interpreted_lines *lines;
	struct sample_calls *found;
	size_t frames_left;
	struct python_frame_list group; /* those that one call of the loop runs */
	struct text object, function, file;
	struct recent_frame {
		uint64_t instruction;
		uint32_t line;
	} recent[RECENT_COUNT]; /* a recursion has the same few again and again */
};

static void python_walk_drop(struct python_walk *walk)
{
	python_frame_list_drop(&walk->group);
	text_drop(&walk->object);
	text_drop(&walk->function);
	text_drop(&walk->file);
}

static bool read_bytes(const struct python_walk *walk, uint64_t address, size_t size, uint8_t *out)
{
	for (size_t have = 0; have < size;) {
		struct bytes part = walk->memory->bytes_at(walk->memory, address + have);
		if (!part.size)
			return false;
		memcpy(out + have, part.at, MIN(part.size, size - have));
		have += part.size;
	}
	return true;
}

static bool read_struct(const struct python_walk *walk, uint64_t address, uint8_t size,
			struct python_struct *out)
{
	return address && read_bytes(walk, address, size, out->bytes);
}

static uint64_t word_of(const uint8_t *object, size_t offset)
{
	uint64_t word;
	memcpy(&word, object + offset, sizeof word);
	return word;
}

static int32_t int_of(const uint8_t *object, size_t offset)
{
	int32_t number;
	memcpy(&number, object + offset, sizeof number);
	return number;
}

static uint64_t read_word(const struct python_walk *walk, uint64_t address)
{
	uint8_t bytes[sizeof(uint64_t)];
	return read_bytes(walk, address, sizeof bytes, bytes) ? word_of(bytes, 0) : 0;
}

/* The start of a string or of bytes, until the next call; or NULL. Those that are built into the
 * interpreter may lie in a page that the process has never touched. */
static const uint8_t *read_constant(struct python_walk *walk, uint64_t address, size_t size)
{
	vec_grow_to(&walk->object, size);
	if (read_bytes(walk, address, size, (uint8_t *)walk->object.at))
		return (const uint8_t *)walk->object.at;
	struct bytes in_file = binary_bytes_at(walk->python->bin, address - walk->python->bias);
	return in_file.size >= size ? in_file.at : NULL;
}

/* Python keeps the bytes of a path that are not UTF-8 as lone surrogates. */
static void add_character(uint32_t code, struct text *out)
{
	if (code < 0x80 || (code >= 0xdc80 && code <= 0xdcff)) {
		text_add_char(out, (char)code);
		return;
	}
	unsigned more = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
	text_add_char(out, (char)(0xff80U >> more | code >> 6 * more));
	while (more--)
		text_add_char(out, (char)(0x80 | (code >> 6 * more & 0x3f)));
}

/* "" if it cannot be read. */
static const char *read_string(struct python_walk *walk, uint64_t address, struct text *out)
{
	out->count = 0;
	const uint8_t *string = read_constant(walk, address, PYTHON_STRING_STATE + 1);
	uint8_t state = string ? string[PYTHON_STRING_STATE] : 0;
	size_t kind = state >> PYTHON_KIND_SHIFT & PYTHON_KIND_MASK;
	if (!(state & PYTHON_IS_COMPACT) || (kind != 1 && kind != 2 && kind != 4))
		return "";
	uint64_t length = word_of(string, PYTHON_LENGTH);
	size_t size = MIN(length, PYTHON_LONGEST_NAME) * kind;
	size_t header =
		state & PYTHON_IS_ASCII ? walk->layout->ascii_size : walk->layout->compact_size;
	string = read_constant(walk, address, header + size);
	if (!string)
		return "";
	if (state & PYTHON_IS_ASCII) {
		text_add_bytes(out, string + header, size);
	} else {
		for (struct cursor c = { string + header, size }; c.left;)
			add_character((uint32_t)cursor_unsigned(&c, kind), out);
	}
	text_add(out, length > PYTHON_LONGEST_NAME ? "..." : "");
	return text_string(out);
}

/* Six bits a byte, lowest first, and the sign in the lowest of all. */
static int64_t take_line_change(struct cursor *c)
{
	uint64_t value = 0;
	uint8_t byte = 0x40;
	for (unsigned shift = 0; byte & 0x40 && shift < 36; shift += 6) {
		byte = cursor_u8(c);
		value |= (uint64_t)(byte & 0x3f) << shift;
	}
	return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* Only an entry's first byte has its top bit set. It has the entry's form, and how many units that
 * covers. Most of the rest is about columns. */
uint32_t python_line_at(struct bytes table, int64_t first_line, uint64_t index)
{
	enum { ONE_LINE = 10, NO_COLUMNS = 13, NO_LOCATION = 15 };
	int64_t line = first_line;
	uint64_t covered = 0;
	for (struct cursor c = cursor_over(table, false); c.left && !c.failed;) {
		uint8_t first = cursor_u8(&c);
		if (!(first & 0x80))
			continue;
		unsigned form = first >> 3 & 0xf;
		if (form >= ONE_LINE && form != NO_LOCATION)
			line += form < NO_COLUMNS ? form - ONE_LINE : take_line_change(&c);
		covered += (first & 7U) + 1;
		if (covered > index)
			return form == NO_LOCATION || c.failed || line < 0 ? 0 : (uint32_t)line;
	}
	return 0;
}

static uint32_t read_line(struct python_walk *walk, const struct python_struct *code,
			  uint64_t index)
{
	uint64_t address = word_of(code->bytes, walk->layout->code_lines);
	const uint8_t *table = read_constant(walk, address, PYTHON_BYTES);
	size_t size = table ? MIN(word_of(table, PYTHON_LENGTH), PYTHON_LONGEST_LINE_TABLE) : 0;
	table = read_constant(walk, address, PYTHON_BYTES + size);
	return table ? python_line_at((struct bytes){ table + PYTHON_BYTES, size },
				      int_of(code->bytes, walk->layout->code_first_line), index)
		     : 0;
}

/* NO_LINE for a frame that Python's own tracebacks leave out: it has not begun, or is the
 * interpreter's own. The innermost may also be on its way out, with its code gone. */
static uint32_t name_frame(struct python_walk *walk, const struct python_frame *frame,
			   bool is_innermost)
{
	const struct python_layout *layout = walk->layout;
	struct python_struct code;
	if (!read_struct(walk, frame->code, layout->code_size, &code) ||
	    word_of(code.bytes, PYTHON_TYPE) != walk->python->file->code_type + walk->python->bias)
		return is_innermost ? NO_LINE
				    : interpreted_lines_add(walk->lines,
							    (struct interpreted_line){ "", "" });
	int64_t index = (int64_t)(frame->instruction - frame->code - layout->code_size) / CODE_UNIT;
	if (!frame->is_generator && index < int_of(code.bytes, layout->code_first_traceable))
		return NO_LINE;
	struct interpreted_line line = {
		read_string(walk, word_of(code.bytes, layout->code_name), &walk->function),
		read_string(walk, word_of(code.bytes, layout->code_file), &walk->file),
		read_line(walk, &code, (uint64_t)index),
	};
	return interpreted_lines_add(walk->lines, line);
}

/* False unless one of the native frames holds the address. */
static bool add_group(struct python_walk *walk, uint64_t address, size_t *host)
{
	const struct calls *calls = &walk->found->calls;
	for (; *host < calls->count; ++*host) {
		const struct call *call = &calls->at[*host];
		if (call->frame_size < LARGEST_FRAME && address - call->sp < call->frame_size)
			break;
	}
	if (*host == calls->count)
		return false;
	struct interpreted_calls *out = &walk->found->interpreted;
	vec_each (frame, &walk->group) {
		struct recent_frame *recent =
			&walk->recent[hash_number(frame->instruction) % RECENT_COUNT];
		if (!recent->instruction || recent->instruction != frame->instruction)
			*recent = (struct recent_frame){ frame->instruction,
							 name_frame(walk, frame, !out->count) };
		if (recent->line != NO_LINE)
			vec_push(out, (struct interpreted_call){ (uint32_t)*host, recent->line });
	}
	walk->group.count = 0;
	return true;
}

/* In 3.11 the object on the native stack is a C frame, and later a frame that stands for no call.
 */
static void walk_thread(struct python_walk *walk, uint64_t address)
{
	const struct python_layout *layout = walk->layout;
	struct python_struct object;
	if (!read_struct(walk, address, layout->thread_size, &object))
		return;
	uint64_t cframe = word_of(object.bytes, layout->thread_frame);
	uint64_t next = layout->cframe_frame == PYTHON_ABSENT
				? cframe
				: read_word(walk, cframe + layout->cframe_frame);
	size_t host = walk->found->kernel_count;
	walk->group.count = 0;
	for (; walk->frames_left && read_struct(walk, next, layout->frame_size, &object);
	     walk->frames_left--) {
		address = next;
		next = word_of(object.bytes, layout->frame_previous);
		uint8_t owner = object.bytes[layout->frame_owner];
		if (owner >= PYTHON_OWNED_BY_C) {
			if (!add_group(walk, address, &host))
				return;
			continue;
		}
		vec_push(&walk->group,
			 (struct python_frame){ word_of(object.bytes, layout->frame_code) &
							~(uint64_t)PYTHON_POINTER_TAGS,
						word_of(object.bytes, layout->frame_instruction),
						owner == PYTHON_OWNED_BY_GENERATOR });
		if (layout->frame_is_entry == PYTHON_ABSENT ||
		    !object.bytes[layout->frame_is_entry])
			continue;
		/* As the loop starts, its C frame is linked before it is filled in. */
		uint64_t outer = read_word(walk, cframe + layout->cframe_previous);
		if ((next && read_word(walk, outer + layout->cframe_frame) != next) ||
		    !add_group(walk, cframe, &host))
			return;
		cframe = outer;
	}
}

/* The states of other threads lead to other stacks, and so add nothing. */
static void walk_all_threads(struct python_walk *walk)
{
	const struct python_layout *layout = walk->layout;
	const struct loaded_python *python = walk->python;
	size_t left = PYTHON_MOST_THREADS;
	AUTO(python_thread_set) seen = { 0 }; /* a damaged list may be a ring */
	for (uint64_t interpreter = read_word(walk, python->file->runtime + python->bias +
							    layout->runtime_interpreters);
	     interpreter && left;
	     interpreter = read_word(walk, interpreter + layout->interpreter_next)) {
		size_t before = walk->found->interpreted.count;
		uint64_t thread = read_word(walk, interpreter + layout->interpreter_threads);
		for (left--; thread && left && walk->found->interpreted.count == before; left--) {
			bool is_new;
			python_thread_set_insert(&seen, thread, &is_new);
			if (!is_new)
				return;
			walk->frames_left = PYTHON_MOST_FRAMES - before;
			walk_thread(walk, thread);
			thread = read_word(walk, thread + layout->thread_next);
		}
	}
}

static int compare_hosts(const struct interpreted_call *a, const struct interpreted_call *b)
{
	return COMPARE(a->host, b->host);
}

DEFINE_SORT(sort_by_host, struct interpreted_call, compare_hosts)

void python_frames_find(const struct loaded_python *python, struct thread_memory *memory,
			struct interpreted_lines *lines, struct sample_calls *found)
{
	AUTO(python_walk) walk = { python, &python->file->layout, memory, lines,
				   found,  PYTHON_MOST_FRAMES };
	if (!memory->python_threads) {
		walk_all_threads(&walk);
	} else {
		vec_each (thread, memory->python_threads)
			walk_thread(&walk, *thread);
	}
	/* A thread can call from one interpreter into another. */
	sort_by_host(found->interpreted.at, found->interpreted.count);
}

bool python_only_calls(const char *name)
{
	static const char *const prefixes[] = {
		"PyEval_Eval",
		"PyObject_Call",
		"PyObject_MakeTpCall",
		"PyObject_FastCall",
		"PyEval_Vector",
		"TAIL_CALL_",
		"cfunction_call",
		"do_call_core",
		"gen_send_ex",
		"gen_iternext",
		"run_eval_code_obj",
		"slot_tp_call",
		"py_trampoline_evaluator",
	};
	name += name[0] == '_';
	for (size_t i = 0; i < COUNT(prefixes); i++) {
		if (starts_with(name, prefixes[i]))
			return true;
	}
	return strcasestr(name, "vectorcall");
}
