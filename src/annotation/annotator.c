#include "annotation/annotator_state.h"

DEFINE_NUMBER_TABLE(lines_by_key, struct annotated_line *)
DEFINE_NUMBER_TABLE(seen_files, bool)
DEFINE_NUMBER_TABLE(number_map, uint64_t)

/* One annotation in the making. */
struct annotating {
	struct annotator *annotator;
	const struct profile *profile;
	struct holder_list holders;
	struct strings inlined_names; /* empty unless the function is inlined */
	struct annotated_instructions decoded;
	struct lines_by_key lines;
	struct seen_files files;
	struct number_map instructions_by_place, callee_periods;
	struct annotation *out;
};

static void annotating_drop(struct annotating *work)
{
	holder_list_drop(&work->holders);
	strings_drop(&work->inlined_names);
	annotated_instructions_drop(&work->decoded);
	lines_by_key_drop(&work->lines);
	seen_files_drop(&work->files);
	number_map_drop(&work->instructions_by_place);
	number_map_drop(&work->callee_periods);
}

struct annotator *annotator_new(const struct annotator_options *options)
{
	struct annotator *annotator = NEW(struct annotator);
	*annotator = (struct annotator){ .options = *options, .sources.map = options->source_map };
	return annotator;
}

void annotator_free(struct annotator *annotator)
{
	if (!annotator)
		return;
	holders_drop(&annotator->holders);
	source_files_drop(&annotator->sources);
	table_each (entry, &annotator->disassemblers)
		disassembler_free(entry->value);
	disassemblers_drop(&annotator->disassemblers);
	demangled_names_drop(&annotator->names);
	inlined_functions_drop(&annotator->inlined);
	arena_drop(&annotator->arena);
	free(annotator);
}

void annotator_use(struct annotator *annotator, const struct ranking *ranking)
{
	annotator->sources.recorded = ranking->profile->recording->storage.modified;
	holders_drop(&annotator->holders);
	holders_build(ranking, !annotator->options.no_stacks, &annotator->holders);
}

const struct profile_function *annotator_inlined(struct annotator *annotator,
						 const struct object *object, const char *name)
{
	uint64_t key = hash_pair(object->index, hash_string(name));
	const struct profile_function **known =
		&inlined_functions_insert(&annotator->inlined, key, NULL)->value;
	struct profile_function function = { .name = name, .object = object, .inlined = true };
	return *known = *known ?: ARENA_COPY(&annotator->arena, &function, 1);
}

static struct annotated_line *line_of(struct annotating *work, const struct mapped_code *code,
				      uint64_t address, const struct source_frame *frame,
				      const char *inlined)
{
	if (!frame->file || !frame->line || work->annotator->options.no_lines)
		return NULL;
	const struct source_file *file =
		source_files_get(&work->annotator->sources, frame->file, code, address);
	bool added;
	seen_files_insert(&work->files, (uintptr_t)file, &added);
	if (added)
		vec_push(&work->out->files, file);
	struct annotated_line **line =
		&lines_by_key_insert(&work->lines, hash_pair((uintptr_t)file, frame->line), &added)
			 ->value;
	if (added) {
		struct annotated_line made = { file, frame->line, inlined };
		*line = ARENA_COPY(&work->out->arena, &made, 1);
	}
	if (!inlined)
		(*line)->inlined = NULL;
	return *line;
}

/* Gives it the levels of `source` from the annotated function in. False if that is not one. */
static bool add_steps(struct annotating *work, const struct mapped_code *code,
		      struct source_frames source, struct annotated_instruction *instruction)
{
	size_t count = source.count;
	if (work->inlined_names.count) {
		count -= count > 0;
		while (count &&
		       !(source.at[count - 1].function &&
			 strings_contain(&work->inlined_names, source.at[count - 1].function)))
			count--;
		if (!count)
			return false;
	}
	struct source_step *steps = ARENA_ARRAY(&work->out->arena, struct source_step, count);
	for (size_t i = 0; i < count; i++) {
		const struct source_frame *frame = &source.at[count - 1 - i];
		steps[i].inlined = !i ? NULL : frame->function ?: "[unknown]";
		steps[i].line = line_of(work, code, instruction->address, frame, steps[i].inlined);
	}
	instruction->steps = steps;
	instruction->step_count = count;
	return true;
}

static void map_place(struct annotating *work, const struct place *place, size_t index)
{
	number_map_insert(&work->instructions_by_place, place->index, NULL)->value = index;
}

static void add_code(struct annotating *work, const struct held_code *held)
{
	const struct mapped_code *code = &held->code;
	const struct profile_frame *frame = held->holder->frames.at[0];
	const char *name = frame->place->symbol ?: frame->function->name ?: "[unknown]";
	struct annotated_instructions *all = &work->out->instructions;
	size_t first = all->count;
	work->decoded.count = 0;
	annotator_decode(work->annotator, held, &work->out->arena, &work->decoded);
	vec_each (instruction, &work->decoded) {
		struct source_frames source = { 0 };
		if (code->inlines)
			source = inlines_at(code->inlines, instruction->address, name, true);
		if (!add_steps(work, code, source, instruction))
			continue;
		if (all->count == first)
			instruction->starts = name;
		else
			instruction->follows_gap =
				vec_last(all)->address != instruction[-1].address;
		vec_push(all, *instruction);
	}
	if (all->count == first)
		return;
	struct annotated_instructions added = { all->at + first, all->count - first };
	vec_each (sampled, &held->holder->frames) {
		const struct place *place = (*sampled)->place;
		uint64_t address;
		const struct annotated_instruction *instruction =
			place_file_address(work->profile->frames.machine, place, &address)
				? instruction_holding(&added, address)
				: NULL;
		if (instruction)
			map_place(work, place, (size_t)(instruction - all->at));
	}
}

/* Without machine code, as in a script, each place with samples stands for an instruction. */
static void add_places(struct annotating *work, const struct holder *holder)
{
	struct annotation *out = work->out;
	vec_each (frame, &holder->frames) {
		const struct place *place = (*frame)->place;
		if (number_map_find(&work->instructions_by_place, place->index))
			continue;
		struct logical_frames lines = profile_frame_lines(&work->profile->frames, *frame);
		struct source_frame *levels =
			ARENA_ARRAY(&out->arena, struct source_frame, lines.count);
		for (size_t i = 0; i < lines.count; i++)
			levels[i] = (struct source_frame){ lines.at[i].function, lines.at[i].file,
							   lines.at[i].line };
		struct annotated_instruction made = { .address = place->address };
		if (!add_steps(work, &(struct mapped_code){ 0 },
			       (struct source_frames){ levels, lines.count }, &made))
			continue;
		map_place(work, place, out->instructions.count);
		vec_push(&out->instructions, made);
	}
}

static int compare_code(const struct held_code *a, const struct held_code *b)
{
	return COMPARE(a->code.address, b->code.address);
}

DEFINE_VEC(held_codes, struct held_code)
DEFINE_SORT(sort_code, struct held_code, compare_code)

static struct error *add_all_code(struct annotating *work)
{
	AUTO(held_codes) all = { 0 };
	bool with_debug_info = !work->annotator->options.no_lines || work->inlined_names.count;
	vec_each (holder, &work->holders) {
		struct held_code held = { *holder };
		TRY(mapped_code_at(work->profile->frames.machine, (*holder)->frames.at[0]->place,
				   with_debug_info, &held.code));
		vec_push(&all, held);
	}
	sort_code(all.at, all.count);
	vec_each (held, &all)
		add_code(work, held);
	label_jumps(&work->out->instructions);
	return NULL;
}

static void warm(struct heat *heat, const struct tally *tally, bool is_self)
{
	if (is_self)
		weight_add(&heat->self, tally->weight);
	if (heat->last_tally != tally)
		weight_add(&heat->children, tally->weight);
	heat->last_tally = tally;
}

/* A callee that the instruction names has no period, and stays. */
static void count_callee(struct annotating *work, const struct tally *tally, uint64_t index,
			 const struct profile_function *callee)
{
	struct annotated_instruction *call = &work->out->instructions.at[index];
	uint64_t *period =
		&number_map_insert(&work->callee_periods, index << 32 | callee->id, NULL)->value;
	*period += tally->weight.period;
	if ((!call->callee || call->callee_period) && *period > call->callee_period) {
		call->callee = callee;
		call->callee_period = *period;
	}
}

static void count_frame(struct annotating *work, const struct tally *tally,
			const struct profile_frame *frame, bool is_self,
			const struct profile_function *callee)
{
	const uint64_t *index = number_map_find(&work->instructions_by_place, frame->place->index);
	if (!index)
		return;
	struct annotated_instruction *instruction = &work->out->instructions.at[*index];
	if (callee && instruction->heat.last_tally != tally)
		count_callee(work, tally, *index, callee);
	warm(&work->out->heat, tally, is_self);
	warm(&instruction->heat, tally, is_self);
	for (size_t i = 0; i < instruction->step_count; i++) {
		struct annotated_line *line = instruction->steps[i].line;
		if (line)
			warm(&line->heat, tally, is_self && i + 1 == instruction->step_count);
	}
}

static void count_tallies(struct annotating *work)
{
	const struct profile *profile = work->profile;
	AUTO(numbers) tallies = { 0 };
	vec_each (holder, &work->holders) {
		vec_each (index, &(*holder)->tallies)
			vec_push(&tallies, *index);
	}
	numbers_sort_unique(&tallies);
	vec_each (index, &tallies) {
		const struct tally *tally = &profile->tallies.at[*index];
		count_frame(work, tally, profile_frame(profile, tally->key.leaf), true, NULL);
		if (!work->out->has_stacks)
			continue;
		const struct profile_function *callee = NULL;
		struct id_list stack = profile_stack(profile, tally);
		vec_each (id, &stack) {
			const struct profile_frame *frame = profile_frame(profile, *id);
			count_frame(work, tally, frame, false, callee);
			callee = frame->function->inlined ? callee : frame->function;
		}
	}
}

static void find_callees_of_lines(struct annotating *work,
				  const struct annotated_instruction *instruction)
{
	uint64_t period = instruction->heat.children.period;
	for (size_t i = 0; i < instruction->step_count; i++) {
		struct annotated_line *line = instruction->steps[i].line;
		if (!line || (line->callee && period <= line->callee_period))
			continue;
		const struct profile_function *callee = instruction->callee;
		if (period && i + 1 < instruction->step_count)
			callee = annotator_inlined(work->annotator, work->out->function->object,
						   instruction->steps[i + 1].inlined);
		if (callee) {
			line->callee = callee;
			line->callee_period = period;
		}
	}
}

struct placed_line {
	struct annotated_line *line;
	bool in_own_file;
};

static int compare_lines(const struct placed_line *a, const struct placed_line *b)
{
	return COMPARE(b->in_own_file, a->in_own_file)
		       ?: strcmp(a->line->file->path, b->line->file->path)
		       ?: COMPARE(a->line->number, b->line->number);
}

DEFINE_VEC(placed_lines, struct placed_line)
DEFINE_SORT(sort_lines, struct placed_line, compare_lines)

static void list_lines(struct annotating *work)
{
	struct annotation *out = work->out;
	const struct source_file *own_file = NULL;
	vec_each (instruction, &out->instructions) {
		find_callees_of_lines(work, instruction);
		if (!own_file && instruction->step_count && instruction->steps->line)
			own_file = instruction->steps->line->file;
	}
	AUTO(placed_lines) lines = { 0 };
	table_each (entry, &work->lines) {
		struct annotated_line *line = entry->value;
		if (line->heat.last_tally)
			vec_push(&lines, (struct placed_line){ line, line->file == own_file });
	}
	sort_lines(lines.at, lines.count);
	vec_each (placed, &lines)
		vec_push(&out->lines, placed->line);
}

struct error *annotator_make(struct annotator *annotator, const struct profile_function *function,
			     struct annotation *out)
{
	const struct ranking *ranking = annotator->holders.ranking;
	*out = (struct annotation){ .function = function,
				    .event = ranking->group.at[0],
				    .whole = *ranking->totals,
				    .has_stacks = annotator->holders.has_stacks };
	AUTO(annotating) work = { .annotator = annotator, .profile = ranking->profile, .out = out };
	holders_of(&annotator->holders, function, &work.holders, &work.inlined_names);
	if (!work.holders.count)
		return error_new(ERR_NOT_FOUND, "it has no samples");
	out->no_code = add_all_code(&work);
	for (size_t i = 0; out->no_code && i < work.holders.count; i++)
		add_places(&work, work.holders.at[i]);
	count_tallies(&work);
	list_lines(&work);
	return out->lines.count ? NULL : TAKE(out->no_code);
}
