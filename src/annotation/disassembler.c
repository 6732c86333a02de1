/* Capstone's tables take 80,000 relocations, which would double the time that every command needs
 * to start. So it is loaded on first use, except in builds that must need no other file. */
#include "annotation/disassembler.h"

#include <capstone/capstone.h>
#include <dlfcn.h>
#include <elf.h>

#include "base/words.h"

#define MNEMONIC_WIDTH 7

struct disassembler {
	const struct arch *arch;
	void *library;
	csh handle;
	cs_insn *decoded;
	__typeof__(&cs_disasm_iter) decode;
};

#ifdef SONDE_LINKS_CAPSTONE

#define CAPSTONE(disassembler, function) function

static struct error *load_library(struct disassembler *disassembler UNUSED)
{
	return NULL;
}

#else

#define CAPSTONE(disassembler, function) \
	((__typeof__(&function))dlsym((disassembler)->library, #function))
#define QUOTED(number) #number
#define SONAME(major) "libcapstone.so." QUOTED(major)

static struct error *load_library(struct disassembler *disassembler)
{
	disassembler->library = dlopen(SONAME(CS_API_MAJOR), RTLD_LAZY);
	if (disassembler->library)
		return NULL;
	return error_hint(error_new(ERR_NOT_FOUND, "cannot load " SONAME(CS_API_MAJOR)),
			  "sudo apt install libcapstone%d, or: sudo dnf install capstone",
			  CS_API_MAJOR);
}

#endif

static const struct capstone_mode {
	uint16_t elf_machine;
	cs_arch arch;
	cs_mode mode;
} modes[] = {
	{ EM_X86_64, CS_ARCH_X86, CS_MODE_64 },
	{ EM_386, CS_ARCH_X86, CS_MODE_32 },
	{ EM_AARCH64, CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN },
	{ EM_PPC64, CS_ARCH_PPC, CS_MODE_64 },
	{ EM_S390, CS_ARCH_SYSZ, CS_MODE_BIG_ENDIAN },
};

struct error *disassembler_open(const struct arch *arch, bool intel_syntax,
				struct disassembler **out)
{
	AUTO(disassembler) *made = NEW(struct disassembler);
	made->arch = arch;
	TRY(load_library(made));
	const struct capstone_mode *mode = modes;
	while (mode < modes + COUNT(modes) && mode->elf_machine != arch->elf_machine)
		mode++;
	if (mode == modes + COUNT(modes) ||
	    CAPSTONE(made, cs_open)(mode->arch, mode->mode, &made->handle) != CS_ERR_OK)
		return error_new(ERR_UNSUPPORTED, "this Capstone was built without %s", arch->name);
	if (mode->arch == CS_ARCH_X86 && !intel_syntax)
		CAPSTONE(made, cs_option)(made->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	made->decoded = CAPSTONE(made, cs_malloc)(made->handle);
	if (!made->decoded)
		return error_new(ERR_FAILED, "Capstone is out of memory");
	made->decode = CAPSTONE(made, cs_disasm_iter);
	*out = TAKE(made);
	return NULL;
}

void disassembler_free(struct disassembler *disassembler)
{
	if (disassembler && disassembler->decoded)
		CAPSTONE(disassembler, cs_free)(disassembler->decoded, 1);
	if (disassembler && disassembler->handle)
		CAPSTONE(disassembler, cs_close)(&disassembler->handle);
	free(disassembler);
}

/* New instructions are made of an old one and a prefix that it ignored, or of a reserved nop.
 * A Capstone from before them reads the old one. */
static bool is_misread_x86(struct bytes code, const cs_insn *decoded)
{
	enum { ESCAPE = 0x0f, FIRST_HINT = 0x18, LAST_HINT = 0x1e, EVEX = 0x62 };
	const uint8_t *escape = memchr(code.at, ESCAPE, code.size - 1);
	size_t prefixes = escape ? (size_t)(escape - code.at) : 0;
	bool repeats = memchr(code.at, 0xf2, prefixes) || memchr(code.at, 0xf3, prefixes);
	const char *name = decoded->mnemonic, *memory = strpbrk(decoded->op_str, "([");
	if (starts_with(name, "nop"))
		return escape && escape[1] >= FIRST_HINT && escape[1] <= LAST_HINT;
	if (starts_with(name, "rdrand") || starts_with(name, "rdseed"))
		return repeats;
	if ((repeats || memchr(code.at, 0x66, prefixes)) &&
	    (ends_with(name, "fence") || starts_with(name, "xsave") ||
	     starts_with(name, "xrstor") ||
	     is_among_words(name, "wbinvd vmcall vmmcall encls enclu enclv")))
		return true;
	/* Beside a vector register from 16 up, Capstone 4 takes an index for a vector too. */
	return memchr(code.at, EVEX, code.size) && memory &&
	       memmem(memory, strcspn(memory, ")]"), "mm", 2) && !strstr(name, "gather") &&
	       !strstr(name, "scatter");
}

static bool is_misread(const struct arch *arch, struct bytes code, const cs_insn *decoded)
{
	if (arch->elf_machine == EM_X86_64 || arch->elf_machine == EM_386)
		return is_misread_x86(code, decoded);
	/* A branch that is always taken, by its BO field, is given as one that counts down. */
	return arch->elf_machine == EM_PPC64 && starts_with(decoded->mnemonic, "bd") &&
	       (code.at[3] & 0x02) && (code.at[2] & 0x80);
}

bool disassemble(struct disassembler *disassembler, struct bytes code, uint64_t address,
		 struct text *out)
{
	cs_insn *decoded = disassembler->decoded;
	struct bytes rest = code;
	if (!disassembler->decode(disassembler->handle, &rest.at, &rest.size, &address, decoded) ||
	    rest.size || is_misread(disassembler->arch, code, decoded))
		return false;
	size_t start = out->count;
	text_add(out, decoded->mnemonic);
	if (*decoded->op_str) {
		text_pad_to(out, start + MNEMONIC_WIDTH);
		text_add_char(out, ' ');
		text_add(out, decoded->op_str);
	}
	return true;
}
