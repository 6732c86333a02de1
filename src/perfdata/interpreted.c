#include "perfdata/interpreted.h"

#include <pthread.h>
#include <stdatomic.h>

#include "perfdata/format.h"

/* perf passes over a kind of update that it does not know, but stops at such a type of record. */
#define EVENT_UPDATE_LINE UINT64_C(0x314e4c45444e4f53) /* "SONDELN1" */

static uint64_t hash_line(struct interpreted_line line)
{
	return hash_pair((uintptr_t)line.function + line.line, (uintptr_t)line.file);
}

static bool equal_lines(struct interpreted_line a, struct interpreted_line b)
{
	return a.function == b.function && a.file == b.file && a.line == b.line;
}

DEFINE_VEC(line_list, struct interpreted_line)
DEFINE_TABLE(line_numbers, struct interpreted_line, uint32_t, hash_line, equal_lines)
DEFINE_STRING_TABLE(line_strings, bool)

struct interpreted_lines {
	atomic_size_t holders, count;
	pthread_mutex_t lock; /* guards the rest */
	struct arena arena;
	struct line_strings strings;
	struct line_list all;
	struct line_numbers numbers;
};

struct interpreted_lines *interpreted_lines_new(void)
{
	struct interpreted_lines *lines = NEW(struct interpreted_lines);
	lines->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
	return interpreted_lines_share(lines);
}

struct interpreted_lines *interpreted_lines_share(struct interpreted_lines *lines)
{
	if (lines)
		lines->holders++;
	return lines;
}

void interpreted_lines_free(struct interpreted_lines *lines)
{
	if (!lines || --lines->holders)
		return;
	line_numbers_drop(&lines->numbers);
	line_list_drop(&lines->all);
	line_strings_drop(&lines->strings);
	arena_drop(&lines->arena);
	pthread_mutex_destroy(&lines->lock);
	free(lines);
}

static const char *intern(struct interpreted_lines *lines, const char *string)
{
	bool added;
	struct line_strings_entry *entry = line_strings_insert(&lines->strings, string, &added);
	if (added)
		entry->key = arena_strdup(&lines->arena, string);
	return entry->key;
}

uint32_t interpreted_lines_add(struct interpreted_lines *lines, struct interpreted_line line)
{
	pthread_mutex_lock(&lines->lock);
	line.function = intern(lines, line.function);
	line.file = intern(lines, line.file);
	bool added;
	uint32_t *number = &line_numbers_insert(&lines->numbers, line, &added)->value;
	if (added) {
		vec_push(&lines->all, line);
		*number = (uint32_t)lines->count++;
	}
	uint32_t found = *number;
	pthread_mutex_unlock(&lines->lock);
	return found;
}

bool interpreted_line_at(struct interpreted_lines *lines, uint64_t number,
			 struct interpreted_line *out)
{
	if (!lines || number >= lines->count)
		return false;
	pthread_mutex_lock(&lines->lock);
	*out = lines->all.at[number];
	pthread_mutex_unlock(&lines->lock);
	return true;
}

bool interpreted_lines_put(struct interpreted_lines *lines, uint32_t number, uint64_t event_id,
			   struct text *out)
{
	struct interpreted_line line;
	if (!interpreted_line_at(lines, number, &line))
		return false;
	size_t start = record_begin(out, RECORD_EVENT_UPDATE, 0);
	put_u64(out, EVENT_UPDATE_LINE);
	put_u64(out, event_id);
	put_u32(out, number);
	put_u32(out, line.line);
	put_padded(out, line.function, 1);
	put_padded(out, line.file, 1);
	text_pad_to(out, start + ROUND_UP(out->count - start, sizeof(uint64_t)));
	return record_end(out, start);
}

bool interpreted_lines_take(struct interpreted_lines *lines, struct bytes record, bool swap)
{
	struct cursor c = cursor_from(record, RECORD_HEADER_SIZE, swap);
	if (cursor_u64(&c) != EVENT_UPDATE_LINE)
		return false;
	cursor_u64(&c);
	uint32_t number = cursor_u32(&c);
	struct interpreted_line line = { .line = cursor_u32(&c) };
	line.function = cursor_string(&c);
	line.file = cursor_string(&c);
	/* After a missing one, the rest stay unknown rather than take each other's numbers. */
	if (!c.failed && number == lines->count)
		interpreted_lines_add(lines, line);
	return true;
}
