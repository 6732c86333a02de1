#include <unistd.h>

#include "kernel/existing.h"
#include "process/logical_frames.h"
#include "process/machine_state.h"
#include "process/tasks.h"
#include "unit.h"

#define PAGES 64

TEST(spaces_and_their_copies_match_a_table_of_pages)
{
	struct space spaces[4] = { 0 };
	uint64_t pages[COUNT(spaces)][PAGES] = { 0 }, seed = 1; /* offsets; 0 where unmapped */
	struct image *image = (struct image *)pages;
	for (uint64_t round = 1; round < 20000; round++) {
		size_t which = seeded_random(&seed) % COUNT(spaces);
		size_t other = seeded_random(&seed) % 32;
		if (other < COUNT(spaces) && other != which) {
			space_drop(&spaces[which]);
			spaces[which] = space_copy(&spaces[other]);
			memcpy(pages[which], pages[other], sizeof pages[which]);
		}
		uint64_t start = seeded_random(&seed) % PAGES, size = seeded_random(&seed) % 12;
		struct mapping mapping = { start, MIN(start + size, PAGES), round * PAGES,
					   round % 5 ? image : NULL };
		space_map(&spaces[which], &mapping);
		for (uint64_t page = start; page < mapping.end; page++)
			pages[which][page] = mapping.image ? mapping.offset + page - start : 0;

		which = seeded_random(&seed) % COUNT(spaces);
		for (uint64_t page = 0; page < PAGES; page++) {
			const struct mapping *found = space_find(&spaces[which], page);
			assert_int_equal(found ? found->offset + page - found->start : 0,
					 pages[which][page]);
		}
	}
	for (size_t i = 0; i < COUNT(spaces); i++)
		space_drop(&spaces[i]);
}

static struct record task_record(uint32_t type, uint32_t pid, uint32_t tid, uint32_t parent)
{
	return (struct record){ .type = type, .task = { pid, parent, tid, parent } };
}

TEST(what_has_exited_is_forgotten)
{
	AUTO(tasks) tasks = { 0 };
	tasks_apply(&tasks, &(struct record){ .type = PERF_RECORD_COMM, .comm = { 1, 1, "make" } });
	for (uint32_t pid = 2; pid < 50000; pid++) {
		struct record fork = task_record(PERF_RECORD_FORK, pid, pid, 1);
		struct record exit = task_record(PERF_RECORD_EXIT, pid, pid, 1);
		tasks_apply(&tasks, &fork);
		tasks_apply(&tasks, &exit);
		assert_string_equal(tasks_comm(&tasks, pid), "make");
	}
	assert_int_equal(tasks.threads.count, TASKS_KEPT_AFTER_EXIT + 1);
	assert_int_equal(tasks.processes.count, TASKS_KEPT_AFTER_EXIT + 1);
	assert_string_equal(tasks_comm(&tasks, 1), "make");
	assert_string_equal(tasks_comm(&tasks, 2), ":2");
}

static void map(struct machine *machine, uint32_t pid, uint64_t start, const char *path)
{
	machine_apply(machine, &(struct record){
				       .type = PERF_RECORD_MMAP2,
				       .misc = PERF_RECORD_MISC_USER,
				       .mmap = { pid, pid, start, 0x1000, .path = path },
			       });
}

static const char *path_at(struct machine *machine, uint32_t pid, uint64_t ip)
{
	struct record sample = { .misc = PERF_RECORD_MISC_USER, .pid = pid, .sample.ip = ip };
	return machine_frame(machine, &sample).place->object->path;
}

TEST(mappings_follow_fork_exec_and_reuse)
{
	AUTO(recording) *recording = recording_new_here();
	AUTO(machine) *machine = machine_new(recording, &(struct machine_options){ 0 });
	map(machine, 10, 0x1000, "[first]");
	struct record fork = task_record(PERF_RECORD_FORK, 11, 11, 10);
	machine_apply(machine, &fork);
	assert_string_equal(path_at(machine, 11, 0x1800), "[first]");

	map(machine, 10, 0x1000, "[second]");
	assert_string_equal(path_at(machine, 10, 0x1800), "[second]");
	assert_string_equal(path_at(machine, 11, 0x1800), "[first]");

	machine_apply(machine, &(struct record){ .type = PERF_RECORD_COMM,
						 .misc = PERF_RECORD_MISC_COMM_EXEC,
						 .comm = { 11, 11, "other" } });
	assert_string_equal(path_at(machine, 11, 0x1800), "[unknown]");
	machine_apply(machine, &fork);
	assert_string_equal(path_at(machine, 11, 0x1800), "[second]");
}

TEST(a_live_machine_reuses_what_it_kept_for_the_jits_of_processes_that_have_gone)
{
	AUTO(recording) *recording = recording_new_here();
	AUTO(machine) *machine = machine_new(recording, &(struct machine_options){ .live = true });
	const uint32_t first = 1000000000, last = first + 20000; /* no such process exists */
	map(machine, first, 0x1000, "//anon");
	const char *named = NULL;
	for (uint32_t pid = first + 1; pid <= last; pid++) {
		struct record exit = task_record(PERF_RECORD_EXIT, pid, pid, 1);
		map(machine, pid, 0x1000, "//anon");
		named = named ?: path_at(machine, pid, 0x1800);
		machine_apply(machine, &exit);
	}
	assert_in_range(machine_images(machine)->by_identity.count, 1, 4 * TASKS_KEPT_AFTER_EXIT);
	assert_string_equal(named, "/tmp/perf-1000000001.map");
	assert_string_equal(path_at(machine, first, 0x1800), "/tmp/perf-1000000000.map");
	assert_string_equal(path_at(machine, last, 0x1800), "/tmp/perf-1000020000.map");
}

static const struct place *own_place(struct machine *machine, uintptr_t address)
{
	struct record sample = { .misc = PERF_RECORD_MISC_USER,
				 .pid = (uint32_t)getpid(),
				 .sample.ip = address };
	return machine_frame(machine, &sample).place;
}

TEST(a_machine_that_has_let_go_of_a_file_keeps_its_names_and_finds_new_ones)
{
	AUTO(recording) *recording = recording_new_here();
	AUTO(machine) *machine = machine_new(recording, &(struct machine_options){ .live = true });
	AUTO(existing) existing = { 0 };
	uint32_t pid = (uint32_t)getpid();
	existing_add_process(&existing, pid, false);
	vec_each (record, &existing.records)
		machine_apply(machine, record);
	const struct place *first = own_place(machine, (uintptr_t)machine_shed);
	struct logical_frames frames =
		logical_frames_at(machine, first, (struct frame_detail){ true, true });
	AUTO_FREE char *file = memory_printf("%s", frames.at->file ?: "");

	struct record exit = task_record(PERF_RECORD_EXIT, pid, pid, 1);
	machine_apply(machine, &exit);
	struct image *image = CONTAINER_OF(first->object, struct image, object);
	image->load_ns = UINT64_C(1) << 40; /* as if that had taken many minutes */
	machine_shed(machine, 0);
	assert_null(image->bin);
	assert_string_equal(first->symbol, "machine_shed");
	assert_string_equal(frames.at->file ?: "", file);
	assert_string_equal(own_place(machine, (uintptr_t)machine_apply)->symbol, "machine_apply");

	/* It is not loaded a third time so soon. */
	struct images *images = machine_images(machine);
	memset(&images->shedding, 0, sizeof images->shedding);
	machine_shed(machine, 0);
	assert_non_null(image->bin);
}

TEST(a_chain_tells_return_addresses_from_interrupted_ones_and_a_cut)
{
	AUTO(recording) *recording = recording_new_here();
	const struct event *event =
		recording_add_event(recording, "e", &(struct perf_event_attr){ 0 });
	AUTO(machine) *machine = machine_new(recording, &(struct machine_options){ 0 });
	machine_apply(machine,
		      &(struct record){ .type = PERF_RECORD_KSYMBOL,
					.ksymbol = { 0x9000, 0x100, .name = "bpf_prog" } });
	const uint64_t user = PERF_CONTEXT_USER;
	const uint64_t chain[] = {
		PERF_CONTEXT_KERNEL, 0x9010, 0x9100, user, 0x10, 0x20, user, 0x30, user
	};
	struct record sample = { .event = event, .sample.chain = { chain, COUNT(chain) } };

	struct stack stack = machine_stack(machine, &sample, SIZE_MAX);
	assert_int_equal(stack.count, 5);
	assert_true(stack.cut);
	assert_string_equal(stack.at[1].place->symbol, "bpf_prog");
	const uint8_t biases[] = { 0, 1, 0, 1, 0 };
	for (size_t i = 0; i < COUNT(biases); i++)
		assert_int_equal(stack.at[i].offset_bias, biases[i]);
	assert_false(machine_stack(machine, &sample, 3).cut);
	sample.sample.chain.count--;
	assert_false(machine_stack(machine, &sample, SIZE_MAX).cut);
}

RUN_TESTS(cmocka_unit_test(spaces_and_their_copies_match_a_table_of_pages),
	  cmocka_unit_test(what_has_exited_is_forgotten),
	  cmocka_unit_test(mappings_follow_fork_exec_and_reuse),
	  cmocka_unit_test(
		  a_live_machine_reuses_what_it_kept_for_the_jits_of_processes_that_have_gone),
	  cmocka_unit_test(a_machine_that_has_let_go_of_a_file_keeps_its_names_and_finds_new_ones),
	  cmocka_unit_test(a_chain_tells_return_addresses_from_interrupted_ones_and_a_cut))
