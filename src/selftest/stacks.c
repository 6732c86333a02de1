/* The tests of call stacks. */
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/words.h"
#include "binary/symbols.h"
#include "kernel/abilities.h"
#include "selftest/cases.h"

/* One ping gets no reply in some virtual machines, and would wait ten seconds for it. */
#define PING "ping", "-6", "-c1", "-W1", "::1"

struct printed_frame {
	const char *name, *file;
	bool has_offset;
};

DEFINE_VEC(printed_stack, struct printed_frame)
DEFINE_VEC(printed_stacks, struct printed_stack)

/* "ADDRESS NAME+0xOFFSET (FILE)" */
static bool parse_frame(char *line, struct printed_frame *out)
{
	char *name = strchr(line + strspn(line, " \t"), ' ');
	char *file = name ? strstr(name, " (") : NULL;
	if (!file || !ends_with(file, ")"))
		return false;
	*file = file[strlen(file) - 1] = '\0';
	char *offset = strstr(name, "+0x");
	if (offset)
		*offset = '\0';
	*out = (struct printed_frame){ name + 1, file + 2, offset };
	return true;
}

/* The physical frames of each sample, as `sonde script` prints them; all in the trial's arena. */
static struct error *read_stacks(struct trial *trial, struct printed_stacks *out)
{
	TRY(trial_run(trial, WORDS("script", "-i", trial->recording, "--no-inline", "-F",
				   "ip,sym,symoff,dso")));
	char *rest = arena_strdup(&trial->arena, text_string(&trial->last.output));
	bool within = false;
	for (char *line; (line = next_line(&rest));) {
		struct printed_frame frame;
		bool is_frame = parse_frame(line, &frame);
		if (is_frame && !within)
			vec_push_in(&trial->arena, out, (struct printed_stack){ 0 });
		if (is_frame)
			vec_push_in(&trial->arena, vec_last(out), frame);
		within = is_frame;
	}
	return NULL;
}

static struct error *wrong_stack(const char *expected, const char *mode,
				 const struct printed_stack *stack)
{
	AUTO(text) actual = { 0 };
	vec_each (frame, stack)
		text_printf(&actual, "%s%s%s in %s", actual.count ? ", " : "", frame->name,
			    frame->has_offset || *frame->name == '[' ? "" : " (no offset)",
			    path_base(frame->file));
	return error_new(ERR_FAILED, "expected: %s\nactual: %s (with %s)", expected,
			 text_string(&actual), mode);
}

static bool is_link(const char *name, const char *expected)
{
#ifdef SONDE_STATIC
	/* Linked in, libc's functions cannot be exported, so strip takes their names. */
	if (!strcmp(expected, "lfind") && !strcmp(name, "[unknown]"))
		return true;
#endif
	return strcmp(name, expected) == 0;
}

static bool is_chain(const struct printed_stack *stack)
{
	for (size_t i = 0; i < CHAIN_LENGTH; i++) {
		if (i >= stack->count || !is_link(stack->at[i].name, chain_names[i]))
			return false;
	}
	return true;
}

static struct error *check_chain(struct trial *trial, const char *mode)
{
	AUTO(text) expected = { 0 };
	for (size_t i = 0; i < CHAIN_LENGTH; i++)
		text_printf(&expected, "%s%s", i ? ", " : "", chain_names[i]);
	TRY(trial_record(trial, WORDS("-e", "cpu-clock:u", "-c", "5000000", mode, OWN_PROGRAM,
				      "test", "-w", "chain")));
	struct printed_stacks stacks = { 0 };
	TRY(read_stacks(trial, &stacks));
	bool seen = false;
	vec_each (stack, &stacks) {
		if (strcmp(stack->at[0].name, chain_names[0]) != 0)
			continue;
		if (!is_chain(stack))
			return wrong_stack(text_string(&expected), mode, stack);
		seen = true;
	}
	return seen ? NULL : trial_expected(trial, "a sample in %s", text_string(&expected));
}

struct error *test_dwarf_unwind(struct trial *trial)
{
	TRY(trial_needs(trial, can_sample_own_programs()));
	TRY(check_chain(trial, "--call-graph=dwarf")); /* unwound by the reader */
	return check_chain(trial, "-g"); /* by the recorder */
}

static struct error *can_ping_by_ipv6(struct arena *arena)
{
	AUTO_FD fd = socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return error_new(ERR_UNSUPPORTED, "this kernel has no IPv6");
	if (file_find_program(arena, "ping"))
		return NULL;
	return error_new(ERR_NOT_FOUND, "ping is not installed");
}

/* The files that ping maps: it may be a link to another name, or have a libc of its own. */
struct ping_files {
	const char *program, *libc;
};

static struct error *find_ping_files(struct trial *trial, struct ping_files *out)
{
	TRY(trial_record(trial, WORDS("-e", "cpu-clock:u", "ping", "-V")));
	TRY(trial_run(trial, WORDS("script", "-i", trial->recording, "--show-mmap-events")));
	char *rest = arena_strdup(&trial->arena, text_string(&trial->last.output));
	for (const char *line; (line = next_line(&rest));) {
		const char *path = strstr(line, "r-xp /");
		if (!path)
			continue;
		path = strchr(path, '/');
		out->program = out->program ?: path;
		if (glob_matches("libc[.-]*so*", path_base(path)))
			out->libc = path;
	}
	if (!out->program)
		return trial_expected(trial, "the files that ping maps");
	return trial_needs(
		trial, out->libc ? NULL : error_new(ERR_UNSUPPORTED, "ping does not load glibc"));
}

/* The function or a clone of it, such as gaih_inet.constprop.0; gaih_inet_serv is neither. */
static bool is_gaih_inet(const char *name)
{
	return !strcmp(name, "gaih_inet") || starts_with(name, "gaih_inet.");
}

static struct error *libc_has_gaih_inet(const char *libc, bool *out)
{
	AUTO(binary) *bin = NULL;
	TRY(binary_open(libc, NULL, &bin));
	vec_each (symbol, binary_symbols(bin))
		*out |= is_gaih_inet(symbol->name);
	return NULL;
}

/* libc's aliases, such as __GI_getaddrinfo, are as true as its public names. */
static bool is_frame_of(const struct printed_frame *frame, const char *function, const char *file)
{
	return ends_with(frame->name, function) && frame->has_offset && !strcmp(frame->file, file);
}

/* Between inet_pton and getaddrinfo lie whichever of libc's helpers were not inlined. */
static bool is_lookup(const struct printed_stack *stack, const struct ping_files *files,
		      bool has_gaih_inet)
{
	if (!is_frame_of(&stack->at[0], "inet_pton", files->libc))
		return false;
	bool met_gaih_inet = false;
	for (size_t i = 1; i + 1 < stack->count && !strcmp(stack->at[i].file, files->libc); i++) {
		if (is_frame_of(&stack->at[i], "getaddrinfo", files->libc))
			return met_gaih_inet == has_gaih_inet &&
			       !strcmp(stack->at[i + 1].file, files->program);
		met_gaih_inet |= is_gaih_inet(stack->at[i].name);
	}
	return false;
}

static struct error *check_lookup(struct trial *trial, const struct ping_files *files,
				  bool has_gaih_inet, const char *terms)
{
	const char *event = arena_printf(&trial->arena, "%s:inet_pton/%s/", trial->group, terms);
	TRY(trial_record(trial, WORDS("-e", event, PING)));
	struct printed_stacks stacks = { 0 };
	TRY(read_stacks(trial, &stacks));
	/* Newer pings also call inet_pton themselves. */
	vec_each (stack, &stacks) {
		if (is_lookup(stack, files, has_gaih_inet))
			return NULL;
	}
	const char *expected =
		arena_printf(&trial->arena, "inet_pton, %sgetaddrinfo, a frame in %s",
			     has_gaih_inet ? "gaih_inet, " : "", path_base(files->program));
	if (!stacks.count)
		return trial_expected(trial, "a hit with the stack %s", expected);
	return wrong_stack(expected, terms, vec_last(&stacks));
}

struct error *test_inet_pton(struct trial *trial)
{
	TRY(trial_needs(trial, can_probe_programs()));
	TRY(trial_needs(trial, can_ping_by_ipv6(&trial->arena)));
	struct ping_files files = { 0 };
	bool has_gaih_inet = false;
	TRY(find_ping_files(trial, &files));
	TRY(libc_has_gaih_inet(files.libc, &has_gaih_inet));
	TRY(trial_run(trial,
		      WORDS("probe", "-x", files.libc,
			    arena_printf(&trial->arena, "%s:inet_pton=inet_pton", trial->group))));
	TRY(check_lookup(trial, &files, has_gaih_inet, "max-stack=6"));
	TRY(check_lookup(trial, &files, has_gaih_inet, "call-graph=dwarf,max-stack=6"));
	return trial_remove_probes(trial);
}
