/* debuginfo/triviality.h: whether a call may copy an object byte by byte. A C++ object with a
 * destructor or a copy constructor of its own is passed and returned through its address. */
#pragma once

#include "debuginfo/types.h"

/* In a class, the last of these that any part has prevails. */
enum triviality { TRIVIAL, TRIVIALITY_UNKNOWN, NOT_TRIVIAL };

enum triviality type_triviality(struct type *type);
