/* A plan as text, for those who wonder what a probe costs, or why a value is missing. */
#include <inttypes.h>

#include "plan/planner.h"

#define MAX_SHOWN_WEIGHT 200

struct printer {
	struct text *out;
	const struct arch *arch;
};

static void add_term(const struct printer *printer, const struct term *term);

/* In `pattern`, A, B and C stand for the term's parts. */
static void add_pattern(const struct printer *printer, const char *pattern, const struct term *term)
{
	for (; *pattern; pattern++) {
		const struct term *const parts[] = { term->a, term->b, term->c };
		if (*pattern < 'A' || *pattern > 'C')
			text_add_char(printer->out, *pattern);
		else if (parts[*pattern - 'A'])
			add_term(printer, parts[*pattern - 'A']);
	}
}

static void add_term(const struct printer *printer, const struct term *term)
{
	static const char *const patterns[] = {
		[TERM_AND] = "(A && B)",       [TERM_OR] = "(A || B)",
		[TERM_COUNT] = "count(walk)",  [TERM_LENGTH] = "len(A)",
		[TERM_ORDER] = "order(A, B)",  [TERM_MATCH] = "(A ~ B)",
		[TERM_AT_ENTRY] = "entry(A)",  [TERM_CHOICE] = "(A ? B : C)",
		[TERM_STRING] = "string(A)",   [TERM_SPAN] = "text(A, B)",
		[TERM_PACKED] = "bytes(A)B",   [TERM_COMM] = "$comm",
		[TERM_CALLER] = "function(A)", [TERM_CLASS] = "class(A)",
		[TERM_DURATION] = "$duration",
	};
	static const char *const operators[] = { "+",
						 "-",
						 "*",
						 "/",
						 "/u",
						 "%",
						 "%u",
						 "&",
						 "|",
						 "^",
						 "<<",
						 ">>u",
						 ">>",
						 "==",
						 "!=",
						 "<",
						 "<=",
						 ">",
						 ">=",
						 "<u",
						 "==f",
						 "<f",
						 "+f",
						 "-f",
						 "*f",
						 "/f",
						 "from float",
						 "from signed",
						 "from unsigned",
						 "to float",
						 "to signed" };
	static const char *const contexts[] = {
		"$pid", "$tid", "$cpu", "thread pointer", "per-CPU offset", "thread-locals"
	};
	struct text *out = printer->out;
	switch (term->weight > MAX_SHOWN_WEIGHT ? TERM_UNKNOWN : term->kind) {
	case TERM_UNKNOWN:
		text_printf(out, "<%s>", term->reason ?: "a long formula");
		break;
	case TERM_CONSTANT:
		text_printf(out, "%" PRId64, (int64_t)term->number);
		break;
	case TERM_ADDRESS:
		text_printf(out, "file+0x%" PRIx64, term->number);
		break;
	case TERM_REGISTER:
		text_printf(out, "%%%s", arch_reg(printer->arch, term->number)->name);
		break;
	case TERM_NAMED:
	case TERM_CONTEXT:
		text_add(out, term->name ?: contexts[term->number]);
		break;
	case TERM_LOAD:
		text_printf(out, "u%u", term->width);
		add_pattern(printer, "[A]", term);
		break;
	case TERM_BITS:
		add_pattern(printer, "bits(A, ", term);
		text_printf(out, "%" PRIu64 "..%" PRIu64 ")", term->number,
			    term->number + term->width);
		break;
	case TERM_OPERATION:
		add_pattern(printer, "(A ", term);
		text_add(out, operators[term->op]);
		add_pattern(printer, term->op < OP_REAL_FROM_FLOAT ? " B)" : ")", term);
		break;
	case TERM_CURSOR:
		text_printf(out, "cursor%" PRIu64, term->number);
		break;
	case TERM_LITERAL:
		text_add_quoted(out, term->name, term->number);
		break;
	default:
		add_pattern(printer, patterns[term->kind], term);
	}
}

static void add_line(const struct printer *printer, size_t level, const char *words,
		     const struct term *term)
{
	if (!term)
		return;
	text_add_char(printer->out, '\n');
	text_add_repeated(printer->out, ' ', 2 * level);
	text_add(printer->out, words);
	add_term(printer, term);
}

static void add_reads(const struct printer *printer, size_t level, const struct reads *reads)
{
	vec_each (each, reads) {
		const struct read *read = *each;
		add_line(printer, level,
			 read->kind == READ_STRING ? "read a string at " : "read at ",
			 read->address);
		if (read->address)
			text_printf(printer->out, ": %s%" PRIu32 " bytes",
				    read->length || read->kind == READ_STRING ? "up to " : "",
				    read->size);
		add_line(printer, level, "if ", read->guard);
		add_line(printer, level, "walk from ", read->walk ? read->walk->start[0] : NULL);
		if (read->walk)
			text_printf(printer->out, ": up to %" PRIu32 " items",
				    read->walk->most_items);
		add_reads(printer, level + 1, &read->test);
		add_reads(printer, level + 1, &read->body);
	}
}

static void add_action(const struct printer *printer, const struct action *action)
{
	static const char *const kinds[] = {
		[ACTION_LOOP_END] = "the loop is left",
		[ACTION_ENTRY] = "a call begins",
		[ACTION_HIT] = "a hit",
		[ACTION_LOOP] = "a loop may return to the entry",
		[ACTION_HAND_OVER] = "a tail call",
		[ACTION_RETURN] = "a call ends",
		[ACTION_TAIL_RETURN] = "a tail call ends",
	};
	text_printf(printer->out, "\n  %s: %s%s%s", action->probe->name, kinds[action->kind],
		    action->is_blind ? " to unknown code" : "",
		    action->with_stack ? ", with its stack" : "");
	add_line(printer, 2, "only if ", action->guard);
	add_line(printer, 2, "frame ", action->call ? action->frame.frame : NULL);
	add_line(printer, 2, "filter ", action->filter);
	vec_each (input, &action->needs.inputs)
		add_line(printer, 2, "take ", *input);
	add_reads(printer, 2, &action->needs.reads);
}

void plan_add_text(const struct plan *plan, struct text *out)
{
	AUTO(arena) scratch = { 0 };
	text_printf(out, "plan: %zu breakpoint%s", plan->breakpoints.count,
		    plan->breakpoints.count == 1 ? "" : "s");
	vec_each (each, &plan->breakpoints) {
		const struct breakpoint *breakpoint = *each;
		text_printf(out, "\n%s%s in %s, at 0x%" PRIx64,
			    breakpoint->site.watched ? "a watchpoint"
						     : site_spelling(&scratch, &breakpoint->site),
			    breakpoint->site.is_return ? " (the kernel's return probe)" : "",
			    breakpoint->probed->name, breakpoint->site.address);
		if (breakpoint->placed_at != breakpoint->site.address)
			text_printf(out, ", slid to 0x%" PRIx64, breakpoint->placed_at);
		vec_each (action, &breakpoint->actions)
			add_action(&(struct printer){ out, breakpoint->probed->arch }, *action);
	}
}
