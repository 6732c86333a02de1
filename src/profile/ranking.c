#include "profile/ranking.h"

/* A row's key has two parts, each numbered: what holds for the sample, and for the frame. */
DEFINE_NUMBER_TABLE(row_indexes, uint32_t)

enum { PART_UNKNOWN, PART_FILTERED_OUT, FIRST_PART };

struct frame_note {
	uint32_t frame_part;
	uint32_t sample_part, row; /* as last found */
};

DEFINE_VEC(frame_notes, struct frame_note)

struct builder {
	struct ranking *ranking;
	struct interner parts;
	struct frame_notes notes; /* by frame */
	struct row_indexes row_indexes;
	struct text text;
	/* The tally being added. */
	const struct tally *tally;
	struct id_list stack;
	size_t tally_index, member;
	uint32_t sample_part;
};

static void builder_drop(struct builder *builder)
{
	interner_drop(&builder->parts);
	frame_notes_drop(&builder->notes);
	row_indexes_drop(&builder->row_indexes);
	text_drop(&builder->text);
}

bool ranking_has_column(const struct ranking *ranking, const struct column *column)
{
	vec_each (event, &ranking->group) {
		if (!column->event || column->event == *event)
			return true;
	}
	return false;
}

static bool passes(const struct row_filter *filter, const struct profile_function *function)
{
	const struct object *object = function->object;
	if (object_in_kernel(object) ? filter->hide_kernel : filter->hide_user)
		return false;
	if (filter->object && filter->object != object)
		return false;
	if (filter->dsos.count && !strings_contain(&filter->dsos, object->short_name) &&
	    !strings_contain(&filter->dsos, object->path))
		return false;
	if (!function->name)
		return !filter->hide_unresolved && !filter->symbols.count && !filter->symbol_part;
	if (function->has_made_up_name && filter->hide_unresolved)
		return false;
	return (!filter->symbols.count || strings_contain(&filter->symbols, function->name)) &&
	       (!filter->symbol_part || strstr(function->name, filter->symbol_part));
}

static uint32_t number_part(struct builder *builder, const struct profile_frame *frame,
			    bool of_frame)
{
	const struct ranking *ranking = builder->ranking;
	struct text *text = &builder->text;
	text->count = 0;
	vec_each (column, &ranking->options.columns->list) {
		if (!column_is_key(column) || column_varies_by_frame(column) != of_frame)
			continue;
		if (column->kind == COLUMN_SYMBOL) /* namesakes are not one function */
			text_add_bytes(text, &frame->function->id, sizeof frame->function->id);
		else
			column_add_text(column, ranking->profile, builder->tally, frame, text);
		text_add_char(text, '\0');
	}
	return FIRST_PART + interner_add_text(&builder->parts, text);
}

static void add_row(struct builder *builder, const struct profile_frame *frame)
{
	struct ranking *ranking = builder->ranking;
	const struct column_list *columns = &ranking->options.columns->list;
	struct row row = {
		.cells = ARENA_ARRAY(&ranking->arena, const char *, columns->count),
		.figures = ARENA_ARRAY(&ranking->arena, struct figures, ranking->group.count),
		.tally = builder->tally,
		.frame = frame,
		.ranking = ranking,
	};
	for (size_t i = 0; i < columns->count; i++) {
		const struct column *column = &columns->at[i];
		if (!column_is_key(column) || !ranking_has_column(ranking, column))
			continue;
		builder->text.count = 0;
		column_add_text(column, ranking->profile, builder->tally, frame, &builder->text);
		row.cells[i] = interner_string(&ranking->cells,
					       interner_add_text(&ranking->cells, &builder->text));
	}
	vec_push(&ranking->rows, row);
}

/* NULL if the frame is filtered out. */
static struct row *find_row(struct builder *builder, uint32_t frame_id)
{
	struct ranking *ranking = builder->ranking;
	struct frame_note *note = &builder->notes.at[frame_id];
	if (note->sample_part == builder->sample_part)
		return &ranking->rows.at[note->row];
	const struct profile_frame *frame = profile_frame(ranking->profile, frame_id);
	uint32_t *part = &note->frame_part;
	if (*part == PART_UNKNOWN)
		*part = passes(&ranking->options.filter, frame->function)
				? number_part(builder, frame, true)
				: PART_FILTERED_OUT;
	if (*part == PART_FILTERED_OUT)
		return NULL;
	bool added;
	struct row_indexes_entry *entry = row_indexes_insert(
		&builder->row_indexes, (uint64_t)builder->sample_part << 32 | *part, &added);
	if (added) {
		entry->value = (uint32_t)ranking->rows.count;
		add_row(builder, frame);
	}
	note->sample_part = builder->sample_part;
	note->row = entry->value;
	return &ranking->rows.at[note->row];
}

/* Frames come innermost first, after the sample's own address. */
static void visit_row(struct builder *builder, struct row *row, size_t position, bool is_self)
{
	const struct ranking_options *options = &builder->ranking->options;
	bool first_time = row->last_tally != builder->tally_index + 1;
	row->last_tally = builder->tally_index + 1;
	if (first_time)
		weight_add(&row->figures[builder->member].children, builder->tally->weight);

	size_t depth = builder->stack.count;
	if (builder->member || !depth)
		return;
	if (!is_self)
		depth = options->from_callers ? position + 1 : depth - position;
	row->depth = MAX(row->depth, depth);
	if (!options->with_visits)
		return;
	if (first_time)
		vec_push(&row->visits, (struct visit){ .tally = (uint32_t)builder->tally_index,
						       .innermost = (uint16_t)position,
						       .is_self = is_self });
	vec_last(&row->visits)->outermost = position % PROFILE_MAX_DEPTH;
}

static void add_tally(struct builder *builder)
{
	struct ranking *ranking = builder->ranking;
	const struct tally *tally = builder->tally;
	struct id_list stack = builder->stack = profile_stack(ranking->profile, tally);
	builder->sample_part = number_part(builder, NULL, false);

	struct row *row = find_row(builder, tally->key.leaf);
	bool counted = row;
	if (row) {
		struct figures *figures = &row->figures[builder->member];
		weight_add(&figures->self, tally->weight);
		figures->in_kernel += tally->key.in_kernel ? tally->weight.period : 0;
		visit_row(builder, row, 0, true);
	}
	for (size_t i = 0; ranking->options.children && i < stack.count; i++) {
		row = find_row(builder, stack.at[i]);
		counted |= row != NULL;
		if (row)
			visit_row(builder, row, i, false);
	}
	if (counted && ranking->options.relative)
		weight_add(&ranking->totals[builder->member], tally->weight);
}

uint64_t figure_of(const struct figures *figures, enum column_kind kind)
{
	switch (kind) {
	case COLUMN_CHILDREN:
		return figures->children.period;
	case COLUMN_SYSTEM:
		return figures->in_kernel;
	case COLUMN_USER:
		return figures->self.period - figures->in_kernel;
	case COLUMN_SAMPLES:
		return figures->self.samples;
	default:
		return figures->self.period;
	}
}

static int compare_in_column(const struct row *a, const struct row *b, size_t index)
{
	enum column_kind kind = a->ranking->options.columns->list.at[index].kind;
	if (kind == COLUMN_TIME)
		return COMPARE(a->tally->key.time, b->tally->key.time);
	if (a->cells[index])
		return strverscmp(a->cells[index], b->cells[index]);
	int order = 0;
	for (size_t i = 0; !order && kind < COLUMN_COMM && i < a->ranking->group.count; i++)
		order = COMPARE(figure_of(&b->figures[i], kind), figure_of(&a->figures[i], kind));
	return order;
}

static int compare_by_columns(const struct row *a, const struct row *b)
{
	int order = 0;
	for (size_t i = 0; !order && i < a->ranking->options.columns->list.count; i++)
		order = compare_in_column(a, b, i);
	return order;
}

/* Among equal shares, callers come in the order of the call graphs. */
static int compare_rows(const struct row *a, const struct row *b)
{
	const struct ranking *ranking = a->ranking;
	int order = ranking->options.by_self
			    ? COMPARE(b->figures->self.period, a->figures->self.period)
			    : 0;
	if (!order && ranking->options.by_columns)
		order = compare_by_columns(a, b);
	for (size_t i = 0; !order && i < ranking->group.count; i++)
		order = COMPARE(b->figures[i].children.period, a->figures[i].children.period);
	if (!order && ranking->options.children)
		order = ranking->options.from_callers ? COMPARE(b->depth, a->depth)
						      : COMPARE(a->depth, b->depth);
	if (!order)
		order = COMPARE(b->figures->self.period, a->figures->self.period);
	return order ? order : compare_by_columns(a, b);
}

DEFINE_SORT(sort_rows, struct row, compare_rows)

struct ranking *ranking_new(const struct profile *profile, struct event_group group,
			    const struct ranking_options *options)
{
	struct ranking *ranking = NEW(struct ranking);
	*ranking = (struct ranking){ .profile = profile, .options = *options };
	ranking->group.at = ARENA_COPY(&ranking->arena, group.at, group.count);
	ranking->group.count = group.count;
	ranking->totals = ARENA_ARRAY(&ranking->arena, struct weight, group.count);

	AUTO(ids) members = { 0 }; /* by event, plus one */
	vec_grow_to(&members, profile->recording->events.count);
	for (size_t i = 0; i < group.count; i++) {
		members.at[group.at[i]->index] = (uint32_t)i + 1;
		if (!options->relative)
			ranking->totals[i] = profile_total(profile, group.at[i]->index);
	}
	AUTO(builder) builder = { .ranking = ranking };
	vec_grow_to(&builder.notes, profile->frames.all.count);
	vec_each (tally, &profile->tallies) {
		if (!members.at[tally->key.event] ||
		    (options->filter.one_thread && tally->key.tid != options->filter.tid))
			continue;
		builder.tally = tally;
		builder.tally_index = (size_t)(tally - profile->tallies.at);
		builder.member = members.at[tally->key.event] - 1;
		add_tally(&builder);
	}
	sort_rows(ranking->rows.at, ranking->rows.count);
	return ranking;
}

void ranking_free(struct ranking *ranking)
{
	if (!ranking)
		return;
	vec_each (row, &ranking->rows)
		visits_drop(&row->visits);
	rows_drop(&ranking->rows);
	arena_drop(&ranking->arena);
	interner_drop(&ranking->cells);
	free(ranking);
}

double row_share(const struct row *row)
{
	return percent_of(row->figures->children.period, row->ranking->totals->period);
}

DEFINE_VEC(members, const struct event *)

void event_groups_find(struct arena *arena, const struct profile *profile, enum grouping grouping,
		       struct event_groups *out)
{
	const struct events *events = &profile->recording->events;
	bool has_groups = false;
	vec_each (event, events)
		has_groups |= (*event)->leader != *event;
	if (grouping == GROUP_ALL && has_groups)
		grouping = GROUP_AS_RECORDED;

	/* Members follow their leader. */
	for (size_t next = 0; next < events->count;) {
		const struct event *leader = events->at[next];
		struct members members = { 0 };
		uint64_t samples = 0;
		do {
			samples += profile_total(profile, next).samples;
			vec_push_in(arena, &members, events->at[next]);
		} while (++next < events->count && grouping != GROUP_NONE &&
			 (grouping == GROUP_ALL || events->at[next]->leader == leader));
		if (samples)
			vec_push(out, (struct event_group){ members.at, members.count });
	}
}
