/* Whether the function at a site is called in the usual way. */
#include "probe/flow.h"
#include "probe/sites.h"

/* C code in a Go program runs on the system's stack, and its symbols have no package. */
bool site_is_go(struct probe_binary *probed, const struct site *site)
{
	struct section section;
	if (site->has_scope)
		return scope_language(&site->scope) == LANGUAGE_GO;
	if (probed->kind != PROBED_USER)
		return false;
	const struct go_table *table = code_go_table(probed);
	struct go_function function;
	if (table->count && !go_function_at(table, site->address, &function))
		return false;
	return (table->count || binary_section_named(probed->bin, ".go.buildinfo", &section)) &&
	       (!site->symbol || strchr(site->symbol->name, '.'));
}

/* gcc names such a copy for what it did. LLVM marks it in the debug info, and sometimes too in its
 * name. */
static bool has_own_convention(struct probe_binary *probed, const struct site *site)
{
	static const char *const words[] = { "isra",	    "constprop", "part",
					     "specialized", "argprom",	 "argelim" };
	if (site_is_inlined(site) || site_is_go(probed, site))
		return false;
	for (size_t i = 0; site->symbol && i < COUNT(words); i++) {
		if (symbol_has_suffix(site->symbol->name, words[i]))
			return true;
	}
	return site->has_scope && die_number(&site->scope.function.die, DW_AT_calling_convention,
					     DW_CC_normal) == DW_CC_nocall;
}

/* Before release 15, LLVM leaves no mark. It shows if nothing ever writes the result's register. */
static bool never_sets_result(struct probe_binary *probed, const struct site *site)
{
	const struct convention *convention = &probed->arch->convention;
	const struct instance *function = &site->scope.function;
	if (probed->kind != PROBED_USER || !site->has_scope || function->is_inlined ||
	    die_flag(&function->die, DW_AT_external) || site_is_go(probed, site) ||
	    !convention->argument_count ||
	    memchr(convention->arguments, convention->results[0], convention->argument_count))
		return false;
	enum type_kind kind = type_of_entry(&probed->program.types, &function->die)->kind;
	if (kind != TYPE_INTEGER && kind != TYPE_BOOL && kind != TYPE_ENUM && kind != TYPE_POINTER)
		return false;
	const struct flow *flow = flow_find(probed, function->entry, &function->die);
	return flow && !flow->doubt && !(flow->writes >> convention->results[0] & 1);
}

const char *site_result_doubt(struct probe_binary *probed, const struct site *site)
{
	if (!site->has_scope && probed->arch->go.may_lack_registers && site_is_go(probed, site))
		return "returned at a place that only debug info gives";
	return has_own_convention(probed, site) || never_sets_result(probed, site)
		       ? "not computed if no caller uses it: the compiler changed this function"
		       : NULL;
}

const char *site_arguments_doubt(struct probe_binary *probed, const struct site *site)
{
	if (site_is_go(probed, site))
		return "not passed in the usual place: Go has its own convention";
	return has_own_convention(probed, site)
		       ? "not sure to be passed in the usual place: the compiler changed this function"
		       : NULL;
}
