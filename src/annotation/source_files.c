#include "annotation/source_files.h"

#include <md5.h>

#include "base/file.h"
#include "base/words.h"

struct source_search {
	struct arena arena;
	const struct binary *bin;
	const uint8_t *checksum; /* or NULL */
	int64_t recorded;
	struct text content; /* of the best file so far */
	struct source_file best;
};

static void source_search_drop(struct source_search *search)
{
	arena_drop(&search->arena);
	text_drop(&search->content);
}

void source_files_drop(struct source_files *files)
{
	known_sources_drop(&files->known);
	arena_drop(&files->arena);
}

/* The GNU assembler takes the checksum for a number, and may so store its bytes in reverse. */
static bool has_checksum(const struct text *content, const uint8_t *checksum)
{
	uint8_t digest[MD5_DIGEST_LENGTH];
	MD5_CTX context;
	MD5Init(&context);
	MD5Update(&context, text_bytes(content).at, content->count);
	MD5Final(digest, &context);
	bool is_reversed = true;
	for (size_t i = 0; i < sizeof digest; i++)
		is_reversed &= digest[i] == checksum[sizeof digest - 1 - i];
	return is_reversed || memcmp(digest, checksum, sizeof digest) == 0;
}

static enum source_state judge_by_age(const struct source_search *search, const char *path)
{
	struct stat source, binary;
	if (stat(path, &source) != 0)
		return SOURCE_FOUND;
	if (!search->bin)
		return search->recorded && source.st_mtime > search->recorded ? SOURCE_EDITED
									      : SOURCE_FOUND;
	return stat(binary_path(search->bin), &binary) == 0 && source.st_mtime > binary.st_mtime
		       ? SOURCE_NEWER
		       : SOURCE_FOUND;
}

/* True if the search is over. Until then, it holds the first file that may be another version. */
static bool try_file(struct source_search *search, const char *path, bool is_by_build_id)
{
	AUTO(text) content = { 0 };
	if (!path || !error_tolerate(file_read_source(path, &content)))
		return false;
	enum source_state state = SOURCE_FOUND;
	if (search->checksum && !has_checksum(&content, search->checksum))
		state = SOURCE_DIFFERENT;
	else if (!search->checksum && !is_by_build_id)
		state = judge_by_age(search, path);
	if (state == SOURCE_FOUND || !search->best.found_at) {
		search->content.count = 0;
		text_add_bytes(&search->content, content.at, content.count);
		search->best.found_at = path;
		search->best.state = state;
	}
	return state == SOURCE_FOUND;
}

/* NULL unless `path` is under the folder that moved. */
static const char *moved_path(struct arena *arena, const struct moved_source *moved,
			      const char *path)
{
	if (strcmp(moved->from, ".") == 0 && *path != '/')
		return arena_printf(arena, "%s/%s", moved->to, path);
	if (!skip_prefix(&path, moved->from) ||
	    (*path && *path != '/' && !ends_with(moved->from, "/")))
		return NULL;
	return arena_printf(arena, "%s%s%s", moved->to, *path && *path != '/' ? "/" : "", path);
}

static void find_file(const struct source_map *map, const char *path, struct source_search *search)
{
	struct arena *arena = &search->arena;
	vec_each (moved, map) {
		if (try_file(search, moved_path(arena, moved, path), false))
			return;
	}
	const struct search none = { 0 }, *roots = search->bin ? binary_search(search->bin) : &none;
	const char *root = roots->symfs ?: roots->root;
	if (root && try_file(search, arena_printf(arena, "%s/%s", root, path), false))
		return;
	/* Only a checksum overrules the user's choice. */
	if (search->best.state == SOURCE_NEWER || search->best.state == SOURCE_EDITED)
		return;
	if (!try_file(search, path, false) && search->bin)
		try_file(search, debuginfod_fetch_source(arena, search->bin, path), true);
}

const struct source_file *source_files_get(struct source_files *files, const char *path,
					   const struct mapped_code *code, uint64_t address)
{
	bool added;
	struct known_sources_entry *entry =
		known_sources_insert(&files->known, (struct source_key){ code->bin, path }, &added);
	if (!added)
		return entry->value;
	AUTO(source_search) search = {
		.bin = code->bin,
		.checksum = code->inlines ? inlines_checksum(code->inlines, address, path) : NULL,
		.recorded = files->recorded,
		.best.state = SOURCE_MISSING,
	};
	find_file(&files->map, path, &search);

	struct source_file *file = ARENA_COPY(&files->arena, &search.best, 1);
	file->path = entry->key.path = arena_strdup(&files->arena, path);
	file->found_at = arena_strdup(&files->arena, file->found_at);
	char *rest = arena_strdup(&files->arena, text_string(&search.content));
	for (const char *line; (line = next_line(&rest));)
		vec_push_in(&files->arena, &file->lines, line);
	return entry->value = file;
}
