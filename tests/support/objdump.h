/* objdump's listing of a file, one instruction at a time: the truth for tests of machine code. */
#pragma once

#include <regex.h>
#include <stdio.h>

#include "base/words.h"
#include "unit.h"

#define X86_RETURNS "^(repz |bnd )?ret"

/* Debian's tools for one architecture. The patterns match objdump's text. */
static const struct toolchain {
	const char *triple, *returns, *calls;
} toolchains[] = {
	{ "x86_64-linux-gnu", X86_RETURNS, "^([a-zW0-9.]+ )*l?call" },
	{ "i686-linux-gnu", X86_RETURNS, "^([a-z0-9]+ )*l?call" },
	{ "aarch64-linux-gnu", "^ret", "^blr?\t" },
	{ "powerpc64le-linux-gnu", "^b[a-z]*lr[+-]?( |$)",
	  "^b(l|cl|[a-z]*(ctr|lr)l|(eq|ne)l)[+-]?( |$)" },
	{ "s390x-linux-gnu", "^b[a-z]*r\t%r14$|^c[a-z]*b[a-z]*\t.*,0\\(%r14\\)$",
	  "^(brasl\t|bras\t%r14|basr\t%r[0-9]+,%r[1-9])" },
};

struct listed {
	uint64_t address;
	const char *function, *text;
	size_t size;
};

DEFINE_VEC(listing, struct listed)

static inline bool shell_succeeds(const char *command)
{
	return system(command) == 0; /* NOLINT(cert-env33-c) */
}

static inline bool has_command(const char *name)
{
	AUTO(arena) arena = { 0 };
	return shell_succeeds(arena_printf(&arena, "command -v %s >/dev/null", name));
}

static inline void compile_pattern(const char *pattern, regex_t *out)
{
	assert_int_equal(regcomp(out, pattern, REG_EXTENDED | REG_NOSUB), 0);
}

static inline bool pattern_matches(const regex_t *pattern, const char *text)
{
	return regexec(pattern, text, 0, NULL, 0) == 0;
}

static inline struct listing objdump(struct arena *arena, const struct toolchain *tools,
				     const char *arguments)
{
	/* NOLINTNEXTLINE(cert-env33-c) */
	FILE *pipe = popen(arena_printf(arena, "%s-objdump -d --insn-width=16 -j .text %s",
					tools->triple, arguments),
			   "r");
	assert_non_null(pipe);
	struct listing listing = { 0 };
	const char *function = "";
	AUTO_FREE char *line = NULL;
	for (size_t room = 0; getline(&line, &room, pipe) > 0;) {
		char *rest;
		struct listed listed = { strtoull(line, &rest, 16), function };
		if (starts_with(rest, " <") && !starts_with(rest, " <.L"))
			function = arena_strndup(arena, rest + 2, strcspn(rest + 2, ">"));
		const char *text = starts_with(rest, ":\t") ? strchr(rest + 2, '\t') : NULL;
		if (!text)
			continue;
		for (const char *digit = rest + 2; digit < text; digit++)
			listed.size += *digit != ' ';
		listed.size /= 2;
		listed.text = arena_strndup(arena, text + 1, strcspn(text + 1, "\n"));
		vec_push_in(arena, &listing, listed);
	}
	assert_int_equal(pclose(pipe), 0);
	return listing;
}
