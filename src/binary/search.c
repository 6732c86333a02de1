/* Finding a recorded file, its debug file and its dwz file. Every find is checked by build id, or
 * by checksum where there is none. */
#include <dirent.h>
#include <libdeflate.h>
#include <unistd.h>

#include "base/log.h"
#include "base/words.h"
#include "binary/cache.h"
#include "binary/internal.h"

#define DEBUG_ROOT "/usr/lib/debug"
/* In a folder with more entries, only likely names are tried. */
#define MAX_FILES_TRIED 64

struct binary *binary_try(const char *path, const struct build_id *id, const struct search *search)
{
	AUTO(binary) *bin = NULL;
	if (access(path, F_OK) < 0 || !error_tolerate(binary_open(path, search, &bin)))
		return NULL;
	if (!id->size || build_id_equal(id, &bin->build_id))
		return TAKE(bin);
	log_debug("%s is not used: its build id is not %s", path, build_id_text(id).hex);
	return NULL;
}

void search_add_rooted(struct arena *arena, const struct search *search, const char *path,
		       struct strings *out)
{
	const char *roots[] = { search->symfs, search->root };
	for (size_t i = 0; i < COUNT(roots); i++) {
		if (roots[i])
			vec_push(out,
				 arena_printf(arena, "%s/%s", roots[i], path + (*path == '/')));
	}
	vec_push(out, path);
}

static void add_few_entries(struct arena *arena, const char *folder, struct strings *out)
{
	DIR *entries = opendir(folder);
	if (!entries)
		return;
	size_t before = out->count;
	for (const struct dirent *entry;
	     out->count - before <= MAX_FILES_TRIED && (entry = readdir(entries));) {
		if (entry->d_type != DT_DIR)
			vec_push(out, arena_printf(arena, "%s/%s", folder, entry->d_name));
	}
	closedir(entries);
	if (out->count - before > MAX_FILES_TRIED)
		out->count = before;
}

/* A folder of the user's may be like /usr/lib/debug, or like a root with a package unpacked. */
static const char *const debug_trees[] = { "", DEBUG_ROOT };

static void add_by_id_in(struct arena *arena, const char *folder, const char *hex,
			 struct strings *out)
{
	for (size_t i = 0; i < COUNT(debug_trees); i++)
		vec_push(out, arena_printf(arena, "%s%s/.build-id/%.2s/%s.debug", folder,
					   debug_trees[i], hex, hex + 2));
	vec_push(out, arena_printf(arena, "%s/%.2s/%s.debug", folder, hex, hex + 2));
	vec_push(out, arena_printf(arena, "%s/%s.debug", folder, hex));
	vec_push(out, arena_printf(arena, "%s/%s/debuginfo", folder, hex));
	add_few_entries(arena, folder, out);
}

void search_add_by_id(struct arena *arena, const struct search *search, const struct build_id *id,
		      bool debug, struct strings *out)
{
	if (!id->size)
		return;
	struct build_id_text text = build_id_text(id);
	for (size_t i = 0; debug && i < search->debug_folders.count; i++)
		add_by_id_in(arena, search->debug_folders.at[i], text.hex, out);
	search_add_rooted(arena, search,
			  arena_printf(arena, DEBUG_ROOT "/.build-id/%.2s/%s%s", text.hex,
				       text.hex + 2, debug ? ".debug" : ""),
			  out);
	const char *caches[] = {
		search->symfs ? arena_printf(arena, "%s/.debug", search->symfs) : NULL,
		search->symfs, /* where tar unpacked an archive */
		cache_folder(arena),
	};
	for (size_t i = 0; i < COUNT(caches); i++) {
		if (!caches[i])
			continue;
		if (debug)
			vec_push(out, cache_path_in(arena, caches[i], id, CACHED_DEBUG));
		vec_push(out, cache_path_in(arena, caches[i], id, CACHED_ELF));
		if (!debug)
			vec_push(out, cache_path_in(arena, caches[i], id, CACHED_VDSO));
	}
}

static struct error *explain_miss(const char *path, const struct build_id *id,
				  const struct search *search)
{
	AUTO(binary) *other = NULL;
	TRY(binary_open(path, search, &other));
	return error_hint(error_new(ERR_NOT_FOUND,
				    "%s has changed since it was recorded: its build id is not %s",
				    path, build_id_text(id).hex),
			  "add the recorded file with: sonde buildid-cache -a FILE");
}

struct error *binary_find(const char *path, const struct build_id *id, const struct search *search,
			  struct binary **out)
{
	AUTO(arena) scratch = { 0 };
	AUTO(strings) places = { 0 };
	search_add_rooted(&scratch, search, path, &places);
	struct binary *bin = NULL;
	if (id->size) {
		search_add_by_id(&scratch, search, id, false, &places);
		for (size_t i = 0; i < places.count && !bin; i++)
			bin = binary_try(places.at[i], id, search);
		if (!bin)
			bin = debuginfod_fetch(id, false, search);
		if (!bin)
			return explain_miss(places.at[0], id, search);
	} else {
		/* With nothing to check, a file of that name under another root is only a guess. */
		TRY(binary_open(places.at[0], search, &bin));
	}
	bin->origin = arena_strdup(&bin->arena, path);
	*out = bin;
	return NULL;
}

/* The file's path with links followed, as the machine that ran it would spell it. */
static const char *native_path(struct arena *arena, const struct binary *bin)
{
	const char *roots[] = { bin->search.symfs, bin->search.root };
	for (size_t i = 0; i < COUNT(roots); i++) {
		if (roots[i] && starts_with(bin->origin, roots[i]) &&
		    bin->origin[strlen(roots[i])] == '/')
			return bin->origin + strlen(roots[i]);
	}
	AUTO_FREE char *real = bin->origin == bin->path ? realpath(bin->path, NULL) : NULL;
	return real ? arena_strdup(arena, real) : bin->origin;
}

/* Appends FOLDER/NAME under /usr/lib/debug and the user's folders, and NAME alone in the latter.
 * Packages may still say /lib for /usr/lib. */
static void add_mirrored(struct arena *arena, const struct search *search, const char *folder,
			 const char *name, struct strings *out)
{
	const char *spellings[] = { folder, starts_with(folder, "/usr/") ? folder + 4 : NULL };
	vec_each (given, &search->debug_folders)
		vec_push(out, arena_printf(arena, "%s/%s", *given, name));
	for (size_t i = 0; i < COUNT(spellings) && spellings[i]; i++) {
		const char *path = arena_printf(arena, "%s/%s", spellings[i], name);
		vec_each (given, &search->debug_folders) {
			for (size_t tree = 0; tree < COUNT(debug_trees); tree++)
				vec_push(out, arena_printf(arena, "%s%s%s", *given,
							   debug_trees[tree], path));
		}
		search_add_rooted(arena, search, arena_printf(arena, DEBUG_ROOT "%s", path), out);
	}
}

static void add_linked(struct arena *arena, const struct binary *bin, const char *folder,
		       const char *name, struct strings *out)
{
	vec_push(out, arena_printf(arena, "%s/%s", path_folder(arena, bin->path), name));
	search_add_rooted(arena, &bin->search, arena_printf(arena, "%s/%s", folder, name), out);
	search_add_rooted(arena, &bin->search, arena_printf(arena, "%s/.debug/%s", folder, name),
			  out);
	add_mirrored(arena, &bin->search, folder, name, out);
}

void search_add_packages(struct arena *arena, struct binary *bin, struct strings *out)
{
	const char *path = native_path(arena, bin);
	add_linked(arena, bin, path_folder(arena, path),
		   arena_printf(arena, "%s.dwp", path_base(path)), out);
	vec_push(out, arena_printf(arena, "%s.dwp", binary_debug_file(bin)->path));
}

void search_add_dwo(struct arena *arena, struct binary *bin, const char *folder, const char *name,
		    struct strings *out)
{
	const char *homes[] = { path_folder(arena, native_path(arena, bin)),
				path_folder(arena, native_path(arena, binary_debug_file(bin))) };
	const char *as_compiled =
		folder && *name != '/' ? arena_printf(arena, "%s/%s", folder, name) : name;
	if (*as_compiled == '/')
		search_add_rooted(arena, &bin->search, as_compiled, out);
	const char *relative[] = { as_compiled, name, path_base(name) };
	for (size_t i = 0; i < COUNT(relative); i++) {
		if (*relative[i] == '/')
			continue;
		for (size_t home = 0; home < COUNT(homes); home++)
			search_add_rooted(arena, &bin->search,
					  arena_printf(arena, "%s/%s", homes[home], relative[i]),
					  out);
		vec_each (given, &bin->search.debug_folders)
			vec_push(out, arena_printf(arena, "%s/%s", *given, relative[i]));
	}
}

struct debuglink {
	const char *name; /* NULL if there is none */
	uint32_t checksum;
};

static struct debuglink debuglink_of(const struct binary *bin)
{
	const struct elf_section *section = section_find(bin, ".gnu_debuglink");
	if (!section)
		return (struct debuglink){ 0 };
	struct cursor c = binary_cursor(bin, section->stored);
	const char *name = cursor_string(&c);
	cursor_take(&c, -(strlen(name) + 1) % 4, 1);
	uint32_t checksum = cursor_u32(&c);
	return (struct debuglink){ c.failed || !*name ? NULL : name, checksum };
}

static void list_debug_places(struct arena *arena, const struct binary *bin, const char *link,
			      struct strings *out)
{
	const char *path = native_path(arena, bin), *folder = path_folder(arena, path);
	search_add_by_id(arena, &bin->search, &bin->build_id, true, out);
	if (link)
		add_linked(arena, bin, folder, link, out);
	if (!bin->build_id.size)
		return;
	char *name = arena_strdup(arena, path_base(path)), *packing = strstr(name, ".ko.");
	if (packing)
		packing[strlen(".ko")] = '\0';
	add_linked(arena, bin, folder, arena_printf(arena, "%s.debug", name), out);
	add_mirrored(arena, &bin->search, folder, name, out);
}

struct binary *binary_separate_file(struct binary *bin)
{
	if (bin->sought_separate)
		return bin->separate;
	bin->sought_separate = true;
	AUTO(arena) scratch = { 0 };
	AUTO(strings) places = { 0 };
	struct debuglink link = debuglink_of(bin);
	list_debug_places(&scratch, bin, link.name, &places);

	AUTO(binary) *symbols_only = NULL;
	vec_each (place, &places) {
		AUTO(binary) *found = binary_try(*place, &bin->build_id, &bin->search);
		if (!found ||
		    (!bin->build_id.size &&
		     libdeflate_crc32(0, found->image.at, found->image.size) != link.checksum))
			continue;
		if (binary_has_dwarf(found))
			return bin->separate = TAKE(found);
		if (!symbols_only && binary_has_symtab(found))
			symbols_only = TAKE(found);
	}
	bin->separate = debuginfod_fetch(&bin->build_id, true, &bin->search);
	if (!bin->separate)
		bin->separate = TAKE(symbols_only);
	return bin->separate;
}

struct binary *binary_debug_file(struct binary *bin)
{
	if (binary_has_dwarf(bin))
		return bin;
	struct binary *separate = binary_separate_file(bin);
	return separate && binary_has_dwarf(separate) ? separate : NULL;
}

static struct binary *find_supplement(const struct binary *bin, const char *name,
				      const struct build_id *id)
{
	AUTO(arena) scratch = { 0 };
	AUTO(strings) places = { 0 };
	if (*name == '/')
		search_add_rooted(&scratch, &bin->search, name, &places);
	else
		add_linked(&scratch, bin, path_folder(&scratch, native_path(&scratch, bin)), name,
			   &places);
	search_add_by_id(&scratch, &bin->search, id, true, &places);
	vec_each (place, &places) {
		struct binary *found = binary_try(*place, id, &bin->search);
		if (found)
			return found;
	}
	return debuginfod_fetch(id, true, &bin->search);
}

struct binary *binary_debug_supplement(struct binary *bin)
{
	const struct elf_section *link = section_find(bin, ".gnu_debugaltlink");
	if (bin->sought_supplement || !link)
		return bin->supplement;
	bin->sought_supplement = true;
	struct cursor c = binary_cursor(bin, link->stored);
	const char *name = cursor_string(&c);
	struct build_id id = build_id_from(cursor_bytes(&c, c.left));
	if (id.size)
		bin->supplement = find_supplement(bin, name, &id);
	if (bin->supplement) /* it has none of its own: a chain could be a loop */
		bin->supplement->sought_supplement = true;
	return bin->supplement;
}
