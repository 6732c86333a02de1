#include "profile/profile.h"

#include "base/clock.h"
#include "profile/profile_scratch.h"

#define BATCH_SIZE 32
#define MOST_POSTPONED 1024 /* samples: mostly enough for kallsyms to be read meanwhile */

struct profile *profile_new(const struct recording *recording, struct machine *machine,
			    const struct profile_options *options)
{
	struct profile *profile = NEW(struct profile);
	*profile = (struct profile){
		.recording = recording,
		.options = *options,
		.frames = { .machine = machine,
			    .by_address = options->by_address,
			    .short_names = options->short_names,
			    .nameless = options->nameless },
		.scratch = NEW(struct profile_scratch),
	};
	interner_add_list(&profile->lists, NULL, 0);
	profile->scratch->narrower = (struct narrower){ options->narrowing, &profile->frames };
	profile->scratch->postpones_kernel = options->may_lag && !options->narrowing.effects;
	if (profile->scratch->postpones_kernel)
		machine_postpone_kernel_names(machine);
	if (options->fields.count)
		profile->scratch->printer = tracepoint_printer_new(recording);
	return profile;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	postponed_list_drop(&profile->scratch->postponed);
	arena_drop(&profile->scratch->postponed_stacks);
	digests_drop(&profile->scratch->digests);
	tracepoint_printer_free(profile->scratch->printer);
	pending_list_drop(&profile->scratch->pending);
	ids_drop(&profile->scratch->expansions);
	ids_drop(&profile->scratch->ids);
	interner_drop(&profile->scratch->syscalls);
	text_drop(&profile->scratch->text);
	narrower_drop(&profile->scratch->narrower);
	part_drop(profile->scratch);
	free(profile->scratch);
	profile_frames_drop(&profile->frames);
	interner_drop(&profile->lists);
	interner_drop(&profile->texts);
	tallies_drop(&profile->tallies);
	event_totals_drop(&profile->totals);
	free(profile);
}

static void find_code(struct profile *profile, const struct record *sample, struct sample_code *out)
{
	const struct profile_options *options = &profile->options;
	struct machine *machine = profile->frames.machine;
	out->expand = inlining_applies(options->inlining, sample->event);
	if (options->max_stack)
		out->stack = machine_stack(machine, sample, options->max_stack);
	else
		out->stack = (struct stack){ 0 };
	out->leaf = machine_leaf(machine, sample);
}

static void find_expansions(struct profile *profile, const struct sample_code *code,
			    struct pending *out)
{
	const struct profile_options *options = &profile->options;
	struct stack stack = code->stack;
	if (!stack.count && (options->leaf_as_stack || options->narrowing.effects))
		stack = (struct stack){ .at = &code->leaf, .count = 1 };
	struct ids *expansions = &profile->scratch->expansions;
	out->first_expansion = expansions->count;
	out->expansion_count = stack.count;
	vec_reserve(expansions, stack.count);
	uint32_t *next = expansions->at + expansions->count;
	expansions->count += stack.count;
	bool expand = code->expand;
	for (size_t i = 0; i < stack.count; i++)
		next[i] = profile_frames_expand(&profile->frames, &stack.at[i], expand);
	out->leaf_expansion = profile_frames_expand(&profile->frames, &code->leaf,
						    expand && options->inlined_leaves);
}

/* Patterns choose among the waits, whatever ended them. */
static bool narrow(struct profile *profile, struct ids *stack, struct tally_key *key)
{
	struct narrowing_rules rules = {
		.keeps_sample = event_is_waker(profile->recording->events.at[key->event]),
		.leaf_may_be_inlined = profile->options.inlined_leaves,
	};
	return narrower_apply(&profile->scratch->narrower, rules, stack, &key->leaf);
}

/* False if the narrowing leaves the sample out. */
static bool set_key_frames(struct profile *profile, const struct pending *sample,
			   struct tally_key *key)
{
	struct ids *ids = &profile->scratch->ids;
	const struct ids *expansions = &profile->scratch->expansions;
	ids->count = 0;
	for (size_t i = 0; i < sample->expansion_count && ids->count <= PROFILE_MAX_DEPTH; i++) {
		struct id_list frames = frames_of_expansion(
			&profile->frames, expansions->at[sample->first_expansion + i]);
		vec_each (frame, &frames)
			vec_push(ids, *frame);
	}
	key->leaf = *frames_of_expansion(&profile->frames, sample->leaf_expansion).at;
	if (profile->options.narrowing.effects && !narrow(profile, ids, key))
		return false;
	if (!sample->code.stack.count && !profile->options.leaf_as_stack)
		ids->count = 0; /* its inlined calls were only for the narrowing to see */
	key->stack =
		interner_add_list(&profile->lists, ids->at, MIN(ids->count, PROFILE_MAX_DEPTH));
	key->cut |= ids->count > PROFILE_MAX_DEPTH;
	return true;
}

/* The sample's expansions must be the last ones. */
static struct digest digest_of(struct ids *expansions, const struct pending *sample)
{
	const struct tally_key *key = &sample->key;
	const uint64_t rest[] = {
		(uintptr_t)key->comm,
		key->time,
		(uint64_t)key->pid << 32 | key->tid,
		(uint64_t)key->cpu << 32 | key->values,
		(uint64_t)sample->leaf_expansion << 32 | key->event,
		(uintptr_t)key->syscall,
		key->state * 4u + key->in_kernel * 2u + key->cut,
	};
	vec_reserve(expansions, 2 * COUNT(rest));
	memcpy(expansions->at + expansions->count, rest, sizeof rest);
	return digest_bytes(expansions->at + sample->first_expansion,
			    sample->expansion_count * sizeof *expansions->at + sizeof rest);
}

static uint32_t find_values(struct profile *profile, const struct record *sample)
{
	struct profile_scratch *scratch = profile->scratch;
	const struct tracepoint *tracepoint = sample->event->tracepoint;
	scratch->ids.count = 0;
	vec_each (counted, &profile->options.fields) {
		scratch->text.count = 0;
		if (counted->event == sample->event && counted->field)
			tracepoint_print_field(scratch->printer, tracepoint, counted->field,
					       sample->sample.raw, &scratch->text);
		else if (counted->event == sample->event)
			tracepoint_print(scratch->printer, tracepoint, sample->sample.raw,
					 &scratch->text);
		vec_push(&scratch->ids, interner_add_text(&profile->texts, &scratch->text));
	}
	return interner_add_list(&profile->lists, scratch->ids.at, scratch->ids.count);
}

void profile_pass_over(struct profile *profile, const struct record *sample)
{
	const struct event *event = sample->event;
	vec_grow_to(&profile->totals, event->index + 1);
	weight_add(&profile->totals.at[event->index], (struct weight){ 1, sample->sample.period });
	if (!profile->first_time || sample->time < profile->first_time)
		profile->first_time = sample->time;
	profile->last_time = MAX(profile->last_time, sample->time);
}

/* The kernel's frames come first. */
static bool touches_kernel(const struct sample_code *code)
{
	return code->leaf.in_kernel || (code->stack.count && code->stack.at->in_kernel);
}

void profile_tally_pending(struct profile *profile)
{
	struct profile_scratch *scratch = profile->scratch;
	if (scratch->whole) {
		part_tally_pending(profile);
		return;
	}
	vec_each (sample, &scratch->pending) {
		bool added;
		struct digests_entry *known =
			digests_insert(&scratch->digests, sample->digest, &added);
		if (added && set_key_frames(profile, sample, &sample->key)) {
			known->value = (uint32_t)profile->tallies.count;
			vec_push(&profile->tallies, (struct tally){ .key = sample->key });
		} else if (added) {
			known->value = PROFILE_NO_TALLY;
		}
		sample->tally = known->value;
		if (sample->links)
			vec_push(sample->links, sample->tally);
		if (sample->tally != PROFILE_NO_TALLY)
			__builtin_prefetch(&profile->tallies.at[sample->tally].weight);
	}
	vec_each (sample, &scratch->pending) {
		scratch->latest_tally = sample->tally;
		if (sample->tally != PROFILE_NO_TALLY)
			profile_count_in(profile, sample->tally, sample->period);
		else
			profile->cut_stacks += sample->key.cut; /* that may be why it is left out */
	}
	scratch->pending.count = scratch->expansions.count = 0;
}

static void postpone(struct profile *profile, const struct pending *sample)
{
	struct profile_scratch *scratch = profile->scratch;
	profile_tally_pending(profile);
	if (scratch->whole) {
		profile_news_add(scratch->news, sample, false);
		return;
	}
	struct sample_code code = sample->code;
	code.stack.at = ARENA_COPY(&scratch->postponed_stacks, code.stack.at, code.stack.count);
	vec_push(&scratch->postponed, (struct postponed){ code, profile->tallies.count });
	vec_push(&profile->tallies, (struct tally){ .key = sample->key });
	profile_count_in(profile, (uint32_t)profile->tallies.count - 1, sample->period);
	if (scratch->postponed.count == MOST_POSTPONED)
		profile_catch_up(profile);
}

void profile_catch_up(struct profile *profile)
{
	struct profile_scratch *scratch = profile->scratch;
	profile_tally_pending(profile);
	machine_name_kernel(profile->frames.machine);
	scratch->postpones_kernel = false;
	vec_each (sample, &scratch->postponed) {
		struct tally_key *key = &profile->tallies.at[sample->tally].key;
		struct pending expanded = { .code = sample->code };
		find_expansions(profile, &sample->code, &expanded);
		profile->cut_stacks -= key->cut;
		set_key_frames(profile, &expanded, key);
		profile->cut_stacks += key->cut;
		scratch->expansions.count = 0;
	}
	postponed_list_drop(&scratch->postponed);
	arena_drop(&scratch->postponed_stacks);
}

static void find_key(struct profile *profile, const struct record *sample, struct tally_key *key)
{
	const struct profile_options *options = &profile->options;
	*key = (struct tally_key){ .event = (uint32_t)sample->event->index };
	key->comm = machine_comm(profile->frames.machine, sample->tid);
	key->in_kernel = (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	if (options->time_step)
		key->time = sample->time - sample->time % options->time_step;
	if (options->by_thread) {
		key->pid = sample->pid;
		key->tid = sample->tid;
	}
	if (options->by_cpu)
		key->cpu = sample->cpu;
	if (options->fields.count && sample->event->tracepoint)
		key->values = find_values(profile, sample);
}

const char *profile_own_syscall(struct profile *profile, const char *name)
{
	struct interner *syscalls = &profile->scratch->syscalls;
	return name ? interner_string(syscalls, interner_add_string(syscalls, name)) : NULL;
}

static void set_key_state(struct profile *profile, const struct record *sample,
			  struct tally_key *key)
{
	struct profile_scratch *scratch = profile->scratch;
	struct wall_sample wall;
	if (!wall_sample_decode(profile->recording, sample, &wall))
		return;
	scratch->text.count = 0;
	text_add_name(&scratch->text, wall.syscall);
	key->syscall = profile_own_syscall(profile, text_string(&scratch->text));
	key->state = (uint8_t)wall.state;
}

void profile_add_pending(struct profile *profile, struct pending *sample)
{
	struct profile_scratch *scratch = profile->scratch;
	struct stack stack = sample->code.stack;
	if (touches_kernel(&sample->code) &&
	    (scratch->whole ?: profile)->scratch->postpones_kernel) {
		postpone(profile, sample);
		return;
	}
	find_expansions(profile, &sample->code, sample);
	sample->digest = digest_of(&scratch->expansions, sample);
	digests_prefetch(&scratch->digests, sample->digest);
	if (scratch->whole && stack.count) {
		struct pending_frames *kept = &scratch->pending_frames;
		vec_reserve(kept, stack.count);
		memcpy(kept->at + kept->count, stack.at, stack.count * sizeof *stack.at);
		kept->count += stack.count;
	}
	if (++scratch->pending.count == BATCH_SIZE || !profile->options.may_lag)
		profile_tally_pending(profile);
}

void profile_add(struct profile *profile, const struct record *sample)
{
	struct pending *pending = profile_next_pending(profile);
	find_code(profile, sample, &pending->code);
	find_key(profile, sample, &pending->key);
	pending->key.cut = pending->code.stack.cut;
	set_key_state(profile, sample, &pending->key);
	pending->period = sample->sample.period;
	pending->links = NULL;
	profile_pass_over(profile, sample);
	profile_add_pending(profile, pending);
}

uint32_t profile_latest_tally(struct profile *profile)
{
	profile_tally_pending(profile);
	return profile->scratch->latest_tally;
}

void profile_forget_samples(struct profile *profile)
{
	digests_drop(&profile->scratch->digests);
}

const char *profile_value(const struct profile *profile, const struct tally *tally, size_t field)
{
	struct id_list values = interner_list(&profile->lists, tally->key.values);
	return field < values.count ? interner_string(&profile->texts, values.at[field]) : "";
}

uint64_t profile_wall_start(const struct profile *profile)
{
	const struct recording *recording = profile->recording;
	const struct clock_reference *reference = &recording->clock_reference;
	if (reference->wall_ns)
		return reference->wall_ns + profile->first_time - reference->clock_ns;
	uint64_t written = (uint64_t)recording->storage.modified * NS_PER_S;
	return written - MIN(written, profile->last_time - profile->first_time);
}
