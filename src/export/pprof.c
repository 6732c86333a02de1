#include "export/pprof.h"

#include <libdeflate.h>

#include "profile/call_tree.h"

#define COMPRESSION_LEVEL 3

/* Field numbers of profile.proto, by message. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_TIME = 9,
	PROFILE_DURATION,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD,
	PROFILE_DEFAULT_SAMPLE_TYPE = 14,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STRING };
enum {
	MAPPING_ID = 1,
	MAPPING_START,
	MAPPING_LIMIT,
	MAPPING_OFFSET,
	MAPPING_PATH,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILES,
	MAPPING_HAS_LINES,
	MAPPING_HAS_INLINED,
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };

static void add_number(struct text *out, unsigned field, uint64_t value)
{
	if (!value)
		return;
	text_add_uleb(out, field << 3);
	text_add_uleb(out, value);
}

static void add_bytes(struct text *out, unsigned field, const void *bytes, size_t size)
{
	text_add_uleb(out, field << 3 | 2);
	text_add_uleb(out, size);
	text_add_bytes(out, bytes, size);
}

/* Moves `message` into `out`, and leaves it empty for the next. */
static void add_message(struct text *out, unsigned field, struct text *message)
{
	add_bytes(out, field, message->at, message->count);
	message->count = 0;
}

/* What the locations say of one object. Their addresses are offsets in its file. */
struct extent {
	const struct object *object;
	uint64_t lowest, highest;
	bool has_functions, has_lines, is_program;
};

DEFINE_VEC(extents, struct extent)

struct encoder {
	const struct profile *profile;
	struct interner strings, functions;
	struct extents extents; /* by object */
	struct interner locations; /* each a list of frames */
	struct ids columns; /* by event: that of its periods, or 0 if it has no samples */
	uint32_t column_count;
	struct text out, message, part, scratch;
};

static void encoder_drop(struct encoder *encoder)
{
	interner_drop(&encoder->strings);
	interner_drop(&encoder->functions);
	extents_drop(&encoder->extents);
	interner_drop(&encoder->locations);
	ids_drop(&encoder->columns);
	text_drop(&encoder->out);
	text_drop(&encoder->message);
	text_drop(&encoder->part);
	text_drop(&encoder->scratch);
}

/* Readers insist on UTF-8. */
static uint32_t string_id(struct encoder *encoder, const char *string)
{
	encoder->scratch.count = 0;
	text_add_name(&encoder->scratch, string ? string : "");
	return interner_add_text(&encoder->strings, &encoder->scratch);
}

static void add_type(struct encoder *encoder, unsigned field, const char *name, const char *unit)
{
	add_number(&encoder->message, TYPE_NAME, string_id(encoder, name));
	add_number(&encoder->message, TYPE_UNIT, string_id(encoder, unit));
	add_message(&encoder->out, field, &encoder->message);
}

/* Stores know processor time as "cpu". A second clock keeps its own name. */
static void add_event_type(struct encoder *encoder, const struct event *event, struct weight all)
{
	bool is_clock = event_counts_processor_time(event), is_first = encoder->column_count == 1;
	const char *name = is_clock && is_first		? "cpu"
			   : event_is_wall_clock(event) ? "wall"
							: event->name;
	const char *unit = is_clock || event_counts_waiting_time(event) ? "nanoseconds" : "count";
	add_type(encoder, PROFILE_SAMPLE_TYPE, name, unit);
	if (!is_first)
		return;
	add_type(encoder, PROFILE_PERIOD_TYPE, name, unit);
	add_number(&encoder->out, PROFILE_PERIOD, all.period / all.samples);
	add_number(&encoder->out, PROFILE_DEFAULT_SAMPLE_TYPE, string_id(encoder, name));
}

static void add_types(struct encoder *encoder)
{
	const struct profile *profile = encoder->profile;
	add_type(encoder, PROFILE_SAMPLE_TYPE, "samples", "count");
	encoder->column_count = 1;
	vec_each (event, &profile->recording->events) {
		struct weight all = profile_total(profile, (*event)->index);
		vec_push(&encoder->columns, all.samples ? encoder->column_count : 0);
		if (!all.samples)
			continue;
		add_event_type(encoder, *event, all);
		encoder->column_count++;
	}
}

static void add_label(struct encoder *encoder, const char *key, const char *value)
{
	add_number(&encoder->part, LABEL_KEY, string_id(encoder, key));
	add_number(&encoder->part, LABEL_STRING, string_id(encoder, value));
	add_message(&encoder->message, SAMPLE_LABEL, &encoder->part);
}

enum { CUT_LOCATION = 1, FIRST_LOCATION };

/* The calls at one address, which start at `first` in the stack. */
static struct id_list location_at(const struct profile *profile, struct id_list stack, size_t first)
{
	size_t end = first + 1;
	for (; end < stack.count; end++) {
		const struct profile_frame *inner = profile_frame(profile, stack.at[end - 1]);
		const struct profile_frame *outer = profile_frame(profile, stack.at[end]);
		if (!inner->function->inlined || outer->place != inner->place ||
		    outer->level <= inner->level)
			break;
	}
	return (struct id_list){ stack.at + first, end - first };
}

static void add_sample(struct encoder *encoder, const struct tally *tally)
{
	const struct profile *profile = encoder->profile;
	struct id_list stack = profile_stack(profile, tally);
	for (size_t i = 0; i < stack.count;) {
		struct id_list calls = location_at(profile, stack, i);
		text_add_uleb(&encoder->part,
			      FIRST_LOCATION + interner_add_list(&encoder->locations, calls.at,
								 calls.count));
		i += calls.count;
	}
	if (tally->key.cut)
		text_add_uleb(&encoder->part, CUT_LOCATION);
	add_message(&encoder->message, SAMPLE_LOCATIONS, &encoder->part);

	text_add_uleb(&encoder->part, tally->weight.samples);
	for (uint32_t column = 1; column < encoder->column_count; column++)
		text_add_uleb(&encoder->part, column == encoder->columns.at[tally->key.event]
						      ? tally->weight.period
						      : 0);
	add_message(&encoder->message, SAMPLE_VALUES, &encoder->part);

	add_label(encoder, "comm", tally->key.comm);
	if (tally->key.syscall)
		add_label(encoder, "state", run_state_name(tally->key.state));
	if (tally->key.syscall && *tally->key.syscall)
		add_label(encoder, "syscall", tally->key.syscall);
	if (encoder->column_count > 2)
		add_label(encoder, "event", profile->recording->events.at[tally->key.event]->name);
	add_message(&encoder->out, PROFILE_SAMPLE, &encoder->message);
}

static void add_line(struct encoder *encoder, struct logical_frame source)
{
	const uint32_t key[] = { string_id(encoder, source.function),
				 string_id(encoder, source.file) };
	bool added;
	uint64_t function = interner_add(&encoder->functions, key, sizeof key, &added) + 1;
	if (added) {
		add_number(&encoder->part, FUNCTION_ID, function);
		add_number(&encoder->part, FUNCTION_NAME, key[0]);
		add_number(&encoder->part, FUNCTION_FILE, key[1]);
		add_message(&encoder->out, PROFILE_FUNCTION, &encoder->part);
	}
	add_number(&encoder->part, LINE_FUNCTION, function);
	add_number(&encoder->part, LINE_NUMBER, source.line);
	add_message(&encoder->message, LOCATION_LINE, &encoder->part);
}

static struct extent *extend(struct encoder *encoder, const struct profile_frame *frame)
{
	const struct place *place = frame->place;
	vec_grow_to(&encoder->extents, place->object->index + 1);
	struct extent *extent = &encoder->extents.at[place->object->index];
	if (!extent->object)
		*extent = (struct extent){
			.object = place->object,
			.lowest = place->file_offset,
			.is_program = frame_kind_of_object(place->object) == FRAME_PROGRAM,
		};
	extent->lowest = MIN(extent->lowest, place->file_offset);
	extent->highest = MAX(extent->highest, place->file_offset);
	return extent;
}

static void add_location(struct encoder *encoder, uint32_t index)
{
	struct id_list calls = interner_list(&encoder->locations, index);
	const struct profile_frame *frame = profile_frame(encoder->profile, *calls.at);
	const struct place *place = frame->place;
	struct extent *extent = extend(encoder, frame);
	add_number(&encoder->message, LOCATION_ID, FIRST_LOCATION + index);
	add_number(&encoder->message, LOCATION_MAPPING, place->object->index + 1);
	add_number(&encoder->message, LOCATION_ADDRESS, place->file_offset);

	vec_each (id, &calls) {
		const struct profile_frame *call = profile_frame(encoder->profile, *id);
		struct logical_frame line = profile_frame_call(&encoder->profile->frames, call);
		if (call->function->name && !(line.function && call->function->has_made_up_name))
			line.function = call->function->name;
		if (line.function)
			add_line(encoder, line);
		extent->has_functions |= line.function && !call->function->has_made_up_name;
		extent->has_lines |= line.line != 0;
	}
	add_message(&encoder->out, PROFILE_LOCATION, &encoder->message);
}

static void add_mapping(struct encoder *encoder, const struct extent *extent)
{
	const struct object *object = extent->object;
	struct text *message = &encoder->message;
	uint64_t start = object->kind == OBJECT_USER ? 0 : extent->lowest;
	add_number(message, MAPPING_ID, object->index + 1);
	add_number(message, MAPPING_START, start);
	add_number(message, MAPPING_LIMIT, MAX(extent->highest, extent->highest + 1));
	add_number(message, MAPPING_PATH, string_id(encoder, object->path));
	add_number(message, MAPPING_BUILD_ID,
		   string_id(encoder, build_id_text(&object->build_id).hex));
	add_number(message, MAPPING_HAS_FUNCTIONS, extent->has_functions);
	add_number(message, MAPPING_HAS_FILES, extent->has_lines);
	add_number(message, MAPPING_HAS_LINES, extent->has_lines);
	add_number(message, MAPPING_HAS_INLINED,
		   extent->has_lines && encoder->profile->options.inlining != INLINE_NEVER);
	add_message(&encoder->out, PROFILE_MAPPING, message);
}

static void add_code(struct encoder *encoder)
{
	const struct profile *profile = encoder->profile;
	for (uint32_t index = 0; index < encoder->locations.items.count; index++)
		add_location(encoder, index);
	if (profile->cut_stacks) {
		add_number(&encoder->message, LOCATION_ID, CUT_LOCATION);
		add_line(encoder, (struct logical_frame){ .function = CUT_STACK_LABEL });
		add_message(&encoder->out, PROFILE_LOCATION, &encoder->message);
	}
	/* Readers take the first mapping for the program. */
	vec_each (extent, &encoder->extents) {
		if (extent->is_program)
			add_mapping(encoder, extent);
	}
	vec_each (extent, &encoder->extents) {
		if (extent->object && !extent->is_program)
			add_mapping(encoder, extent);
	}
}

struct error *pprof_write(const struct profile *profile, struct output *output)
{
	AUTO(encoder) encoder = { .profile = profile };
	string_id(&encoder, "");
	add_types(&encoder);
	vec_each (tally, &profile->tallies)
		add_sample(&encoder, tally);
	add_code(&encoder);
	add_number(&encoder.out, PROFILE_TIME, profile_wall_start(profile));
	add_number(&encoder.out, PROFILE_DURATION, profile->last_time - profile->first_time);
	vec_each (string, &encoder.strings.items)
		add_bytes(&encoder.out, PROFILE_STRING, string->at, string->size);

	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
	if (!compressor)
		return error_new(ERR_FAILED, "no memory to compress the profile");
	size_t room = libdeflate_gzip_compress_bound(compressor, encoder.out.count);
	struct text *out = &output->text;
	vec_reserve(out, room);
	out->count += libdeflate_gzip_compress(compressor, encoder.out.at, encoder.out.count,
					       out->at + out->count, room);
	libdeflate_free_compressor(compressor);
	return NULL;
}
