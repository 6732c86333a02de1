/* export/folded.h: one line for each distinct stack: "command;outer;inner COUNT". */
#pragma once

#include "base/file.h"
#include "profile/call_tree.h"

/* A tree of two profiles gives two counts a line, the old one first. */
MUST_USE struct error *folded_write(const struct call_tree *tree, bool periods,
				    struct output *output);
