/* Joins the parts of reading: inputs give stored records, which are ordered, then decoded. */
#include <errno.h>
#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "perfdata/completion.h"
#include "perfdata/description.h"
#include "perfdata/features.h"
#include "perfdata/order.h"
#include "perfdata/stored_records.h"

#define DEFAULT_PATH "perf.data"
#define SCAN_STEP ((size_t)256 << 10) /* bytes queued before records are given again */
#define RECORDS_PER_PROGRESS 256
#define MAX_PREAMBLE_SIZE ((uint64_t)64 << 20)
#define WORTH_HUGE_PAGES ((uint64_t)8 << 20)

DEFINE_VEC(inputs, struct input)

struct reader {
	struct source source;
	struct inputs inputs; /* the first has the header; a directory has more */
	struct input *scanned; /* the one to take records from next; NULL once all have ended */
	enum completeness completeness;
	bool described; /* the events are fixed from here on */
	struct order order;
	struct error *failure; /* ended the scan; it follows the records before it */

	struct record record;
	struct numbers scratch;
	bool gave_idle, gave_end;

	uint64_t stray_samples, damaged_records, hardware_trace_bytes;
	bool shows_progress;
	struct progress progress;
	uint64_t given_records, given_bytes, total_bytes;
	uint8_t apart[CACHE_LINE]; /* from the recording, which other threads read all the time */
};

static struct error *take_tool_record(struct reader *reader, struct input *input, uint32_t type,
				      struct bytes record)
{
	struct recording *recording = reader->source.recording;
	if (type == RECORD_EVENT_UPDATE &&
	    interpreted_lines_take(recording->interpreted, record, input->swap))
		return NULL;
	if (type - FIRST_TOOL_RECORD < COUNT(recording->storage.tool_record_counts))
		recording->storage.tool_record_counts[type - FIRST_TOOL_RECORD]++;
	struct cursor body = cursor_from(record, RECORD_HEADER_SIZE, input->swap);

	if (type == RECORD_FINISHED_ROUND) {
		if (reader->inputs.count == 1)
			order_end_round(&reader->order);
	} else if (type == RECORD_BUILD_ID) {
		error_warn(feature_read(recording, FEATURE_BUILD_ID, record));
	} else if (type == RECORD_AUXTRACE) {
		uint64_t size = cursor_u64(&body);
		reader->hardware_trace_bytes += size;
		return input_skip(input, size);
	} else if (!reader->described) {
		return description_read_record(recording, input, record);
	} else if (type == RECORD_TRACING_DATA) {
		return input_skip(input, cursor_u32(&body));
	}
	return NULL;
}

/* `*record` is empty if the input has ended. */
static struct error *scan_record(struct reader *reader, struct input *input, struct bytes *record)
{
	struct block *block;
	TRY(input_next(input, &block, record));
	uint32_t type = stored_header(*record, input->swap).type;
	if (type >= FIRST_TOOL_RECORD) {
		/* What follows it may move the input's window off its block. */
		block_hold(block);
		struct error *err = take_tool_record(reader, input, type, *record);
		block_release(block);
		*record = (struct bytes){ NULL, record->size };
		return err;
	}
	if (record->size) {
		uint64_t time = order_add(&reader->order, block, *record);
		input->latest_time = MAX(input->latest_time, time);
	}
	return NULL;
}

/* The input that is furthest behind, so that the queue stays short. */
static void choose_input(struct reader *reader)
{
	reader->scanned = NULL;
	vec_each (input, &reader->inputs) {
		if (!input->ended &&
		    (!reader->scanned || input->latest_time < reader->scanned->latest_time))
			reader->scanned = input;
	}
	if (!reader->scanned)
		order_end_input(&reader->order);
}

static void stop_at_failure(struct reader *reader, struct input *input, struct error *err)
{
	input->ended = true;
	/* Whatever follows the last record of an unfinished file is no damage. */
	if (reader->failure ||
	    (reader->completeness == RECORDING_UNFINISHED && err->kind == ERR_INVALID))
		error_tolerate(err);
	else
		reader->failure = err;
}

static void scan_some(struct reader *reader)
{
	struct input *input = reader->scanned;
	uint64_t safe_time = reader->order.safe_time;
	size_t scanned = 0;
	do {
		struct bytes record = { 0 };
		struct error *err = scan_record(reader, input, &record);
		if (err)
			stop_at_failure(reader, input, err);
		scanned += record.size;
	} while (!input->ended && scanned < SCAN_STEP && reader->order.safe_time == safe_time &&
		 (input->pipe < 0 || !input_would_wait(input)));
	choose_input(reader);
}

/* A pipe describes its events in the records before its first sample. */
static struct error *read_pipe_description(struct reader *reader)
{
	struct input *input = &reader->inputs.at[0];
	const uint64_t *counts = reader->source.recording->storage.tool_record_counts;
	while (!input->ended && !counts[RECORD_FINISHED_INIT - FIRST_TOOL_RECORD] &&
	       !reader->order.has_rounds && reader->order.held_bytes < MAX_PREAMBLE_SIZE) {
		struct bytes record;
		TRY(scan_record(reader, input, &record));
		if (record.at && stored_header(record, input->swap).type == PERF_RECORD_SAMPLE)
			break;
	}
	return NULL;
}

static void report_ending(const struct reader *reader)
{
	const char *name = reader->inputs.at[0].name;
	bool torn = false;
	vec_each (input, &reader->inputs)
		torn |= input->torn;
	if (reader->completeness == RECORDING_UNFINISHED)
		log_warning(
			"%s is truncated: its recorder did not finish. It was read up to its last whole record",
			name);
	else if (torn || reader->completeness == RECORDING_CUT)
		log_warning("%s is truncated. It was read up to its last whole record", name);
	if (reader->damaged_records)
		log_warning("%" PRIu64 " damaged records were skipped", reader->damaged_records);
	if (reader->stray_samples)
		log_warning("%" PRIu64 " samples that belong to no event were skipped",
			    reader->stray_samples);
	if (reader->order.late_records)
		log_warning("%" PRIu64 " out of order events recorded", reader->order.late_records);
	if (reader->hardware_trace_bytes)
		log_notice("Skipped %" PRIu64
			   " bytes of hardware trace (AUXTRACE), which sonde does not decode",
			   reader->hardware_trace_bytes);
}

static void show_progress(struct reader *reader)
{
	const struct input *first = &reader->inputs.at[0];
	uint64_t done = reader->given_bytes;
	if (first->decompressor && reader->inputs.count == 1)
		done = first->consumed;
	if (reader->shows_progress)
		progress_update(&reader->progress, done,
				done <= reader->total_bytes ? reader->total_bytes : 0);
}

/* Empty at the end, and once before it waits for a pipe. */
static struct bytes next_stored(struct reader *reader)
{
	for (;;) {
		struct bytes stored = order_next(&reader->order);
		if (stored.size) {
			reader->given_bytes += stored.size;
			if (++reader->given_records % RECORDS_PER_PROGRESS == 0)
				show_progress(reader);
			return stored;
		}
		reader->gave_idle =
			reader->scanned && !reader->gave_idle && input_would_wait(reader->scanned);
		if (!reader->scanned || reader->gave_idle)
			return stored;
		scan_some(reader);
		show_progress(reader);
	}
}

/* False if it has to be skipped. */
static bool decode(struct reader *reader, struct bytes stored)
{
	struct error *err =
		record_decode(reader->source.recording, stored, &reader->scratch, &reader->record);
	if (!err)
		return true;
	++*(err->kind == ERR_NOT_FOUND ? &reader->stray_samples : &reader->damaged_records);
	return error_tolerate(err);
}

static struct error *reader_next(struct source *source, const struct record **out)
{
	struct reader *reader = CONTAINER_OF(source, struct reader, source);
	*out = &reader->record;
	for (struct bytes stored; (stored = next_stored(reader)).size;) {
		if (decode(reader, stored))
			return NULL;
	}
	if (reader->gave_idle) {
		reader->record = (struct record){ .type = RECORD_IDLE };
		return NULL;
	}
	*out = NULL;
	progress_drop(&reader->progress);
	if (!reader->gave_end)
		report_ending(reader);
	reader->gave_end = true;
	return TAKE(reader->failure);
}

static struct reader *reader_behind(struct source *source)
{
	return CONTAINER_OF(completion_inner(source), struct reader, source);
}

bool stored_records_stand_alone(struct source *source)
{
	const struct block *stored = reader_behind(source)->inputs.at[0].stored.block;
	return stored && stored->is_mapped && !completion_is_needed(source->recording);
}

struct bytes stored_records_next(struct source *source, bool *is_lasting)
{
	struct reader *reader = reader_behind(source);
	struct bytes stored = next_stored(reader);
	*is_lasting = stored.size && reader->order.lent->is_mapped;
	return stored;
}

const struct record *stored_records_decode(struct source *source, struct bytes stored)
{
	struct reader *reader = reader_behind(source);
	return decode(reader, stored) ? &reader->record : NULL;
}

static void reader_release(struct source *source)
{
	struct reader *reader = CONTAINER_OF(source, struct reader, source);
	progress_drop(&reader->progress);
	order_drop(&reader->order);
	vec_each (input, &reader->inputs)
		input_drop(input);
	inputs_drop(&reader->inputs);
	numbers_drop(&reader->scratch);
	error_free(reader->failure);
	recording_free(source->recording);
	free(reader);
}

static struct error *add_mapped(struct reader *reader, int fd, const char *name,
				const struct stat *info)
{
	if (!reader->inputs.count)
		reader->source.recording->storage.modified = info->st_mtime;
	vec_grow_to(&reader->inputs, reader->inputs.count + 1);
	reader->total_bytes += (uint64_t)info->st_size;
	return input_open_file(fd, name, (uint64_t)info->st_size, vec_last(&reader->inputs));
}

static struct error *add_file(struct reader *reader, const char *path, bool force)
{
	AUTO_FD fd = -1;
	struct stat info;
	TRY(file_open_regular(path, &info, &fd));
	if (!force && info.st_uid != 0 && info.st_uid != geteuid())
		return error_new(ERR_PERMISSION,
				 "File %s not owned by current user or root (use -f to override)",
				 path);
	return add_mapped(reader, fd, path, &info);
}

static struct error *add_standard_input(struct reader *reader)
{
	const char *name = "standard input";
	struct stat info;
	if (fstat(STDIN_FILENO, &info) != 0)
		return error_errno(errno, "cannot read %s", name);
	if (S_ISREG(info.st_mode))
		return add_mapped(reader, STDIN_FILENO, name, &info);
	if (isatty(STDIN_FILENO))
		return error_hint(error_new(ERR_INVALID, "%s is a terminal, not a recording", name),
				  "pipe one in: sonde record -o - COMMAND | sonde script -i -");
	reader->source.recording->storage.modified = time(NULL);
	vec_push(&reader->inputs, input_on_pipe(STDIN_FILENO, name));
	return NULL;
}

/* `perf record --threads` keeps the header in `data`, and each thread's records in `data.N`. */
static struct error *add_directory(struct reader *reader, const char *path, bool force)
{
	AUTO(arena) names = { 0 };
	TRY(add_file(reader, arena_printf(&names, "%s/data", path), force));
	for (unsigned i = 0;; i++) {
		const char *part = arena_printf(&names, "%s/data.%u", path, i);
		if (access(part, F_OK) != 0)
			return NULL;
		TRY(add_file(reader, part, force));
	}
}

static struct error *add_inputs(struct reader *reader, const struct reader_options *options)
{
	const char *path = options->path;
	struct stat info;
	if (!path)
		path = fstat(STDIN_FILENO, &info) == 0 && S_ISFIFO(info.st_mode) ? "-"
										 : DEFAULT_PATH;
	if (strcmp(path, "-") == 0)
		return add_standard_input(reader);
	if (stat(path, &info) != 0) {
		struct error *err = error_errno(errno, "failed to open %s", path);
		if (err->kind == ERR_NOT_FOUND)
			return error_hint(
				err, "make a recording with 'sonde record', or name one with -i");
		return err;
	}
	if (S_ISDIR(info.st_mode))
		return add_directory(reader, path, options->force);
	struct error *err = add_file(reader, path, options->force);
	return S_ISFIFO(info.st_mode) ? error_hint(err, "read a pipe with: -i - < %s", path) : err;
}

struct error *reader_open(const struct reader_options *options, struct source **out)
{
	struct reader *reader = NEW(struct reader);
	struct recording *recording = NEW(struct recording);
	reader->source = (struct source){ recording, reader_next, reader_release };
	AUTO(source) *source = &reader->source;
	recording->interpreted = interpreted_lines_new();
	reader->order.recording = recording;
	reader->shows_progress = !options->no_progress;
	reader->progress.what = "Reading";

	TRY(add_inputs(reader, options));
	if (reader->total_bytes >= WORTH_HUGE_PAGES)
		memory_use_huge_pages();
	struct input *first = &reader->inputs.at[0];
	TRY(description_read_header(recording, first, &reader->completeness));
	vec_each (input, &reader->inputs)
		input->swap = recording->swap;
	if (recording->storage.is_pipe)
		TRY(read_pipe_description(reader));
	TRY(description_finish(recording, first->name));
	reader->described = true;
	reader->order.sample_time_offset = sample_time_offset(recording);
	choose_input(reader);
	*out = completion_wrap(TAKE(source));
	return NULL;
}
