/* Recordings made by the writer, whole and spoiled, as the reader sees them. */
#include "unit.h"

#include <stdio.h>
#include <unistd.h>
#include <zstd.h>

#include "base/file.h"
#include "base/log.h"
#include "perfdata/format.h"
#include "perfdata/input.h"
#include "perfdata/source.h"
#include "perfdata/tracepoint.h"
#include "perfdata/writer.h"

#define FIELDS                                                                          \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN)
#define CLOCK_ID 11
#define PROBE_ID 12
#define PATH "test.data"

static const char probe_format[] =
	"name: hit\nID: 77\nformat:\n"
	"\tfield:unsigned long __probe_ip;\toffset:4;\tsize:8;\tsigned:0;\n"
	"\nprint fmt: \"(%lx)\", REC->__probe_ip\n";

static char folder[] = "/tmp/sonde-perfdata-XXXXXX";

static int enter_folder(void **state UNUSED)
{
	log_set_level(LOG_QUIET);
	return !mkdtemp(folder) || chdir(folder);
}

static int remove_folder(void **state UNUSED)
{
	unlink(PATH);
	unlink(PATH ".old");
	return rmdir(folder);
}

static struct recording *two_events(uint64_t more_fields, uint64_t read_format)
{
	struct recording *recording = recording_new_here();
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.sample_type = FIELDS | more_fields,
					.read_format = read_format,
					.sample_id_all = 1 };
	struct event *clock = recording_add_event(recording, "cpu-clock", &attr);
	recording_add_id(recording, clock, CLOCK_ID);
	attr.type = PERF_TYPE_TRACEPOINT;
	attr.config = 77;
	attr.sample_type |= PERF_SAMPLE_RAW;
	struct event *probe = recording_add_event(recording, "group:hit", &attr);
	recording_add_id(recording, probe, PROBE_ID);
	probe->leader = clock;
	assert_ok(tracepoint_parse(recording, "group", probe_format, &probe->tracepoint));
	recording_add_file_id(recording, &(struct file_id){ "/bin/a", { 3, { 1, 2, 3 } }, false });
	return recording;
}

static struct record sample_at(const struct recording *recording, uint64_t time)
{
	static const uint64_t chain[] = { PERF_CONTEXT_USER, 0x1000, 0x2000 };
	return (struct record){
		.type = PERF_RECORD_SAMPLE,
		.event = recording->events.at[time % 2],
		.pid = 5,
		.tid = 6,
		.time = time,
		.sample = { .ip = hash_number(time),
			    .period = 1,
			    .chain = { chain, COUNT(chain) },
			    .raw = { (const uint8_t *)"twelve bytes", 12 } },
	};
}

static struct writer *open_writer(const struct recording *recording, int level)
{
	struct writer *writer = NULL;
	assert_ok(writer_open(recording, &(struct writer_options){ PATH, level }, &writer));
	return writer;
}

static struct source *open_reader(void)
{
	struct source *source = NULL;
	assert_ok(reader_open(&(struct reader_options){ .path = PATH }, &source));
	return source;
}

static const struct record *next(struct source *source)
{
	const struct record *record = NULL;
	assert_ok(source->next(source, &record));
	return record;
}

/* Samples at times 1 to `count`. `ends` gets the file's size after each, if it is not NULL. */
static void write_samples(size_t count, int level, bool finish, struct numbers *ends)
{
	AUTO(recording) *recording = two_events(0, 0);
	AUTO(writer) *writer = open_writer(recording, level);
	for (uint64_t time = 1; time <= count; time++) {
		struct record sample = sample_at(recording, time);
		assert_ok(writer_add(writer, &sample));
		if (ends) {
			assert_ok(writer_flush(writer));
			vec_push(ends, writer_size(writer) -
					       RECORD_HEADER_SIZE); /* less the round's end */
		}
	}
	assert_ok(finish ? writer_finish(writer) : writer_flush(writer));
}

/* Checks that they are those of write_samples, and counts them. */
static size_t read_samples(struct source *source)
{
	size_t count = 0;
	for (const struct record *record; (record = next(source));) {
		assert_int_equal(record->time, ++count);
		assert_int_equal(record->sample.ip, hash_number(count));
		assert_int_equal(record->sample.chain.at[2], 0x2000);
		assert_string_equal(record->event->name, count % 2 ? "group:hit" : "cpu-clock");
		assert_true(count % 2 == 0 || record->event->tracepoint);
	}
	return count;
}

static void replace_file(const char *bytes, size_t size)
{
	AUTO_FD fd = -1;
	assert_ok(file_create(PATH, 0600, &fd));
	assert_ok(file_write_all(fd, PATH, bytes, size));
}

TEST(what_is_written_is_read_finished_or_not)
{
	for (int variant = 0; variant < 4; variant++) {
		write_samples(30000, variant & 1, variant & 2, NULL);
		AUTO(source) *source = open_reader();
		const struct recording *recording = source->recording;
		assert_int_equal(recording_file_id(recording, "/bin/a")->size, 3);
		assert_int_equal(recording_group_size(recording, recording->events.at[0]), 2);
		assert_ptr_equal(recording->arch, arch_host());
		assert_int_equal(read_samples(source), 30000);
	}
}

TEST(a_file_cut_at_any_point_gives_its_whole_records)
{
	for (int level = 0; level < 2; level++) {
		AUTO(numbers) ends = { 0 };
		write_samples(10, level, true, &ends);
		struct stat info;
		assert_int_equal(stat(PATH, &info), 0);
		for (off_t size = info.st_size; size >= 0; size--) {
			assert_int_equal(truncate(PATH, size), 0);
			size_t whole = PARTITION_POINT(i, ends.count, ends.at[i] <= (uint64_t)size);
			AUTO(source) *source = NULL;
			if (error_tolerate(
				    reader_open(&(struct reader_options){ .path = PATH }, &source)))
				assert_int_equal(read_samples(source), whole);
			else
				assert_int_equal(whole, 0);
		}
	}
}

TEST(damage_ends_in_an_error_or_in_no_more_records_than_fit)
{
	uint64_t seed = 1;
	for (int level = 0; level < 2; level++) {
		write_samples(20, level, true, NULL);
		AUTO(text) whole = { 0 };
		assert_ok(file_read(PATH, &whole));
		for (int round = 0; round < 1500; round++) {
			AUTO(text) damaged = { 0 };
			text_add_bytes(&damaged, whole.at, whole.count);
			for (int i = 0; i < 4; i++)
				damaged.at[seeded_random(&seed) % damaged.count] =
					(char)seeded_random(&seed);
			replace_file(damaged.at, damaged.count);
			AUTO(source) *source = NULL;
			if (!error_tolerate(
				    reader_open(&(struct reader_options){ .path = PATH }, &source)))
				continue;
			const struct record *record;
			for (size_t count = 0;
			     error_tolerate(source->next(source, &record)) && record; count++)
				assert_true(record->event && count < whole.count);
		}
	}
}

TEST(runs_are_merged_across_a_round)
{
	/* Three CPUs' buffers in each round; the last one's records come a round late. */
	AUTO(recording) *recording = two_events(0, 0);
	AUTO(writer) *writer = open_writer(recording, 0);
	for (uint64_t round = 0; round <= 10; round++) {
		for (uint64_t cpu = 0; cpu < 3; cpu++) {
			uint64_t batch = cpu == 2 ? round - 1 : round;
			for (uint64_t i = 0; batch < 10 && i < 20; i++) {
				struct record sample =
					sample_at(recording, batch * 60 + i * 3 + cpu + 1);
				assert_ok(writer_add(writer, &sample));
			}
		}
		assert_ok(writer_flush(writer));
	}
	assert_ok(writer_finish(writer));
	AUTO(source) *source = open_reader();
	assert_int_equal(read_samples(source), 600);
}

TEST(made_up_records_keep_their_fields)
{
	AUTO(recording) *recording = two_events(0, 0);
	const struct record records[] = {
		{ .type = PERF_RECORD_MMAP2,
		  .time = 1,
		  .mmap = { .pid = 5,
			    .start = 0x1000,
			    .build_id = { 2, { 7, 8 } },
			    .prot = 5,
			    .path = "12345678" } },
		{ .type = PERF_RECORD_COMM, .time = 2, .comm = { 5, 6, "name" } },
		{ .type = PERF_RECORD_FORK, .time = 3, .task = { 1, 2, 3, 4 } },
		{ .type = PERF_RECORD_LOST_SAMPLES,
		  .time = 4,
		  .event = recording->events.at[1],
		  .lost.count = 9 },
	};
	AUTO(writer) *writer = open_writer(recording, 0);
	for (size_t i = 0; i < COUNT(records); i++)
		assert_ok(writer_add(writer, &records[i]));
	assert_ok(writer_finish(writer));

	AUTO(source) *source = open_reader();
	const struct record *record = next(source);
	assert_string_equal(record->mmap.path, "12345678");
	assert_true(build_id_equal(&record->mmap.build_id, &records[0].mmap.build_id));
	assert_int_equal(record->mmap.prot, 5);
	assert_string_equal(next(source)->comm.name, "name");
	assert_int_equal(next(source)->task.parent_tid, 4);
	record = next(source);
	assert_int_equal(record->lost.count, 9);
	assert_int_equal(record->lost.id, PROBE_ID);
	assert_int_equal(record->time, 4);
}

TEST(a_group_read_gives_a_sample_for_each_counter_that_moved)
{
	static const uint64_t readings[][5] = {
		{ 2, 100, CLOCK_ID, 7, PROBE_ID },
		{ 2, 250, CLOCK_ID, 7, PROBE_ID },
		{ 2, 300, CLOCK_ID, 9, PROBE_ID },
	};
	static const uint64_t expected[][2] = {
		{ 0, 100 }, { 1, 7 }, { 0, 150 }, { 0, 50 }, { 1, 2 }
	};
	AUTO(recording) *recording =
		two_events(PERF_SAMPLE_READ, PERF_FORMAT_GROUP | PERF_FORMAT_ID);
	AUTO(writer) *writer = open_writer(recording, 0);
	for (size_t i = 0; i < COUNT(readings); i++) {
		struct record sample = sample_at(recording, 2 * i + 2);
		sample.sample.counts =
			(struct bytes){ (const uint8_t *)readings[i], sizeof readings[i] };
		assert_ok(writer_add(writer, &sample));
	}
	assert_ok(writer_finish(writer));

	AUTO(source) *source = open_reader();
	for (size_t i = 0; i < COUNT(expected); i++) {
		const struct record *record = next(source);
		assert_int_equal(record->event->index, expected[i][0]);
		assert_int_equal(record->sample.period, expected[i][1]);
	}
	assert_null(next(source));
}

static void add_deferred_chain(struct writer *writer, uint64_t cookie, uint64_t address)
{
	AUTO(text) stored = { 0 };
	size_t start = record_begin(&stored, RECORD_CALLCHAIN_DEFERRED, 0);
	put_u64(&stored, cookie);
	put_u64(&stored, 1);
	put_u64(&stored, address);
	put_u32(&stored, 5); /* the trailer: pid, tid, time, CPU, id */
	put_u32(&stored, 6);
	put_u64(&stored, 3);
	put_u64(&stored, 0);
	put_u64(&stored, CLOCK_ID);
	record_end(&stored, start);
	struct record record = { .bytes = { (const uint8_t *)stored.at, stored.count } };
	assert_ok(writer_add(writer, &record));
}

TEST(deferred_user_frames_join_their_sample_or_it_is_marked_as_cut)
{
	static const uint64_t kernel_part[] = { PERF_CONTEXT_KERNEL, 0xf0, CONTEXT_USER_DEFERRED,
						42 };
	static const uint64_t joined[] = { PERF_CONTEXT_KERNEL, 0xf0, PERF_CONTEXT_USER, 0x1234 };
	AUTO(recording) *recording = two_events(0, 0);
	AUTO(writer) *writer = open_writer(recording, 0);
	struct record sample = sample_at(recording, 2);
	sample.sample.chain = (struct chain){ kernel_part, COUNT(kernel_part) };
	assert_ok(writer_add(writer, &sample));
	add_deferred_chain(writer, 42, 0x1234);
	sample.time = 4;
	assert_ok(writer_add(writer, &sample));
	assert_ok(writer_finish(writer));

	AUTO(source) *source = open_reader();
	struct chain chain = next(source)->sample.chain;
	assert_int_equal(chain.count, 4);
	assert_memory_equal(chain.at, joined, sizeof joined);
	assert_int_equal(next(source)->type, RECORD_CALLCHAIN_DEFERRED);
	chain = next(source)->sample.chain;
	assert_int_equal(chain.count, 3);
	assert_int_equal(chain.at[2], PERF_CONTEXT_USER);
}

TEST(a_wait_in_raw_data_gives_its_thread_length_and_stack)
{
	AUTO(recording) *recording = recording_new_here();
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_type = (FIELDS & ~(uint64_t)PERF_SAMPLE_CALLCHAIN) | PERF_SAMPLE_RAW,
		.sample_id_all = 1
	};
	struct event *event = recording_add_event(recording, "offcpu-time", &attr);
	recording_add_id(recording, event, CLOCK_ID);
	AUTO(writer) *writer = open_writer(recording, 0);
	assert_ok(writer_add(writer, &(struct record){ .type = PERF_RECORD_COMM,
						       .event = event,
						       .comm = { 70, 71, "worker" } }));
	/* The last one has too long a chain. */
	static const uint32_t ids[][2] = { { 70, 71 }, { 71, 70 }, { 70, 70 } };
	for (size_t i = 0; i < COUNT(ids); i++) {
		AUTO(text) raw = { 0 };
		put_u32(&raw, ids[i][0]);
		put_u32(&raw, ids[i][1]);
		const uint64_t words[] = {
			5000, i < 2 ? 3 : 300, PERF_CONTEXT_USER, 0x10, 0x20, 0
		};
		text_add_bytes(&raw, words, sizeof words);
		put_u32(&raw, 0);
		struct record sample = sample_at(recording, 2 * i + 2);
		sample.sample.raw = (struct bytes){ (const uint8_t *)raw.at, raw.count };
		assert_ok(writer_add(writer, &sample));
	}
	assert_ok(writer_finish(writer));

	AUTO(source) *source = open_reader();
	assert_int_equal(next(source)->type, PERF_RECORD_COMM);
	const struct record *wait;
	for (int i = 0; i < 2; i++) {
		wait = next(source);
		assert_true(wait->pid == 70 && wait->tid == 71 && wait->sample.period == 5000);
		assert_true(event_has_chains(wait->event) && wait->sample.chain.count == 3);
		assert_true(wait->sample.ip == 0x10 && wait->sample.chain.at[2] == 0x20);
	}
	AUTO(error) *err = source->next(source, &wait);
	assert_non_null(err);
}

TEST(unknown_records_are_passed_over)
{
	AUTO(recording) *recording = two_events(0, 0);
	AUTO(writer) *writer = open_writer(recording, 0);
	const struct perf_event_header unknown = { 1234, 0, sizeof unknown };
	struct record sample = sample_at(recording, 1);
	assert_ok(writer_add(writer, &(struct record){ .bytes = { (const uint8_t *)&unknown,
								  sizeof unknown } }));
	assert_ok(writer_add(writer, &sample));
	assert_ok(writer_finish(writer));
	AUTO(source) *source = open_reader();
	assert_int_equal(read_samples(source), 1);
}

/* It is one compressed record, of records of an unknown type. */
TEST(a_compressed_record_may_not_expand_past_the_limit)
{
	static struct perf_event_header filler[1 << 17];
	for (size_t i = 0; i < COUNT(filler); i++)
		filler[i] = (struct perf_event_header){ 1234, 0, 1 << 15 };
	AUTO(text) stored = { 0 };
	size_t start = record_begin(&stored, RECORD_COMPRESSED, 0);
	vec_reserve(&stored, RECORD_MAX_SIZE);
	ZSTD_CCtx *compressor = ZSTD_createCCtx();
	ZSTD_outBuffer out = { stored.at + stored.count, RECORD_MAX_SIZE, 0 };
	for (int megabytes = 0; megabytes < 260; megabytes++)
		ZSTD_compressStream2(compressor, &out, &(ZSTD_inBuffer){ filler, sizeof filler, 0 },
				     ZSTD_e_flush);
	ZSTD_freeCCtx(compressor);
	stored.count += out.pos;
	assert_true(record_end(&stored, start));

	AUTO(recording) *recording = two_events(0, 0);
	AUTO(writer) *writer = open_writer(recording, 0);
	struct record record = { .bytes = { (const uint8_t *)stored.at, stored.count } };
	assert_ok(writer_add(writer, &record));
	assert_ok(writer_finish(writer));
	AUTO(source) *source = open_reader();
	AUTO(error) *err = source->next(source, &(const struct record *){ NULL });
	assert_true(err && err->kind == ERR_LIMIT);
}

/* As the reader does if one of its records announces a hardware trace. */
TEST(a_compressed_record_outlasts_a_skip_in_its_pipe)
{
	static struct perf_event_header inner[1 << 18];
	for (size_t i = 0; i < COUNT(inner); i++)
		inner[i] = (struct perf_event_header){ 1234, 0, sizeof *inner };
	AUTO(text) stored = { 0 };
	size_t start = record_begin(&stored, RECORD_COMPRESSED, 0), skipped = 1 << 20;
	vec_reserve(&stored, RECORD_MAX_SIZE);
	stored.count +=
		ZSTD_compress(stored.at + stored.count, RECORD_MAX_SIZE, inner, sizeof inner, 1);
	assert_true(record_end(&stored, start));
	text_add_repeated(&stored, 'x', skipped);
	replace_file(stored.at, stored.count);

	AUTO_FD fd = -1;
	assert_ok(file_open_regular(PATH, NULL, &fd));
	AUTO(input) input = input_on_pipe(fd, PATH);
	for (size_t i = 0; i < COUNT(inner); i++) {
		struct block *block;
		struct bytes record;
		assert_ok(input_next(&input, &block, &record));
		assert_int_equal(record.size, sizeof *inner);
		assert_ok(input_skip(&input, i ? 0 : skipped));
	}
}

TEST(a_recording_is_private_and_the_last_one_is_kept)
{
	write_samples(3, 0, true, NULL);
	write_samples(1, 0, true, NULL);
	struct stat info;
	assert_int_equal(stat(PATH, &info), 0);
	assert_int_equal(info.st_mode & 0777, 0600);
	assert_int_equal(rename(PATH ".old", PATH), 0);
	AUTO(source) *source = open_reader();
	assert_int_equal(read_samples(source), 3);
}

TEST(a_copy_outlives_its_original)
{
	struct recording *original = two_events(0, 0);
	AUTO(recording) *copy = recording_copy(original);
	recording_free(original);
	assert_string_equal(copy->events.at[1]->tracepoint->name, "hit");
	assert_ptr_equal(copy->events.at[1]->leader, copy->events.at[0]);
	assert_ptr_equal(*events_by_id_find(&copy->events_by_id, PROBE_ID), copy->events.at[1]);
	assert_int_equal(recording_file_id(copy, "/bin/a")->bytes[2], 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_is_written_is_read_finished_or_not),
		cmocka_unit_test(a_file_cut_at_any_point_gives_its_whole_records),
		cmocka_unit_test(damage_ends_in_an_error_or_in_no_more_records_than_fit),
		cmocka_unit_test(runs_are_merged_across_a_round),
		cmocka_unit_test(made_up_records_keep_their_fields),
		cmocka_unit_test(a_group_read_gives_a_sample_for_each_counter_that_moved),
		cmocka_unit_test(deferred_user_frames_join_their_sample_or_it_is_marked_as_cut),
		cmocka_unit_test(a_wait_in_raw_data_gives_its_thread_length_and_stack),
		cmocka_unit_test(unknown_records_are_passed_over),
		cmocka_unit_test(a_compressed_record_may_not_expand_past_the_limit),
		cmocka_unit_test(a_compressed_record_outlasts_a_skip_in_its_pipe),
		cmocka_unit_test(a_recording_is_private_and_the_last_one_is_kept),
		cmocka_unit_test(a_copy_outlives_its_original),
	};
	return cmocka_run_group_tests(tests, enter_folder, remove_folder) > 0;
}
