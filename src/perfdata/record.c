#include "perfdata/record.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "base/cursor.h"
#include "perfdata/format.h"

#define WORD sizeof(uint64_t)
#define BRANCH_SIZE (3 * WORD)
#define SAMPLE_BRANCH_COUNTERS (UINT64_C(1) << 19) /* newer than the oldest headers supported */

#define FIELDS_BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define FIELDS_BEFORE_ID (FIELDS_BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define USUAL_FIELDS                                                                          \
	((uint64_t)FIELDS_BEFORE_ID | PERF_SAMPLE_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | \
	 PERF_SAMPLE_CALLCHAIN)
#define TRAILER_FROM_ID \
	(PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define TRAILER_FROM_TIME (PERF_SAMPLE_TIME | TRAILER_FROM_ID)
#define TRAILER (PERF_SAMPLE_TID | TRAILER_FROM_TIME)

/* The size of the fields in `mask`, which are a word each. Few bits are set, and the baseline
 * x86-64 has no instruction to count them. */
static size_t words_size(uint64_t mask)
{
	size_t size = 0;
	for (; mask; mask &= mask - 1)
		size += WORD;
	return size;
}

static struct cursor skipping(struct cursor body, size_t size)
{
	cursor_take(&body, size, 1);
	return body;
}

static struct cursor last_bytes(struct cursor body, size_t size)
{
	return skipping(body, body.left >= size ? body.left - size : SIZE_MAX);
}

static uint64_t first_word(struct cursor c)
{
	return cursor_u64(&c);
}

/* All events of a recording keep their id in the same place. 0 if they keep none. */
static uint64_t find_id(const struct perf_event_attr *attr, uint32_t type, struct cursor body)
{
	uint64_t fields = attr->sample_type;
	bool is_sample = type == PERF_RECORD_SAMPLE;
	if (!is_sample && !attr->sample_id_all)
		return 0;
	if (fields & PERF_SAMPLE_IDENTIFIER)
		return first_word(is_sample ? body : last_bytes(body, WORD));
	if (!(fields & PERF_SAMPLE_ID))
		return 0;
	return first_word(is_sample ? skipping(body, words_size(fields & FIELDS_BEFORE_ID))
				    : last_bytes(body, words_size(fields & TRAILER_FROM_ID)));
}

/* A record that names no event is laid out as the first one's. NULL for a stray sample. */
static const struct event *find_event(const struct recording *recording, uint32_t type,
				      struct cursor body)
{
	if (!recording->events.count)
		return NULL;
	const struct event *first = recording->events.at[0];
	uint64_t id = recording->events.count > 1 ? find_id(&first->attr, type, body) : 0;
	if (!id)
		return first;
	struct event **found = events_by_id_find(&recording->events_by_id, id);
	if (found)
		return *found;
	return type == PERF_RECORD_SAMPLE ? recording->adopter : first;
}

uint64_t record_time(const struct recording *recording, struct bytes bytes)
{
	struct cursor body = cursor_over(bytes, recording->swap);
	uint32_t type = cursor_u32(&body);
	cursor_u32(&body);
	const struct event *event = find_event(recording, type, body);
	if (!event || type >= FIRST_TOOL_RECORD || !(event->attr.sample_type & PERF_SAMPLE_TIME))
		return 0;
	uint64_t fields = event->attr.sample_type, time = 0;
	if (type == PERF_RECORD_SAMPLE)
		time = first_word(skipping(body, words_size(fields & FIELDS_BEFORE_TIME)));
	else if (event->attr.sample_id_all)
		time = first_word(last_bytes(body, words_size(fields & TRAILER_FROM_TIME)));
	return time == UINT64_MAX ? 0 : time;
}

size_t sample_time_offset(const struct recording *recording)
{
	size_t offset = 0;
	vec_each (event, &recording->events) {
		uint64_t fields = (*event)->attr.sample_type;
		size_t own = RECORD_HEADER_SIZE + words_size(fields & FIELDS_BEFORE_TIME);
		if (!(fields & PERF_SAMPLE_TIME) || (offset && offset != own))
			return 0;
		offset = own;
	}
	return offset;
}

/* `scratch` has room for the whole record twice, so earlier results stay where they are. */
static const uint64_t *take_words(struct cursor *c, uint64_t count, struct numbers *scratch)
{
	const uint8_t *at = cursor_take(c, count, WORD);
	if (!at || (!c->swap && (uintptr_t)at % WORD == 0))
		return (const uint64_t *)(const void *)at;
	uint64_t *words = scratch->at + scratch->count;
	scratch->count += count;
	memcpy(words, at, count * WORD);
	for (size_t i = 0; c->swap && i < count; i++)
		words[i] = __builtin_bswap64(words[i]);
	return words;
}

static struct chain take_chain(struct cursor *c, struct numbers *scratch)
{
	uint64_t count = cursor_u64(c);
	return (struct chain){ take_words(c, count, scratch), count };
}

static struct sample_regs take_regs(struct cursor *c, uint64_t mask, struct numbers *scratch)
{
	uint64_t abi = cursor_u64(c);
	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		return (struct sample_regs){ 0 };
	uint64_t count = (uint64_t)__builtin_popcountll(mask);
	return (struct sample_regs){ abi, mask, take_words(c, count, scratch) };
}

static struct bytes take_stack(struct cursor *c)
{
	struct bytes stack = cursor_bytes(c, cursor_u64(c));
	uint64_t valid = stack.size ? cursor_u64(c) : 0;
	c->failed |= valid > stack.size;
	return (struct bytes){ stack.at, valid };
}

static size_t times_size(uint64_t format)
{
	return words_size(format &
			  (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
}

static size_t count_size(uint64_t format)
{
	return WORD + words_size(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
}

static struct bytes take_counts(struct cursor *c, uint64_t format)
{
	struct cursor start = *c;
	uint64_t members = format & PERF_FORMAT_GROUP ? cursor_u64(c) : 1;
	cursor_take(c, times_size(format), 1);
	cursor_take(c, members, count_size(format));
	return (struct bytes){ start.at, start.left - c->left };
}

bool sample_count_at(const struct recording *recording, const struct record *sample, size_t index,
		     struct sample_count *out)
{
	uint64_t format = sample->event->attr.read_format;
	struct cursor c = cursor_over(sample->sample.counts, recording->swap);
	if (format & PERF_FORMAT_GROUP) {
		cursor_take(&c, WORD + times_size(format), 1);
		cursor_take(&c, index, count_size(format));
		out->value = cursor_u64(&c);
	} else {
		c.failed |= index > 0;
		out->value = cursor_u64(&c);
		cursor_take(&c, times_size(format), 1);
	}
	out->id = format & PERF_FORMAT_ID ? cursor_u64(&c) : sample->id;
	return !c.failed;
}

static struct bytes take_branches(struct cursor *c, uint64_t branch_type)
{
	struct cursor start = *c;
	uint64_t count = cursor_u64(c);
	if (branch_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		cursor_u64(c);
	cursor_take(c, count, BRANCH_SIZE + (branch_type & SAMPLE_BRANCH_COUNTERS ? WORD : 0));
	return (struct bytes){ start.at, start.left - c->left };
}

static inline uint64_t word_if(struct cursor *c, uint64_t present)
{
	return present ? cursor_u64(c) : 0;
}

static inline void take_thread_and_time(struct cursor *c, uint64_t fields, struct record *out)
{
	if (fields & PERF_SAMPLE_TID) {
		out->pid = cursor_u32(c);
		out->tid = cursor_u32(c);
	}
	out->time = word_if(c, fields & PERF_SAMPLE_TIME);
}

static inline void take_cpu(struct cursor *c, uint64_t fields, struct record *out)
{
	if (fields & PERF_SAMPLE_CPU) {
		out->cpu = cursor_u32(c);
		cursor_u32(c);
	}
}

/* Puts the frames that follow a sample's fields into its chain. */
static void take_interpreted(struct cursor c, struct numbers *scratch, struct chain *chain)
{
	if (cursor_u32(&c) != FORMAT_INTERPRETED_MAGIC)
		return;
	struct cursor frames = cursor_part(&c, cursor_u32(&c) * WORD);
	uint64_t *joined = scratch->at + scratch->count;
	size_t count = 0, taken = 0;
	while (frames.left) {
		for (uint32_t before = cursor_u32(&frames); taken < MIN(before, chain->count);)
			joined[count++] = chain->at[taken++];
		joined[count++] = CONTEXT_INTERPRETED;
		joined[count++] = cursor_u32(&frames);
	}
	while (taken < chain->count)
		joined[count++] = chain->at[taken++];
	*chain = (struct chain){ joined, count };
}

/* Those that come before any of varying size. A cursor of its own stays in registers. */
static void take_first_fields(struct cursor *body, struct record *out)
{
	const struct perf_event_attr *attr = &out->event->attr;
	uint64_t fields = attr->sample_type;
	struct sample *sample = &out->sample;
	struct cursor c = { body->at, body->left, body->swap, body->failed };
	out->id = word_if(&c, fields & PERF_SAMPLE_IDENTIFIER);
	sample->ip = word_if(&c, fields & PERF_SAMPLE_IP);
	take_thread_and_time(&c, fields, out);
	sample->addr = word_if(&c, fields & PERF_SAMPLE_ADDR);
	if (fields & PERF_SAMPLE_ID)
		out->id = cursor_u64(&c);
	sample->stream_id = word_if(&c, fields & PERF_SAMPLE_STREAM_ID);
	take_cpu(&c, fields, out);
	sample->period = fields & PERF_SAMPLE_PERIOD ? cursor_u64(&c) : attr->sample_period;
	*body = c;
}

static void decode_sample(struct cursor *c, struct numbers *scratch, struct record *out)
{
	const struct perf_event_attr *attr = &out->event->attr;
	uint64_t fields = attr->sample_type;
	struct sample *sample = &out->sample;
	take_first_fields(c, out);
	if (fields & PERF_SAMPLE_READ)
		sample->counts = take_counts(c, attr->read_format);
	if (fields & PERF_SAMPLE_CALLCHAIN)
		sample->chain = take_chain(c, scratch);
	if (!c->left && !(fields & ~USUAL_FIELDS))
		return;
	if (fields & PERF_SAMPLE_RAW)
		sample->raw = cursor_bytes(c, cursor_u32(c));
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		sample->branches = take_branches(c, attr->branch_sample_type);
	if (fields & PERF_SAMPLE_REGS_USER)
		sample->user_regs = take_regs(c, attr->sample_regs_user, scratch);
	if (fields & PERF_SAMPLE_STACK_USER)
		sample->user_stack = take_stack(c);
	sample->weight = word_if(c, fields & PERF_SAMPLE_WEIGHT_TYPE);
	sample->data_src = word_if(c, fields & PERF_SAMPLE_DATA_SRC);
	sample->transaction = word_if(c, fields & PERF_SAMPLE_TRANSACTION);
	if (fields & PERF_SAMPLE_REGS_INTR)
		sample->interrupt_regs = take_regs(c, attr->sample_regs_intr, scratch);
	sample->physical_address = word_if(c, fields & PERF_SAMPLE_PHYS_ADDR);
	sample->cgroup = word_if(c, fields & PERF_SAMPLE_CGROUP);
	sample->data_page_size = word_if(c, fields & PERF_SAMPLE_DATA_PAGE_SIZE);
	sample->code_page_size = word_if(c, fields & PERF_SAMPLE_CODE_PAGE_SIZE);
	if (c->left && sample->chain.count && !(fields & PERF_SAMPLE_AUX))
		take_interpreted(*c, scratch, &sample->chain);
}

static void decode_trailer(struct cursor body, struct record *out)
{
	uint64_t fields = out->event->attr.sample_type;
	struct cursor c = last_bytes(body, words_size(fields & TRAILER));
	if (c.failed)
		return;
	take_thread_and_time(&c, fields, out);
	out->id = word_if(&c, fields & PERF_SAMPLE_ID);
	word_if(&c, fields & PERF_SAMPLE_STREAM_ID);
	take_cpu(&c, fields, out);
	if (fields & PERF_SAMPLE_IDENTIFIER)
		out->id = cursor_u64(&c);
}

static void decode_file_identity(struct cursor *c, uint16_t misc, struct record_mmap *mmap)
{
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		uint8_t size = cursor_u8(c);
		cursor_take(c, 3, 1);
		struct bytes id = cursor_bytes(c, BUILD_ID_MAX_SIZE);
		if (id.at)
			mmap->build_id = build_id_from((struct bytes){ id.at, MIN(size, id.size) });
	} else {
		mmap->major = cursor_u32(c);
		mmap->minor = cursor_u32(c);
		mmap->inode = cursor_u64(c);
		mmap->inode_generation = cursor_u64(c);
	}
}

static void decode_mmap(struct cursor *c, struct record *out)
{
	struct record_mmap *mmap = &out->mmap;
	mmap->pid = cursor_u32(c);
	mmap->tid = cursor_u32(c);
	mmap->start = cursor_u64(c);
	mmap->size = cursor_u64(c);
	mmap->offset = cursor_u64(c);
	if (out->type == PERF_RECORD_MMAP2) {
		decode_file_identity(c, out->misc, mmap);
		mmap->prot = cursor_u32(c);
		mmap->flags = cursor_u32(c);
	} else {
		mmap->prot =
			out->misc & PERF_RECORD_MISC_MMAP_DATA ? PROT_READ : PROT_READ | PROT_EXEC;
	}
	mmap->path = cursor_string(c);
}

static void decode_side_band(struct cursor *c, struct numbers *scratch, struct record *out)
{
	switch (out->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		decode_mmap(c, out);
		break;
	case PERF_RECORD_COMM:
		out->comm.pid = cursor_u32(c);
		out->comm.tid = cursor_u32(c);
		out->comm.name = cursor_string(c);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		out->task.pid = cursor_u32(c);
		out->task.parent_pid = cursor_u32(c);
		out->task.tid = cursor_u32(c);
		out->task.parent_tid = cursor_u32(c);
		out->task.time = word_if(c, c->left >= WORD);
		break;
	case PERF_RECORD_LOST:
		out->lost.id = cursor_u64(c);
		out->lost.count = cursor_u64(c);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		out->lost = (struct record_lost){ out->id, cursor_u64(c) };
		break;
	case PERF_RECORD_SWITCH_CPU_WIDE:
		out->context_switch.other_pid = cursor_u32(c);
		out->context_switch.other_tid = cursor_u32(c);
		break;
	case PERF_RECORD_KSYMBOL:
		out->ksymbol.address = cursor_u64(c);
		out->ksymbol.size = cursor_u32(c);
		out->ksymbol.type = cursor_u16(c);
		out->ksymbol.flags = cursor_u16(c);
		out->ksymbol.name = cursor_string(c);
		break;
	case RECORD_CALLCHAIN_DEFERRED:
		out->deferred.cookie = cursor_u64(c);
		out->deferred.chain = take_chain(c, scratch);
		break;
	default:
		break;
	}
}

struct error *record_decode(const struct recording *recording, struct bytes bytes,
			    struct numbers *scratch, struct record *out)
{
	struct cursor c = cursor_over(bytes, recording->swap);
	memset(out, 0, sizeof *out);
	out->pid = out->tid = out->cpu = UINT32_MAX;
	out->bytes = bytes;
	out->type = cursor_u32(&c);
	out->misc = cursor_u16(&c);
	cursor_u16(&c);
	out->event = find_event(recording, out->type, c);
	scratch->count = 0;
	vec_reserve(scratch, 2 * bytes.size / WORD);

	if (out->type == PERF_RECORD_SAMPLE) {
		if (!out->event)
			return error_new(ERR_NOT_FOUND, "a sample belongs to no event");
		decode_sample(&c, scratch, out);
	} else if (out->type < FIRST_TOOL_RECORD) {
		if (out->event && out->event->attr.sample_id_all)
			decode_trailer(c, out);
		decode_side_band(&c, scratch, out);
	}
	if (c.failed)
		return error_new(ERR_INVALID,
				 "a record of type %" PRIu32 " does not fit its %zu bytes",
				 out->type, bytes.size);
	return NULL;
}
