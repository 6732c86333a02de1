/* The inverse of record.c, for records that sonde makes up or changes. */
#include <inttypes.h>

#include "perfdata/format.h"
#include "perfdata/record.h"

#define WORD sizeof(uint64_t)

static void put_word_if(struct text *out, uint64_t present, uint64_t value)
{
	if (present)
		put_u64(out, value);
}

static void put_pair_if(struct text *out, uint64_t present, uint32_t first, uint32_t second)
{
	if (present) {
		put_u32(out, first);
		put_u32(out, second);
	}
}

/* A part that the sample lacks is `empty_words` zeros. */
static void put_stored(struct text *out, struct bytes stored, size_t empty_words)
{
	if (stored.size)
		text_add_bytes(out, stored.at, stored.size);
	else
		text_add_repeated(out, '\0', empty_words * WORD);
}

static size_t empty_counts_words(uint64_t format)
{
	uint64_t words = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	if (!(format & PERF_FORMAT_GROUP))
		words |= PERF_FORMAT_ID | PERF_FORMAT_LOST;
	return 1 + (size_t)__builtin_popcountll(format & words);
}

static void put_raw(struct text *out, struct bytes raw)
{
	size_t padded = ROUND_UP(raw.size + sizeof(uint32_t), WORD) - sizeof(uint32_t);
	put_u32(out, (uint32_t)padded);
	text_add_bytes(out, raw.at, raw.size);
	text_add_repeated(out, '\0', padded - raw.size);
}

static void put_regs(struct text *out, const struct sample_regs *regs, uint64_t mask)
{
	put_u64(out, regs->abi);
	if (regs->abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	for (; mask; mask &= mask - 1) {
		uint64_t bit = mask & -mask;
		int index = __builtin_popcountll(regs->mask & (bit - 1));
		put_u64(out, regs->mask & bit ? regs->values[index] : 0);
	}
}

static void put_stack(struct text *out, struct bytes stack)
{
	size_t padded = ROUND_UP(stack.size, WORD);
	put_u64(out, padded);
	text_add_bytes(out, stack.at, stack.size);
	text_add_repeated(out, '\0', padded - stack.size);
	put_word_if(out, padded, stack.size);
}

static bool is_interpreted(struct chain chain, size_t index)
{
	return chain.at[index] == CONTEXT_INTERPRETED && index + 1 < chain.count;
}

/* Gives the number of interpreted frames, which it leaves out. */
static uint32_t put_chain(struct text *out, struct chain chain)
{
	uint32_t interpreted = 0;
	for (size_t i = 0; i < chain.count; i += 1 + is_interpreted(chain, i))
		interpreted += is_interpreted(chain, i);
	put_u64(out, chain.count - 2 * (size_t)interpreted);
	if (!interpreted)
		text_add_bytes(out, chain.at, chain.count * WORD);
	for (size_t i = 0; interpreted && i < chain.count; i += 1 + is_interpreted(chain, i))
		put_word_if(out, !is_interpreted(chain, i), chain.at[i]);
	return interpreted;
}

/* For each, how many entries of the stored chain come before it, and its line. */
static void put_interpreted(struct text *out, struct chain chain, uint32_t count)
{
	put_pair_if(out, count, FORMAT_INTERPRETED_MAGIC, count);
	uint32_t before = 0;
	for (size_t i = 0; count && i < chain.count; i++) {
		if (is_interpreted(chain, i))
			put_pair_if(out, true, before, (uint32_t)chain.at[++i]);
		else
			before++;
	}
}

static void put_sample(struct text *out, const struct perf_event_attr *attr,
		       const struct record *record, uint64_t id)
{
	const struct sample *sample = &record->sample;
	uint64_t fields = attr->sample_type;
	put_word_if(out, fields & PERF_SAMPLE_IDENTIFIER, id);
	put_word_if(out, fields & PERF_SAMPLE_IP, sample->ip);
	put_pair_if(out, fields & PERF_SAMPLE_TID, record->pid, record->tid);
	put_word_if(out, fields & PERF_SAMPLE_TIME, record->time);
	put_word_if(out, fields & PERF_SAMPLE_ADDR, sample->addr);
	put_word_if(out, fields & PERF_SAMPLE_ID, id);
	put_word_if(out, fields & PERF_SAMPLE_STREAM_ID, sample->stream_id);
	put_pair_if(out, fields & PERF_SAMPLE_CPU, record->cpu, 0);
	put_word_if(out, fields & PERF_SAMPLE_PERIOD, sample->period);
	if (fields & PERF_SAMPLE_READ)
		put_stored(out, sample->counts, empty_counts_words(attr->read_format));
	uint32_t interpreted = fields & PERF_SAMPLE_CALLCHAIN ? put_chain(out, sample->chain) : 0;
	if (fields & PERF_SAMPLE_RAW)
		put_raw(out, sample->raw);
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		put_stored(out, sample->branches,
			   attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX ? 2 : 1);
	if (fields & PERF_SAMPLE_REGS_USER)
		put_regs(out, &sample->user_regs, attr->sample_regs_user);
	if (fields & PERF_SAMPLE_STACK_USER)
		put_stack(out, sample->user_stack);
	put_word_if(out, fields & PERF_SAMPLE_WEIGHT_TYPE, sample->weight);
	put_word_if(out, fields & PERF_SAMPLE_DATA_SRC, sample->data_src);
	put_word_if(out, fields & PERF_SAMPLE_TRANSACTION, sample->transaction);
	if (fields & PERF_SAMPLE_REGS_INTR)
		put_regs(out, &sample->interrupt_regs, attr->sample_regs_intr);
	put_word_if(out, fields & PERF_SAMPLE_PHYS_ADDR, sample->physical_address);
	put_word_if(out, fields & PERF_SAMPLE_CGROUP, sample->cgroup);
	put_word_if(out, fields & PERF_SAMPLE_DATA_PAGE_SIZE, sample->data_page_size);
	put_word_if(out, fields & PERF_SAMPLE_CODE_PAGE_SIZE, sample->code_page_size);
	put_word_if(out, fields & PERF_SAMPLE_AUX, 0);
	put_interpreted(out, sample->chain, interpreted);
}

static void put_trailer(struct text *out, uint64_t fields, const struct record *record, uint64_t id)
{
	put_pair_if(out, fields & PERF_SAMPLE_TID, record->pid, record->tid);
	put_word_if(out, fields & PERF_SAMPLE_TIME, record->time);
	put_word_if(out, fields & PERF_SAMPLE_ID, id);
	put_word_if(out, fields & PERF_SAMPLE_STREAM_ID, id);
	/* perf takes a CPU of -1 for damage where it filters by CPU. */
	put_pair_if(out, fields & PERF_SAMPLE_CPU, record->cpu == UINT32_MAX ? 0 : record->cpu, 0);
	put_word_if(out, fields & PERF_SAMPLE_IDENTIFIER, id);
}

static void put_file_identity(struct text *out, const struct record_mmap *mmap)
{
	if (mmap->build_id.size) {
		text_add_char(out, (char)mmap->build_id.size);
		text_add_repeated(out, '\0', 3);
		text_add_bytes(out, mmap->build_id.bytes, BUILD_ID_MAX_SIZE);
	} else {
		put_pair_if(out, true, mmap->major, mmap->minor);
		put_u64(out, mmap->inode);
		put_u64(out, mmap->inode_generation);
	}
}

static void put_mmap(struct text *out, const struct record *record)
{
	const struct record_mmap *mmap = &record->mmap;
	put_pair_if(out, true, mmap->pid, mmap->tid);
	put_u64(out, mmap->start);
	put_u64(out, mmap->size);
	put_u64(out, mmap->offset);
	if (record->type == PERF_RECORD_MMAP2) {
		put_file_identity(out, mmap);
		put_pair_if(out, true, mmap->prot, mmap->flags);
	}
	put_padded(out, mmap->path, WORD);
}

/* False for a type that cannot be encoded. */
static bool put_side_band(struct text *out, const struct record *record, uint64_t id)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		put_mmap(out, record);
		return true;
	case PERF_RECORD_COMM:
		put_pair_if(out, true, record->comm.pid, record->comm.tid);
		put_padded(out, record->comm.name, WORD);
		return true;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		put_pair_if(out, true, record->task.pid, record->task.parent_pid);
		put_pair_if(out, true, record->task.tid, record->task.parent_tid);
		put_u64(out, record->task.time ? record->task.time : record->time);
		return true;
	case PERF_RECORD_LOST:
		put_u64(out, record->lost.id ? record->lost.id : id);
		FALLTHROUGH;
	case PERF_RECORD_LOST_SAMPLES:
		put_u64(out, record->lost.count);
		return true;
	case PERF_RECORD_SWITCH_CPU_WIDE:
		put_pair_if(out, true, record->context_switch.other_pid,
			    record->context_switch.other_tid);
		return true;
	case PERF_RECORD_KSYMBOL:
		put_u64(out, record->ksymbol.address);
		put_u32(out, record->ksymbol.size);
		put_u16(out, record->ksymbol.type);
		put_u16(out, record->ksymbol.flags);
		put_padded(out, record->ksymbol.name, WORD);
		return true;
	default:
		return record->type == PERF_RECORD_SWITCH;
	}
}

static uint16_t misc_of(const struct record *record)
{
	if (record->type != PERF_RECORD_MMAP2)
		return record->misc;
	uint16_t misc = record->misc & (uint16_t)~PERF_RECORD_MISC_MMAP_BUILD_ID;
	return record->mmap.build_id.size ? misc | PERF_RECORD_MISC_MMAP_BUILD_ID : misc;
}

struct error *record_encode(const struct event *event, const struct record *record,
			    struct text *out)
{
	uint64_t id = record->id || !event->ids.count ? record->id : event->ids.at[0];
	size_t start = record_begin(out, record->type, misc_of(record));
	if (record->type == PERF_RECORD_SAMPLE) {
		put_sample(out, &event->attr, record, id);
	} else if (!put_side_band(out, record, id)) {
		out->count = start;
		return error_new(ERR_UNSUPPORTED, "cannot encode a record of type %" PRIu32,
				 record->type);
	} else if (event->attr.sample_id_all) {
		put_trailer(out, event->attr.sample_type, record, id);
	}
	if (!record_end(out, start))
		return error_new(ERR_LIMIT, "a record of %s is larger than the format's %d bytes",
				 event->name, RECORD_MAX_SIZE);
	return NULL;
}

struct error *record_store(const struct recording *recording, const struct record *record,
			   struct text *out)
{
	if (!record->bytes.size)
		return record_encode(recording->events.at[record->event ? record->event->index : 0],
				     record, out);
	text_add_bytes(out, record->bytes.at, record->bytes.size);
	return NULL;
}
