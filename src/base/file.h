/* base/file.h: reading and writing files. Descriptors are close-on-exec. */
#pragma once

#include <sys/stat.h>

#include "base/error.h"
#include "base/text.h"

void fd_drop(int *fd); /* closes it unless negative, and sets it to -1 */
#define AUTO_FD __attribute__((cleanup(fd_drop))) int

static inline int fd_take(int *fd)
{
	int taken = *fd;
	*fd = -1;
	return taken;
}

/* For any path that came from outside: a FIFO or a device is refused without being opened.
 * `info` may be NULL. */
MUST_USE struct error *file_open_regular(const char *path, struct stat *info, int *out);
/* Appends a whole regular file, those of /proc and /sys included. */
MUST_USE struct error *file_read(const char *path, struct text *out);
MUST_USE struct error *file_read_fd(int fd, const char *name, struct text *out);
/* For a path that debug info names: refuses what is empty, or too large for a source file. */
MUST_USE struct error *file_read_source(const char *path, struct text *out);
/* A file that holds one number, such as a sysctl; `otherwise` if it cannot be read. */
int64_t file_read_number(const char *path, int64_t otherwise);
/* These give up as base/patience.h says. The first then sets errno to EINTR. */
bool file_write_fully(int fd, const void *bytes, size_t size);
MUST_USE struct error *file_write_all(int fd, const char *name, const void *bytes, size_t size);
/* Opens a file for a result. A regular file is replaced, and so is anything that another user put
 * there. A link, device or FIFO of the user's own or root's, such as /dev/null, is written to. */
MUST_USE struct error *file_create(const char *path, mode_t mode, int *out);

/* What a symbolic link holds, or NULL. `path` is relative to `folder`, which may be AT_FDCWD. */
char *file_read_link(struct arena *arena, int folder, const char *path);
/* The file that execvp would run, or NULL. */
const char *file_find_program(struct arena *arena, const char *name);

/* Cuts the next line out of `*rest` in place, without its LF or CRLF; NULL at the end. */
char *next_line(char **rest);

/* Buffered output: append to `text`, and call output_drain now and then. */
struct output {
	struct text text;
	const char *name;
	int fd;
	bool owns_fd;
	bool is_terminal;
};

struct output output_on(int fd, const char *name);
/* NULL or "-" is standard output. */
MUST_USE struct error *output_open(const char *path, struct output *out);
MUST_USE struct error *output_flush(struct output *output);
/* Appends a text that was made elsewhere, with no copy unless it is small. */
MUST_USE struct error *output_write(struct output *output, const struct text *text);
/* Does not flush: a failed write would go unnoticed. */
void output_drop(struct output *output);

#define OUTPUT_BUFFER_SIZE ((size_t)128 << 10)

/* Flushes once enough has built up. */
MUST_USE static inline struct error *output_drain(struct output *output)
{
	return output->text.count < OUTPUT_BUFFER_SIZE ? NULL : output_flush(output);
}

/* Writes a listing to standard output. Control characters other than newline and tab are escaped.
 */
MUST_USE struct error *print_text(const struct text *text);
