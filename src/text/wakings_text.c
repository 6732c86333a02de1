#include "text/wakings_text.h"

#include "base/clock.h"
#include "profile/call_tree.h"

#define STACK_INDENT "            "

static bool passes(const struct profile *profile, const struct waking *waking,
		   const struct row_filter *filter)
{
	struct id_list stack = profile_stack(profile, &waking->waiter);
	vec_each (id, &stack) {
		const struct profile_function *function = profile_frame(profile, *id)->function;
		const char *name = function->name ?: "";
		if ((!filter->symbols.count || strings_contain(&filter->symbols, name)) &&
		    (!filter->symbol_part || strstr(name, filter->symbol_part)) &&
		    (!filter->dsos.count ||
		     strings_contain(&filter->dsos, function->object->short_name)))
			return true;
	}
	return !filter->symbols.count && !filter->symbol_part && !filter->dsos.count;
}

static void add_stack(const struct profile *profile, uint32_t list, bool is_cut, struct text *out)
{
	struct id_list stack = interner_list(&profile->lists, list);
	vec_each (id, &stack) {
		text_add(out, STACK_INDENT);
		frame_add_name(profile_frame(profile, *id)->function, out);
		text_add_char(out, '\n');
	}
	text_add(out, is_cut ? STACK_INDENT CUT_STACK_LABEL "\n" : "");
}

static void add_waker(const struct waker *waker, struct text *out)
{
	if (waker->kind == WAKER_NOT_YET) {
		text_add(out, "still waiting at the end");
	} else if (waker->kind == WAKER_UNKNOWN) {
		text_add(out, "waker not known");
	} else {
		text_add(out, waker->kind == WAKER_THREAD ? "woken by thread " : "woken by ");
		waker_add_text(waker, out);
	}
	text_add_char(out, '\n');
}

static void add_waking(const struct wakings *wakings, const struct waking *waking, bool with_stacks,
		       struct text *out)
{
	const struct tally *waiter = &waking->waiter;
	text_printf(out, "%7.2f%%  %.3f s  ", percent_of(waiter->weight.period, wakings->total_ns),
		    (double)waiter->weight.period / NS_PER_S);
	text_add_name(out, waiter->key.comm);
	text_add_char(out, ' ');
	frame_of_state(&waiter->key, out);
	if (!with_stacks) {
		text_add_char(out, ' ');
		add_waker(&waking->waker, out);
		return;
	}
	text_add_char(out, '\n');
	add_stack(wakings->profile, waiter->key.stack, waiter->key.cut, out);
	text_add(out, "          ");
	add_waker(&waking->waker, out);
	add_stack(wakings->profile, waking->waker_stack, waking->waker_is_cut, out);
	text_add_char(out, '\n');
}

struct error *wakings_write(const struct wakings *wakings, const struct row_filter *filter,
			    const struct table_style *style, struct output *output)
{
	struct text *out = &output->text;
	if (!style->quiet)
		text_printf(out, "# Waits and what ended them: %.3f s in all threads\n#\n",
			    (double)wakings->total_ns / NS_PER_S);
	uint64_t passing_ns = 0, hidden_ns = 0;
	vec_each (waking, &wakings->list) {
		if (passes(wakings->profile, waking, filter))
			passing_ns += waking->waiter.weight.period;
	}
	vec_each (waking, &wakings->list) {
		uint64_t ns = waking->waiter.weight.period;
		if (!passes(wakings->profile, waking, filter))
			continue;
		if (percent_of(ns, passing_ns) < style->graph.threshold) {
			hidden_ns += ns;
			continue;
		}
		add_waking(wakings, waking, style->graph.layout != LAYOUT_NONE, out);
		TRY(output_drain(output));
	}
	if (hidden_ns && !style->quiet)
		text_printf(out,
			    "# %.3f s more are in smaller waits: --percent-limit 0 shows all\n",
			    (double)hidden_ns / NS_PER_S);
	return NULL;
}
