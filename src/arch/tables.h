/* arch/tables.h: every architecture. A new one is a file in this folder and a line here. */
#pragma once

#include "arch/arch.h"

#define EACH_ARCH(X) \
	X(x86_64)    \
	X(i386)      \
	X(arm64)     \
	X(ppc64le)   \
	X(s390x)

#define DECLARE_ARCH(name) extern const struct arch arch_##name;
EACH_ARCH(DECLARE_ARCH)

void arm64_decode(struct bytes code, uint64_t address, struct instruction *out);
void ppc64le_decode(struct bytes code, uint64_t address, struct instruction *out);
void s390x_decode(struct bytes code, uint64_t address, struct instruction *out);
