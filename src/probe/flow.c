#include "probe/flow.h"

#include "base/words.h"

#define MAX_PARTS 64
#define MAX_PADDING 64
#define MAX_JUMP_SETUP 6
#define X86_LOCK_PREFIX 0xf0

/* What is known of one byte. */
enum mark { MARK_STARTS = 1, MARK_CONTINUES = 2, MARK_GUESSED = 4, MARK_READ = 8, MARK_NAMED = 16 };

#define MARK_DECODED (MARK_STARTS | MARK_CONTINUES)

struct marked_part {
	struct code_part part;
	const uint8_t *code;
	uint8_t *marks;
};

struct walker {
	struct probe_binary *probed;
	struct arena scratch;
	struct flow *flow;
	struct marked_part parts[MAX_PARTS];
	size_t part_count;
	struct numbers pending;
	bool is_compiled; /* so it takes the address of its own code only to go there */
	bool has_hidden_entries; /* some of its code is reached by no direct jump */
	bool is_guessing; /* nothing is known to lead to the code at hand */
};

/* What holds along a run of instructions without a jump into it. */
struct run {
	uint64_t sums; /* the registers that were last written by adding two */
	bool has_released_frame;
	bool follows_call; /* with nothing but padding since */
};

static void walker_drop(struct walker *walker)
{
	arena_drop(&walker->scratch);
}

static void doubt(struct walker *walker, uint64_t address)
{
	walker->flow->doubt = walker->flow->doubt ?: address;
}

static struct marked_part *own_part(struct walker *walker, uint64_t address)
{
	for (struct marked_part *own = walker->parts; own < walker->parts + walker->part_count;
	     own++) {
		if (address >= own->part.start && address < own->part.end)
			return own;
	}
	return NULL;
}

static void add_part(struct walker *walker, const struct code_part *part)
{
	if (walker->part_count == MAX_PARTS) {
		doubt(walker, part->start);
		return;
	}
	walker->has_hidden_entries |= part->has_handlers;
	walker->parts[walker->part_count++] =
		(struct marked_part){ *part, binary_bytes_at(walker->probed->bin, part->start).at,
				      ARENA_ARRAY(&walker->scratch, uint8_t,
						  part->end - part->start) };
}

static void reach(struct walker *walker, uint64_t address)
{
	vec_push_in(&walker->scratch, &walker->pending, address);
}

static bool is_stub(struct probe_binary *probed, const struct code_part *part)
{
	struct section section;
	if (part->symbol)
		return part->symbol->kind == SYMBOL_PLT;
	return binary_section_at(probed->bin, part->start, &section) &&
	       (starts_with(section.name, ".plt") || strcmp(section.name, ".iplt") == 0);
}

/* No function starts with a frame, so code that has one goes on with the call at hand. */
static bool is_cold(struct probe_binary *probed, const struct code_part *part, uint64_t address)
{
	return !is_stub(probed, part) &&
	       (code_part_is_named_cold(part) || code_has_frame_at(probed, address));
}

/* Whether the target of a jump is, or now becomes, a part of the function. */
static bool adopt_target(struct walker *walker, uint64_t target)
{
	const struct code_part *hot = &walker->parts[0].part;
	struct code_part part;
	if (own_part(walker, target))
		return true;
	if (!code_part_at(walker->probed, target, &part)) {
		walker->has_hidden_entries = true; /* that code may come back */
		return false;
	}
	/* The cold part of a stripped leaf has neither name nor frame. Linkers put it first. */
	bool is_leafs = part.start == hot->maybe_cold && part.start < hot->start && !part.symbol &&
			!is_stub(walker->probed, &part);
	if (!is_leafs && !is_cold(walker->probed, &part, target))
		return false;
	add_part(walker, &part);
	return true;
}

static enum transfer_kind indirect_kind(struct walker *walker, uint64_t address,
					const struct jump_target *target, const struct run *run)
{
	if (target->kind == TARGET_SLOT)
		return TRANSFER_BY_SLOT;
	walker->has_hidden_entries = true;
	if (target->kind == TARGET_REGISTER && run->sums >> target->number & 1)
		return TRANSFER_SWITCH;
	/* Some compilers leave epilogues out of the call frame information. */
	return code_has_frame_at(walker->probed, address) && !run->has_released_frame
		       ? TRANSFER_SWITCH
		       : TRANSFER_UNKNOWN;
}

/* To get round a fault of one processor, arm64's linkers move single instructions to veneers. */
static bool is_detour(struct probe_binary *probed, uint64_t target, uint64_t back)
{
	struct instruction moved = code_decode(probed, target);
	struct instruction jump = code_decode(probed, target + moved.size);
	return moved.flow == FLOW_NEXT && jump.flow == FLOW_JUMP && !jump.is_conditional &&
	       jump.target.kind == TARGET_ADDRESS && jump.target.number == back;
}

static enum transfer_kind direct_kind(struct walker *walker, uint64_t address,
				      const struct instruction *jump, const struct run *run)
{
	uint64_t target = jump->target.number;
	if (!own_part(walker, target)) {
		struct instruction thunk = code_decode(walker->probed, target);
		if (!thunk.size && walker->is_guessing)
			doubt(walker, address);
		if (thunk.idiom_size && thunk.flow == FLOW_JUMP)
			return indirect_kind(walker, address, &thunk.target, run);
		if (thunk.idiom_size && !jump->is_conditional)
			return TRANSFER_RETURN;
		if (is_detour(walker->probed, target, address + jump->size)) {
			reach(walker, address + jump->size);
			return TRANSFER_WITHIN;
		}
	}
	vec_push_in(&walker->probed->arena, &walker->flow->targets, target);
	if (!adopt_target(walker, target))
		return TRANSFER_AWAY;
	reach(walker, target);
	return TRANSFER_WITHIN;
}

static void add_transfer(struct walker *walker, uint64_t address,
			 const struct instruction *instruction, const struct run *run)
{
	const struct jump_target *target = &instruction->target;
	struct transfer transfer = {
		.kind = TRANSFER_RETURN,
		.is_conditional = instruction->is_conditional,
		.takes_probe = instruction->probing != PROBING_REFUSED,
		.address = address,
		.target = target->number,
	};
	if (instruction->flow == FLOW_JUMP)
		transfer.kind = target->kind == TARGET_ADDRESS
					? direct_kind(walker, address, instruction, run)
					: indirect_kind(walker, address, target, run);
	if (transfer.kind >= TRANSFER_AWAY)
		walker->flow->writes = ALL_REGISTERS;
	vec_push_in(&walker->probed->arena, &walker->flow->transfers, transfer);
}

static void advance_run(struct run *run, const struct instruction *instruction)
{
	uint64_t writes = instruction->effects.writes;
	run->sums = instruction->adds_registers ? run->sums | writes : run->sums & ~writes;
	run->follows_call =
		instruction->flow == FLOW_CALL || (run->follows_call && instruction->is_padding);
	run->has_released_frame = (run->has_released_frame && instruction->flow != FLOW_CALL) ||
				  instruction->releases_frame;
}

/* Whether a computed jump follows, with no table read on the way. */
static bool leads_to_jump(struct probe_binary *probed, uint64_t address)
{
	for (int i = 0; i < MAX_JUMP_SETUP; i++) {
		struct instruction instruction = code_decode(probed, address);
		if (instruction.flow != FLOW_NEXT || instruction.effects.may_fault)
			return instruction.flow == FLOW_JUMP &&
			       instruction.target.kind == TARGET_REGISTER;
		address += instruction.size;
	}
	return false;
}

/* False if those bytes are not all its own. */
static bool mark_instruction(struct walker *walker, struct marked_part *own, uint64_t address,
			     const struct instruction *instruction)
{
	size_t size = instruction->idiom_size ?: instruction->size;
	if (!size || size > own->part.end - address ||
	    (instruction->is_unusual && walker->is_guessing))
		return false;
	uint8_t *marks = own->marks + (address - own->part.start);
	for (size_t i = 0; i < size; i++) {
		if (marks[i] & MARK_DECODED)
			return false;
		marks[i] |= (i ? MARK_CONTINUES : MARK_STARTS) |
			    (walker->is_guessing ? MARK_GUESSED : 0);
	}
	struct marked_part *holder = own_part(walker, instruction->operand_address);
	if (holder && (instruction->reads_operand || !leads_to_jump(walker->probed, address)))
		holder->marks[instruction->operand_address - holder->part.start] |=
			instruction->reads_operand ? MARK_READ : MARK_NAMED;
	return true;
}

/* Code in assembler may run on into the function that follows it. */
static void run_off_end(struct walker *walker, uint64_t end)
{
	struct code_part next;
	for (uint64_t at = end; at < end + MAX_PADDING;) {
		if (own_part(walker, at) || code_part_at(walker->probed, at, &next)) {
			if (!own_part(walker, at))
				add_part(walker, &next);
			reach(walker, at);
			return;
		}
		struct instruction instruction = code_decode(walker->probed, at);
		if (!instruction.is_padding)
			return;
		at += instruction.size;
	}
}

/* Old C libraries jump over a lock prefix while there is only one thread. */
static bool skips_lock(const struct walker *walker, const struct marked_part *own, uint64_t offset)
{
	return walker->probed->arch->instruction_alignment == 1 && offset &&
	       own->marks[offset - 1] & MARK_STARTS && own->code[offset - 1] == X86_LOCK_PREFIX;
}

static void walk_run(struct walker *walker, uint64_t address)
{
	struct marked_part *own = own_part(walker, address);
	struct run run = { 0 };
	for (struct instruction instruction; own && address < own->part.end;) {
		uint64_t offset = address - own->part.start;
		if (own->marks[offset] & MARK_STARTS || skips_lock(walker, own, offset))
			return;
		/* Literals may follow a call that never returns. */
		if (own->marks[offset] & MARK_READ && (run.follows_call || walker->is_guessing))
			return;
		walker->probed->arch->decode(
			(struct bytes){ own->code + offset, own->part.end - address }, address,
			&instruction);
		if (address % walker->probed->arch->instruction_alignment ||
		    !mark_instruction(walker, own, address, &instruction)) {
			doubt(walker, address);
			return;
		}
		walker->flow->has_hidden_code |= walker->is_guessing && !instruction.is_padding;
		if (instruction.flow == FLOW_JUMP || instruction.flow == FLOW_RETURN)
			add_transfer(walker, address, &instruction, &run);
		else if (!instruction.is_padding)
			walker->flow->writes |= instruction.effects.writes;
		if (!instruction_may_go_on(&instruction))
			return;
		advance_run(&run, &instruction);
		address += instruction.size;
	}
	if (own && !run.follows_call && !walker->is_guessing && !walker->is_compiled)
		run_off_end(walker, address);
}

static void walk(struct walker *walker, uint64_t address)
{
	for (reach(walker, address); walker->pending.count;)
		walk_run(walker, walker->pending.at[--walker->pending.count]);
}

/* Data is taken to be a pool of literals that ends the part. Nothing shows where other data ends.
 */
static void walk_gaps(struct walker *walker, const struct marked_part *own)
{
	uint64_t data = 0;
	for (uint64_t address = own->part.start; address < own->part.end && !walker->flow->doubt;
	     address += walker->probed->arch->instruction_alignment) {
		const uint8_t *mark = &own->marks[address - own->part.start];
		if (!data && *mark & MARK_READ)
			data = address;
		if (data && *mark & MARK_DECODED)
			doubt(walker, data);
		else if (!data && !(*mark & MARK_DECODED))
			walk(walker, address);
	}
}

/* Code that only later turned out to be read, or that may be. */
static void check_guesses(struct walker *walker, const struct marked_part *own)
{
	unsigned suspect = walker->is_compiled ? MARK_READ : MARK_READ | MARK_NAMED;
	for (uint64_t offset = 0; offset < own->part.end - own->part.start; offset++) {
		if (own->marks[offset] & MARK_GUESSED && own->marks[offset] & suspect)
			doubt(walker, own->part.start + offset);
	}
}

static void walk_hidden_entries(struct walker *walker, const struct die *described)
{
	struct code_part part;
	uint64_t cold = walker->parts[0].part.maybe_cold;
	if (described) {
		die_each_range (range, described) {
			if (range_is_live(range.start, range.end) &&
			    !own_part(walker, range.start) &&
			    code_part_at(walker->probed, range.start, &part))
				add_part(walker, &part);
		}
	} else if (cold && !own_part(walker, cold) && code_part_at(walker->probed, cold, &part) &&
		   is_cold(walker->probed, &part, cold)) {
		add_part(walker, &part);
	}
	walker->is_guessing = true;
	for (size_t i = 0; i < walker->part_count; i++)
		walk_gaps(walker, &walker->parts[i]);
	for (size_t i = 0; i < walker->part_count; i++)
		check_guesses(walker, &walker->parts[i]);
}

const struct flow *flow_find(struct probe_binary *probed, uint64_t entry,
			     const struct die *described)
{
	const struct flow **slot = code_flow_slot(probed, entry);
	struct code_part part;
	if ((*slot && ((*slot)->is_described || !described)) ||
	    !code_part_at(probed, entry, &part) || is_stub(probed, &part))
		return *slot;
	struct go_function go;
	bool is_go = go_function_at(code_go_table(probed), entry, &go) && !go.is_assembler;
	AUTO(walker) walker = {
		.probed = probed,
		.flow = ARENA_NEW(&probed->arena, struct flow),
		.is_compiled = described || is_go,
		/* After a recovered panic, Go's runtime jumps to a return of the function. */
		.has_hidden_entries = is_go || code_part_is_named_cold(&part),
	};
	*walker.flow = (struct flow){ .start = part.start, .is_described = described };
	add_part(&walker, &part);
	walk(&walker, part.start);
	walk(&walker, entry);
	if (walker.has_hidden_entries)
		walk_hidden_entries(&walker, described);
	numbers_sort(&walker.flow->targets);
	return *slot = walker.flow;
}

bool flow_jumps_between(const struct flow *flow, uint64_t after, uint64_t last)
{
	const struct numbers *targets = &flow->targets;
	size_t next = PARTITION_POINT(i, targets->count, targets->at[i] <= after);
	return next < targets->count && targets->at[next] <= last;
}
