#include "debuginfo/expression.h"

#include "debuginfo/die.h"
#include "debuginfo/libdw.h"

#define MAX_STACK 64
#define MAX_STEPS 2048 /* over all branches, and all expressions that one refers to */
#define MAX_NESTING 16
#define NOT_UNDERSTOOD "described by an expression that sonde does not understand"

/* Bits above `width` are loose until an operation needs them. */
struct operand {
	const struct term *term;
	unsigned width;
	bool is_unsigned;
	bool is_generic; /* DWARF's untyped word */
};

struct run {
	const struct expression_site *site;
	unsigned steps, nesting;
	bool used_frame;
	const struct term *object; /* the address of what a type describes; or NULL */
};

struct code {
	Dwarf_Attribute *attribute; /* NULL for call frame information */
	Dwarf_Op *ops;
	size_t count;
};

struct state {
	struct operand stack[MAX_STACK];
	size_t depth;
	const char *failure;
	bool described; /* `piece` is set: the stack does not hold an address */
	struct piece piece;
};

static const struct location *locate(struct run *run, const struct die *variable, uint64_t size,
				     bool as_passed);
static struct piece run_piece(struct run *run, const struct code *code, size_t from, size_t to,
			      struct state state);

static const struct arch *arch_of(const struct run *run)
{
	return binary_arch(debuginfo_binary(run->site->info));
}

static struct operand generic(const struct run *run, const struct term *term)
{
	return (struct operand){ term, 8u * arch_of(run)->word_size, false, true };
}

static void push(struct state *state, struct operand operand)
{
	if (state->depth == MAX_STACK)
		state->failure = NOT_UNDERSTOOD;
	else
		state->stack[state->depth++] = operand;
}

static struct operand peek(const struct run *run, struct state *state, uint64_t index)
{
	if (index < state->depth)
		return state->stack[state->depth - 1 - index];
	state->failure = NOT_UNDERSTOOD;
	return generic(run, term_unknown(run->site->arena, NOT_UNDERSTOOD));
}

static struct operand pop(const struct run *run, struct state *state)
{
	struct operand top = peek(run, state, 0);
	state->depth -= state->depth > 0;
	return top;
}

static const struct term *widened(struct arena *arena, struct operand operand, bool as_unsigned)
{
	return as_unsigned ? term_bits(arena, operand.term, 0, operand.width)
			   : term_sign_extend(arena, operand.term, operand.width);
}

static const struct term *read_register(const struct run *run, uint64_t number)
{
	const struct reg *reg = arch_reg(arch_of(run), number);
	if (reg && reg->fetch_name)
		return term_register(run->site->arena, number);
	return term_unknown(run->site->arena, IN_FLOAT_REGISTER);
}

static bool operand_die(const struct code *code, const Dwarf_Op *op, struct die *out)
{
	Dwarf_Die found;
	return dwarf_getlocation_die(code->attribute, op, &found) == 0 &&
	       die_from_libdw(&found, out);
}

/* Gives `term` the base type that the operation names. */
static struct operand typed(const struct run *run, const struct code *code, Dwarf_Op *op,
			    const struct term *term)
{
	bool converts = op->atom == DW_OP_convert || op->atom == DW_OP_GNU_convert ||
			op->atom == DW_OP_reinterpret || op->atom == DW_OP_GNU_reinterpret;
	struct die type;
	if ((converts && !op->number) || term->kind == TERM_UNKNOWN)
		return generic(run, term);
	if (!operand_die(code, op, &type))
		return generic(run, term_unknown(run->site->arena, NOT_UNDERSTOOD));
	uint64_t encoding = die_number(&type, DW_AT_encoding, 0);
	uint64_t size = die_number(&type, DW_AT_byte_size, 0);
	bool is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
	if (encoding == DW_ATE_float || encoding == DW_ATE_complex_float || !size || size > 8)
		return generic(run, term_unknown(run->site->arena,
						 "computed with floats or 128-bit numbers"));
	return (struct operand){ term, 8 * (unsigned)size, !is_signed, false };
}

static void run_binary(const struct run *run, struct state *state, enum term_op op)
{
	struct arena *arena = run->site->arena;
	struct operand b = pop(run, state), a = pop(run, state);
	bool compares = op >= OP_EQUAL, divides = op == OP_DIVIDE || op == OP_MODULO_UNSIGNED;
	bool as_unsigned = op == OP_SHIFT_RIGHT || (op == OP_MODULO_UNSIGNED && a.is_generic) ||
			   (a.is_unsigned && op != OP_SHIFT_SIGNED);
	if (compares || divides || op == OP_SHIFT_RIGHT || op == OP_SHIFT_SIGNED) {
		a.term = widened(arena, a, as_unsigned);
		b.term = widened(arena, b, as_unsigned);
	} else if (op == OP_SHIFT_LEFT) {
		b.term = widened(arena, b, true);
	}
	if (compares && as_unsigned) {
		a.term = term_with(arena, OP_XOR, a.term, UINT64_C(1) << 63);
		b.term = term_with(arena, OP_XOR, b.term, UINT64_C(1) << 63);
	}
	if (op == OP_DIVIDE && as_unsigned)
		op = OP_DIVIDE_UNSIGNED;
	else if (op == OP_MODULO_UNSIGNED && !as_unsigned)
		op = OP_MODULO;
	a.term = term_operation(arena, op, a.term, b.term);
	push(state, compares ? generic(run, a.term) : a);
}

static void run_unary(const struct run *run, struct state *state, const Dwarf_Op *op)
{
	struct arena *arena = run->site->arena;
	struct operand a = pop(run, state);
	const struct term *zero = term_constant(arena, 0);
	const struct term *negated = term_operation(arena, OP_SUBTRACT, zero, a.term);
	if (op->atom == DW_OP_plus_uconst)
		a.term = term_offset(arena, a.term, (int64_t)op->number);
	else if (op->atom == DW_OP_neg)
		a.term = negated;
	else if (op->atom == DW_OP_not)
		a.term = term_operation(arena, OP_XOR, a.term, term_constant(arena, UINT64_MAX));
	else if (!a.is_unsigned)
		a.term = term_choice(arena,
				     term_operation(arena, OP_LESS, widened(arena, a, false), zero),
				     negated, a.term);
	push(state, a);
}

static bool run_stack_operation(const struct run *run, struct state *state, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_dup:
	case DW_OP_over:
	case DW_OP_pick:
		push(state, peek(run, state,
				 op->atom == DW_OP_pick ? op->number : op->atom == DW_OP_over));
		return true;
	case DW_OP_drop:
		pop(run, state);
		return true;
	case DW_OP_swap:
	case DW_OP_rot: {
		size_t count = op->atom == DW_OP_swap ? 2 : 3;
		peek(run, state, count - 1);
		if (state->failure)
			return true;
		struct operand *low = &state->stack[state->depth - count], top = low[count - 1];
		memmove(low + 1, low, (count - 1) * sizeof *low);
		*low = top;
		return true;
	}
	default:
		return op->atom == DW_OP_nop;
	}
}

/* The number that an expression gives, or that the register it names holds. */
static const struct term *run_value(struct run *run, const struct code *code)
{
	struct piece piece = run_piece(run, code, 0, code->count, (struct state){ 0 });
	return piece.term ? piece.term : term_unknown(run->site->arena, NOT_UNDERSTOOD);
}

static const struct term *frame_address(struct run *run)
{
	const struct expression_site *site = run->site;
	const struct arch *arch = arch_of(run);
	if (site->at_holder_entry)
		return term_offset(site->arena, read_register(run, arch->sp),
				   arch->entry_cfa_offset);
	Dwarf_Frame *frame = debuginfo_frame_at(site->info, site->address);
	struct code code = { 0 };
	const struct term *address =
		frame && dwarf_frame_cfa(frame, &code.ops, &code.count) == 0 && code.count
			? run_value(run, &code)
			: term_unknown(site->arena,
				       "in a frame that has no call frame information");
	free(frame);
	return address;
}

/* Go writes expressions in a form that DWARF 4 gave up for them, and libdw refuses that. A short
 * one has the same bytes in both. Gives 1 if there is one for the address, and -1 for a fault. */
static int find_code(struct code *code, uint64_t address)
{
	Dwarf_Block block;
	if (code->attribute->form == DW_FORM_block1 &&
	    dwarf_formblock(code->attribute, &block) == 0 && block.length <= INT8_MAX)
		code->attribute->form = DW_FORM_exprloc;
	return dwarf_getlocation_addr(code->attribute, address, &code->ops, &code->count, 1);
}

static const struct term *frame_base(struct run *run)
{
	Dwarf_Attribute attribute;
	struct code code = { .attribute = &attribute };
	run->used_frame = true;
	if (!run->site->holder ||
	    !dwarf_attr(LIBDW(run->site->holder), DW_AT_frame_base, &attribute) ||
	    find_code(&code, run->site->address) != 1)
		return term_unknown(run->site->arena, "in a frame whose base is not known here");
	return run_value(run, &code);
}

static const struct term *entry_value(struct run *run, const struct code *code, Dwarf_Op *op)
{
	Dwarf_Attribute attribute;
	struct code inner = { .attribute = &attribute };
	if (dwarf_getlocation_attr(code->attribute, op, &attribute) != 0 ||
	    dwarf_getlocation(&attribute, &inner.ops, &inner.count) != 0)
		return term_unknown(run->site->arena, NOT_UNDERSTOOD);
	const struct term *value = run_value(run, &inner);
	return run->site->at_holder_entry ? value : term_at_entry(run->site->arena, value);
}

/* An operand that libdw gives as an attribute: an indexed address, or a typed constant. */
static const struct term *indirect_constant(const struct run *run, const struct code *code,
					    Dwarf_Op *op)
{
	struct arena *arena = run->site->arena;
	Dwarf_Attribute attribute;
	Dwarf_Addr number;
	Dwarf_Block block;
	if (dwarf_getlocation_attr(code->attribute, op, &attribute) != 0)
		return term_unknown(arena, NOT_UNDERSTOOD);
	if (dwarf_formaddr(&attribute, &number) == 0)
		return term_address(arena, number);
	if (dwarf_formudata(&attribute, &number) == 0)
		return term_constant(arena, number);
	if (dwarf_formblock(&attribute, &block) != 0)
		return term_unknown(arena, NOT_UNDERSTOOD);
	struct cursor c = cursor_over((struct bytes){ block.data, block.length },
				      debuginfo_is_swapped(run->site->info));
	return term_constant(arena, cursor_unsigned(&c, c.left));
}

/* gfortran's way to a string's length, before DWARF 5. */
static const struct term *value_of_variable(struct run *run, const struct code *code, Dwarf_Op *op)
{
	struct arena *arena = run->site->arena;
	struct die variable, type;
	Dwarf_Word size;
	if (!operand_die(code, op, &variable) || !die_reference(&variable, DW_AT_type, &type) ||
	    dwarf_aggregate_size(LIBDW(&type), &size) != 0 || size > sizeof(uint64_t))
		return term_unknown(arena, NOT_UNDERSTOOD);
	return location_read(arena, arch_of(run), locate(run, &variable, size, false), 0,
			     8 * (unsigned)size);
}

/* The other way: a call of the variable's own expression, which leaves its address. */
static const struct term *address_of_variable(struct run *run, const struct code *code,
					      Dwarf_Op *op)
{
	struct arena *arena = run->site->arena;
	struct die variable;
	if (!operand_die(code, op, &variable) || die_tag(&variable) == DW_TAG_dwarf_procedure)
		return term_unknown(arena, NOT_UNDERSTOOD);
	return location_address(arena, locate(run, &variable, arch_of(run)->word_size, false), 0, 0)
		       ?: term_unknown(arena, OPTIMISED_OUT);
}

static const struct term *load(const struct run *run, struct state *state, uint64_t size)
{
	const struct term *address = pop(run, state).term;
	if (size != 1 && size != 2 && size != 4 && size != 8)
		return term_unknown(run->site->arena, NOT_UNDERSTOOD);
	return term_load(run->site->arena, address, 8 * (unsigned)size);
}

/* Some compilers spell the offset as an address. */
static const struct term *thread_local_address(struct arena *arena, const struct term *offset)
{
	if (offset->kind == TERM_ADDRESS)
		offset = term_constant(arena, offset->number);
	return term_operation(arena, OP_ADD, term_context(arena, CONTEXT_TLS_BLOCK), offset);
}

/* The untyped number that an operation pushes; NULL if it is of another kind. */
static const struct term *pushed_word(struct run *run, const struct code *code, struct state *state,
				      Dwarf_Op *op)
{
	struct arena *arena = run->site->arena;
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		return term_constant(arena, op->atom - (unsigned)DW_OP_lit0);
	if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		return term_constant(arena, op->number);
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return term_offset(arena, read_register(run, op->atom - (unsigned)DW_OP_breg0),
				   (int64_t)op->number);
	switch (op->atom) {
	case DW_OP_bregx:
		return term_offset(arena, read_register(run, op->number), (int64_t)op->number2);
	case DW_OP_fbreg:
		return term_offset(arena, frame_base(run), (int64_t)op->number);
	case DW_OP_call_frame_cfa:
		return frame_address(run);
	case DW_OP_push_object_address:
		return run->object;
	case DW_OP_GNU_variable_value:
		return value_of_variable(run, code, op);
	case DW_OP_call4:
		return address_of_variable(run, code, op);
	case DW_OP_addr:
		return term_address(arena, op->number);
	case DW_OP_addrx:
	case DW_OP_constx:
	case DW_OP_GNU_addr_index:
	case DW_OP_GNU_const_index:
		return indirect_constant(run, code, op);
	case DW_OP_deref:
		return load(run, state, arch_of(run)->word_size);
	case DW_OP_deref_size:
		return load(run, state, op->number);
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return entry_value(run, code, op);
	case DW_OP_form_tls_address:
	case DW_OP_GNU_push_tls_address:
		return thread_local_address(arena, pop(run, state).term);
	case DW_OP_GNU_parameter_ref:
		return term_unknown(arena, OPTIMISED_OUT ": callers do not pass it");
	default:
		return NULL;
	}
}

/* True if the operation says what a piece is, rather than computing its address. */
static bool describe_piece(struct run *run, const struct code *code, struct state *state,
			   Dwarf_Op *op)
{
	struct piece *piece = &state->piece;
	Dwarf_Block block;
	struct die pointee;
	if ((op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31) || op->atom == DW_OP_regx) {
		piece->term = read_register(
			run, op->atom == DW_OP_regx ? op->number : op->atom - (unsigned)DW_OP_reg0);
	} else if (op->atom == DW_OP_stack_value) {
		piece->term = pop(run, state).term;
	} else if (op->atom == DW_OP_implicit_value &&
		   dwarf_getlocation_implicit_value(code->attribute, op, &block) == 0) {
		*piece = (struct piece){ PIECE_BYTES, .bytes = { block.data, block.length } };
	} else if ((op->atom == DW_OP_implicit_pointer || op->atom == DW_OP_GNU_implicit_pointer) &&
		   operand_die(code, op, &pointee)) {
		struct die type;
		Dwarf_Word size = sizeof(uint64_t);
		if (die_reference(&pointee, DW_AT_type, &type))
			dwarf_aggregate_size(LIBDW(&type), &size);
		*piece = (struct piece){ PIECE_POINTER,
					 .pointee = locate(run, &pointee, size, false),
					 .pointee_offset = (int64_t)op->number2 };
	} else {
		return false;
	}
	return state->described = true;
}

static void run_operation(struct run *run, const struct code *code, struct state *state,
			  Dwarf_Op *op)
{
	const struct term *word = pushed_word(run, code, state, op);
	if (word) {
		push(state, generic(run, word));
		return;
	}
	if (run_stack_operation(run, state, op) || describe_piece(run, code, state, op))
		return;
	switch (op->atom) {
	case DW_OP_abs:
	case DW_OP_neg:
	case DW_OP_not:
	case DW_OP_plus_uconst:
		run_unary(run, state, op);
		break;
	case DW_OP_const_type:
	case DW_OP_GNU_const_type:
		push(state, typed(run, code, op, indirect_constant(run, code, op)));
		break;
	case DW_OP_regval_type:
	case DW_OP_GNU_regval_type:
		push(state, typed(run, code, op, read_register(run, op->number)));
		break;
	case DW_OP_deref_type:
	case DW_OP_GNU_deref_type:
		push(state, typed(run, code, op, load(run, state, op->number)));
		break;
	case DW_OP_convert:
	case DW_OP_GNU_convert:
	case DW_OP_reinterpret:
	case DW_OP_GNU_reinterpret: {
		struct operand from = pop(run, state);
		push(state,
		     typed(run, code, op,
			   widened(run->site->arena, from, from.is_unsigned || from.is_generic)));
		break;
	}
	default: {
		enum term_op binary;
		if (term_op_of_dwarf(op->atom, &binary))
			run_binary(run, state, binary);
		else
			state->failure = NOT_UNDERSTOOD;
	}
	}
}

static size_t jump_target(const struct code *code, size_t from, size_t to)
{
	const Dwarf_Op *jump = &code->ops[from];
	uint64_t offset = jump->offset + 3 + (uint64_t)(int16_t)jump->number;
	return PARTITION_POINT(i, to, code->ops[i].offset < offset);
}

static struct piece unknown_piece(const struct run *run, const char *reason)
{
	return (struct piece){ PIECE_VALUE, .term = term_unknown(run->site->arena, reason) };
}

/* A branch on something that only the hit will tell: both ways are run to the end. */
static struct piece run_both_ways(struct run *run, const struct code *code, size_t branch,
				  size_t to, const struct state *state,
				  const struct term *condition)
{
	struct piece taken = run_piece(run, code, jump_target(code, branch, to), to, *state);
	struct piece passed = run_piece(run, code, branch + 1, to, *state);
	if (!taken.term || !passed.term || taken.kind != passed.kind)
		return unknown_piece(run, NOT_UNDERSTOOD);
	taken.term = term_choice(run->site->arena, condition, taken.term, passed.term);
	return taken;
}

static struct piece run_ops(struct run *run, const struct code *code, size_t at, size_t to,
			    struct state *state)
{
	while (at < to && !state->failure) {
		Dwarf_Op *op = &code->ops[at];
		if (++run->steps > MAX_STEPS || state->described)
			return unknown_piece(run, NOT_UNDERSTOOD);
		if (op->atom == DW_OP_skip) {
			at = jump_target(code, at, to);
		} else if (op->atom == DW_OP_bra) {
			const struct term *condition =
				widened(run->site->arena, pop(run, state), true);
			if (condition->kind != TERM_CONSTANT)
				return run_both_ways(run, code, at, to, state, condition);
			at = condition->number ? jump_target(code, at, to) : at + 1;
		} else {
			run_operation(run, code, state, op);
			at++;
		}
	}
	if (state->failure)
		return unknown_piece(run, state->failure);
	if (state->described)
		return state->piece;
	if (!state->depth)
		return unknown_piece(run, OPTIMISED_OUT);
	const struct term *address = pop(run, state).term;
	return (struct piece){ address->kind == TERM_UNKNOWN ? PIECE_VALUE : PIECE_MEMORY,
			       .term = address };
}

static struct piece run_piece(struct run *run, const struct code *code, size_t from, size_t to,
			      struct state state)
{
	if (run->nesting == MAX_NESTING)
		return unknown_piece(run, NOT_UNDERSTOOD);
	run->nesting++;
	struct piece piece = run_ops(run, code, from, to, &state);
	run->nesting--;
	return piece;
}

static const struct location *run_location(struct run *run, const struct code *code, uint64_t size)
{
	struct arena *arena = run->site->arena;
	struct location *location = ARENA_NEW(arena, struct location);
	size_t from = 0;
	for (size_t i = 0; i < code->count; i++) {
		const Dwarf_Op *op = &code->ops[i];
		if (op->atom != DW_OP_piece && op->atom != DW_OP_bit_piece)
			continue;
		if (++run->steps > MAX_STEPS) {
			struct piece rest = unknown_piece(run, NOT_UNDERSTOOD);
			rest.bits = PIECE_ENDLESS;
			vec_push_in(arena, location, rest);
			break;
		}
		struct piece piece = run_piece(run, code, from, i, (struct state){ 0 });
		if (op->atom == DW_OP_bit_piece && op->number2) {
			const struct term *shift = term_constant(arena, op->number2);
			piece = piece.kind == PIECE_VALUE
					? (struct piece){ .term = term_operation(
								  arena, OP_SHIFT_RIGHT, piece.term,
								  shift) }
					: unknown_piece(run, NOT_UNDERSTOOD);
		}
		piece.bits = op->atom == DW_OP_piece ? 8 * op->number : op->number;
		vec_push_in(arena, location, piece);
		from = i + 1;
	}
	if (!location->count) {
		struct piece piece = run_piece(run, code, 0, code->count, (struct state){ 0 });
		piece.bits = piece.kind == PIECE_VALUE && size ? 8 * size : PIECE_ENDLESS;
		vec_push_in(arena, location, piece);
	}
	return location;
}

static const struct location *constant_location(struct arena *arena, Dwarf_Attribute *attribute,
						uint64_t size)
{
	Dwarf_Block block;
	Dwarf_Word number;
	Dwarf_Sword signed_number;
	const char *string = dwarf_formstring(attribute);
	struct piece piece = { PIECE_BYTES, PIECE_ENDLESS };
	unsigned form = dwarf_whatform(attribute);
	if (string) {
		piece.bytes = (struct bytes){ (const uint8_t *)string, strlen(string) + 1 };
	} else if (dwarf_formblock(attribute, &block) == 0) {
		piece.bytes = (struct bytes){ block.data, block.length };
	} else if ((form == DW_FORM_sdata || form == DW_FORM_implicit_const) &&
		   dwarf_formsdata(attribute, &signed_number) == 0) {
		return location_of_value(arena, term_constant(arena, (uint64_t)signed_number),
					 8 * size);
	} else if (dwarf_formudata(attribute, &number) == 0) {
		return location_of_value(arena, term_constant(arena, number), 8 * size);
	} else {
		return location_unknown(arena, NOT_UNDERSTOOD);
	}
	return location_of_piece(arena, piece);
}

static bool is_list(Dwarf_Attribute *attribute)
{
	Dwarf_Block block;
	return dwarf_formblock(attribute, &block) != 0;
}

/* What a value was before it changed at the same address has an empty range. */
static bool find_first_value(struct code *code, uint64_t address)
{
	Dwarf_Addr base, start, end;
	for (ptrdiff_t at = 0; (at = dwarf_getlocations(code->attribute, at, &base, &start, &end,
							&code->ops, &code->count)) > 0;) {
		if (start == address || (start < address && address < end))
			return true;
	}
	return false;
}

static const struct location *locate(struct run *run, const struct die *variable, uint64_t size,
				     bool as_passed)
{
	struct arena *arena = run->site->arena;
	Dwarf_Attribute attribute;
	if (dwarf_attr(LIBDW(variable), DW_AT_const_value, &attribute))
		return constant_location(arena, &attribute, size);
	if (!dwarf_attr_integrate(LIBDW(variable), DW_AT_location, &attribute))
		return dwarf_attr_integrate(LIBDW(variable), DW_AT_const_value, &attribute)
			       ? constant_location(arena, &attribute, size)
			       : location_unknown(arena, OPTIMISED_OUT);
	struct code code = { .attribute = &attribute };
	int found = as_passed && find_first_value(&code, run->site->address)
			    ? 1
			    : find_code(&code, run->site->address);
	if (found <= 0)
		return location_unknown(arena, found ? NOT_UNDERSTOOD : OPTIMISED_OUT);
	return run_location(run, &code, size);
}

/* A frame that is both realigned and of varying size has a third register to count from. */
static bool counts_from_frame(const struct arch *arch, const Dwarf_Op *ops, size_t count)
{
	if (ops[0].atom < DW_OP_breg0 || ops[0].atom > DW_OP_breg31)
		return false;
	unsigned number = ops[0].atom - (unsigned)DW_OP_breg0;
	const struct reg *reg = arch_reg(arch, number);
	return number == arch->sp || number == arch->fp ||
	       (reg && reg->callee_saved && ops[count - 1].atom != DW_OP_stack_value);
}

/* Where unoptimised code keeps a `register` parameter, once its prologue has moved it there. */
static bool is_no_argument_register(const struct arch *arch, uint8_t atom)
{
	const struct convention *convention = &arch->convention;
	const struct reg *reg =
		atom <= DW_OP_reg31 ? arch_reg(arch, atom - (uint64_t)DW_OP_reg0) : NULL;
	return reg && reg->fetch_name && convention->argument_count &&
	       !memchr(convention->arguments, atom - DW_OP_reg0, convention->argument_count);
}

struct variable_location locate_variable(const struct expression_site *site,
					 const struct die *variable, uint64_t size, bool as_passed)
{
	struct run run = { site };
	struct variable_location result = { locate(&run, variable, size, as_passed) };
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;
	if (dwarf_attr(LIBDW(variable), DW_AT_location, &attribute) && !is_list(&attribute) &&
	    dwarf_getlocation(&attribute, &ops, &count) == 0 && count) {
		result.is_fixed_register =
			count == 1 && ops[0].atom >= DW_OP_reg0 && ops[0].atom <= DW_OP_reg31;
		result.is_fixed_slot = run.used_frame ||
				       counts_from_frame(arch_of(&run), ops, count) ||
				       (as_passed && site->at_holder_entry && count == 1 &&
					is_no_argument_register(arch_of(&run), ops[0].atom));
	}
	return result;
}

struct variable_location locate_attribute(const struct expression_site *site, const struct die *die,
					  unsigned name, const struct term *object)
{
	struct run run = { site, .object = object };
	Dwarf_Attribute attribute;
	struct code code = { .attribute = &attribute };
	if (!dwarf_attr_integrate(LIBDW(die), name, &attribute) ||
	    find_code(&code, site->address) != 1 || !code.count)
		return (struct variable_location){ location_unknown(site->arena, OPTIMISED_OUT) };
	const struct location *location = run_location(&run, &code, 0);
	return (struct variable_location){
		location, .is_fixed_slot = run.used_frame ||
					   counts_from_frame(arch_of(&run), code.ops, code.count)
	};
}

const struct term *locate_frame(const struct expression_site *site)
{
	return frame_address(&(struct run){ site });
}

bool variable_ranges(const struct die *variable, struct numbers *out)
{
	Dwarf_Attribute attribute;
	if (!dwarf_attr_integrate(LIBDW(variable), DW_AT_location, &attribute))
		return !die_has(variable, DW_AT_const_value);
	if (!is_list(&attribute))
		return false;
	Dwarf_Addr base, start, end;
	Dwarf_Op *ops;
	size_t count;
	for (ptrdiff_t at = 0;
	     (at = dwarf_getlocations(&attribute, at, &base, &start, &end, &ops, &count)) > 0;) {
		if (count && range_is_live(start, end)) {
			vec_push(out, start);
			vec_push(out, end);
		}
	}
	return true;
}
