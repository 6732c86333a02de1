/* The rules are those of x86-64. Elsewhere a JVM needs its frame pointers. */
#include "process/hotspot.h"

#include <elf.h>

#include "base/file.h"
#include "base/table.h"
#include "base/words.h"
#include "kernel/system_files.h"
#include "process/hotspot_code.h"

#define WORD 8
#define LONGEST_CALL 7
#define LONGEST_PROLOGUE 256
#define LONGEST_EPILOGUE 40
#define LONGEST_METHOD_ENTRY 320 /* of the interpreter, up to where it links the frame */
#define LARGEST_FRAME (1 << 20) /* words */

enum { RBP = 6, RSP = 7 };
enum { PUSH_RBP = 0x55, POP_RBP = 0x5d, RET = 0xc3, LEAVE = 0xc9, ON_ADD = 0xc4, ON_SUB = 0xec };

DEFINE_NUMBER_TABLE(fixed_rules, const struct rule *)

struct hotspot {
	const struct arch *arch;
	bool keeps_frame_pointers;
	struct hotspot_code *code; /* or NULL */
	struct arena arena;
	struct fixed_rules rules;
};

static bool was_given(uint32_t pid, const char *file, const char *option)
{
	AUTO(arena) scratch = { 0 };
	AUTO(text) text = { 0 };
	return error_tolerate(file_read(process_path(&scratch, pid, file), &text)) && text.count &&
	       memmem(text.at, text.count, option, strlen(option));
}

struct hotspot *hotspot_open(uint32_t pid, struct binary *jvm, uint64_t bias)
{
	struct hotspot *hotspot = NEW(struct hotspot);
	const char *option = "-XX:+PreserveFramePointer";
	hotspot->keeps_frame_pointers =
		was_given(pid, "cmdline", option) || was_given(pid, "environ", option);
	hotspot->arch = jvm ? binary_arch(jvm) : NULL;
	if (hotspot->arch && hotspot->arch->elf_machine == EM_X86_64)
		hotspot->code = hotspot_code_open(pid, jvm, bias);
	return hotspot;
}

void hotspot_free(struct hotspot *hotspot)
{
	if (!hotspot)
		return;
	hotspot_code_free(hotspot->code);
	fixed_rules_drop(&hotspot->rules);
	arena_drop(&hotspot->arena);
	free(hotspot);
}

bool hotspot_keeps_frame_pointers(const struct hotspot *hotspot)
{
	return hotspot->keeps_frame_pointers;
}

/* The caller's frame pointer lies below the return address, and below that the interpreter keeps
 * the stack pointer that the caller had before the arguments were laid out anew. */
static const struct save saved_registers[] = { { SAVE_AT_OFFSET, RBP, -2 * WORD },
					       { SAVE_AT_OFFSET, RSP, -3 * WORD } };

static const struct rule interpreted = { RULE_CALL,
					 .is_nominal = true,
					 .save_count = 2,
					 .cfa = { .reg = RBP, .offset = 2 * WORD },
					 .return_address = { SAVE_AT_OFFSET, .number = -WORD },
					 .saves = saved_registers };

/* For a frame of `size` bytes, with its return address. */
static const struct rule *fixed_rule(struct hotspot *hotspot, int64_t size, bool has_saved_rbp)
{
	const struct rule **rule =
		&fixed_rules_insert(&hotspot->rules, (uint64_t)size * 2 + has_saved_rbp, NULL)
			 ->value;
	if (!*rule) {
		struct rule made = interpreted;
		made.save_count = has_saved_rbp;
		made.cfa = (struct cfa_rule){ .reg = RSP, .offset = (int32_t)size };
		*rule = ARENA_COPY(&hotspot->arena, &made, 1);
	}
	return *rule;
}

/* A blob's code, and one offset in it. */
struct position {
	struct bytes code;
	size_t offset;
};

static struct bytes code_from(struct position at, size_t offset)
{
	offset = MIN(offset, at.code.size);
	return (struct bytes){ at.code.at + offset, at.code.size - offset };
}

static size_t instruction_size(const struct hotspot *hotspot, struct bytes code)
{
	struct instruction instruction = { 0 };
	hotspot->arch->decode(code, 0, &instruction);
	return instruction.size;
}

/* The size of an instruction that adds a constant to rsp or subtracts one; else 0. */
static size_t moves_stack(struct bytes code, uint8_t operation, int64_t *amount)
{
	struct cursor c = cursor_over(code, false);
	uint8_t prefix = cursor_u8(&c), opcode = cursor_u8(&c);
	if (prefix != 0x48 || (opcode != 0x81 && opcode != 0x83) || cursor_u8(&c) != operation)
		return 0;
	*amount = opcode == 0x81 ? sign_extend(cursor_u32(&c), 32) : sign_extend(cursor_u8(&c), 8);
	return c.failed ? 0 : code.size - c.left;
}

/* A caller's rule is asked for at the last byte of its call. */
static bool is_in_call(const struct hotspot *hotspot, struct position at)
{
	return at.offset + 1 >= LONGEST_CALL &&
	       hotspot->arch->ends_in_call(
		       (struct bytes){ at.code.at + at.offset + 1 - LONGEST_CALL, LONGEST_CALL });
}

static const struct rule *prologue_rule(struct hotspot *hotspot, struct position at, int64_t whole)
{
	int64_t size = WORD, amount;
	bool has_pushed = false;
	size_t offset = 0;
	for (size_t step = 1; step && offset < MIN(at.offset, LONGEST_PROLOGUE); offset += step) {
		struct bytes code = code_from(at, offset);
		if (*code.at == PUSH_RBP) {
			size += WORD;
			has_pushed = true;
		} else if (moves_stack(code, ON_SUB, &amount)) {
			size += amount;
		}
		step = instruction_size(hotspot, code);
	}
	return offset == at.offset && size >= WORD && size <= whole
		       ? fixed_rule(hotspot, size, has_pushed)
		       : rule_of_kind(RULE_UNKNOWN);
}

/* Compiled code ends with: add rsp, SIZE; pop rbp; a poll for a safepoint; ret. NULL unless the
 * position is past the first of these. */
static const struct rule *epilogue_rule(struct hotspot *hotspot, struct position at, int64_t whole)
{
	if (at.offset && at.code.at[at.offset - 1] == LEAVE && at.code.at[at.offset] == RET)
		return fixed_rule(hotspot, WORD, false);
	for (size_t back = 1; back <= MIN(at.offset, LONGEST_EPILOGUE); back++) {
		int64_t amount;
		size_t offset = at.offset - back;
		size_t step = moves_stack(code_from(at, offset), ON_ADD, &amount);
		offset += step;
		if (!step || amount != whole - 2 * WORD || offset > at.offset ||
		    at.code.at[offset] != POP_RBP)
			continue;
		if (offset == at.offset)
			return fixed_rule(hotspot, 2 * WORD, true);
		while (step && offset < at.offset && at.code.at[offset] != RET &&
		       at.code.at[offset] != 0xe9) { /* jmp, as when an exception is passed on */
			step = instruction_size(hotspot, code_from(at, offset));
			offset += step;
		}
		return offset == at.offset ? fixed_rule(hotspot, WORD, false) : NULL;
	}
	return NULL;
}

static bool has_near(struct position at, size_t before, size_t after, const char *pattern)
{
	struct bytes near = code_from(at, at.offset - MIN(at.offset, before));
	return memmem(near.at, MIN(near.size, before + after), pattern, strlen(pattern));
}

/* While the interpreter enters or leaves a method, rbp is still the caller's, and may be stale. */
static const struct rule *interpreter_rule(const struct hotspot *hotspot, struct position at)
{
	static const char links[] = "\x50\x55\x48\x8b\xec"; /* push rax; push rbp; mov rbp, rsp */
	static const char unlinks[] = "\xc9\x41\x5d\x48\x8b\xe3"; /* leave; pop r13; mov rsp, rbx */
	bool is_between =
		!is_in_call(hotspot, at) && (has_near(at, 2, LONGEST_METHOD_ENTRY, links) ||
					     has_near(at, 6, strlen(unlinks) - 1, unlinks));
	return is_between ? rule_of_kind(RULE_UNKNOWN) : &interpreted;
}

static const struct rule *frameless_rule(const struct hotspot *hotspot, const char *name,
					 struct position at)
{
	if (strcmp(name, "Interpreter") == 0)
		return interpreter_rule(hotspot, at);
	if (strcmp(name, "vtable chunks") == 0 || strcmp(name, "InlineCacheBuffer") == 0)
		return rule_of_kind(RULE_AS_AT_ENTRY);
	if (!starts_with(name, "StubRoutines") && !starts_with(name, "StubGen"))
		return rule_of_kind(RULE_UNKNOWN);
	if (at.code.at[at.offset] == PUSH_RBP || at.code.at[at.offset] == RET)
		return rule_of_kind(RULE_AS_AT_ENTRY);
	return rule_of_kind(has_near(at, 1, 3, "\x55\x48\x8b\xec") ? RULE_RECORD_ON_TOP
								   : RULE_FRAME_POINTER);
}

static const struct rule *blob_rule(struct hotspot *hotspot, const struct code_blob *blob,
				    uint64_t address)
{
	struct position at = { { blob->copy + (blob->code_start - blob->start),
				 blob->end - blob->code_start },
			       address - blob->code_start };
	if (blob->frame_size <= 0 || blob->frame_size > LARGEST_FRAME)
		return frameless_rule(hotspot, blob->name, at);
	int64_t whole = blob->frame_size * WORD;
	if (blob->frame_complete < 0 && !is_in_call(hotspot, at))
		return rule_of_kind(RULE_UNKNOWN);
	if ((int64_t)at.offset < blob->frame_complete)
		return prologue_rule(hotspot, at, whole);
	return epilogue_rule(hotspot, at, whole) ?: fixed_rule(hotspot, whole, true);
}

const struct rule *hotspot_rule(struct hotspot *hotspot, uint64_t address)
{
	const struct code_blob *blob =
		hotspot->code ? hotspot_code_at(hotspot->code, address) : NULL;
	const struct rule *rule = blob && address >= blob->code_start
					  ? blob_rule(hotspot, blob, address)
					  : rule_of_kind(RULE_UNKNOWN);
	return rule->kind == RULE_UNKNOWN && hotspot->keeps_frame_pointers
		       ? rule_of_kind(RULE_FRAME_POINTER)
		       : rule;
}
