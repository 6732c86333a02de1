#include "process/sample_calls.h"

static bool is_mark(uint64_t entry)
{
	return entry >= (uint64_t)PERF_CONTEXT_MAX;
}

/* False if the sample has no user registers that `arch`, which may be NULL, explains. */
static bool sample_state(const struct arch *arch, const struct record *sample,
			 struct sampled_state *out)
{
	const struct sample_regs *sampled = &sample->sample.user_regs;
	if (arch && sampled->abi == PERF_SAMPLE_REGS_ABI_32 && arch->word_size == 8)
		arch = arch->compat;
	uint64_t pc;
	if (!arch || !sample_register(sampled, arch->pc_perf_bit, &pc))
		return false;
	*out = (struct sampled_state){ .arch = arch,
				       .regs.pc = pc,
				       .stack = sample->sample.user_stack,
				       .memory = sample->sample.memory };
	struct registers *regs = &out->regs;
	bool in_user_mode = (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
	uint64_t stale = in_user_mode ? arch->stale_perf_bits : 0;
	for (size_t i = 0; i < arch->reg_count; i++) {
		regs->known[i] = arch->regs[i].name && !(stale >> arch->regs[i].perf_bit & 1) &&
				 sample_register(sampled, arch->regs[i].perf_bit, &regs->values[i]);
		regs->values[i] = low_bits(regs->values[i], arch->word_size * 8U);
	}
	uint8_t vg = arch->vector_length.number;
	if (arch->vector_length.name) /* it is 0 in a thread that has not used such vectors */
		regs->known[vg] =
			sample_register(sampled, vg, &regs->values[vg]) && regs->values[vg];
	return state_register(out, arch->sp, &out->stack_address);
}

/* The addresses from `*index` up to the next mark. */
static struct kernel_chain take_run(struct chain chain, size_t *index)
{
	size_t start = *index, end = start;
	while (end < chain.count && !is_mark(chain.at[end]))
		end++;
	*index = end;
	return (struct kernel_chain){ end > start ? chain.at + start : NULL, end - start };
}

/* On ppc64 the third entry may be whatever was last on the stack there, even a mark. */
static struct kernel_chain take_user_run(const struct arch *arch, struct chain user, size_t *index)
{
	struct kernel_chain run = take_run(user, index);
	if (arch && arch->frame_record.return_in_caller && run.count == 2 && *index < user.count) {
		++*index;
		run.count += 1 + take_run(user, index).count;
	}
	return run;
}

static void add_run(struct calls *calls, struct kernel_chain run, bool without_zeros)
{
	for (size_t i = 0; i < run.count; i++) {
		if (run.at[i] || !i || !without_zeros)
			vec_push(calls, (struct call){ run.at[i], .exact = i == 0 });
	}
}

/* Adds all that precedes the user's part, and returns that part without its mark. */
static struct chain add_kernel_part(struct sample_calls *found, const struct arch *arch,
				    const struct record *sample)
{
	struct chain chain = sample->sample.chain;
	unsigned mode = sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	uint64_t context =
		mode == PERF_RECORD_MISC_KERNEL ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
	for (size_t i = 0; i < chain.count;) {
		if (is_mark(chain.at[i]))
			context = chain.at[i++];
		if (context == PERF_CONTEXT_USER)
			return (struct chain){ chain.at + i, chain.count - i };
		struct kernel_chain run = take_run(chain, &i);
		if (context == CONTEXT_USER_DEFERRED)
			continue; /* a cookie, not an address */
		found->is_foreign |= context != PERF_CONTEXT_KERNEL;
		/* ppc64's kernel puts 0 for the one of its first two callers that it knows is
		 * stale. */
		add_run(&found->calls, run, arch && arch->frame_record.return_in_caller);
	}
	return (struct chain){ 0 };
}

/* While it starts another program or exits, a thread has registers but no user stack. */
static bool lacks_user_stack(const struct record *sample, const struct sampled_state *state,
			     struct chain user, struct code_map *map)
{
	if ((sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL)
		return false;
	const struct perf_event_attr *attr = &sample->event->attr;
	bool chain_says_so = attr->sample_type & PERF_SAMPLE_CALLCHAIN &&
			     !attr->exclude_callchain_user && !user.count;
	return !map->rule_at(map, state->regs.pc) || (!state->stack.size && chain_says_so);
}

static void add_user_chain(struct sample_calls *found, const struct arch *arch,
			   const struct record *sample, struct chain user, struct code_map *map)
{
	size_t index = 0;
	struct kernel_chain run = take_user_run(arch, user, &index);
	uint64_t link = 0;
	if (arch && arch->link != ARCH_NO_REG)
		sample_register(&sample->sample.user_regs, arch->regs[arch->link].perf_bit, &link);
	unwind_kernel_chain(arch, run, link, map, &found->calls);
	while (index < user.count) {
		if (user.at[index] == CONTEXT_INTERPRETED && index + 1 < user.count &&
		    found->calls.count) {
			vec_push(&found->interpreted,
				 (struct interpreted_call){ (uint32_t)found->calls.count - 1,
							    (uint32_t)user.at[index + 1] });
			for (index += 2; index < user.count && !is_mark(user.at[index]); index++)
				vec_push(&found->calls, (struct call){ user.at[index] });
			continue;
		}
		if (user.at[index++] != PERF_CONTEXT_USER)
			return;
		if (index == user.count)
			found->end = END_OF_COPY;
		add_run(&found->calls, take_run(user, &index), false);
	}
}

void sample_calls_find(struct sample_calls *found, const struct arch *arch,
		       const struct record *sample, struct code_map *map, size_t limit)
{
	*found = (struct sample_calls){ .calls = found->calls,
					.interpreted = found->interpreted,
					.end = END_ROOT };
	struct calls *calls = &found->calls;
	calls->count = found->interpreted.count = 0;
	struct chain user = add_kernel_part(found, arch, sample);
	found->kernel_count = MIN(calls->count, limit);

	struct sampled_state state;
	found->unwound = sample->event->attr.sample_type & PERF_SAMPLE_STACK_USER &&
			 !found->is_foreign && sample_state(arch, sample, &state);
	if (!found->unwound)
		add_user_chain(found, arch, sample, user, map);
	else if (!lacks_user_stack(sample, &state, user, map))
		found->end = unwind(&state, take_user_run(arch, user, &(size_t){ 0 }), map,
				    limit - found->kernel_count, calls);
	if (calls->count > limit || (calls->count == limit && found->end != END_ROOT)) {
		calls->count = limit;
		found->end = END_LIMIT;
	}
	while (found->interpreted.count && vec_last(&found->interpreted)->host >= calls->count)
		found->interpreted.count--;
}

void sample_calls_to_chain(const struct sample_calls *found, const struct arch *arch,
			   struct numbers *out)
{
	out->count = 0;
	const struct interpreted_calls *interpreted = &found->interpreted;
	for (size_t i = 0, next = 0; i < found->calls.count; i++) {
		const struct call *call = &found->calls.at[i];
		/* Readers drop a stale entry from the start of ppc64's chains, but not after two
		 * marks. */
		if (i == found->kernel_count && arch->frame_record.return_in_caller)
			vec_push(out, PERF_CONTEXT_USER);
		if (call->exact)
			vec_push(out,
				 i < found->kernel_count ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER);
		vec_push(out, call->address);
		for (; next < interpreted->count && interpreted->at[next].host == i; next++) {
			vec_push(out, CONTEXT_INTERPRETED);
			vec_push(out, interpreted->at[next].line);
		}
	}
	if (stack_end_is_cut(found->end))
		vec_push(out, PERF_CONTEXT_USER);
}

void sample_calls_drop(struct sample_calls *found)
{
	calls_drop(&found->calls);
	interpreted_calls_drop(&found->interpreted);
}
