/* From the expression of a --watch to the bytes that the hardware is to watch. */
#include <inttypes.h>

#include "base/words.h"
#include "probe/lookup.h"

#define WIDEST_WATCH 8

static struct error *not_found(const struct probe_binary *probed, const char *name)
{
	return error_hint(
		error_new(ERR_NO_SITE, "%s has no global or static variable '%s'", probed->name,
			  name),
		"a local variable has no fixed address, so it cannot be watched; --probe FUNC:LINE shows it");
}

static struct error *without_types(struct error *err, const char *name)
{
	err->kind = ERR_NO_SITE; /* so that other files are tried */
	return *name == '@' ? err
			    : error_hint(err, "a symbol needs no debug info: --watch %s=@%s:s32",
					 name, name);
}

static struct error *bind_watched(struct lookup *lookup, const struct expr *expr,
				  struct lvalue *out)
{
	struct binder binder = lookup_binder(lookup);
	struct operand operand;
	AUTO(error) *err = bind_value(&binder, expr, &operand);
	const struct expr *culprit = binder.culprit;
	if (!err)
		*out = operand.lvalue;
	else if (!culprit || culprit->kind != EXPR_NAME)
		return TAKE(err);
	else if (*culprit->name != '@' && probe_binary_has_dwarf(lookup->probed))
		return not_found(lookup->probed, culprit->name);
	else
		return without_types(TAKE(err), culprit->name);
	return NULL;
}

static bool is_table_slot(struct binary *bin, const struct term *address)
{
	struct section table;
	return address->kind == TERM_ADDRESS && binary_section_named(bin, ".got", &table) &&
	       address->number - table.address < table.size;
}

static struct error *locate(struct probe_binary *probed, const struct term *address,
			    struct watched *out)
{
	int64_t offset;
	const struct term *base = term_base(address, &offset);
	out->address = (uint64_t)offset;
	if (base && base->kind == TERM_ADDRESS)
		out->address += base->number;
	else if (base && base->kind == TERM_LOAD && is_table_slot(probed->bin, base->a))
		out->slot = base->a->number;
	else if (term_part_of_kind(address, TERM_CONTEXT))
		return error_new(ERR_INVALID, "each thread has it at another address");
	else if (term_part_of_kind(address, TERM_LOAD))
		return error_new(ERR_INVALID,
				 "its address depends on another value, which may change");
	else
		return error_new(ERR_INVALID, "it has no fixed place in %s", probed->name);
	return NULL;
}

static struct error *check_size(const struct lvalue *lvalue, uint64_t address)
{
	uint64_t size = lvalue->type->size;
	if (size > WIDEST_WATCH)
		return error_hint(error_new(ERR_INVALID,
					    "it is too wide: it has %" PRIu64
					    " bytes, and a watchpoint covers at most %d",
					    size, WIDEST_WATCH),
				  "watch one member or element");
	if (!size || size & (size - 1))
		return error_new(ERR_INVALID,
				 "it has %" PRIu64 " bytes, and a watchpoint covers 1, 2, 4 or 8",
				 size);
	if (address % size)
		return error_new(
			ERR_INVALID,
			"it is misaligned: a watchpoint needs an address that is a multiple of its %" PRIu64
			" bytes",
			size);
	return NULL;
}

static struct error *describe(struct lookup *lookup, struct lvalue lvalue, struct watched *out)
{
	const struct value_context context = lookup_context(lookup);
	const char *missing = location_missing_reason(lvalue.location);
	if (missing)
		return error_new(ERR_INVALID, "it is %s", missing);
	if (lvalue.bits)
		return error_new(ERR_INVALID,
				 "it is a bitfield, and a watchpoint covers whole bytes");
	const struct term *address = lvalue_address(&context, lvalue);
	if (!address)
		return error_new(ERR_INVALID, "it does not lie in memory");
	TRY(locate(lookup->probed, address, out));
	out->size = (uint8_t)lvalue.type->size;
	return check_size(&lvalue, out->address);
}

struct error *data_site_find(struct probe_binary *probed, struct arena *arena,
			     const struct spec *spec, bool with_reads, struct sites *out)
{
	if (probed->kind != PROBED_USER)
		return error_new(ERR_USAGE,
				 "--watch is for programs and libraries, not the kernel");
	struct watched *watched = ARENA_NEW(arena, struct watched);
	struct site site = { spec->name, .watched = watched };
	AUTO(lookup) lookup = { probed, arena, &site };
	struct lvalue lvalue = { 0 };
	const struct expr *path = argument_path(spec->arguments.at);
	TRY(bind_watched(&lookup, path, &lvalue));
	unsigned bits = argument_fetch_type(spec->arguments.at)->width;
	if (bits && path->kind == EXPR_NAME && *path->name == '@') /* which has no type itself */
		lvalue.type = type_new_integer(&probed->program.types, bits / 8, false);
	TRY(error_wrap(describe(&lookup, lvalue, watched), "cannot watch %s", spec->point_text));
	watched->with_reads = with_reads;
	site.address = watched->slot ?: watched->address;
	vec_push(out, site);
	return NULL;
}
