#include "debuginfo/btf.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>

#include "base/words.h"
#include "debuginfo/type_sources.h"

#define BTF_FOLDER "/sys/kernel/btf/"
#define MAX_TYPE_DEPTH 64

static struct type *type_by_id(struct types *types, uint32_t id, unsigned depth);

static struct error *load(struct types *types)
{
	libbpf_set_print(NULL);
	types->btf = btf__parse_raw(BTF_FOLDER "vmlinux");
	if (!types->btf)
		return error_errno(errno, "cannot read " BTF_FOLDER "vmlinux");
	if (!types->btf_module)
		return NULL;
	AUTO_FREE char *path = memory_printf(BTF_FOLDER "%s", types->btf_module);
	types->base_btf = types->btf;
	types->btf = btf__parse_raw_split(path, types->base_btf);
	return types->btf ? NULL : error_errno(errno, "cannot read %s", path);
}

static bool has_btf(struct types *types)
{
	if (types->uses_btf && !types->tried_btf)
		error_tolerate(load(types));
	types->tried_btf = true;
	return types->btf;
}

void btf_unload(struct types *types)
{
	btf__free(TAKE(types->btf));
	btf__free(TAKE(types->base_btf));
}

struct error *kernel_btf_check(void)
{
	AUTO(types) types = { 0 };
	return load(&types);
}

/* NULL for what has no name. */
static const char *name_at(const struct types *types, uint32_t offset)
{
	const char *name = btf__name_by_offset(types->btf, offset);
	return name && *name ? name : NULL;
}

static void complete_aggregate(struct type *type)
{
	struct types *types = type->owner;
	const struct btf_type *described = btf__type_by_id(types->btf, type->btf_id);
	for (uint32_t i = 0; i < btf_vlen(described); i++) {
		const struct btf_member *member = &btf_members(described)[i];
		vec_push_in(&types->arena, &type->members,
			    (struct member){ name_at(types, member->name_off),
					     type_by_id(types, member->type, 0),
					     btf_member_bit_offset(described, i),
					     btf_member_bitfield_size(described, i) });
	}
}

static const char *enumerator_name(const struct types *types, const struct btf_type *described,
				   uint32_t index)
{
	return name_at(types, btf_is_enum64(described) ? btf_enum64(described)[index].name_off
						       : btf_enum(described)[index].name_off);
}

static void complete_enum(struct type *type)
{
	const struct btf_type *described = btf__type_by_id(type->owner->btf, type->btf_id);
	bool wide = btf_is_enum64(described);
	for (uint32_t i = 0; i < btf_vlen(described); i++) {
		const char *name = enumerator_name(type->owner, described, i);
		uint64_t value = wide ? (uint64_t)btf_enum64_value(&btf_enum64(described)[i])
				      : (uint64_t)btf_enum(described)[i].val;
		if (!wide && !type->is_signed)
			value = (uint32_t)value;
		if (name)
			vec_push_in(&type->owner->arena, &type->enumerators,
				    (struct enumerator){ name, value });
	}
}

static struct type *convert_tagged(struct types *types, uint32_t id, enum type_kind kind,
				   const char *keyword)
{
	const struct btf_type *described = btf__type_by_id(types->btf, id);
	const char *tag = name_at(types, described->name_off);
	struct type *type = type_new(
		types, kind, arena_printf(&types->arena, "%s %s", keyword, tag ? tag : "{...}"), 0);
	type->tag = tag;
	type->btf_id = id;
	type->is_declaration = btf_is_fwd(described);
	if (!type->is_declaration) {
		type->size = described->size;
		type->is_signed = kind == TYPE_ENUM && btf_kflag(described);
		type->complete = kind == TYPE_ENUM ? complete_enum : complete_aggregate;
	}
	return type;
}

static struct type *convert_integer(struct types *types, const struct btf_type *described,
				    const char *name)
{
	uint8_t encoding = btf_int_encoding(described);
	struct type *type = type_new(types, encoding & BTF_INT_BOOL ? TYPE_BOOL : TYPE_INTEGER,
				     name, described->size);
	type->is_signed = encoding & BTF_INT_SIGNED;
	type->is_text_byte = type->kind == TYPE_INTEGER && type->size == 1;
	type->is_character = type->is_text_byte && strstr(name, "char");
	return type;
}

static struct type *convert(struct types *types, uint32_t id, unsigned depth)
{
	const struct btf_type *described = btf__type_by_id(types->btf, id);
	if (!id || !described || depth > MAX_TYPE_DEPTH)
		return type_new(types, TYPE_OPAQUE, "void", 0);
	const char *name = name_at(types, described->name_off);
	name = name ? name : "";
	switch (btf_kind(described)) {
	case BTF_KIND_INT:
		return convert_integer(types, described, name);
	case BTF_KIND_FLOAT:
		return type_new(types, TYPE_FLOAT, name, described->size);
	case BTF_KIND_TYPEDEF:
		return type_renamed(type_by_id(types, described->type, depth), name);
	case BTF_KIND_CONST:
	case BTF_KIND_VOLATILE:
	case BTF_KIND_RESTRICT:
	case BTF_KIND_TYPE_TAG:
		return type_by_id(types, described->type, depth);
	case BTF_KIND_PTR:
		return type_new_pointer(types, type_by_id(types, described->type, depth));
	case BTF_KIND_ARRAY:
		return type_new_array(types, type_by_id(types, btf_array(described)->type, depth),
				      btf_array(described)->nelems);
	case BTF_KIND_FWD:
		if (btf_kflag(described))
			return convert_tagged(types, id, TYPE_UNION, "union");
		FALLTHROUGH;
	case BTF_KIND_STRUCT:
		return convert_tagged(types, id, TYPE_STRUCT, "struct");
	case BTF_KIND_UNION:
		return convert_tagged(types, id, TYPE_UNION, "union");
	case BTF_KIND_ENUM:
	case BTF_KIND_ENUM64:
		return convert_tagged(types, id, TYPE_ENUM, "enum");
	default:
		return type_new_function(types);
	}
}

static struct type *type_by_id(struct types *types, uint32_t id, unsigned depth)
{
	struct type **known = types_by_origin_find(&types->from_btf, id);
	if (known)
		return *known;
	struct type *type = convert(types, id, depth + 1);
	type->language = LANGUAGE_C;
	types_by_origin_insert(&types->from_btf, id, NULL)->value = type;
	return type;
}

/* A module's own types follow the kernel's. */
static uint32_t first_own_id(const struct types *types)
{
	return types->base_btf ? btf__type_cnt(types->base_btf) : 1;
}

typedef bool btf_test(const struct types *types, const struct btf_type *described,
		      const char *name);

static void find_all(struct types *types, btf_test *test, const char *name, struct type_list *out)
{
	for (uint32_t id = has_btf(types) ? btf__type_cnt(types->btf) - 1 : 0; id; id--) {
		if (test(types, btf__type_by_id(types->btf, id), name))
			vec_push(out, type_by_id(types, id, 0));
		if (id == first_own_id(types) && out->count)
			return;
	}
}

static bool is_type_named(const struct types *types, const struct btf_type *described,
			  const char *name)
{
	return (btf_is_composite(described) || btf_is_any_enum(described) ||
		btf_is_fwd(described) || btf_is_typedef(described) || btf_is_int(described) ||
		btf_is_float(described)) &&
	       string_equal(name_at(types, described->name_off), name);
}

static bool is_enum_with(const struct types *types, const struct btf_type *described,
			 const char *name)
{
	for (uint32_t i = 0; btf_is_any_enum(described) && i < btf_vlen(described); i++) {
		if (string_equal(enumerator_name(types, described, i), name))
			return true;
	}
	return false;
}

void btf_types_named(struct types *types, const char *name, struct type_list *out)
{
	find_all(types, is_type_named, name, out);
}

void btf_enums_with(struct types *types, const char *enumerator, struct type_list *out)
{
	find_all(types, is_enum_with, enumerator, out);
}

bool prototype_from_btf(struct types *types, const char *function, struct prototype *out)
{
	if (!has_btf(types))
		return false;
	const struct btf_type *signature = NULL;
	for (uint32_t id = first_own_id(types); id < btf__type_cnt(types->btf); id++) {
		const struct btf_type *described = btf__type_by_id(types->btf, id);
		const char *name =
			btf_is_func(described) ? name_at(types, described->name_off) : NULL;
		if (!name || strcmp(name, function) != 0)
			continue;
		const struct btf_type *found = btf__type_by_id(types->btf, described->type);
		if (signature && signature != found)
			return false;
		signature = found;
	}
	if (!signature || !btf_is_func_proto(signature))
		return false;
	*out = (struct prototype){ .result = type_by_id(types, signature->type, 0) };
	for (uint32_t i = 0; i < btf_vlen(signature); i++) {
		const struct btf_param *parameter = &btf_params(signature)[i];
		if (parameter->type)
			vec_push_in(&types->arena, &out->parameters,
				    (struct parameter){ name_at(types, parameter->name_off),
							type_by_id(types, parameter->type, 0) });
	}
	return true;
}
