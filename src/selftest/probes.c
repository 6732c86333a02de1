/* The tests of kernel probes, and of what `probe` must refuse. */
#include <ctype.h>

#include "base/file.h"
#include "base/words.h"
#include "binary/kernel_files.h"
#include "kernel/abilities.h"
#include "selftest/cases.h"
#include "selftest/debug_info.h"

#define BLACKLIST "/sys/kernel/debug/kprobes/blacklist"

static struct error *has_kernel_types(void)
{
	if (error_tolerate(has_kernel_btf()) || error_tolerate(has_kernel_debug_info()))
		return NULL;
	return error_new(ERR_NOT_FOUND, "this kernel has neither BTF nor debug info");
}

static struct error *kernel_has_function(const char *name)
{
	AUTO(kallsyms) *kallsyms = NULL;
	TRY(kallsyms_load("/proc/kallsyms", &kallsyms));
	vec_each (symbol, kallsyms_symbols(kallsyms, NULL)) {
		if (strcmp(symbol->name, name) == 0)
			return NULL;
	}
	return error_new(ERR_NOT_FOUND, "this kernel has no function %s", name);
}

/* The line of getname_flags at which the name has been copied; 0 if the source is not at hand. */
static struct error *find_getname_line(struct trial *trial, unsigned long *out)
{
	*out = 0;
	if (!error_tolerate(has_kernel_debug_info()))
		return NULL;
	TRY(trial_try(trial, WORDS("probe", "-L", "getname_flags")));
	char *rest = arena_strdup(&trial->arena, text_string(&trial->last.output));
	for (const char *line; !*out && (line = next_line(&rest));) {
		if (strstr(line, "result->uptr") || strstr(line, "result->aname = NULL"))
			*out = strtoul(line, NULL, 10);
	}
	return NULL;
}

static struct error *add_vfs_getname(struct trial *trial)
{
	TRY(trial_needs(trial, can_probe_kernel()));
	TRY(trial_needs(trial, has_kernel_types()));
	TRY(trial_needs(trial, kernel_has_function("getname_flags")));
	unsigned long line;
	TRY(find_getname_line(trial, &line));
	const char *place =
		line ? arena_printf(&trial->arena, ":%lu pathname=result->name:string", line)
		     : " pathname=filename:ustring";
	TRY(trial_run(trial,
		      WORDS("probe", arena_printf(&trial->arena, "%s:vfs_getname=getname_flags%s",
						  trial->group, place))));
	return trial_has_events(trial) ? NULL : trial_expected(trial, "a new event in the kernel");
}

struct error *test_vfs_getname_probe(struct trial *trial)
{
	TRY(add_vfs_getname(trial));
	TRY(trial_run(trial,
		      WORDS("probe", arena_printf(&trial->arena, "--list=%s:*", trial->group))));
	TRY(trial_expect_text(trial, arena_printf(&trial->arena, "%s:vfs_getname", trial->group)));
	TRY(trial_expect_text(trial, "(on getname_flags"));
	TRY(trial_expect_text(trial, "with pathname"));
	return trial_remove_probes(trial);
}

struct error *test_vfs_getname_recording(struct trial *trial)
{
	TRY(add_vfs_getname(trial));
	/* A name that needs no escapes, and that nothing else uses. */
	const char *name = arena_printf(&trial->arena, "/absent/%s", trial->group);
	TRY(trial_record(trial, WORDS("-e", arena_printf(&trial->arena, "%s:*", trial->group),
				      OWN_PROGRAM, "test", "-w", "lookup", name)));
	TRY(trial_run(trial, WORDS("script", "-i", trial->recording)));
	TRY(trial_expect_text(trial, arena_printf(&trial->arena, "pathname=\"%s\"", name)));
	return trial_remove_probes(trial);
}

/* `words` must fail, say `cause`, and leave nothing in the kernel. */
static struct error *expect_refusal(struct trial *trial, const char *const *words,
				    const char *cause)
{
	TRY(trial_try(trial, words));
	if (!trial->last.status || trial_has_events(trial))
		return trial_expected(trial, "a refusal, and no new event");
	return trial_expect_text(trial, cause);
}

/* A line is "START-END<tab>NAME", and then a module's name, if it is in one. Clones and the marks
 * of sections are passed over. */
static struct error *find_blacklisted(struct trial *trial, const char **out)
{
	AUTO(text) list = { 0 };
	TRY(error_wrap(file_read(BLACKLIST, &list), "needs debugfs"));
	char *rest = text_string(&list);
	for (const char *line; (line = next_line(&rest));) {
		const char *name = strchr(line, '\t');
		if (name && isalpha((unsigned char)name[1]) && !strpbrk(name, " .")) {
			*out = arena_strdup(&trial->arena, name + 1);
			return NULL;
		}
	}
	return error_new(ERR_NOT_FOUND, "the kernel's blacklist is empty");
}

struct error *test_blacklist(struct trial *trial)
{
	const char *name = NULL;
	TRY(trial_needs(trial, can_probe_kernel()));
	TRY(trial_needs(trial, find_blacklisted(trial, &name)));
	return expect_refusal(
		trial,
		WORDS("probe", arena_printf(&trial->arena, "%s:refused=%s", trial->group, name)),
		arena_printf(&trial->arena, "%s is blacklisted function, skip it.", name));
}

/* A function with a parameter that points to a struct, in the kernel or else in libc. */
struct probe_binary {
	const char *file; /* NULL for the kernel */
	const char *function, *parameter, *member;
};

static struct error *find_binary(struct trial *trial, struct probe_binary *out)
{
	*out = (struct probe_binary){ NULL, "vfs_read", "file", "f_mode" };
	if (error_tolerate(can_probe_kernel()) && error_tolerate(has_kernel_types()))
		return NULL;
	*out = (struct probe_binary){ NULL, "getaddrinfo", "hints", "ai_flags" };
	TRY(can_probe_programs());
	TRY(has_libc_debug_info());
	return system_libc(&trial->arena, &out->file);
}

/* The true name must be taken too, or a sonde that refused everything would pass. */
static struct error *check_bogus(struct trial *trial, const struct probe_binary *probed,
				 const char *real, const char *bogus, const char *cause)
{
	const char *start =
		arena_printf(&trial->arena, "%s:bogus=%s value=", trial->group, probed->function);
	const char *exec = probed->file ? "-x" : NULL;
	TRY(expect_refusal(trial,
			   WORDS("probe", arena_printf(&trial->arena, "%s%s", start, bogus), exec,
				 probed->file),
			   cause));
	TRY(trial_run(trial, WORDS("probe", arena_printf(&trial->arena, "%s%s", start, real), exec,
				   probed->file)));
	return trial_remove_probes(trial);
}

struct error *test_bogus_variable(struct trial *trial)
{
	struct probe_binary probed;
	TRY(trial_needs(trial, find_binary(trial, &probed)));
	return check_bogus(trial, &probed, probed.parameter, "no_such_variable",
			   "Failed to find 'no_such_variable' in this function");
}

struct error *test_bogus_member(struct trial *trial)
{
	struct probe_binary probed;
	TRY(trial_needs(trial, find_binary(trial, &probed)));
	struct arena *arena = &trial->arena;
	return check_bogus(
		trial, &probed, arena_printf(arena, "%s->%s", probed.parameter, probed.member),
		arena_printf(arena, "%s->no_such_member", probed.parameter), "has no member");
}
