#include "backend/bpf/programs.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>

#include "base/file.h"
#include "base/log.h"
#include "base/table.h"

#define MOST_FUNCTIONS 256 /* that the kernel allows in a program */
#define ENOUGH_INSTRUCTIONS 50000
#define MOST_VALUE_BYTES (UINT32_C(768) << 10) /* so that a record fits the queue */

/* Each thread that sleeps or is preempted in the program holds a workspace. */
#define MOST_WORKSPACES 512
#define WORKSPACES_SIZE (UINT32_C(8) << 20)
#define FEWEST_SPARE_WORKSPACES 16

DEFINE_TABLE(function_numbers, struct digest, uint32_t, hash_digest, equal_digests)
DEFINE_VEC(action_entries, struct action_entry)
DEFINE_VEC(site_entries, struct site_entry)

/* The next action that no program has yet. */
struct progress_mark {
	size_t site, action;
};

struct builder {
	const struct program_setup *setup;
	enum site_class class;
	struct emitter emitter;
	struct codes functions;
	struct function_numbers numbers;
	size_t instruction_count;
	struct action_entries actions;
	struct numbers keys;
	struct site_entries sites; /* one for each key */
	bool has_stacks;
	int maps[MAP_COUNT];
};

static void builder_drop(struct builder *builder)
{
	emitter_drop(&builder->emitter);
	vec_each (code, &builder->functions)
		code_drop(code);
	codes_drop(&builder->functions);
	function_numbers_drop(&builder->numbers);
	action_entries_drop(&builder->actions);
	numbers_drop(&builder->keys);
	site_entries_drop(&builder->sites);
	for (int map = MAP_SITES; map < MAP_COUNT; map++)
		fd_drop(&builder->maps[map]);
}

static struct error *find_function(struct builder *builder, const struct action *action,
				   uint32_t *out)
{
	AUTO(code) code = { 0 };
	emit_action(&builder->emitter, action, &code);
	if (builder->emitter.error)
		return TAKE(builder->emitter.error);
	if (code.is_too_large)
		return error_hint(error_new(ERR_LIMIT, "%s asks for more than a BPF program can do",
					    action->probe->name),
				  "name fewer values, or lower --depth");
	const struct bpf_instructions *instructions = &code.instructions;
	bool is_new;
	struct function_numbers_entry *entry = function_numbers_insert(
		&builder->numbers,
		digest_bytes(instructions->at, instructions->count * sizeof *instructions->at),
		&is_new);
	if (is_new) {
		entry->value = (uint32_t)builder->functions.count;
		builder->instruction_count += instructions->count;
		vec_push(&builder->functions, code);
		code = (struct code){ 0 };
	}
	*out = entry->value;
	return NULL;
}

static struct error *add_action(struct builder *builder, struct action *action)
{
	struct actions *sent = builder->setup->sent_actions;
	bool carries_call = action->kind == ACTION_ENTRY || action->kind == ACTION_HAND_OVER;
	struct action_entry entry = {
		.id = (uint32_t)sent->count,
		.call = action->call ? (uint32_t)action->call->index : 0,
		.flags = (action->display ? ACTION_IS_SHOWN : 0U) |
			 (action->with_stack ? ACTION_HAS_STACK : 0U) |
			 (action->call && carries_call ? ACTION_CARRIES_CALL : 0U),
		.probe = action->probe->index,
	};
	if (action->kind == ACTION_ENTRY && emitter_holds(&builder->emitter, action->call))
		entry.flags |= ACTION_MAY_BE_HELD;
	TRY(find_function(builder, action, &entry.function));
	builder->has_stacks |= action->with_stack;
	vec_push(sent, action);
	vec_push(&builder->actions, entry);
	return NULL;
}

static bool is_full(const struct builder *builder)
{
	return builder->functions.count == MOST_FUNCTIONS ||
	       builder->instruction_count >= ENOUGH_INSTRUCTIONS;
}

static struct error *add_sites(struct builder *builder, const struct placed_sites *sites,
			       struct progress_mark *next)
{
	while (next->site < sites->count && !is_full(builder)) {
		const struct placed_site *site = &sites->at[next->site];
		const struct actions *actions = &site->breakpoint->actions;
		struct site_entry entry = { builder->class == WATCHED_SITES
						    ? site->in_kernel_as - site->bias
						    : site->breakpoint->placed_at,
					    builder->actions.count * sizeof(struct action_entry) };
		do
			TRY(add_action(builder, actions->at[next->action++]));
		while (next->action < actions->count && !is_full(builder));
		vec_last(&builder->actions)->flags |= ACTION_IS_LAST;
		dispatch_site_keys(builder->class, site->in_kernel_as, &builder->keys);
		while (builder->sites.count < builder->keys.count)
			vec_push(&builder->sites, entry);
		if (next->action == actions->count)
			*next = (struct progress_mark){ next->site + 1 };
	}
	return NULL;
}

/* A power of two. */
static uint32_t count_workspaces(const struct emitter *emitter)
{
	uint32_t cpus = (uint32_t)MAX(libbpf_num_possible_cpus(), 1), count = 1;
	uint32_t spare = MIN(MOST_WORKSPACES, WORKSPACES_SIZE / emitter_workspace_size(emitter));
	uint32_t wanted =
		emitter->in_kernel ? cpus : MAX(spare / 2, cpus + FEWEST_SPARE_WORKSPACES);
	while (count < wanted)
		count *= 2;
	return count;
}

static struct error *fill_maps(struct builder *builder)
{
	uint32_t count = (uint32_t)builder->keys.count;
	int failure = bpf_map_update_elem(builder->maps[MAP_CONSTANTS], &(uint32_t){ 0 },
					  builder->emitter.constants.at, BPF_ANY)
			      ?: bpf_map_update_batch(builder->maps[MAP_SITES], builder->keys.at,
						      builder->sites.at, &count, NULL);
	return failure ? error_errno(-failure, "cannot fill a BPF map") : NULL;
}

static struct error *make_maps(struct builder *builder, uint32_t workspace_count)
{
	struct text *constants = &builder->emitter.constants;
	/* The verifier must find room for a whole token or entry at any offset. */
	vec_grow_to(constants, constants->count + sizeof(struct glob_token));
	const struct map_shape shapes[MAP_COUNT] = {
		[MAP_SITES] = { "sonde_sites", BPF_MAP_TYPE_HASH, sizeof(uint64_t),
				sizeof(struct site_entry), (uint32_t)builder->keys.count },
		[MAP_CONSTANTS] = { "sonde_constants", BPF_MAP_TYPE_ARRAY, sizeof(uint32_t),
				    (uint32_t)constants->count, 1 },
		[MAP_WORKSPACES] = { "sonde_work", BPF_MAP_TYPE_ARRAY, sizeof(uint32_t),
				     emitter_workspace_size(&builder->emitter), workspace_count },
	};
	const struct program_setup *setup = builder->setup;
	memcpy(builder->maps, setup->session_maps, sizeof setup->session_maps);
	memcpy(builder->maps, setup->hit_maps[builder->emitter.in_kernel ? KERNEL_HITS : USER_HITS],
	       sizeof *setup->hit_maps);
	for (int map = MAP_SITES; map < MAP_COUNT; map++)
		TRY(loader_make_map(shapes[map], &builder->maps[map]));
	return fill_maps(builder);
}

static struct error *finish(struct builder *builder, int *out)
{
	struct emitter *emitter = &builder->emitter;
	struct dispatch_options options = builder->setup->dispatch;
	if (builder->has_stacks)
		emitter->texts_end = MAX(emitter->texts_end,
					 emitter->texts_start + dispatch_stack_room(&options));
	else
		options.stack = (struct stack_request){ STACK_NONE };
	uint32_t first_action = emitter_add_constant(
		emitter, builder->actions.at, builder->actions.count * sizeof *builder->actions.at);
	vec_each (site, &builder->sites)
		site->actions += first_action;

	uint32_t workspace_count = count_workspaces(emitter);
	emit_routines(emitter, builder->setup->call_state_size, options.ring_size,
		      builder->functions.at);
	if (emitter->counting->is_used)
		emit_tallying(emitter, options.ring_size, builder->functions.at);
	emit_dispatch(emitter, &options, builder->class, workspace_count, &builder->functions);
	TRY(kernel_types_check(emitter->kernel->types));
	TRY(make_maps(builder, workspace_count));
	log_debug("a BPF program does %zu actions in %zu functions of %zu instructions",
		  builder->actions.count, builder->numbers.count, builder->instruction_count);
	return loader_load(
		&(struct program_parts){
			emitter->at_watchpoint ? BPF_PROG_TYPE_PERF_EVENT : BPF_PROG_TYPE_KPROBE,
			!emitter->in_kernel && !emitter->at_watchpoint, builder->functions.at,
			builder->functions.count, builder->maps, emitter_workspace_size(emitter) },
		out);
}

static uint32_t find_values_limit(const struct program_setup *setup,
				  const struct placed_sites *sites)
{
	uint32_t limit = MIN(MOST_VALUE_BYTES, setup->dispatch.ring_size / 2), size = 0;
	vec_each (site, sites) {
		vec_each (action, &site->breakpoint->actions) {
			uint32_t own = needs_size(&(*action)->needs, limit);
			const struct counted_action *counted =
				counting_of(setup->counting, *action);
			size = MAX(size, own);
			size = MAX(size, counted ? count_record_size(counted) : 0);
		}
	}
	return (uint32_t)sizeof(struct workspace) + ROUND_UP(size, 8);
}

struct error *programs_load(const struct program_setup *setup, enum site_class class,
			    const struct placed_sites *sites, struct descriptors *out)
{
	uint32_t values_limit = find_values_limit(setup, sites);
	for (struct progress_mark next = { 0 }; next.site < sites->count;) {
		AUTO(builder) builder = { setup, class,
					  .emitter = { &setup->kernel, class >= KERNEL_SITES,
						       values_limit,
						       values_limit + LONGEST_ACCESS } };
		builder.emitter.held_calls = setup->held_calls;
		builder.emitter.counting = setup->counting;
		builder.emitter.at_watchpoint = class == WATCHED_SITES;
		memset(builder.maps, -1, sizeof builder.maps);
		vec_grow_to(&builder.functions, FIRST_ACTION_FUNCTION);
		int program;
		TRY(add_sites(&builder, sites, &next));
		TRY(finish(&builder, &program));
		vec_push(out, program);
	}
	return NULL;
}
