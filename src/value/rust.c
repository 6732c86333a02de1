/* The types of Rust's library, known by their names and members. */
#include "base/words.h"
#include "debuginfo/dynamic_types.h"
#include "value/content.h"

#define MAX_LAYERS 64 /* in all: damaged types may be circular */
#define MOST_CASES 64
#define SPARE_STEPS 1024 /* removing does not shrink a hash table */
#define STEPS_PER_ITEM 4
#define TOP_BITS UINT64_C(0x8080808080808080)

/* Rust wraps a pointer in layers that change from release to release. */
static bool find_first_pointer(const struct value_context *context, struct lvalue whole,
			       unsigned *layers, struct lvalue *out)
{
	*out = whole;
	if (!type_is_aggregate(whole.type) || ++*layers > MAX_LAYERS)
		return whole.type->kind == TYPE_POINTER;
	vec_each (member, &type_complete(whole.type)->members) {
		if (member->type->size >= context->arch->word_size &&
		    find_first_pointer(context, lvalue_member(context, whole, member), layers, out))
			return true;
	}
	return false;
}

/* Through the structs of one field that newer releases put around numbers and values. */
static struct lvalue unwrapped(const struct value_context *context, struct lvalue lvalue)
{
	for (size_t i = 0; i < MAX_DEPTH && type_complete(lvalue.type)->members.count == 1; i++)
		lvalue = lvalue_member(context, lvalue, lvalue.type->members.at);
	return lvalue;
}

static bool find_number(const struct value_context *context, struct lvalue whole, const char *path,
			const struct term **out)
{
	struct lvalue found;
	if (!lvalue_find(context, whole, path, &found))
		return false;
	found = unwrapped(context, found);
	*out = lvalue_number(context, found);
	return found.type->kind == TYPE_INTEGER || found.type->kind == TYPE_POINTER;
}

static bool find_target(const struct value_context *context, struct lvalue whole, const char *path,
			struct lvalue *out)
{
	if (!lvalue_find(context, whole, path, out) ||
	    !find_first_pointer(context, *out, &(unsigned){ 0 }, out))
		return false;
	*out = lvalue_target(context, *out);
	return true;
}

/* The fields of an enum's variant, whether or not it holds. */
static bool find_variant(const struct value_context *context, struct lvalue whole, const char *name,
			 struct lvalue *out)
{
	vec_each (variant, &type_complete(whole.type)->variants) {
		if (strcmp(variant->member.name, name) == 0)
			return lvalue_find(context, lvalue_member(context, whole, &variant->member),
					   "__0", out);
	}
	return false;
}

/* How a row of bytes or elements is known from the name of its type. */
enum unsized { UNSIZED_UNKNOWN, UNSIZED_SLICE, UNSIZED_TEXT, UNSIZED_C_TEXT };

/* `name` may go on, past a comma or a bracket. */
static enum unsized unsized_named(const char *name)
{
	static const struct {
		const char *name;
		enum unsized kind;
	} texts[] = { { "str", UNSIZED_TEXT },
		      { "std::path::Path", UNSIZED_TEXT },
		      { "std::ffi::os_str::OsStr", UNSIZED_TEXT },
		      { "core::ffi::c_str::CStr", UNSIZED_C_TEXT } };
	for (size_t i = 0; i < COUNT(texts); i++) {
		if (starts_with(name, texts[i].name) && strchr(",>", name[strlen(texts[i].name)]))
			return texts[i].kind;
	}
	return *name == '[' ? UNSIZED_SLICE : UNSIZED_UNKNOWN;
}

static struct content row_of(const struct value_context *context, struct lvalue first,
			     const struct term *length, enum unsized kind)
{
	if (kind != UNSIZED_SLICE && first.type->kind != TYPE_INTEGER)
		first.type = type_new_integer(context->types, 1, false);
	if (kind == UNSIZED_C_TEXT)
		length = term_offset(context->arena, length, -1);
	return content_of_counted(context, first, length, kind != UNSIZED_SLICE);
}

/* `target` is the name of what it points to: dyn TRAIT, or (dyn TRAIT + Send). */
static bool is_object_of(const char *target, const char *trait)
{
	target += *target == '(';
	size_t size = strcspn(trait, "<");
	return skip_prefix(&target, "dyn ") && strncmp(target, trait, size) == 0 &&
	       strchr("<>, )", target[size]);
}

/* The value lies past `header` bytes, and as far on as its alignment asks. */
static bool trait_object(const struct value_context *context, struct lvalue fat, const char *target,
			 uint64_t header, struct content *out)
{
	struct arena *arena = context->arena;
	struct lvalue pointer, vtable;
	if (!lvalue_find(context, fat, "pointer", &pointer) ||
	    !lvalue_find(context, fat, "vtable", &vtable))
		return false;
	*out = (struct content){ CONTENT_CHOICE, .is_open_ended = true,
				 .type_name = term_unknown(
					 arena, "of a type that the debug info does not name") };
	vec_each (dynamic, rust_vtables(context->types)) {
		if (out->parts.count == MOST_CASES || !is_object_of(target, dynamic->name))
			continue;
		struct type *type = type_of_dynamic(context->types, dynamic);
		uint64_t alignment = MAX(die_number(&dynamic->die, DW_AT_alignment, type->size), 1);
		const struct term *address = term_offset(arena, lvalue_number(context, pointer),
							 (int64_t)ROUND_UP(header, alignment));
		struct content_part part = {
			lvalue_in_memory(context, type, address), type_qualified_name(type),
			term_operation(arena, OP_EQUAL, lvalue_number(context, vtable),
				       term_address(arena, dynamic->address))
		};
		content_add_part(context, out, part);
		out->type_name =
			term_choice(arena, part.guard, term_literal(arena, string_bytes(part.name)),
				    out->type_name);
	}
	/* Any other is shown as its two pointers. */
	fat.type = type_renamed(fat.type, fat.type->name);
	fat.type->tag = NULL;
	content_add_part(context, out, (struct content_part){ fat, "another" });
	return true;
}

/* A reference or a Box that carries a length or a vtable. */
static bool fat_pointer(const struct value_context *context, struct lvalue fat, struct content *out)
{
	const char *target = fat.type->tag;
	if (!skip_prefix(&target, "&mut ") && !skip_prefix(&target, "&") &&
	    !skip_prefix(&target, "alloc::boxed::Box<"))
		return false;
	enum unsized kind = unsized_named(target);
	struct lvalue first;
	const struct term *length;
	if (!kind || !find_target(context, fat, "data_ptr", &first) ||
	    !find_number(context, fat, "length", &length))
		return trait_object(context, fat, target, 0, out);
	*out = row_of(context, first, length, kind);
	out->is_in_json_v1 = kind == UNSIZED_SLICE || starts_with(target, "str");
	return true;
}

static bool vector(const struct value_context *context, struct lvalue vec, struct content *out)
{
	struct lvalue first;
	const struct term *length;
	if (!find_target(context, vec, "buf", &first) || !find_number(context, vec, "len", &length))
		return false;
	/* Its own pointer may be to bytes. */
	first.type = type_template_argument(vec.type, 0) ?: first.type;
	*out = content_of_counted(context, first, length, false);
	out->is_in_json_v1 = true;
	return true;
}

static bool text_of_vector(const struct value_context *context, struct lvalue vec,
			   struct content *out)
{
	if (!vector(context, vec, out))
		return false;
	*out = row_of(context, out->item, out->length, UNSIZED_TEXT);
	return true;
}

static bool string(const struct value_context *context, struct lvalue vec, struct content *out)
{
	if (!text_of_vector(context, vec, out))
		return false;
	out->is_in_json_v1 = true;
	return true;
}

static bool c_string(const struct value_context *context, struct lvalue bytes, struct content *out)
{
	if (!bytes.type->tag || !fat_pointer(context, bytes, out) || !out->length)
		return false;
	*out = row_of(context, out->item, out->length, UNSIZED_C_TEXT);
	return true;
}

static bool inner(UNUSED const struct value_context *context, struct lvalue value,
		  struct content *out)
{
	*out = (struct content){ CONTENT_INNER, .item = value };
	return true;
}

static bool atomic(const struct value_context *context, struct lvalue atomic, struct content *out)
{
	struct lvalue value = unwrapped(context, atomic);
	if (string_equal(atomic.type->tag, "AtomicBool") ||
	    string_equal(atomic.type->tag, "Atomic<bool>"))
		value.type = type_new(context->types, TYPE_BOOL, "bool", 1);
	return type_is_scalar(value.type) && inner(context, value, out);
}

static bool borrowed(const struct value_context *context, struct lvalue pointer,
		     struct content *out)
{
	if (type_is_pointer(pointer.type))
		return inner(context, lvalue_target(context, pointer), out);
	return lvalue_find(context, pointer, "pointer", &pointer) &&
	       type_is_pointer(pointer.type) &&
	       inner(context, lvalue_target(context, pointer), out);
}

/* An Rc or an Arc. Its value follows two counts. */
static bool counted(const struct value_context *context, struct lvalue rc, struct content *out)
{
	const char *target = strchr(rc.type->tag, '<') + 1;
	struct lvalue pointer, block, value;
	const struct term *length;
	if (!lvalue_find(context, rc, "ptr.pointer", &pointer))
		return false;
	bool is_thin = pointer.type->kind == TYPE_POINTER;
	if (!is_thin && !find_number(context, pointer, "length", &length))
		return trait_object(context, pointer, target, 2u * context->arch->word_size, out);
	if (!find_target(context, rc, "ptr.pointer", &block) ||
	    (!lvalue_find(context, block, "value", &value) &&
	     !lvalue_find(context, block, "data", &value)))
		return false;
	if (is_thin)
		return inner(context, value, out);
	*out = row_of(context, value, length, unsized_named(target));
	return unsized_named(target) != UNSIZED_UNKNOWN;
}

/* Both of a Cow's variants stand for the same thing. */
static bool cow(const struct value_context *context, struct lvalue cow, struct content *out)
{
	struct arena *arena = context->arena;
	struct content variants = content_of_variants(context, cow), lent, kept;
	struct lvalue reference, owned;
	if (!find_variant(context, cow, "Borrowed", &reference) ||
	    !find_variant(context, cow, "Owned", &owned) ||
	    strcmp(variants.parts.at->name, "Borrowed") != 0)
		return false;
	const struct term *is_lent = choice_holds(arena, &variants, variants.parts.at);
	bool is_row = !type_is_pointer(reference.type);
	if (is_row && (!content_of(context, reference, &lent) || !lent.length ||
		       !content_of(context, owned, &kept) || kept.kind != lent.kind))
		return false;
	struct lvalue one = is_row ? lent.item : lvalue_target(context, reference);
	const struct term *here = lvalue_address(context, one);
	const struct term *there = lvalue_address(context, is_row ? kept.item : owned);
	if (!here || !there)
		return false;
	one = lvalue_in_memory(context, one.type, term_choice(arena, is_lent, here, there));
	if (!is_row)
		return inner(context, one, out);
	*out = content_of_counted(context, one,
				  term_choice(arena, is_lent, lent.length, kept.length),
				  lent.kind == CONTENT_TEXT);
	/* Each variant's own text can be fetched with no arithmetic. */
	if (out->text)
		out->text = term_choice(arena, is_lent, lent.text, kept.text);
	return true;
}

/* A ring. Before Rust 1.67 it ran from `tail` to `head`, and its capacity was a power of two. */
static bool deque(const struct value_context *context, struct lvalue deque, struct content *out)
{
	struct arena *arena = context->arena;
	struct lvalue first;
	const struct term *head, *start, *length, *capacity;
	if (!find_target(context, deque, "buf", &first) ||
	    !(first.type = type_template_argument(deque.type, 0)) || !first.type->size ||
	    !find_number(context, deque, "head", &head) ||
	    (!find_number(context, deque, "buf.inner.cap", &capacity) &&
	     !find_number(context, deque, "buf.cap", &capacity)))
		return false;
	if (find_number(context, deque, "tail", &start))
		length = term_operation(arena, OP_AND,
					term_operation(arena, OP_SUBTRACT, head, start),
					term_offset(arena, capacity, -1));
	else if (find_number(context, deque, "len", &length))
		start = head;
	else
		return false;
	*out = content_of_indexed(context, length);
	out->item = lvalue_step(context, first,
				term_operation(arena, OP_MODULO_UNSIGNED,
					       term_operation(arena, OP_ADD, start, out->index),
					       capacity));
	return true;
}

/* hashbrown has a control byte for each slot, whose top bit is clear if the slot is full. The slots
 * lie below those bytes, in reverse. A step passes up to eight empty ones. */
static bool hash_map(const struct value_context *context, struct lvalue raw, struct content *out)
{
	struct arena *arena = context->arena;
	struct type *pair = type_template_argument(raw.type, 0);
	const struct term *mask, *control, *length;
	if (!pair || !find_number(context, raw, "table.bucket_mask", &mask) ||
	    !find_number(context, raw, "table.ctrl", &control) ||
	    !find_number(context, raw, "table.items", &length))
		return false;
	struct walk *walk = ARENA_NEW(arena, struct walk);
	const struct term *index = term_cursor(arena, walk, 0), *left = term_cursor(arena, walk, 1);
	const struct term *bytes =
		term_load(arena, term_operation(arena, OP_ADD, control, index), 64);
	const struct term *full =
		term_with(arena, OP_AND, term_with(arena, OP_XOR, bytes, TOP_BITS), TOP_BITS);
	const struct term *is_full = term_bits(arena, full, context->arch->big_endian ? 63 : 7, 1);
	*walk = (struct walk){
		.state_count = 2,
		.start = { term_constant(arena, 0), length },
		.next = { term_choice(arena, full, term_offset(arena, index, 1),
				      term_offset(arena, index, 8)),
			  term_operation(arena, OP_SUBTRACT, left, is_full) },
		.goes_on = term_make(arena, (struct term){ TERM_AND, .a = left,
							   .b = term_operation(arena, OP_AT_MOST,
									       index, mask) }),
		.has_item = is_full,
	};
	*out = (struct content){ CONTENT_WALK, length, .walk = walk,
				 .steps_per_item = STEPS_PER_ITEM, .spare_steps = SPARE_STEPS };
	struct lvalue slot = lvalue_step(context, lvalue_in_memory(context, pair, control),
					 term_with(arena, OP_XOR, index, UINT64_MAX));
	return lvalue_find(context, slot, "__0", &out->key) &&
	       lvalue_find(context, slot, "__1", &out->item);
}

/* A slot of a node's array of MaybeUninit. */
static bool find_slot(const struct value_context *context, struct lvalue node, const char *path,
		      const struct term *index, struct type *type, struct lvalue *out)
{
	if (!type || !lvalue_find(context, node, path, out) || out->type->kind != TYPE_ARRAY ||
	    type_complete(out->type->target)->size != type->size)
		return false;
	*out = lvalue_step(context, lvalue_target(context, *out), index);
	out->type = type;
	return true;
}

/* In a node, place 2i is the edge before item i, and 2i + 1 that item. A leaf has no edges. Past
 * its last place, the walk goes up by the node's link to its parent. */
static bool tree_map(const struct value_context *context, struct lvalue map, struct content *out)
{
	struct arena *arena = context->arena;
	struct walk *walk = ARENA_NEW(arena, struct walk);
	const struct term *at = term_cursor(arena, walk, 0), *place = term_cursor(arena, walk, 1);
	const struct term *height = term_cursor(arena, walk, 2),
			  *left = term_cursor(arena, walk, 3);
	const struct term *index = term_with(arena, OP_SHIFT_RIGHT, place, 1);
	const struct term *length, *top, *levels, *count, *own_index, *parent, *child;
	struct lvalue root, node, link, internal, edges;
	if (!find_number(context, map, "length", &length) ||
	    !lvalue_find(context, map, "root", &root) ||
	    !find_variant(context, root, "Some", &root) ||
	    !find_number(context, root, "node", &top) ||
	    !find_number(context, root, "height", &levels) ||
	    !find_target(context, root, "node", &node))
		return false;
	node = lvalue_in_memory(context, node.type, at);
	if (!find_number(context, node, "len", &count) ||
	    !lvalue_find(context, node, "parent_idx", &link) || link.type->size != sizeof(uint16_t))
		return false;
	link.type = type_new_integer(context->types, sizeof(uint16_t), false);
	own_index = lvalue_number(context, link);
	if (!lvalue_find(context, node, "parent", &link) ||
	    !find_variant(context, link, "Some", &link) ||
	    !find_number(context, link, "pointer", &parent) ||
	    !find_target(context, link, "pointer", &internal) ||
	    !find_slot(context, lvalue_in_memory(context, internal.type, at), "edges", index,
		       link.type, &edges) ||
	    !find_number(context, edges, "pointer", &child))
		return false;
	const struct term *is_odd = term_bits(arena, place, 0, 1);
	const struct term *is_item = term_operation(arena, OP_AND, is_odd,
						    term_operation(arena, OP_BELOW, index, count));
	const struct term *beside = term_operation(arena, OP_ADD, term_offset(arena, place, 1),
						   term_with(arena, OP_EQUAL, height, 0));
	const struct term *const on[] = { at, beside, height };
	const struct term *const up[] = {
		parent, term_offset(arena, term_with(arena, OP_MULTIPLY, own_index, 2), 1),
		term_offset(arena, height, 1)
	};
	const struct term *const down[] = { child, term_with(arena, OP_EQUAL, height, 1),
					    term_offset(arena, height, -1) };
	*walk = (struct walk){
		.state_count = 4,
		.start = { top, term_with(arena, OP_EQUAL, levels, 0), levels, length },
		.next[3] = term_operation(arena, OP_SUBTRACT, left, is_item),
		.goes_on = term_make(arena, (struct term){ TERM_AND, .a = left, .b = at }),
		.has_item = is_item,
	};
	for (size_t i = 0; i < COUNT(on); i++)
		walk->next[i] = term_choice(arena, is_item, on[i],
					    term_choice(arena, is_odd, up[i], down[i]));
	*out = (struct content){ CONTENT_WALK, length, .walk = walk,
				 .steps_per_item = STEPS_PER_ITEM, .spare_steps = MAX_LAYERS };
	return find_slot(context, node, "keys", index, type_template_argument(map.type, 0),
			 &out->key) &&
	       find_slot(context, node, "vals", index, type_template_argument(map.type, 1),
			 &out->item);
}

static bool tuple(const struct value_context *context, struct lvalue tuple, struct content *out)
{
	*out = (struct content){ CONTENT_TUPLE };
	struct content_part field = { 0 };
	while (lvalue_find(context, tuple, arena_printf(context->arena, "__%zu", out->parts.count),
			   &field.lvalue))
		content_add_part(context, out, field);
	return out->parts.count && out->parts.count == tuple.type->members.count;
}

static bool keys_of(struct content *map)
{
	map->item = map->key;
	map->key = (struct lvalue){ 0 };
	return true;
}

static bool hash_set(const struct value_context *context, struct lvalue raw, struct content *out)
{
	return hash_map(context, raw, out) && keys_of(out);
}

static bool tree_set(const struct value_context *context, struct lvalue map, struct content *out)
{
	return tree_map(context, map, out) && keys_of(out);
}

static const struct layout {
	const char *module, *tag; /* how they start */
	const char *path; /* to the part that `read` gets; NULL for the whole */
	bool (*read)(const struct value_context *context, struct lvalue part, struct content *out);
} layouts[] = {
	{ "", "String", "vec", string },
	{ "", "Vec<", NULL, vector },
	{ "", "(", NULL, tuple },
	{ "std::path::", "PathBuf", "inner.inner.inner", text_of_vector },
	{ "std::ffi::", "OsString", "inner.inner", text_of_vector },
	{ "alloc::ffi::", "CString", "inner", c_string },
	{ "alloc::borrow::", "Cow<", NULL, cow },
	{ "alloc::rc::", "Rc<", NULL, counted },
	{ "alloc::sync::", "Arc<", NULL, counted },
	{ "core::cell::", "UnsafeCell<", "value", inner },
	{ "core::cell::", "Cell<", "value.value", inner },
	{ "core::cell::", "RefCell<", "value.value", inner },
	{ "core::cell::", "Ref<", "value", borrowed },
	{ "core::cell::", "RefMut<", "value", borrowed },
	{ "core::sync::atomic::", "Atomic", NULL, atomic },
	{ "std::sync::", "Mutex<", "data.value", inner },
	{ "std::sync::", "RwLock<", "data.value", inner },
	{ "std::sync::", "MutexGuard<", "lock", borrowed },
	{ "alloc::collections::", "VecDeque<", NULL, deque },
	{ "alloc::collections::", "BTreeMap<", NULL, tree_map },
	{ "alloc::collections::", "BTreeSet<", "map", tree_set },
	{ "std::collections::", "HashMap<", "base.table", hash_map },
	{ "std::collections::", "HashSet<", "base.map.table", hash_set },
	{ "hashbrown::", "HashMap<", "table", hash_map },
	{ "hashbrown::", "HashSet<", "map.table", hash_set },
};

bool rust_content(const struct value_context *context, struct lvalue lvalue, struct content *out)
{
	struct type *type = lvalue.type;
	if (type->kind == TYPE_POINTER)
		return starts_with(type->name, "alloc::boxed::Box<") &&
		       borrowed(context, lvalue, out);
	for (const struct layout *layout = layouts; layout < layouts + COUNT(layouts); layout++) {
		struct lvalue part = lvalue;
		if (starts_with(type->tag, layout->tag) &&
		    (!*layout->module || starts_with(type_qualified_name(type), layout->module)) &&
		    (!layout->path || lvalue_find(context, lvalue, layout->path, &part)))
			return layout->read(context, part, out);
	}
	return fat_pointer(context, lvalue, out);
}
