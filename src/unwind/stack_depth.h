/* unwind/stack_depth.h: how far a function has moved the stack pointer, by its code alone. */
#pragma once

#include "arch/arch.h"

/* In bytes below the stack pointer at entry, as the instruction at `address` is reached. False
 * unless every path there agrees, which it does not after alloca or a realignment. */
bool stack_depth_at(const struct arch *arch, const struct function_code *code, uint64_t address,
		    uint64_t *out);
