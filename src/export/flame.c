#include "export/flame.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/listing.h"
#include "binary/short_name.h"
#include "profile/change.h"
#include "text/cells.h"

/* In pixels. The script reads what it needs of these from the file. */
enum { WIDTH = 1200, MARGIN = 10, ROW = 16, TOP = 64, BOTTOM = 32, CHARACTER = 7, INSET = 3 };
#define LOOK_AHEAD 16 /* nodes: in drawing order they lie scattered in memory */
#define DRAWING_NS 2000
#define DATA_NS 150
#define WITHIN_NOISE ", within noise"
#define NARROWEST 0.5 /* narrower frames are drawn only when a zoom has widened them */

/* The build makes these of flame.js and flame.css. */
static const char flame_script[] =
#include <flame.js.inc>
	;
static const char flame_style_sheet[] =
#include <flame.css.inc>
	;

struct colour {
	double red, green, blue;
};

/* Frames of a kind vary between two shades, so that neighbours can be told apart. */
static const struct colour shades[FRAME_KINDS][2] = {
	[FRAME_LABEL] = { { 205, 205, 210 }, { 220, 220, 225 } },
	[FRAME_PROGRAM] = { { 240, 120, 85 }, { 250, 170, 100 } },
	[FRAME_LIBRARY] = { { 230, 200, 70 }, { 245, 225, 120 } },
	[FRAME_KERNEL] = { { 165, 140, 225 }, { 200, 175, 240 } },
	[FRAME_INLINED] = { { 105, 195, 205 }, { 155, 220, 225 } },
	[FRAME_INTERPRETED] = { { 100, 190, 175 }, { 150, 220, 200 } },
	[FRAME_JIT] = { { 110, 195, 110 }, { 160, 220, 140 } },
	[FRAME_UNKNOWN] = { { 170, 160, 150 }, { 190, 180, 170 } },
	[FRAME_RUNNING] = { { 60, 190, 90 }, { 60, 190, 90 } },
	[FRAME_RUNNABLE] = { { 240, 110, 190 }, { 240, 110, 190 } },
	[FRAME_ASLEEP] = { { 110, 160, 250 }, { 110, 160, 250 } },
	[FRAME_UNINTERRUPTIBLE] = { { 235, 70, 70 }, { 235, 70, 70 } },
};
static const struct colour unchanged = { 235, 235, 235 }, grew = { 245, 85, 70 },
			   shrank = { 80, 135, 245 };

/* A node where it is drawn. */
struct box {
	const struct call_node *node;
	uint64_t start, size; /* in samples or periods */
};

DEFINE_VEC(boxes, struct box)

struct picture {
	const struct call_tree *tree;
	const struct flame_style *style;
	struct boxes boxes; /* parents before their children */
	double scale; /* pixels for each unit of size */
	double largest_change;
	uint32_t rows;
	struct ids name_hashes;
	struct strings short_names; /* by name; NULL if it has none, or is not in the picture */
	struct arena arena;
	struct text scratch;
};

static void picture_drop(struct picture *picture)
{
	boxes_drop(&picture->boxes);
	ids_drop(&picture->name_hashes);
	strings_drop(&picture->short_names);
	arena_drop(&picture->arena);
	text_drop(&picture->scratch);
}

static double share_of(const struct picture *picture, const struct call_node *node, enum side side)
{
	bool periods = picture->style->periods;
	return percent_of(weight_in(node->total[side], periods),
			  weight_in(picture->tree->nodes.at->total[side], periods));
}

/* In percent of the whole: if absolute, of the larger of the two. */
static double change_of(const struct picture *picture, const struct call_node *node)
{
	const struct weight *all = picture->tree->nodes.at->total;
	uint64_t whole = MAX(all[SIDE_NEW].period, all[SIDE_OLD].period);
	if (picture->style->absolute)
		return percent_of(node->total[SIDE_NEW].period, whole) -
		       percent_of(node->total[SIDE_OLD].period, whole);
	return share_of(picture, node, SIDE_NEW) - share_of(picture, node, SIDE_OLD);
}

static bool is_noise(const struct picture *picture, const struct call_node *node, bool absolute)
{
	const struct weight *all = picture->tree->nodes.at->total;
	return picture->style->marks_noise &&
	       change_is_noise((struct portion){ node->total[SIDE_OLD], all[SIDE_OLD] },
			       (struct portion){ node->total[SIDE_NEW], all[SIDE_NEW] }, absolute);
}

static const char *name_of(const struct picture *picture, const struct call_node *node)
{
	return interner_string(&picture->tree->names, node->name);
}

static void note_short_name(struct picture *picture, const struct call_node *node)
{
	const char **short_name = &picture->short_names.at[node->name];
	if (*short_name || !frame_kind_is_compiled(node->kind))
		return;
	AUTO(text) text = { 0 };
	short_name_add(name_of(picture, node), &text);
	*short_name = arena_strdup(&picture->arena, text_string(&text));
}

static bool is_drawn(const struct picture *picture, const struct box *box)
{
	return (double)box->size * picture->scale >= NARROWEST;
}

static void lay_out(struct picture *picture)
{
	const struct call_tree *tree = picture->tree;
	bool periods = picture->style->periods;
	picture->scale = (WIDTH - 2 * MARGIN) /
			 (double)MAX(weight_in(tree->nodes.at->total[SIDE_NEW], periods), 1);
	vec_each (name, &tree->names.items)
		vec_push(&picture->name_hashes, (uint32_t)hash_item(*name));
	vec_grow_to(&picture->short_names, tree->names.items.count);
	AUTO(ids) order = { 0 };
	call_tree_order(tree, &order);
	AUTO(numbers) next_starts = { 0 }; /* by depth */
	vec_each (index, &order) {
		__builtin_prefetch(&tree->nodes.at[*vec_ahead(&order, index, LOOK_AHEAD)]);
		const struct call_node *node = &tree->nodes.at[*index];
		if (node->depth && !node->total[SIDE_NEW].samples)
			continue;
		vec_grow_to(&next_starts, node->depth + 2);
		struct box box = { node, next_starts.at[node->depth],
				   weight_in(node->total[SIDE_NEW], periods) };
		next_starts.at[node->depth + 1] = box.start;
		next_starts.at[node->depth] += box.size;
		vec_push(&picture->boxes, box);
		note_short_name(picture, node);
		if (is_drawn(picture, &box))
			picture->rows = MAX(picture->rows, node->depth + 1);
		if (tree->has_old)
			picture->largest_change =
				fmax(picture->largest_change, fabs(change_of(picture, node)));
	}
}

static uint32_t blend(struct colour from, struct colour to, double part)
{
	return (uint32_t)(from.red + (to.red - from.red) * part) << 16 |
	       (uint32_t)(from.green + (to.green - from.green) * part) << 8 |
	       (uint32_t)(from.blue + (to.blue - from.blue) * part);
}

static uint32_t colour_of(const struct picture *picture, const struct call_node *node)
{
	if (!picture->tree->has_old)
		return blend(shades[node->kind][0], shades[node->kind][1],
			     (double)(picture->name_hashes.at[node->name] % 256) / 255);
	if (is_noise(picture, node, picture->style->absolute))
		return blend(unchanged, unchanged, 0);
	/* Against at least a few points, so that small changes stay pale. */
	double change = change_of(picture, node) / fmax(picture->largest_change, 5);
	return blend(unchanged, change > 0 ? grew : shrank, sqrt(fabs(change)));
}

/* Takes printable text, of which XML forbids only U+FFFE and U+FFFF. */
static void add_xml(const char *text, size_t size, struct text *out)
{
	for (const char *end = text + size; text < end;) {
		size_t plain = MIN(strcspn(text, "<>&\xef"), (size_t)(end - text));
		text_add_bytes(out, text, plain);
		text += plain;
		if (text == end)
			return;
		if (*text != '\xef') {
			text_add(out, *text == '<' ? "&lt;" : *text == '>' ? "&gt;" : "&amp;");
			text++;
			continue;
		}
		bool forbidden = text[1] == '\xbf' && (uint8_t)text[2] >= 0xbe;
		text_add_bytes(out, forbidden ? "\xef\xbf\xbd" : text, 3);
		text += 3;
	}
}

static void add_period(const struct picture *picture, uint64_t period, struct text *out)
{
	if (picture->style->periods_are_time)
		text_printf(out, "%.3f ms", (double)period / NS_PER_MS);
	else
		text_printf(out, "period %" PRIu64, period);
}

static void add_growth(const struct picture *picture, const struct call_node *node,
		       struct text *out)
{
	uint64_t old = node->total[SIDE_OLD].period;
	if (!old) {
		text_add(out, "new");
		return;
	}
	text_printf(out, "%+.2f%% from ", percent_of(node->total[SIDE_NEW].period, old) - 100);
	add_period(picture, old, out);
}

static void add_tooltip(const struct picture *picture, const struct box *box, struct text *out)
{
	const char *name = name_of(picture, box->node);
	uint64_t samples = box->node->total[SIDE_NEW].samples;
	add_xml(name, strlen(name), out);
	text_printf(out, " (%" PRIu64 " sample%s, ", samples, samples == 1 ? "" : "s");
	if (picture->style->periods) {
		add_period(picture, box->size, out);
		text_add(out, ", ");
	}
	text_printf(out, "%.2f%%", share_of(picture, box->node, SIDE_NEW));
	if (picture->tree->has_old) {
		text_add(out, "; ");
		if (picture->style->absolute)
			add_growth(picture, box->node, out);
		else
			text_printf(out, "%+.2f%%", change_of(picture, box->node));
		text_add(out, is_noise(picture, box->node, picture->style->absolute) ? WITHIN_NOISE
										     : "");
	}
	text_add_char(out, ')');
}

/* Neighbours mostly share their scopes, so those go first where room is short. */
static void add_label(const char *name, double width, struct text *out)
{
	size_t room = (size_t)fmax((width - INSET) / CHARACTER, 0);
	for (const char *scope; cell_width(name) > room && (scope = strstr(name, "::"));)
		name = scope + strlen("::");
	size_t size = cell_prefix_size(name, room);
	if (!name[size]) {
		add_xml(name, size, out);
	} else if (room > 2) {
		add_xml(name, cell_prefix_size(name, room - 1), out);
		text_add(out, "…");
	}
}

static void add_frame(const struct picture *picture, const struct box *box, struct text *out)
{
	const struct call_node *node = box->node;
	double x = MARGIN + (double)box->start * picture->scale;
	double width = (double)box->size * picture->scale;
	uint32_t y = TOP +
		     ROW * (picture->style->icicle ? node->depth : picture->rows - 1 - node->depth);
	text_printf(out, "<g id=\"f%td\" class=\"%s\"><title>", box - picture->boxes.at,
		    frame_kind_name(node->kind));
	add_tooltip(picture, box, out);
	text_printf(
		out,
		"</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"#%06x\"/>",
		x, y, width, ROW - 1, colour_of(picture, node));
	if (width >= 3 * CHARACTER) {
		text_printf(out, "<text x=\"%.2f\" y=\"%u\">", x + INSET, y + ROW - 5);
		add_label(picture->short_names.at[node->name] ?: name_of(picture, node), width,
			  out);
		text_add(out, "</text>");
	}
	text_add(out, "</g>\n");
}

static void add_swatch(const char *name, uint32_t colour, size_t *x, struct text *out)
{
	text_printf(
		out,
		"<circle cx=\"%zu\" cy=\"46\" r=\"5\" fill=\"#%06x\"/><text x=\"%zu\" y=\"50\">%s</text>\n",
		*x + 5, colour, *x + 14, name);
	*x += 30 + CHARACTER * strlen(name);
}

static void add_legend(const struct picture *picture, struct text *out)
{
	size_t x = MARGIN;
	text_add(out, "<g id=\"legend\">\n");
	if (picture->tree->has_old) {
		bool absolute = picture->style->absolute;
		const struct call_node *root = picture->tree->nodes.at;
		add_swatch(absolute ? "grew" : "share grew", blend(unchanged, grew, 1), &x, out);
		add_swatch(absolute ? "shrank" : "share shrank", blend(unchanged, shrank, 1), &x,
			   out);
		if (picture->style->marks_noise)
			add_swatch("within noise", blend(unchanged, unchanged, 0), &x, out);
		text_printf(out, "<text id=\"totals\" x=\"%zu\" y=\"50\">total: ", x);
		add_period(picture, root->total[SIDE_NEW].period, out);
		text_add(out, ", ");
		add_growth(picture, root, out);
		text_printf(out, "%s</text>\n", is_noise(picture, root, true) ? WITHIN_NOISE : "");
	} else {
		bool present[FRAME_KINDS] = { 0 };
		vec_each (box, &picture->boxes)
			present[box->node->kind] = true;
		for (enum frame_kind kind = FRAME_PROGRAM; kind < FRAME_KINDS; kind++) {
			if (present[kind])
				add_swatch(frame_kind_name(kind),
					   blend(shades[kind][0], shades[kind][1], 0.5), &x, out);
		}
	}
	text_add(out, "</g>\n");
}

static uint32_t height_of(const struct picture *picture)
{
	return TOP + ROW * picture->rows + BOTTOM;
}

static void add_opening(const struct picture *picture, struct text *out)
{
	text_printf(
		out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 0 %d %u\">\n"
		"<style>\n%s</style>\n"
		"<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n",
		WIDTH, height_of(picture), WIDTH, height_of(picture), flame_style_sheet);
}

/* They come after the frames, to lie over them when the script keeps them in view. */
static void add_bars(struct picture *picture, struct text *out)
{
	text_printf(out,
		    "<g id=\"header\"><rect class=\"paper\" width=\"100%%\" height=\"%d\"/>\n"
		    "<text id=\"heading\" x=\"50%%\" y=\"24\">",
		    TOP);
	text_add_name(&picture->scratch, picture->style->title);
	add_xml(text_string(&picture->scratch), picture->scratch.count, out);
	text_printf(
		out,
		"</text>\n<text id=\"unzoom\" class=\"button hidden\" x=\"%d\" y=\"24\">Reset Zoom</text>\n"
		"<text id=\"search\" class=\"button hidden\" x=\"99%%\" y=\"24\">Search</text>\n"
		"<text id=\"matched\" x=\"99%%\" y=\"50\"/>\n",
		MARGIN);
	add_legend(picture, out);
	text_printf(out,
		    "</g>\n<g id=\"footer\" transform=\"translate(0 %u)\">"
		    "<rect class=\"paper\" width=\"100%%\" height=\"%d\"/>"
		    "<text id=\"details\" x=\"%d\" y=\"20\"/></g>\n",
		    height_of(picture) - BOTTOM, BOTTOM, MARGIN);
}

static void add_json_name(struct picture *picture, const char *name, bool is_first,
			  struct text *out)
{
	picture->scratch.count = 0;
	text_add_json(&picture->scratch, name, strlen(name));
	text_add(out, is_first ? "" : ",");
	add_xml(text_string(&picture->scratch), picture->scratch.count, out);
}

struct box_listing {
	struct listing listing;
	const struct picture *picture;
};

static const struct picture *picture_of(const struct listing *listing)
{
	return CONTAINER_OF(listing, struct box_listing, listing)->picture;
}

static size_t cost_of_drawing(const struct listing *listing, size_t index)
{
	const struct picture *picture = picture_of(listing);
	return is_drawn(picture, &picture->boxes.at[index]) ? DRAWING_NS : 1;
}

static void add_drawings(struct listing *listing, size_t thread UNUSED, size_t first, size_t end,
			 struct text *out)
{
	const struct picture *picture = picture_of(listing);
	for (size_t i = first; i < end; i++) {
		if (is_drawn(picture, &picture->boxes.at[i]))
			add_frame(picture, &picture->boxes.at[i], out);
	}
}

static size_t cost_of_data(const struct listing *listing UNUSED, size_t index UNUSED)
{
	return DATA_NS;
}

static void add_data(struct listing *listing, size_t thread UNUSED, size_t first, size_t end,
		     struct text *out)
{
	const struct picture *picture = picture_of(listing);
	for (size_t index = first; index < end; index++) {
		const struct box *box = &picture->boxes.at[index];
		__builtin_prefetch(vec_ahead(&picture->boxes, box, LOOK_AHEAD)->node);
		const struct call_node *node = box->node;
		const uint64_t fields[] = {
			node->name, node->kind, colour_of(picture, node),      node->depth,
			box->start, box->size,	node->total[SIDE_NEW].samples,
		};
		text_add(out, node->depth ? ",\n" : "");
		for (size_t i = 0; i < COUNT(fields); i++) {
			text_add_char(out, i ? ',' : '[');
			text_add_decimal(out, fields[i], 0, ' ');
		}
		if (picture->tree->has_old)
			text_printf(out, ",%.2f,%d,%" PRIu64, change_of(picture, node),
				    is_noise(picture, node, picture->style->absolute),
				    node->total[SIDE_OLD].period);
		text_add_char(out, ']');
	}
}

/* Every frame, as JSON for the script. */
static struct error *write_data(struct picture *picture, struct output *output)
{
	struct text *out = &output->text;
	text_printf(out,
		    "<metadata id=\"data\">{\"margin\":%d,\"row\":%d,\"top\":%d,\"bottom\":%d,"
		    "\"character\":%d,\"inset\":%d,\"narrowest\":%g,\"rows\":%u,\"icicle\":%d,"
		    "\"periods\":%d,\"time\":%d,\"absolute\":%d,\n\"kinds\":[",
		    MARGIN, ROW, TOP, BOTTOM, CHARACTER, INSET, NARROWEST, picture->rows,
		    picture->style->icicle, picture->style->periods,
		    picture->style->periods_are_time, picture->style->absolute);
	for (enum frame_kind kind = 0; kind < FRAME_KINDS; kind++)
		add_json_name(picture, frame_kind_name(kind), !kind, out);
	text_add(out, "],\n\"names\":[");
	const struct interner *names = &picture->tree->names;
	for (uint32_t id = 0; id < names->items.count; id++)
		add_json_name(picture, interner_string(names, id), !id, out);
	text_add(out, "],\n\"labels\":["); /* empty for a name that is its own label */
	for (uint32_t id = 0; id < names->items.count; id++) {
		const char *label = picture->short_names.at[id];
		add_json_name(picture,
			      label && strcmp(label, interner_string(names, id)) != 0 ? label : "",
			      !id, out);
	}
	text_add(out, "],\n\"frames\":[");
	struct box_listing data = { { picture->boxes.count, cost_of_data, add_data }, picture };
	TRY(listing_write(&data.listing, output));
	text_add(out, "]}</metadata>\n");
	return NULL;
}

struct error *flame_write(const struct call_tree *tree, const struct flame_style *style,
			  struct output *output)
{
	struct text *out = &output->text;
	AUTO(picture) picture = { .tree = tree, .style = style };
	lay_out(&picture);
	add_opening(&picture, out);
	text_add(out, "<g id=\"frames\">\n");
	struct box_listing drawings = { { picture.boxes.count, cost_of_drawing, add_drawings },
					&picture };
	TRY(listing_write(&drawings.listing, output));
	text_add(out, "</g>\n");
	add_bars(&picture, out);
	TRY(write_data(&picture, output));
	text_printf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", flame_script);
	return NULL;
}
