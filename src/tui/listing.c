#include "tui/listing.h"

#include "base/file.h"

#define TAB_WIDTH 8
/* Lines shown around each line that has samples. */
#define OWN_CONTEXT 8
#define INLINED_CONTEXT 1

struct hot_line {
	const char *file;
	unsigned line;
	bool is_own; /* in the file of the function itself */
	uint64_t total, self;
	const struct tally *last_tally; /* in `total` */
};

DEFINE_VEC(hot_lines, struct hot_line)

struct listing {
	const struct profile *profile;
	const struct profile_function *function;
	struct interner line_keys;
	struct hot_lines lines;
	const char *own_file;
	uint64_t total; /* of the function */
	struct text text;
	struct page *page;
};

static void listing_drop(struct listing *listing)
{
	interner_drop(&listing->line_keys);
	hot_lines_drop(&listing->lines);
	text_drop(&listing->text);
}

static struct hot_line *count_line(struct listing *listing, const struct tally *tally,
				   struct logical_frame source)
{
	if (!source.file || !source.line)
		return NULL;
	listing->text.count = 0;
	text_add_bytes(&listing->text, &source.line, sizeof source.line);
	text_add(&listing->text, source.file);
	size_t id = interner_add_text(&listing->line_keys, &listing->text);
	if (id == listing->lines.count)
		vec_push(&listing->lines, (struct hot_line){ source.file, source.line });
	struct hot_line *line = &listing->lines.at[id];
	line->total += line->last_tally == tally ? 0 : tally->weight.period;
	line->last_tally = tally;
	return line;
}

/* `in_leaf`: the frame is at the sample's own address. */
static bool count_frame(struct listing *listing, const struct tally *tally, uint32_t id,
			bool in_leaf)
{
	const struct profile_frame *frame = profile_frame(listing->profile, id);
	if (frame->function != listing->function)
		return false;
	struct logical_frames source = profile_frame_lines(&listing->profile->frames, frame);
	size_t level = frame->function->inlined ? frame->level : source.count - 1;
	struct hot_line *line = count_line(listing, tally, source.at[level]);
	if (line)
		listing->own_file = line->file;
	line = in_leaf ? count_line(listing, tally, source.at[0]) : NULL;
	if (line)
		line->self += tally->weight.period;
	return true;
}

static void count_tally(struct listing *listing, const struct tally *tally)
{
	const struct profile *profile = listing->profile;
	bool found = count_frame(listing, tally, tally->key.leaf, true), in_leaf = true;
	struct id_list stack = profile_stack(profile, tally);
	vec_each (id, &stack) {
		in_leaf &= profile_frame(profile, *id)->function->inlined;
		found |= count_frame(listing, tally, *id, in_leaf && !found);
	}
	listing->total += found ? tally->weight.period : 0;
}

static int compare_lines(const struct hot_line *a, const struct hot_line *b)
{
	int order = COMPARE(b->is_own, a->is_own);
	if (!order)
		order = strcmp(a->file, b->file);
	return order ? order : COMPARE(a->line, b->line);
}

DEFINE_SORT(sort_lines, struct hot_line, compare_lines)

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

static void end_line(struct listing *listing, double share)
{
	struct page *page = listing->page;
	uint64_t key = hash_pair(page->lines.count, listing->function->id);
	vec_push(&page->lines, (struct page_line){ page_keep(page, &listing->text), share, key });
}

static void add_line(struct listing *listing, const struct strings *code, uint64_t number,
		     const struct hot_line *hot)
{
	struct text *text = &listing->text;
	double total = hot ? percent_of(hot->total, listing->total) : 0;
	if (hot)
		text_printf(text, "%7.2f%% %7.2f%%", total, percent_of(hot->self, listing->total));
	text_add_repeated(text, ' ', hot ? 0 : sizeof "Children     Self" - 1);
	text_add_decimal(text, number, 7, ' ');
	text_add(text, "  ");
	add_code(number <= code->count ? code->at[number - 1] : "", text);
	end_line(listing, total);
}

static void add_file(struct listing *listing, const struct hot_line *lines, size_t count)
{
	AUTO(text) content = { 0 };
	AUTO(error) *err = file_read_source(lines->file, &content);
	AUTO(strings) code = { 0 };
	for (char *rest = text_string(&content), *line; !err && (line = next_line(&rest));)
		vec_push(&code, line);
	text_add(&listing->text, lines->is_own ? "" : "inlined from ");
	text_add_name(&listing->text, err ? err->text : lines->file);
	end_line(listing, 0);

	uint64_t context = err ? 0 : lines->is_own ? OWN_CONTEXT : INLINED_CONTEXT, next = 1;
	for (size_t i = 0; i < count; i++) {
		uint64_t line = lines[i].line, first = line > context ? line - context : 1;
		uint64_t last = MAX(line, MIN(line + context, code.count));
		if (i && first > next && !err) {
			text_add(&listing->text, "                     ...");
			end_line(listing, 0);
		}
		if (i + 1 < count)
			last = MIN(last, lines[i + 1].line - 1);
		for (next = MAX(next, first); next <= last; next++)
			add_line(listing, &code, next, next == line ? &lines[i] : NULL);
	}
	end_line(listing, 0);
}

struct error *listing_make(const struct ranking *ranking, const struct profile_function *function,
			   struct page *out)
{
	const struct row_filter *filter = &ranking->options.filter;
	AUTO(listing) listing = { .profile = ranking->profile, .function = function, .page = out };
	vec_each (tally, &ranking->profile->tallies) {
		if (tally->key.event == ranking->group.at[0]->index &&
		    (!filter->one_thread || tally->key.tid == filter->tid))
			count_tally(&listing, tally);
	}
	struct hot_lines *lines = &listing.lines;
	if (!lines->count)
		return error_new(ERR_NOT_FOUND,
				 "no source lines for this function: %s needs debug info (-g)",
				 function->object->short_name);
	vec_each (line, lines)
		line->is_own = listing.own_file && strcmp(line->file, listing.own_file) == 0;
	sort_lines(lines->at, lines->count);
	listing.text.count = 0;
	for (size_t first = 0, end = 0; first < lines->count; first = end) {
		while (end < lines->count &&
		       strcmp(lines->at[end].file, lines->at[first].file) == 0)
			end++;
		add_file(&listing, &lines->at[first], end - first);
	}
	out->heading = arena_printf(&out->arena, "%.2f%% of the profile: %s",
				    percent_of(listing.total, ranking->totals->period),
				    function->name ? function->name : "[unknown]");
	out->titles = "Children     Self   Line  Source";
	return NULL;
}
