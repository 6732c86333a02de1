#include "perfdata/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <zstd.h>

#include "base/file.h"
#include "base/log.h"
#include "perfdata/attr.h"
#include "perfdata/features.h"

/* Records are written, and compressed, this many bytes at a time. */
#define BATCH_SIZE ((size_t)256 << 10)
/* perf sizes its buffer by this: a batch and the record that filled it, twice over. */
#define LARGEST_EXPANSION (2 * (BATCH_SIZE + RECORD_MAX_SIZE + 1))
#define COMPRESSED_PAYLOAD_SIZE (RECORD_MAX_SIZE + 1 - 2 * RECORD_HEADER_SIZE)
#define PRIVATE_MODE (S_IRUSR | S_IWUSR)

struct writer {
	const struct recording *recording;
	char *name;
	int fd;
	bool is_pipe;
	bool failed; /* the file ends in a torn record: nothing may follow it */
	struct text batch, packed;
	ZSTD_CCtx *compressor; /* or NULL */
	uint64_t size, unpacked_size, samples;
	uint32_t interpreted_lines; /* that were written */
	struct file_section attrs, data;
	struct written_facts facts;
};

static struct error *write_out(struct writer *writer, struct text *bytes)
{
	if (writer->failed)
		return error_new(ERR_FAILED, "%s is incomplete, as a write failed", writer->name);
	struct error *err = file_write_all(writer->fd, writer->name, bytes->at, bytes->count);
	writer->size += bytes->count;
	writer->failed = err != NULL;
	bytes->count = 0;
	if (err && writer->data.offset)
		return error_hint(err, "sonde can read what was written up to here");
	return err;
}

static void put_section(struct text *out, struct file_section section)
{
	put_u64(out, section.offset);
	put_u64(out, section.size);
}

static struct error *write_file_header(struct writer *writer, uint64_t feature_bits)
{
	AUTO(text) header = { 0 };
	put_u64(&header, FORMAT_MAGIC);
	put_u64(&header, FILE_HEADER_SIZE);
	put_u64(&header, ATTR_WRITTEN_SIZE + sizeof(struct file_section));
	put_section(&header, writer->attrs);
	put_section(&header, writer->data);
	put_section(&header, (struct file_section){ 0 }); /* event types: obsolete */
	put_u64(&header, feature_bits);
	text_add_repeated(&header, '\0', FILE_HEADER_SIZE - header.count);
	if (pwrite(writer->fd, header.at, header.count, 0) != (ssize_t)header.count)
		return error_errno(errno, "cannot write %s", writer->name);
	return NULL;
}

/* Appends the features' table, then the features. `offset` is where in the file that starts. */
static uint64_t put_features(struct writer *writer, uint64_t offset, struct text *out)
{
	AUTO(text) contents = { 0 };
	struct file_section sections[FEATURE_END + 1];
	size_t count = 0;
	uint64_t bits = 0;
	for (enum feature feature = FEATURE_TRACING_DATA; feature < FEATURE_END; feature++) {
		size_t start = contents.count;
		feature_write(writer->recording, &writer->facts, feature, &contents);
		if (contents.count > start) {
			sections[count++] = (struct file_section){ start, contents.count - start };
			bits |= FEATURE_BIT(feature);
		}
	}
	const struct text *names = &writer->recording->generated_names;
	if (names->count && writer->data.size) { /* the spare features do without them */
		sections[count++] = (struct file_section){ contents.count, names->count };
		text_add_bytes(&contents, names->at, names->count);
		bits |= FEATURE_BIT(FEATURE_GENERATED_NAMES);
	}
	for (size_t i = 0; i < count; i++) {
		sections[i].offset += offset + count * sizeof *sections;
		put_section(out, sections[i]);
	}
	text_add_bytes(out, contents.at, contents.count);
	return bits;
}

static void put_ids(struct text *out, const struct event *event)
{
	text_add_bytes(out, event->ids.at, event->ids.count * sizeof *event->ids.at);
}

static void align(struct text *out)
{
	text_add_repeated(out, '\0', ROUND_UP(out->count, sizeof(uint64_t)) - out->count);
}

/* The header's data size stays 0 until the end, which marks the file as unfinished. */
static struct error *start_file(struct writer *writer)
{
	AUTO(text) start = { 0 };
	text_add_repeated(&start, '\0', FILE_HEADER_SIZE);
	vec_each (event, &writer->recording->events)
		put_ids(&start, *event);
	writer->attrs.offset = start.count;
	struct file_section ids = { FILE_HEADER_SIZE, 0 };
	vec_each (event, &writer->recording->events) {
		ids.offset += ids.size;
		ids.size = (*event)->ids.count * sizeof(uint64_t);
		attr_write(&(*event)->attr, &start);
		put_section(&start, ids);
	}
	writer->attrs.size = start.count - writer->attrs.offset;

	AUTO(text) spare = { 0 };
	put_u64(&start, FORMAT_SPARE_MAGIC);
	put_u64(&start, put_features(writer, start.count + sizeof(uint64_t), &spare));
	text_add_bytes(&start, spare.at, spare.count);
	align(&start);
	TRY(write_out(writer, &start));
	writer->data.offset = writer->size;
	return write_file_header(writer, 0);
}

static void put_pipe_feature(struct writer *writer, enum feature feature, struct text *out)
{
	size_t start = record_begin(out, RECORD_FEATURE, 0);
	put_u64(out, feature);
	size_t content = out->count;
	if (feature != FEATURE_END)
		feature_write(writer->recording, &writer->facts, feature, out);
	if (feature != FEATURE_END && out->count == content) {
		out->count = start;
		return;
	}
	align(out);
	record_end(out, start);
}

static void put_pipe_event_name(const struct event *event, struct text *out)
{
	if (!event->ids.count)
		return;
	size_t start = record_begin(out, RECORD_EVENT_UPDATE, 0);
	put_u64(out, EVENT_UPDATE_NAME);
	put_u64(out, event->ids.at[0]);
	put_padded(out, event->name, sizeof(uint64_t));
	record_end(out, start);
}

/* The formats follow their record, outside its size. */
static void put_pipe_formats(struct writer *writer, struct text *out)
{
	AUTO(text) formats = { 0 };
	feature_write(writer->recording, &writer->facts, FEATURE_TRACING_DATA, &formats);
	if (!formats.count)
		return;
	align(&formats);
	size_t start = record_begin(out, RECORD_TRACING_DATA, 0);
	put_u32(out, (uint32_t)formats.count);
	put_u32(out, 0);
	record_end(out, start);
	text_add_bytes(out, formats.at, formats.count);
}

static struct error *start_pipe(struct writer *writer)
{
	AUTO(text) start = { 0 };
	put_u64(&start, FORMAT_MAGIC);
	put_u64(&start, PIPE_HEADER_SIZE);
	vec_each (event, &writer->recording->events) {
		size_t attr = record_begin(&start, RECORD_ATTR, 0);
		attr_write(&(*event)->attr, &start);
		put_ids(&start, *event);
		if (!record_end(&start, attr))
			return error_hint(error_new(ERR_LIMIT,
						    "%s has too many threads and CPUs for a pipe",
						    (*event)->name),
					  "record to a file");
	}
	for (enum feature feature = FEATURE_HOSTNAME; feature <= FEATURE_END; feature++)
		put_pipe_feature(writer, feature, &start);
	put_pipe_formats(writer, &start);
	vec_each (event, &writer->recording->events)
		put_pipe_event_name(*event, &start);
	vec_each (file, &writer->recording->file_ids)
		file_id_write(file, &start);
	record_end(&start, record_begin(&start, RECORD_FINISHED_INIT, 0));
	return write_out(writer, &start);
}

static struct error *create_file(const char *path, int *out)
{
	struct stat info;
	if (lstat(path, &info) == 0 && S_ISREG(info.st_mode) && info.st_size > 0) {
		AUTO_FREE char *old = memory_printf("%s.old", path);
		if (rename(path, old) != 0)
			return error_errno(errno, "cannot move %s to %s", path, old);
	}
	TRY(file_create(path, PRIVATE_MODE, out));
	/* The user's own link may lead to an older file, which has its own mode. */
	if (fstat(*out, &info) == 0 && S_ISREG(info.st_mode) && fchmod(*out, PRIVATE_MODE) != 0)
		log_debug("cannot make %s private: %s", path, strerror(errno));
	return NULL;
}

struct error *writer_open(const struct recording *recording, const struct writer_options *options,
			  struct writer **out)
{
	AUTO(writer) *writer = NEW(struct writer);
	bool to_stdout = strcmp(options->path, "-") == 0;
	writer->recording = recording;
	writer->name = memory_strdup(to_stdout ? "standard output" : options->path);
	writer->fd = -1;
	if (options->compression_level) {
		writer->compressor = ZSTD_createCCtx();
		if (!writer->compressor)
			return error_errno(ENOMEM, "cannot compress");
		ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel,
				       options->compression_level);
		writer->facts.compression_level = (uint32_t)options->compression_level;
		writer->facts.largest_expansion = LARGEST_EXPANSION;
	}
	if (!to_stdout)
		TRY(create_file(options->path, &writer->fd));
	else if ((writer->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)) < 0)
		return error_errno(errno, "cannot write to standard output");
	writer->is_pipe = to_stdout || lseek(writer->fd, 0, SEEK_CUR) < 0;
	TRY(writer->is_pipe ? start_pipe(writer) : start_file(writer));
	*out = TAKE(writer);
	return NULL;
}

/* One zstd stream runs through all the records. Flushing it makes each batch readable. */
static struct error *compress_batch(struct writer *writer)
{
	struct text *packed = &writer->packed;
	ZSTD_inBuffer in = { writer->batch.at, writer->batch.count, 0 };
	for (size_t pending = 1; pending;) {
		size_t start = record_begin(packed, RECORD_COMPRESSED, 0);
		vec_reserve(packed, COMPRESSED_PAYLOAD_SIZE);
		ZSTD_outBuffer out = { packed->at + packed->count, COMPRESSED_PAYLOAD_SIZE, 0 };
		pending = ZSTD_compressStream2(writer->compressor, &out, &in, ZSTD_e_flush);
		if (ZSTD_isError(pending))
			return error_new(ERR_FAILED, "cannot compress: %s",
					 ZSTD_getErrorName(pending));
		packed->count += out.pos;
		record_end(packed, start);
	}
	writer->unpacked_size += writer->batch.count;
	writer->batch.count = 0;
	return NULL;
}

struct error *writer_flush(struct writer *writer)
{
	if (!writer->batch.count)
		return NULL;
	struct text *ready = &writer->batch;
	if (writer->compressor) {
		TRY(compress_batch(writer));
		ready = &writer->packed;
	}
	/* Readers keep a round back until the next one ends, which a pipe's should not wait for. */
	for (int rounds = writer->is_pipe ? 2 : 1; rounds; rounds--)
		record_end(ready, record_begin(ready, RECORD_FINISHED_ROUND, 0));
	return write_out(writer, ready);
}

/* A sample may name any that are known by now. */
static struct error *add_interpreted_lines(struct writer *writer)
{
	const struct recording *recording = writer->recording;
	const struct numbers *ids = &recording->events.at[0]->ids;
	while (ids->count &&
	       interpreted_lines_put(recording->interpreted, writer->interpreted_lines, ids->at[0],
				     &writer->batch)) {
		writer->interpreted_lines++;
		if (writer->batch.count >= BATCH_SIZE)
			TRY(writer_flush(writer));
	}
	return NULL;
}

struct error *writer_add(struct writer *writer, const struct record *record)
{
	if (record->type == PERF_RECORD_SAMPLE)
		TRY(add_interpreted_lines(writer));
	TRY(record_store(writer->recording, record, &writer->batch));
	if (record->type == PERF_RECORD_SAMPLE) {
		struct written_facts *facts = &writer->facts;
		writer->samples++;
		if (!facts->first_sample_time)
			facts->first_sample_time = record->time;
		facts->last_sample_time = MAX(facts->last_sample_time, record->time);
	}
	return writer->batch.count < BATCH_SIZE ? NULL : writer_flush(writer);
}

struct error *writer_add_encoded(struct writer *writer, struct bytes records)
{
	while (records.size) {
		struct perf_event_header header = stored_header(records, false);
		struct record record = { header.type, .bytes = { records.at, header.size } };
		record.time = record_time(writer->recording, record.bytes);
		TRY(writer_add(writer, &record));
		records = (struct bytes){ records.at + header.size, records.size - header.size };
	}
	return NULL;
}

uint64_t writer_samples(const struct writer *writer)
{
	return writer->samples;
}

uint64_t writer_size(const struct writer *writer)
{
	return writer->size + (writer->compressor ? 0 : writer->batch.count);
}

struct error *writer_finish(struct writer *writer)
{
	TRY(writer_flush(writer));
	/* Even an empty recording gets a record, as a data size of 0 means "unfinished". */
	record_end(&writer->batch, record_begin(&writer->batch, RECORD_FINISHED_ROUND, 0));
	TRY(write_out(writer, &writer->batch));
	if (writer->is_pipe)
		return NULL;
	/* The size goes first, so that features which are cut short are never taken for records. */
	writer->data.size = writer->size - writer->data.offset;
	TRY(write_file_header(writer, 0));
	writer->facts.compression_ratio = (uint32_t)(writer->unpacked_size / writer->data.size);
	uint64_t feature_bits = put_features(writer, writer->size, &writer->batch);
	TRY(write_out(writer, &writer->batch));
	return write_file_header(writer, feature_bits);
}

void writer_free(struct writer *writer)
{
	if (!writer)
		return;
	fd_drop(&writer->fd);
	ZSTD_freeCCtx(writer->compressor);
	text_drop(&writer->batch);
	text_drop(&writer->packed);
	free(writer->name);
	free(writer);
}
