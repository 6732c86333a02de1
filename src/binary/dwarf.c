/* Handing a file to libdw: decompressed, relocated, and joined to its dwz file. */
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>

#include "base/words.h"
#include "binary/internal.h"

/* Those that sonde reads. The largest comes first, so that it starts first. */
static const char *const dwarf_sections[] = {
	".debug_info", ".debug_loclists", ".debug_loc",	   ".debug_line",     ".debug_abbrev",
	".debug_str",  ".debug_rnglists", ".debug_ranges", ".debug_line_str", ".debug_str_offsets",
	".debug_addr", ".debug_aranges",  ".debug_frame",  ".debug_types",
};

static void start_sections(struct binary *bin)
{
	for (size_t i = 0; i < COUNT(dwarf_sections); i++) {
		struct elf_section *section = section_find(bin, dwarf_sections[i]);
		if (section)
			inflation_start(bin, section);
	}
}

void binary_prefetch_dwarf(struct binary *bin)
{
	struct binary *debug_file = binary_debug_file(bin);
	if (!debug_file)
		return;
	start_sections(debug_file);
	if (binary_debug_supplement(debug_file))
		start_sections(debug_file->supplement);
}

/* libdw would inflate every section that it knows, macros and name indexes too. */
static void hide_unread_sections(struct binary *bin)
{
	vec_each (section, &bin->sections) {
		GElf_Shdr header = section->header;
		if (section->inflation ||
		    !(header.sh_flags & SHF_COMPRESSED || starts_with(section->name, ".zdebug_")))
			continue;
		header.sh_type = SHT_NOBITS;
		header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
		header.sh_size = 0;
		section_rewrite(bin, section, &header);
	}
}

static struct error *finish_sections(struct binary *bin)
{
	/* Smallest first: this thread does those while the others work. */
	for (size_t i = COUNT(dwarf_sections); i--;) {
		struct elf_section *section = section_find(bin, dwarf_sections[i]);
		struct bytes content = { 0 };
		if (section)
			TRY(inflation_finish(bin, section, &content));
		/* libdw trusts the last string of a table to end. */
		if (content.size && ends_with(section->name, "_str") &&
		    content.at[content.size - 1])
			return error_new(ERR_INVALID, "section %s of %s is damaged", section->name,
					 bin->path);
	}
	hide_unread_sections(bin);
	return NULL;
}

static int lend_elf(Dwfl_Module *module UNUSED, void **user, const char *name UNUSED,
		    Dwarf_Addr base UNUSED, char **path UNUSED, Elf **out)
{
	const struct binary *bin = *user;
	*out = elf_begin(-1, ELF_C_READ, bin->elf); /* one more reference */
	return -1;
}

static int find_no_file(Dwfl_Module *module UNUSED, void **user UNUSED, const char *name UNUSED,
			Dwarf_Addr base UNUSED, const char *path UNUSED, const char *link UNUSED,
			GElf_Word crc UNUSED, char **out UNUSED)
{
	return -1;
}

static int give_address(Dwfl_Module *module UNUSED, void **user UNUSED, const char *name UNUSED,
			Dwarf_Addr base UNUSED, const char *section UNUSED, GElf_Word index UNUSED,
			const GElf_Shdr *header, Dwarf_Addr *out)
{
	*out = header->sh_addr;
	return 0;
}

static struct error *open_relocated(struct binary *bin)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = lend_elf,
		.find_debuginfo = find_no_file,
		.section_address = give_address,
	};
	bin->relocator = dwfl_begin(&callbacks);
	Dwfl_Module *module = bin->relocator
				      ? dwfl_report_module(bin->relocator, bin->path, 0, UINT64_MAX)
				      : NULL;
	if (module) {
		void **user;
		Dwarf_Addr bias;
		dwfl_module_info(module, &user, NULL, NULL, NULL, NULL, NULL, NULL);
		*user = bin;
		dwfl_report_end(bin->relocator, NULL, NULL);
		bin->dwarf = dwfl_module_getdwarf(module, &bias);
	}
	if (!bin->dwarf)
		return error_new(ERR_INVALID, "cannot relocate the debug info of %s: %s", bin->path,
				 dwfl_errmsg(-1));
	return NULL;
}

static bool names_supplement(Dwarf *dwarf)
{
	return dwelf_dwarf_gnu_debugaltlink(dwarf, &(const char *){ 0 }, &(const void *){ 0 }) > 0;
}

static struct error *find_supplement(struct binary *bin)
{
	if (section_find(bin, ".debug_sup"))
		return error_hint(error_new(ERR_UNSUPPORTED,
					    "%s uses a DWARF 5 supplementary file, which sonde "
					    "cannot read",
					    bin->path),
				  "run dwz without --dwarf-5");
	const struct elf_section *link = section_find(bin, ".gnu_debugaltlink");
	if (!link || binary_debug_supplement(bin))
		return NULL;
	struct cursor c = binary_cursor(bin, link->stored);
	return error_hint(error_new(ERR_INVALID,
				    "the debug info of %s needs the dwz file %s, which is missing "
				    "or from another build",
				    bin->path, cursor_string(&c)),
			  "install the debug package that holds it");
}

static struct error *open_dwarf(struct binary *bin)
{
	TRY(find_supplement(bin));
	start_sections(bin);
	Dwarf *shared = NULL;
	if (bin->supplement)
		TRY(binary_dwarf(bin->supplement, &shared));
	TRY(finish_sections(bin));
	if (binary_is_relocatable(bin) && binary_has_symtab(bin))
		TRY(open_relocated(bin));
	else
		bin->dwarf = dwarf_begin_elf(bin->elf, DWARF_C_READ, NULL);
	if (!bin->dwarf)
		return error_new(ERR_INVALID, "cannot read the debug info of %s: %s", bin->path,
				 dwarf_errmsg(-1));
	if (shared)
		dwarf_setalt(bin->dwarf, shared);
	else if (names_supplement(bin->dwarf))
		return error_new(ERR_INVALID, "the link from %s to its dwz file is damaged",
				 bin->path);
	return NULL;
}

struct error *binary_dwarf(struct binary *bin, struct Dwarf **out)
{
	if (!bin->opened_dwarf) {
		bin->opened_dwarf = true;
		bin->dwarf_error = open_dwarf(bin);
	}
	const struct error *first = bin->dwarf_error;
	if (first) {
		struct error *err = error_new(first->kind, "%s", first->text);
		return first->hint ? error_hint(err, "%s", first->hint) : err;
	}
	*out = bin->dwarf;
	return NULL;
}

void binary_close_dwarf(struct binary *bin)
{
	if (bin->relocator)
		dwfl_end(bin->relocator);
	else
		dwarf_end(bin->dwarf);
	error_free(bin->dwarf_error);
}
