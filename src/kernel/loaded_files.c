#include "kernel/loaded_files.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/maps.h"
#include "base/words.h"
#include "binary/binary.h"
#include "kernel/system_files.h"

#define MAX_SCRIPT_NESTING 4
#define FIRST_LINE_SIZE 256
#define LDCONFIG "/sbin/ldconfig"
#define DELETED " (deleted)"

static bool is_env_setting(const char *word)
{
	return word[0] == '-' || strchr(word, '=');
}

/* The program that runs a script; NULL if `path` is none. */
static const char *interpreter_of(struct arena *arena, const char *path)
{
	char line[FIRST_LINE_SIZE] = "";
	AUTO_FD fd = -1;
	if (!error_tolerate(file_open_regular(path, NULL, &fd)) ||
	    read(fd, line, sizeof line - 1) < 0 || !starts_with(line, "#!"))
		return NULL;
	AUTO(strings) words = { 0 };
	string_split(arena, arena_strndup(arena, line + 2, strcspn(line + 2, "\n")), " \t", &words);
	size_t index = 0;
	if (words.count && strcmp(path_base(words.at[0]), "env") == 0) {
		do
			index++;
		while (index < words.count && is_env_setting(words.at[index]));
	}
	return index < words.count ? file_find_program(arena, words.at[index]) : NULL;
}

static const char *loader_of(struct arena *arena, const char *path)
{
	AUTO(binary) *bin = NULL;
	struct segment segment;
	if (!error_tolerate(binary_open(path, &(struct search){ 0 }, &bin)))
		return NULL;
	struct bytes image = binary_image(bin);
	if (!binary_segment(bin, PT_INTERP, &segment) || segment.offset >= image.size)
		return NULL;
	return arena_strndup(arena, (const char *)image.at + segment.offset,
			     image.size - segment.offset);
}

/* Appends the files that a tool lists, in lines of "NAME => PATH" or "PATH", each perhaps with an
 * address after it. `operand` may be NULL. */
static struct error *add_listed(const char *tool, const char *option, const char *operand,
				struct arena *arena, struct strings *out)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) != 0)
		return error_errno(errno, "cannot make a pipe");
	AUTO_FD reading = ends[0];
	AUTO_FD writing = ends[1];
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, writing, STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	char *words[] = { arena_strdup(arena, tool), arena_strdup(arena, option),
			  operand ? arena_strdup(arena, operand) : NULL, NULL };
	pid_t child;
	int number = posix_spawn(&child, tool, &actions, NULL, words, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (number)
		return error_errno(number, "cannot run %s", tool);
	fd_drop(&writing);
	AUTO(text) list = { 0 };
	struct error *err = file_read_fd(reading, tool, &list);
	waitpid(child, NULL, 0);
	for (char *rest = text_string(&list), *line; (line = next_line(&rest));) {
		const char *arrow = strstr(line, " => ");
		const char *start = arrow ? arrow + strlen(" => ") : line;
		const char *end = strstr(start, " (0x") ?: strchr(start, '\0');
		if (*line == '\t' && memchr(start, '/', (size_t)(end - start)))
			vec_push(out, string_trim(arena, start, (size_t)(end - start)));
	}
	return err;
}

static struct error *add_command(const char *name, struct arena *arena, struct strings *out)
{
	const char *path = file_find_program(arena, name);
	if (!path)
		return error_errno(access(name, F_OK) == 0 && strchr(name, '/') ? EACCES : ENOENT,
				   "cannot run %s", name);
	for (int i = 0; i < MAX_SCRIPT_NESTING; i++)
		path = interpreter_of(arena, path) ?: path;
	AUTO_FREE char *program = realpath(path, NULL);
	if (!program)
		return error_errno(errno, "cannot open %s", path);
	vec_push(out, arena_strdup(arena, program));
	const char *loader = loader_of(arena, program);
	/* The program's own loader knows its rules best. With --list, it runs none of the program.
	 */
	return loader ? add_listed(loader, "--list", program, arena, out) : NULL;
}

const char *mapped_file_path(struct arena *arena, uint64_t pid, const struct maps_line *line)
{
	const char *link = process_path(
		arena, pid,
		arena_printf(arena, "map_files/%" PRIx64 "-%" PRIx64, line->start, line->end));
	struct stat mapped, named;
	bool is_same = stat(link, &mapped) != 0 ||
		       (stat(line->path, &named) == 0 && named.st_dev == mapped.st_dev &&
			named.st_ino == mapped.st_ino);
	return is_same ? arena_strdup(arena, line->path) : link;
}

static struct error *add_process(uint64_t pid, struct arena *arena, struct strings *out)
{
	AUTO(text) maps = { 0 };
	AUTO(strings) seen = { 0 };
	TRY(error_wrap(process_maps(pid, &maps), "cannot look into process %" PRIu64, pid));
	char *rest = text_string(&maps);
	const char *program = file_read_link(arena, AT_FDCWD, process_path(arena, pid, "exe"));
	size_t first = out->count;
	for (struct maps_line line; maps_next(&rest, &line);) {
		/* A program may have moved all of its code out of its file. */
		if (line.path[0] != '/' ||
		    (!(line.prot & PROT_EXEC) && !string_equal(line.path, program)) ||
		    strings_contain(&seen, line.path))
			continue;
		vec_push(&seen, line.path);
		const char *path = mapped_file_path(arena, pid, &line);
		if (strings_contain(out, path))
			continue;
		/* The program lies lowest, and each library below those loaded before it. */
		size_t place = MIN(first + 1, out->count);
		vec_push(out, path);
		memmove(out->at + place + 1, out->at + place,
			(out->count - 1 - place) * sizeof path);
		out->at[place] = path;
	}
	return NULL;
}

struct error *loaded_files(const struct target *target, struct arena *arena, struct strings *out)
{
	vec_each (pid, &target->pids) {
		AUTO(error) *err = add_process(*pid, arena, out);
		if (err && (!target_was_searched(target) || thread_is_alive(*pid)))
			return TAKE(err);
	}
	vec_each (tid, &target->tids)
		TRY(add_process(*tid, arena, out));
	return target->command && !target->pids.count && !target->tids.count
		       ? add_command(target->command[0], arena, out)
		       : NULL;
}

size_t mapped_name_size(const char *path)
{
	return strlen(path) - (ends_with(path, DELETED) ? strlen(DELETED) : 0);
}

const char *path_as_mapped(struct arena *arena, const char *path)
{
	AUTO_FREE char *whole = realpath(path, NULL);
	if (whole)
		return arena_strdup(arena, whole);
	AUTO_FREE char *folder = realpath(path_folder(arena, path), NULL);
	if (!folder)
		return path;
	return arena_printf(arena, "%s/%s", strcmp(folder, "/") ? folder : "", path_base(path));
}

static const char *loaded_copy_of(const struct target *target, struct arena *arena,
				  const char *path)
{
	AUTO(arena) scratch = { 0 };
	const char *name = path_as_mapped(&scratch, path), *copy = NULL;
	uint64_t holder = 0;
	for (size_t i = 0; i < target->pids.count + target->tids.count; i++) {
		uint64_t pid = i < target->pids.count ? target->pids.at[i]
						      : target->tids.at[i - target->pids.count];
		AUTO(text) maps = { 0 };
		error_tolerate(process_maps(pid, &maps));
		char *rest = text_string(&maps);
		for (struct maps_line line; maps_next(&rest, &line);) {
			if (mapped_name_size(line.path) != strlen(name) ||
			    !starts_with(line.path, name))
				continue;
			const char *reachable = mapped_file_path(&scratch, pid, &line);
			if (strcmp(reachable, name) == 0)
				return path;
			if (!copy && starts_with(reachable, "/proc/")) {
				copy = reachable;
				holder = pid;
			}
		}
	}
	if (!copy || starts_with(path, "/proc/"))
		return path;
	log_warning(
		"process %" PRIu64
		" runs another file than the %s that is there now; probing the one that it runs",
		holder, name);
	return arena_strdup(arena, copy);
}

bool is_short_name(const char *name)
{
	struct stat info;
	return !strchr(name, '/') && (stat(name, &info) != 0 || S_ISDIR(info.st_mode));
}

/* The last part of the name that the file has, or had when it was mapped. */
static const char *base_name(struct arena *arena, const char *path)
{
	if (starts_with(path, "/proc/"))
		path = file_read_link(arena, AT_FDCWD, path) ?: path;
	return path_base(arena_strndup(arena, path, mapped_name_size(path)));
}

static bool is_same_file(const char *first, const char *second)
{
	struct stat a, b;
	return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

enum name_fit { FITS_NOT, FITS_WITHOUT_LIB, FITS_BUT_VERSION, FITS_BUT_SUFFIX, FITS_WHOLLY };

/* libc is libc.so.6 and libc-2.31.so, but neither libcrypt.so.1 nor libc-client.so. */
static enum name_fit name_fit(const char *base, const char *name)
{
	const char *rest = base;
	if (!skip_prefix(&rest, name))
		return skip_prefix(&base, "lib") && name_fit(base, name) ? FITS_WITHOUT_LIB
									 : FITS_NOT;
	if (!*rest || *rest == '.')
		return *rest ? FITS_BUT_SUFFIX : FITS_WHOLLY;
	bool splits_number = rest > base && isdigit((unsigned char)rest[-1]) && *rest != '-';
	return isdigit((unsigned char)rest[*rest == '-']) && !splits_number ? FITS_BUT_VERSION
									    : FITS_NOT;
}

/* A link may have led to the file: sh to dash, or libc.so.6 to libc-2.31.so. */
static enum name_fit file_fit(struct arena *arena, const char *path, const char *name,
			      const char *program)
{
	const char *beside = arena_printf(arena, "%s/%s", path_folder(arena, path), name);
	return is_same_file(path, beside) || (program && is_same_file(path, program))
		       ? FITS_WHOLLY
		       : name_fit(base_name(arena, path), name);
}

/* Leaves those that fit best in `out`, each once. */
static void find_best_fits(const struct strings *files, struct arena *arena, const char *name,
			   struct strings *out)
{
	const char *program = file_find_program(arena, name);
	enum name_fit best = FITS_WITHOUT_LIB;
	vec_each (file, files) {
		enum name_fit fit = *name ? file_fit(arena, *file, name, program) : FITS_NOT;
		out->count = fit > best ? 0 : out->count;
		best = MAX(best, fit);
		bool is_new = fit == best;
		vec_each (known, out)
			is_new = is_new && !is_same_file(*known, *file);
		if (is_new)
			vec_push(out, *file);
	}
}

static struct error *explain_absence(const struct target *target, const struct strings *files,
				     struct arena *arena, const char *name)
{
	if (target_is_cpus(target) || !files->count)
		return error_hint(
			error_new(ERR_NOT_FOUND, "no program or library is named '%s'", name),
			"give its path");
	AUTO(strings) names = { 0 };
	AUTO(text) list = { 0 };
	vec_each (file, files)
		vec_push(&names, base_name(arena, *file));
	strings_sort_unique(&names);
	text_add_joined(&list, &names, ", ");
	return error_hint(
		error_new(ERR_NOT_FOUND, "the target has no program or library named '%s'", name),
		"it has: %s\ngive the path of a file that it loads or runs only later",
		text_string(&list));
}

struct error *loaded_file_named(const struct target *target, const struct strings *files,
				struct arena *arena, const char *name, const char **out)
{
	/* A file that was deleted from the current folder has what looks like a short name. */
	*out = loaded_copy_of(target, arena, name);
	if (*out != name || !is_short_name(name))
		return NULL;
	AUTO(strings) found = { 0 };
	AUTO(strings) installed = { 0 };
	find_best_fits(files, arena, name, &found);
	if (!found.count && (target_is_cpus(target) || !files->count)) {
		const char *program = file_find_program(arena, name);
		if (program)
			vec_push(&installed, program);
		else
			error_tolerate(add_listed(LDCONFIG, "-p", NULL, arena, &installed));
		find_best_fits(&installed, arena, name, &found);
	}
	if (!found.count)
		return explain_absence(target, files, arena, name);
	*out = found.at[0];
	if (found.count == 1)
		return NULL;
	AUTO(text) list = { 0 };
	text_add_joined(&list, &found, " or ");
	return error_hint(error_new(ERR_INVALID, "'%s' could be %s", name, text_string(&list)),
			  "give more of its name, or its path");
}
