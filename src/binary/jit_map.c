/* A JIT compiler's map: lines of "START SIZE NAME", with the numbers in hexadecimal. */
#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "binary/code_loads.h"

#define TAIL_SIZE 256

struct error *jit_file_open(const char *path, uid_t owner, int *out)
{
	AUTO_FD fd = -1;
	struct stat info, entry;
	TRY(file_open_regular(path, &info, &fd));
	/* Anyone can put a file or a link in /tmp. */
	bool is_itself = lstat(path, &entry) == 0 && entry.st_dev == info.st_dev &&
			 entry.st_ino == info.st_ino;
	if (!is_itself)
		return error_new(ERR_PERMISSION, "%s is not used: it is a link", path);
	if (info.st_uid != 0 && info.st_uid != geteuid() && info.st_uid != owner)
		return error_hint(error_new(ERR_PERMISSION,
					    "%s is not used: it belongs to another user", path),
				  "if you trust it, make it your own with chown");
	*out = fd_take(&fd);
	return NULL;
}

static bool parse_line(const char *text, struct code_load *out)
{
	char *after_start, *after_size;
	out->start = strtoull(text, &after_start, 16);
	out->size = strtoull(after_start, &after_size, 16);
	out->name = after_size + strspn(after_size, " \t");
	return after_size > after_start && out->name > after_size;
}

static uint64_t hash_before(int fd, uint64_t offset)
{
	char tail[TAIL_SIZE];
	size_t size = MIN(offset, sizeof tail);
	return pread(fd, tail, size, (off_t)(offset - size)) == (ssize_t)size
		       ? hash_bytes(tail, size)
		       : 0;
}

struct error *jit_map_read(int fd, uint64_t time, bool is_complete, struct jit_progress *progress,
			   struct code_loads *loads)
{
	/* Java writes its whole map anew each time that it is asked. */
	if (hash_before(fd, progress->offset) != progress->tail_hash)
		progress->offset = 0;
	if (lseek(fd, (off_t)progress->offset, SEEK_SET) < 0)
		return error_errno(errno, "cannot read a JIT's map");
	AUTO(text) content = { 0 };
	TRY(file_read_fd(fd, "a JIT's map", &content));
	while (!is_complete && content.count && *vec_last(&content) != '\n')
		content.count--;
	progress->offset += content.count;
	progress->tail_hash = hash_before(fd, progress->offset);
	char *rest = text_string(&content);
	for (const char *text; (text = next_line(&rest));) {
		struct code_load load = { .time = time };
		if (parse_line(text, &load))
			code_loads_add(loads, load);
	}
	return NULL;
}
