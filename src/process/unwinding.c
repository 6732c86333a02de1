#include "process/unwinding.h"

#include <elf.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "binary/cache.h"
#include "kernel/live.h"
#include "kernel/moved_text.h"
#include "process/generated_code.h"
#include "process/unwinding_crew.h"

#define CUT_STACKS "%" PRIu64 " of %" PRIu64 " stacks cut short: %s"

/* Helpers take CPUs from the watched programs, so they get work only once the main thread has gone
 * this long without a rest. */
#define BUSY_NS (5 * NS_PER_MS)
#define RECORDS_BETWEEN_CLOCK_READS 32

struct unwinding {
	struct source source;
	struct source *inner;
	struct unwinding_rule *rules;
	struct unwinder unwinder;
	struct record record; /* the one last read, as it is to be given */

	/* For reading ahead. */
	struct unwinding_crew *crew; /* or NULL */
	struct source *live;
	uint64_t unrested_count, unrested_since_ns;
	bool is_busy;
	bool is_held_up; /* `waiting` was read, and must wait for all before it */
	const struct record *waiting;
};

static struct unwinding *stage_of(const struct source *source)
{
	return CONTAINER_OF(source, struct unwinding, source);
}

static void fill_in_build_id(struct unwinding *stage, const struct record *record)
{
	if (record->mmap.build_id.size ||
	    (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER)
		return;
	LOCKED_IMAGES(images, machine_images(stage->unwinder.machine));
	const struct mapping *mapping =
		machine_mapping_at(stage->unwinder.machine, record->mmap.pid, record->mmap.start);
	if (!mapping || !mapping->image->object.build_id.size)
		return;
	stage->record.mmap.build_id = mapping->image->object.build_id;
	stage->record.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	stage->record.bytes = (struct bytes){ 0 };
}

/* Whether the record puts a copy of a file's code in the place of that code, and so changes
 * nothing. A library may have been unloaded to make room for a JIT, but a program is there for
 * good. */
static bool moves_text(struct unwinding *stage, const struct record *record)
{
	const struct record_mmap *mmap = &record->mmap;
	if (record->type != PERF_RECORD_MMAP2 || mmap->build_id.size ||
	    record->misc & PERF_RECORD_MISC_MMAP_DATA || !moved_text_may_be_in(mmap->path))
		return false;
	LOCKED_IMAGES(images, machine_images(stage->unwinder.machine));
	const struct mapping *old =
		machine_mapping_at(stage->unwinder.machine, mmap->pid, mmap->start);
	if (!old || old->image->kind != IMAGE_FILE || !old->image->bin ||
	    mmap->size > old->end - mmap->start)
		return false;
	const struct binary *bin = old->image->bin;
	enum text_match match = moved_text_compare(mmap->pid, mmap->start, bin,
						   mmap->start - old->start + old->offset);
	bool is_program =
		binary_is_fixed(bin) || binary_segment(bin, PT_INTERP, &(struct segment){ 0 });
	return match == TEXT_MATCHES || (match == TEXT_UNKNOWN && is_program);
}

static struct error *read_record(struct unwinding *stage, const struct record **out)
{
	do
		TRY(stage->inner->next(stage->inner, out));
	while (*out && moves_text(stage, *out));
	return NULL;
}

/* The last step: until then, its event tells what it holds. Accepts NULL. */
static const struct record *relabel(const struct unwinding *stage, struct record *record)
{
	if (record && record->event)
		record->event = stage->source.recording->events.at[record->event->index];
	return record;
}

static struct record *take_in(struct unwinding *stage, const struct record *record)
{
	stage->record = *record;
	machine_apply(stage->unwinder.machine, record);
	if (record->type == PERF_RECORD_MMAP2)
		fill_in_build_id(stage, record);
	return &stage->record;
}

static const struct record *change(struct unwinding *stage, const struct record *record)
{
	struct record *changed = record ? take_in(stage, record) : NULL;
	if (changed && changed->type == PERF_RECORD_SAMPLE)
		unwinder_change(&stage->unwinder, NULL, changed);
	return relabel(stage, changed);
}

static struct error *next_in_turn(struct source *source, const struct record **out)
{
	TRY(read_record(stage_of(source), out));
	*out = change(stage_of(source), *out);
	return NULL;
}

static bool may_go_ahead(struct unwinding *stage, const struct record *record)
{
	if (!record || !live_can_hold(stage->live)) {
		stage->unrested_count = 0;
		return stage->is_busy = false;
	}
	if (!stage->unrested_count++)
		stage->unrested_since_ns = clock_now_ns();
	else if (!stage->is_busy && stage->unrested_count % RECORDS_BETWEEN_CLOCK_READS == 0)
		stage->is_busy = clock_now_ns() - stage->unrested_since_ns >= BUSY_NS;
	return stage->is_busy && !machine_would_forget_code(stage->unwinder.machine, record);
}

static struct error *next_with_crew(struct source *source, const struct record **out)
{
	struct unwinding *stage = stage_of(source);
	while (!(*out = relabel(stage, unwinding_crew_next(stage->crew)))) {
		while (!stage->is_held_up && unwinding_crew_has_room(stage->crew)) {
			TRY(read_record(stage, &stage->waiting));
			stage->is_held_up = !may_go_ahead(stage, stage->waiting);
			if (!stage->is_held_up)
				unwinding_crew_add(stage->crew, take_in(stage, stage->waiting));
		}
		if (unwinding_crew_advance(stage->crew))
			continue;
		stage->is_held_up = false;
		*out = change(stage, stage->waiting);
		break;
	}
	return NULL;
}

void unwinding_read_ahead(struct source *stage, struct source *live)
{
	struct unwinding *own = stage_of(stage);
	own->live = live;
	own->crew = unwinding_crew_new(&own->unwinder, live);
	stage->next = own->crew ? next_with_crew : next_in_turn;
}

static void stage_release(struct source *source)
{
	struct unwinding *stage = stage_of(source);
	unwinding_crew_free(stage->crew);
	unwinder_drop(&stage->unwinder);
	source_free(stage->inner);
	recording_free(source->recording);
	free(stage->rules);
	free(stage);
}

static void describe_plain_chains(struct perf_event_attr *attr)
{
	attr->sample_type &= ~(uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_regs_user = 0;
	attr->sample_stack_user = 0;
	attr->exclude_callchain_user = false;
}

struct source *unwinding_wrap(struct source *inner, const struct unwinding_rule *rules,
			      struct machine *machine)
{
	struct recording *recording = recording_copy(inner->recording);
	interpreted_lines_free(recording->interpreted);
	recording->interpreted =
		interpreted_lines_share(machine_images(machine)->recording->interpreted);
	struct unwinding *stage = NEW(struct unwinding);
	stage->source = (struct source){ recording, next_in_turn, stage_release };
	stage->inner = inner;
	stage->rules = NEW_ARRAY(struct unwinding_rule, recording->events.count);
	for (size_t i = 0; i < recording->events.count; i++) {
		stage->rules[i] = rules[i];
		if (rules[i].unwind)
			describe_plain_chains(&recording->events.at[i]->attr);
	}
	stage->unwinder = (struct unwinder){ machine, stage->rules };
	if (recording->events.count)
		sample_clock_follow(&machine_images(machine)->clock,
				    &recording->events.at[0]->attr);
	return &stage->source;
}

struct machine *unwinding_machine(struct source *stage)
{
	return stage_of(stage)->unwinder.machine;
}

void stack_counts_add(struct stack_counts *counts, const struct record *sample)
{
	const struct chain *chain = &sample->sample.chain;
	uint64_t fields = sample->event->attr.sample_type;
	counts->all += (fields & PERF_SAMPLE_CALLCHAIN) && !(fields & PERF_SAMPLE_STACK_USER);
	counts->cut += chain->count && *vec_last(chain) == (uint64_t)PERF_CONTEXT_USER;
}

/* For the commonest reason; NULL if nothing would mend that. */
static const char *remedy(const struct stack_ends *ends)
{
	static const char *const remedies[END_TOO_DEEP + 1] = {
		[END_NO_RULE] =
			"build that code with -fasynchronous-unwind-tables or -fno-omit-frame-pointer",
		[END_IN_GENERATED_CODE] =
			"let the runtime keep frame pointers, as Java does with -XX:+PreserveFramePointer",
		[END_RETURN_PROBE] =
			"remove that return probe, or build with -fno-omit-frame-pointer",
		[END_OUT_OF_LINE] =
			"let BPF copy the stack, which also tells where that instruction belongs",
		[END_TOO_DEEP] = "ask for only the innermost frames, with --max-stack",
	};
	enum stack_end worst = END_OF_COPY;
	for (enum stack_end end = worst; end <= END_TOO_DEEP; end++)
		worst = ends->of_kind[end] > ends->of_kind[worst] ? end : worst;
	if (worst == END_OF_COPY && ends->short_captures > ends->of_kind[worst] / 2)
		return "take fewer samples, so that there is time to copy deep stacks. One of over 4 MiB or a "
		       "quarter of -m, a fiber's, or a signal handler's own needs -fno-omit-frame-pointer";
	if (worst == END_OF_COPY)
		return "build with -fno-omit-frame-pointer, or let BPF copy up to 4 MiB: that takes root, "
		       "Linux 5.17, -g without a size, and an event that is no tracepoint";
	return remedies[worst];
}

void unwinding_warn_of_cuts(const struct source *stage, const struct stack_counts *kept)
{
	struct stack_ends all = stage_of(stage)->unwinder.ends;
	unwinding_crew_count(stage_of(stage)->crew, &all);
	const uint64_t *ends = all.of_kind;
	struct stack_counts made = { 0 };
	AUTO(strings) reasons = { 0 };
	for (enum stack_end end = END_ROOT; end <= END_TOO_DEEP; end++) {
		made.all += ends[end];
		if (stack_end_is_cut(end) && ends[end]) {
			made.cut += ends[end];
			vec_push(&reasons, stack_end_reason(end));
		}
	}
	kept = kept ?: &made;
	if (made.cut && kept->cut &&
	    kept->cut != made.cut) { /* a chain does not tell why it was cut */
		AUTO(text) why = { 0 };
		text_add_joined(&why, &reasons, "; or ");
		log_warning(CUT_STACKS, kept->cut, kept->all, text_string(&why));
	}
	for (enum stack_end end = END_ROOT; kept->cut == made.cut && end <= END_TOO_DEEP; end++) {
		if (stack_end_is_cut(end) && ends[end])
			log_warning(CUT_STACKS, ends[end], kept->all, stack_end_reason(end));
	}
	if (made.cut && kept->cut > kept->all / 100 && log_level() > LOG_QUIET)
		log_hints(remedy(&all));
}

static struct error *add_to_cache(const struct image *image)
{
	if (image->kind == IMAGE_KERNEL)
		return cache_add_kallsyms();
	return image->bin ? cache_add_binary(image->bin, image->object.path) : NULL;
}

void unwinding_gather_generated_names(struct machine *machine)
{
	LOCKED_IMAGES(images, machine_images(machine));
	images->keeps_generated_names = true;
}

void unwinding_keep_generated_names(struct machine *machine, struct recording *recording)
{
	LOCKED_IMAGES(images, machine_images(machine));
	generated_code_keep(images, recording);
}

void unwinding_keep_files(struct machine *machine, bool in_cache, struct recording *recording)
{
	LOCKED_IMAGES(images, machine_images(machine));
	table_each (entry, &images->by_identity) {
		struct image *image = entry->value;
		const struct object *object = &image->object;
		if (!image->was_sampled || image->was_kept || !object->build_id.size)
			continue;
		image->was_kept = true;
		recording_add_file_id(recording, &(struct file_id){ object->path, object->build_id,
								    object_in_kernel(object) });
		if (in_cache)
			error_warn(error_wrap(add_to_cache(image), "%s is not kept for later",
					      object->path));
	}
}
