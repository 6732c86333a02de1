/* unwind/cfi.h: the call frame information of one .eh_frame or .debug_frame section.
 * libdw's reader is not used: it cannot tell a register that is undefined from one that is not
 * mentioned, and damaged input makes it allocate gigabytes. */
#pragma once

#include "arch/arch.h"
#include "base/vec.h"

/* Where the caller's value of a register is. */
enum save_kind {
	SAVE_UNCHANGED,
	SAVE_UNDEFINED,
	SAVE_AT_OFFSET, /* in memory, at the CFA plus `number` */
	SAVE_IS_OFFSET, /* it is the CFA plus `number` */
	SAVE_IN_REGISTER, /* in register `number` */
	SAVE_AT_EXPRESSION, /* in memory, where the `number` bytes of `expression` say */
	SAVE_IS_EXPRESSION,
};

struct save {
	enum save_kind kind : 8;
	uint8_t reg;
	int32_t number;
	const uint8_t *expression;
};

/* The canonical frame address: `expression` if there is one, else a register plus an offset. */
struct cfa_rule {
	struct bytes expression;
	int32_t offset;
	uint8_t reg;
};

/* ppc64's signal frames keep the return address in a column past the last register. */
#define CFI_COLUMNS (ARCH_MAX_REGS + 2)

/* What holds at one address. Columns past these, such as vector registers, are dropped. */
struct cfi_row {
	struct cfa_rule cfa;
	struct save saves[CFI_COLUMNS];
	uint8_t return_column;
	bool signal_frame;
};

struct cfi_section {
	struct bytes bytes;
	uint64_t address;
};

struct cfi_entry {
	uint64_t start;
	uint64_t offset; /* in the section */
};

DEFINE_VEC(cfi_entries, struct cfi_entry)

/* Set the first five fields, whose bytes are borrowed, and zero the rest. */
struct cfi {
	struct cfi_section frames;
	struct cfi_section header; /* .eh_frame_hdr, which saves making an index; may be empty */
	bool is_eh_frame;
	bool swap;
	uint8_t word_size;

	bool indexed;
	struct bytes table; /* the header's, if it can be used */
	struct cfi_entries entries; /* otherwise */
};

/* The run of code that one entry describes. */
struct cfi_extent {
	uint64_t start, size;
	bool has_handlers; /* an exception may land in it */
	/* The start of the entry that comes next in the section; or 0. A compiler describes a
	 * function's cold part right after its hot one. */
	uint64_t next_start;
};

/* These are false if no entry covers `address`, or if the one that does is damaged. */
bool cfi_row_at(struct cfi *cfi, uint64_t address, struct cfi_row *out);
bool cfi_extent_at(struct cfi *cfi, uint64_t address, struct cfi_extent *out);
/* The address of the .eh_frame that `cfi->header` describes; 0 if it is damaged. */
uint64_t cfi_frames_address(const struct cfi *cfi);
void cfi_drop(struct cfi *cfi);
