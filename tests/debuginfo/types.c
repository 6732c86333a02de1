#include "debuginfo/types.h"

#include <unistd.h>

#include "base/words.h"
#include "debuginfo/scope.h"
#include "unit.h"

struct built {
	struct binary *bin;
	struct program program;
};

static void built_drop(struct built *built)
{
	program_drop(&built->program);
	binary_free(built->bin);
}

/* The commands run in an empty folder, find the sources in $P, and make ./app. */
static void build(const char *commands, struct built *out)
{
	char folder[] = "/tmp/sonde-types.XXXXXX";
	assert_non_null(mkdtemp(folder));
	AUTO(arena) arena = { 0 };
	/* NOLINTBEGIN(cert-env33-c) */
	assert_int_equal(
		system(arena_printf(&arena, "P=$PWD/tests/programs; cd %s; %s", folder, commands)),
		0);
	assert_ok(binary_open(arena_printf(&arena, "%s/app", folder),
			      &(struct search){ .offline = true }, &out->bin));
	assert_ok(program_load(out->bin, &out->program));
	assert_int_equal(system(arena_printf(&arena, "rm -r %s", folder)), 0);
	/* NOLINTEND(cert-env33-c) */
}

static struct scope scope_of(struct built *built, const char *function)
{
	struct scope scope = { 0 };
	vec_each (symbol, binary_symbols(built->bin)) {
		if (strcmp(symbol->name, function) == 0)
			scope.address = symbol->address;
	}
	assert_true(instance_holding(&built->program, scope.address, &scope.function));
	return scope;
}

static struct type *must_find(struct types *types, const char *name)
{
	struct type *type = NULL;
	assert_ok(type_named(types, NULL, name, &type));
	return type;
}

static void check_names(const char *compiler, const char *afterwards)
{
	static const struct {
		const char *function, *name;
		int64_t expected; /* a type's size, or an enumerator's value */
		enum error_kind failure;
		bool is_enumerator;
	} rows[] = {
		{ "main", "Item", 1 },
		{ "in_shop", "Item", 3 },
		{ "in_shop", "::Item", 1 },
		{ "in_shop", "depot::Item", 10 },
		{ "main", "struct shop::Item", 3 },
		{ "main", "union Item", .failure = ERR_NOT_FOUND },
		{ "main", "hop::Item", .failure = ERR_NOT_FOUND },
		{ "main", "twice", 2 },
		{ "in_shop", "twice", 6 },
		{ NULL, "twice", .failure = ERR_INVALID },
		{ NULL, "shared", 2 * sizeof(long) },
		{ "main", "hidden", 8 },
		{ "main", "Crate", 9 },
		{ "main", "depot::Box<char,9,short>", 9 },
		{ "main", "Box", .failure = ERR_NOT_FOUND },
		{ "main", "Shelf::Side", 4 },
		{ "main", "unsigned long", sizeof(long) },
		{ "main", "char", 1 },
		{ "main", "", .failure = ERR_NOT_FOUND },
		{ "main", "LIMIT", 1, .is_enumerator = true },
		{ NULL, "LIMIT", .failure = ERR_INVALID, .is_enumerator = true },
		{ "main", "shop::SMALL", 4, .is_enumerator = true },
		{ "main", "Size::SMALL", 4, .is_enumerator = true },
		{ "in_shop", "Colour::Red", 5, .is_enumerator = true },
		{ "main", "shop::Red", .failure = ERR_NOT_FOUND, .is_enumerator = true },
		{ "main", "depot::Shelf::LEFT", -3, .is_enumerator = true },
	};
	AUTO(built) built = { 0 };
	AUTO_FREE char *commands = memory_printf(
		"C='%s -g '$P/named_types.cpp; $C -c -o b.o && $C -DFIRST b.o -o app%s", compiler,
		afterwards);
	build(commands, &built);
	struct types *types = &built.program.types;
	for (size_t i = 0; i < COUNT(rows); i++) {
		struct scope scope = scope_of(&built, rows[i].function ?: "main");
		const struct scope *from = rows[i].function ? &scope : NULL;
		struct enum_constant found = { 0 };
		const char *name = rows[i].name;
		if (strstr(name, "short") && starts_with(compiler, "g++"))
			name = "depot::Box<char,9,short int>";
		AUTO(error) *err = rows[i].is_enumerator
					   ? enumerator_named(types, from, name, &found)
					   : type_named(types, from, name, &found.type);
		uint64_t got = err || rows[i].is_enumerator ? found.value : found.type->size;
		if ((err ? err->kind : 0) != rows[i].failure || (int64_t)got != rows[i].expected)
			fail_msg("%s, %s in %s: %d %s", compiler, name, rows[i].function ?: "none",
				 (int)got, err ? err->text : "");
		assert_int_equal(scope_language(&scope), LANGUAGE_CPP);
	}
	struct type *crate = must_find(types, "Crate");
	assert_true(starts_with(type_qualified_name(crate), "depot::Box<char, 9, short"));
	assert_int_equal(crate->language, LANGUAGE_CPP);
	assert_string_equal(type_template_argument(crate, 0)->name, "char");
	assert_int_equal(type_template_argument(crate, 1)->size, 2);
	assert_null(type_template_argument(crate, 2));
	assert_true(must_find(types, "handler")->is_function);
}

TEST(the_nearest_of_a_name_is_found)
{
	check_names("g++", "");
	check_names("clang++", "");
	check_names("g++ -flto -Wno-odr", "");
	check_names("g++", " && dwz app");
}

TEST(fortran_arrays_have_their_own_bounds)
{
	AUTO(built) built = { 0 };
	build("gfortran -g $P/named_types.f90 -o app", &built);
	struct scope scope = scope_of(&built, "MAIN__");
	struct type *table = NULL;
	assert_ok(type_named(&built.program.types, &scope, "Table", &table));
	assert_int_equal(table->language, LANGUAGE_FORTRAN);
	static const struct {
		int64_t lower_bound;
		uint64_t count, size;
		bool is_dynamic;
	} rows[] = { { 1, 4, 16 }, { -2, 5, 20 }, { 1, 3, 24 }, { 1, 0, 0, true } };
	assert_int_equal(table->members.count, COUNT(rows));
	for (size_t i = 0; i < COUNT(rows); i++) {
		const struct type *array = table->members.at[i].type;
		if (array->lower_bound != rows[i].lower_bound || array->count != rows[i].count ||
		    array->size != rows[i].size || array->is_dynamic != rows[i].is_dynamic)
			fail_msg("%s", table->members.at[i].name);
	}
}

TEST(the_kernels_types_come_from_its_btf)
{
	if (access("/sys/kernel/btf/vmlinux", R_OK) != 0)
		skip();
	AUTO(types) types = { .word_size = sizeof(long), .uses_btf = true };
	assert_int_equal(must_find(&types, "struct list_head")->size, 2 * sizeof(void *));
	assert_int_equal(must_find(&types, "list_head")->members.count, 2);
	assert_true(must_find(&types, "pid_t")->is_signed);
	struct enum_constant constant;
	assert_ok(enumerator_named(&types, NULL, "IPPROTO_UDP", &constant));
	assert_int_equal(constant.value, 17);
	AUTO(error) *err = type_named(&types, NULL, "union list_head", &constant.type);
	assert_non_null(err);
}

RUN_TESTS(cmocka_unit_test(the_nearest_of_a_name_is_found),
	  cmocka_unit_test(fortran_arrays_have_their_own_bounds),
	  cmocka_unit_test(the_kernels_types_come_from_its_btf))
