/* annotation/disassembler.h: an instruction as assembler text, for any architecture.
 * It is the only user of Capstone. Where instructions start, and where they lead, is for arch/. */
#pragma once

#include "arch/arch.h"
#include "base/error.h"
#include "base/text.h"

struct disassembler;

/* `intel_syntax` is for x86, in place of AT&T's. */
MUST_USE struct error *disassembler_open(const struct arch *arch, bool intel_syntax,
					 struct disassembler **out);
void disassembler_free(struct disassembler *disassembler); /* accepts NULL */
DEFINE_DROP(disassembler)

/* `code` is exactly one instruction. False, with nothing added, if Capstone does not know it,
 * or is known to misread it. */
bool disassemble(struct disassembler *disassembler, struct bytes code, uint64_t address,
		 struct text *out);
