/* Reading what was fetched at a hit. */
#include "capture/capture_parts.h"

#define NULL_POINTER "behind a null pointer"
#define BAD_POINTER "behind a bad pointer"
#define NO_ROOM "crowded out by long strings"

static struct bytes slot_bytes(const struct capture *capture, const struct slot *slot)
{
	return tracepoint_bytes(capture->tracepoint, slot->field, capture->raw);
}

static bool any_set(const uint8_t *bytes, int64_t count)
{
	for (int64_t i = 0; i < count; i++) {
		if (bytes[i])
			return true;
	}
	return false;
}

/* Whether the part of a block from `start` to `end`, which lies in one page, was really read. */
static bool was_read(const struct capture *capture, const struct block *block, int64_t start,
		     int64_t end)
{
	const struct base *base = block->base;
	if (capture->lookup.probed->kind == PROBED_USER &&
	    any_set(block->bytes + (start - block->start), end - start))
		return true;
	uint64_t page = (base->at_hit.number + (uint64_t)start) / SMALLEST_PAGE;
	vec_each (test, &base->tests) {
		if ((base->at_hit.number + (uint64_t)(*test)->offset) / SMALLEST_PAGE == page &&
		    slot_bytes(capture, &(*test)->slot).size)
			return true;
	}
	return false;
}

static void check_block(const struct capture *capture, struct block *block)
{
	const struct base *base = block->base;
	struct bytes bytes = slot_bytes(capture, &block->slot);
	int64_t start = block->start, end = start + (int64_t)bytes.size;
	block->bytes = bytes.at;
	block->good_start = start;
	block->good_end = base->at_hit.reason ? start : end;
	if (!base->node || base->at_hit.reason)
		return;
	int64_t border = start + (int64_t)(SMALLEST_PAGE -
					   (base->at_hit.number + (uint64_t)start) % SMALLEST_PAGE);
	bool first = was_read(capture, block, start, MIN(border, end));
	bool second = border >= end ? first : was_read(capture, block, border, end);
	if (first && second)
		return;
	/* A word that lies across the border may have failed as a whole. */
	int64_t word_before = start + (border - start) / WORD_SIZE * WORD_SIZE;
	if (second) {
		block->good_start = word_before + (word_before < border ? WORD_SIZE : 0);
	} else if (first) {
		bool word_was_read =
			capture->lookup.probed->kind == PROBED_USER &&
			any_set(block->bytes + (word_before - start), border - word_before);
		block->good_end = word_was_read ? border : word_before;
	} else {
		block->good_end = start;
	}
}

void capture_take(struct capture *capture, const struct tracepoint *tracepoint, struct bytes raw,
		  const struct reading *at_entry)
{
	capture->tracepoint = tracepoint;
	capture->raw = raw;
	capture->entry_readings = at_entry;
	capture->cut_string = NULL;
	capture->is_out_of_room =
		capture->sentinel.field && !slot_bytes(capture, &capture->sentinel).size;
	for (size_t i = 0; capture->is_out_of_room && i < capture->slots.count; i++) {
		const struct slot *slot = capture->slots.at[i];
		if (slot->role != SLOT_FIXED && slot_bytes(capture, slot).size)
			capture->cut_string = slot;
	}
	vec_each (base, &capture->bases) {
		if ((*base)->node)
			(*base)->at_hit = capture_read(capture, (*base)->node);
		vec_each (block, &(*base)->blocks)
			check_block(capture, *block);
	}
}

static const char *why_unread(const struct capture *capture, uint64_t pointer)
{
	if (pointer < SMALLEST_PAGE)
		return NULL_POINTER;
	return capture->is_out_of_room ? NO_ROOM : BAD_POINTER;
}

static struct reading read_load(const struct capture *capture, const struct node *node)
{
	const struct block *block = node->block;
	int64_t offset = (int64_t)node->number;
	size_t size = node->width / 8;
	if (offset < block->good_start || offset + (int64_t)size > block->good_end)
		return (struct reading){
			.reason = block->base->at_hit.reason
					  ?: why_unread(capture, block->base->at_hit.number)
		};
	struct cursor c =
		cursor_over((struct bytes){ block->bytes + (offset - block->start), size }, false);
	return (struct reading){ cursor_unsigned(&c, size) };
}

static struct reading read_operation(const struct capture *capture, const struct node *node)
{
	struct reading a = capture_read(capture, node->a);
	if (a.reason)
		return a;
	if (node->kind == TERM_BITS)
		return (struct reading){ low_bits(a.number >> node->number, node->width) };
	if (node->kind == TERM_CHOICE)
		return capture_read(capture, a.number ? node->b : node->c);
	struct reading b = capture_read(capture, node->b);
	if (!b.reason && !term_apply((unsigned)node->number, a.number, b.number, &b.number))
		b.reason = "computed by a division by zero";
	return b;
}

/* Where the probe is, at run time; a return probe names the function's entry. */
static uint64_t probe_address(const struct capture *capture)
{
	const struct tracepoint *tracepoint = capture->tracepoint;
	const struct tracepoint_field *field = tracepoint_field(
		tracepoint, capture->site.is_return ? "__probe_func" : "__probe_ip");
	return tracepoint_number(tracepoint, field, capture->raw);
}

struct reading capture_read(const struct capture *capture, const struct node *node)
{
	switch (node->kind) {
	case TERM_UNKNOWN:
		return (struct reading){ .reason = node->reason };
	case TERM_CONSTANT:
		return (struct reading){ node->number };
	case TERM_REGISTER:
		return (struct reading){ tracepoint_number(capture->tracepoint, node->slot->field,
							   capture->raw) };
	case TERM_ADDRESS:
		return (struct reading){ probe_address(capture) - capture->site.address +
					 node->number };
	case TERM_LOAD:
		return read_load(capture, node);
	case TERM_AT_ENTRY:
		if (!capture->entry_readings)
			return (struct reading){ .reason = ENTRY_NOT_SEEN };
		return capture->entry_readings[node->number];
	default:
		return read_operation(capture, node);
	}
}

/* What the fixed fetch got of a string that had no room. */
static struct bytes head_of(const struct string_node *string, bool *is_whole)
{
	const struct block *block = string->head ? string->head->block : NULL;
	int64_t offset = block ? (int64_t)string->head->number : 0;
	if (!block || offset < block->good_start || offset >= block->good_end)
		return (struct bytes){ 0 };
	const uint8_t *at = block->bytes + (offset - block->start);
	size_t size = strnlen((const char *)at, (size_t)(block->good_end - offset));
	*is_whole = size < (size_t)(block->good_end - offset);
	return (struct bytes){ at, size };
}

struct string_reading capture_read_string(const struct capture *capture,
					  const struct string_node *string)
{
	struct reading address = string->address ? capture_read(capture, string->address)
						 : (struct reading){ UINT64_MAX };
	bool is_unplaced =
		string->address && string->address->kind == TERM_UNKNOWN && !string->reason;
	if ((address.reason && !is_unplaced) || string->reason)
		return (struct string_reading){ .address = address.reason ? UINT64_MAX
									  : address.number,
						.reason = address.reason ?: string->reason };
	struct string_reading reading = { slot_bytes(capture, &string->slot),
					  is_unplaced ? UINT64_MAX : address.number };
	if (reading.text.size && &string->slot != capture->cut_string) {
		reading.text.size = strnlen((const char *)reading.text.at, reading.text.size);
		return reading;
	}
	bool is_whole = false;
	struct bytes head = head_of(string, &is_whole);
	reading.text.size -= reading.text.size > 0;
	if (is_whole || head.size > reading.text.size)
		reading.text = head;
	reading.is_cut = !is_whole;
	if (!reading.text.size && !is_whole)
		reading.reason = why_unread(capture, reading.address);
	return reading;
}
