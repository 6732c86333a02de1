/* probe/probe_binary.h: what is probed: a program or a library, the kernel, or one of its modules.
 * Debug info, kallsyms and BTF are read when first needed. */
#pragma once

#include "base/text.h"
#include "binary/kernel_files.h"
#include "debuginfo/btf.h"
#include "debuginfo/program.h"

/* With neither a path nor a module, it is the kernel. The strings must outlive the binary. */
struct probe_binary_options {
	const char *path;
	const char *module; /* a name or a path */
	const char *vmlinux;
	const char *symfs;
	struct strings debug_folders;
	struct strings libraries; /* the other files of its process, which may define its classes */
	const char *source_tree;
	int namespace_pid; /* `path` is as that process sees it; or 0 */
	bool must_be_running; /* probes will be added, so a kernel's files must match it */
};

enum probe_binary_kind { PROBED_USER, PROBED_KERNEL, PROBED_MODULE };

struct probe_binary {
	struct arena arena;
	struct probe_binary_options options;
	enum probe_binary_kind kind;
	const struct arch *arch;
	const char *name; /* an absolute path, a module's name, or "the kernel" */
	struct binary *bin; /* NULL if only the running kernel can describe it */
	bool is_running; /* this very kernel, or a module that is loaded */

	struct program program; /* see probe_binary_has_dwarf */
	bool tried_dwarf;
	struct error *no_dwarf; /* why */
	struct kallsyms *kallsyms;
	struct blacklist *blacklist;
	const struct symbol *text_start;
	uint8_t *branch_targets; /* a bit for each byte of .text; see probe/branches.h */
	struct code *code; /* see probe/code.h */
};

MUST_USE struct error *probe_binary_open(const struct probe_binary_options *options,
					 struct probe_binary **out);
void probe_binary_free(struct probe_binary *probed); /* accepts NULL */
DEFINE_DROP(probe_binary)

/* Where kallsyms hides its addresses they are all zero, and in no order. */
const struct symbols *probe_binary_symbols(struct probe_binary *probed);
const struct symbol *probe_binary_symbol_named(struct probe_binary *probed,
					       const char *name); /* or NULL */
/* The running kernel's own list; NULL if it cannot be read. */
const struct kallsyms *probe_binary_kallsyms(struct probe_binary *probed);
/* The symbol that kernel probes count from; NULL if there is none. */
const struct symbol *probe_binary_text_start(struct probe_binary *probed);
/* How far the running kernel lies from the addresses of `bin`; 0 if that is not known. */
uint64_t probe_binary_kernel_slide(struct probe_binary *probed);
/* The loaded module that has a function of this name; or NULL. */
const char *probe_binary_module_with(struct probe_binary *probed, const char *function);

/* Whether `program` can be used. */
bool probe_binary_has_dwarf(struct probe_binary *probed);
/* The error says how to get it. */
MUST_USE struct error *probe_binary_need_dwarf(struct probe_binary *probed);
/* From the running kernel's BTF, for use where there is no DWARF. */
bool probe_binary_prototype(struct probe_binary *probed, const char *function,
			    struct prototype *out);

/* Adds the hint "ADVICE: sonde probe -x FILE OPTION OPERAND", ready for a shell. */
MUST_USE struct error *probe_binary_hint_listing(const struct probe_binary *probed,
						 struct error *err, const char *advice,
						 const char *option, const char *operand);

/* Appends the text of a source file that the debug info names. */
MUST_USE struct error *probe_binary_read_source(struct probe_binary *probed, const char *path,
						struct text *out);
