#include "probe/blacklist.h"

#include "base/file.h"
#include "base/words.h"

#define RUNNING_LIST "/sys/kernel/debug/kprobes/blacklist"

/* Each lies between the symbols __NAME_text_start and __NAME_text_end. */
static const char *const barred_parts[] = { "kprobes", "entry", "noinstr", "cpuidle" };

struct span {
	uint64_t start, end;
};

DEFINE_STRING_TABLE(name_set, bool)

struct blacklist {
	struct text running; /* holds the names */
	struct name_set names;
	struct span text, barred[COUNT(barred_parts)];
};

void blacklist_free(struct blacklist *blacklist)
{
	if (!blacklist)
		return;
	text_drop(&blacklist->running);
	name_set_drop(&blacklist->names);
	free(blacklist);
}

/* Lines are "0xSTART-0xEND\tNAME [MODULE]". The addresses may be hidden, so names must do. */
static void read_running_list(struct blacklist *list, const char *module)
{
	error_tolerate(file_read(RUNNING_LIST, &list->running));
	for (char *rest = text_string(&list->running), *line; (line = next_line(&rest));) {
		strsep(&line, "\t");
		const char *name = strsep(&line, " ");
		strsep(&line, "[");
		const char *owner = strsep(&line, "]");
		if (name && string_equal(owner, module))
			name_set_insert(&list->names, name, NULL);
	}
}

static void note_bound(struct blacklist *list, const struct symbol *symbol)
{
	if (strcmp(symbol->name, "_stext") == 0)
		list->text.start = symbol->address;
	else if (strcmp(symbol->name, "_etext") == 0)
		list->text.end = symbol->address;
	for (size_t i = 0; symbol->name[1] == '_' && i < COUNT(barred_parts); i++) {
		if (!starts_with(symbol->name + 2, barred_parts[i]))
			continue;
		const char *bound = symbol->name + 2 + strlen(barred_parts[i]);
		if (strcmp(bound, "_text_start") == 0)
			list->barred[i].start = symbol->address;
		else if (strcmp(bound, "_text_end") == 0)
			list->barred[i].end = symbol->address;
	}
}

static struct blacklist *blacklist_load(struct probe_binary *probed)
{
	struct blacklist *list = NEW(struct blacklist);
	if (probed->is_running)
		read_running_list(list, probed->kind == PROBED_MODULE ? probed->name : NULL);
	const struct symbols *symbols = probe_binary_symbols(probed);
	vec_each (symbol, symbols) {
		symbols_prefetch_ahead(symbols, symbol);
		if (symbol->name[0] == '_')
			note_bound(list, symbol);
	}
	return list;
}

static bool span_holds(struct span span, uint64_t address)
{
	return span.start <= address && address < span.end;
}

/* A module's start-up code can be probed until it is loaded. */
static bool is_in_text(struct probe_binary *probed, uint64_t address, struct section *section)
{
	const struct span text = probed->blacklist->text;
	if (probed->bin)
		binary_section_at(probed->bin, address, section);
	if (probed->kind == PROBED_KERNEL)
		return !text.end || span_holds(text, address);
	return !probed->is_running || !section->name || !starts_with(section->name, ".init");
}

bool blacklist_is_gone(struct probe_binary *probed, uint64_t address)
{
	struct section section;
	return probed->kind != PROBED_USER && probed->bin &&
	       binary_section_at(probed->bin, address, &section) &&
	       starts_with(section.name, ".init");
}

struct error *blacklist_check(struct probe_binary *probed, const struct symbol *symbol,
			      uint64_t address)
{
	if (!probed->blacklist)
		probed->blacklist = blacklist_load(probed);
	const struct blacklist *list = probed->blacklist;
	struct section section = { 0 };
	if (!is_in_text(probed, address, &section)) {
		struct error *err =
			error_new(ERR_NOT_FOUND, "%s is out of .text, skip it.", symbol->name);
		if (section.name && !starts_with(section.name, ".init"))
			return error_hint(err, "it lies in %s, where the kernel allows no probe",
					  section.name);
		return error_hint(err, "it is start-up code, which the kernel has freed");
	}
	bool barred = name_set_find(&list->names, symbol->name);
	for (size_t i = 0; i < COUNT(list->barred); i++)
		barred |= span_holds(list->barred[i], address);
	if (!barred)
		return NULL;
	return error_hint(
		error_new(ERR_NOT_FOUND, "%s is blacklisted function, skip it.", symbol->name),
		"the kernel needs it to handle probes; try a function that it calls, or its caller");
}
