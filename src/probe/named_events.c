/* Events that stay in the kernel for any tool to use: each value is one fetch argument. */
#include "base/log.h"
#include "base/words.h"
#include "probe/events.h"
#include "probe/fetch_lvalue.h"
#include "probe/source_ranges.h"

static bool is_in_kernel_syntax(const struct argument *argument)
{
	const char *first = argument_path(argument)->start;
	return strchr("%@$+-\\", *first) && !starts_with(first, RETVAL);
}

/* `*path` is what the argument names, before its :TYPE. */
static struct error *fetch_wanted(struct lookup *lookup, const struct wanted *wanted,
				  bool result_in_hex, struct lvalue *path, struct fetch *out)
{
	const struct argument *argument = &wanted->argument;
	const struct fetch_type *type = argument_fetch_type(argument);
	lookup->trusts_convention = true;
	struct binder binder = lookup_binder(lookup);
	struct operand plain, typed;
	if (result_in_hex && lookup->site->is_return && strcmp(argument->text, RETVAL) == 0)
		plain.lvalue = lvalue_of_number(
			&binder.context, type_new_word(binder.context.types),
			term_register(lookup->arena, binder.context.arch->convention.results[0]));
	else
		TRY(wanted_bind(lookup, &binder, wanted, argument_path(argument), &plain));
	typed = plain;
	/* What is no string is refused below, in perf's words. */
	if (argument->expr != argument_path(argument)) {
		enum log_level level = log_level();
		log_set_level(LOG_QUIET);
		AUTO(error) *err = bind_value(&binder, argument->expr, &typed);
		log_set_level(level);
		if (err && (type->kind != FETCH_STRING || type->count ||
			    expr_contains(argument->expr, EXPR_AT_RETURN, NULL)))
			return TAKE(err);
	}
	/* Without :string, the pointer is all that is fetched, so @user is about that. */
	typed.lvalue.in_user_memory |= argument->expr->kind == EXPR_USER && !type->text;
	*path = plain.lvalue;
	*out = fetch_lvalue(lookup, plain.lvalue, typed.lvalue, type);
	return NULL;
}

static struct error *hint_live_lines(const struct lookup *at, const struct wanted *wanted,
				     struct error *err)
{
	struct source_range range;
	if (!at->site->has_scope || at->site->is_return || is_in_kernel_syntax(&wanted->argument) ||
	    !source_range_of_scope(at->probed, at->arena, &at->site->scope, &range))
		return err;
	AUTO(scopes) scopes = { 0 };
	AUTO(numbers) lines = { 0 };
	AUTO(lookup) lookup = { at->probed, at->arena };
	source_range_statements(at->probed, &range, range.origin, UINT32_MAX, &scopes);
	enum log_level level = log_level();
	log_set_level(LOG_QUIET);
	for (size_t first = 0, end; first < scopes.count; first = end) {
		bool is_live = true;
		for (end = first;
		     end < scopes.count && scopes.at[end].line == scopes.at[first].line; end++) {
			struct site site =
				site_of_scope(at->probed, at->site->name, &scopes.at[end]);
			struct lvalue lvalue;
			struct fetch fetch;
			lookup.site = &site;
			is_live = is_live &&
				  error_tolerate(
					  fetch_wanted(&lookup, wanted, false, &lvalue, &fetch)) &&
				  fetch.text;
		}
		if (is_live)
			vec_push(&lines, scopes.at[first].line);
	}
	log_set_level(level);
	if (!lines.count)
		return error_hint(err, "it can be fetched on no line of %s", at->site->name);
	AUTO(text) ranges = { 0 };
	text_add_line_ranges(&ranges, &lines, range.origin);
	return error_hint(err, "it is live on these lines of %s: %s (as in %s:%u)", at->site->name,
			  text_string(&ranges), at->site->name,
			  (unsigned)lines.at[0] - range.origin);
}

static struct error *explain_refusal(const struct lookup *lookup, const struct probe_event *event,
				     const struct wanted *wanted, struct lvalue lvalue,
				     struct fetch fetch)
{
	const char *reason = fetch.reason,
		   *path = expr_spelling(lookup->arena, argument_path(&wanted->argument));
	const char *where = event->sites.count > 1
				    ? arena_printf(lookup->arena, " (%s)",
						   site_spelling(lookup->arena, lookup->site))
				    : "";
	bool is_about_type = starts_with(reason, "of type");
	struct error *err;
	if (location_missing_reason(lvalue.location) || fetch.is_thread_local)
		err = error_new(
			ERR_NOT_FOUND,
			"Failed to find the location of the '%s' variable at this address%s: it is %s.",
			path, where, reason);
	else
		err = error_new(ERR_INVALID, "Failed to fetch '%s'%s: it is %s.", path,
				is_about_type ? "" : where, reason);
	if (!is_about_type)
		err = hint_live_lines(lookup, wanted, err);
	if (!location_missing_reason(lvalue.location))
		return fetch.is_beyond_trace
			       ? err
			       : error_hint(err, "sonde trace --probe shows such values");
	return *where ? error_hint(err, "sonde trace --probe shows it at the sites that have it")
		      : err;
}

/* Fills one fetch for each site. An implied value gets a reason in place of an error. */
static struct error *fetch_everywhere(struct lookup *lookup, const struct probe_event *event,
				      const struct wanted *wanted, bool result_in_hex,
				      struct fetch *fetches, const char **reason)
{
	for (size_t i = 0; i < event->sites.count; i++) {
		struct lvalue lvalue;
		lookup->site = &event->sites.at[i];
		AUTO(error) *err =
			fetch_wanted(lookup, wanted, result_in_hex, &lvalue, &fetches[i]);
		if (err && !wanted->is_implied)
			return i ? error_hint(TAKE(err), "that is at %s; other sites have it",
					      site_spelling(lookup->arena, lookup->site))
				 : TAKE(err);
		if (err)
			fetches[i] = fetch_refusal("not known to every copy of the function");
		if (fetches[i].text && strcmp(fetches[i].field_type, fetches[0].field_type) != 0)
			fetches[i] = (struct fetch){
				.reason = arena_printf(
					lookup->arena,
					"%s here but %s at another site, and an event has one type for it",
					fetches[i].field_type, fetches[0].field_type)
			};
		*reason = fetches[i].reason;
		if (*reason)
			return wanted->is_implied
				       ? NULL
				       : explain_refusal(lookup, event, wanted, lvalue, fetches[i]);
	}
	return NULL;
}

/* What was given in the kernel's syntax without a type goes to it so. */
static const char *argument_text(struct arena *arena, const struct wanted *wanted,
				 struct fetch fetch)
{
	const struct argument *argument = &wanted->argument;
	bool is_raw = is_in_kernel_syntax(argument) ||
		      string_equal(argument_path(argument)->name, RETVAL);
	bool is_bare =
		is_raw && !argument_fetch_type(argument)->text && ends_with(fetch.text, ":x64");
	return arena_printf(arena, " %s%s%.*s", wanted->name ?: "", wanted->name ? "=" : "",
			    (int)(strlen(fetch.text) - (is_bare ? strlen(":x64") : 0)), fetch.text);
}

struct error *probe_event_define(struct arena *arena, struct probe_event *event, bool result_in_hex,
				 struct definitions *out)
{
	size_t first = out->count, kept = 0;
	vec_each (site, &event->sites)
		vec_push(out, site_definition(arena, event, site));
	AUTO(lookup) lookup = { event->probed, arena };
	AUTO_FREE struct fetch *fetches = NEW_ARRAY(struct fetch, event->sites.count);
	vec_each (wanted, &event->wanted) {
		const char *reason = NULL;
		TRY(fetch_everywhere(&lookup, event, wanted, result_in_hex, fetches, &reason));
		if (kept == MAX_ARGUMENTS && !wanted->is_implied)
			return error_new(ERR_LIMIT, "a probe has at most %d arguments",
					 MAX_ARGUMENTS);
		if (reason || kept == MAX_ARGUMENTS) {
			log_warning("'%s' is left out of %s: it is %s", wanted->argument.text,
				    event->name, reason ?: "one more than the kernel takes");
			continue;
		}
		for (size_t i = 0; i < event->sites.count; i++)
			out->at[first + i].arguments =
				arena_printf(arena, "%s%s", out->at[first + i].arguments,
					     argument_text(arena, wanted, fetches[i]));
		event->wanted.at[kept++] = *wanted;
	}
	event->wanted.count = kept;
	return NULL;
}
