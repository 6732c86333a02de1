/* Go's strings, slices, maps and interfaces, known by their kinds and by the members that the
 * linker gives them. */
#include "base/words.h"
#include "debuginfo/dynamic_types.h"
#include "debuginfo/go_results.h"
#include "value/content.h"

#define SLOTS 8 /* of a bucket, and of a group */
#define LARGEST_INLINE 128 /* a map holds a larger key or value through a pointer */
#define FIRST_FULL_HASH 5 /* lower ones mark a bucket's slot as empty, or as moved */
#define SAME_SIZE_GROW 3 /* a bit of a map's flags */
#define EMPTY_BITS UINT64_C(0x8080808080808080) /* of a group's control word */
#define STEPS_PER_ITEM 4
#define SPARE_STEPS 1024 /* deleting does not shrink a map */
#define MOST_CASES 64

/* Builds terms over the members of the runtime's structs, and notes if one is missing. */
struct reading {
	const struct value_context *context;
	struct arena *arena;
	bool is_unknown;
};

static struct lvalue member(struct reading *r, struct lvalue whole, const char *path)
{
	struct lvalue part;
	if (whole.type->kind == TYPE_POINTER)
		whole = lvalue_target(r->context, whole);
	if (lvalue_find(r->context, whole, path, &part))
		return part;
	r->is_unknown = true;
	return whole;
}

static const struct term *number(struct reading *r, struct lvalue whole, const char *path)
{
	return lvalue_number(r->context, member(r, whole, path));
}

/* Of an array, or of what a pointer points to. */
static struct lvalue element(struct reading *r, struct lvalue row, const struct term *index)
{
	r->is_unknown |= !row.type->target;
	return row.type->target ? lvalue_step(r->context, lvalue_target(r->context, row), index)
				: row;
}

static const struct term *address_of(struct reading *r, struct lvalue lvalue)
{
	return lvalue_address(r->context, lvalue) ?: term_unknown(r->arena, OPTIMISED_OUT);
}

static const struct term *both(struct arena *arena, const struct term *a, const struct term *b)
{
	return term_make(arena, (struct term){ TERM_AND, .a = a, .b = b });
}

static struct content counted(struct reading *r, struct lvalue whole, bool is_text)
{
	struct lvalue pointer = member(r, whole, is_text ? "str" : "array");
	return content_of_counted(r->context, element(r, pointer, term_constant(r->arena, 0)),
				  number(r, whole, "len"), is_text);
}

/* The header's tag is map<KEY,VALUE>, which tells a pointer that the runtime added. */
static struct lvalue map_part(struct reading *r, const struct type *header, struct lvalue part,
			      bool is_key)
{
	const struct type *target = part.type->kind == TYPE_POINTER ? part.type->target : NULL;
	if (!target || target->size <= LARGEST_INLINE)
		return part;
	/* An array's own name is spelt as in C. */
	const char *name = ends_with(target->name, "]") && target->die.addr
				   ? die_name(&target->die) ?: ""
				   : target->name;
	bool is_added = is_key ? starts_with(strchr(header->tag, '<') + 1,
					     arena_printf(r->arena, "%s,", name))
			       : ends_with(header->tag, arena_printf(r->arena, ",%s>", name));
	return is_added ? lvalue_target(r->context, part) : part;
}

static struct content map_of(struct reading *r, struct lvalue map, const char *count)
{
	struct arena *arena = r->arena;
	return (struct content){ CONTENT_WALK,
				 term_choice(arena, lvalue_number(r->context, map),
					     number(r, map, count), term_constant(arena, 0)),
				 .walk = ARENA_NEW(arena, struct walk),
				 .steps_per_item = STEPS_PER_ITEM, .spare_steps = SPARE_STEPS };
}

/* The buckets come first, then those that a growing map has yet to empty. Null past them. */
static const struct term *bucket_at(struct reading *r, struct lvalue map, const struct term *index)
{
	struct arena *arena = r->arena;
	struct lvalue old = member(r, map, "oldbuckets");
	const struct term *count =
		term_operation(arena, OP_SHIFT_LEFT, term_constant(arena, 1), number(r, map, "B"));
	const struct term *has_doubled = term_with(
		arena, OP_EQUAL, term_bits(arena, number(r, map, "flags"), SAME_SIZE_GROW, 1), 0);
	const struct term *old_index = term_operation(arena, OP_SUBTRACT, index, count);
	const struct term *is_old =
		both(arena, lvalue_number(r->context, old),
		     term_operation(arena, OP_BELOW, old_index,
				    term_operation(arena, OP_SHIFT_RIGHT, count, has_doubled)));
	return term_choice(arena, term_operation(arena, OP_BELOW, index, count),
			   address_of(r, element(r, member(r, map, "buckets"), index)),
			   term_choice(arena, is_old, address_of(r, element(r, old, old_index)),
				       term_constant(arena, 0)));
}

/* Up to Go 1.23: chains of buckets. A hash of 0 says that the rest of the chain is empty. */
static struct content bucket_map(struct reading *r, struct lvalue map)
{
	struct arena *arena = r->arena;
	struct content content = map_of(r, map, "count");
	struct walk *walk = content.walk;
	const struct term *index = term_cursor(arena, walk, 0), *at = term_cursor(arena, walk, 1);
	const struct term *slot = term_cursor(arena, walk, 2), *left = term_cursor(arena, walk, 3);
	const struct term *zero = term_constant(arena, 0);
	struct lvalue bucket = lvalue_of_number(r->context, member(r, map, "buckets").type, at);
	const struct term *hash =
		lvalue_number(r->context, element(r, member(r, bucket, "tophash"), slot));
	const struct term *stays = both(arena, hash, term_with(arena, OP_BELOW, slot, SLOTS - 1));
	const struct term *in_chain = term_choice(
		arena, stays, at, term_choice(arena, hash, number(r, bucket, "overflow"), zero));
	const struct term *next_index = term_offset(arena, index, 1);
	const struct term *is_full = term_with(arena, OP_AT_LEAST, hash, FIRST_FULL_HASH);
	*walk = (struct walk){
		.state_count = 4,
		.start = { zero, bucket_at(r, map, zero), zero, content.length },
		.next = { term_choice(arena, in_chain, index, next_index),
			  term_choice(arena, in_chain, in_chain, bucket_at(r, map, next_index)),
			  term_choice(arena, stays, term_offset(arena, slot, 1), zero),
			  term_operation(arena, OP_SUBTRACT, left, is_full) },
		.goes_on = both(arena, left, at),
		.has_item = is_full,
	};
	const struct type *header = map.type->target;
	content.key = map_part(r, header, element(r, member(r, bucket, "keys"), slot), true);
	content.item = map_part(r, header, element(r, member(r, bucket, "values"), slot), false);
	return content;
}

/* Where a walk enters a table of a map's directory. */
struct table_start {
	const struct term *next_index; /* a table may fill several entries */
	const struct term *slots;
	struct lvalue groups; /* a pointer */
};

static struct table_start table_at(struct reading *r, struct lvalue map, const struct term *index)
{
	struct arena *arena = r->arena;
	struct lvalue table = element(r, member(r, map, "dirPtr"), index);
	const struct term *entries =
		term_operation(arena, OP_SHIFT_LEFT, term_constant(arena, 1),
			       term_operation(arena, OP_SUBTRACT, number(r, map, "globalDepth"),
					      number(r, table, "localDepth")));
	const struct term *groups = term_offset(arena, number(r, table, "groups.lengthMask"), 1);
	return (struct table_start){ term_operation(arena, OP_ADD, index, entries),
				     term_with(arena, OP_MULTIPLY, groups, SLOTS),
				     member(r, table, "groups.data") };
}

/* Since Go 1.24: a directory of tables of groups. A small map is one group, in the directory's
 * place. A table grows all at once. */
static struct content swiss_map(struct reading *r, struct lvalue map)
{
	const struct value_context *context = r->context;
	struct arena *arena = r->arena;
	struct content content = map_of(r, map, "used");
	struct walk *walk = content.walk;
	const struct term *index = term_cursor(arena, walk, 0), *at = term_cursor(arena, walk, 1);
	const struct term *slots = term_cursor(arena, walk, 2), *left = term_cursor(arena, walk, 3);
	const struct term *zero = term_constant(arena, 0), *entries = number(r, map, "dirLen");
	struct table_start first = table_at(r, map, zero), next = table_at(r, map, index);
	struct lvalue group = lvalue_of_number(context, first.groups.type, at);
	const struct term *slot = term_with(
		arena, OP_AND, term_operation(arena, OP_SUBTRACT, zero, slots), SLOTS - 1);
	/* A bit for this slot and each later one of the group, if it is full. */
	const struct term *full = term_operation(
		arena, OP_SHIFT_RIGHT,
		term_with(arena, OP_AND,
			  term_with(arena, OP_XOR, number(r, group, "ctrl"), EMPTY_BITS),
			  EMPTY_BITS),
		term_with(arena, OP_MULTIPLY, slot, 8));
	const struct term *is_full = term_bits(arena, full, 7, 1);
	const struct term *stays = term_with(arena, OP_SHIFT_RIGHT, full, 8);
	const struct term *fewer = term_offset(arena, slots, -1);
	const struct term *rest =
		term_choice(arena, stays, fewer, term_with(arena, OP_AND, fewer, -(uint64_t)SLOTS));
	const struct term *next_group = term_choice(
		arena, stays, at, address_of(r, element(r, group, term_constant(arena, 1))));
	const struct term *enters = both(arena, term_with(arena, OP_EQUAL, rest, 0),
					 term_operation(arena, OP_BELOW, index, entries));
	*walk = (struct walk){
		.state_count = 4,
		.start = { term_choice(arena, entries, first.next_index, zero),
			   term_choice(arena, entries, lvalue_number(context, first.groups),
				       number(r, map, "dirPtr")),
			   term_choice(arena, entries, first.slots, term_constant(arena, SLOTS)),
			   content.length },
		.next = { term_choice(arena, enters, next.next_index, index),
			  term_choice(arena, enters, lvalue_number(context, next.groups),
				      next_group),
			  term_choice(arena, enters, next.slots, rest),
			  term_operation(arena, OP_SUBTRACT, left, is_full) },
		.goes_on = both(arena, left, slots),
		.has_item = is_full,
	};
	struct lvalue pair = element(r, member(r, group, "slots"), slot);
	content.key = map_part(r, map.type->target, member(r, pair, "key"), true);
	content.item = map_part(r, map.type->target, member(r, pair, "elem"), false);
	return content;
}

/* Lower is likelier to be what an interface holds. */
enum likelihood { COMMON, OF_MAIN, EXPORTED, UNEXPORTED, INTERNAL, LIKELIHOODS };

static enum likelihood likelihood_of(const struct dynamic_type *type)
{
	static const char *const common[] = {
		"*errors.errorString",
		"*fmt.wrapError",
		"*fmt.wrapErrors",
		"*fs.PathError",
		"syscall.Errno",
		"string",
		"int",
		"bool",
		"float64",
		"int64",
		"uint64",
		"int32",
		"uint32",
		"uint",
		"uint8",
		"float32",
		"[]string",
		"[]int",
		"[]uint8",
		"[]interface {}",
		"map[string]interface {}",
	};
	for (size_t i = 0; i < COUNT(common); i++) {
		if (strcmp(type->name, common[i]) == 0)
			return COMMON;
	}
	const char *path = die_name(&type->die) ?: "", *dot = strrchr(path, '.');
	path += *path == '*';
	if (starts_with(path, "main."))
		return OF_MAIN;
	if (starts_with(path, "internal/") || starts_with(path, "runtime") || !dot)
		return INTERNAL;
	return dot[1] >= 'A' && dot[1] <= 'Z' ? EXPORTED : UNEXPORTED;
}

/* An error that only keeps its message stands for that. */
static void show_as_message(struct reading *r, const char *name, struct lvalue *held)
{
	bool is_wrapper =
		strcmp(name, "*fmt.wrapError") == 0 || strcmp(name, "*fmt.wrapErrors") == 0;
	struct content message = { CONTENT_INNER };
	if ((is_wrapper || strcmp(name, "*errors.errorString") == 0) &&
	    lvalue_find(r->context, *held, is_wrapper ? "msg" : "s", &message.item))
		held->content = ARENA_COPY(r->arena, &message, 1);
}

static struct lvalue held_as(struct reading *r, const struct dynamic_type *dynamic,
			     const struct term *data)
{
	struct type *type = type_of_dynamic(r->context->types, dynamic);
	if (!dynamic->is_direct)
		return lvalue_in_memory(r->context, type, data);
	if (type->kind != TYPE_POINTER || !type_is_aggregate(type->target) ||
	    die_tag(&dynamic->die) != DW_TAG_pointer_type)
		return lvalue_of_number(r->context, type, data);
	struct lvalue held = lvalue_in_memory(r->context, type->target, data);
	show_as_message(r, dynamic->name, &held);
	return held;
}

/* Any type by its name alone, and the pointer to its value. */
static struct lvalue named_pointer(const struct value_context *context, const struct term *name,
				   struct lvalue data)
{
	struct content pair = { CONTENT_TUPLE }, text = { CONTENT_TEXT, .text = name };
	content_add_part(context, &pair, (struct content_part){ lvalue_of_content(context, text) });
	content_add_part(context, &pair, (struct content_part){ data });
	return lvalue_of_content(context, pair);
}

static const struct term *name_in_memory(struct reading *r, const struct term *record)
{
	struct arena *arena = r->arena;
	const struct dynamic_types *all = go_runtime_types(r->context->types);
	int64_t word = r->context->arch->word_size;
	const struct term *start = term_address(arena, all->start);
	const struct term *name = term_operation(
		arena, OP_ADD, start,
		term_load(arena, term_offset(arena, record, GO_TYPE_NAME(word)), 32));
	name = term_provided(arena,
			     term_with(arena, OP_BELOW,
				       term_operation(arena, OP_SUBTRACT, record, start),
				       all->end - all->start),
			     name, "of a type that was made at run time");
	const struct term *size = term_load(arena, term_offset(arena, name, 1), 8);
	const struct term *star = term_bits(
		arena, term_load(arena, term_offset(arena, record, GO_TYPE_FLAGS(word)), 8),
		GO_EXTRA_STAR_BIT, 1);
	struct lvalue first =
		lvalue_in_memory(r->context, type_new_character(r->context->types),
				 term_operation(arena, OP_ADD, term_offset(arena, name, 2), star));
	size = term_provided(arena, term_with(arena, OP_AT_MOST, size, INT8_MAX),
			     term_operation(arena, OP_SUBTRACT, size, star),
			     "of a type with a very long name");
	return content_of_counted(r->context, first, size, true).text;
}

static void add_cases(struct reading *r, struct lvalue interface, const struct term *record,
		      struct content *choice)
{
	struct types *types = r->context->types;
	const struct dynamic_types *all = go_runtime_types(types);
	bool has_methods = strcmp(interface.type->tag, "runtime.iface") == 0;
	AUTO(numbers) candidates = { 0 };
	if (has_methods)
		go_implementers(types, interface.type->name, &candidates);
	for (size_t i = 0; !has_methods && i < all->count; i++)
		vec_push(&candidates, i);
	const struct term *data = number(r, interface, "data");
	for (enum likelihood rank = 0; rank < (has_methods ? LIKELIHOODS : EXPORTED); rank++) {
		vec_each (position, &candidates) {
			const struct dynamic_type *type = &all->at[*position];
			if (choice->parts.count > MOST_CASES || likelihood_of(type) != rank)
				continue;
			const struct term *guard = term_operation(
				r->arena, OP_EQUAL, record, term_address(r->arena, type->address));
			content_add_part(
				r->context, choice,
				(struct content_part){ held_as(r, type, data), type->name, guard });
			choice->type_name = term_choice(
				r->arena, guard, term_literal(r->arena, string_bytes(type->name)),
				choice->type_name);
		}
	}
}

/* An interface with methods points to a table, whose second word points to the type's record. */
static struct content interface_of(struct reading *r, struct lvalue interface, const char *first)
{
	struct arena *arena = r->arena;
	unsigned word = r->context->arch->word_size;
	const struct term *pointer = number(r, interface, first), *record = pointer;
	if (strcmp(first, "tab") == 0)
		record = term_choice(arena, pointer,
				     term_load(arena, term_offset(arena, pointer, word), 8 * word),
				     pointer);
	struct content choice = { CONTENT_CHOICE, .is_open_ended = true };
	r->is_unknown |= !go_runtime_types(r->context->types)->count;
	if (r->is_unknown)
		return choice;
	choice.type_name = term_choice(arena, pointer, name_in_memory(r, record),
				       term_literal(arena, string_bytes("nil")));
	content_add_part(r->context, &choice,
			 (struct content_part){ .name = "nil",
						.guard = term_with(arena, OP_EQUAL, pointer, 0) });
	add_cases(r, interface, record, &choice);
	content_add_part(r->context, &choice,
			 (struct content_part){ named_pointer(r->context, choice.type_name,
							      member(r, interface, "data")),
						"another" });
	return choice;
}

static struct content results_of(const struct value_context *context, struct lvalue results)
{
	struct content tuple = { CONTENT_TUPLE, .is_in_json_v1 = true };
	vec_each (result, &results.type->members)
		content_add_part(context, &tuple,
				 (struct content_part){ lvalue_member(context, results, result) });
	return tuple;
}

bool go_content(const struct value_context *context, struct lvalue lvalue, struct content *out)
{
	struct reading r = { context, context->arena };
	const struct type *type = lvalue.type;
	const char *tag = type->tag ?: "";
	const char *header = type->kind == TYPE_POINTER ? type->target->tag ?: "" : "";
	unsigned kind = type->kind == TYPE_STRUCT ? go_kind_of(type) : 0;
	if (kind == GO_KIND_STRING || kind == GO_KIND_SLICE)
		*out = counted(&r, lvalue, kind == GO_KIND_STRING);
	else if (starts_with(header, "hash<"))
		*out = bucket_map(&r, lvalue);
	else if (starts_with(header, "map<"))
		*out = swiss_map(&r, lvalue);
	else if (strcmp(tag, "runtime.iface") == 0)
		*out = interface_of(&r, lvalue, "tab");
	else if (strcmp(tag, "runtime.eface") == 0)
		*out = interface_of(&r, lvalue, "_type");
	else if (strcmp(tag, GO_RESULTS_TAG) == 0)
		*out = results_of(context, lvalue);
	else
		return false;
	return !r.is_unknown;
}
