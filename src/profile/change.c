#include "profile/change.h"

#include <math.h>

#include "profile/call_tree.h"

#define NOISE_DEVIATIONS 3

/* The symbols that go by one name. */
struct symbol_note {
	const char *name;
	size_t profiles, last_profile; /* how many have it; the latest of those, plus one */
	bool is_ambiguous;
};

DEFINE_VEC(symbol_notes, struct symbol_note)

struct known_symbols {
	struct interner keys;
	struct symbol_notes notes; /* by key */
	struct text key;
};

static void known_symbols_drop(struct known_symbols *known)
{
	interner_drop(&known->keys);
	symbol_notes_drop(&known->notes);
	text_drop(&known->key);
}

/* Two builds of a program may have different names; those of a library do not. */
static struct symbol_note *find_note(struct known_symbols *known,
				     const struct profile_function *function, bool by_short_name)
{
	const struct object *object = function->object;
	known->key.count = 0;
	text_add(&known->key,
		 frame_kind_of_object(object) == FRAME_PROGRAM ? "" : object->short_name);
	text_add_char(&known->key, '\0');
	(by_short_name ? frame_add_short_name : frame_add_name)(function, &known->key);
	uint32_t id = interner_add_text(&known->keys, &known->key);
	vec_grow_to(&known->notes, id + 1);
	return &known->notes.at[id];
}

static void note_symbol(struct symbol_note *note, const char *name, size_t profile)
{
	note->is_ambiguous |= note->name && strcmp(note->name, name) != 0;
	note->name = name;
	note->profiles += note->last_profile != profile + 1;
	note->last_profile = profile + 1;
}

/* Debug info names a local function without its parameters or a clone's suffix, so a symbol is
 * also known by its short name. */
static void note_symbols(struct known_symbols *known, const struct profile *profile, size_t index)
{
	vec_each (at, &profile->frames.functions) {
		const struct profile_function *function = *at;
		if (function->inlined || !function->name)
			continue;
		note_symbol(find_note(known, function, false), function->name, index);
		note_symbol(find_note(known, function, true), function->name, index);
	}
}

static void credit_inlined(struct profile *profile)
{
	vec_each (tally, &profile->tallies) {
		struct id_list stack = profile_stack(profile, tally);
		const struct place *own = profile_frame(profile, tally->key.leaf)->place;
		uint32_t leaf = tally->key.leaf;
		bool found = false;
		vec_each (id, &stack) {
			const struct profile_frame *frame = profile_frame(profile, *id);
			if (!found && frame->function->stands_for_symbol) {
				leaf = *id;
				found = true;
			}
			if (frame->function->inlined)
				continue;
			/* A stack of user code alone does not start at a sample in the kernel. */
			if (frame->place->symbol == own->symbol)
				tally->key.leaf = leaf;
			break;
		}
	}
}

void profiles_match_inlined(struct profile *const *profiles, size_t count)
{
	AUTO(known_symbols) known = { 0 };
	for (size_t i = 0; i < count; i++)
		note_symbols(&known, profiles[i], i);
	for (size_t i = 0; i < count; i++) {
		struct profile *profile = profiles[i];
		vec_each (at, &profile->frames.functions) {
			struct profile_function *function = *at;
			if (!function->inlined)
				continue;
			const struct symbol_note *note = find_note(&known, function, false);
			bool matches = note->name && !note->is_ambiguous;
			function->stands_for_symbol = profile->options.inlined_leaves ||
						      (matches && note->profiles < count);
			if (matches && function->stands_for_symbol)
				function->name = arena_strdup(&profile->frames.arena, note->name);
		}
		if (!profile->options.inlined_leaves)
			credit_inlined(profile);
	}
}

DEFINE_STRING_TABLE(comm_periods, uint64_t)

const char *profile_unmatched_comm(const struct profile *profile, const struct profile *other)
{
	AUTO(comm_periods) periods = { 0 };
	struct comm_periods_entry largest = { 0 };
	vec_each (tally, &profile->tallies) {
		struct comm_periods_entry *sum =
			comm_periods_insert(&periods, tally->key.comm, NULL);
		sum->value += tally->weight.period;
		largest = sum->value > largest.value ? *sum : largest;
	}
	vec_each (tally, &other->tallies) {
		if (string_equal(tally->key.comm, largest.key))
			return NULL;
	}
	return largest.key;
}

/* Each event is sampled by a chance of one in the mean period, so a period of 1 has no noise. */
static double variance_of(struct weight weight)
{
	double period = (double)weight.period;
	return weight.samples ? period * fmax(period / (double)weight.samples - 1, 0) : 0;
}

static double amount_of(struct portion portion, bool absolute)
{
	return absolute ? (double)portion.part.period
			: percent_of(portion.part.period, portion.whole.period) / 100;
}

/* Shares are tested against their common value, as a small profile may well miss a row. */
static double variance_of_shares(struct portion old, struct portion new)
{
	double old_count = (double)old.whole.samples, new_count = (double)new.whole.samples;
	weight_add(&old.part, new.part);
	weight_add(&old.whole, new.whole);
	double whole = (double)old.whole.period;
	if (!old.whole.period || !(old_count * new_count > 0))
		return 0;
	return variance_of(old.part) * (1 - (double)old.part.period / whole) / (whole * whole) *
	       (old_count + new_count) * (1 / old_count + 1 / new_count);
}

bool change_is_noise(struct portion old, struct portion new, bool absolute)
{
	double variance = absolute ? variance_of(old.part) + variance_of(new.part)
				   : variance_of_shares(old, new);
	return fabs(amount_of(new, absolute) - amount_of(old, absolute)) <
	       NOISE_DEVIATIONS * sqrt(variance);
}
