#include "probe/instructions.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "probe/flow.h"

#define MAX_SKIPPED 32
#define FIRST_CPU_SIZE 8192

/* Without a symbol, call frame information may still know where an instruction starts. */
static bool known_start_before(struct probe_binary *probed, const struct symbol *symbol,
			       uint64_t address, uint64_t *out)
{
	struct code_part part = { .start = symbol ? symbol->address : 0 };
	bool is_known = symbol || code_part_at(probed, address, &part);
	*out = part.start;
	return is_known;
}

static const char *spell(struct arena *arena, const struct symbol *symbol, uint64_t address)
{
	return symbol ? arena_printf(arena, "%s+%" PRIu64, symbol->name, address - symbol->address)
		      : arena_printf(arena, "0x%" PRIx64, address);
}

struct error *instruction_check_start(struct probe_binary *probed, const struct symbol *symbol,
				      uint64_t address)
{
	const struct arch *arch = probed->arch;
	AUTO(arena) scratch = { 0 };
	const char *name = spell(&scratch, symbol, address);
	bool is_kernel = probed->kind != PROBED_USER; /* which checks for itself */
	uint64_t at = address - address % arch->instruction_alignment;
	if (!probed->bin ||
	    (arch->instruction_sizes_vary && !known_start_before(probed, symbol, address, &at)))
		return is_kernel
			       ? NULL
			       : error_new(
					 ERR_INVALID,
					 "cannot tell whether an instruction starts at %s: no function is known there",
					 name);
	while (at < address) {
		size_t size = code_decode(probed, at).size;
		if (!size)
			return is_kernel
				       ? NULL
				       : error_new(
						 ERR_UNSUPPORTED,
						 "cannot tell whether an instruction starts at %s: sonde cannot decode the one at %s",
						 name, spell(&scratch, symbol, at));
		if (at + size > address)
			return error_new(
				ERR_INVALID,
				"%s is inside an instruction, which a probe would corrupt: the nearest start at %s and %s",
				name, spell(&scratch, symbol, at),
				spell(&scratch, symbol, at + size));
		at += size;
	}
	return NULL;
}

static bool is_jumped_into(struct probe_binary *probed, uint64_t after, uint64_t last)
{
	struct code_part part;
	const struct flow *flow =
		code_part_at(probed, after, &part) ? flow_find(probed, part.start, NULL) : NULL;
	return flow && flow_jumps_between(flow, after, last);
}

static bool can_be_skipped(const struct instruction *instruction)
{
	return instruction->probing == PROBING_REFUSED && instruction->flow == FLOW_NEXT &&
	       !instruction->effects.writes && !instruction->effects.sp_change;
}

struct error *instruction_make_probeable(struct probe_binary *probed, const struct symbol *symbol,
					 uint64_t *address, bool *passed_store)
{
	struct instruction next = code_decode(probed, *address);
	if (next.probing != PROBING_REFUSED)
		return NULL;
	uint64_t at = *address;
	for (int i = 0; i < MAX_SKIPPED && can_be_skipped(&next); i++) {
		*passed_store |= next.effects.stores;
		at += next.size;
		next = code_decode(probed, at);
	}
	if (next.probing != PROBING_REFUSED && !is_jumped_into(probed, *address, at)) {
		*address = at;
		return NULL;
	}
	AUTO(arena) scratch = { 0 };
	return error_hint(error_new(ERR_UNSUPPORTED,
				    "the kernel cannot probe the instruction at %s",
				    spell(&scratch, symbol, *address)),
			  "%s; try another line", probed->arch->refused_instructions);
}

bool instruction_breaks_shadow_stack(const struct instruction *instruction)
{
	if (instruction->flow != FLOW_CALL)
		return false;
	char first_cpu[FIRST_CPU_SIZE] = "";
	AUTO_FD fd = open("/proc/cpuinfo", O_RDONLY | O_CLOEXEC);
	return fd >= 0 && read(fd, first_cpu, sizeof first_cpu - 1) > 0 &&
	       strstr(first_cpu, " user_shstk");
}
