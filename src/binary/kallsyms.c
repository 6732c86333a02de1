/* The kernel's own list of symbols: lines of "ADDRESS TYPE NAME\t[MODULE]". */
#include <ctype.h>

#include "base/file.h"
#include "base/table.h"
#include "base/words.h"
#include "binary/kernel_files.h"

#define SMALLEST_PAGE 4096

DEFINE_STRING_TABLE(module_symbols, struct symbols)

struct kallsyms {
	struct text content; /* holds the names */
	struct symbols kernel;
	struct module_symbols modules;
	bool hidden;
};

static char *parse_address(char *text, uint64_t *out)
{
	uint64_t address = 0;
	for (;; text++) {
		unsigned c = (uint8_t)*text;
		if (!isxdigit(c))
			break;
		address =
			address << 4 | ((c & 0xf) + 9 * (c >> 6)); /* no branch could be foreseen */
	}
	*out = address;
	return text;
}

static void add_line(struct kallsyms *kallsyms, char *line)
{
	struct symbol symbol = { 0 };
	char *rest = parse_address(line, &symbol.address);
	if (rest == line || rest[0] != ' ' || !rest[1] || rest[2] != ' ')
		return;
	char type = rest[1], *name = rest + 3, *end = name + strcspn(name, "\t ");
	char *module = *end ? strchr(end + 1, '[') : NULL;
	*end = '\0';
	/* $x and the like mark kinds of content; type a is a constant. */
	if (!*name || *name == '$' || type == 'a' || type == 'A')
		return;
	symbol.name = name;
	int letter = type | ' ';
	symbol.kind = letter == 't' || letter == 'w' ? SYMBOL_FUNCTION : SYMBOL_DATA;
	/* That shares its address with a section's first function. */
	if (end[-1] == 't' && ends_with(name, "_text_start"))
		symbol.kind = SYMBOL_LABEL;
	symbol.binding = letter == 'w' || letter == 'v' ? SYMBOL_WEAK
			 : type >= 'a'			? SYMBOL_LOCAL
							: SYMBOL_GLOBAL;
	struct symbols *symbols = &kallsyms->kernel;
	if (module) {
		*strchrnul(++module, ']') = '\0';
		symbols = &module_symbols_insert(&kallsyms->modules, module, NULL)->value;
	}
	kallsyms->hidden &= !symbol.address;
	vec_push(symbols, symbol);
}

/* Each runs to the next. A module's parts lie far apart, so the last of a kind gets a page. */
static void sort_and_size(struct symbols *symbols, bool is_module)
{
	symbols_sort(symbols);
	for (size_t i = 0, next = 0; i < symbols->count; i++) {
		struct symbol *symbol = &symbols->at[i];
		while (next < symbols->count && symbols->at[next].address <= symbol->address)
			next++;
		symbol->size =
			ROUND_UP(symbol->address, SMALLEST_PAGE) + SMALLEST_PAGE - symbol->address;
		if (next == symbols->count)
			continue;
		uint64_t gap = symbols->at[next].address - symbol->address;
		bool is_last = is_module && (symbols->at[next].kind == SYMBOL_DATA) !=
						    (symbol->kind == SYMBOL_DATA);
		symbol->size = is_last ? MIN(gap, symbol->size) : gap;
	}
}

struct error *kallsyms_load(const char *path, struct kallsyms **out)
{
	AUTO(kallsyms) *kallsyms = NEW(struct kallsyms);
	TRY(file_read(path, &kallsyms->content));
	kallsyms->hidden = true;
	char *rest = text_string(&kallsyms->content);
	for (char *line; (line = next_line(&rest));)
		add_line(kallsyms, line);
	if (!kallsyms->hidden) {
		sort_and_size(&kallsyms->kernel, false);
		table_each (module, &kallsyms->modules)
			sort_and_size(&module->value, true);
	}
	*out = TAKE(kallsyms);
	return NULL;
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	table_each (module, &kallsyms->modules)
		free(module->value.at);
	module_symbols_drop(&kallsyms->modules);
	free(kallsyms->kernel.at);
	text_drop(&kallsyms->content);
	free(kallsyms);
}

bool kallsyms_hidden(const struct kallsyms *kallsyms)
{
	return kallsyms->hidden;
}

const struct symbols *kallsyms_symbols(const struct kallsyms *kallsyms, const char *module)
{
	if (!module)
		return &kallsyms->kernel;
	AUTO(arena) scratch = { 0 };
	return module_symbols_find(&kallsyms->modules, module_name(&scratch, module));
}
