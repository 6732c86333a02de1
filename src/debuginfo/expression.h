/* debuginfo/expression.h: runs DWARF expressions on terms rather than on numbers. */
#pragma once

#include "debuginfo/debuginfo.h"
#include "debuginfo/location.h"

/* Where an expression is asked. */
struct expression_site {
	struct arena *arena;
	struct debuginfo *info;
	const struct die *holder; /* the subprogram that has the frame; or NULL */
	uint64_t address;
	bool at_holder_entry;
};

struct variable_location {
	const struct location *location;
	/* One slot or register stands for the whole function, though empty at first. */
	bool is_fixed_slot;
	/* One register stands for the whole function, perhaps from its entry. */
	bool is_fixed_register;
};

/* Of a variable or parameter of `size` bytes. With `as_passed`, and where the value changes
 * before the first instruction, gives the one that it had first. */
struct variable_location locate_variable(const struct expression_site *site,
					 const struct die *variable, uint64_t size, bool as_passed);
/* Runs an attribute of a type, such as an array's bound, on the object at that address. A number
 * comes back as an address. */
struct variable_location locate_attribute(const struct expression_site *site, const struct die *die,
					  unsigned name, const struct term *object);
/* The stack pointer before the call that made the site's frame. */
const struct term *locate_frame(const struct expression_site *site);
/* Appends the start and end of each range of addresses where the variable has a location. False
 * if it has one for all of its scope. */
bool variable_ranges(const struct die *variable, struct numbers *out);
