#include "probe/other_files.h"

#include <dlfcn.h>

#include "base/cursor.h"
#include "base/words.h"
#include "probe/probe_binaries.h"

#define MAX_WITNESSES 3
#define SMALLEST_PAGE_MASK 4095
#define NOTE_HEADER_SIZE 16

struct mapped_file mapped_file_own(struct arena *arena, struct probe_binary *probed)
{
	return (struct mapped_file){ probed, term_address(arena, 0) };
}

const struct term *mapped_file_word(struct arena *arena, struct mapped_file file, uint64_t address)
{
	return term_load(arena, term_offset(arena, file.bias, (int64_t)address),
			 8U * file.probed->arch->word_size);
}

/* A word that sets this build apart: the start of its id, or else the end of its symbols. */
static uint64_t distinctive_address(struct binary *bin)
{
	struct section section = { 0 };
	if (binary_section_named(bin, ".note.gnu.build-id", &section))
		return section.address + NOTE_HEADER_SIZE;
	binary_section_named(bin, ".dynsym", &section);
	return section.address + section.size - 2 * (uint64_t)binary_arch(bin)->word_size;
}

/* A slot may be unbound yet, or bound to another file's function of that name. */
static const struct term *is_there(struct arena *arena, struct mapped_file file)
{
	struct binary *bin = file.probed->bin;
	uint64_t address = distinctive_address(bin);
	struct cursor c = cursor_over(binary_bytes_at(bin, address), binary_is_swapped(bin));
	const struct term *rest = term_with(arena, OP_AND, file.bias, SMALLEST_PAGE_MASK);
	return term_make(
		arena,
		(struct term){ TERM_AND, .a = term_with(arena, OP_EQUAL, rest, 0),
			       .b = term_with(arena, OP_EQUAL,
					      mapped_file_word(arena, file, address),
					      cursor_unsigned(&c, file.probed->arch->word_size)) });
}

/* Appends the bias of `other` as each of a few slots would have it. */
static void add_witnesses(struct arena *arena, struct probe_binary *from,
			  struct probe_binary *other, bool lazy, struct terms *out)
{
	vec_each (slot, binary_linked_slots(from->bin)) {
		AUTO(numbers) addresses = { 0 };
		if (out->count == MAX_WITNESSES)
			return;
		if (slot->may_be_lazy != lazy || !slot->symbol.name || slot->symbol.is_defined ||
		    slot->addend ||
		    binary_find_export(other->bin, slot->symbol.name, &addresses) !=
			    EXPORT_FUNCTION)
			continue;
		numbers_sort_unique(&addresses);
		if (addresses.count == 1)
			vec_push_in(arena, out,
				    term_with(arena, OP_SUBTRACT,
					      mapped_file_word(arena, mapped_file_own(arena, from),
							       slot->address),
					      addresses.at[0]));
	}
}

static struct mapped_file seen_from(struct arena *arena, struct probe_binary *from,
				    struct probe_binary *other)
{
	const struct build_id *id = binary_build_id(other->bin);
	if (other == from || (id->size && build_id_equal(id, binary_build_id(from->bin))))
		return mapped_file_own(arena, from);
	struct terms biases = { 0 };
	add_witnesses(arena, from, other, false, &biases);
	add_witnesses(arena, from, other, true, &biases);
	const struct term *bias = term_unknown(
		arena, arena_printf(arena, "in %s, to which no bound link leads from here",
				    path_base(other->name)));
	for (size_t i = biases.count; i--;)
		bias = term_choice(arena,
				   is_there(arena, (struct mapped_file){ other, biases.at[i] }),
				   biases.at[i], bias);
	return (struct mapped_file){ other, bias };
}

static const char *own_c_library(void)
{
	Dl_info info;
	return dladdr(dlsym(RTLD_DEFAULT, "__errno_location"), &info) ? info.dli_fname : NULL;
}

bool mapped_file_exporting(const struct target_files *target, struct arena *arena,
			   struct probe_binary *from, const char *name, struct mapped_file *file,
			   struct linked_symbol *symbol)
{
	if (binary_exported_variable(from->bin, name, symbol)) {
		*file = mapped_file_own(arena, from);
		return true;
	}
	for (size_t i = 0; i < MAX(target->paths->count, 1); i++) {
		const char *path = target->paths->count ? target->paths->at[i] : own_c_library();
		struct probe_binary *other;
		if (path &&
		    error_tolerate(probe_binaries_get(target->binaries, path, NULL, &other)) &&
		    other->arch == from->arch &&
		    binary_exported_variable(other->bin, name, symbol)) {
			*file = seen_from(arena, from, other);
			return true;
		}
	}
	return false;
}
