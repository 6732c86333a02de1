#include "probe/call_frames.h"

#include "probe/code.h"

#define NO_FRAME "not described by call frame information"

/* Go's assembler functions may use the goroutine's register for something else. */
struct frame_maker frame_maker_for(struct probe_binary *probed, struct arena *arena,
				   const struct site *site)
{
	struct go_function function;
	bool is_go = go_function_at(code_go_table(probed), site->address, &function)
			     ? !function.is_assembler && site_is_go(probed, site)
			     : site_is_go(probed, site);
	return (struct frame_maker){ arena, probed->arch, is_go };
}

static const struct term *load_word(const struct frame_maker *maker, const struct term *base,
				    int64_t offset)
{
	return term_load(maker->arena, term_offset(maker->arena, base, offset),
			 8U * maker->arch->word_size);
}

static struct call_frame make_frame(const struct frame_maker *maker, const struct term *cfa,
				    const struct term *return_address)
{
	struct arena *arena = maker->arena;
	const struct arch *arch = maker->arch;
	unsigned address_bits = (unsigned)__builtin_popcountll(arch->code_address_mask);
	struct call_frame frame = { term_constant(arena, 0), cfa,
				    term_bits(arena, return_address, 0, address_bits) };
	if (!maker->is_go)
		return frame;
	frame.owner = arch->go.goroutine == ARCH_NO_REG
			      ? term_unknown(arena, "in a goroutine that no register names")
			      : term_register(arena, arch->go.goroutine);
	/* A goroutine's record starts with the low and the high end of its stack. */
	frame.frame = term_operation(arena, OP_SUBTRACT,
				     load_word(maker, frame.owner, arch->word_size), cfa);
	return frame;
}

struct call_frame frame_as_at_entry(const struct frame_maker *maker, int64_t sp_offset)
{
	const struct arch *arch = maker->arch;
	const struct term *sp = term_register(maker->arena, arch->sp);
	return make_frame(maker, term_offset(maker->arena, sp, arch->entry_cfa_offset - sp_offset),
			  arch->link == ARCH_NO_REG ? load_word(maker, sp, -sp_offset)
						    : term_register(maker->arena, arch->link));
}

static const struct term *fetchable_register(const struct frame_maker *maker, uint64_t number)
{
	const struct reg *reg = arch_reg(maker->arch, number);
	return reg && reg->fetch_name ? term_register(maker->arena, number)
				      : term_unknown(maker->arena, IN_FLOAT_REGISTER);
}

/* `cfa` stands in where the rule's is an expression. */
static struct call_frame frame_from(const struct frame_maker *maker, const struct rule *rule,
				    const struct term *cfa)
{
	const struct term *return_address = term_unknown(maker->arena, NO_FRAME);
	if (rule->kind == RULE_AS_AT_ENTRY)
		return frame_as_at_entry(maker, 0);
	if (rule->kind != RULE_CALL)
		return make_frame(maker, cfa, return_address);
	if (!rule->cfa.expression.size)
		cfa = term_offset(maker->arena, fetchable_register(maker, rule->cfa.reg),
				  rule->cfa.offset);
	if (rule->return_address.kind == SAVE_AT_OFFSET)
		return_address = load_word(maker, cfa, rule->return_address.number);
	else if (rule->return_address.kind == SAVE_IN_REGISTER)
		return_address = fetchable_register(maker, (uint64_t)rule->return_address.number);
	return make_frame(maker, cfa, return_address);
}

struct call_frame frame_by_rule(const struct frame_maker *maker, struct probe_binary *probed,
				uint64_t address)
{
	return frame_from(maker, code_rule_at(probed, address),
			  term_unknown(maker->arena, NO_FRAME));
}

/* A site may have been moved past instructions that change no register. */
static bool is_as_at_entry(const struct site *site)
{
	if (site_is_inlined(site))
		return false;
	return site->scope.at_entry &&
	       (!site->has_scope || site->scope.address == site->scope.function.entry);
}

struct call_frame call_frame_at(struct probe_binary *probed, struct arena *arena,
				const struct site *site)
{
	if (!probed->bin) { /* a kernel that is known only by kallsyms */
		const struct frame_maker plain = { arena, probed->arch };
		const struct term *unknown = term_unknown(arena, NO_FRAME);
		return is_as_at_entry(site) ? frame_as_at_entry(&plain, 0)
					    : make_frame(&plain, unknown, unknown);
	}
	struct frame_maker maker = frame_maker_for(probed, arena, site);
	if (is_as_at_entry(site) && !code_has_frame_at(probed, site->address))
		return frame_as_at_entry(&maker, 0);
	const struct rule *rule = code_rule_at(probed, site->address);
	return frame_from(&maker, rule,
			  site->has_scope && rule->cfa.expression.size
				  ? scope_frame(&probed->program, arena, &site->scope)
				  : term_unknown(arena, NO_FRAME));
}

static const struct term *operand_term(struct arena *arena, const struct test_operand *operand,
				       bool is_signed)
{
	if (operand->kind == OPERAND_CONSTANT)
		return term_constant(arena, (uint64_t)operand->number);
	const struct term *whole = operand->kind == OPERAND_NAMED
					   ? term_named(arena, operand->name)
					   : term_register(arena, (uint64_t)operand->number);
	const struct term *bits = term_bits(arena, whole, operand->shift, operand->width);
	return is_signed && operand->width < 64 ? term_sign_extend(arena, bits, operand->width)
						: bits;
}

const struct term *branch_test_term(struct arena *arena, const struct branch_test *test)
{
	if (test->kind == TEST_UNKNOWN)
		return term_unknown(arena, "decided by a test that sonde does not know");
	bool is_signed = test->kind == TEST_SIGNED;
	const struct term *left = operand_term(arena, &test->left, is_signed);
	if (test->kind == TEST_VALUE)
		return term_bits(arena,
				 term_operation(arena, OP_SHIFT_RIGHT,
						term_constant(arena, test->mask), left),
				 0, 1);
	const struct term *right = operand_term(arena, &test->right, is_signed);
	enum term_op less = is_signed ? OP_LESS : OP_BELOW;
	const struct term *taken = term_constant(arena, 0);
	if (test->mask & IF_EQUAL)
		taken = term_operation(arena, OP_EQUAL, left, right);
	if (test->mask & IF_LESS)
		taken = term_operation(arena, OP_OR, term_operation(arena, less, left, right),
				       taken);
	if (test->mask & IF_GREATER)
		taken = term_operation(arena, OP_OR, term_operation(arena, less, right, left),
				       taken);
	return taken;
}
