/* arch/arch.h: what differs between architectures, as one const table each.
 * Every table is in every build; the file being read chooses. Registers go by DWARF number. */
#pragma once

#include "arch/instruction.h"
#include "base/vec.h"

#define ARCH_MAX_REGS 66
#define ARCH_NO_REG 0xff
#define SYSCALL_MAX_ARGUMENTS 6

struct reg {
	const char *name; /* as assemblers spell it; NULL for a number that sonde has no use for */
	const char *fetch_name; /* in a probe definition, without %; NULL if out of its reach */
	uint8_t perf_bit; /* in a sample's register mask */
	bool callee_saved;
};

/* How a struct without constructors is passed by value. */
enum struct_passing {
	STRUCTS_ON_STACK,
	STRUCTS_BY_EIGHTBYTE, /* up to 16 bytes in registers, each half by content; else stack */
	STRUCTS_UP_TO_TWO_WORDS, /* in registers; a larger one by reference */
	STRUCTS_WORD_BY_WORD, /* in registers as far as they last; every argument uses up slots */
	STRUCTS_LIKE_INTEGERS, /* of 1, 2, 4 or 8 bytes in a register; any other by reference */
};

/* Where a function finds its integer arguments, and leaves an integer result. */
struct convention {
	uint8_t argument_count, arguments[8];
	uint8_t result_count, results[2];
	uint8_t first_stack_argument; /* bytes above the stack pointer at entry */
	uint8_t largest_struct_result; /* in bytes; a larger one is returned through memory */
	uint8_t float_argument_count; /* of registers */
	uint8_t most_floats_in_struct; /* a struct of so many like floats travels as floats do */
	bool floats_in_structs_only; /* not so if a union or an array holds them */
	uint8_t result_address; /* its register; 0 if it is a hidden first argument */
	bool retval_may_be_negated; /* the kernel's $retval heeds a system call's error flag */
	enum struct_passing structs;
};

/* Go's own convention. */
struct go_convention {
	uint8_t goroutine; /* the register that points at it; ARCH_NO_REG if none does */
	uint8_t result_count, results[16];
	bool may_lack_registers; /* some releases since 1.18 pass all on the stack */
	uint8_t first_stack_argument; /* bytes above the stack pointer at entry */
};

/* The record that a frame pointer points at. */
struct frame_record {
	bool usable; /* false where code keeps no such chain by default */
	uint8_t return_offset; /* of the return address */
	bool return_in_caller; /* the return address lies in the caller's record */
	bool ends_frame; /* the caller's stack pointer is just past the record */
};

/* How much of a frame record exists at one instruction of code that has no CFI. */
enum frame_state {
	FRAME_ABSENT, /* none yet, or none any more: all is as at the function's entry */
	FRAME_PUSHED, /* on top of the stack; the frame pointer or link register is as at entry */
	FRAME_LINKED, /* the frame pointer points at it */
	FRAME_NEVER, /* the function makes none */
};

/* Code that a signal handler returns to, and where it finds the interrupted registers. */
struct signal_return {
	uint8_t code_size, code[9];
	uint16_t pc_offset, regs_offset; /* above the stack pointer */
	uint8_t reg_count;
	const uint8_t *slots; /* each register's index in that array; NULL if it is its number */
};

/* The general registers as ptrace and core files have them: an array of words. */
struct register_dump {
	uint8_t word_count, pc_slot;
	const uint8_t *slots; /* each register's index; if NULL, its perf bit plus `first_slot` */
	uint8_t first_slot;
	/* Of the number of the system call in progress, negative if none is; 0 if not dumped. */
	uint8_t syscall_slot;
	uint8_t syscall_argument_slots[SYSCALL_MAX_ARGUMENTS];
};

/* A stub through which a program calls into a shared library. */
struct plt_stub {
	uint64_t slot; /* the address of the pointer that it jumps through */
	size_t size;
};

struct plt_format {
	uint8_t alignment;
	uint8_t relative_relocation; /* its type; 0 where code jumps through no slot but in stubs */
	uint16_t resolver_relocation; /* the type that has an IFUNC fill a slot; or 0 */
	bool among_code; /* linkers put the stubs in .text, not in sections of their own */
	/* False unless a stub starts `code`, which lies at `address`. `got` is the address of
	 * .got.plt, or else of .got. If NULL, stubs go without names. */
	bool (*decode)(struct bytes code, uint64_t address, uint64_t got, struct plt_stub *out);
};

/* Where thread-local variables are. Offsets count from the thread pointer. */
struct tls_format {
	enum { TLS_UNKNOWN, TLS_BELOW, TLS_ABOVE } side; /* of the blocks that are always there */
	uint8_t header_size; /* above: the program's block follows this, aligned */
	uint16_t pointer_bias; /* above: the thread pointer is so far past the header's start */
	uint16_t offset_bias; /* taken off each offset that is stored with a module's number */
	int16_t vector_offset; /* of glibc's pointer to the thread's vector of blocks */
	/* The types of the relocations that fill a slot with a variable's offset, with its module's
	 * number, and with a descriptor; 0 for one that there is not. */
	uint16_t offset_relocation, module_relocation, descriptor_relocation;
};

struct function_code {
	struct bytes bytes;
	uint64_t address;
	bool is_fixed; /* not position-independent, so it may hold absolute addresses */
};

struct arch {
	const char *name; /* as `uname -m` gives it */
	const char *other_name; /* a second spelling that recordings use, or NULL */
	uint16_t elf_machine;
	uint8_t word_size;
	bool big_endian;
	bool has_signed_char;
	const struct arch *compat; /* its 32-bit programs, or NULL */

	const struct reg *regs;
	uint8_t reg_count;
	uint8_t sp, fp;
	uint8_t link; /* holds the return address at entry; ARCH_NO_REG if the stack does */
	uint8_t pc_perf_bit;
	const char *pc_fetch_name; /* NULL if out of a probe's reach */
	const char *thread_pointer_fetch_name; /* the same */
	/* Where a program's memory ends within a word, the kernel's copy lacks that whole word. */
	bool copies_whole_words;
	/* By bit, perf's name of each register that a sample can hold. */
	const char *const *perf_reg_names;
	uint8_t perf_reg_count;
	/* The kernel saves these lazily: a sample taken in user mode has old values. */
	uint64_t stale_perf_bits;
	/* Unwinding needs it for frames that hold vectors, whose size the CPU decides. Its number
	 * is the same in DWARF and in samples. It is not among `regs`, and has no name if there is
	 * none. */
	struct {
		const char *name;
		uint8_t number;
	} vector_length;

	uint8_t entry_cfa_offset; /* CFA minus stack pointer at a function's first instruction */
	bool saves_below_stack_pointer;
	uint64_t code_address_mask; /* clears the signature from a user return address */
	struct frame_record frame_record;
	struct convention convention;
	struct go_convention go;
	struct plt_format plt;
	struct register_dump dump;
	struct tls_format tls;

	/* For systems whose CFI does not describe this code. */
	const struct signal_return *signal_returns;
	uint8_t signal_return_count;
	/* The start of what a fiber of glibc's makecontext returns to, if no CFI makes that a root.
	 */
	struct bytes fiber_end;
	/* `prologue` starts the function, and is empty if that is unknown; `rest` starts at the
	 * instruction. NULL if a function that has begun is taken to have linked its record. */
	enum frame_state (*frame_state)(struct bytes prologue, struct bytes rest);
	/* Whether the last instruction of `code` can be a call; or NULL. */
	bool (*ends_in_call)(struct bytes code);

	/* A watchpoint traps at the instruction, before its access; elsewhere at the next one. */
	bool watchpoints_trap_early;

	/* Instructions start at multiples of this. */
	uint8_t instruction_alignment;
	bool instruction_sizes_vary;
	/* Describes the instruction that starts `code`, which lies at `address`. */
	void (*decode)(struct bytes code, uint64_t address, struct instruction *out);
	const char *refused_instructions; /* a sentence on those that take no user probe */
	/* How far past a function's symbol local calls enter it, from its `st_other`; or NULL. */
	unsigned (*local_entry_offset)(uint8_t symbol_other);
	/* Appends the addresses that a function puts in registers, as an IFUNC's resolver does with
	 * those of its choices. Numbers that are no function's address do no harm. Or NULL. */
	void (*mentioned_addresses)(const struct function_code *code, struct numbers *out);
	bool numbers_name_registers; /* in assembler, and so in an SDT marker's arguments */
	/* Symbols with this prefix mark kinds of content and name nothing; or NULL. */
	const char *mapping_symbol_prefix;
};

/* These give NULL for an architecture that sonde does not know. */
const struct arch *arch_by_elf_machine(uint16_t machine, unsigned word_size);
const struct arch *arch_by_name(const char *name);
const struct arch *arch_by_index(size_t index);

/* The one that this program was built for. */
const struct arch *arch_host(void);

/* NULL if the table has no such register. */
const struct reg *arch_reg(const struct arch *arch, uint64_t number);
/* NULL if unknown. `arch` may be NULL. */
const char *arch_perf_reg_name(const struct arch *arch, unsigned bit);
/* The sample_regs_user mask that unwinding needs. */
uint64_t arch_perf_reg_mask(const struct arch *arch);
/* The bit of that register, or 0. The kernel refuses it where the CPU has no such vectors. */
uint64_t arch_vector_length_mask(const struct arch *arch);
