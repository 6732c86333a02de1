/* syscall/socket_address.h: a struct sockaddr as a value. */
#pragma once

#include "base/arena.h"
#include "value/value.h"

/* A record with `family`, and by that with `addr` and `port`, `path` or `abstract`, or `pid` and
 * `groups`. It is marked as cut if there is more that it cannot tell. It borrows from `bytes`. */
struct value socket_address_value(struct arena *arena, struct bytes bytes, bool is_cut);
