#include "process/unwinding.h"

#include <elf.h>
#include <inttypes.h>

#include "base/log.h"
#include "binary/cache.h"
#include "kernel/moved_text.h"
#include "process/generated_code.h"
#include "process/machine_state.h"

#define CUT_STACKS "%" PRIu64 " of %" PRIu64 " stacks cut short: %s"

struct unwinding {
	struct source source;
	struct source *inner;
	struct unwinding_rule *rules;
	struct machine *machine;
	struct record record; /* the one last given, if it was changed */
	struct numbers chain;
	uint64_t told_gaps[256]; /* by tid: a hash of what the guide was last told */
	uint64_t ends[END_TOO_DEEP + 1]; /* how many stacks ended in each way */
	uint64_t short_captures; /* of those at END_OF_COPY */
};

static struct unwinding *stage_of(const struct source *source)
{
	return CONTAINER_OF(source, struct unwinding, source);
}

/* A thread's large frames mostly outlast many samples, which then need not copy them. */
static void tell_gaps(struct unwinding *stage, const struct record *record,
		      const struct calls *calls)
{
	struct stack_gaps gaps = { 0 };
	size_t count = 0;
	for (size_t i = 0; i < calls->count && count < MOST_STACK_GAPS; i++) {
		const struct call *call = &calls->at[i];
		if (!call->hollow_slot)
			continue;
		struct stack_gap gap = {
			.from = ROUND_UP(call->sp + HOLLOW_FRAME_WALL, sizeof(uint64_t)),
			.to = (call->sp + call->frame_size - HOLLOW_FRAME_WALL) & ~UINT64_C(7),
			.slot = call->sp + (uint64_t)call->hollow_slot
		};
		if (thread_memory_read(record->sample.memory, arch_host(), gap.slot,
				       sizeof(uint64_t), &gap.return_address))
			gaps.at[count++] = gap;
	}
	uint64_t *told = &stage->told_gaps[record->tid % COUNT(stage->told_gaps)];
	uint64_t hash = count ? hash_pair(hash_bytes(&gaps, sizeof gaps), record->tid) : *told;
	if (hash != *told)
		capture_guide_set_gaps(machine_images(stage->machine)->options.guide, record->tid,
				       &gaps);
	*told = hash;
}

static void change_sample(struct unwinding *stage, const struct record *record)
{
	const struct unwinding_rule *rule = &stage->rules[record->event->index];
	size_t limit = rule->max_stack ? rule->max_stack : SIZE_MAX;
	const struct sample_calls *found = machine_calls(stage->machine, record, limit);
	if (!rule->unwind)
		return;
	stage->ends[found->end]++;
	if (found->lacking)
		found->lacking->lacked_python_frames = true;
	if (record->sample.memory && !thread_memory_is_whole(record->sample.memory)) {
		tell_gaps(stage, record, &found->calls);
		stage->short_captures += found->end == END_OF_COPY;
	}
	sample_calls_to_chain(found, stage->source.recording->arch, &stage->chain);
	struct sample *sample = &stage->record.sample;
	sample->chain = (struct chain){ stage->chain.at, stage->chain.count };
	sample->user_regs = (struct sample_regs){ 0 };
	sample->memory = NULL;
	sample->user_stack = stage->record.bytes = (struct bytes){ 0 };
}

static void fill_in_build_id(struct unwinding *stage, const struct record *record)
{
	if (record->mmap.build_id.size ||
	    (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER)
		return;
	const struct mapping *mapping =
		machine_mapping_at(stage->machine, record->mmap.pid, record->mmap.start);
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
	const struct mapping *old = machine_mapping_at(stage->machine, mmap->pid, mmap->start);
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

static struct error *stage_next(struct source *source, const struct record **out)
{
	struct unwinding *stage = stage_of(source);
	const struct record *record;
	do
		TRY(stage->inner->next(stage->inner, &record));
	while (record && moves_text(stage, record));
	*out = record ? &stage->record : NULL;
	if (!record)
		return NULL;
	stage->record = *record;
	if (record->event)
		stage->record.event = source->recording->events.at[record->event->index];
	machine_apply(stage->machine, record);
	if (record->type == PERF_RECORD_SAMPLE)
		change_sample(stage, record);
	else if (record->type == PERF_RECORD_MMAP2)
		fill_in_build_id(stage, record);
	return NULL;
}

static void stage_release(struct source *source)
{
	struct unwinding *stage = stage_of(source);
	numbers_drop(&stage->chain);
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
	stage->source = (struct source){ recording, stage_next, stage_release };
	stage->inner = inner;
	stage->rules = NEW_ARRAY(struct unwinding_rule, recording->events.count);
	for (size_t i = 0; i < recording->events.count; i++) {
		stage->rules[i] = rules[i];
		if (rules[i].unwind)
			describe_plain_chains(&recording->events.at[i]->attr);
	}
	stage->machine = machine;
	if (recording->events.count)
		sample_clock_follow(&machine_images(machine)->clock,
				    &recording->events.at[0]->attr);
	return &stage->source;
}

struct machine *unwinding_machine(struct source *stage)
{
	return stage_of(stage)->machine;
}

void stack_counts_add(struct stack_counts *counts, const struct record *sample)
{
	const struct chain *chain = &sample->sample.chain;
	uint64_t fields = sample->event->attr.sample_type;
	counts->all += (fields & PERF_SAMPLE_CALLCHAIN) && !(fields & PERF_SAMPLE_STACK_USER);
	counts->cut += chain->count && *vec_last(chain) == (uint64_t)PERF_CONTEXT_USER;
}

/* For the commonest reason; NULL if nothing would mend that. */
static const char *remedy(const struct unwinding *stage)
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
		worst = stage->ends[end] > stage->ends[worst] ? end : worst;
	if (worst == END_OF_COPY && stage->short_captures > stage->ends[worst] / 2)
		return "take fewer samples, so that there is time to copy deep stacks. One of over 4 MiB or a "
		       "quarter of -m, a fiber's, or a signal handler's own needs -fno-omit-frame-pointer";
	if (worst == END_OF_COPY)
		return "build with -fno-omit-frame-pointer, or let BPF copy up to 4 MiB: that takes root, "
		       "Linux 5.17, -g without a size, and an event that is no tracepoint";
	return remedies[worst];
}

void unwinding_warn_of_cuts(const struct source *stage, const struct stack_counts *kept)
{
	const uint64_t *ends = stage_of(stage)->ends;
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
		log_hints(remedy(stage_of(stage)));
}

static struct error *add_to_cache(const struct image *image)
{
	if (image->kind == IMAGE_KERNEL)
		return cache_add_kallsyms();
	return image->bin ? cache_add_binary(image->bin, image->object.path) : NULL;
}

void unwinding_gather_generated_names(struct machine *machine)
{
	machine_images(machine)->keeps_generated_names = true;
}

void unwinding_keep_generated_names(struct machine *machine, struct recording *recording)
{
	generated_code_keep(machine_images(machine), recording);
}

void unwinding_keep_files(struct machine *machine, bool in_cache, struct recording *recording)
{
	struct images *images = machine_images(machine);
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
