/* Terms as fetch expressions. */
#include "probe/fetch.h"

#include <inttypes.h>

#include "base/words.h"

#define MAX_EXPRESSION_SIZE 63
#define MAX_DEREFERENCES 13 /* the kernel has sixteen steps, and needs three for itself */

static struct fetch out_of_reach(const char *reason)
{
	return (struct fetch){ .reason = reason, .is_beyond_trace = true };
}

static struct fetch fetch_entry_value(const struct fetcher *fetcher, const struct term *term)
{
	const struct convention *convention = &fetcher->probed->arch->convention;
	bool kernel_keeps_it = fetcher->site->is_return && fetcher->probed->kind != PROBED_USER;
	for (size_t i = 0; kernel_keeps_it && i < convention->argument_count; i++) {
		if (term->kind == TERM_REGISTER && term->number == convention->arguments[i])
			return (struct fetch){ arena_printf(fetcher->arena, "$arg%zu", i + 1) };
	}
	return fetch_refusal(ONLY_AS_CALLED);
}

struct fetch fetch_word(const struct fetcher *fetcher, const struct term *term)
{
	const struct arch *arch = fetcher->probed->arch;
	switch (term->kind) {
	case TERM_UNKNOWN:
		return out_of_reach(term->reason);
	case TERM_CONSTANT:
		return (struct fetch){ arena_printf(fetcher->arena, "\\%" PRId64,
						    (int64_t)term->number) };
	case TERM_REGISTER:
		if (fetcher->site->is_return && term->number == arch->convention.results[0] &&
		    !arch->convention.retval_may_be_negated)
			return (struct fetch){ RETVAL };
		return (struct fetch){ arena_printf(fetcher->arena, "%%%s",
						    arch_reg(arch, term->number)->fetch_name) };
	case TERM_NAMED:
		return (struct fetch){ term->name };
	case TERM_CONTEXT:
		if (term->number == CONTEXT_TLS_BLOCK)
			return (struct fetch){ .reason = "thread-local, out of a probe's reach",
					       .is_thread_local = true };
		return fetch_refusal("a fact about the thread, which the kernel cannot fetch");
	case TERM_LOAD:
		if (term->width != 64)
			return out_of_reach(
				"behind a 32-bit pointer in memory, which the kernel cannot follow");
		return fetch_memory(fetcher, term->a, term->in_user_memory);
	case TERM_AT_ENTRY:
		return fetch_entry_value(fetcher, term->a);
	default:
		/* The upper half of a 32-bit program's register is zero. */
		if (term->kind == TERM_BITS && !term->number &&
		    term->width == 8u * arch->word_size && term->a->kind == TERM_REGISTER)
			return fetch_word(fetcher, term->a);
		return fetch_refusal(ONLY_COMPUTED);
	}
}

/* The kernel looks a name up in itself before any module. */
static bool is_hidden_by_kernel(struct probe_binary *probed, const struct symbol *symbol)
{
	const struct kallsyms *kallsyms = probed->is_running ? probe_binary_kallsyms(probed) : NULL;
	if (!kallsyms)
		return false;
	const struct symbols *own = kallsyms_symbols(kallsyms, NULL);
	vec_each (other, own) {
		if (strcmp(other->name, symbol->name) == 0)
			return true;
	}
	return false;
}

/* The section's last symbol up to `address` whose name a fetch argument can hold; or NULL. */
static const struct symbol *plain_symbol_before(struct probe_binary *probed,
						const struct section *section, uint64_t address)
{
	const struct symbols *symbols = probe_binary_symbols(probed);
	const struct symbol *found = NULL;
	vec_each (symbol, symbols) {
		if (symbol->address >= section->address && symbol->address <= address &&
		    !symbol->name[identifier_size(symbol->name)])
			found = symbol;
	}
	return found;
}

static struct fetch fetch_kernel_global(const struct fetcher *fetcher, uint64_t address)
{
	struct probe_binary *probed = fetcher->probed;
	struct section section;
	if (!binary_section_at(probed->bin, address, &section) || strstr(section.name, "percpu"))
		return out_of_reach("per-CPU, out of a probe's reach");
	const struct symbol *base = probed->kind == PROBED_KERNEL
					    ? probe_binary_text_start(probed)
					    : plain_symbol_before(probed, &section, address);
	if (!base || (probed->kind == PROBED_MODULE && is_hidden_by_kernel(probed, base)))
		return out_of_reach("in memory that no symbol of its own leads to");
	return (struct fetch){ arena_printf(fetcher->arena, "@%s%+" PRId64, base->name,
					    (int64_t)(address - base->address)) };
}

static struct fetch fetch_global(const struct fetcher *fetcher, uint64_t address)
{
	if (fetcher->probed->kind != PROBED_USER)
		return fetch_kernel_global(fetcher, address);
	/* This way is the same in all kernels. At a return, the pc is the caller's. */
	const char *pc = fetcher->probed->arch->pc_fetch_name;
	int64_t from_pc = (int64_t)(address - fetcher->site->address);
	if (pc && !fetcher->site->is_return && from_pc == (int32_t)from_pc)
		return (struct fetch){ arena_printf(fetcher->arena, "%+" PRId64 "(%%%s)", from_pc,
						    pc) };
	/* The kernel counts from the probe's address less its offset in the file. */
	uint64_t offset = 0;
	binary_address_to_offset(fetcher->probed->bin, fetcher->site->address, &offset);
	int64_t distance = (int64_t)(address - fetcher->site->address + offset);
	return (struct fetch){ distance < 0 ? arena_printf(fetcher->arena, "@+%" PRId64, distance)
					    : arena_printf(fetcher->arena, "@+0x%" PRIx64,
							   (uint64_t)distance) };
}

struct fetch fetch_memory(const struct fetcher *fetcher, const struct term *address,
			  bool in_user_memory)
{
	int64_t offset;
	const struct term *base = term_base(address, &offset);
	if (base->kind == TERM_ADDRESS)
		return fetch_global(fetcher, base->number);
	if (base->kind == TERM_CONSTANT)
		return (struct fetch){ arena_printf(fetcher->arena, "@0x%" PRIx64, base->number) };
	if (base->kind == TERM_NAMED && base->name[0] == '@')
		return (struct fetch){ offset ? arena_printf(fetcher->arena, "%s%+" PRId64,
							     base->name, offset)
					      : base->name };
	if (offset != (int32_t)offset)
		return out_of_reach("too far from its pointer");
	struct fetch fetch = fetch_word(fetcher, base);
	fetch.is_beyond_trace = !fetch.text && !fetch.is_thread_local;
	if (fetch.text)
		fetch.text =
			arena_printf(fetcher->arena, "%c%s%" PRIu64 "(%s)", offset < 0 ? '-' : '+',
				     in_user_memory ? "u" : "",
				     offset < 0 ? -(uint64_t)offset : (uint64_t)offset, fetch.text);
	return fetch;
}

struct fetch fetch_typed(const struct fetcher *fetcher, struct fetch fetch, const char *type)
{
	if (!fetch.text)
		return fetch;
	fetch.text = arena_printf(fetcher->arena, "%s:%s", fetch.text, type);
	fetch.field_type = type;
	size_t dereferences = 0;
	for (const char *at = fetch.text; *at; at++)
		dereferences += *at == '(' || *at == '@';
	if (strlen(fetch.text) > MAX_EXPRESSION_SIZE || dereferences > MAX_DEREFERENCES)
		return out_of_reach("behind more pointers than the kernel will follow");
	return fetch;
}
