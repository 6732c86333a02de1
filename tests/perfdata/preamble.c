#include "perfdata/preamble.h"

#include "base/clock.h"
#include "perfdata/format.h"
#include "unit.h"

#define PAGES 64

static struct recording *one_event(void)
{
	struct recording *recording = recording_new_here();
	recording_add_event(recording, "event", &(struct perf_event_attr){ 0 });
	return recording;
}

static void map(struct preamble *preamble, uint32_t pid, uint64_t start, uint64_t size,
		uint64_t offset)
{
	preamble_apply(preamble, &(struct record){ PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER,
						   .mmap = { pid, pid, start, size, offset,
							     .path = "/lib" } });
}

static void task(struct preamble *preamble, uint32_t type, uint32_t pid, uint32_t parent,
		 uint64_t time)
{
	preamble_apply(preamble, &(struct record){ type, .time = time,
						   .task = { pid, parent, pid, parent } });
}

TEST(mappings_match_a_table_of_pages_through_forks)
{
	AUTO(recording) *recording = one_event();
	struct preamble *preamble = preamble_new();
	uint64_t pages[3][PAGES] = { 0 }, seed = 1; /* by pid, offsets; 0 where unmapped */
	for (uint64_t round = 1; round < 2000; round++) {
		uint32_t pid = 1 + seeded_random(&seed) % 2;
		if (round % 20 == 0) {
			task(preamble, PERF_RECORD_FORK, pid, 3 - pid, 0);
			memcpy(pages[pid], pages[3 - pid], sizeof pages[pid]);
		}
		uint64_t start = seeded_random(&seed) % (PAGES - 12),
			 size = seeded_random(&seed) % 12;
		map(preamble, pid, start, size, round * PAGES);
		for (uint64_t i = 0; i < size; i++)
			pages[pid][start + i] = round * PAGES + i;

		AUTO(text) encoded = { 0 };
		AUTO(numbers) scratch = { 0 };
		uint64_t told[3][PAGES] = { 0 };
		preamble_encode(preamble, recording->events.at[0], 0, &encoded);
		for (struct bytes rest = text_bytes(&encoded); rest.size;) {
			struct bytes bytes = { rest.at, stored_header(rest, false).size };
			struct record record;
			assert_ok(record_decode(recording, bytes, &scratch, &record));
			const struct record_mmap *mmap = &record.mmap;
			for (size_t i = 0; record.type == PERF_RECORD_MMAP2 && i < mmap->size; i++)
				told[mmap->pid][mmap->start + i] += mmap->offset + i;
			rest = (struct bytes){ rest.at + bytes.size, rest.size - bytes.size };
		}
		assert_memory_equal(told, pages, sizeof pages);
	}
	preamble_free(preamble);
}

static size_t encoded_size(struct preamble *preamble, uint64_t time)
{
	AUTO(recording) *recording = one_event();
	AUTO(text) encoded = { 0 };
	preamble_encode(preamble, recording->events.at[0], time, &encoded);
	return encoded.count;
}

TEST(a_process_is_told_of_until_a_moment_after_its_exit)
{
	struct preamble *preamble = preamble_new();
	map(preamble, 1, 0, 1, 0);
	size_t alone = encoded_size(preamble, 0);
	uint64_t time = 0;
	for (uint32_t pid = 2; pid < 5000; pid++) {
		task(preamble, PERF_RECORD_FORK, pid, 1, time);
		task(preamble, PERF_RECORD_EXIT, pid, 1, time += NS_PER_S);
	}
	assert_in_range(encoded_size(preamble, time), alone + 1, 3 * alone);
	assert_int_equal(encoded_size(preamble, time + NS_PER_S), alone);
	preamble_free(preamble);
}

RUN_TESTS(cmocka_unit_test(mappings_match_a_table_of_pages_through_forks),
	  cmocka_unit_test(a_process_is_told_of_until_a_moment_after_its_exit))
