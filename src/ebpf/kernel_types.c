#include "ebpf/kernel_types.h"

#include <bpf/btf.h>
#include <errno.h>

#include "arch/arch.h"
#include "base/table.h"
#include "base/words.h"

DEFINE_STRING_TABLE(type_ids, int32_t)

struct kernel_types {
	struct arena arena;
	struct btf *btf;
	struct type_ids ids; /* of the structs that were looked for */
	const char *missing;
};

struct member {
	int32_t offset;
	const struct btf_type *type;
};

struct error *kernel_types_open(struct kernel_types **out)
{
	struct btf *btf = btf__parse_raw(KERNEL_BTF);
	if (!btf)
		return error_errno(errno, "cannot read %s", KERNEL_BTF);
	*out = NEW(struct kernel_types);
	(*out)->btf = btf;
	return NULL;
}

void kernel_types_free(struct kernel_types *types)
{
	if (!types)
		return;
	btf__free(types->btf);
	type_ids_drop(&types->ids);
	arena_drop(&types->arena);
	free(types);
}

static const struct btf_type *find_struct(struct kernel_types *types, const char *name)
{
	bool is_new;
	struct type_ids_entry *entry = type_ids_insert(&types->ids, name, &is_new);
	if (is_new) {
		entry->key = arena_strdup(&types->arena, name);
		entry->value = btf__find_by_name_kind(types->btf, name, BTF_KIND_STRUCT);
	}
	return entry->value < 0 ? NULL : btf__type_by_id(types->btf, (uint32_t)entry->value);
}

/* Goes from `*at` to a member of it, which may be inside others that have no name. */
static bool enter(const struct btf *btf, const char *name, struct member *at)
{
	for (uint32_t i = 0; at->type && btf_is_composite(at->type) && i < btf_vlen(at->type);
	     i++) {
		const struct btf_member *member = &btf_members(at->type)[i];
		const char *own = btf__name_by_offset(btf, member->name_off);
		if (*own && strcmp(own, name) != 0)
			continue;
		struct member inner = {
			at->offset + (int32_t)(btf_member_bit_offset(at->type, i) / 8),
			btf__type_by_id(btf, (uint32_t)btf__resolve_type(btf, member->type))
		};
		if (*own || enter(btf, name, &inner)) {
			*at = inner;
			return true;
		}
	}
	return false;
}

static bool find_member(struct kernel_types *types, const char *path, struct member *out)
{
	AUTO_FREE char *copy = memory_strdup(path);
	char *rest = copy;
	*out = (struct member){ .type = find_struct(types, strsep(&rest, ".")) };
	while (rest) {
		if (!enter(types->btf, strsep(&rest, "."), out))
			return false;
	}
	return out->type;
}

int32_t kernel_offset(struct kernel_types *types, const char *path)
{
	struct member member;
	if (!find_member(types, path, &member))
		types->missing = types->missing ?: path;
	return member.offset;
}

struct cell kernel_cell(struct kernel_types *types, enum bpf_register base, const char *path)
{
	struct member member;
	if (find_member(types, path, &member) && member.offset <= INT16_MAX)
		return (struct cell){ base, (int16_t)member.offset,
				      btf_is_ptr(member.type) ? sizeof(uint64_t)
							      : (uint8_t)member.type->size };
	types->missing = types->missing ?: path;
	return word_at(base, 0);
}

int32_t kernel_size(struct kernel_types *types, const char *name)
{
	const struct btf_type *type = find_struct(types, name);
	if (!type)
		types->missing = types->missing ?: name;
	return type ? (int32_t)type->size : 0;
}

static uint32_t find_id(struct kernel_types *types, const char *name, uint32_t kind)
{
	int32_t id = btf__find_by_name_kind(types->btf, name, kind);
	if (id < 0)
		types->missing = types->missing ?: name;
	return (uint32_t)MAX(id, 0);
}

uint32_t kernel_tracepoint_id(struct kernel_types *types, const char *name)
{
	return find_id(types, arena_printf(&types->arena, "btf_trace_%s", name), BTF_KIND_TYPEDEF);
}

uint32_t kernel_task_iterator_id(struct kernel_types *types)
{
	return find_id(types, "bpf_iter_task", BTF_KIND_FUNC);
}

bool kernel_has(struct kernel_types *types, const char *path)
{
	return find_member(types, path, &(struct member){ 0 });
}

bool kernel_has_tracepoint(struct kernel_types *types, const char *name)
{
	const char *missing = types->missing;
	bool has = kernel_tracepoint_id(types, name);
	types->missing = missing;
	return has;
}

struct error *kernel_types_check(const struct kernel_types *types)
{
	return types->missing
		       ? error_new(ERR_UNSUPPORTED, "this kernel's BTF has no %s", types->missing)
		       : NULL;
}

/* Registers that are not members of their own: those of arm64, ppc64 and s390x. */
static const struct {
	const char *prefix, *array;
} numbered_registers[] = { { "x", "regs" }, { "gpr", "gpr" }, { "r", "gprs" } };

static const struct {
	const char *name, *path;
} renamed_registers[] = { { "pswm", "pt_regs.psw.mask" }, { "pswa", "pt_regs.psw.addr" } };

int32_t kernel_register_offset(struct kernel_types *types, const char *name)
{
	struct member member = { .type = find_struct(types, "pt_regs") };
	name = strcmp(name, "lr") == 0 ? "x30" : name;
	if (enter(types->btf, name, &member))
		return member.offset;
	for (size_t i = 0; i < COUNT(numbered_registers); i++) {
		const char *prefix = numbered_registers[i].prefix;
		uint64_t number;
		if (starts_with(name, prefix) &&
		    string_to_unsigned(name + strlen(prefix), &number) &&
		    enter(types->btf, numbered_registers[i].array, &member))
			return btf_is_array(member.type) && number < btf_array(member.type)->nelems
				       ? member.offset + (int32_t)(number * sizeof(uint64_t))
				       : -1;
	}
	for (size_t i = 0; i < COUNT(renamed_registers); i++) {
		if (strcmp(name, renamed_registers[i].name) == 0 &&
		    find_member(types, renamed_registers[i].path, &member))
			return member.offset;
	}
	return -1;
}

int32_t kernel_pc_offset(struct kernel_types *types)
{
	return kernel_register_offset(types, arch_host()->pc_fetch_name ?: "pswa");
}
