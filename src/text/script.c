#include "text/script.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "perfdata/wall_sample.h"
#include "text/frames.h"
#include "text/header.h"
#include "text/script_hardware.h"

#define COMM_WIDTH 16
#define ID_WIDTH 7
#define MISC_WIDTH 6
#define SECONDS_WIDTH 5
#define PERIOD_WIDTH 10
#define WORD_WIDTH 16
/* perf pads every event's name to the longest, which a file must not be able to blow up. */
#define MAX_EVENT_WIDTH 1024

/* How one event's samples print. */
struct layout {
	uint32_t fields;
	bool has_stack;
	const char *label; /* the event's name, padded and printable */
	struct frame_printer *frames, *addr_frames; /* shared among events; NULL if not needed */
};

DEFINE_NUMBER_TABLE(frame_printers, struct frame_printer *)
DEFINE_NUMBER_TABLE(printable_comms, struct text) /* by the machine's pointer */

struct script {
	const struct script_options *options;
	const struct recording *recording;
	struct machine *machine;
	struct text *out; /* of the record at hand */

	struct arena arena;
	struct layout *layouts; /* by event */
	struct frame_printers frame_printers; /* by fields, and whether calls are inlined */
	struct tracepoint_printer *tracepoints;

	struct printable_comms comms;
	uint64_t time_origin;
	size_t data_source_width; /* the widest so far */
};

void script_free(struct script *script)
{
	if (!script)
		return;
	table_each (entry, &script->frame_printers)
		frame_printer_free(entry->value);
	frame_printers_drop(&script->frame_printers);
	tracepoint_printer_free(script->tracepoints);
	table_each (entry, &script->comms)
		text_drop(&entry->value);
	printable_comms_drop(&script->comms);
	arena_drop(&script->arena);
	free(script);
}

static struct frame_printer *frame_printer_for(struct script *script, uint32_t fields, bool inlined)
{
	struct frame_style style = {
		.form = FRAMES_SCRIPT,
		.detail = { .inlined = inlined, .lines = fields & FIELD_SRCLINE },
		.symbol = fields & FIELD_SYM,
		.symbol_offset = fields & FIELD_SYMOFF,
		.file = fields & (FIELD_DSO | FIELD_DSOFF),
		.file_offset = fields & FIELD_DSOFF,
		.module_path = script->options->module_paths,
		.full_source_path = script->options->full_source_path,
	};
	struct frame_printer **printer =
		&frame_printers_insert(&script->frame_printers, (uint64_t)fields * 2 + inlined,
				       NULL)
			 ->value;
	if (!*printer)
		*printer = frame_printer_new(script->machine, &style);
	return *printer;
}

static bool is_page_fault(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static struct layout lay_out(struct script *script, const struct event *event, uint32_t fields,
			     size_t name_width)
{
	const struct script_options *options = script->options;
	AUTO(text) label = { 0 };
	text_add_repeated(&label, ' ', name_width - MIN(name_width, strlen(event->name)));
	text_add_name(&label, event->name);
	text_add(&label, ": ");

	bool inlined = inlining_applies(options->inlining, event);
	uint32_t addr_fields = is_page_fault(&event->attr) ? fields & ~(uint32_t)FIELD_SRCLINE : 0;
	return (struct layout){
		.fields = fields,
		.has_stack =
			(fields & FIELD_IP) && !options->hide_stacks && event_has_chains(event),
		.label = arena_strdup(&script->arena, text_string(&label)),
		.frames = frame_printer_for(script, fields, inlined),
		.addr_frames = addr_fields ? frame_printer_for(script, addr_fields, false) : NULL,
	};
}

static struct error *lay_out_events(struct script *script)
{
	const struct events *events = &script->recording->events;
	AUTO(numbers) fields = { 0 };
	TRY(script_fields_resolve(&script->options->fields, script->recording,
				  !script->options->hide_stacks, &fields));
	size_t name_width = 0;
	vec_each (event, events)
		name_width = MAX(name_width, strnlen((*event)->name, MAX_EVENT_WIDTH));
	script->layouts = ARENA_ARRAY(&script->arena, struct layout, events->count);
	for (size_t i = 0; i < events->count; i++)
		script->layouts[i] =
			lay_out(script, events->at[i], (uint32_t)fields.at[i], name_width);
	return NULL;
}

/* The kernel's ids are signed: -1 is a thread that has exited. */
static void print_id(uint32_t id, size_t width, struct text *out)
{
	if (id <= INT32_MAX)
		text_add_decimal(out, id, width, ' ');
	else
		text_printf(out, "%*d", (int)width, (int)id);
}

static void print_thread(struct script *script, const struct layout *layout,
			 const struct record *record, const char *comm)
{
	struct text *out = script->out;
	if (layout->fields & FIELD_COMM) {
		bool is_new;
		struct text *shown =
			&printable_comms_insert(&script->comms, (uintptr_t)comm, &is_new)->value;
		if (is_new)
			text_add_name(shown, comm);
		if (!layout->has_stack && shown->count < COMM_WIDTH)
			text_add_repeated(out, ' ', COMM_WIDTH - shown->count);
		text_add_bytes(out, shown->at, shown->count);
		text_add_char(out, ' ');
	}
	if (!(layout->fields & (FIELD_PID | FIELD_TID)))
		return;
	print_id(layout->fields & FIELD_PID ? record->pid : record->tid, ID_WIDTH, out);
	if ((layout->fields & FIELD_PID) && (layout->fields & FIELD_TID)) {
		text_add_char(out, '/');
		size_t end = out->count + ID_WIDTH;
		print_id(record->tid, 0, out);
		text_pad_to(out, end);
	}
	text_add_char(out, ' ');
}

static void print_misc(const struct record *record, struct text *out)
{
	static const char *const modes[] = { "", "K", "U", "H", "G", "g", "", "" };
	size_t end = out->count + MISC_WIDTH;
	text_add(out, modes[record->misc & PERF_RECORD_MISC_CPUMODE_MASK]);
	unsigned kind = side_band_kind(record);
	if (kind == SIDE_BAND_MMAP && (record->misc & PERF_RECORD_MISC_MMAP_DATA))
		text_add_char(out, 'M');
	if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
		text_add_char(out, 'E');
	if (kind == SIDE_BAND_SWITCH && (record->misc & PERF_RECORD_MISC_SWITCH_OUT))
		text_add(out, record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "Sp" : "S");
	text_pad_to(out, end);
}

static void print_fraction(const struct script *script, uint64_t time)
{
	text_add_char(script->out, '.');
	if (script->options->nanoseconds)
		text_add_decimal(script->out, time % NS_PER_S, 9, '0');
	else
		text_add_decimal(script->out, time % NS_PER_S / NS_PER_US, 6, '0');
}

static void print_time_of_day(const struct script *script, uint64_t time)
{
	const struct clock_reference *reference = &script->recording->clock_reference;
	uint64_t wall_ns = reference->wall_ns + (time - reference->clock_ns);
	header_print_date(wall_ns / NS_PER_S, script->out);
	print_fraction(script, wall_ns);
	text_add_char(script->out, ' ');
}

static void print_time(struct script *script, uint64_t time)
{
	enum time_origin origin = script->options->time_origin;
	if (origin != TIME_FROM_BOOT && !script->time_origin)
		script->time_origin = time;
	uint64_t shown = time - MIN(time, script->time_origin);
	if (origin == TIME_FROM_PREVIOUS_SAMPLE)
		script->time_origin = time;
	text_add_decimal(script->out, shown / NS_PER_S, SECONDS_WIDTH, ' ');
	print_fraction(script, shown);
	text_add(script->out, ": ");
}

/* What every line starts with: who, where and when. */
static void print_start(struct script *script, const struct layout *layout,
			const struct record *record, const char *comm)
{
	struct text *out = script->out;
	print_thread(script, layout, record, comm);
	if ((layout->fields & FIELD_CPU) && record->cpu > INT32_MAX) {
		text_printf(out, "[%03d] ", (int)record->cpu);
	} else if (layout->fields & FIELD_CPU) {
		text_add_char(out, '[');
		text_add_decimal(out, record->cpu, 3, '0');
		text_add(out, "] ");
	}
	if (layout->fields & FIELD_MISC)
		print_misc(record, out);
	if (layout->fields & FIELD_TOD)
		print_time_of_day(script, record->time);
	if (layout->fields & FIELD_TIME)
		print_time(script, record->time);
}

static void print_addr(struct script *script, const struct layout *layout,
		       const struct record *record)
{
	if (!layout->addr_frames) {
		text_add_hex(script->out, record->sample.addr, WORD_WIDTH, ' ');
		return;
	}
	/* The kernel, too, faults on user addresses. */
	struct record target = *record;
	target.sample.ip = record->sample.addr;
	target.misc =
		record->sample.addr > INT64_MAX ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	frame_print(layout->addr_frames, machine_frame(script->machine, &target), script->out);
}

static void print_memory_access(struct script *script, const struct layout *layout,
				const struct record *record)
{
	const struct sample *sample = &record->sample;
	struct text *out = script->out;
	if (layout->fields & FIELD_ADDR)
		print_addr(script, layout, record);
	if (layout->fields & FIELD_DATA_SRC) {
		size_t start = out->count;
		text_add_hex(out, sample->data_src, WORD_WIDTH, ' ');
		text_add_char(out, ' ');
		print_data_source(sample->data_src, out);
		script->data_source_width = MAX(script->data_source_width, out->count - start);
		text_pad_to(out, start + script->data_source_width);
	}
	/* A split weight is 32 bits of latency, below two other latencies of 16. */
	bool is_split = record->event->attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT;
	if (layout->fields & FIELD_WEIGHT)
		text_add_decimal(out, low_bits(sample->weight, is_split ? 32 : 64), WORD_WIDTH,
				 ' ');
	if (layout->fields & FIELD_INS_LAT)
		text_add_decimal(out, low_bits(sample->weight >> 32, 16), WORD_WIDTH, ' ');
	if (layout->fields & FIELD_RETIRE_LAT)
		text_add_decimal(out, sample->weight >> 48, WORD_WIDTH, ' ');
}

static void print_location(struct script *script, const struct layout *layout,
			   const struct record *record)
{
	if (layout->has_stack) {
		size_t limit = script->options->max_stack;
		text_add_char(script->out, '\n');
		frame_print_stack(layout->frames, machine_stack(script->machine, record, limit),
				  script->out);
	} else {
		text_add_char(script->out, ' ');
		frame_print(layout->frames, machine_frame(script->machine, record), script->out);
	}
}

static void print_processor_state(struct script *script, uint32_t fields,
				  const struct record *record)
{
	const struct sample *sample = &record->sample;
	if (fields & FIELD_IREGS)
		print_registers(script->recording->arch, &sample->interrupt_regs, script->out);
	if (fields & FIELD_UREGS)
		print_registers(script->recording->arch, &sample->user_regs, script->out);
	if (fields & FIELD_BRSTACK)
		print_branches(script->recording, record, script->out);
	if (fields & FIELD_PHYS_ADDR)
		text_add_hex(script->out, sample->physical_address, WORD_WIDTH, ' ');
	if (fields & FIELD_DATA_PAGE_SIZE)
		print_page_size(sample->data_page_size, script->out);
	if (fields & FIELD_CODE_PAGE_SIZE)
		print_page_size(sample->code_page_size, script->out);
}

static void print_state(const struct script *script, const struct record *record)
{
	struct wall_sample wall;
	if (!wall_sample_decode(script->recording, record, &wall))
		return;
	text_printf(script->out, "state=%s%s", run_state_name(wall.state),
		    *wall.syscall ? " syscall=" : "");
	text_add_name(script->out, wall.syscall);
	if (wall.waker.kind > WAKER_NOT_YET) {
		text_add(script->out, " waker=");
		waker_add_text(&wall.waker, script->out);
	}
}

bool script_prints_stacks(const struct script *script)
{
	for (size_t i = 0; i < script->recording->events.count; i++) {
		if (script->layouts[i].has_stack)
			return true;
	}
	return false;
}

bool script_can_be_split(const struct script *script)
{
	vec_each (event, &script->recording->events) {
		const struct tracepoint *tracepoint = (*event)->tracepoint;
		uint32_t fields = script->layouts[(*event)->index].fields;
		/* libtraceevent's parser has global state. A library's data has no names until its
		 * code is mapped too, and other threads may be past that. */
		if (fields & FIELD_DATA_SRC || (fields & FIELD_TRACE && tracepoint) ||
		    script->layouts[(*event)->index].addr_frames)
			return false;
	}
	return !script->options->side_bands && script->options->time_origin == TIME_FROM_BOOT;
}

void script_add_sample(struct script *script, const struct record *record, const char *comm,
		       struct text *out)
{
	script->out = out;
	const struct event *event = record->event;
	const struct layout *layout = &script->layouts[event->index];
	if (!layout->fields)
		return;
	print_start(script, layout, record, comm);
	if (layout->fields & FIELD_PERIOD) {
		text_add_decimal(script->out, record->sample.period, PERIOD_WIDTH, ' ');
		text_add_char(script->out, ' ');
	}
	if (layout->fields & FIELD_EVENT)
		text_add(script->out, layout->label);
	if ((layout->fields & FIELD_TRACE) && event->tracepoint && record->sample.raw.size)
		tracepoint_print(script->tracepoints, event->tracepoint, record->sample.raw,
				 script->out);
	if (layout->fields & FIELD_EVENT)
		print_state(script, record);
	print_memory_access(script, layout, record);
	if (layout->fields & FIELD_IP)
		print_location(script, layout, record);
	print_processor_state(script, layout->fields, record);
	text_add_char(script->out, '\n');
}

void script_add_side_band(struct script *script, const struct record *record, struct text *out)
{
	script->out = out;
	if (!(side_band_kind(record) & script->options->side_bands))
		return;
	uint32_t pid, tid;
	side_band_subject(record, &pid, &tid);
	struct record shown = *record;
	if (!record->event->attr.sample_id_all) {
		shown.pid = pid;
		shown.tid = tid;
		shown.cpu = 0;
	}
	print_start(script, &script->layouts[record->event->index], &shown,
		    machine_comm(script->machine, tid));
	side_band_print(record, script->out);
}

struct error *script_open(const struct recording *recording, struct machine *machine,
			  const struct script_options *options, struct script **out)
{
	AUTO(script) *script = NEW(struct script);
	*script = (struct script){
		.options = options,
		.recording = recording,
		.machine = machine,
		.tracepoints = tracepoint_printer_new(recording),
	};
	tracepoint_printer_set_namer(script->tracepoints, machine_kernel_namer(machine));
	TRY(lay_out_events(script));
	*out = TAKE(script);
	return NULL;
}
