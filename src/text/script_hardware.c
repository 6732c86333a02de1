#include "text/script_hardware.h"

#include <inttypes.h>

#include "base/cursor.h"

#define NOT_KNOWN "N/A"

static unsigned bits_at(uint64_t word, unsigned shift, unsigned width)
{
	return (unsigned)low_bits(word >> shift, width);
}

/* Joins the names of the bits that are set. `names` has one for each bit, or NULL. */
static void add_bit_names(unsigned bits, const char *const *names, struct text *out)
{
	size_t start = out->count;
	for (; bits; bits >>= 1, names++) {
		if ((bits & 1) && *names)
			text_printf(out, "%s%s", out->count > start ? " or " : "", *names);
	}
	if (out->count == start)
		text_add(out, NOT_KNOWN);
}

static const char *operation_name(unsigned bits)
{
	static const char *const names[] = { NOT_KNOWN, "LOAD", "STORE", "PFETCH", "EXEC" };
	return bits ? names[__builtin_ctz(bits)] : "No";
}

/* Newer processors give the level as a number, older ones as bits. */
static void add_level(uint64_t source, struct text *out)
{
	static const char *const by_bit[14] = {
		[3] = "L1",
		"LFB/MAB",
		"L2",
		"L3",
		"Local RAM",
		"Remote RAM (1 hop)",
		"Remote RAM (2 hops)",
		"Remote Cache (1 hop)",
		"Remote Cache (2 hops)",
		"I/O",
		"Uncached",
	};
	static const char *const by_number[16] = {
		[1] = "L1",	  "L2",	 "L3",	"L4",	     "L2 MHB",	"Memory-side Cache",
		[8] = "Uncached", "CXL", "I/O", "Any cache", "LFB/MAB", "RAM",
		"PMEM",
	};
	static const char *const hops[8] = {
		[1] = "core, same node ",
		"node, same socket ",
		"socket, same board ",
		"board ",
	};
	unsigned bits = bits_at(source, PERF_MEM_LVL_SHIFT, 14);
	const char *level = by_number[bits_at(source, PERF_MEM_LVLNUM_SHIFT, 4)];
	const char *distance = hops[bits_at(source, PERF_MEM_HOPS_SHIFT, 3)];
	if (level)
		text_printf(out, "%s%s%s",
			    bits_at(source, PERF_MEM_REMOTE_SHIFT, 1) ? "Remote " : "",
			    distance ? distance : "", level);
	else
		add_bit_names(bits, by_bit, out);
	if (level || bits >= PERF_MEM_LVL_L1)
		text_printf(out, " %s",
			    bits & PERF_MEM_LVL_HIT    ? "hit"
			    : bits & PERF_MEM_LVL_MISS ? "miss"
						       : "");
}

void print_data_source(uint64_t data_src, struct text *out)
{
	static const char *const snoops[7] = { NOT_KNOWN, "None", "Hit", "Miss",
					       "HitM",	  "Fwd",  "Peer" };
	static const char *const tlbs[7] = { NOT_KNOWN, NULL, NULL, "L1", "L2", "Walker", "Fault" };
	text_printf(out, "|OP %s|LVL ", operation_name(bits_at(data_src, PERF_MEM_OP_SHIFT, 5)));
	add_level(data_src, out);

	text_add(out, "|SNP ");
	add_bit_names(bits_at(data_src, PERF_MEM_SNOOP_SHIFT, 5) |
			      bits_at(data_src, PERF_MEM_SNOOPX_SHIFT, 2) << 5,
		      snoops, out);

	unsigned tlb = bits_at(data_src, PERF_MEM_TLB_SHIFT, 7);
	text_add(out, "|TLB ");
	add_bit_names(tlb, tlbs, out);
	text_printf(out, "%s%s", tlb & PERF_MEM_TLB_HIT ? " hit" : "",
		    tlb & PERF_MEM_TLB_MISS ? " miss" : "");

	unsigned lock = bits_at(data_src, PERF_MEM_LOCK_SHIFT, 2);
	text_printf(out, "|LCK %s", lock & PERF_MEM_LOCK_NA ? NOT_KNOWN : lock ? "Yes" : "No");

	unsigned block = bits_at(data_src, PERF_MEM_BLK_SHIFT, 3);
	if (!block || (block & PERF_MEM_BLK_NA))
		text_add(out, "|BLK  " NOT_KNOWN);
	else
		text_printf(out, "|BLK %s%s", block & PERF_MEM_BLK_DATA ? " Data" : "",
			    block & PERF_MEM_BLK_ADDR ? " Addr" : "");
}

void print_registers(const struct arch *arch, const struct sample_regs *regs, struct text *out)
{
	if (regs->abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	text_printf(out, " ABI:%" PRIu64 " ", regs->abi);
	const uint64_t *value = regs->values;
	for (uint64_t mask = regs->mask; mask; mask &= mask - 1) {
		const char *name = arch_perf_reg_name(arch, (unsigned)__builtin_ctzll(mask));
		text_printf(out, "%5s:0x%" PRIx64 " ", name ? name : "unknown", *value++);
	}
}

/* A branch's flags are bit fields, which a big-endian machine lays out from the top. */
static unsigned branch_flag(uint64_t flags, bool big_endian, unsigned position, unsigned width)
{
	return bits_at(flags, big_endian ? 64 - position - width : position, width);
}

static void add_branch_flags(uint64_t flags, bool big_endian, struct text *out)
{
	static const char *const types[16] = {
		"",	  "COND",      "UNCOND",   "IND",  "CALL", "IND_CALL", "RET",	"SYSCALL",
		"SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ",  "SERROR",   "NO_TX", "",
	};
	static const char *const speculations[4] = {
		"-",
		"SPEC_WRONG_PATH",
		"NON_SPEC_CORRECT_PATH",
		"SPEC_CORRECT_PATH",
	};
	bool missed = branch_flag(flags, big_endian, 0, 1);
	bool predicted = branch_flag(flags, big_endian, 1, 1);
	text_printf(out, "/%c/%c/%c/%u/%s/%s ",
		    predicted ? 'P'
		    : missed  ? 'M'
			      : '-',
		    branch_flag(flags, big_endian, 2, 1) ? 'X' : '-',
		    branch_flag(flags, big_endian, 3, 1) ? 'A' : '-',
		    branch_flag(flags, big_endian, 4, 16),
		    types[branch_flag(flags, big_endian, 20, 4)],
		    speculations[branch_flag(flags, big_endian, 24, 2)]);
}

void print_branches(const struct recording *recording, const struct record *sample,
		    struct text *out)
{
	struct cursor c = cursor_over(sample->sample.branches, recording->swap);
	uint64_t count = cursor_u64(&c);
	if (sample->event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		cursor_u64(&c);
	for (; count && !c.failed; count--) {
		text_printf(out, " 0x%" PRIx64, cursor_u64(&c));
		text_printf(out, "/0x%" PRIx64, cursor_u64(&c));
		add_branch_flags(cursor_u64(&c), recording->swap != HOST_IS_BIG_ENDIAN, out);
	}
}

void print_page_size(uint64_t size, struct text *out)
{
	const char *unit = "BKMG";
	for (; size >= 1024 && unit[1]; size /= 1024)
		unit++;
	if (size)
		text_printf(out, " %" PRIu64 "%c", size, *unit);
	else
		text_add(out, " " NOT_KNOWN);
}
