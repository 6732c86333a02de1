#include "process/unwinder.h"

static uint64_t gap_size(const struct stack_gap *gap)
{
	return gap->to - gap->from;
}

/* Where there are too many, the smallest goes. */
static void add_gap(struct stack_gaps *gaps, size_t *count, struct stack_gap gap)
{
	if (*count == MOST_STACK_GAPS) {
		struct stack_gap *smallest = gaps->at, *last = &gaps->at[MOST_STACK_GAPS - 1];
		for (struct stack_gap *each = gaps->at; each <= last; each++)
			smallest = gap_size(each) < gap_size(smallest) ? each : smallest;
		if (gap_size(&gap) <= gap_size(smallest))
			return;
		memmove(smallest, smallest + 1, (size_t)(last - smallest) * sizeof gap);
		--*count;
	}
	gaps->at[(*count)++] = gap;
}

/* A thread's large frames mostly outlast many samples, which then need not copy them. Nor need they
 * copy what lies past its root, such as its thread-local variables. */
static void tell_gaps(struct unwinder *unwinder, const struct record *sample,
		      const struct sample_calls *found)
{
	struct told_gaps *told = &unwinder->told[sample->tid % COUNT(unwinder->told)];
	if (told->tid != sample->tid)
		*told = (struct told_gaps){ .tid = sample->tid };
	bool takes_back = told->ends_at_root && found->end == END_OF_COPY;
	told->has_false_root |= takes_back;
	struct thread_memory *memory = sample->sample.memory;
	struct stack_gaps gaps = { 0 };
	size_t count = 0;
	vec_each (call, &found->calls) {
		if (!call->hollow_slot || (!call->frame_size && told->has_false_root))
			continue;
		uint64_t end = call->frame_size ? call->sp + call->frame_size : UINT64_MAX;
		struct stack_gap gap = { .from = ROUND_UP(call->sp + HOLLOW_FRAME_WALL, 8),
					 .to = (end - HOLLOW_FRAME_WALL) & ~UINT64_C(7),
					 .slot = call->sp + (uint64_t)call->hollow_slot };
		if (thread_memory_read(memory, arch_host(), gap.slot, sizeof(uint64_t),
				       &gap.return_address))
			add_gap(&gaps, &count, gap);
	}
	if (!count && !takes_back)
		return;
	uint64_t hash = hash_bytes(&gaps, sizeof gaps);
	if (hash == told->hash)
		return;
	told->hash = hash;
	told->ends_at_root = count && gaps.at[count - 1].to > INT64_MAX;
	capture_guide_set_gaps(machine_images(unwinder->machine)->options.guide, sample->tid,
			       &gaps);
}

void unwinder_change(struct unwinder *unwinder, const struct frozen_spaces *spaces,
		     struct record *sample)
{
	const struct unwinding_rule *rule = &unwinder->rules[sample->event->index];
	struct images *images = machine_images(unwinder->machine);
	struct sample *fields = &sample->sample;
	captured_memory_open(&unwinder->captured, fields);
	const struct sample_calls *found =
		machine_calls(unwinder->machine, spaces, sample, rule->max_stack ?: SIZE_MAX);
	if (!rule->unwind)
		return;
	unwinder->ends.of_kind[found->end]++;
	if (found->is_early)
		found->lacking->early_stacks++;
	else if (found->lacking)
		found->lacking->lacked_python_frames = true;
	if (fields->memory && !thread_memory_is_whole(fields->memory)) {
		tell_gaps(unwinder, sample, found);
		unwinder->ends.short_captures += found->end == END_OF_COPY;
	}
	sample_calls_to_chain(found, images->recording->arch, &unwinder->chain);
	fields->chain = (struct chain){ unwinder->chain.at, unwinder->chain.count };
	fields->user_regs = (struct sample_regs){ 0 };
	fields->memory = NULL;
	fields->user_stack = fields->capture = sample->bytes = (struct bytes){ 0 };
}

void unwinder_drop(struct unwinder *unwinder)
{
	captured_memory_drop(&unwinder->captured);
	numbers_drop(&unwinder->chain);
}
