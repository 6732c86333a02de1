#include "process/archive.h"

#include <unistd.h>

#include "base/file.h"
#include "cmd/commands.h"

enum { FLAG_UNPACK = FLAG_FIRST_LONG, FLAG_ALL, FLAG_WITH_VMLINUX };

#define DEFAULT_RECORDING "perf.data"
#define SUFFIX ".tar.bz2"
#define ZSTD_SUFFIX ".tar.zst"

static const struct flag flags[] = {
	{ 'i', "input", "FILE", "the same as giving FILE as the argument" },
	{ 'o', "output", "FILE", "the archive to write (default RECORDING" SUFFIX ")" },
	{ 'z', "zstd", NULL, "compress with zstd, which is much faster, to RECORDING" ZSTD_SUFFIX },
	{ FLAG_WITH_VMLINUX, "with-vmlinux", NULL, "pack vmlinux and modules, not only kallsyms" },
	{ FLAG_SYMFS, "symfs", "FOLDER", "look for files under this root too" },
	{ FLAG_UNPACK, "unpack", NULL, "put the recording here, and its files in the cache" },
	{ 'f', "force", NULL, "pack another user's recording; replace files when unpacking" },
	{ 'v', "verbose", NULL, "say which files are tried" },
	{ FLAG_ALL, "all", NULL, NULL }, /* perf's way to ask for the recording too */
};

static struct error *pack(struct arena *arena, const struct archive_options *options,
			  const char *path)
{
	if (!path)
		path = arena_printf(arena, "%s%s", options->input.path,
				    options->with_zstd ? ZSTD_SUFFIX : SUFFIX);
	size_t count;
	TRY(archive_pack(options, path, &count));
	AUTO(text) message = { 0 };
	text_add_name(&message, arena_printf(arena, "Wrote %s, with the recording and %zu file%s.",
					     path, count, count == 1 ? "" : "s"));
	text_add(&message, "\nOn the other machine, run: sonde archive --unpack ");
	text_add_shell_word(&message, path);
	text_add_char(&message, '\n');
	return print_text(&message);
}

static struct error *unpack(struct arena *arena, const char *path, bool replace)
{
	struct unpacked result;
	TRY(archive_unpack(arena, path, replace, &result));
	AUTO(text) message = { 0 };
	text_add(&message, "The files are in the build-id cache.\n");
	if (result.recording) {
		text_add(&message, "Read the recording with: sonde report -i ");
		text_add_shell_word(&message, result.recording);
		if (result.symfs) {
			text_add(&message, " --symfs ");
			text_add_shell_word(&message, result.symfs);
		}
		text_add_char(&message, '\n');
	}
	return print_text(&message);
}

static const char *default_archive(bool with_zstd)
{
	const char *bzip2 = DEFAULT_RECORDING SUFFIX, *zstd = DEFAULT_RECORDING ZSTD_SUFFIX;
	return with_zstd || (access(bzip2, F_OK) != 0 && access(zstd, F_OK) == 0) ? zstd : bzip2;
}

static struct error *run(struct invocation *call)
{
	struct archive_options options = { 0 };
	const char *input = NULL, *output = NULL;
	bool unpacking = false;
	vec_each (given, &call->flags) {
		input = given->id == 'i' ? given->value : input;
		output = given->id == 'o' ? given->value : output;
		unpacking |= given->id == FLAG_UNPACK;
		options.with_vmlinux |= given->id == FLAG_WITH_VMLINUX;
		options.with_zstd |= given->id == 'z';
		options.input.force |= given->id == 'f';
		if (given->id == FLAG_SYMFS)
			options.machine.search.symfs = given->value;
	}
	TRY(invocation_limit_operands(call, input ? 0 : 1));
	input = input ? input : call->operands[0];
	if (unpacking && (output || options.with_vmlinux || options.machine.search.symfs))
		return error_new(ERR_USAGE, "--unpack takes no -o, --symfs or --with-vmlinux");

	AUTO(arena) arena = { 0 };
	if (unpacking)
		return unpack(&arena, input ? input : default_archive(options.with_zstd),
			      options.input.force);
	options.input.path = input ? input : DEFAULT_RECORDING;
	return pack(&arena, &options, output);
}

const struct command command_archive = {
	.name = "archive",
	.summary = "Pack a recording with the files that it needs, or unpack one",
	.usage = "[OPTION...] [RECORDING]\n--unpack [-f] [ARCHIVE]",
	.flags = flags,
	.flag_count = COUNT(flags),
	.run = run,
};
