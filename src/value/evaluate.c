#include "value/evaluate.h"

#include "base/cursor.h"
#include "base/words.h"
#include "binary/symbols.h"

#define MAX_PACKED_SIZE 256

static struct outcome failure(const char *reason)
{
	return (struct outcome){ .reason = reason };
}

/* Bytes go before a failure to read them. Reads mostly come in order, so the search starts at the
 * last one found. */
static const struct chunk *find_chunk(struct evaluation *evaluation, uint64_t address)
{
	const struct snapshot *snapshot = evaluation->snapshot;
	const struct chunk *failed = NULL;
	size_t index = evaluation->latest_chunk;
	for (size_t tried = 0; tried < snapshot->chunk_count; tried++, index++) {
		index = index < snapshot->chunk_count ? index : 0;
		const struct chunk *chunk = &snapshot->chunks[index];
		if (address - chunk->address >= chunk->size)
			continue;
		if (chunk->bytes) {
			evaluation->latest_chunk = index;
			return chunk;
		}
		failed = failed ?: chunk;
	}
	return failed;
}

/* As many of the `wanted` bytes as were read, or only up to a NUL. If they are fewer, says why. */
static struct text_outcome read_memory(struct evaluation *evaluation, uint64_t address,
				       uint64_t wanted, bool to_nul)
{
	struct text_outcome read = { .address = address };
	uint8_t *joined = NULL;
	while (read.text.size < wanted) {
		uint64_t at = address + read.text.size;
		const struct chunk *chunk = find_chunk(evaluation, at);
		if (!chunk || !chunk->bytes) {
			read.reason = chunk ? chunk->reason : evaluation->snapshot->why_missing;
			break;
		}
		const uint8_t *bytes = chunk->bytes + (at - chunk->address);
		size_t size = MIN(wanted - read.text.size, chunk->size - (at - chunk->address));
		if (!read.text.size) {
			read.text.at = bytes;
		} else if (bytes != read.text.at + read.text.size) {
			if (!joined)
				joined = memcpy(arena_alloc(evaluation->scratch, wanted, 1),
						read.text.at, read.text.size);
			read.text.at = joined;
			memcpy(joined + read.text.size, bytes, size);
		}
		read.text.size += size;
		if (to_nul && memchr(bytes, '\0', size))
			break;
	}
	return read;
}

/* The address of a load, a string or a span. */
static struct outcome address_of(struct evaluation *evaluation, const struct term *term)
{
	int64_t offset;
	struct outcome pointer = evaluate_number(evaluation, term_base(term->a, &offset));
	uint64_t address = pointer.number + (uint64_t)offset;
	if (!pointer.reason && (!pointer.number || address < SMALLEST_PAGE))
		return failure(pointer.number < SMALLEST_PAGE ? NULL_POINTER : BAD_POINTER);
	return (struct outcome){ address, pointer.reason };
}

static struct outcome load(struct evaluation *evaluation, const struct term *term)
{
	struct outcome address = address_of(evaluation, term);
	if (address.reason)
		return address;
	struct text_outcome read = read_memory(evaluation, address.number, term->width / 8, false);
	struct cursor c = cursor_over(read.text, false);
	return (struct outcome){ cursor_unsigned(&c, term->width / 8), read.reason };
}

static struct outcome input(const struct snapshot *snapshot, const struct term *term)
{
	vec_each (known, snapshot->inputs) {
		if (term_equal(*known, term))
			return snapshot->values[known - snapshot->inputs->at];
	}
	return failure(snapshot->why_missing);
}

static struct outcome operation(struct evaluation *evaluation, const struct term *term)
{
	struct outcome a = evaluate_number(evaluation, term->a);
	if (a.reason)
		return a;
	struct outcome b = evaluate_number(evaluation, term->b);
	if (!b.reason && !term_apply(term->op, a.number, b.number, &b.number))
		b.reason = term->op == OP_REAL_TO_SIGNED ? "a float that no integer can hold"
							 : DIVISION_BY_ZERO;
	return b;
}

static struct outcome logic(struct evaluation *evaluation, const struct term *term)
{
	bool decisive = term->kind == TERM_OR;
	struct outcome a = evaluate_number(evaluation, term->a);
	if (!a.reason && (a.number != 0) == decisive)
		return (struct outcome){ decisive };
	struct outcome b = evaluate_number(evaluation, term->b);
	if (!b.reason && (b.number != 0) == decisive)
		return (struct outcome){ decisive };
	return (struct outcome){ !decisive, a.reason ?: b.reason };
}

static struct outcome cursor_value(const struct evaluation *evaluation, const struct term *term)
{
	const struct walker *walker = evaluation->walker;
	while (walker->walk != term->walk)
		walker = walker->outer;
	return walker->state[term->number];
}

static struct outcome count_items(struct evaluation *evaluation, const struct walk *walk)
{
	struct walker walker = { walk };
	while (walker_next(&walker, evaluation))
		continue;
	return (struct outcome){ walker.items, walker.reason
						       ?: walker.is_cut ? "too long to count"
									: NULL };
}

static struct outcome order(struct text_outcome a, struct text_outcome b)
{
	if (a.reason || b.reason)
		return failure(a.reason ?: b.reason);
	size_t shared = MIN(a.text.size, b.text.size);
	int difference = shared ? memcmp(a.text.at, b.text.at, shared) : 0;
	bool a_ends = !a.is_cut && a.text.size == shared,
	     b_ends = !b.is_cut && b.text.size == shared;
	if (!difference && !a_ends && !b_ends)
		return failure(NEEDS_THE_REST);
	return (struct outcome){ (uint64_t)(int64_t)(COMPARE(difference, 0) ?: b_ends - a_ends) };
}

/* Of a text that is cut, or that has a NUL in it, only the start is matched. */
static struct outcome match(struct evaluation *evaluation, const struct term *term)
{
	struct text_outcome subject = evaluate_text(evaluation, term->a);
	if (subject.reason)
		return failure(subject.reason);
	const char *glob = term->b->name, *known = "";
	if (subject.text.size)
		known = arena_strndup(evaluation->scratch, (const char *)subject.text.at,
				      subject.text.size);
	size_t size = strlen(known), plain = strcspn(glob, "*?[\\");
	bool matches = glob_matches(glob, known);
	if ((!subject.is_cut && size == subject.text.size) ||
	    (matches && ends_with(glob, "*") && !ends_with(glob, "\\*")))
		return (struct outcome){ matches };
	bool differs =
		strncmp(glob, known, MIN(plain, size)) != 0 || (!glob[plain] && plain <= size);
	return failure(differs ? NULL : NEEDS_THE_REST);
}

struct evaluation evaluation_at_entry(const struct evaluation *evaluation)
{
	return (struct evaluation){ evaluation->entry, NULL, evaluation->scratch,
				    evaluation->namer };
}

struct outcome evaluate_number(struct evaluation *evaluation, const struct term *term)
{
	struct outcome a;
	switch (term->kind) {
	case TERM_CONSTANT:
		return (struct outcome){ term->number };
	case TERM_ADDRESS:
		return (struct outcome){ evaluation->snapshot->bias + term->number };
	case TERM_REGISTER:
	case TERM_NAMED:
	case TERM_CONTEXT:
		return input(evaluation->snapshot, term);
	case TERM_LOAD:
		return load(evaluation, term);
	case TERM_BITS:
		a = evaluate_number(evaluation, term->a);
		return (struct outcome){ low_bits(a.number >> term->number, term->width),
					 a.reason };
	case TERM_OPERATION:
		return operation(evaluation, term);
	case TERM_AND:
	case TERM_OR:
		return logic(evaluation, term);
	case TERM_DURATION:
		return evaluation->duration;
	case TERM_CURSOR:
		return cursor_value(evaluation, term);
	case TERM_COUNT:
		return count_items(evaluation, term->walk);
	case TERM_LENGTH: {
		struct text_outcome text = evaluate_text(evaluation, term->a);
		return (struct outcome){ text.text.size, text.reason
								 ?: text.is_cut ? NEEDS_THE_REST
										: NULL };
	}
	case TERM_ORDER:
		return order(evaluate_text(evaluation, term->a),
			     evaluate_text(evaluation, term->b));
	case TERM_MATCH:
		return match(evaluation, term);
	case TERM_AT_ENTRY: {
		struct evaluation earlier = evaluation_at_entry(evaluation);
		return earlier.snapshot ? evaluate_number(&earlier, term->a)
					: failure(ENTRY_NOT_SEEN);
	}
	case TERM_CHOICE:
		a = evaluate_number(evaluation, term->a);
		return a.reason ? a : evaluate_number(evaluation, a.number ? term->b : term->c);
	default:
		return failure(term->reason);
	}
}

static struct text_outcome no_text(const char *reason)
{
	return (struct text_outcome){ .reason = reason };
}

/* One byte more than is shown tells whether the string goes on. */
static struct text_outcome string(struct evaluation *evaluation, const struct term *term)
{
	struct outcome address = address_of(evaluation, term);
	if (address.reason)
		return no_text(address.reason);
	uint64_t capacity = term->number ?: UINT64_MAX;
	struct text_outcome read = read_memory(evaluation, address.number,
					       MIN(capacity, term->width + UINT64_C(1)), true);
	if (!read.text.size)
		return read;
	size_t size = strnlen((const char *)read.text.at, read.text.size);
	bool is_cut = size == read.text.size && size < capacity;
	size -= is_cut && !string_equal(read.reason, BAD_POINTER);
	return (struct text_outcome){ { read.text.at, size }, read.address, is_cut };
}

static struct text_outcome span(struct evaluation *evaluation, const struct term *term)
{
	struct outcome length = evaluate_number(evaluation, term->b);
	if (length.reason || !length.number)
		return no_text(length.reason);
	struct outcome address = address_of(evaluation, term);
	if (address.reason)
		return no_text(address.reason);
	struct text_outcome read =
		read_memory(evaluation, address.number, MIN(length.number, term->width), false);
	read.is_cut = read.text.size < length.number;
	read.reason = read.text.size ? NULL : read.reason;
	return read;
}

static struct text_outcome packed(struct evaluation *evaluation, const struct term *term)
{
	uint8_t *bytes = arena_alloc(evaluation->scratch, MAX_PACKED_SIZE, 1);
	size_t size = 0;
	bool goes_on = false;
	for (; term && size + sizeof(uint64_t) <= MAX_PACKED_SIZE; term = term->b) {
		struct outcome word = evaluate_number(evaluation, term->a);
		if (word.reason && !size)
			return no_text(word.reason);
		if (word.reason)
			break;
		word.number <<= HOST_IS_BIG_ENDIAN ? 64 - term->width : 0;
		memcpy(bytes + size, &word.number, sizeof word.number);
		size += term->width / 8;
		goes_on = term->number;
	}
	size_t length = strnlen((const char *)bytes, size);
	return (struct text_outcome){ { bytes, length },
				      .is_cut = (term || goes_on) && length == size };
}

static struct text_outcome caller(struct evaluation *evaluation, const struct term *term)
{
	struct outcome address = evaluate_number(evaluation, term->a);
	if (address.reason)
		return no_text(address.reason);
	struct code_namer *namer = evaluation->namer;
	const char *name = namer ? namer->name(namer, address.number, true) : NULL;
	return name ? (struct text_outcome){ string_bytes(name) } : no_text("code without a name");
}

static struct text_outcome class_name(struct evaluation *evaluation, const struct term *term)
{
	struct text_outcome mangled = evaluate_text(evaluation, term->a);
	if (mangled.reason || mangled.is_cut || !mangled.text.size)
		return no_text(mangled.reason ?: "a class whose name cannot be read in full");
	/* gcc marks a class that only one unit knows. */
	bool is_marked = *mangled.text.at == '*';
	const char *symbol =
		arena_printf(evaluation->scratch, "_ZTS%.*s", (int)mangled.text.size - is_marked,
			     (const char *)mangled.text.at + is_marked);
	const char *name = demangle(evaluation->scratch, symbol, DEMANGLE_NAME);
	return skip_prefix(&name, "typeinfo name for ")
		       ? (struct text_outcome){ string_bytes(name) }
		       : no_text("not an object of any class");
}

struct text_outcome evaluate_text(struct evaluation *evaluation, const struct term *term)
{
	switch (term->kind) {
	case TERM_LITERAL:
		return (struct text_outcome){ { (const uint8_t *)term->name, term->number } };
	case TERM_STRING:
		return string(evaluation, term);
	case TERM_SPAN:
		return span(evaluation, term);
	case TERM_PACKED:
		return packed(evaluation, term);
	case TERM_COMM:
		return (struct text_outcome){ evaluation->snapshot->comm };
	case TERM_CLASS:
		return class_name(evaluation, term);
	case TERM_CALLER:
		return caller(evaluation, term);
	case TERM_AT_ENTRY: {
		struct evaluation earlier = evaluation_at_entry(evaluation);
		return earlier.snapshot ? evaluate_text(&earlier, term->a)
					: no_text(ENTRY_NOT_SEEN);
	}
	case TERM_CHOICE: {
		struct outcome a = evaluate_number(evaluation, term->a);
		return a.reason ? no_text(a.reason)
				: evaluate_text(evaluation, a.number ? term->b : term->c);
	}
	default:
		return no_text(term->reason);
	}
}

static void set_state(struct walker *walker, struct evaluation *evaluation,
		      const struct term *const *terms)
{
	struct outcome state[WALK_STATES] = { 0 };
	for (size_t i = 0; i < walker->walk->state_count; i++)
		state[i] = evaluate_number(evaluation, terms[i]);
	memcpy(walker->state, state, sizeof state);
}

void walker_stop(const struct walker *walker, struct evaluation *evaluation)
{
	evaluation->walker = walker->outer;
}

bool walker_next(struct walker *walker, struct evaluation *evaluation)
{
	const struct walk *walk = walker->walk;
	if (!walker->steps) {
		walker->outer = evaluation->walker;
		walker->reason = walk->stride ? NULL : evaluation->snapshot->why_no_walks;
	}
	while (!walker->reason) {
		set_state(walker, evaluation, walker->steps ? walk->next : walk->start);
		evaluation->walker = walker;
		struct outcome test = evaluate_number(evaluation, walk->goes_on);
		walker->reason = test.reason;
		if (test.reason || !test.number)
			break;
		walker->is_cut =
			walker->items == walk->most_items || walker->steps == walk->most_steps;
		if (walker->is_cut)
			break;
		walker->steps++;
		test = walk->has_item ? evaluate_number(evaluation, walk->has_item) : test;
		walker->reason = test.reason;
		if (!test.reason && test.number) {
			walker->items++;
			return true;
		}
	}
	walker_stop(walker, evaluation);
	return false;
}
