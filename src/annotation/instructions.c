#include "annotation/annotator_state.h"
#include "binary/linkage.h"
#include "binary/symbols.h"

struct decoding {
	struct annotator *annotator;
	struct binary *bin;
	const struct object *object;
	uint64_t place_shift; /* from the file's addresses to those of places */
	struct arena *arena;
};

static struct disassembler *disassembler_for(struct annotator *annotator, const struct arch *arch)
{
	bool added;
	struct disassembler **known =
		&disassemblers_insert(&annotator->disassemblers, arch->elf_machine, &added)->value;
	if (added)
		error_warn(
			error_wrap(disassembler_open(arch, annotator->options.intel_syntax, known),
				   "instructions are shown as bytes"));
	return *known;
}

static const char *shown_name(struct annotator *annotator, const char *name)
{
	if (annotator->options.no_demangle)
		return name;
	const char **known =
		&demangled_names_insert(&annotator->names, (uintptr_t)name, NULL)->value;
	return *known = *known ?: demangle(&annotator->arena, name, DEMANGLE_SIGNATURE);
}

static const struct symbol *refer_to_symbol(const struct decoding *decoding, struct reference *out)
{
	const struct symbol *symbol = symbols_at(binary_symbols(decoding->bin), out->address);
	if (symbol) {
		out->name = shown_name(decoding->annotator, symbol->name);
		out->offset = out->address - symbol->address;
	}
	return symbol;
}

static void refer_to_code(const struct decoding *decoding, uint64_t address,
			  struct annotated_instruction *out)
{
	const struct holders *holders = &decoding->annotator->holders;
	struct reference *reference = &out->reference;
	*reference = (struct reference){ .kind = REFERS_TO_CODE, .address = address };
	const struct symbol *symbol = refer_to_symbol(decoding, reference);
	if (symbol && symbol->kind == SYMBOL_PLT) {
		const char *name = reference->name;
		out->callee = holders_function_named(
			holders, arena_strndup(decoding->arena, name, strcspn(name, "@")));
		return;
	}
	out->callee = holders_function_at(holders, decoding->object,
					  address - reference->offset + decoding->place_shift);
	if (!symbol && out->callee)
		reference->name = out->callee->name;
}

/* In position-independent code, only an operand that moves with the instruction is an address. */
static bool names_address(const struct binary *bin, const struct instruction *decoded,
			  const struct annotated_instruction *at)
{
	if (!decoded->operand_address || binary_is_fixed(bin))
		return decoded->operand_address;
	struct instruction moved;
	binary_arch(bin)->decode(at->bytes, at->address + at->bytes.size, &moved);
	return moved.operand_address != decoded->operand_address;
}

static void find_reference(const struct decoding *decoding, const struct instruction *decoded,
			   struct annotated_instruction *out)
{
	struct jump_target target = decoded->target;
	bool leads_away =
		!decoded->idiom_size && (decoded->flow == FLOW_CALL || decoded->flow == FLOW_JUMP);
	bool is_direct = leads_away && target.kind == TARGET_ADDRESS;
	bool is_unlinked = binary_is_relocatable(decoding->bin);
	const char *import = leads_away && target.kind == TARGET_SLOT && !is_unlinked
				     ? binary_slot_content(decoding->bin, target.number).name
				     : NULL;
	out->is_indirect_call = leads_away && decoded->flow == FLOW_CALL && !is_direct && !import;
	if (is_direct && is_unlinked &&
	    (target.number == out->address || target.number == out->address + decoded->size)) {
		out->reference.kind = REFERS_TO_UNLINKED;
	} else if (is_direct) {
		refer_to_code(decoding, target.number, out);
		out->reference.is_jump = decoded->flow == FLOW_JUMP;
	} else if (import) {
		out->reference =
			(struct reference){ .kind = REFERS_TO_IMPORT,
					    .name = shown_name(decoding->annotator, import) };
		out->callee =
			holders_function_named(&decoding->annotator->holders, out->reference.name);
	} else if (!is_unlinked && names_address(decoding->bin, decoded, out)) {
		struct reference data = { .kind = REFERS_TO_DATA,
					  .address = decoded->operand_address };
		if (refer_to_symbol(decoding, &data))
			out->reference = data;
	}
}

/* A sample's own address starts an instruction, whatever data came before it. */
static void find_known_starts(const struct holders *holders, const struct holder *holder,
			      struct numbers *out)
{
	const struct profile *profile = holders->ranking->profile;
	if (profile->options.narrowing.effects & NARROW_FOLD) /* a leaf may be within a call */
		return;
	vec_each (tally, &holder->tallies) {
		uint32_t id = profile->tallies.at[*tally].key.leaf;
		const struct profile_frame *leaf = profile_frame(profile, id);
		uint64_t address;
		if (holders->by_frame.at[id] == holder &&
		    place_file_address(profile->frames.machine, leaf->place, &address))
			vec_push(out, address);
	}
	numbers_sort_unique(out);
}

void annotator_decode(struct annotator *annotator, const struct held_code *held,
		      struct arena *arena, struct annotated_instructions *out)
{
	const struct mapped_code *code = &held->code;
	const struct arch *arch = binary_arch(code->bin);
	const struct place *place = held->holder->frames.at[0]->place;
	struct machine *machine = annotator->holders.ranking->profile->frames.machine;
	struct disassembler *disassembler = disassembler_for(annotator, arch);
	struct decoding decoding = { annotator, code->bin, place->object, .arena = arena };
	if (place_file_address(machine, place, &decoding.place_shift))
		decoding.place_shift = place->address - decoding.place_shift;
	AUTO(numbers) starts = { 0 };
	find_known_starts(&annotator->holders, held->holder, &starts);
	AUTO(text) text = { 0 };

	for (size_t offset = 0, next = 0; offset < code->bytes.size;) {
		struct annotated_instruction made = { .address = code->address + offset };
		struct bytes rest = { code->bytes.at + offset, code->bytes.size - offset };
		while (next < starts.count && starts.at[next] <= made.address)
			next++;
		size_t room = rest.size;
		if (next < starts.count)
			room = MIN(room, starts.at[next] - made.address);
		struct instruction decoded;
		arch->decode(rest, made.address, &decoded);
		size_t size = decoded.size ?: arch->instruction_alignment;
		made.bytes = (struct bytes){ rest.at, MIN(size, room) };
		if (made.bytes.size == decoded.size) {
			text.count = 0;
			if (disassembler &&
			    disassemble(disassembler, made.bytes, made.address, &text))
				made.text = arena_strdup(arena, text_string(&text));
			find_reference(&decoding, &decoded, &made);
		}
		vec_push(out, made);
		offset += made.bytes.size;
	}
}

struct annotated_instruction *instruction_holding(const struct annotated_instructions *instructions,
						  uint64_t address)
{
	struct annotated_instruction *at = instructions->at;
	size_t after = PARTITION_POINT(i, instructions->count, at[i].address <= address);
	return after && address - at[after - 1].address < at[after - 1].bytes.size ? &at[after - 1]
										   : NULL;
}

void label_jumps(struct annotated_instructions *instructions)
{
	vec_each (jump, instructions) {
		struct reference *reference = &jump->reference;
		struct annotated_instruction *target =
			reference->kind == REFERS_TO_CODE && reference->is_jump
				? instruction_holding(instructions, reference->address)
				: NULL;
		if (target && target->address == reference->address) {
			target->label = 1;
			reference->kind = REFERS_TO_LABEL;
			jump->callee = NULL;
		}
	}
	uint32_t count = 0;
	vec_each (target, instructions)
		target->label = target->label ? ++count : 0;
	vec_each (jump, instructions) {
		if (jump->reference.kind == REFERS_TO_LABEL)
			jump->reference.label =
				instruction_holding(instructions, jump->reference.address)->label;
	}
}
