/* probe/condition.h: which hits to keep, in C's syntax: `req->size > 4096 && name == "beta"`. */
#pragma once

#include "base/error.h"
#include "value/value.h"

struct condition {
	/* Each distinct thing that it reads, as a probe's argument: "req->size", "$retval", "%di".
	 * A bare name among them may turn out to be an enumerator; it then comes as a VALUE_ENUM.
	 */
	struct strings operands;
	const struct condition_node *root;
};

/* A syntax error points at its column. */
MUST_USE struct error *condition_parse(struct arena *arena, const char *text,
				       struct condition *out);

enum verdict { VERDICT_FALSE, VERDICT_TRUE, VERDICT_UNKNOWN /* it needs what is unavailable */ };

/* `operands` has a value for each of the condition's. */
enum verdict condition_evaluate(const struct condition *condition, const struct value *operands);

/* How the kernel can see one operand. */
struct condition_field {
	/* The kind that its values have; VALUE_UNAVAILABLE if that is not known beforehand. */
	enum value_kind kind;
	const char *name; /* of an event's field that holds exactly its value; or NULL */
	bool is_signed;
	uint8_t size; /* of a number, in bytes */
	bool is_constant; /* an enumerator, worth `constant` */
	int64_t constant;
};

/* Refuses what can never hold, such as text compared with a number. */
MUST_USE struct error *condition_check(const struct condition *condition,
				       const struct condition_field *fields);
/* A tracefs filter that passes at least every hit for which the condition is true, and as few
 * others as it can; NULL if it would pass all. */
const char *condition_for_kernel(struct arena *arena, const struct condition *condition,
				 const struct condition_field *fields);
