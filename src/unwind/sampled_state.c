#include "unwind/sampled_state.h"

bool thread_memory_read(struct thread_memory *memory, const struct arch *arch, uint64_t address,
			size_t size, uint64_t *out)
{
	uint8_t joined[sizeof *out];
	size_t wanted = MIN(size, sizeof joined), have = 0;
	while (have < wanted) {
		struct bytes part = memory->bytes_at(memory, address + have);
		if (!part.size)
			break;
		size_t taken = MIN(part.size, wanted - have);
		memcpy(joined + have, part.at, taken);
		have += taken;
	}
	struct cursor c =
		cursor_over((struct bytes){ joined, have }, arch->big_endian != HOST_IS_BIG_ENDIAN);
	*out = cursor_unsigned(&c, size);
	return !c.failed;
}
