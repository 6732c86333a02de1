/* unwind/rules.h: the rule for each address of one binary, made on first use.
 * Addresses are the file's own, without load bias. A `struct rules` serves one thread. */
#pragma once

#include "binary/binary.h"
#include "unwind/rule.h"

struct rules;

/* Borrows `bin`, whose architecture must be known. A vDSO's CFI for signals is not believed. */
struct rules *rules_new(struct binary *bin, bool is_vdso);
void rules_free(struct rules *rules); /* accepts NULL; ends the life of every rule found */
DEFINE_DROP(rules)

/* Never NULL: where there is no CFI, it is a guess from the code. For a caller's frame, pass the
 * return address minus one. */
const struct rule *rules_find(struct rules *rules, uint64_t address);
/* False if no CFI covers `address`. */
bool rules_extent_at(struct rules *rules, uint64_t address, struct cfi_extent *out);
/* As stack_depth_at. `address` follows a call, unless it `is_exact`. */
bool rules_stack_depth(struct rules *rules, uint64_t address, bool is_exact, uint64_t *out);
/* False if the code shows that no call can return to `address`. */
bool rules_may_return_to(struct rules *rules, uint64_t address);
