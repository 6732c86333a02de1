#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "base/patience.h"
#include "base/words.h"

#define DEFAULT_PATH "/bin:/usr/bin"
#define LARGEST_SOURCE ((off_t)256 << 20)

void fd_drop(int *fd)
{
	if (*fd >= 0)
		close(fd_take(fd));
}

struct error *file_open_regular(const char *path, struct stat *info, int *out)
{
	/* Opening a device can have effects, so look first, and then open that very file. */
	struct stat own_info;
	info = info ? info : &own_info;
	AUTO_FD handle = open(path, O_PATH | O_CLOEXEC);
	if (handle < 0 || fstat(handle, info) < 0)
		return error_errno(errno, "cannot open %s", path);
	if (!S_ISREG(info->st_mode))
		return error_new(ERR_INVALID, "%s is %s", path,
				 S_ISDIR(info->st_mode) ? "a directory" : "not a regular file");
	char same_file[64];
	snprintf(same_file, sizeof same_file, "/proc/thread-self/fd/%d", handle);
	*out = open(same_file, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (*out < 0 && errno == ENOENT) /* no /proc here */
		*out = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	return *out < 0 ? error_errno(errno, "cannot open %s", path) : NULL;
}

struct error *file_read_fd(int fd, const char *name, struct text *out)
{
	for (;;) {
		vec_reserve(out, 4096);
		ssize_t size = read(fd, out->at + out->count, out->capacity - out->count);
		if (size == 0)
			return NULL;
		if (size > 0)
			out->count += (size_t)size;
		else if (errno != EINTR)
			return error_errno(errno, "cannot read %s", name);
	}
}

struct error *file_read(const char *path, struct text *out)
{
	AUTO_FD fd = -1;
	TRY(file_open_regular(path, NULL, &fd));
	return file_read_fd(fd, path, out);
}

struct error *file_read_source(const char *path, struct text *out)
{
	struct stat info;
	AUTO_FD fd = -1;
	TRY(file_open_regular(path, &info, &fd));
	if (!info.st_size || info.st_size > LARGEST_SOURCE)
		return error_new(ERR_LIMIT, "%s is empty, or too large for a source file", path);
	return file_read_fd(fd, path, out);
}

int64_t file_read_number(const char *path, int64_t otherwise)
{
	AUTO(text) content = { 0 };
	if (!error_tolerate(file_read(path, &content)))
		return otherwise;
	char *rest = text_string(&content), *line = next_line(&rest);
	int64_t number;
	return line && string_to_signed(line, &number) ? number : otherwise;
}

bool file_write_fully(int fd, const void *bytes, size_t size)
{
	AUTO(patience) patience = patience_begin();
	for (const char *at = bytes; size;) {
		ssize_t written = write(fd, at, size);
		if (written < 0 && (errno != EINTR || patience_is_over(&patience)))
			return false;
		if (written < 0)
			continue;
		patience.stalls = 0;
		at += written;
		size -= (size_t)written;
	}
	return true;
}

/* It is told now: by the time that errors are, nothing would end a write that is stuck. */
static struct error *give_up_on(const char *name)
{
	log_warning("nobody reads %s, so the rest of the output is lost", name);
	return error_new(ERR_CLOSED_PIPE, "nobody reads %s", name);
}

struct error *file_write_all(int fd, const char *name, const void *bytes, size_t size)
{
	if (file_write_fully(fd, bytes, size))
		return NULL;
	return errno == EINTR ? give_up_on(name) : error_errno(errno, "cannot write %s", name);
}

struct error *file_create(const char *path, mode_t mode, int *out)
{
	struct stat info;
	int flags = O_WRONLY | O_NOCTTY | O_CLOEXEC;
	bool exists = lstat(path, &info) == 0;
	bool own = exists && (info.st_uid == 0 || info.st_uid == geteuid());
	if (!own || S_ISREG(info.st_mode)) {
		if (exists && unlink(path) < 0)
			return error_errno(errno, "cannot replace %s", path);
		flags |= O_CREAT | O_EXCL;
	} else {
		flags |= O_CREAT | O_TRUNC;
	}
	AUTO(patience) patience = patience_begin(); /* a FIFO waits for its reader */
	while ((*out = open(path, flags, mode)) < 0 && errno == EINTR) {
		if (patience_is_over(&patience))
			return give_up_on(path);
	}
	return *out < 0 ? error_errno(errno, "cannot create %s", path) : NULL;
}

char *file_read_link(struct arena *arena, int folder, const char *path)
{
	char target[PATH_MAX];
	ssize_t size = readlinkat(folder, path, target, sizeof target);
	return size > 0 ? arena_strndup(arena, target, (size_t)size) : NULL;
}

static bool is_program(const char *path)
{
	struct stat info;
	return stat(path, &info) == 0 && S_ISREG(info.st_mode) && access(path, X_OK) == 0;
}

const char *file_find_program(struct arena *arena, const char *name)
{
	if (strchr(name, '/'))
		return is_program(name) ? name : NULL;
	char *rest = arena_strdup(arena, getenv("PATH") ?: DEFAULT_PATH);
	for (const char *folder; (folder = strsep(&rest, ":"));) {
		const char *path = *folder ? arena_printf(arena, "%s/%s", folder, name) : name;
		if (is_program(path))
			return path;
	}
	return NULL;
}

char *next_line(char **rest)
{
	char *line = *rest;
	if (!*line)
		return NULL;
	char *end = strchrnul(line, '\n');
	*rest = end + (*end != '\0');
	if (end > line && end[-1] == '\r')
		end--;
	*end = '\0';
	return line;
}

struct output output_on(int fd, const char *name)
{
	return (struct output){ .name = name, .fd = fd, .is_terminal = isatty(fd) };
}

struct error *output_open(const char *path, struct output *out)
{
	if (!path || strcmp(path, "-") == 0) {
		*out = output_on(STDOUT_FILENO, "standard output");
		return NULL;
	}
	int fd = -1;
	TRY(file_create(path, 0666, &fd));
	*out = output_on(fd, path);
	out->owns_fd = true;
	return NULL;
}

struct error *output_flush(struct output *output)
{
	size_t size = output->text.count;
	output->text.count = 0;
	return file_write_all(output->fd, output->name, output->text.at, size);
}

struct error *output_write(struct output *output, const struct text *text)
{
	if (text->count < OUTPUT_BUFFER_SIZE / 4) {
		text_add_bytes(&output->text, text->at, text->count);
		return output_drain(output);
	}
	TRY(output_flush(output));
	return file_write_all(output->fd, output->name, text->at, text->count);
}

void output_drop(struct output *output)
{
	text_drop(&output->text);
	if (output->owns_fd)
		fd_drop(&output->fd);
}

struct error *print_text(const struct text *text)
{
	AUTO(text) printable = { 0 };
	text_add_printable_lines(&printable, text->at, text->count);
	return file_write_all(STDOUT_FILENO, "standard output", printable.at, printable.count);
}
