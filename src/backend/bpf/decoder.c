#include "backend/bpf/decoder.h"

#include "backend/bpf/emitter.h"
#include "backend/bpf/hit_ring.h"
#include "base/cursor.h"

#define X86_32_BIT_CODE_SEGMENT 0x23

void decoder_init(struct decoder *decoder, struct kernel_types *types,
		  const struct event *plain_event, const struct event *stack_event)
{
	const struct arch *arch = arch_host();
	decoder->plain_event = plain_event;
	decoder->stack_event = stack_event;
	memset(decoder->register_offsets, -1, sizeof decoder->register_offsets);
	for (size_t i = 0; i < arch->reg_count; i++) {
		const struct reg *reg = &arch->regs[i];
		if (reg->fetch_name)
			decoder->register_offsets[reg->perf_bit] =
				kernel_register_offset(types, reg->fetch_name);
	}
	decoder->register_offsets[arch->pc_perf_bit] = kernel_pc_offset(types);
	decoder->segment_offset = kernel_register_offset(types, "cs");
}

void decoder_drop(struct decoder *decoder)
{
	actions_drop(&decoder->actions);
	numbers_drop(&decoder->chain);
	outcomes_drop(&decoder->values);
	chunks_drop(&decoder->chunks);
}

static struct bytes take_padded(struct cursor *c, size_t size)
{
	return (struct bytes){ cursor_take(c, ROUND_UP(size, 8), 1), size };
}

static void add_chain(struct decoder *decoder, uint64_t context, struct bytes addresses)
{
	size_t most = decoder->stack_event->attr.sample_max_stack ?: SIZE_MAX;
	struct cursor c = cursor_over(addresses, false);
	size_t before = decoder->chain.count ? decoder->chain.count - 1 : 0;
	if (c.left && before < most)
		vec_push(&decoder->chain, context);
	for (size_t count = before; c.left && count < most; count++)
		vec_push(&decoder->chain, cursor_u64(&c));
}

static uint64_t saved_register(struct bytes regs, int32_t offset)
{
	uint64_t value = 0;
	if (offset >= 0)
		memcpy(&value, regs.at + offset, sizeof value);
	return value;
}

static struct sample_regs convert_registers(struct decoder *decoder, struct bytes regs)
{
	uint64_t mask = decoder->stack_event->attr.sample_regs_user;
	size_t count = 0;
	for (uint64_t left = mask; left; left &= left - 1)
		decoder->registers[count++] =
			saved_register(regs, decoder->register_offsets[__builtin_ctzll(left)]);
	bool is_narrow =
		(uint16_t)saved_register(regs, decoder->segment_offset) == X86_32_BIT_CODE_SEGMENT;
	return (struct sample_regs){ is_narrow ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64,
				     mask, decoder->registers };
}

static void decode_stack(struct decoder *decoder, const struct sent_hit *hit, struct cursor *c,
			 struct sample *out)
{
	decoder->chain.count = 0;
	add_chain(decoder, PERF_CONTEXT_KERNEL, take_padded(c, hit->kernel_chain_size));
	if (hit->regs_size)
		out->user_regs = convert_registers(decoder, take_padded(c, hit->regs_size));
	out->user_stack = take_padded(c, hit->stack_size);
	add_chain(decoder, PERF_CONTEXT_USER, take_padded(c, hit->user_chain_size));
	out->chain = (struct chain){ decoder->chain.at, decoder->chain.count };
	if (!(hit->flags & HIT_IS_CAPTURED))
		return;
	struct cursor own = cursor_from(out->user_stack, sizeof(struct sent_piece), false);
	struct cursor *capture = own.left ? &own : c;
	out->capture = cursor_bytes(capture, capture->left);
}

static struct record record_of(const struct event *event, uint32_t type, uint64_t time)
{
	return (struct record){ type,
				.event = event,
				.pid = UINT32_MAX,
				.tid = UINT32_MAX,
				.cpu = UINT32_MAX,
				.time = time,
				.id = event->ids.at[0] };
}

void decoder_record(struct decoder *decoder, struct bytes bytes, struct record *out)
{
	struct sent_loss loss;
	memcpy(&loss, bytes.at, sizeof loss);
	if (loss.action == LOSS_ACTION) {
		*out = record_of(decoder->plain_event, PERF_RECORD_LOST, loss.time);
		out->lost = (struct record_lost){ out->id, loss.count };
		return;
	}
	struct sent_hit hit;
	memcpy(&hit, bytes.at, sizeof hit);
	bool with_stack = decoder->actions.at[hit.action]->with_stack;
	*out = record_of(with_stack ? decoder->stack_event : decoder->plain_event,
			 PERF_RECORD_SAMPLE, hit.time);
	out->misc = hit.flags & HIT_IN_KERNEL ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	out->pid = hit.pid;
	out->tid = hit.tid;
	out->cpu = hit.cpu;
	struct cursor c = cursor_over(bytes, false);
	out->sample = (struct sample){ .ip = hit.ip,
				       .period = 1,
				       .raw = take_padded(&c, hit.values_size) };
	if (with_stack)
		decode_stack(decoder, &hit, &c, &out->sample);
}

static const char *why_missing(unsigned flags)
{
	if (flags & HIT_IS_FULL)
		return "past the most that one hit can carry";
	if (flags & HIT_TOOK_TOO_LONG)
		return "past the most items that one hit can go through";
	return NOT_WORKED_OUT;
}

static void decode_chunks(struct cursor *c, struct chunks *out)
{
	out->count = 0;
	while (c->left) {
		struct sent_chunk sent;
		memcpy(&sent, cursor_take(c, 1, sizeof sent), sizeof sent);
		struct chunk chunk = { sent.address, sent.size };
		bool may_be_valid = sent.failure & COPY_ONLY_RESIDENT &&
				    (sent.failure & COPY_FROM_USER || (int64_t)sent.address > 0);
		if (sent.failure)
			chunk.reason = may_be_valid ? NOT_RESIDENT : BAD_POINTER;
		else
			chunk.bytes = take_padded(c, sent.size).at;
		vec_push(out, chunk);
	}
}

static struct outcome decode_part(struct decoder *decoder, struct cursor *c, bool is_text,
				  size_t index)
{
	uint64_t number = cursor_u64(c), state = cursor_u64(c);
	if (state == PART_IS_UNKNOWN)
		return (struct outcome){ .reason = decoder->counting->reasons.at[number] };
	if (is_text)
		vec_push(&decoder->chunks, (struct chunk){ counting_text_address(index), number,
							   take_padded(c, number).at });
	return (struct outcome){ number + (state == PART_IS_CUT) };
}

static struct raw_hit decode_counted(struct decoder *decoder, struct cursor *c)
{
	struct counted_action *counted = counting_of(decoder->counting, decoder->action);
	struct sent_count sent;
	memcpy(&sent, cursor_take(c, 1, sizeof sent), sizeof sent);
	decoder->action = &counted->stand_in;
	decoder->values.count = decoder->chunks.count = 0;
	vec_push(&decoder->values,
		 (struct outcome){ sent.measure.number,
				   sent.measure.is_known ? NULL : NOT_WORKED_OUT });
	for (size_t i = 0; i < counted->parts.count; i++)
		vec_push(&decoder->values,
			 decode_part(decoder, c, term_is_text(counted->parts.at[i]), i));
	decoder->snapshot = (struct snapshot){ .inputs = &counted->stand_in.needs.inputs,
					       .values = decoder->values.at,
					       .chunks = decoder->chunks.at,
					       .chunk_count = decoder->chunks.count,
					       .why_missing = BAD_POINTER };
	return (struct raw_hit){ &decoder->action, 1, &decoder->snapshot,
				 .tally = tally_maps_number(decoder->tallies, &sent),
				 .duration_ns =
					 decoder->action->probe->is_timed ? sent.duration : 0 };
}

struct raw_hit decoder_hit(struct decoder *decoder, struct bytes raw)
{
	struct cursor c = cursor_over(raw, false);
	struct sent_hit hit;
	memcpy(&hit, cursor_take(&c, 1, sizeof hit), sizeof hit);
	decoder->action = decoder->actions.at[hit.action];
	if (hit.flags & HIT_IS_COUNTED)
		return decode_counted(decoder, &c);
	const struct needs *needs = &decoder->action->needs;
	decoder->values.count = 0;
	vec_each (input, &needs->inputs) {
		uint64_t number = cursor_u64(&c), is_known = cursor_u64(&c);
		vec_push(
			&decoder->values,
			(struct outcome){ number, is_known ? NULL : why_input_is_unknown(*input) });
	}
	struct bytes comm = take_padded(&c, needs->comm ? COMM_SIZE : 0);
	comm.size = strnlen((const char *)comm.at, comm.size);
	decode_chunks(&c, &decoder->chunks);
	decoder->snapshot = (struct snapshot){ .inputs = &needs->inputs,
					       .values = decoder->values.at,
					       .bias = hit.bias,
					       .comm = comm,
					       .chunks = decoder->chunks.at,
					       .chunk_count = decoder->chunks.count,
					       .why_missing = why_missing(hit.flags) };
	return (struct raw_hit){ &decoder->action, 1, &decoder->snapshot };
}
