/* Rust's enums with fields. Which variant a hit holds is not known beforehand, so all are fetched.
 * Their fields are planned last, the shallow ones first, so that they crowd out no other value. */
#include "capture/shape.h"

static const struct term *discriminant_of(const struct lookup *lookup, struct lvalue whole)
{
	const struct member *member = &whole.type->discriminant;
	return member->type ? lvalue_number(lookup, lvalue_member(lookup, whole, member))
			    : term_constant(lookup->arena, 0);
}

struct shape *shape_of_variants(struct shaping *shaping, struct lvalue lvalue, unsigned level)
{
	struct arena *arena = shaping->lookup->arena;
	struct shape *shape = ARENA_NEW(arena, struct shape);
	*shape = (struct shape){
		SHAPE_VARIANT,
		{ VALUE_ENUM, .items = ARENA_NEW(arena, struct value) },
		lvalue.type,
		.number = capture_term(shaping->capture, discriminant_of(shaping->lookup, lvalue),
				       false),
	};
	vec_each (variant, &lvalue.type->variants) {
		struct shape *fields = NULL;
		if (type_complete(variant->member.type)->members.count) {
			fields = shape_fixed(arena, (struct value){ VALUE_LIST, .is_cut = true });
			vec_push_in(
				arena, shaping->unplanned,
				(struct unplanned_fields){
					{ shaping->lookup->probed, arena, shaping->lookup->site },
					shaping->capture,
					lvalue_member(shaping->lookup, lvalue, &variant->member),
					level,
					shaping->open_lists,
					fields });
		}
		vec_push_in(arena, &shape->parts, fields);
	}
	shaping->made += 1 + shape->parts.count;
	return shape;
}

static bool is_tuple(const struct type *type)
{
	const char *first = type->members.at->name;
	return first && strcmp(first, "__0") == 0;
}

void shape_plan_fields(struct unplanned *unplanned, unsigned depth)
{
	struct shaping shaping = { .depth = depth, .unplanned = unplanned };
	for (size_t i = 0; i < unplanned->count && shaping.made < MAX_SHAPES; i++) {
		struct unplanned_fields next = unplanned->at[i]; /* the list may move */
		shaping.lookup = &next.lookup;
		shaping.capture = next.capture;
		shaping.open_lists = next.open_lists;
		*next.shape = *shape_of_members(&shaping, next.lvalue, next.level);
		if (is_tuple(next.lvalue.type))
			next.shape->value.kind = VALUE_LIST;
	}
	unplanned->count = 0;
}
