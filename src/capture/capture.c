/* Planning what to fetch. */
#include "capture/capture_parts.h"
#include "probe/fetch_lvalue.h"

#define MAX_BLOCK_SIZE (MAX_CAST_ELEMENTS * WORD_SIZE)
#define MAX_GAP 32 /* between loads of one block */
#define MAX_OFFSET INT32_MAX
#define TESTS_PER_BLOCK 2
#define STRING_FIELD_SIZE 4
/* Under the kernel's 128 and 3072, to leave room for strings and for what other sites need. */
#define MAX_SLOTS 120
#define MAX_FIXED_SIZE 2304

/* Stands in for a type not yet chosen, with room for the offset of a block to grow. */
#define LONGEST_TYPE "x64[64]...."
#define TOO_MUCH "beyond what one probe can fetch"

struct capture *capture_new(const struct lookup *lookup, struct terms *at_entry)
{
	struct capture *capture = ARENA_NEW(lookup->arena, struct capture);
	capture->site = *lookup->site;
	capture->lookup = (struct lookup){ lookup->probed, lookup->arena, &capture->site };
	capture->at_entry = at_entry;
	return capture;
}

const struct site *capture_site(const struct capture *capture)
{
	return &capture->site;
}

bool capture_needs_entry(const struct capture *capture)
{
	return capture->needs_entry;
}

static bool reserve(struct capture *capture, size_t slots, size_t bytes)
{
	if (capture->slot_count + slots > MAX_SLOTS || capture->fixed_size + bytes > MAX_FIXED_SIZE)
		return false;
	capture->slot_count += slots;
	capture->fixed_size += bytes;
	return true;
}

static const struct node *make(struct capture *capture, struct node node)
{
	const struct node *const parts[] = { node.a, node.b, node.c };
	for (size_t i = 0; i < COUNT(parts) && parts[i]; i++) {
		if (parts[i]->kind == TERM_UNKNOWN)
			return parts[i];
	}
	return ARENA_COPY(capture->lookup.arena, &node, 1);
}

static const struct node *unknown(struct capture *capture, const char *reason)
{
	return make(capture, (struct node){ TERM_UNKNOWN, .reason = reason });
}

static void add_slot(struct capture *capture, struct slot *slot, struct slot content)
{
	*slot = content;
	vec_push_in(capture->lookup.arena, &capture->slots, slot);
}

static const struct node *plan_register(struct capture *capture, const struct term *term)
{
	vec_each (known, &capture->registers) {
		if (term_equal((*known)->term, term))
			return make(capture,
				    (struct node){ TERM_REGISTER, .slot = &(*known)->slot });
	}
	if (!reserve(capture, 1, WORD_SIZE))
		return unknown(capture, TOO_MUCH);
	struct register_slot *added = ARENA_NEW(capture->lookup.arena, struct register_slot);
	added->term = term;
	add_slot(capture, &added->slot,
		 (struct slot){ SLOT_FIXED, fetch_word(FETCHER_OF(&capture->lookup), term).text,
				"x64", WORD_SIZE });
	vec_push_in(capture->lookup.arena, &capture->registers, added);
	return make(capture, (struct node){ TERM_REGISTER, .slot = &added->slot });
}

static const struct node *plan_entry_value(struct capture *capture, const struct term *term)
{
	if (!capture->at_entry)
		return unknown(capture, ONLY_AS_CALLED);
	size_t index = 0;
	while (index < capture->at_entry->count && !term_equal(capture->at_entry->at[index], term))
		index++;
	if (index == capture->at_entry->count)
		vec_push_in(capture->lookup.arena, capture->at_entry, term);
	capture->needs_entry = true;
	return make(capture, (struct node){ TERM_AT_ENTRY, .number = index });
}

static bool cannot_be_bad(const struct capture *capture, const struct term *base)
{
	return base->kind == TERM_ADDRESS || (base->kind == TERM_NAMED && base->name[0] == '@') ||
	       (base->kind == TERM_REGISTER && base->number == capture->lookup.probed->arch->sp);
}

/* Globals and plain addresses have their offsets folded in: their page serves as the base. */
static const struct term *split_address(struct arena *arena, const struct term *address,
					int64_t *offset)
{
	const struct term *base = term_base(address, offset);
	if (base->kind != TERM_ADDRESS && base->kind != TERM_CONSTANT)
		return base;
	*offset = (int64_t)(base->number % SMALLEST_PAGE);
	return term_offset(arena, base, -*offset);
}

static struct base *plan_base(struct capture *capture, const struct term *term)
{
	vec_each (base, &capture->bases) {
		if (term_equal((*base)->term, term))
			return *base;
	}
	struct base *base = ARENA_NEW(capture->lookup.arena, struct base);
	base->term = term;
	base->node = cannot_be_bad(capture, term) ? NULL : capture_term(capture, term, false);
	vec_push_in(capture->lookup.arena, &capture->bases, base);
	return base;
}

static size_t block_size(int64_t start, int64_t end)
{
	return ROUND_UP((size_t)(end - start), WORD_SIZE);
}

static struct block *plan_block(struct capture *capture, struct base *base, struct block wanted)
{
	vec_each (known, &base->blocks) {
		struct block *block = *known;
		int64_t start = MIN(block->start, wanted.start), end = MAX(block->end, wanted.end);
		if (block->is_text != wanted.is_text ||
		    block->in_user_memory != wanted.in_user_memory ||
		    end - start > MAX_BLOCK_SIZE || wanted.start > block->end + MAX_GAP ||
		    wanted.end + MAX_GAP < block->start ||
		    !reserve(capture, 0,
			     block_size(start, end) - block_size(block->start, block->end)))
			continue;
		block->is_single &= start == block->start && end == block->end;
		block->start = start;
		block->end = end;
		return block;
	}
	size_t tests = base->node && !wanted.is_text ? TESTS_PER_BLOCK : 0;
	if (!reserve(capture, 1 + tests,
		     block_size(wanted.start, wanted.end) + tests * STRING_FIELD_SIZE))
		return NULL;
	wanted.base = base;
	vec_push_in(capture->lookup.arena, &base->blocks,
		    ARENA_COPY(capture->lookup.arena, &wanted, 1));
	return *vec_last(&base->blocks);
}

static const char *why_out_of_reach(struct capture *capture, const struct term *address,
				    bool in_user_memory)
{
	int64_t offset;
	const struct term *base = term_base(address, &offset);
	if (offset > MAX_OFFSET || offset < -MAX_OFFSET)
		return "too far from its pointer";
	if (base->kind == TERM_AT_ENTRY ||
	    (base->kind == TERM_BITS && base->a->kind == TERM_AT_ENTRY))
		return "behind a pointer that the function no longer holds";
	const char *reason =
		fetch_typed(FETCHER_OF(&capture->lookup),
			    fetch_memory(FETCHER_OF(&capture->lookup), address, in_user_memory),
			    LONGEST_TYPE)
			.reason;
	return reason && base->kind == TERM_OPERATION
		       ? "behind a computed pointer, which the kernel cannot follow"
		       : reason;
}

static const struct node *plan_load(struct capture *capture, const struct term *address,
				    size_t size, bool is_text, bool in_user_memory)
{
	const char *reason = why_out_of_reach(capture, address, in_user_memory);
	if (reason)
		return unknown(capture, reason);
	int64_t offset;
	struct base *base =
		plan_base(capture, split_address(capture->lookup.arena, address, &offset));
	if (base->node && base->node->kind == TERM_UNKNOWN)
		return base->node;
	/* Only a user probe's failed read gives zeros. */
	is_text &= capture->lookup.probed->kind == PROBED_USER;
	const struct block *block = plan_block(capture, base,
					       (struct block){ .start = offset,
							       .end = offset + (int64_t)size,
							       .is_single = size <= WORD_SIZE,
							       .is_text = is_text,
							       .in_user_memory = in_user_memory });
	if (!block)
		return unknown(capture, TOO_MUCH);
	return make(capture, (struct node){ TERM_LOAD, 8 * (unsigned)size, (uint64_t)offset,
					    .block = block });
}

const struct node *capture_term(struct capture *capture, const struct term *term, bool is_text)
{
	struct node node = { term->kind, term->width,
			     term->kind == TERM_OPERATION ? term->op : term->number,
			     .reason = term->reason };
	switch (term->kind) {
	case TERM_NAMED:
		return term->name[0] == '@'
			       ? make(capture, (struct node){ TERM_CONSTANT, .number = UINT64_MAX })
			       : plan_register(capture, term);
	case TERM_REGISTER:
		return plan_register(capture, term);
	case TERM_LOAD:
		return plan_load(capture, term->a, term->width / 8, is_text, term->in_user_memory);
	case TERM_AT_ENTRY:
		return plan_entry_value(capture, term->a);
	case TERM_ADDRESS:
		if (capture->lookup.probed->kind == PROBED_MODULE)
			return unknown(capture,
				       "an address in a module, whose parts are placed apart");
		break;
	default:
		node.a = term->a ? capture_term(capture, term->a, is_text) : NULL;
		node.b = term->b ? capture_term(capture, term->b, is_text) : NULL;
		node.c = term->c ? capture_term(capture, term->c, is_text) : NULL;
	}
	return make(capture, node);
}

static struct slot string_slot(enum slot_role role, const char *expression, bool in_user_memory)
{
	return (struct slot){ role, expression, in_user_memory ? "ustring" : "string",
			      STRING_FIELD_SIZE };
}

const struct string_node *capture_string(struct capture *capture, const struct term *address,
					 bool in_user_memory)
{
	struct string_node *string = ARENA_NEW(capture->lookup.arena, struct string_node);
	string->address = capture_term(capture, address, false);
	string->reason = why_out_of_reach(capture, address, false);
	if (!string->reason && !reserve(capture, 1, STRING_FIELD_SIZE))
		string->reason = TOO_MUCH;
	if (string->reason)
		return string;
	add_slot(capture, &string->slot,
		 string_slot(SLOT_TEXT,
			     fetch_memory(FETCHER_OF(&capture->lookup), address, false).text,
			     in_user_memory));
	if (capture->lookup.probed->kind == PROBED_USER)
		string->head = plan_load(capture, address, STRING_HEAD_SIZE, true, false);
	return string;
}

const struct string_node *capture_comm(struct capture *capture)
{
	struct string_node *string = ARENA_NEW(capture->lookup.arena, struct string_node);
	if (reserve(capture, 1, STRING_FIELD_SIZE))
		add_slot(capture, &string->slot, string_slot(SLOT_TEXT, "$comm", false));
	else
		string->reason = TOO_MUCH;
	return string;
}

struct slot *capture_for_filter(struct capture *capture, const char *typed_expression,
				const char *type)
{
	struct arena *arena = capture->lookup.arena;
	bool is_string = strstr(type, "string");
	if (!reserve(capture, 1, WORD_SIZE))
		return NULL;
	struct slot *slot = ARENA_NEW(arena, struct slot);
	const char *colon = strrchr(typed_expression, ':');
	add_slot(capture, slot,
		 (struct slot){
			 is_string ? SLOT_TEXT : SLOT_FIXED,
			 arena_strndup(arena, typed_expression,
				       colon ? (size_t)(colon - typed_expression) : SIZE_MAX),
			 colon ? colon + 1 : type, is_string ? STRING_FIELD_SIZE : WORD_SIZE });
	return slot;
}

static const char *expression_at(struct capture *capture, const struct base *base, int64_t offset,
				 bool in_user_memory)
{
	return fetch_memory(FETCHER_OF(&capture->lookup),
			    term_offset(capture->lookup.arena, base->term, offset), in_user_memory)
		.text;
}

static void add_test(struct capture *capture, struct base *base, int64_t offset,
		     bool in_user_memory)
{
	struct test *test = ARENA_NEW(capture->lookup.arena, struct test);
	test->offset = offset;
	add_slot(capture, &test->slot,
		 string_slot(SLOT_TEST, expression_at(capture, base, offset, false),
			     in_user_memory));
	vec_push_in(capture->lookup.arena, &base->tests, test);
}

static int compare_blocks(struct block *const *a, struct block *const *b)
{
	return COMPARE((*a)->is_text, (*b)->is_text) ?: COMPARE((*a)->start, (*b)->start);
}

DEFINE_SORT(sort_blocks, struct block *, compare_blocks)

/* What spans no more than a page touches only the pages of its two ends. */
static void add_tests(struct capture *capture, struct base *base)
{
	struct block **blocks = base->blocks.at;
	sort_blocks(blocks, base->blocks.count);
	for (size_t first = 0, next; first < base->blocks.count && !blocks[first]->is_text;
	     first = next) {
		int64_t start = blocks[first]->start, end = blocks[first]->end;
		for (next = first + 1; next < base->blocks.count && !blocks[next]->is_text &&
				       blocks[next]->end - start <= SMALLEST_PAGE;
		     next++)
			end = MAX(end, blocks[next]->end);
		add_test(capture, base, start, blocks[first]->in_user_memory);
		if (next > first + 1 || !blocks[first]->is_single)
			add_test(capture, base, end - 1, blocks[first]->in_user_memory);
	}
}

static void finish_block(struct capture *capture, struct block *block)
{
	struct arena *arena = capture->lookup.arena;
	size_t size = block->is_single ? (size_t)(block->end - block->start)
				       : block_size(block->start, block->end);
	const char *type = size <= WORD_SIZE ? arena_printf(arena, "x%zu", 8 * size)
					     : arena_printf(arena, "x64[%zu]", size / WORD_SIZE);
	add_slot(capture, &block->slot,
		 (struct slot){
			 SLOT_FIXED,
			 expression_at(capture, block->base, block->start, block->in_user_memory),
			 type, size });
}

static int compare_slots(struct slot *const *a, struct slot *const *b)
{
	return COMPARE((*a)->role, (*b)->role);
}

DEFINE_SORT(sort_slots, struct slot *, compare_slots)

const struct slots *capture_finish(struct capture *capture)
{
	vec_each (base, &capture->bases) {
		vec_each (block, &(*base)->blocks)
			finish_block(capture, *block);
		if ((*base)->node)
			add_tests(capture, *base);
	}
	sort_slots(capture->slots.at, capture->slots.count);
	if (capture->slots.count && (*vec_last(&capture->slots))->role != SLOT_FIXED)
		add_slot(capture, &capture->sentinel, string_slot(SLOT_SENTINEL, "$comm", false));
	return &capture->slots;
}
