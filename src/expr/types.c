/* The types that casts and sizeof name. C's own need no debug info. */
#include "base/words.h"
#include "expr/operands.h"

static const struct basic_type {
	const char *names[3];
	enum type_kind kind;
	unsigned size; /* 0 for a word */
	bool is_signed;
} basic_types[] = {
	{ { "bool", "_Bool" }, TYPE_BOOL, 1 },
	{ { "float" }, TYPE_FLOAT, 4 },
	{ { "double" }, TYPE_FLOAT, 8 },
	{ { "size_t", "uintptr_t", "usize" }, TYPE_INTEGER },
	{ { "ssize_t", "intptr_t", "isize" }, TYPE_INTEGER, .is_signed = true },
	{ { "uint8_t", "u8" }, TYPE_INTEGER, 1 },
	{ { "uint16_t", "u16" }, TYPE_INTEGER, 2 },
	{ { "uint32_t", "u32" }, TYPE_INTEGER, 4 },
	{ { "uint64_t", "u64" }, TYPE_INTEGER, 8 },
	{ { "int8_t", "s8", "i8" }, TYPE_INTEGER, 1, .is_signed = true },
	{ { "int16_t", "s16", "i16" }, TYPE_INTEGER, 2, .is_signed = true },
	{ { "int32_t", "s32", "i32" }, TYPE_INTEGER, 4, .is_signed = true },
	{ { "int64_t", "s64", "i64" }, TYPE_INTEGER, 8, .is_signed = true },
};

static const struct basic_type *basic_type_named(const char *name)
{
	for (size_t i = 0; i < COUNT(basic_types); i++) {
		for (size_t j = 0; j < COUNT(basic_types[i].names); j++) {
			if (string_equal(basic_types[i].names[j], name))
				return &basic_types[i];
		}
	}
	return NULL;
}

/* NULL unless it is one of C's. */
static struct type *make_basic(const struct value_context *context, const char *name)
{
	if (strcmp(name, "char") == 0) {
		struct type *character = type_new_character(context->types);
		character->is_signed = context->arch->has_signed_char;
		return character;
	}
	const struct basic_type *basic = basic_type_named(name);
	if (!basic)
		return NULL;
	struct type *type = type_new(context->types, basic->kind, name,
				     basic->size ?: context->types->word_size);
	type->is_signed = basic->is_signed;
	type->is_text_byte = basic->kind == TYPE_INTEGER && basic->size == 1;
	return type;
}

static struct error *find_type(struct binder *binder, const char *name, struct type **out)
{
	if (strcmp(name, "void") == 0) {
		*out = type_new(binder->context.types, TYPE_OPAQUE, "void", 0);
		return NULL;
	}
	AUTO(error) *err = binder->resolver->type(binder->resolver, name, out);
	if (err && err->kind == ERR_NOT_FOUND)
		*out = make_basic(&binder->context, name);
	return err && (err->kind != ERR_NOT_FOUND || !*out) ? TAKE(err) : NULL;
}

struct error *bind_type(struct binder *binder, struct type_name name, struct type **out)
{
	struct error *err = find_type(binder, name.name, out);
	binder->missing_type = err && err->kind == ERR_NOT_FOUND ? name.name : NULL;
	TRY(err);
	while (name.stars--)
		*out = type_new_pointer(binder->context.types, *out);
	return NULL;
}

struct error *bind_sizeof(struct binder *binder, const struct expr *expr, struct operand *out)
{
	struct type *type = NULL;
	AUTO(error) *err = expr->a ? bind_referred(binder, expr->a, out)
				   : bind_type(binder, expr->type, &type);
	if (err && (!expr->a || expr->a->kind != EXPR_NAME ||
		    !error_tolerate(bind_type(binder, (struct type_name){ expr->a->name }, &type))))
		return TAKE(err);
	type = type_complete(type ?: out->lvalue.type);
	if (!type->size && (type->is_declaration || !type_is_aggregate(type)))
		return bind_refusal(binder, expr, "is not known: the debug info gives %s no size",
				    type->name);
	struct types *types = binder->context.types;
	*out = operand_of(binder, type_new_integer(types, types->word_size, false),
			  term_constant(binder->context.arena, type->size), MOMENT_ANY);
	return NULL;
}
