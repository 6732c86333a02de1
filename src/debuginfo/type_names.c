/* Finding types and enumerators by name. */
#include "debuginfo/types.h"

#include "base/text.h"
#include "base/words.h"
#include "debuginfo/scope.h"
#include "debuginfo/skim.h"
#include "debuginfo/type_sources.h"

/* How near a declaration is to the code that names it. Each character of the namespaces that the
 * two share adds one to VISIBLE, and each block adds one to LOCAL. */
enum { NO_MATCH, ELSEWHERE, VISIBLE, LOCAL = 1 << 20 };

struct candidate {
	struct die die; /* the type; or the enum of an enumerator */
	const char *name; /* qualified */
	unsigned nearness;
	bool is_own; /* in the scope's unit */
	uint64_t value; /* of an enumerator */
};

DEFINE_NUMBER_TABLE(visited_units, bool)

struct name_search {
	struct arena arena;
	struct types *types;
	enum skim_kind kind;
	enum type_kind keyword; /* TYPE_OPAQUE if none was given */
	const char *name; /* without the keyword */
	const char *stem; /* the last part of that, without template arguments */
	const char *wanted, *context; /* canonical: the name, and the scope's function */
	bool from_root; /* ::NAME */
	enum language language;
	struct visited_units visited;
	struct candidate best;
	const char *rival; /* the name of a different one that is as near */
	struct type *found;
};

static void name_search_drop(struct name_search *search)
{
	arena_drop(&search->arena);
	visited_units_drop(&search->visited);
}

static bool ignores_case(enum language language)
{
	return language == LANGUAGE_FORTRAN || language == LANGUAGE_ADA ||
	       language == LANGUAGE_PASCAL;
}

/* Without spaces, and without the inline namespaces of the C++ libraries. */
static const char *canonical(struct name_search *search, const char *name)
{
	char *copy = arena_strdup(&search->arena, name), *to = copy;
	bool folds = ignores_case(search->language);
	while (*name) {
		if (skip_prefix(&name, " ") || skip_prefix(&name, "__cxx11::") ||
		    skip_prefix(&name, "__1::"))
			continue;
		char c = *name++;
		*to++ = folds && c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
	}
	*to = '\0';
	return copy;
}

const char *name_last_part(const char *name)
{
	const char *last = name;
	for (int depth = 0; *name; name++) {
		depth += (*name == '<') - (*name == '>');
		if (!depth && starts_with(name, "::"))
			last = name + 2;
	}
	return last;
}

static unsigned nearness_of(struct name_search *search, const char *qualified)
{
	const char *name = canonical(search, qualified);
	if (!ends_with(name, search->wanted))
		return NO_MATCH;
	size_t prefix = strlen(name) - strlen(search->wanted);
	if (prefix && (search->from_root || name[prefix - 1] != ':'))
		return NO_MATCH;
	return strncmp(name, search->context, prefix) == 0 ? VISIBLE + (unsigned)prefix : ELSEWHERE;
}

/* Outside Rust and `enum class`, an enumerator belongs to the scope around its enum. */
static const char *without_enum(struct arena *arena, const char *qualified,
				const struct die *enumeration)
{
	const char *last = name_last_part(qualified);
	if (last == qualified || !die_name(enumeration) || die_flag(enumeration, DW_AT_enum_class))
		return qualified;
	const char *outer = arena_strndup(arena, qualified, (size_t)(last - qualified) - 2);
	return arena_printf(arena, "%.*s%s", (int)(name_last_part(outer) - outer), outer, last);
}

static bool fits_keyword(enum type_kind keyword, unsigned tag)
{
	switch (keyword) {
	case TYPE_STRUCT:
		return tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
	case TYPE_UNION:
		return tag == DW_TAG_union_type;
	case TYPE_ENUM:
		return tag == DW_TAG_enumeration_type;
	default:
		return true;
	}
}

/* Every unit has its own copy of a header's types. */
static bool agree(struct name_search *search, struct candidate *a, struct candidate *b)
{
	if (search->kind == SKIM_ENUMERATORS)
		return a->value == b->value;
	struct type *x = type_from_dwarf(search->types, &a->die, search->language),
		    *y = type_from_dwarf(search->types, &b->die, search->language);
	if (strcmp(a->name, b->name) != 0)
		return false;
	for (; x->target && y->target && x->kind == y->kind && x->count == y->count; y = y->target)
		x = x->target;
	if (x->kind != y->kind || !string_equal(x->tag, y->tag))
		return false;
	if (x->is_declaration || y->is_declaration)
		return true;
	return type_is_aggregate(x) || x->kind == TYPE_ENUM
		       ? same_layout(&x->die, &y->die)
		       : !x->target && x->size == y->size && x->is_signed == y->is_signed;
}

/* In C, a bare name is a typedef's before it is a tag. */
static unsigned rank_of(struct candidate *candidate)
{
	return 4 * candidate->nearness + 2 * candidate->is_own +
	       (die_tag(&candidate->die) == DW_TAG_typedef);
}

/* `parent` matters for an enumerator. `block_depth` is 0 outside functions. */
static void consider(struct name_search *search, struct candidate new, const struct die *parent,
		     unsigned block_depth)
{
	new.nearness = nearness_of(search, new.name);
	if (search->kind == SKIM_ENUMERATORS) {
		unsigned outside =
			nearness_of(search, without_enum(&search->arena, new.name, parent));
		new.nearness = MAX(new.nearness, outside);
		new.value = die_number(&new.die, DW_AT_const_value, 0);
		new.die = *parent;
	}
	if (!new.nearness || !fits_keyword(search->keyword, die_tag(&new.die)) ||
	    (block_depth && search->from_root))
		return;
	if (block_depth && new.nearness >= VISIBLE)
		new.nearness = LOCAL + block_depth;
	struct candidate *best = &search->best;
	if (!best->nearness || rank_of(&new) > rank_of(best)) {
		*best = new;
		search->rival = NULL;
	} else if (rank_of(&new) == rank_of(best) && !search->rival) {
		if (!agree(search, best, &new))
			search->rival = new.name;
		else if (type_from_dwarf(search->types, &best->die, search->language)
				 ->is_declaration)
			*best = new;
	}
}

static bool has_stem(const struct name_search *search, const char *name)
{
	size_t size = strlen(search->stem);
	return (ignores_case(search->language) ? strncasecmp : strncmp)(name, search->stem, size) ==
		       0 &&
	       (!name[size] || name[size] == '<');
}

/* Looks in namespaces, types and imported units, but not in functions or blocks. */
static void search_children(struct name_search *search, const struct die *parent,
			    const char *prefix, unsigned block_depth, unsigned depth)
{
	die_each_child (child, parent) {
		unsigned tag = die_tag(&child);
		if (tag == DW_TAG_imported_unit) {
			bool is_new = false;
			if (die_reference(&child, DW_AT_import, &child))
				visited_units_insert(&search->visited, (uintptr_t)child.addr,
						     &is_new);
			if (is_new && depth < DIE_MAX_DEPTH)
				search_children(search, &child, "", 0, depth + 1);
			continue;
		}
		bool is_wanted = skim_kind_has(search->kind, tag);
		bool opens = (tag_qualifies_names(tag) || tag == DW_TAG_module) &&
			     die_has_children(&child) && depth < DIE_MAX_DEPTH;
		const char *name = is_wanted || opens ? die_name(&child) : NULL;
		/* A definition may stand apart from its declaration, which has the namespaces. */
		const char *whole = name && die_has_own(&child, DW_AT_specification)
					    ? die_qualified_name(&search->arena, &child)
					    : NULL;
		if (is_wanted && name && has_stem(search, name)) {
			struct candidate candidate = {
				.die = child,
				.name = whole ?: arena_printf(&search->arena, "%s%s", prefix, name),
				.is_own = true,
			};
			consider(search, candidate, parent, block_depth);
		}
		if (opens)
			search_children(search, &child,
					name && tag != DW_TAG_module
						? arena_printf(&search->arena, "%s%s::",
							       whole ? "" : prefix, whole ?: name)
						: prefix,
					block_depth, depth + 1);
	}
}

static void search_block(struct name_search *search, const struct die *block, uint64_t address,
			 unsigned depth)
{
	struct die abstract = die_origin(block);
	search_children(search, block, "", depth, 0);
	if (abstract.addr != block->addr)
		search_children(search, &abstract, "", depth, 0);
	die_each_child (child, block) {
		if (die_tag(&child) == DW_TAG_lexical_block && depth < DIE_MAX_DEPTH &&
		    (!die_has_code(&child) || die_covers(&child, address)))
			search_block(search, &child, address, depth + 1);
	}
}

static void search_scope(struct name_search *search, const struct scope *scope)
{
	struct die function = scope->function.die, root;
	search->context = canonical(search, die_qualified_name(&search->arena, &function) ?: "");
	search_block(search, &function, scope->address, 1);
	if (search->best.nearness < LOCAL && die_source_unit(&function, &root))
		search_children(search, &root, "", 0, 0);
}

static void search_file(struct name_search *search)
{
	AUTO(skimmed_list) found = { 0 };
	struct skim_query query = { .kind = search->kind, .names = { &search->stem, 1 } };
	skim(search->types->info, &query, &search->arena, &found);
	vec_each (entry, &found) {
		struct candidate candidate = { .name = entry->name };
		struct die parent;
		if (!entry->holder && skimmed_die(entry, &candidate.die) &&
		    skimmed_parent(entry, &parent))
			consider(search, candidate, &parent, 0);
	}
}

static const struct enumerator *enumerator_in(const struct name_search *search, struct type *type)
{
	vec_each (enumerator, &type_complete(type)->enumerators) {
		if (has_stem(search, enumerator->name))
			return enumerator;
	}
	return NULL;
}

/* BTF has each type once, so two of one name differ. */
static void search_btf(struct name_search *search)
{
	AUTO(type_list) found = { 0 };
	bool is_type = search->kind == SKIM_TYPES;
	(is_type ? btf_types_named : btf_enums_with)(search->types, search->name, &found);
	bool has_typedef = false;
	vec_each (type, &found)
		has_typedef |= strcmp((*type)->name, search->name) == 0;
	vec_each (each, &found) {
		struct type *type = *each, *known = search->found;
		bool is_tag = strcmp(type->name, search->name) != 0;
		if (is_type && (search->keyword ? !is_tag || type->kind != search->keyword
						: is_tag && has_typedef))
			continue;
		if (!known || known->is_declaration)
			search->found = type;
		else if (is_type ? !type->is_declaration
				 : enumerator_in(search, type)->value !=
					   enumerator_in(search, known)->value)
			search->rival = search->name;
	}
}

/* Compilers order the words of "long unsigned int" as they please. NULL for any other name. */
static struct type *c_integer(struct name_search *search)
{
	enum { SIGNED, UNSIGNED, CHAR, SHORT, INT, LONG, WORDS };
	static const char *const spellings[] = { "signed", "unsigned", "char",
						 "short",  "int",      "long" };
	AUTO(strings) words = { 0 };
	unsigned seen[WORDS] = { 0 }, known = 0;
	string_split(&search->arena, search->name, " ", &words);
	vec_each (word, &words) {
		for (size_t i = 0; i < WORDS; i++) {
			bool same = strcmp(*word, spellings[i]) == 0;
			seen[i] += same;
			known += same;
		}
	}
	unsigned signs = seen[SIGNED] + seen[UNSIGNED];
	if (!known || known != words.count || signs > 1 || (seen[CHAR] && (!signs || known > 2)) ||
	    seen[INT] > 1 || 2 * seen[SHORT] + seen[LONG] > 2)
		return NULL;
	uint64_t size = seen[CHAR] ? 1 : seen[SHORT] ? 2 : 4;
	if (seen[LONG])
		size = seen[LONG] == 1 ? search->types->word_size : 8;
	struct type *type = type_new_integer(search->types, size, !seen[UNSIGNED]);
	type->name = arena_strdup(&search->types->arena, search->name);
	type->is_character = seen[CHAR];
	type->language = LANGUAGE_C;
	return type;
}

static struct error *find(struct name_search *search, const struct scope *scope, const char *given)
{
	search->language = scope ? scope_language(scope) : LANGUAGE_OTHER;
	search->from_root = skip_prefix(&search->name, "::");
	search->wanted = canonical(search, search->name);
	search->context = "";
	const char *last = name_last_part(search->name);
	search->stem = string_trim(&search->arena, last, strcspn(last, "<"));
	if (search->kind == SKIM_TYPES && !search->keyword && search->language != LANGUAGE_GO)
		search->found = c_integer(search);
	if (search->found)
		return NULL;

	if (scope && *search->stem)
		search_scope(search, scope);
	if (search->types->info && *search->stem && search->best.nearness < VISIBLE)
		search_file(search);
	if (search->best.nearness)
		search->found = type_from_dwarf(search->types, &search->best.die, search->language);
	else
		search_btf(search);

	if (search->rival && search->best.name && strcmp(search->rival, search->best.name) != 0)
		return error_new(ERR_INVALID, "'%s' could be %s or %s", given, search->best.name,
				 search->rival);
	if (search->rival)
		return error_new(ERR_INVALID, "'%s' has several definitions that differ", given);
	if (!search->found ||
	    (search->kind == SKIM_ENUMERATORS && !enumerator_in(search, search->found)))
		return error_new(ERR_NOT_FOUND, "no %s is named '%s'",
				 search->kind == SKIM_TYPES ? "type" : "enumerator", given);
	return NULL;
}

struct error *type_named(struct types *types, const struct scope *scope, const char *name,
			 struct type **out)
{
	AUTO(name_search) search = { .types = types, .kind = SKIM_TYPES, .name = name };
	if (skip_prefix(&search.name, "struct ") || skip_prefix(&search.name, "class "))
		search.keyword = TYPE_STRUCT;
	else if (skip_prefix(&search.name, "union "))
		search.keyword = TYPE_UNION;
	else if (skip_prefix(&search.name, "enum "))
		search.keyword = TYPE_ENUM;
	search.name += strspn(search.name, " ");
	TRY(find(&search, scope, name));
	*out = type_complete(search.found);
	return NULL;
}

struct error *type_hint_near_names(struct types *types, const char *name, struct error *err)
{
	AUTO(arena) arena = { 0 };
	AUTO(skimmed_list) found = { 0 };
	const char *stem = name_last_part(strrchr(name, ' ') ? strrchr(name, ' ') + 1 : name);
	struct near_names near = { .wanted = stem };
	/* A large program has millions of types, so only those that begin alike are tried. */
	const char *glob = arena_printf(&arena, "[%c%c]*", tolower((unsigned char)*stem),
					toupper((unsigned char)*stem));
	if (types->info && is_name_byte(*stem))
		skim(types->info, &(struct skim_query){ SKIM_TYPES, { &glob, 1 }, .globs = true },
		     &arena, &found);
	vec_each (entry, &found)
		near_names_offer(&near, name_last_part(entry->name));
	if (near.count)
		return near_names_hint(&near, err);
	return error_hint(
		err,
		types->info || types->uses_btf
			? "the debug info has only the types that the probed file uses"
			: "the probed file has no debug info, so only C's own types are known");
}

struct error *enumerator_named(struct types *types, const struct scope *scope, const char *name,
			       struct enum_constant *out)
{
	AUTO(name_search) search = { .types = types, .kind = SKIM_ENUMERATORS, .name = name };
	TRY(find(&search, scope, name));
	*out = (struct enum_constant){ search.found, enumerator_in(&search, search.found)->value };
	return NULL;
}
