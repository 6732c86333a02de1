/* See src/cmd/compile/abi-internal.md in Go's source. */
#include "debuginfo/go_results.h"

#include "base/words.h"
#include "binary/go_table.h"

#define MAX_DEPTH 16
#define MAX_PARTS 256
#define FLOAT_REGISTERS 12 /* the fewest that any architecture has */

struct assignment {
	struct arena *arena;
	const struct arch *arch;
	struct location *location;
	uint64_t size; /* of the pieces so far */
	size_t integers, floats, parts;
};

static void add_piece(struct assignment *assignment, uint64_t offset, uint64_t size,
		      const struct term *value)
{
	struct arena *arena = assignment->arena;
	if (offset > assignment->size)
		vec_push_in(arena, assignment->location,
			    (struct piece){ PIECE_VALUE, 8 * (offset - assignment->size),
					    term_unknown(arena, "padding") });
	vec_push_in(arena, assignment->location, (struct piece){ PIECE_VALUE, 8 * size, value });
	assignment->size = offset + size;
}

/* Each field takes a register of its own. False if the value goes on the stack instead. */
static bool assign_registers(struct assignment *assignment, struct type *type, uint64_t offset,
			     unsigned depth)
{
	const struct go_convention *go = &assignment->arch->go;
	if (!type_complete(type)->size)
		return true;
	if (depth > MAX_DEPTH || ++assignment->parts > MAX_PARTS || offset < assignment->size)
		return false;
	if (type->kind == TYPE_ARRAY)
		return type->count == 1 &&
		       assign_registers(assignment, type->target, offset, depth + 1);
	if (type_is_aggregate(type)) {
		vec_each (member, &type->members) {
			if (!assign_registers(assignment, member->type, offset + member->offset / 8,
					      depth + 1))
				return false;
		}
		return true;
	}
	if (type->kind == TYPE_FLOAT) {
		add_piece(assignment, offset, type->size,
			  term_unknown(assignment->arena, IN_FLOAT_REGISTER));
		return ++assignment->floats <= FLOAT_REGISTERS;
	}
	if (type->kind == TYPE_OPAQUE || type->size > assignment->arch->word_size ||
	    assignment->integers == go->result_count)
		return false;
	add_piece(assignment, offset, type->size,
		  term_register(assignment->arena, go->results[assignment->integers++]));
	return true;
}

/* Without registers, results end the function's part of its caller's frame. */
static const struct location *on_stack(struct program *program, struct arena *arena,
				       const struct die *function, const struct type *type)
{
	const struct arch *arch = binary_arch(program->bin);
	struct go_table table = go_table_of(program->bin);
	struct instance instance;
	struct go_function entry;
	if (!instance_of(program, function, function, &instance) ||
	    !go_function_at(&table, instance.entry, &entry) || entry.arguments_size < type->size)
		return NULL;
	uint64_t offset = ROUND_UP((uint64_t)entry.arguments_size, arch->word_size) -
			  ROUND_UP(type->size, arch->word_size);
	return location_in_memory(arena,
				  term_offset(arena, term_register(arena, arch->sp),
					      (int64_t)offset + arch->go.first_stack_argument));
}

static const struct location *locate(struct program *program, struct arena *arena,
				     const struct die *function, struct type *type)
{
	struct die unit;
	const char *producer = die_unit(function, &unit) ? die_string(&unit, DW_AT_producer) : NULL;
	if (!strstr(producer ?: "", "regabi"))
		return on_stack(program, arena, function, type);
	struct assignment assignment = { arena, binary_arch(program->bin),
					 ARENA_NEW(arena, struct location) };
	if (!assign_registers(&assignment, type, 0, 0))
		return NULL;
	if (assignment.size < type->size)
		add_piece(&assignment, assignment.size, type->size - assignment.size,
			  term_unknown(arena, "padding"));
	return assignment.location;
}

void go_result_find(struct program *program, struct arena *arena, const struct die *function,
		    struct prototype *prototype)
{
	struct die first = { 0 };
	bool has_several = false;
	die_each_child (child, function) {
		if (die_tag(&child) != DW_TAG_formal_parameter ||
		    !die_flag(&child, DW_AT_variable_parameter))
			continue;
		if (!first.addr)
			first = child;
		/* A function that defers a call may list a result twice. */
		has_several |= !string_equal(die_name(&first), die_name(&child));
	}
	if (!first.addr)
		return;
	prototype->result = type_of_entry(&program->types, &first);
	prototype->result_location =
		has_several ? location_unknown(arena, "one of several results")
			    : locate(program, arena, function, prototype->result)
				      ?: location_unknown(arena, "returned at a place on the stack that the debug info does not give");
}
