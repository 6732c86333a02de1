#include "perfdata/attr.h"

#define FIELD(name)                                                 \
	{                                                           \
		offsetof(struct perf_event_attr, name),             \
			sizeof(((struct perf_event_attr *)0)->name) \
	}

#define FLAGS_OFFSET (offsetof(struct perf_event_attr, read_format) + sizeof(uint64_t))

#define DEFER_CALLCHAIN_BIT 38 /* newer than the oldest headers supported */

static void reverse_bytes(uint8_t *at, size_t size)
{
	for (size_t i = 0; i < size / 2; i++) {
		uint8_t byte = at[i];
		at[i] = at[size - 1 - i];
		at[size - 1 - i] = byte;
	}
}

static uint8_t reverse_bits(uint8_t byte)
{
	unsigned reversed = 0;
	for (unsigned i = 0; i < 8; i++)
		reversed = reversed << 1 | (byte >> i & 1);
	return (uint8_t)reversed;
}

static void swap_attr(struct perf_event_attr *attr)
{
	static const struct {
		uint8_t offset, size;
	} numbers[] = {
		FIELD(type),
		FIELD(config),
		FIELD(sample_period),
		FIELD(sample_type),
		FIELD(read_format),
		FIELD(wakeup_events),
		FIELD(bp_type),
		FIELD(config1),
		FIELD(config2),
		FIELD(branch_sample_type),
		FIELD(sample_regs_user),
		FIELD(sample_stack_user),
		FIELD(clockid),
		FIELD(sample_regs_intr),
		FIELD(aux_watermark),
		FIELD(sample_max_stack),
		FIELD(aux_sample_size),
		FIELD(sig_data),
	};
	uint8_t *bytes = (uint8_t *)attr;
	for (size_t i = 0; i < COUNT(numbers); i++)
		reverse_bytes(bytes + numbers[i].offset, numbers[i].size);
	/* Bit fields fill each byte from the other end, which also turns the two-bit one round. */
	for (size_t i = 0; i < sizeof(uint64_t); i++)
		bytes[FLAGS_OFFSET + i] = reverse_bits(bytes[FLAGS_OFFSET + i]);
	if (attr->precise_ip == 1 || attr->precise_ip == 2)
		attr->precise_ip ^= 3;
}

struct perf_event_attr attr_read(struct cursor *c)
{
	struct cursor ahead = *c;
	cursor_u32(&ahead);
	uint32_t size = cursor_u32(&ahead);
	size = size ? size : PERF_ATTR_SIZE_VER0;
	c->failed |= size < PERF_ATTR_SIZE_VER0;

	struct perf_event_attr attr = { 0 };
	const uint8_t *stored = cursor_take(c, size, 1);
	if (stored)
		memcpy(&attr, stored, MIN(size, sizeof attr));
	if (c->swap)
		swap_attr(&attr);
	attr.size = size;
	return attr;
}

void attr_write(const struct perf_event_attr *attr, struct text *out)
{
	struct perf_event_attr stored = *attr;
	stored.size = ATTR_WRITTEN_SIZE;
	text_add_bytes(out, &stored, ATTR_WRITTEN_SIZE);
}

bool attr_defers_chains(const struct perf_event_attr *attr)
{
	uint8_t byte = ((const uint8_t *)attr)[FLAGS_OFFSET + DEFER_CALLCHAIN_BIT / 8];
	return (HOST_IS_BIG_ENDIAN ? reverse_bits(byte) : byte) >> DEFER_CALLCHAIN_BIT % 8 & 1;
}
