#include "backend/tracefs/snapshots.h"

#include <unistd.h>

#include "value/evaluate.h"

#define LOST "in a record that may have been lost"
#define ZERO_OR_BAD "zero or behind a bad pointer; telling which " NEEDS_BPF
#define NOT_PRIMED "behind a pointer that this kernel's probes cannot test without BPF"
#define NO_WALKS "in a list or a tree; walking that " NEEDS_BPF

/* One stretch at one hit. */
struct reading {
	const struct fetched *fetched;
	const struct stretch *stretch;
	const struct part_data *data;
	uint64_t address;
	const uint8_t *bytes;
};

static struct outcome sampled_register(const struct sample_regs *regs, unsigned bit)
{
	if (!(regs->mask >> bit & 1))
		return (struct outcome){ .reason = "in a register that was not sampled" };
	uint64_t earlier = regs->mask & ((UINT64_C(1) << bit) - 1);
	return (struct outcome){ regs->values[__builtin_popcountll(earlier)] };
}

static struct outcome input_value(const struct fetched *fetched, const struct origin *origin)
{
	const struct record *sample = fetched->sample;
	switch (origin->kind) {
	case FROM_SLOT:
		return (struct outcome){ part_word(fetched->parts, origin->slot->offset) -
					 (uint64_t)origin->excess };
	case FROM_SAMPLE:
		return (struct outcome){ origin->context == CONTEXT_PID	  ? sample->pid
					 : origin->context == CONTEXT_TID ? sample->tid
									  : sample->cpu };
	case FROM_SAMPLED_REGISTER:
		return sampled_register(&sample->sample.interrupt_regs, origin->perf_bit);
	default:
		return origin->outcome;
	}
}

/* The field holds the text's size and its offset, in 16 bits each. */
static struct bytes comm_of(const struct part_data *data, const struct slot *slot)
{
	uint32_t location;
	memcpy(&location, data->raw.at + slot->offset, sizeof location);
	size_t offset = MIN(location & 0xffff, data->raw.size);
	const uint8_t *text = data->raw.at + offset;
	return (struct bytes){ text, strnlen((const char *)text,
					     MIN(location >> 16, data->raw.size - offset)) };
}

/* Whether a witness has read a byte between those offsets. */
static bool is_witnessed(const struct reading *reading, int64_t start, int64_t end)
{
	vec_each (witness, &reading->stretch->witnesses) {
		if (witness->offset < end && witness->offset + WORD_SIZE > start &&
		    reading->data->raw.at[witness->slot->offset] != PRIMER_BYTE)
			return true;
	}
	return false;
}

/* Of the page that starts at the offset `start` in the stretch: NULL if it was read. */
static const char *why_page_unread(const struct reading *reading, int64_t start, int64_t end)
{
	const struct stretch *stretch = reading->stretch;
	const struct fetched *fetched = reading->fetched;
	if (stretch->is_sure)
		return NULL;
	if (stretch->witnesses.count) {
		if (reading->data->raw.at[reading->data->event->canary_offset] != PRIMER_BYTE)
			return NOT_PRIMED;
		return is_witnessed(reading, start, end) ? NULL : BAD_POINTER;
	}
	for (int64_t i = MAX(start, 0); i < MIN(end, stretch->size); i++) {
		if (reading->bytes[i])
			return NULL;
	}
	if (!fetched->faults)
		return ZERO_OR_BAD;
	return faults_failed_at(fetched->faults, fetched->sample->tid,
				reading->address + (uint64_t)start)
		       ? BAD_POINTER
		       : NULL;
}

static void add_chunk(struct snapshot_maker *maker, const struct reading *reading, uint64_t start,
		      uint64_t end, const char *reason)
{
	if (start == end)
		return;
	vec_push(&maker->chunks, (struct chunk){ reading->address + start, end - start,
						 reason ? NULL : reading->bytes + start, reason });
	maker->snapshot.chunks = maker->chunks.at;
	maker->snapshot.chunk_count = maker->chunks.count;
}

/* A stretch lies on at most two pages. An element that lies on both fails with the first. */
static void add_chunks(struct snapshot_maker *maker, const struct reading *reading)
{
	const struct stretch *stretch = reading->stretch;
	int64_t page_size = getpagesize();
	int64_t border = page_size - (int64_t)(reading->address & (uint64_t)(page_size - 1));
	const char *first = why_page_unread(reading, border - page_size, border);
	const char *second = border < stretch->size
				     ? why_page_unread(reading, border, border + page_size)
				     : first;
	uint64_t element = stretch->slots.at[0]->size / stretch->slots.at[0]->count;
	uint64_t split = first == second ? stretch->size
			 : first	 ? MIN(ROUND_UP((uint64_t)border, element), stretch->size)
					 : (uint64_t)border / stretch->grain * stretch->grain;
	add_chunk(maker, reading, 0, split, first);
	add_chunk(maker, reading, split, stretch->size, second);
}

/* Gives the end of what it has put in `room`. */
static uint8_t *read_stretch(struct snapshot_maker *maker, const struct fetched *fetched,
			     const struct stretch *stretch, uint8_t *room)
{
	/* Past a pointer that could not be read, the record holds an earlier hit's bytes. */
	struct evaluation evaluation = { &maker->snapshot, .scratch = &maker->scratch };
	struct outcome address = evaluate_number(&evaluation, stretch->address);
	if (address.reason || address.number < SMALLEST_PAGE)
		return room;
	struct reading reading = { fetched, stretch, &fetched->parts[stretch->part], address.number,
				   room };
	if (stretch->reason || !reading.data->raw.size) {
		add_chunk(maker, &reading, 0, stretch->size, stretch->reason ?: LOST);
		return room;
	}
	vec_each (slot, &stretch->slots)
		room = mempcpy(room, reading.data->raw.at + (*slot)->offset, (*slot)->size);
	add_chunks(maker, &reading);
	return room;
}

/* The kernel moves a probe past the marker at a function's start, but files only by whole pages. */
static uint64_t bias_of(const struct fetched *fetched)
{
	const struct breakpoint *breakpoint = fetched->fetches->breakpoint;
	uint64_t bias = part_word(fetched->parts, fetched->parts->event->address_offset) -
			breakpoint->placed_at;
	return breakpoint->probed->kind == PROBED_MODULE ? bias : bias - bias % SMALLEST_PAGE;
}

const struct snapshot *snapshot_make(struct snapshot_maker *maker, const struct fetched *fetched)
{
	const struct fetches *fetches = fetched->fetches;
	arena_drop(&maker->scratch);
	maker->values.count = maker->chunks.count = 0;
	vec_each (origin, &fetches->origins)
		vec_push(&maker->values, input_value(fetched, origin));
	maker->snapshot = (struct snapshot){ .inputs = &fetches->inputs,
					     .values = maker->values.at,
					     .bias = bias_of(fetched),
					     .why_missing = fetches->why_missing,
					     .why_no_walks = NO_WALKS };
	if (fetches->comm)
		maker->snapshot.comm = comm_of(fetched->parts, fetches->comm);
	uint8_t *room = maker->bytes;
	vec_each (stretch, &fetches->stretches)
		room = read_stretch(maker, fetched, *stretch, room);
	return &maker->snapshot;
}

void snapshot_maker_drop(struct snapshot_maker *maker)
{
	outcomes_drop(&maker->values);
	chunks_drop(&maker->chunks);
	arena_drop(&maker->scratch);
}
