#include "binary/go_table.h"

#include "base/cursor.h"
#include "base/vec.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1 /* adds a line number to each function */
#define INDEX_ENTRY_SIZE 8
#define MODULE_TEXT_WORD 22
#define LARGEST_FRAME (1 << 30)

enum { FLAG_TOP_FRAME = 1, FLAG_WRITES_SP = 2, FLAG_ASSEMBLER = 4 };

/* The part of the section that starts where the header's next word says. */
static struct bytes take_part(struct cursor *header, size_t word, struct bytes section)
{
	struct cursor part = cursor_from(section, cursor_unsigned(header, word), false);
	return cursor_bytes(&part, part.left);
}

/* Since Go 1.26 the table's header leaves this to the description of the module. */
static uint64_t module_text_start(struct binary *bin, size_t word)
{
	struct cursor c = cursor_from(binary_section_bytes(bin, ".go.module"),
				      MODULE_TEXT_WORD * word, binary_is_swapped(bin));
	return cursor_unsigned(&c, word);
}

struct go_table go_table_of(struct binary *bin)
{
	struct bytes section = binary_section_bytes(bin, ".gopclntab");
	if (!section.size)
		section = binary_section_bytes(bin, ".data.rel.ro.gopclntab");
	struct go_table table = { .swap = binary_is_swapped(bin) };
	struct cursor c = cursor_over(section, table.swap);
	uint32_t magic = cursor_u32(&c);
	table.flags_offset = magic == MAGIC_1_18 ? 37 : 41;
	cursor_u16(&c);
	table.instruction_unit = cursor_u8(&c);
	size_t word = cursor_u8(&c);
	uint64_t count = cursor_unsigned(&c, word);
	cursor_take(&c, 1, word); /* the number of files */
	table.text_start = cursor_unsigned(&c, word) ?: module_text_start(bin, word);
	table.names = take_part(&c, word, section);
	cursor_take(&c, 2, word); /* units and files */
	table.programs = take_part(&c, word, section);
	table.functions = take_part(&c, word, section);
	if (!c.failed && (magic == MAGIC_1_18 || magic == MAGIC_1_20) && table.text_start &&
	    count <= table.functions.size / INDEX_ENTRY_SIZE)
		table.count = count;
	return table;
}

bool go_function_by_index(const struct go_table *table, size_t index, struct go_function *out)
{
	struct cursor entry = cursor_from(table->functions, index * INDEX_ENTRY_SIZE, table->swap);
	uint32_t start = cursor_u32(&entry), offset = cursor_u32(&entry), end = cursor_u32(&entry);

	struct cursor fields = cursor_from(table->functions, offset, table->swap);
	struct cursor tail = fields;
	cursor_u32(&fields); /* its start again */
	struct cursor name = cursor_from(table->names, cursor_u32(&fields), false);
	uint32_t arguments_size = cursor_u32(&fields);
	cursor_u32(&fields); /* where its deferred calls are run */
	cursor_take(&tail, table->flags_offset, 1);
	uint8_t flags = cursor_u8(&tail);
	*out = (struct go_function){
		.address = table->text_start + start,
		.size = end - start,
		.name = cursor_string(&name),
		.is_root = flags & FLAG_TOP_FRAME,
		.switches_stacks = flags & FLAG_WRITES_SP,
		.is_assembler = flags & FLAG_ASSEMBLER,
		.arguments_size = arguments_size,
		.frame_sizes = cursor_u32(&fields),
	};
	return !entry.failed && !tail.failed && !name.failed && start < end;
}

static uint64_t start_of(const struct go_table *table, size_t index)
{
	struct cursor entry = cursor_from(table->functions, index * INDEX_ENTRY_SIZE, table->swap);
	return table->text_start + cursor_u32(&entry);
}

bool go_function_at(const struct go_table *table, uint64_t address, struct go_function *out)
{
	size_t end = PARTITION_POINT(i, table->count, start_of(table, i) <= address);
	return end && go_function_by_index(table, end - 1, out) &&
	       address - out->address < out->size;
}

/* A program is pairs of a change in value, with its sign in the lowest bit, and the number of
 * instruction units that the new value holds for. */
bool go_frame_size(const struct go_table *table, const struct go_function *function,
		   uint64_t address, int32_t *out)
{
	struct cursor c = cursor_from(table->programs, function->frame_sizes, false);
	uint64_t size = UINT64_MAX, end = function->address;
	while (end <= address) {
		uint64_t change = cursor_uleb(&c), units = cursor_uleb(&c);
		if (!function->frame_sizes || !change || c.failed)
			return false;
		size += change & 1 ? ~(change >> 1) : change >> 1;
		end += units * table->instruction_unit;
	}
	*out = (int32_t)size;
	return size <= LARGEST_FRAME;
}
