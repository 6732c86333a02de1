/* See src/cmd/compile/abi-internal.md in Go's source. */
#include "debuginfo/go_results.h"

#include "base/words.h"
#include "binary/go_table.h"

#define MAX_DEPTH 16
#define MAX_PARTS 256
#define FLOAT_REGISTERS 12 /* the fewest that any architecture has */
#define NOT_FOUND_ON_STACK "returned at a place on the stack that the debug info does not give"

struct assignment {
	struct arena *arena;
	const struct arch *arch;
	struct location *location;
	uint64_t size; /* of the pieces so far */
	size_t integers, floats, parts;
	bool is_in_doubt;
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
	assignment->is_in_doubt |= depth > MAX_DEPTH || ++assignment->parts > MAX_PARTS ||
				   offset < assignment->size || type->kind == TYPE_OPAQUE;
	if (assignment->is_in_doubt)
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
		assignment->is_in_doubt |= ++assignment->floats > FLOAT_REGISTERS;
		return true;
	}
	if (type->size > assignment->arch->word_size || assignment->integers == go->result_count)
		return false;
	add_piece(assignment, offset, type->size,
		  term_register(assignment->arena, go->results[assignment->integers++]));
	return true;
}

static uint64_t alignment_of(struct type *type, unsigned depth, size_t *parts)
{
	uint64_t word = type->owner->word_size, alignment = 1;
	if (depth > MAX_DEPTH || ++*parts > MAX_PARTS)
		return word;
	if (type->kind == TYPE_ARRAY)
		return alignment_of(type->target, depth + 1, parts);
	if (!type_is_aggregate(type))
		return MAX(MIN(type->size, word), 1);
	vec_each (member, &type_complete(type)->members)
		alignment = MAX(alignment, alignment_of(member->type, depth + 1, parts));
	return alignment;
}

/* Gives the offset of the room that it takes at the end of `*area`. */
static uint64_t take_room(uint64_t *area, struct type *type)
{
	uint64_t offset = ROUND_UP(*area, alignment_of(type, 0, &(size_t){ 0 }));
	*area = offset + type->size;
	return offset;
}

/* An argument or a result goes whole into registers, or not at all. */
static bool fits_registers(struct assignment *assignment, struct type *type, uint64_t offset)
{
	struct assignment before = *assignment;
	size_t pieces = assignment->location->count;
	if (type->size && assign_registers(assignment, type, offset, 0))
		return true;
	before.is_in_doubt = assignment->is_in_doubt;
	*assignment = before;
	assignment->location->count = pieces;
	return false;
}

static bool uses_registers(const struct die *function)
{
	struct die unit;
	const char *producer = die_unit(function, &unit) ? die_string(&unit, DW_AT_producer) : NULL;
	return strstr(producer ?: "", "regabi");
}

/* The function's part of its caller's frame has arguments, results, and room to spill the arguments
 * that came in registers. The debug info may lack an argument, so it is believed only if it adds up
 * to the size that the runtime's table gives. */
static bool find_results_area(struct program *program, struct arena *arena,
			      const struct die *function, uint64_t results_size, uint64_t *out)
{
	const struct arch *arch = binary_arch(program->bin);
	struct go_table table = go_table_of(program->bin);
	struct instance instance;
	struct go_function entry;
	if (!instance_of(program, function, function, &instance) ||
	    !go_function_at(&table, instance.entry, &entry) || entry.arguments_size < results_size)
		return false;
	uint64_t word = arch->word_size, arguments = 0, spills = 0;
	*out = ROUND_UP((uint64_t)entry.arguments_size, word) - ROUND_UP(results_size, word);
	if (!uses_registers(function))
		return true;
	struct assignment assignment = { arena, arch, ARENA_NEW(arena, struct location) };
	die_each_child (child, function) {
		if (die_tag(&child) != DW_TAG_formal_parameter || is_go_result(&child))
			continue;
		struct type *type = type_of_entry(&program->types, &child);
		take_room(fits_registers(&assignment, type, assignment.size) ? &spills : &arguments,
			  type);
	}
	*out -= ROUND_UP(spills, word);
	return !assignment.is_in_doubt && *out == ROUND_UP(arguments, word);
}

static const struct location *locate(struct program *program, struct arena *arena,
				     const struct die *function, const struct members *results)
{
	const struct arch *arch = binary_arch(program->bin);
	struct assignment assignment = { arena, arch, ARENA_NEW(arena, struct location) };
	const struct term *sp = term_register(arena, arch->sp);
	uint64_t size = 0, start;
	vec_each (result, results) {
		uint64_t offset = result->offset / 8, end = offset + result->type->size;
		if (!uses_registers(function) ||
		    !fits_registers(&assignment, result->type, offset)) {
			add_piece(&assignment, offset, result->type->size,
				  term_offset(arena, sp, (int64_t)take_room(&size, result->type)));
			vec_last(assignment.location)->kind = PIECE_MEMORY;
		}
		if (assignment.is_in_doubt)
			return location_unknown(arena,
						"returned in a way that its type does not settle");
		if (assignment.size < end)
			add_piece(&assignment, assignment.size, end - assignment.size,
				  term_unknown(arena, "padding"));
	}
	bool is_found = size && find_results_area(program, arena, function, size, &start);
	vec_each (piece, assignment.location) {
		if (piece->kind == PIECE_MEMORY && is_found)
			piece->term = term_offset(arena, piece->term,
						  (int64_t)start + arch->go.first_stack_argument);
		else if (piece->kind == PIECE_MEMORY)
			*piece = (struct piece){ PIECE_VALUE, piece->bits,
						 term_unknown(arena, NOT_FOUND_ON_STACK) };
	}
	return assignment.location;
}

void go_result_find(struct program *program, struct arena *arena, const struct die *function,
		    struct prototype *prototype)
{
	struct types *types = &program->types;
	struct type *all = type_new(types, TYPE_STRUCT, GO_RESULTS_TAG, 0);
	all->tag = all->name;
	all->language = LANGUAGE_GO;
	die_each_child (child, function) {
		if (!is_go_result(&child))
			continue;
		struct member result = { die_name(&child) ?: "_" };
		/* A function that defers a call may list a result twice. */
		if (strcmp(result.name, "_") != 0 && type_find_member(all, result.name, &result))
			continue;
		result.type = type_of_entry(types, &child);
		result.offset = 8 * take_room(&all->size, result.type);
		vec_push_in(&types->arena, &all->members, result);
	}
	if (!all->members.count)
		return;
	prototype->result = all->members.count == 1 ? all->members.at->type : all;
	prototype->result_name = all->members.count == 1 ? all->members.at->name : NULL;
	prototype->result_location = locate(program, arena, function, &all->members);
}
