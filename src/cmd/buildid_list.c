#include <sys/utsname.h>

#include "base/file.h"
#include "base/log.h"
#include "binary/kernel_files.h"
#include "cmd/commands.h"
#include "process/sampled_objects.h"

enum { FLAG_VMLINUX_PATH = FLAG_FIRST_LONG };

static const struct flag flags[] = {
	{ 'i', "input", "FILE", "a recording (default perf.data), or an ELF file" },
	{ 'H', "with-hits", NULL, "list only the files that samples fell in" },
	{ 'k', "kernel", NULL, "show the running kernel's build id" },
	{ FLAG_VMLINUX_PATH, "vmlinux-path", NULL, "show where the running kernel's vmlinux is" },
	{ 'f', "force", NULL, "read a recording that belongs to another user" },
	{ 'v', "verbose", NULL, "say which files are tried" },
};

static struct error *add_id(const struct build_id *id, const char *owner, struct text *out)
{
	if (!id->size)
		return error_new(ERR_NOT_FOUND, "%s has no build id", owner);
	text_printf(out, "%s\n", build_id_text(id).hex);
	return NULL;
}

static struct error *add_vmlinux_path(const struct build_id *id, struct text *out)
{
	struct utsname system = { 0 };
	uname(&system);
	const struct search search = { 0 };
	AUTO(binary) *vmlinux = NULL;
	TRY(vmlinux_find(id, system.release, &search, &vmlinux));
	AUTO_FREE char *path = realpath(binary_path(vmlinux), NULL);
	text_add_name(out, path ? path : binary_path(vmlinux));
	text_add_char(out, '\n');
	return NULL;
}

struct row {
	struct build_id id;
	const char *path;
};

DEFINE_VEC(rows, struct row)

static int compare_rows(const struct row *a, const struct row *b)
{
	return strcmp(a->path, b->path);
}

DEFINE_SORT(sort_rows, struct row, compare_rows)

static struct error *add_recorded(const struct reader_options *input, bool with_hits,
				  struct text *out)
{
	AUTO(source) *source = NULL;
	TRY(reader_open(input, &source));
	const struct recording *recording = source->recording;
	AUTO(machine) *machine = NULL;
	AUTO(rows) rows = { 0 };
	if (!with_hits && !recording->storage.is_pipe && recording->file_ids.count) {
		vec_each (file, &recording->file_ids)
			vec_push(&rows, (struct row){ file->id, file->path });
	} else { /* without a table of ids, they are in the records */
		machine =
			machine_new(recording, &(struct machine_options){ .search.offline = true });
		AUTO(sampled_objects) hits = { 0 };
		/* Its warnings are of names, which are not wanted here. */
		enum log_level level = log_level();
		log_set_level(level == LOG_NORMAL ? LOG_QUIET : level);
		struct error *err = sampled_objects_collect(source, machine, !with_hits, &hits);
		log_set_level(level);
		TRY(err);
		vec_each (hit, &hits)
			vec_push(&rows, (struct row){ (*hit)->build_id, (*hit)->path });
	}
	sort_rows(rows.at, rows.count);
	vec_each (row, &rows) {
		text_printf(out, "%-40s ", build_id_text(&row->id).hex);
		text_add_name(out, row->path);
		text_add_char(out, '\n');
	}
	return NULL;
}

static struct error *run(struct invocation *call)
{
	struct reader_options input = { 0 };
	bool with_hits = false, kernel = false, vmlinux_path = false;
	vec_each (given, &call->flags) {
		input.path = given->id == 'i' ? given->value : input.path;
		input.force |= given->id == 'f';
		with_hits |= given->id == 'H';
		kernel |= given->id == 'k';
		vmlinux_path |= given->id == FLAG_VMLINUX_PATH;
	}
	TRY(invocation_limit_operands(call, 0));

	AUTO(text) list = { 0 };
	AUTO(binary) *bin = NULL;
	struct build_id running = running_kernel_build_id(NULL);
	if (kernel)
		TRY(add_id(&running, "the running kernel", &list));
	if (vmlinux_path)
		TRY(add_vmlinux_path(&running, &list));
	if (kernel || vmlinux_path)
		return print_text(&list);
	if (input.path && error_tolerate(binary_open(input.path, NULL, &bin)))
		TRY(add_id(binary_build_id(bin), input.path, &list));
	else
		TRY(add_recorded(&input, with_hits, &list));
	return print_text(&list);
}

const struct command command_buildid_list = {
	.name = "buildid-list",
	.summary = "List the build ids of a recording, a file or the kernel",
	.usage = "[-H] [-i FILE]\n-k\n--vmlinux-path",
	.flags = flags,
	.flag_count = COUNT(flags),
	.perf_only = "-m --kernel-maps",
	.run = run,
};
