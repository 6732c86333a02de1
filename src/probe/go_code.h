/* probe/go_code.h: the check with which a Go function starts. If its stack is too small, or the
 * scheduler wants its thread, it calls the runtime and then starts again. */
#pragma once

#include "probe/code.h"

/* The first instruction after the check of the function that holds `address`, where arguments and
 * the stack pointer are as they were passed. It is 0 if there is no such function or no check. */
uint64_t go_stack_check_end(struct probe_binary *probed, uint64_t address);
