#include "backend/tracefs/fetches.h"

#include <inttypes.h>
#include <sys/utsname.h>

#include "backend/placement.h"
#include "backend/tracefs/filter.h"
#include "backend/tracefs/joining.h"
#include "backend/tracefs/stretches.h"
#include "base/words.h"

#define MAX_ELEMENTS 64 /* of a fetched array */
#define COMM_SIZE (4 + 16) /* where it is in the record, and its text */
#define NAME_SIZE 10 /* " NAME=" and ":" */

#define TOO_MUCH "beyond what one probe can fetch"
#define COMPUTED "behind a computed pointer; following that " NEEDS_BPF
#define FROM_THE_ENTRY \
	"behind a pointer that the function no longer holds; following that " NEEDS_BPF

/* Stands for a kernel symbol whose address is hidden. The kernel can fetch from it all the same. */
#define MADE_UP_ADDRESS(index) (UINT64_C(0xf000000000000000) + ((uint64_t)(index) << 32))

struct planner {
	struct fetcher fetcher;
	struct term_rewriter to_placed;
	struct fetches *fetches;
	bool is_cut, follows_entry;
};

static bool is_user_probe(const struct planner *planner)
{
	return planner->fetcher.probed->kind == PROBED_USER;
}

static bool is_stack_pointer(const struct planner *planner, const struct term *term)
{
	return term->kind == TERM_REGISTER && term->number == planner->fetcher.probed->arch->sp;
}

/* From a term as at the site to one that the kernel can fetch where the breakpoint is put. */
static const struct term *place_part(struct term_rewriter *rewriter, const struct term *part)
{
	const struct planner *planner = CONTAINER_OF(rewriter, struct planner, to_placed);
	struct arena *arena = rewriter->arena;
	const struct arch *arch = planner->fetcher.probed->arch;
	if (is_stack_pointer(planner, part))
		return term_offset(arena, part, -planner->fetches->breakpoint->sp_delta);
	if (part->kind == TERM_REGISTER &&
	    !(arch_reg(arch, part->number) && arch_reg(arch, part->number)->fetch_name))
		return term_unknown(arena, "in a register that probes cannot read");
	if (part->kind != TERM_CONTEXT || part->number < CONTEXT_THREAD_POINTER)
		return part;
	if (part->number != CONTEXT_THREAD_POINTER)
		return term_unknown(arena, "per-CPU; finding that " NEEDS_BPF);
	if (!arch->thread_pointer_fetch_name || !is_user_probe(planner))
		return term_unknown(arena, "thread-local; finding that " NEEDS_BPF);
	return term_named(arena, arena_printf(arena, "%%%s", arch->thread_pointer_fetch_name));
}

static const struct term *placed(struct planner *planner, const struct term *term)
{
	return term_rewrite(&planner->to_placed, term);
}

static struct part *add_part(struct planner *planner)
{
	struct arena *arena = planner->fetcher.arena;
	struct parts *parts = &planner->fetches->parts;
	struct part *part = ARENA_NEW(arena, struct part);
	*part = (struct part){ .fetches = planner->fetches,
			       .index = parts->count,
			       .characters = strlen(planner->fetcher.probed->name) };
	vec_push_in(arena, parts, part);
	return part;
}

/* All or none. */
static bool add_slots(struct planner *planner, struct part *part, const struct slots *slots)
{
	size_t bytes = part->bytes, characters = part->characters;
	vec_each (slot, slots) {
		bytes += (*slot)->size;
		characters += NAME_SIZE + strlen((*slot)->expression) + strlen((*slot)->type);
	}
	if (part->slots.count + slots->count > MAX_PART_SLOTS || bytes > MAX_PART_BYTES ||
	    characters > MAX_PART_CHARACTERS)
		return false;
	part->bytes = bytes;
	part->characters = characters;
	vec_each (slot, slots)
		vec_push_in(planner->fetcher.arena, &part->slots, *slot);
	return true;
}

/* NULL if there is no room. */
static const struct slot *add_to_first_part(struct planner *planner, struct slot content)
{
	struct slot *slot = ARENA_COPY(planner->fetcher.arena, &content, 1);
	return add_slots(planner, planner->fetches->parts.at[0], &(struct slots){ &slot, 1 })
		       ? slot
		       : NULL;
}

static struct origin unavailable(const char *reason)
{
	return (struct origin){ FROM_PLAN, .outcome.reason = reason };
}

static struct origin symbol_origin(struct planner *planner, const char *name)
{
	struct probe_binary *probed = planner->fetcher.probed;
	const struct kallsyms *kallsyms = probe_binary_kallsyms(probed);
	const struct symbols *symbols = kallsyms ? kallsyms_symbols(kallsyms, NULL) : NULL;
	for (size_t i = 0; symbols && i < symbols->count; i++) {
		if (symbols->at[i].address && strcmp(symbols->at[i].name, name) == 0)
			return (struct origin){ FROM_PLAN,
						.outcome.number = symbols->at[i].address };
	}
	return (struct origin){ FROM_PLAN,
				.outcome.number = MADE_UP_ADDRESS(planner->fetches->inputs.count) };
}

static struct origin sampled_origin(struct planner *planner, const char *perf_name)
{
	const struct arch *arch = planner->fetcher.probed->arch;
	for (unsigned bit = 0; bit < arch->perf_reg_count; bit++) {
		if (string_equal(arch_perf_reg_name(arch, bit), perf_name)) {
			planner->fetches->sampled_registers |= UINT64_C(1) << bit;
			return (struct origin){ FROM_SAMPLED_REGISTER, .perf_bit = bit };
		}
	}
	return unavailable("in a register that this machine lacks");
}

static struct origin plan_input(struct planner *planner, const struct term *input)
{
	if (input->kind == TERM_NAMED && input->name[0] == '@')
		return symbol_origin(planner, input->name + 1);
	if (input->kind == TERM_NAMED && strcmp(input->name, "%pswm") == 0)
		return sampled_origin(planner, "MASK");
	int64_t offset;
	const struct term *word = term_base(placed(planner, input), &offset);
	if (word->kind == TERM_CONTEXT)
		return (struct origin){ FROM_SAMPLE, .context = (enum context)word->number };
	struct fetch fetch = fetch_word(&planner->fetcher, word);
	if (!fetch.text)
		return unavailable(fetch.reason);
	const struct slot *slot = add_to_first_part(
		planner, (struct slot){ SLOT_VALUE, fetch.text, "x64", WORD_SIZE, .count = 1 });
	return slot ? (struct origin){ FROM_SLOT, .slot = slot, .excess = -offset }
		    : unavailable(TOO_MUCH);
}

static bool has_term(const struct terms *terms, const struct term *wanted)
{
	vec_each (term, terms) {
		if (term_equal(*term, wanted))
			return true;
	}
	return false;
}

static void plan_inputs(struct planner *planner, const struct needs *needs)
{
	struct fetches *fetches = planner->fetches;
	if (needs->comm && !fetches->comm)
		fetches->comm =
			add_to_first_part(planner, (struct slot){ SLOT_VALUE, "$comm", "string",
								  COMM_SIZE, .count = 1 });
	vec_each (input, &needs->inputs) {
		if (has_term(&fetches->inputs, *input))
			continue;
		vec_push_in(planner->fetcher.arena, &fetches->origins, plan_input(planner, *input));
		vec_push_in(planner->fetcher.arena, &fetches->inputs, *input);
	}
}

/* Whether the kernel is told that the stretch is in a program's memory. It then refuses arrays.
 * Where bytes must be read one by one, it had better tell by the address, as it can since 5.8. */
static bool is_marked_as_user(const struct planner *planner, const struct stretch *stretch)
{
	struct utsname system;
	return stretch->in_user_memory && !is_user_probe(planner) &&
	       (!arch_host()->copies_whole_words || uname(&system) != 0 ||
		strverscmp(system.release, "5.8") < 0);
}

static struct fetch fetch_within(struct planner *planner, const struct stretch *stretch,
				 int64_t offset)
{
	const struct term *address = term_offset(planner->fetcher.arena, stretch->address, offset);
	return fetch_memory(&planner->fetcher, placed(planner, address),
			    is_marked_as_user(planner, stretch));
}

/* Sets the stretch's reason if the kernel cannot fetch it. */
static struct slot *new_slot(struct planner *planner, struct stretch *stretch, struct fetch fetch,
			     struct slot slot)
{
	const char *reason = fetch_typed(&planner->fetcher, fetch, slot.type).reason;
	if (reason)
		stretch->reason = string_equal(reason, ONLY_COMPUTED) ? COMPUTED : reason;
	slot.expression = fetch.text;
	return ARENA_COPY(planner->fetcher.arena, &slot, 1);
}

static struct slot *memory_slot(struct planner *planner, struct stretch *stretch, uint32_t offset,
				uint32_t element, uint32_t count)
{
	struct arena *arena = planner->fetcher.arena;
	const char *type = arena_printf(arena, "x%" PRIu32, 8 * element);
	if (count > 1)
		type = arena_printf(arena, "%s[%" PRIu32 "]", type, count);
	return new_slot(
		planner, stretch, fetch_within(planner, stretch, offset),
		(struct slot){ SLOT_VALUE, .type = type, .size = element * count, .count = count });
}

static bool is_in_section(struct binary *bin, uint64_t address, uint32_t size)
{
	struct section section;
	return binary_section_at(bin, address, &section) &&
	       address - section.address + size <= section.size;
}

/* The kernel frees some of its own sections. */
static bool is_surely_readable(const struct planner *planner, const struct stretch *stretch)
{
	int64_t offset;
	const struct term *base = term_base(stretch->address, &offset);
	if (is_stack_pointer(planner, base))
		return !stretch->is_text && !stretch->in_user_memory &&
		       offset >= -MAX_STRETCH_SIZE && offset + stretch->size <= MAX_STRETCH_SIZE;
	return is_user_probe(planner) && base->kind == TERM_ADDRESS &&
	       is_in_section(planner->fetcher.probed->bin, base->number, stretch->size);
}

static uint32_t most_elements(const struct planner *planner, const struct stretch *stretch)
{
	return is_marked_as_user(planner, stretch) ? 1 : MAX_ELEMENTS;
}

/* Words cost least, but not every copy gives the start of one in which memory ends. */
static uint32_t choose_element(const struct planner *planner, struct stretch *stretch)
{
	bool is_bytewise = (is_user_probe(planner) || stretch->in_user_memory) &&
			   !arch_host()->copies_whole_words;
	uint32_t element = WORD_SIZE;
	if (!is_bytewise && stretch->size <= MAX_ELEMENTS * most_elements(planner, stretch)) {
		while (stretch->is_text ? element > 1 : stretch->size % element != 0)
			element /= 2;
	}
	stretch->grain = is_bytewise ? 1 : element;
	return element;
}

/* The second step reads the program's memory, from a little below the word. So the kernel refuses
 * it at once for its own addresses and for small numbers. */
static void add_witness(struct planner *planner, struct stretch *stretch, int64_t offset,
			struct slots *out)
{
	struct arena *arena = planner->fetcher.arena;
	struct fetch fetch = fetch_within(planner, stretch, offset);
	if (fetch.text)
		fetch.text = arena_printf(arena, "-u65536(%s)", fetch.text);
	struct slot *slot =
		new_slot(planner, stretch, fetch,
			 (struct slot){ SLOT_WITNESS, .type = "b1@0/8", .size = 1, .count = 1 });
	vec_push_in(arena, &stretch->witnesses, (struct witness){ slot, offset });
	vec_push(out, slot);
}

/* Appends all that the stretch needs. */
static void make_slots(struct planner *planner, struct stretch *stretch, struct slots *out)
{
	struct arena *arena = planner->fetcher.arena;
	uint32_t element = choose_element(planner, stretch), most = most_elements(planner, stretch);
	stretch->is_sure = is_surely_readable(planner, stretch);
	for (uint32_t done = 0; done < stretch->size; done += most * element) {
		uint32_t count = ROUND_UP(stretch->size - done, element) / element;
		vec_push_in(arena, &stretch->slots,
			    memory_slot(planner, stretch, done, element, MIN(count, most)));
		vec_push(out, *vec_last(&stretch->slots));
	}
	if (stretch->is_sure || is_user_probe(planner))
		return;
	add_witness(planner, stretch, 0, out);
	if (stretch->size != WORD_SIZE)
		add_witness(planner, stretch, (int64_t)stretch->size - WORD_SIZE, out);
	if (stretch->is_text) /* it may end, with its memory, in the first word */
		add_witness(planner, stretch, 1 - WORD_SIZE, out);
}

/* False if a hit has nothing to say about it. */
static bool plan_stretch(struct planner *planner, struct stretch *stretch)
{
	if (term_part_of_kind(stretch->address, TERM_AT_ENTRY)) {
		planner->follows_entry = true;
		return false;
	}
	AUTO(slots) slots = { 0 };
	make_slots(planner, stretch, &slots);
	if (stretch->reason)
		return true;
	struct parts *parts = &planner->fetches->parts;
	for (; stretch->part < MAX_PARTS; stretch->part++) {
		if (stretch->part == parts->count)
			add_part(planner);
		if (add_slots(planner, parts->at[stretch->part], &slots)) {
			planner->fetches->needs_faults |=
				is_user_probe(planner) && !stretch->is_sure;
			return true;
		}
	}
	planner->is_cut = true;
	return false;
}

static void plan_filter(struct planner *planner)
{
	struct fetches *fetches = planner->fetches;
	const struct actions *actions = &fetches->breakpoint->actions;
	if (actions->count != 1 || actions->at[0]->call || !actions->at[0]->filter ||
	    fetches->parts.count > 1)
		return;
	struct kernel_filter filter =
		filter_translate(&planner->fetcher, placed(planner, actions->at[0]->filter));
	AUTO(slots) slots = { 0 };
	vec_each (key, &filter.keys) {
		struct slot slot = {
			SLOT_KEY,   key->expression,
			key->type,  key->term->kind == TERM_COMM ? COMM_SIZE : WORD_SIZE,
			.count = 1, .name = key->name
		};
		vec_push(&slots, ARENA_COPY(planner->fetcher.arena, &slot, 1));
	}
	if (add_slots(planner, fetches->parts.at[0], &slots))
		fetches->filter = filter.text;
}

struct fetches *fetches_plan(struct arena *arena, const struct breakpoint *breakpoint,
			     uint32_t max_bytes)
{
	struct fetches *fetches = ARENA_NEW(arena, struct fetches);
	struct site site = placement_site(breakpoint);
	struct planner planner = { .fetcher = { breakpoint->probed, arena, &site },
				   .to_placed = { arena, place_part },
				   .fetches = fetches };
	fetches->breakpoint = breakpoint;
	add_part(&planner);
	vec_each (action, &breakpoint->actions) {
		fetches->with_stack |= (*action)->with_stack;
		plan_inputs(&planner, &(*action)->needs);
	}
	struct stretches wanted = { 0 };
	planner.is_cut = !stretches_list(arena, breakpoint, max_bytes, &wanted);
	vec_each (stretch, &wanted) {
		if (plan_stretch(&planner, *stretch))
			vec_push_in(arena, &fetches->stretches, *stretch);
	}
	while (fetches->parts.count > 1 && fetches->parts.count < FEWEST_JOINED_PARTS)
		add_part(&planner);
	plan_filter(&planner);
	fetches->why_missing = planner.follows_entry && !planner.is_cut ? FROM_THE_ENTRY : TOO_MUCH;
	return fetches;
}
