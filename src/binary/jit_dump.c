/* A jitdump file: a header, then records of code that was loaded or moved, in the writer's byte
 * order. The lines of a function come in a record before its own. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/words.h"
#include "binary/code_loads.h"

#define MAGIC UINT32_C(0x4a695444)
#define HEADER_SIZE 40
#define PREFIX_SIZE 16
#define FLAG_COUNTS_CYCLES 1
/* V8 is known by its header's padding. It adds the size of an ELF header to each line's address. */
#define V8_PADDING UINT32_C(0xdeadbeef)
#define V8_LINE_BIAS 64
#define SAME_FILE "\xff"
/* The machine code after a name is not read. */
#define MOST_OF_LOAD 4096
#define MOST_OF_LINES ((size_t)16 << 20)

enum { CODE_LOAD, CODE_MOVE, CODE_LINES };

/* With a zero byte after them, so that a name that was cut ends. */
static struct cursor read_at(int fd, uint64_t offset, size_t size, bool swap, struct text *buffer)
{
	buffer->count = 0;
	vec_grow_to(buffer, size + 1);
	struct cursor c = cursor_over(text_bytes(buffer), swap);
	c.failed = pread(fd, buffer->at, size, (off_t)offset) != (ssize_t)size;
	return c;
}

static struct error *read_header(int fd, struct jit_progress *progress)
{
	AUTO(text) buffer = { 0 };
	struct cursor c = read_at(fd, 0, HEADER_SIZE, false, &buffer);
	uint32_t magic = cursor_u32(&c);
	progress->swap = c.swap = magic != MAGIC;
	cursor_u32(&c); /* the version */
	uint32_t size = cursor_u32(&c);
	cursor_u32(&c); /* the architecture */
	progress->is_v8 = cursor_u32(&c) == V8_PADDING;
	cursor_take(&c, sizeof(uint32_t) + sizeof(uint64_t), 1); /* the process, the time */
	progress->counts_cycles = cursor_u64(&c) & FLAG_COUNTS_CYCLES;
	if (c.failed || size < HEADER_SIZE || (c.swap && magic != __builtin_bswap32(MAGIC)))
		return error_new(ERR_INVALID, "it is no jitdump file");
	progress->offset = size;
	return NULL;
}

/* V8 calls a function "NAME SCRIPT:LINE:COLUMN". */
static const char *v8_script(struct arena *arena, const char *function)
{
	const char *space = strstr(function, " /") ?: strrchr(function, ' ');
	char *script = arena_strdup(arena, space ? space + 1 : ""), *colon;
	for (size_t i = 0; i < 2 && (colon = strrchr(script, ':')); i++)
		*colon = '\0';
	return script;
}

/* node 20 writes freed memory in place of many names of scripts, with the right length. That starts
 * with a pointer, which has a zero byte. The cursor fails if the length is not that of `own`. */
static const char *take_v8_file(struct cursor *c, const char *own)
{
	struct cursor ahead = *c;
	const char *name = cursor_string(&ahead);
	bool is_sound = strlen(name) >= sizeof(uint64_t) || strcmp(name, SAME_FILE) == 0;
	for (const char *at = name; *at; at++)
		is_sound &= !iscntrl((unsigned char)*at);
	if (is_sound) {
		*c = ahead;
		return name;
	}
	cursor_take(c, strlen(own), 1);
	if (cursor_u8(c))
		c->failed = true;
	return own;
}

static void take_lines(struct cursor c, const struct code_load *load, bool is_v8,
		       struct arena *scratch, struct code_lines *out)
{
	if (cursor_u64(&c) != load->start)
		return;
	const char *file = "", *own = is_v8 ? v8_script(scratch, load->name) : NULL;
	for (uint64_t count = cursor_u64(&c); count && !c.failed; count--) {
		uint64_t offset = cursor_u64(&c) - load->start - (is_v8 ? V8_LINE_BIAS : 0);
		uint32_t line = cursor_u32(&c);
		cursor_u32(&c); /* the column */
		const char *name = is_v8 ? take_v8_file(&c, own) : cursor_string(&c);
		file = strcmp(name, SAME_FILE) == 0 ? file : name;
		if (offset < load->size)
			vec_push_in(scratch, out,
				    (struct code_line){ (uint32_t)offset, line, file });
	}
	/* The last line that was read would stand for all the rest. */
	if (c.failed)
		out->count = 0;
}

static void take_load(struct cursor c, uint64_t time, struct cursor described, bool is_v8,
		      struct code_loads *loads)
{
	cursor_take(&c, 2, sizeof(uint64_t)); /* the process and thread, the mapping's address */
	struct code_load load = { .start = cursor_u64(&c), .time = time };
	load.size = cursor_u64(&c);
	cursor_u64(&c); /* its number */
	load.name = cursor_string(&c);
	AUTO(arena) scratch = { 0 };
	take_lines(described, &load, is_v8, &scratch, &load.lines);
	if (!c.failed)
		code_loads_add(loads, load);
}

static void take_move(struct cursor c, uint64_t time, struct code_loads *loads)
{
	cursor_take(&c, 2, sizeof(uint64_t));
	uint64_t from = cursor_u64(&c), to = cursor_u64(&c);
	const struct code_load *old = code_loads_at(loads, from, UINT64_MAX).load;
	/* Each move copies the name and lines, so a small file could ask for any amount of memory.
	 */
	if (!c.failed && old && old->start == from)
		code_loads_add(loads, (struct code_load){ to, old->size, time, old->name,
							  old->lines.count <= MOST_OF_LOAD
								  ? old->lines
								  : (struct code_lines){ 0 } });
}

struct error *jit_dump_read(int fd, struct jit_progress *progress, struct code_loads *loads)
{
	struct stat file;
	if (fstat(fd, &file) != 0)
		return error_errno(errno, "cannot read it");
	uint64_t end = (uint64_t)file.st_size;
	if (file.st_ino != progress->inode || end < progress->offset)
		*progress = (struct jit_progress){ .inode = file.st_ino };
	if (end < HEADER_SIZE)
		return NULL;
	if (!progress->offset)
		TRY(read_header(fd, progress));
	AUTO(text) buffer = { 0 };
	AUTO(text) lines_buffer = { 0 };
	struct cursor lines = { .failed = true };
	for (uint64_t at = progress->offset; at + PREFIX_SIZE <= end;) {
		struct cursor c = read_at(fd, at, PREFIX_SIZE, progress->swap, &buffer);
		uint32_t kind = cursor_u32(&c), size = cursor_u32(&c);
		uint64_t time = cursor_u64(&c);
		if (c.failed || size > end - at)
			break;
		if (size < PREFIX_SIZE)
			return error_new(ERR_INVALID,
					 "a record is damaged, and the rest is not read");
		size_t body = size - PREFIX_SIZE;
		if (kind == CODE_LINES)
			lines = read_at(fd, at + PREFIX_SIZE, MIN(body, MOST_OF_LINES), c.swap,
					&lines_buffer);
		else if (kind == CODE_LOAD || kind == CODE_MOVE)
			c = read_at(fd, at + PREFIX_SIZE, MIN(body, MOST_OF_LOAD), c.swap, &buffer);
		if (kind == CODE_MOVE)
			take_move(c, time, loads);
		if (kind == CODE_LOAD) {
			take_load(c, time, lines, progress->is_v8, loads);
			lines.failed = true;
		}
		at += size;
		/* Lines whose code has yet to come are read again. */
		if (lines.failed || kind == CODE_MOVE)
			progress->offset = at;
	}
	return NULL;
}

bool jit_dump_is_named(const char *path)
{
	const char *name = path_base(path);
	return skip_prefix(&name, "jit-") && isdigit((unsigned char)*name) &&
	       starts_with(name + strspn(name, "0123456789"), ".dump");
}
