/* arch/x86_code.h: what 32- and 64-bit x86 code have in common. */
#pragma once

#include "arch/arch.h"

#define X86_REFUSED_INSTRUCTIONS \
	"it takes no vector instruction, and none with a lock or segment prefix"

extern const char *const x86_perf_reg_names[24];

void x86_decode_32(struct bytes code, uint64_t address, struct instruction *out);
void x86_decode_64(struct bytes code, uint64_t address, struct instruction *out);
enum frame_state x86_frame_state(struct bytes prologue, struct bytes rest);
bool x86_ends_in_call(struct bytes code);
/* A stub is 8 bytes if padding follows its jump, and 16 if the lazy half does. */
size_t x86_plt_stub_size(struct bytes code, size_t jump_end);
