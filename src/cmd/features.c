/* `version` and `check feature`: what this build has, under the names that scripts know. */
#include <strings.h>

#include "base/file.h"
#include "base/log.h"
#include "base/words.h"
#include "cmd/commands.h"

#ifdef SONDE_STATIC
#define WITH_DEBUGINFOD false
#else
#define WITH_DEBUGINFOD true
#endif

/* perf's are all here, so that a script that asks for one that sonde lacks is told so. */
static const struct feature {
	const char *name, *macro;
	bool present;
} features[] = {
	{ "aio", "HAVE_AIO_SUPPORT" },
	{ "auxtrace", "HAVE_AUXTRACE_SUPPORT" },
	{ "bpf", "HAVE_LIBBPF_SUPPORT" },
	{ "bpf_skeletons", "HAVE_BPF_SKEL" },
	{ "debuginfod", "HAVE_DEBUGINFOD_SUPPORT", WITH_DEBUGINFOD },
	{ "dwarf", "HAVE_DWARF_SUPPORT", true },
	{ "dwarf-unwind", "HAVE_DWARF_UNWIND_SUPPORT", true },
	{ "dwarf_getlocations", "HAVE_DWARF_GETLOCATIONS_SUPPORT", true },
	{ "libaudit", "HAVE_LIBAUDIT_SUPPORT" },
	{ "libbfd", "HAVE_LIBBFD_SUPPORT" },
	{ "libcapstone", "HAVE_LIBCAPSTONE_SUPPORT", true },
	{ "libcrypto", "HAVE_LIBCRYPTO_SUPPORT" },
	{ "libdw-dwarf-unwind", "HAVE_DWARF_SUPPORT", true },
	{ "libelf", "HAVE_LIBELF_SUPPORT", true },
	{ "libnuma", "HAVE_LIBNUMA_SUPPORT" },
	{ "libopencsd", "HAVE_CSTRACE_SUPPORT" },
	{ "libperl", "HAVE_LIBPERL_SUPPORT" },
	{ "libpfm4", "HAVE_LIBPFM" },
	{ "libpython", "HAVE_LIBPYTHON_SUPPORT" },
	{ "libslang", "HAVE_SLANG_SUPPORT" },
	{ "libtraceevent", "HAVE_LIBTRACEEVENT", true },
	{ "libunwind", "HAVE_LIBUNWIND_SUPPORT" },
	{ "lzma", "HAVE_LZMA_SUPPORT", true },
	{ "numa_num_possible_cpus", "HAVE_LIBNUMA_SUPPORT" },
	{ "syscall_table", "HAVE_SYSCALL_TABLE_SUPPORT", true },
	{ "zlib", "HAVE_ZLIB_SUPPORT", true },
	{ "zstd", "HAVE_ZSTD_SUPPORT", true },
	{ "zydis", "HAVE_ZYDIS" },
};

static void add_feature(const struct feature *feature, struct text *out)
{
	text_printf(out, "%22s: [ %-3s ]  # %s\n", feature->name, feature->present ? "on" : "OFF",
		    feature->macro);
}

static struct error *run_version(struct invocation *call)
{
	TRY(invocation_limit_operands(call, 0));
	AUTO(text) lines = { 0 };
	text_add(&lines, "sonde version " SONDE_VERSION "\n");
	for (size_t i = 0; call->flags.count && i < COUNT(features); i++)
		add_feature(&features[i], &lines);
	return print_text(&lines);
}

static struct error *find_feature(const char *name, const struct feature **out)
{
	struct near_names near = { .wanted = name };
	for (*out = features; *out < features + COUNT(features); ++*out) {
		if (!strcasecmp(name, (*out)->name) || !strcasecmp(name, (*out)->macro))
			return NULL;
		near_names_offer(&near, (*out)->name);
	}
	struct error *err = error_new(ERR_NOT_FOUND, "Unknown feature '%s'", name);
	return error_hint(near_names_hint(&near, err), "list them: sonde version --build-options");
}

static struct error *run_check(struct invocation *call)
{
	TRY(invocation_limit_operands(call, 2));
	AUTO(arena) arena = { 0 };
	AUTO(strings) names = { 0 };
	if (call->operand_count == 2 && strcmp(call->operands[0], "feature") == 0)
		string_split(&arena, call->operands[1], ",", &names);
	if (!names.count)
		return error_new(ERR_USAGE, "say what to check, as in: sonde check feature dwarf");

	bool quiet = call->flags.count;
	AUTO(text) lines = { 0 };
	vec_each (name, &names) {
		const struct feature *feature;
		AUTO(error) *err = find_feature(*name, &feature);
		if (err || !feature->present)
			call->status = 1;
		if (err)
			return quiet ? NULL : TAKE(err);
		add_feature(feature, &lines);
	}
	return quiet ? NULL : print_text(&lines);
}

static const struct flag version_flags[] = {
	{ FLAG_FIRST_LONG, "build-options", NULL, "list the features of this build" },
};

const struct command command_version = {
	.name = "version",
	.summary = "Show the version",
	.usage = "[--build-options]",
	.flags = version_flags,
	.flag_count = COUNT(version_flags),
	.run = run_version,
};

static const struct flag check_flags[] = {
	{ 'q', "quiet", NULL, "answer by the exit status alone" },
};

const struct command command_check = {
	.name = "check",
	.summary = "Tell a script whether this build has a feature",
	.usage = "feature [-q] NAME,...",
	.flags = check_flags,
	.flag_count = COUNT(check_flags),
	.run = run_check,
};
