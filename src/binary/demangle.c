/* C++ and Rust names, through libiberty. */
#include <libiberty/demangle.h>
#include <setjmp.h>

#include "base/text.h"
#include "base/words.h"
#include "binary/symbols.h"

/* A mangled name refers back to its own parts, so a short one can stand for gigabytes. */
#define DEMANGLED_LIMIT ((size_t)64 << 10)
/* The C++ demangler keeps about 80 bytes of stack for each byte of the name. */
#define MANGLED_LIMIT ((size_t)16 << 10)

struct sink {
	struct text *text;
	jmp_buf too_long;
};

static void collect(const char *part, size_t size, void *argument)
{
	struct sink *sink = argument;
	if (sink->text->count + size > DEMANGLED_LIMIT)
		longjmp(sink->too_long, 1); /* the only way to stop it */
	text_add_bytes(sink->text, part, size);
}

static bool run_demanglers(const char *name, int options, struct text *out)
{
	struct sink sink = { .text = out };
	if (setjmp(sink.too_long))
		return false;
	/* Rust's older names are valid C++ names too, so it goes first. */
	if (rust_demangle_callback(name, options, collect, &sink))
		return true;
	out->count = 0;
	return cplus_demangle_v3_callback(name, options | DMGL_NO_RECURSE_LIMIT, collect, &sink);
}

/* Where the mangled part ends. Rust's older names hold dots of their own, before their hash. */
static size_t mangled_length(const char *name)
{
	const size_t hash_length = strlen("17h0123456789abcdefE");
	size_t end = strcspn(name, "@");
	for (const char *hash = name; (hash = strstr(hash, "17h")); hash++) {
		size_t after = (size_t)(hash - name) + hash_length;
		if (after <= end && strspn(hash + 3, "0123456789abcdef") == 16 &&
		    name[after - 1] == 'E' && (after == end || name[after] == '.'))
			return after;
	}
	return strcspn(name, ".@");
}

const char *demangle(struct arena *arena, const char *name, enum demangling how)
{
	if (!name_is_mangled(name))
		return name;
	size_t length = mangled_length(name);
	if (length > MANGLED_LIMIT)
		return name;
	AUTO(text) mangled = { 0 };
	AUTO(text) readable = { 0 };
	text_add_bytes(&mangled, name, length);
	int options = how == DEMANGLE_SIGNATURE ? DMGL_PARAMS | DMGL_ANSI : DMGL_NO_OPTS;
	if (!run_demanglers(text_string(&mangled), options, &readable))
		return name;
	const char *suffix = name + length, *version = suffix + strcspn(suffix, "@");
	/* A C++ signature ends in its clone suffix as c++filt writes it: [clone .isra.0]. */
	if (how == DEMANGLE_SIGNATURE && suffix < version) {
		AUTO(text) whole = { 0 };
		text_add_bytes(&mangled, suffix, MIN((size_t)(version - suffix), MANGLED_LIMIT));
		if (run_demanglers(text_string(&mangled), options, &whole))
			return arena_printf(arena, "%s%s", text_string(&whole), version);
	}
	/* .llvm.NUMBER only keeps apart the statics that ThinLTO made global. */
	return arena_printf(arena, "%s%s", text_string(&readable),
			    starts_with(suffix, ".llvm.") ? version : suffix);
}
