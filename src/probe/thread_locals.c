#include "probe/thread_locals.h"

#include "base/cursor.h"
#include "base/words.h"

#define NOT_ALLOCATED "thread-local, and not allocated for this thread yet"
#define WORD INT64_C(8)
/* A descriptor holds an offset from the thread pointer, or else the address of a record. No heap
 * lies this low. */
#define LARGEST_STATIC_OFFSET (4 << 20)

static const struct term *word_at(struct arena *arena, const struct term *base, int64_t offset)
{
	return term_load(arena, term_offset(arena, base, offset), 64);
}

static const struct term *plus(struct arena *arena, const struct term *a, const struct term *b)
{
	return term_operation(arena, OP_ADD, a, b);
}

static const struct term *from_thread(struct arena *arena, const struct term *offset)
{
	return plus(arena, term_context(arena, CONTEXT_THREAD_POINTER), offset);
}

static const struct term *both(struct arena *arena, const struct term *a, const struct term *b)
{
	return term_make(arena, (struct term){ TERM_AND, .a = a, .b = b });
}

static int64_t program_block_offset(const struct tls_format *format, struct tls_segment segment)
{
	uint64_t mask = segment.alignment - 1;
	if (format->side == TLS_BELOW)
		return (int64_t) - (segment.size + (-(segment.address + segment.size) & mask));
	return (int64_t)(format->header_size + ((segment.address - format->header_size) & mask) -
			 format->pointer_bias);
}

/* glibc describes its own structs to debuggers by three numbers each, of which the last is a
 * member's offset. */
static bool member_offset(struct binary *libc, const char *name, int64_t *out)
{
	struct linked_symbol symbol;
	if (!binary_exported_variable(libc, name, &symbol))
		return false;
	struct cursor c = cursor_over(binary_bytes_at(libc, symbol.value), binary_is_swapped(libc));
	cursor_take(&c, 2, sizeof(uint32_t));
	*out = cursor_u32(&c);
	return !c.failed;
}

/* The number of an unloaded library is given out again, and a thread's vector has the old block
 * until it catches up with the generation in which that was done. NULL before glibc 2.34. */
static const struct term *generation_of(const struct tls_finder *finder, const struct term *module)
{
	struct arena *arena = finder->arena;
	struct mapped_file libc;
	struct linked_symbol loader;
	int64_t list_offset, entries_offset;
	if (!mapped_file_exporting(finder->target, arena, finder->from, "__nptl_rtld_global", &libc,
				   &loader) ||
	    libc.bias->kind == TERM_UNKNOWN ||
	    !member_offset(libc.probed->bin, "_thread_db_rtld_global__dl_tls_dtv_slotinfo_list",
			   &list_offset) ||
	    !member_offset(libc.probed->bin, "_thread_db_dtv_slotinfo_list_slotinfo",
			   &entries_offset))
		return NULL;
	const struct term *list =
		word_at(arena, mapped_file_word(arena, libc, loader.value), list_offset);
	const struct term *entry =
		plus(arena, list, term_with(arena, OP_MULTIPLY, module, 2 * WORD));
	return term_provided(
		arena, term_operation(arena, OP_BELOW, module, word_at(arena, list, 0)),
		word_at(arena, entry, entries_offset),
		"thread-local, in a process with more such libraries than sonde follows");
}

static bool is_for_glibc(const struct tls_finder *finder)
{
	struct bytes names = binary_section_bytes(finder->from->bin, ".dynstr");
	struct mapped_file libc;
	struct linked_symbol symbol;
	return (names.size && memmem(names.at, names.size, "GLIBC_2", strlen("GLIBC_2"))) ||
	       (finder->target->paths->count &&
		mapped_file_exporting(finder->target, finder->arena, finder->from,
				      "__libc_single_threaded", &libc, &symbol));
}

/* glibc's vector has two words for each module, the first being its block or -1. Entry 0 has the
 * vector's generation, and the entry before it the length. `generation` may be NULL. */
static const struct term *module_block(const struct tls_finder *finder, const struct term *module,
				       const struct term *generation)
{
	struct arena *arena = finder->arena;
	if (!is_for_glibc(finder))
		return term_unknown(arena, "thread-local, in a library that does not use glibc");
	const struct term *vector = word_at(arena, term_context(arena, CONTEXT_THREAD_POINTER),
					    finder->from->arch->tls.vector_offset);
	const struct term *block = word_at(
		arena, plus(arena, vector, term_with(arena, OP_MULTIPLY, module, 2 * WORD)), 0);
	const struct term *is_listed = term_operation(
		arena, OP_BELOW, term_offset(arena, module, -1), word_at(arena, vector, -2 * WORD));
	if (generation)
		is_listed = both(
			arena, is_listed,
			term_operation(arena, OP_AT_MOST, generation, word_at(arena, vector, 0)));
	return term_provided(arena, both(arena, is_listed, term_with(arena, OP_GREATER, block, 0)),
			     block, NOT_ALLOCATED);
}

static const struct term *by_descriptor(const struct tls_finder *finder,
					const struct term *argument)
{
	struct arena *arena = finder->arena;
	/* The record has the module's number, the variable's offset, and the generation. */
	const struct term *block = module_block(finder, word_at(arena, argument, 0),
						word_at(arena, argument, 2 * WORD));
	return term_choice(arena, term_with(arena, OP_LESS, argument, LARGEST_STATIC_OFFSET),
			   from_thread(arena, argument),
			   plus(arena, block, word_at(arena, argument, WORD)));
}

static const struct linked_slot *slot_at(struct binary *bin, uint64_t address)
{
	vec_each (slot, binary_linked_slots(bin)) {
		if (slot->address == address)
			return slot;
	}
	return NULL;
}

static int64_t offset_in_block(const struct linked_slot *slot)
{
	return (int64_t)(slot->symbol.value + slot->addend);
}

/* The next word has a variable's offset, if the loader fills it. On ppc64, glibc puts 0 for a
 * module whose block is always there, and counts from the thread pointer instead. */
static const struct term *by_module(const struct tls_finder *finder, struct mapped_file file,
				    const struct linked_slot *slot)
{
	struct arena *arena = finder->arena;
	int64_t bias = file.probed->arch->tls.offset_bias;
	const struct linked_slot *next = slot_at(file.probed->bin, slot->address + WORD);
	const struct term *module = mapped_file_word(arena, file, slot->address);
	const struct term *offset = mapped_file_word(arena, file, slot->address + WORD);
	const struct term *block = module_block(finder, module, generation_of(finder, module));
	if (next)
		block = term_offset(arena, plus(arena, block, offset),
				    bias - offset_in_block(next));
	if (!bias)
		return block;
	return term_choice(arena, module, block,
			   term_offset(arena, from_thread(arena, offset),
				       next ? -offset_in_block(next) : -bias));
}

/* Where the block would start, if the slot's variable lay in it as the file's symbols say. */
static const struct term *block_by_slot(const struct tls_finder *finder, struct mapped_file file,
					const struct linked_slot *slot)
{
	struct arena *arena = finder->arena;
	const struct tls_format *format = &file.probed->arch->tls;
	if (slot->relocation == format->module_relocation)
		return by_module(finder, file, slot);
	const struct term *address =
		slot->relocation == format->offset_relocation
			? from_thread(arena, mapped_file_word(arena, file, slot->address))
			: by_descriptor(finder,
					mapped_file_word(arena, file, slot->address + WORD));
	return term_offset(arena, address, -offset_in_block(slot));
}

/* 0 if it is not about thread-locals. A library with a slot of a higher rank may have its block in
 * place without its thread's vector knowing. */
static unsigned rank_of(const struct tls_format *format, const struct linked_slot *slot)
{
	const uint16_t kinds[] = { format->module_relocation, format->descriptor_relocation,
				   format->offset_relocation };
	for (unsigned i = 0; i < COUNT(kinds); i++) {
		if (kinds[i] && slot->relocation == kinds[i])
			return i + 1;
	}
	return 0;
}

/* Another file's variable may stand in for one that is exported. So a slot with a name serves only
 * for that variable, and is the best for it. */
static const struct linked_slot *slot_for(struct probe_binary *probed, uint64_t offset)
{
	enum { NAMED = 4 };
	const struct linked_slot *best = NULL;
	unsigned best_rank = 0;
	vec_each (slot, binary_linked_slots(probed->bin)) {
		const struct linked_symbol *symbol = &slot->symbol;
		unsigned rank = rank_of(&probed->arch->tls, slot);
		if (rank && symbol->name)
			rank = symbol->is_defined && offset - symbol->value < symbol->size
				       ? rank + NAMED
				       : 0;
		if (rank > best_rank) {
			best = slot;
			best_rank = rank;
		}
	}
	return best;
}

const struct term *thread_local_at(const struct tls_finder *finder, struct mapped_file file,
				   uint64_t offset)
{
	struct arena *arena = finder->arena;
	const struct tls_format *format = &file.probed->arch->tls;
	struct tls_segment segment;
	if (format->side == TLS_UNKNOWN || !binary_tls_segment(file.probed->bin, &segment))
		return term_unknown(
			arena, "thread-local, in a kind of file whose layout sonde does not know");
	/* Processes that run another program may use the same library. */
	if (file.probed == finder->from && binary_is_program(file.probed->bin))
		return from_thread(arena, term_constant(arena, (uint64_t)program_block_offset(
								       format, segment) +
								       offset));
	const struct linked_slot *slot = slot_for(file.probed, offset);
	if (!slot)
		return term_unknown(arena, "thread-local, and no code here leads to it");
	return term_offset(arena, block_by_slot(finder, file, slot), (int64_t)offset);
}

const struct term *thread_local_imported(const struct tls_finder *finder, const char *name)
{
	vec_each (slot, binary_linked_slots(finder->from->bin)) {
		if (rank_of(&finder->from->arch->tls, slot) &&
		    string_equal(slot->symbol.name, name))
			return term_offset(
				finder->arena,
				block_by_slot(finder, mapped_file_own(finder->arena, finder->from),
					      slot),
				(int64_t)slot->symbol.value);
	}
	return NULL;
}
