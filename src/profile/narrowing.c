#include "profile/narrowing.h"

#include <regex.h>

#include "base/log.h"

struct name_pattern {
	struct name_pattern *next;
	const char *text;
	regex_t regex;
	enum narrowing_effect effect;
	bool is_for_whole_names, has_matched;
};

static const char *flag_of(enum narrowing_effect effect)
{
	return effect == NARROW_FOCUS ? "--focus" : effect == NARROW_IGNORE ? "--ignore" : "--fold";
}

struct error *narrowing_add(struct narrowing *narrowing, enum narrowing_effect effect,
			    const char *regex)
{
	if (!*regex)
		return error_new(ERR_USAGE, "%s needs a regular expression", flag_of(effect));
	AUTO_FREE struct name_pattern *pattern = NEW(struct name_pattern);
	*pattern = (struct name_pattern){
		.next = narrowing->patterns,
		.text = regex,
		.effect = effect,
		.is_for_whole_names = strchr(regex, '<') || strstr(regex, "\\("),
	};
	int failure = regcomp(&pattern->regex, regex, REG_EXTENDED | REG_NOSUB);
	if (failure) {
		char reason[128];
		regerror(failure, &pattern->regex, reason, sizeof reason);
		return error_new(ERR_USAGE, "%s '%s' is not a regular expression: %s",
				 flag_of(effect), regex, reason);
	}
	narrowing->patterns = TAKE(pattern);
	narrowing->effects |= effect;
	return NULL;
}

void narrowing_drop(struct narrowing *narrowing)
{
	while (narrowing->patterns) {
		struct name_pattern *pattern = narrowing->patterns;
		narrowing->patterns = pattern->next;
		regfree(&pattern->regex);
		free(pattern);
	}
}

void narrowing_warn_of_misses(const struct narrowing *narrowing)
{
	for (const struct name_pattern *at = narrowing->patterns; at; at = at->next) {
		if (!at->has_matched)
			log_warning("%s '%s' matches no function that has samples",
				    flag_of(at->effect), at->text);
	}
}

void narrower_drop(struct narrower *narrower)
{
	ids_drop(&narrower->effects);
}

static unsigned match(const struct narrowing *narrowing, const struct profile_function *function)
{
	AUTO(text) whole = { 0 };
	AUTO(text) brief = { 0 };
	frame_add_name(function, &whole);
	frame_add_short_name(function, &brief);
	unsigned effects = 0;
	for (struct name_pattern *at = narrowing->patterns; at; at = at->next) {
		const char *name = text_string(at->is_for_whole_names ? &whole : &brief);
		if (regexec(&at->regex, name, 0, NULL, 0) != 0)
			continue;
		at->has_matched = true;
		effects |= at->effect;
	}
	return effects;
}

static const struct profile_function *function_of(const struct narrower *narrower, uint32_t frame)
{
	return narrower->frames->all.at[frame]->function;
}

static unsigned effects_on(const struct narrower *narrower, uint32_t frame)
{
	return narrower->effects.at[function_of(narrower, frame)->id];
}

/* Returns the innermost frame that can be a leaf. Where all of those are to be folded, the
 * outermost stays, as it has no caller. */
static uint32_t fold(const struct narrower *narrower, bool leaf_may_be_inlined, struct ids *stack)
{
	size_t kept = 0, leaf = SIZE_MAX;
	vec_each (frame, stack) {
		bool is_last_resort = leaf == SIZE_MAX && frame == vec_last(stack);
		if (effects_on(narrower, *frame) & NARROW_FOLD && !is_last_resort)
			continue;
		if (leaf == SIZE_MAX && (is_last_resort || leaf_may_be_inlined ||
					 !function_of(narrower, *frame)->inlined))
			leaf = kept;
		stack->at[kept++] = *frame;
	}
	stack->count = kept;
	return stack->at[leaf];
}

bool narrower_apply(struct narrower *narrower, struct narrowing_rules rules, struct ids *stack,
		    uint32_t *leaf)
{
	const struct narrowing *narrowing = &narrower->narrowing;
	const struct owned_functions *functions = &narrower->frames->functions;
	while (narrower->effects.count < functions->count)
		vec_push(&narrower->effects,
			 match(narrowing, functions->at[narrower->effects.count]));

	unsigned met = effects_on(narrower, *leaf);
	vec_each (frame, stack)
		met |= effects_on(narrower, *frame);
	if (!rules.keeps_sample &&
	    (met & NARROW_IGNORE || narrowing->effects & ~met & NARROW_FOCUS))
		return false;
	if (met & NARROW_FOLD && stack->count) {
		uint32_t caller = fold(narrower, rules.leaf_may_be_inlined, stack);
		*leaf = effects_on(narrower, *leaf) & NARROW_FOLD ? caller : *leaf;
	}
	return true;
}
