/* A compiler splits a C++ coroutine into the ramp, which a call enters, and parts that resume and
 * destroy it. The debug info gives them all the coroutine's name. */
#include "base/words.h"
#include "probe/functions.h"

static bool names_later_part(const char *name)
{
	static const char *const words[] = { "actor", "resume", "destroy", "cleanup" };
	for (size_t i = 0; i < COUNT(words); i++) {
		if (symbol_has_suffix(name, words[i]))
			return true;
	}
	return false;
}

/* gcc's later parts take the coroutine's frame, and nothing else. */
static bool takes_frame(const struct die *die)
{
	struct die origin = die_origin(die);
	die_each_child (child, &origin) {
		if (die_tag(&child) == DW_TAG_formal_parameter)
			return string_equal(die_name(&child), "frame_ptr");
	}
	return false;
}

static bool is_in_handles_header(const struct die *die, unsigned attribute)
{
	const char *file = path_base(die_file(die, attribute) ?: "");
	return strcmp(file, "coroutine") == 0 || strcmp(file, "coroutine_handle.h") == 0;
}

bool function_resumes_coroutine(const struct function *function)
{
	const struct die *die = &function->instance.die;
	if (!function_is_inlined(function))
		return function->symbol && starts_with(function->symbol->name, "_Z") &&
		       names_later_part(function->symbol->name) &&
		       !names_later_part(function->name);
	if (die_language(die) != LANGUAGE_CPP)
		return false;
	/* Nothing else of the program's is called by std::coroutine_handle. */
	return (die_flag(die, DW_AT_artificial) && takes_frame(die)) ||
	       (is_in_handles_header(die, DW_AT_call_file) &&
		!is_in_handles_header(die, DW_AT_decl_file));
}
