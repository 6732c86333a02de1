#include "text/annotation_text.h"

#include <inttypes.h>

#include "base/words.h"
#include "binary/short_name.h"

#define TAB_WIDTH 8
#define FIGURE_WIDTH 8
#define BYTES_WIDTH 24
#define DEEPEST_INDENT 12
/* Lines shown around each line that has samples. */
#define OWN_CONTEXT 8
#define INLINED_CONTEXT 1
/* A summary has the lines from this share up, in percent, and so many at most. */
#define SUMMARY_THRESHOLD 0.5
#define SUMMARY_LINES 10

struct annotation_writer {
	const struct annotation *annotation;
	const struct annotation_style *style;
	struct text row, name;
	struct annotation_rows *rows; /* where it goes */
	struct arena *arena;
};

static void annotation_writer_drop(struct annotation_writer *writer)
{
	text_drop(&writer->row);
	text_drop(&writer->name);
}

void annotation_text_drop(struct annotation_text *text)
{
	annotation_rows_drop(&text->preface);
	annotation_rows_drop(&text->rows);
	arena_drop(&text->arena);
}

static const char *take_text(struct annotation_writer *writer)
{
	struct text *row = &writer->row;
	while (row->count && *vec_last(row) == ' ')
		row->count--;
	const char *kept = arena_strdup(writer->arena, text_string(row));
	row->count = 0;
	return kept;
}

static void end_row(struct annotation_writer *writer, struct annotation_row row)
{
	row.text = take_text(writer);
	vec_push(writer->rows, row);
}

static void end_plain_row(struct annotation_writer *writer, const char *text)
{
	text_add(&writer->row, text);
	end_row(writer, (struct annotation_row){ 0 });
}

static double share_of(const struct annotation_writer *writer, struct weight part,
		       struct weight whole)
{
	return writer->style->by_samples ? percent_of(part.samples, whole.samples)
					 : percent_of(part.period, whole.period);
}

static double own_share(const struct annotation_writer *writer, struct weight part)
{
	return share_of(writer, part, writer->annotation->heat.children);
}

static void add_figure(struct annotation_writer *writer, struct weight weight, const char *unit)
{
	const struct annotation_style *style = writer->style;
	int width = FIGURE_WIDTH - (int)strlen(unit);
	double share = style->of_whole ? share_of(writer, weight, writer->annotation->whole)
				       : own_share(writer, weight);
	if (style->figure != SHOW_PERCENT)
		text_add_decimal(&writer->row,
				 style->figure == SHOW_SAMPLES ? weight.samples : weight.period,
				 FIGURE_WIDTH, ' ');
	else if (weight.samples || *unit)
		text_printf(&writer->row, "%*.2f%s", width, share, unit);
	else /* most rows, and much faster */
		text_add(&writer->row, "    0.00");
	text_add_char(&writer->row, ' ');
}

static const char *figure_title(const struct annotation_style *style)
{
	return style->figure == SHOW_PERCENT   ? "Percent"
	       : style->figure == SHOW_SAMPLES ? "Samples"
					       : "Period";
}

static void add_code(const char *code, struct text *out)
{
	size_t start = out->count;
	for (;;) {
		size_t size = strcspn(code, "\t");
		text_add_printable(out, code, size);
		if (!code[size])
			return;
		text_add_repeated(out, ' ', TAB_WIDTH - (out->count - start) % TAB_WIDTH);
		code += size + 1;
	}
}

static void add_name(struct annotation_writer *writer, const char *name, bool shortened)
{
	writer->name.count = 0;
	if (shortened)
		short_name_add(name, &writer->name);
	text_add_name(&writer->row, shortened ? text_string(&writer->name) : name);
}

static void add_position(struct annotation_writer *writer, const struct annotated_line *line)
{
	const char *path = line->file->path;
	text_add_name(&writer->row, writer->style->full_paths ? path : path_base(path));
	text_add_char(&writer->row, ':');
	text_add_decimal(&writer->row, line->number, 0, ' ');
}

static void add_step(struct annotation_writer *writer, const struct annotated_line *line,
		     const char *inlined)
{
	struct text *row = &writer->row;
	const char *code = line ? source_file_line(line->file, line->number) : "";
	if (line)
		add_position(writer, line);
	else
		text_add(row, "(no line)");
	text_add(row, *code ? "  " : "");
	add_code(code + strspn(code, " \t"), row);
	if (inlined) {
		text_add(row, "  [inlined ");
		add_name(writer, inlined, true);
		text_add_char(row, ']');
	}
}

static void write_doubts(struct annotation_writer *writer)
{
	static const char *const doubts[] = {
		[SOURCE_MISSING] = " was not found; --source-map OLD=NEW says where it is",
		[SOURCE_NEWER] =
			" is newer than the program, and may differ from what was compiled",
		[SOURCE_EDITED] = " is newer than the recording, and may differ from what ran",
		[SOURCE_DIFFERENT] = " differs from the file that was compiled",
	};
	size_t missing = 0;
	vec_each (at, &writer->annotation->files) {
		const struct source_file *file = *at;
		if (file->state == SOURCE_FOUND || (file->state == SOURCE_MISSING && missing++))
			continue;
		text_add(&writer->row, "Warning: ");
		text_add_name(&writer->row, file->found_at ?: file->path);
		end_plain_row(writer, doubts[file->state]);
	}
	if (missing > 1) {
		text_printf(&writer->row, "Warning: %zu more of its source files", missing - 1);
		end_plain_row(writer, missing > 2 ? " were not found" : " was not found");
	}
	if (writer->rows->count)
		end_plain_row(writer, "");
}

/* A line of the function itself has what is inlined there, and an inlined line only its own. */
static struct weight summary_weight(const struct annotated_line *line)
{
	return line->inlined ? line->heat.self : line->heat.children;
}

static int compare_heat(struct annotated_line *const *a, struct annotated_line *const *b)
{
	return COMPARE(summary_weight(*b).period, summary_weight(*a).period);
}

DEFINE_SORT(sort_by_heat, struct annotated_line *, compare_heat)

static void write_summary(struct annotation_writer *writer, bool of_inlined)
{
	AUTO(annotated_lines) hot = { 0 };
	vec_each (line, &writer->annotation->lines) {
		if (((*line)->inlined != NULL) == of_inlined &&
		    own_share(writer, summary_weight(*line)) >= SUMMARY_THRESHOLD)
			vec_push(&hot, *line);
	}
	if (!hot.count)
		return;
	sort_by_heat(hot.at, hot.count);
	hot.count = MIN(hot.count, SUMMARY_LINES);
	text_printf(&writer->row, "%*s | Hottest lines", FIGURE_WIDTH, figure_title(writer->style));
	end_plain_row(writer, of_inlined ? " within inlined calls" : "");
	vec_each (line, &hot) {
		add_figure(writer, summary_weight(*line), "");
		text_add(&writer->row, "| ");
		add_step(writer, *line, (*line)->inlined);
		end_plain_row(writer, "");
	}
	end_plain_row(writer, "");
}

static void write_source_line(struct annotation_writer *writer, const struct source_file *file,
			      uint64_t number, const struct annotated_line *hot)
{
	struct annotation_row row = { 0 };
	if (hot) {
		add_figure(writer, hot->heat.children, "%");
		add_figure(writer, hot->heat.self, "%");
		row.share = own_share(writer, hot->heat.children);
		row.callee = hot->callee;
	}
	text_pad_to(&writer->row, (size_t)2 * (FIGURE_WIDTH + 1));
	text_add_decimal(&writer->row, number, 6, ' ');
	text_add(&writer->row, "  ");
	add_code(source_file_line(file, number), &writer->row);
	end_row(writer, row);
}

static void write_file(struct annotation_writer *writer, struct annotated_line *const *lines,
		       size_t count, bool is_own)
{
	const struct source_file *file = lines[0]->file;
	text_add(&writer->row, is_own ? "" : "inlined from ");
	text_add_name(&writer->row, file->found_at ?: file->path);
	end_plain_row(writer, "");

	uint64_t context = !file->found_at ? 0 : is_own ? OWN_CONTEXT : INLINED_CONTEXT, next = 1;
	for (size_t i = 0; i < count; i++) {
		uint64_t line = lines[i]->number, first = line > context ? line - context : 1;
		uint64_t last = MAX(line, MIN(line + context, file->lines.count));
		if (i && first > next && file->found_at)
			end_plain_row(writer, "                     ...");
		if (i + 1 < count)
			last = MIN(last, lines[i + 1]->number - 1);
		for (next = MAX(next, first); next <= last; next++)
			write_source_line(writer, file, next, next == line ? lines[i] : NULL);
	}
	end_plain_row(writer, "");
}

static void write_source(struct annotation_writer *writer)
{
	const struct annotated_lines *lines = &writer->annotation->lines;
	struct heat unplaced = { 0 };
	for (size_t first = 0, end = 0; first < lines->count; first = end) {
		bool is_own = false;
		for (; end < lines->count && lines->at[end]->file == lines->at[first]->file; end++)
			is_own |= !lines->at[end]->inlined;
		write_file(writer, &lines->at[first], end - first, is_own);
	}
	vec_each (instruction, &writer->annotation->instructions) {
		if (!instruction->step_count ||
		    !instruction->steps[instruction->step_count - 1].line)
			weight_add(&unplaced.self, instruction->heat.self);
	}
	if (unplaced.self.samples) {
		text_pad_to(&writer->row, FIGURE_WIDTH + 1);
		add_figure(writer, unplaced.self, "%");
		end_plain_row(writer, "        (code that has no line)");
	}
}

static void start_note(struct annotation_writer *writer)
{
	size_t columns = writer->annotation->has_stacks ? 2 : 1;
	text_pad_to(&writer->row, columns * (FIGURE_WIDTH + 1));
	text_add(&writer->row, ": ");
}

/* The levels in which it differs from the instruction before, and at least its own line. */
static void write_steps(struct annotation_writer *writer, const struct annotated_instruction *at)
{
	const struct annotated_instruction *before = at->starts || at->follows_gap ? NULL : at - 1;
	size_t same = 0;
	while (before && same < MIN(at->step_count, before->step_count) &&
	       at->steps[same].line == before->steps[same].line &&
	       at->steps[same].inlined == before->steps[same].inlined)
		same++;
	if (same == at->step_count && (!same || same == before->step_count))
		return;
	for (size_t i = MIN(same, at->step_count - 1); i < at->step_count; i++) {
		const struct source_step *step = &at->steps[i];
		start_note(writer);
		text_add_repeated(&writer->row, ' ', 2 * MIN(i, DEEPEST_INDENT));
		add_step(writer, step->line, step->inlined);
		end_row(writer, (struct annotation_row){ .callee = step->line ? step->line->callee
									      : NULL });
	}
}

static void add_bytes(struct bytes bytes, const char *before, const char *between, struct text *out)
{
	for (size_t i = 0; i < bytes.size; i++) {
		text_add(out, i ? between : "");
		text_add(out, before);
		text_add_hex(out, bytes.at[i], 2, '0');
	}
}

static void add_reference(struct annotation_writer *writer,
			  const struct annotated_instruction *instruction)
{
	struct text *out = &writer->row;
	const struct reference *reference = &instruction->reference;
	if (reference->kind == REFERS_TO_LABEL) {
		text_printf(out, " <L%" PRIu32 ">", reference->label);
	} else if (reference->kind == REFERS_TO_UNLINKED) {
		text_add(out, "  # the target is filled in when the module is loaded");
	} else if (reference->name) {
		text_add(out, reference->kind == REFERS_TO_CODE ? " <" : "  # <");
		add_name(writer, reference->name, writer->style->short_names);
		if (reference->offset)
			text_printf(out, "+0x%" PRIx64, reference->offset);
		text_add_char(out, '>');
	}
	if (instruction->is_indirect_call && instruction->callee && instruction->callee->name) {
		text_add(out, "  # most samples in <");
		text_add_name(out, instruction->callee->name);
		text_add_char(out, '>');
	}
}

static void write_instruction(struct annotation_writer *writer,
			      const struct annotated_instruction *instruction)
{
	struct text *row = &writer->row;
	const struct heat *heat = &instruction->heat;
	if (writer->annotation->has_stacks)
		add_figure(writer, heat->children, "");
	add_figure(writer, heat->self, "");
	text_add(row, ": ");
	text_add_hex(row, instruction->address, 10, ' ');
	text_add(row, ":  ");
	if (writer->style->with_bytes) {
		size_t start = row->count;
		add_bytes(instruction->bytes, "", " ", row);
		text_pad_to(row, start + BYTES_WIDTH);
		text_add_char(row, ' ');
	}
	text_add(row, instruction->text ?: ".byte   ");
	if (!instruction->text)
		add_bytes(instruction->bytes, "0x", ", ", row);
	add_reference(writer, instruction);
	const struct annotated_line *line =
		instruction->step_count ? instruction->steps[instruction->step_count - 1].line
					: NULL;
	if (writer->style->with_positions && line && heat->children.samples) {
		text_add(row, " // ");
		add_position(writer, line);
	}
	end_row(writer, (struct annotation_row){ .share = own_share(writer, heat->children),
						 .callee = instruction->callee,
						 .label = instruction->label,
						 .jumps_to = instruction->reference.label });
}

static void write_instructions(struct annotation_writer *writer)
{
	const struct annotation *annotation = writer->annotation;
	vec_each (instruction, &annotation->instructions) {
		if (instruction->starts) {
			start_note(writer);
			text_add(&writer->row, annotation->function->inlined ? "in <" : "<");
			text_add_name(&writer->row, instruction->starts);
			end_plain_row(writer, ">:");
		} else if (instruction->follows_gap) {
			start_note(writer);
			end_plain_row(writer, "...");
		}
		if (instruction->label) {
			start_note(writer);
			text_printf(&writer->row, "L%" PRIu32, instruction->label);
			end_plain_row(writer, ":");
		}
		if (!writer->style->no_source && annotation->files.count)
			write_steps(writer, instruction);
		write_instruction(writer, instruction);
	}
}

static const char *make_heading(struct annotation_writer *writer)
{
	const struct annotation *annotation = writer->annotation;
	const struct profile_function *function = annotation->function;
	struct text *row = &writer->row;
	struct weight weight = annotation->heat.children;
	text_printf(row, "%.2f%% of ", share_of(writer, weight, annotation->whole));
	text_add_name(row, annotation->event->name);
	text_printf(row, " (%" PRIu64 " sample%s) in ", weight.samples,
		    weight.samples == 1 ? "" : "s");
	text_add_name(row, function->object->short_name);
	text_add(row, ": ");
	text_add_name(row, function->name ?: "[unknown]");
	text_add(row, function->inlined ? " (inlined)" : "");
	return take_text(writer);
}

void annotation_text_make(const struct annotation *annotation, const struct annotation_style *style,
			  struct annotation_text *out)
{
	AUTO(annotation_writer) writer = { annotation, style, .rows = &out->preface,
					   .arena = &out->arena };
	bool source_only = annotation->no_code || (style->source_only && annotation->lines.count);
	out->heading = make_heading(&writer);
	if (style->source_only && !source_only)
		end_plain_row(&writer,
			      "Warning: its samples have no lines, which take debug info (-g)");
	write_doubts(&writer);
	write_summary(&writer, false);
	write_summary(&writer, true);
	writer.rows = &out->rows;
	if (source_only) {
		out->titles = "Children     Self   Line  Source";
		write_source(&writer);
		return;
	}
	if (annotation->has_stacks)
		text_add(&writer.row, "Children     Self");
	else
		text_printf(&writer.row, "%*s", FIGURE_WIDTH, figure_title(style));
	text_add(&writer.row, " | Source code & Disassembly of ");
	text_add_name(&writer.row, annotation->function->object->short_name);
	out->titles = take_text(&writer);
	write_instructions(&writer);
}

static void print_rows(const struct annotation_rows *rows, struct text *out)
{
	vec_each (row, rows) {
		text_add(out, row->text);
		text_add_char(out, '\n');
	}
}

void annotation_text_print(const struct annotation_text *text, struct text *out)
{
	text_printf(out, "%s\n\n", text->heading);
	print_rows(&text->preface, out);
	text_printf(out, "%s\n", text->titles);
	print_rows(&text->rows, out);
	text_add_char(out, '\n');
}
