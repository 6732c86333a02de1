/* text/script_fields.h: which fields `script` prints for each event: the defaults, and -F. */
#pragma once

#include "perfdata/recording.h"

enum script_field {
	FIELD_COMM = 1 << 0,
	FIELD_PID = 1 << 1,
	FIELD_TID = 1 << 2,
	FIELD_CPU = 1 << 3,
	FIELD_MISC = 1 << 4,
	FIELD_TOD = 1 << 5,
	FIELD_TIME = 1 << 6,
	FIELD_PERIOD = 1 << 7,
	FIELD_EVENT = 1 << 8,
	FIELD_TRACE = 1 << 9,
	FIELD_ADDR = 1 << 10,
	FIELD_DATA_SRC = 1 << 11,
	FIELD_WEIGHT = 1 << 12,
	FIELD_INS_LAT = 1 << 13,
	FIELD_RETIRE_LAT = 1 << 14,
	FIELD_IP = 1 << 15,
	FIELD_SYM = 1 << 16,
	FIELD_SYMOFF = 1 << 17,
	FIELD_DSO = 1 << 18,
	FIELD_DSOFF = 1 << 19,
	FIELD_SRCLINE = 1 << 20,
	FIELD_IREGS = 1 << 21,
	FIELD_UREGS = 1 << 22,
	FIELD_BRSTACK = 1 << 23,
	FIELD_PHYS_ADDR = 1 << 24,
	FIELD_DATA_PAGE_SIZE = 1 << 25,
	FIELD_CODE_PAGE_SIZE = 1 << 26,
};

/* Sets of fields, as masks. */
struct field_choice {
	bool replaces_defaults;
	uint32_t added, removed;
};

/* A zeroed one means the defaults. */
struct script_fields {
	struct field_choice by_type[PERF_TYPE_MAX + 1]; /* the last is for all other types */
};

/* Takes one -F: "comm,tid", "+srcline,-dso", either after "TYPE:". */
MUST_USE struct error *script_fields_parse(struct script_fields *fields, const char *text);

/* Appends each event's mask. It is an error to ask for a field that no event has. */
MUST_USE struct error *script_fields_resolve(const struct script_fields *fields,
					     const struct recording *recording, bool with_stacks,
					     struct numbers *out);
